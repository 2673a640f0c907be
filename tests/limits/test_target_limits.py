"""The limits on what a target does and on its binary: docs/{limits,api,gpu,jit,symbols}.md."""

import os
import platform
import re
import struct
import subprocess
import sys
import tempfile
import zlib
from pathlib import Path

import pytest

from harness import WORKLOADS

MB = 1 << 20
# A child of pytest itself would start with pytest's peak.
PRINT_PEAK_KB = (sys.executable, "-c", "import resource as r, subprocess as s, sys\n"
                 "s.check_call(sys.argv[1:]); print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)")
USER_TASKS = ("-knob", "enable-user-tasks=true")
x86_64 = pytest.mark.skipif(platform.machine() != "x86_64", reason="it writes x86-64 code")


def unwrapped(text):
    return " ".join(text.split())


def hottest_stack(tine):
    stacks = tine.stacks()
    return max(stacks, key=stacks.get)


@pytest.mark.parametrize("depth, is_cut", [(65500, False), (65600, True)])
def test_frames_of_a_stack(tine, build, depth, is_cut):
    """Only ptrace reads a stack of any size."""
    tine.collect("-knob", "collector=ptrace", "-knob", "sampling-interval=50", "--", "prlimit",
                 f"--stack={32 * MB}", build(WORKLOADS / "deep.c"), 0.3, depth, 10**7)
    stack = hottest_stack(tine)
    assert stack[0] == ("[truncated]" if is_cut else "_start")
    assert len(stack) == 65537 if is_cut else len(stack) > depth


@pytest.mark.parametrize("size, status, words", [(1024, 0, ""), (1025, 2, "1024 bytes at most")])
def test_label_of_a_mark(tine, size, status, words):
    tine.says(words, "collect", "hotspots", "--", tine.program, "command", "mark", "x" * size,
              status=status)


@pytest.mark.parametrize("count", [256, 257, 10**6])
def test_nested_tasks(tine, workload, count):
    summary = tine.collect("--", workload, "nested", count).stderr
    words = f"{count - 256} of the program's annotations were past a limit"
    assert (words in summary) == (count > 256)


@pytest.mark.parametrize("count, is_past", [(2**18 - 8, False), (2**18 + 8, True)])
def test_distinct_names(tine, workload, count, is_past):
    tine.collect("--", workload, "names", count, megabytes=1024)
    assert ("[Too many names]" in tine.run("report", "tasks").stdout) == is_past


def lost_marks(summary):
    found = re.search(r"(\d+) of the program's annotations were lost", unwrapped(summary))
    return int(found[1]) if found else 0


@pytest.mark.parametrize("count, is_past", [(440_000, False), (480_000, True)])
def test_marks_that_are_yet_to_be_read(tine, workload, count, is_past):
    """A task takes 296 bytes. The program would never end if it waited for tine."""
    summary = tine.collect("--", workload, "flood", count).stderr
    kept = max(int(row["Task Count"]) for row in tine.rows("tasks"))
    assert (kept < count) == (lost_marks(summary) > 0) == is_past
    assert count - kept <= lost_marks(summary) <= 2 * (count - kept) + 1
    assert "living threads" not in unwrapped(summary)


@pytest.mark.parametrize("count", [4096, 4097])
def test_threads_that_mark(tine, workload, count):
    summary = tine.collect("--", workload, "crowd", count, megabytes=1024).stderr
    assert [row["Task Count"] for row in tine.rows("tasks")] == ["4096"]
    assert (lost_marks(summary) > 0) == (count > 4096)
    assert ("over 4096 living threads" in unwrapped(summary)) == (count > 4096)


@pytest.mark.parametrize("size", [255, 256])
def test_the_name_of_a_thread(tine, workload, size):
    tine.collect("--", workload, "thread-name", size)
    assert tine.rows("hotspots", "-group-by", "thread")[0]["Thread"].split()[0] == "x" * 255


@x86_64
@pytest.mark.parametrize("count, line", [(900, "900"), (1100, "[Unknown]")])
def test_lines_of_a_generated_method(tine, workload, count, line):
    tine.collect(*USER_TASKS, "--", workload, "method-lines", count)
    (row,) = tine.rows("hotspots", "-group-by", "source-line", "-filter", "function=method")
    assert row["Source Line"] == line


@x86_64
def test_names_and_lines_of_generated_methods(tine, workload):
    tine.says("over 256 MB of names and lines", "collect", "hotspots", *USER_TASKS, "--", workload,
              "methods", 2**17, megabytes=1536)


@pytest.fixture
def in_memory():
    """Removing 65,536 files takes minutes on a disk that is mounted with `discard`."""
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        yield Path(folder)


@pytest.mark.parametrize("count, size, kept", [
    (2**16, 16, 2**16), (2**16 + 1, 16, 2**16), (8, 32 * MB, 8), (9, 32 * MB, 8),
    (1, 256 * MB + 1, 0)])
def test_the_source_of_kernels(tine, build, in_memory, count, size, kept):
    program = build(WORKLOADS / "opencl.c", "-lOpenCL")
    done = tine.run("collect", "gpu-hotspots", "-knob", "profiling-mode=source-analysis", "-r",
                    in_memory / "r", "--", program, "sources", count, size, megabytes=2048)
    sizes = [path.stat().st_size for path in in_memory.glob("r/archive/**/*.cl")]
    assert sizes == [size] * kept
    assert ("over 256 MB or 65536 programs" in unwrapped(done.stderr)) == (kept < count)


@x86_64
@pytest.mark.parametrize("count", [16384, 16385])
def test_openmp_constructs(tine, build, count):
    """Each call is a construct of its own."""
    call = "lea nothing(%rip), %rdi; mov $1, %edx; xor %ecx, %ecx; call GOMP_parallel"
    body = (f'void nothing(void) {{}}\n'
            f'__asm__("regions: push %rax; .rept {count}; {call}; .endr; pop %rax; ret");\n'
            f'void regions(void);')
    done = tine.run("collect", "threading", "-knob", "analyze-openmp=true", "--",
                    spinner(tine, build, body, "regions()", "-l:libomp.so.5"), megabytes=1024)
    assert ("has room for 16384 regions" in unwrapped(done.stderr)) == (count > 16384)
    assert sum(int(row["Instance Count"] or 0) for row in tine.rows("openmp")) == 16384


@x86_64
@pytest.mark.parametrize("mode, count, is_past", [
    ("map-size", 1024 * MB, False), ("map-size", 1024 * MB + 1, True),
    ("map-lines", 8 * MB, False), ("map-lines", 8 * MB + 1, True)])
def test_a_map_of_generated_code(tine, workload, mode, count, is_past):
    done = tine.collect("--", workload, mode, count, megabytes=2048, status=None)
    os.remove(done.stdout.strip())
    assert done.returncode == 0, done.stderr
    assert ("so some have no name" in " ".join(done.stderr.split())) == is_past
    assert is_past or ("generated" in done.stderr)


@x86_64
@pytest.mark.parametrize("count", [4, 5])
def test_stored_generated_code(tine, workload, count):
    summary = tine.collect("--", workload, "dump", count, megabytes=1024).stderr
    assert {row["Function"] for row in tine.rows("hotspots")} >= set("abcde"[:count])
    assert ("over 64 MB of generated code" in " ".join(summary.split())) == (count > 4)


def spinner(tine, build, before, call, *flags):
    (tine.folder / "app.c").write_text(
        f"#define SPIN for (volatile int i = 0; i < 100000000; i++)\n{before}\n"
        f"int main(void) {{ {call}; }}\n")
    return build("app.c", *flags)


@pytest.mark.parametrize("size, is_mangled", [(12 << 10, False), ((12 << 10) + 1, True)])
def test_a_long_symbol(tine, build, size, is_mangled):
    symbol = f"_Z{size - 8}{'x' * (size - 8)}v"
    tine.collect("--", spinner(tine, build, f"void {symbol}(void) {{ SPIN; }}", f"{symbol}()",
                               "-fno-inline"))
    assert tine.rows("hotspots")[0]["Function"].startswith("_Z") == is_mangled


@pytest.mark.parametrize("depth", [1000, 1100])
def test_a_chain_of_inlined_functions(tine, build, depth):
    chain = "\n".join(f"static inline __attribute__((always_inline)) void f{i}(void) "
                      f"{{ {f'f{i - 1}()' if i else 'SPIN'}; }}" for i in range(depth))
    tine.collect("--", spinner(tine, build, chain, f"f{depth - 1}()", "-g"))
    stack = hottest_stack(tine)
    assert len(stack[stack.index("main"):]) == min(depth + 1, 1024)


def add_packed_section(program, name, megabytes):
    """It unpacks to zeros. A name with a z has GNU's old form."""
    packer, size = zlib.compressobj(), megabytes * MB
    first, later = (packer.compress(bytes(MB)) + packer.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
    is_old = name.startswith(".z")
    packed = (b"ZLIB" + struct.pack(">Q", size) if is_old else struct.pack("<QQQ", 1, size, 1))
    packed += first + later * (megabytes - 1) + b"\3\0" + struct.pack(">HH", size % 65521, 1)
    (program.parent / "section").write_bytes(packed)
    disguise = name.upper()  # objcopy would look into a section that had its real name.
    subprocess.run(["objcopy", "--add-section", f"{disguise}=section", program], check=True,
                   cwd=program.parent)
    data = bytearray(program.read_bytes().replace(disguise.encode(), name.encode()))
    flags = data.rindex(struct.pack("<QQ", data.index(packed), len(packed))) - 16
    struct.pack_into("<Q", data, flags, 0 if is_old else 0x800)
    program.write_bytes(data)


@pytest.mark.parametrize("name, megabytes", [
    (".debug_frame", 257), (".zdebug_frame", 257), (".debug_info", 16385), (".zdebug_info", 16385)])
def test_a_section_past_its_limit_is_not_unpacked(tine, build, name, megabytes):
    """A failed allocation would hide the attempt, so this looks at the memory that was used."""
    program = spinner(tine, build, "", "SPIN", "-fno-asynchronous-unwind-tables")
    add_packed_section(program, name, megabytes)
    done = tine.collect("--", program, megabytes=1024, wrapper=PRINT_PEAK_KB)
    assert "main" in done.stderr and int(done.stdout) < 200 << 10


@pytest.mark.parametrize("form", ["zlib", "zlib-gnu"])
def test_a_small_packed_debug_frame_is_used(tine, build, form):
    functions = "".join(f"void f{i}(void) {{ SPIN; }}\n" for i in range(50))
    tine.collect("--", spinner(tine, build, functions, "f0()", "-g", f"-gz={form}", "-fno-inline",
                               "-fno-ipa-icf", "-fno-asynchronous-unwind-tables"))
    stack = hottest_stack(tine)
    assert (stack[0], *stack[-2:]) == ("_start", "main", "f0")


@pytest.mark.parametrize("size, is_kept", [(256 * MB, True), (256 * MB + 1, False)])
def test_the_copy_of_a_deleted_program(tine, build, size, is_kept):
    program = spinner(tine, build, "int unlink(const char *);", 'SPIN; unlink("app"); SPIN')
    os.truncate(program, size)
    said = tine.collect("--", program, megabytes=1536).stderr
    assert "main" in said and ("such copies stop at 256 MB" in said) != is_kept


@pytest.mark.parametrize("size, is_copied", [(32 * MB, True), (32 * MB + 1, False)])
def test_a_program_on_a_new_mount(tine, build, size, is_copied):
    """One that tine does not copy stays open, so umount is refused. It has its names either way."""
    os.truncate(spinner(tine, build, "", "SPIN; SPIN"), size)
    script = "mkdir m && mount -t tmpfs x m && cp app m && m/app && umount m"
    done = tine.collect("--", "sh", "-c", script, wrapper=("unshare", "-rm"), status=None)
    assert (done.returncode == 0) == is_copied == ("busy" not in done.stderr)
    assert tine.rows("hotspots")[0]["Function"] == "main"


def test_a_source_file(tine, build):
    tine.collect("--", spinner(tine, build, "", "SPIN", "-g"))
    os.truncate(tine.folder / "app.c", 256 * MB + 1)
    tine.says("so its lines have no text", "report", "hotspots", "-source-object", "function=main")


@pytest.mark.parametrize("size, end", [(16384, "xx"), (16385, "x[1 more bytes]")])
def test_a_line_of_source(tine, build, size, end):
    line = "void f(void) { SPIN; } // ".ljust(size, "x")
    tine.collect("--", spinner(tine, build, line, "f()", "-g", "-fno-inline"))
    rows = tine.rows("hotspots", "-source-object", "function=f")
    assert next(row["Source"] for row in rows if row["Source Line"] == "2").endswith(end)


@pytest.mark.parametrize("depth", [64, 65])
def test_nested_loops(tine, build, depth):
    loops = "for (volatile int i = 0; i < 1; i++)\n" * (depth - 1)
    tine.collect("--", spinner(tine, build, "", f"\n{loops} SPIN", "-g", "-O0"))
    stacks = tine.stacks("-loop-mode", "loop-and-function")
    assert sum(name.startswith("[Loop") for name in max(stacks, key=stacks.get)) == 64


@x86_64
@pytest.mark.parametrize("size, is_past", [(16 * MB - 4096, False), (16 * MB, True)])
def test_the_assembly_of_a_function(tine, build, size, is_past):
    body = f'SPIN; __asm__("jmp 1f; .fill {size // 8}, 8, 0x841f0f; 1:")'
    tine.collect("--", spinner(tine, build, "", body))
    done = tine.run("report", "hotspots", "-source-object", "function=main", "-group-by", "address",
                    "-format", "csv", "-o", "out", megabytes=2048)
    assert ("over 16 MB" in done.stderr) == is_past
