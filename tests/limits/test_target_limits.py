"""The limits on what a target does and on its binary: docs/{limits,api,jit,symbols}.md."""

import os
import platform
import struct
import subprocess
import sys
import zlib

import pytest

from harness import ROOT, WORKLOADS

MB = 1 << 20
# A child of pytest itself would start with pytest's peak.
PRINT_PEAK_KB = (sys.executable, "-c", "import resource as r, subprocess as s, sys\n"
                 "s.check_call(sys.argv[1:]); print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)")
x86_64 = pytest.mark.skipif(platform.machine() != "x86_64", reason="it writes x86-64 code")


@pytest.fixture
def workload(tine, build):
    agents = tine.program.parent / "agents"
    return build(WORKLOADS / "past_limits.c", f"-I{ROOT / 'include'}", f"-L{agents}", "-ltine",
                 f"-Wl,-rpath,{agents}")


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


def test_a_source_file(tine, build):
    tine.collect("--", spinner(tine, build, "", "SPIN", "-g"))
    os.truncate(tine.folder / "app.c", 256 * MB + 1)
    tine.says("so its lines have no text", "report", "hotspots", "-source-object", "function=main")


@x86_64
@pytest.mark.parametrize("size, is_past", [(16 * MB - 4096, False), (16 * MB, True)])
def test_the_assembly_of_a_function(tine, build, size, is_past):
    body = f'SPIN; __asm__("jmp 1f; .fill {size // 8}, 8, 0x841f0f; 1:")'
    tine.collect("--", spinner(tine, build, "", body))
    done = tine.run("report", "hotspots", "-source-object", "function=main", "-group-by", "address",
                    "-format", "csv", "-o", "out", megabytes=2048)
    assert ("over 16 MB" in done.stderr) == is_past
