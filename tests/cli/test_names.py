"""Names, lines and inline chains, against llvm-symbolizer, objdump and the sources' own marks."""

import os
import random
import re
import socket
import subprocess
import time
from pathlib import Path

import pytest

import names
from harness import need
from names import SOURCES, run

C_SOURCES = [SOURCES / "main.c", SOURCES / "other.c"]


def marked(file, mark):
    lines = (SOURCES / file).read_text().splitlines()
    (number,) = [number for number, line in enumerate(lines, 1) if line.endswith("// " + mark)]
    return str(SOURCES / file), number


def chain_through(function, file):
    """What the sources say of the multiplication in the loop of `function`."""
    return (
        ("scramble", *marked("mix.h", "SCRAMBLE")),
        ("mix", *marked("mix.h", "MIX")),
        (function, *marked(file, function.upper())),
    )


def places(found):
    return {tuple((frame.name, frame.file, frame.line) for frame in chain) for chain in found}


def agreed(tine, program, pattern="work|main|MAIN"):
    found = names.named(tine, program, names.instructions(program, pattern))
    assert names.differences(program, found) == []
    return list(found.values())


@pytest.mark.parametrize(
    "command",
    [
        "gcc -O0",
        "gcc -O2",
        "gcc -O2 -flto",
        "gcc -O2 -gdwarf-4",
        "gcc -O2 -gdwarf64",
        "gcc -O2 -m32",
        "gcc -O2 -static",
        "gcc -O2 -no-pie -fuse-ld=gold",
        "gcc -O2 -fuse-ld=mold",
        "gcc -O2 -fuse-ld=lld -ffunction-sections -Wl,--gc-sections",
        "aarch64-linux-gnu-gcc -O2",
        "clang -O0",
        "clang -O2 -gdwarf-4 -no-pie",
        "clang -O2 -flto -fuse-ld=lld",
        "clang -O2 -flto=thin -fuse-ld=lld",
    ],
)
def test_every_build_of_a_c_program_has_the_chains_of_its_source(tine, folder, command):
    run(*command.split(), "-g", *C_SOURCES, "-o", folder / "app")
    found = places(agreed(tine, folder / "app", "^(work_|main$)"))
    assert chain_through("work_here", "main.c") in found
    assert chain_through("work_elsewhere", "other.c") in found


@pytest.mark.parametrize(
    "command",
    [
        "g++ -O0",
        "g++ -O2",
        "g++ -O2 -flto",
        "g++ -O2 -gdwarf-4 -fdebug-types-section",
        "clang++ -O0",
        "clang++ -O2",
        "clang++ -O2 -flto -fuse-ld=lld",
    ],
)
def test_cpp_names_are_qualified_and_overloads_stay_apart(tine, folder, command):
    run(*command.split(), "-g", SOURCES / "shapes.cpp", "-o", folder / "app")
    frames = {frame[:2] for chain in agreed(tine, folder / "app", "work|sort") for frame in chain}
    short = {name for name, _ in frames}
    assert {"shapes::Grid<long>::work_sum", "(anonymous namespace)::twist"} <= short
    assert any(re.match(r"\(anonymous namespace\)::work_sort.*::operator\(\)$", n) for n in short)
    if "-flto" not in command:
        assert ("shapes::work_scale", "shapes::work_scale(long)") in frames
        assert ("shapes::work_scale", "shapes::work_scale(double)") in frames
        assert "(anonymous namespace)::work_sort" in short
    rows = tine.rows("hotspots", "-r", "sampled", "-filter", "source-file=shapes.cpp")
    lambdas = [row for row in rows if re.search(r"work_lambdas.*operator\(\)", row["Function"])]
    if "-O0" not in command:  # There they are functions of their own, and were not sampled.
        assert len({row["Function (Full)"] for row in lambdas}) == len(lambdas) == 2
        assert {row["Source File"] for row in lambdas} == {"shapes.cpp"}


@pytest.mark.parametrize("flags", ["-O0", "-O2", "-O2 -flto"])
def test_fortran_procedures_have_their_source_names(tine, folder, flags):
    run("gfortran", *flags.split(), "-g", SOURCES / "waves.f90", "-o", "app", cwd=folder)
    found = agreed(tine, folder / "app", "work|damp|MAIN|^main")
    short = {frame.name for chain in found for frame in chain}
    assert {"work_program", "waves::work_wave", "waves::work_wave::damp"} <= short


@pytest.mark.parametrize("flags", ["-Copt-level=0", "-O -Csymbol-mangling-version=v0", "-O -Clto"])
def test_rust_names_are_demangled_without_their_hash(tine, folder, flags):
    run("rustc", *flags.split(), "-g", SOURCES / "tally.rs", "-o", folder / "app")
    found = agreed(tine, folder / "app", "work_count|twist")
    short = {re.sub("[<>]", "", frame.name) for chain in found for frame in chain}
    assert {"tally::tally::Counter::work_count", "tally::tally::Counter::twist"} <= short
    rows = tine.rows("hotspots", "-r", "sampled", "-column", "CPU Time:Total")
    closure = re.compile(r"work_count::{+closure(#\d)?}+$")
    assert sum(bool(closure.search(row["Function"])) for row in rows) == 2


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld", "mold"])
def test_code_that_the_linker_discarded_lends_no_lines(tine, folder, linker):
    unused = "volatile int v;\nvoid unused(void) {\n" + "v += 3;\n" * 3000 + "}\n"
    (folder / "both.c").write_text(f'#include "{C_SOURCES[0]}"\n' + unused)
    flags = [f"-fuse-ld={linker}", "-ffunction-sections", "-Wl,--gc-sections"]
    run("gcc", "-O2", "-g", *flags, folder / "both.c", C_SOURCES[1], "-o", folder / "app")
    found = names.named(tine, folder / "app", names.instructions(folder / "app", "^work_here"))
    assert chain_through("work_here", "main.c") in places(found.values())
    assert {chain[-1].file for chain in found.values()} - {""} == {str(C_SOURCES[0])}


def test_addresses_all_over_libc_agree(tine):
    libc = os.path.realpath(run("gcc", "-print-file-name=libc.so.6").strip())
    table = names.symbols(names.debug_file(libc))
    exported = {name: start for start, _, name in names.symbols(libc, "-D")}
    pick = random.Random(1)
    addresses = {start + pick.randrange(size) for start, size, _ in table[::3] if size}
    wanted = ["malloc", "free", "write", "printf", "pthread_mutex_lock"]
    found = names.named(tine, libc, addresses | {exported[name] for name in wanted})
    assert names.differences(libc, found) == []
    assert [found[exported[name]][-1].name for name in wanted] == wanted


@pytest.mark.parametrize(
    "command",
    [
        "gcc",
        "gcc -fcf-protection -Wl,-z,ibtplt",
        "gcc -Wl,-z,now",
        "gcc -m32",
        "gcc -m32 -fno-pie -no-pie",
        "gcc -fuse-ld=gold",
        "gcc -fuse-ld=lld",
        "gcc -fuse-ld=mold",
        "aarch64-linux-gnu-gcc",
    ],
)
def test_plt_stubs_are_named_for_their_targets(tine, folder, command):
    run(*command.split(), "-O2", *C_SOURCES, "-o", folder / "app")
    labels = names.instructions(folder / "app", r"^\w+[@$]plt(got)?$")
    run("llvm-strip", folder / "app")
    found = names.named(tine, folder / "app", labels)
    expected = {address: re.sub(r"[@$].*", "@plt", label) for address, label in labels.items()}
    assert "strtoul@plt" in expected.values()
    assert {address: chain[0].name for address, chain in found.items()} == expected


def test_the_stub_of_an_ifunc_is_named_in_a_static_program(tine, folder):
    run("gcc", "-O2", "-static", *C_SOURCES, "-o", folder / "app")
    found = names.named(tine, folder / "app", names.instructions(folder / "app", r"^\.plt$"))
    assert {"strlen@plt", "strcmp@plt"} <= {chain[0].name for chain in found.values()}


@pytest.mark.parametrize("flag", ["-g", "-g0"])
def test_a_cold_part_is_named_as_one(tine, folder, flag):
    run("gcc", "-O2", flag, *C_SOURCES, "-o", folder / "app")
    labels = names.instructions(folder / "app", "^work_elsewhere")
    found = names.named(tine, folder / "app", labels)
    assert "work_elsewhere.cold" in labels.values()
    assert {address: chain[-1].name for address, chain in found.items()} == labels


@pytest.mark.parametrize("strip", ["--strip-all-gnu", "--strip-sections"])
def test_a_stripped_function_is_one_row_and_never_its_exported_neighbour(tine, folder, strip):
    program = folder / "app"
    run("gcc", "-O2", "-rdynamic", *C_SOURCES, "-o", program)
    labels = names.instructions(program, "^(work_here|complain|main$)")
    starts = {name: start for start, _, name in names.symbols(program)}
    run("llvm-strip", strip, program)
    found = names.named(tine, program, labels)
    for address, label in labels.items():
        is_exported = label == "main" and strip != "--strip-sections"
        assert found[address][0].name == (label if is_exported else f"func@{starts[label]:#x}")


def test_a_stripped_go_program_keeps_its_function_names(tine, folder):
    program = folder / "app"
    run("go", "build", "-ldflags=-B=0x12345678", "-o", program, SOURCES / "sorter.go")
    table = [row for row in names.symbols(program) if re.fullmatch(r"(main|sort)\.\w+", row[2])]
    expected = {start + size - 1: name for start, size, name in table}
    run("strip", program)
    found = names.named(tine, program, expected)
    assert "main.main" in expected.values()
    assert {address: chain[0].name for address, chain in found.items()} == expected


def test_kernel_and_vdso_frames_have_the_kernels_names(fast_tine, folder):
    script = "import os, time\nfor _ in range(200000): os.getppid(), time.monotonic()"
    for result in ("first", "from-cache"):
        fast_tine.collect("-r", result, "--", "/usr/bin/python3", "-c", script)
        found = names.chains(fast_tine, result)
        assert names.module_row(fast_tine, "[vdso]", result)["Status"] in ("ok", "stripped")
        if "vmlinux" not in found:
            pytest.skip("this user may not sample the kernel")
        listed = [line.split() for line in Path("/proc/kallsyms").read_text().splitlines()]
        starts = sorted({int(row[0], 16) for row in listed})
        spans = dict(zip(starts, starts[1:]))
        named = {}
        for row in listed:
            named.setdefault(row[2], []).append(int(row[0], 16))
        for address, (frame,) in found["vmlinux"].items():
            # Kernel frames do not show whether they are calls, so either byte may be the one.
            candidates = named[frame.name if frame.name in named else frame.full_name]
            assert any(start <= address % 2**64 <= spans[start] for start in candidates)
    cache = folder / ".cache/tine/kallsyms"
    assert cache.stat().st_mode & 0o077 == 0


def collect_redis(tine, folder):
    need("redis-server", "redis-benchmark", "redis-cli")
    path = folder / "redis.sock"
    options = ["--port", "0", "--unixsocket", path, "--save", ""]
    with tine.start("collect", "hotspots", "-r", "r", "--", "redis-server", *options) as server:
        try:
            while server.poll() is None and socket.socket(socket.AF_UNIX).connect_ex(str(path)):
                time.sleep(0.05)
            run("redis-benchmark", "-s", path, "-n", 20000, "-P", 8, "-t", "set,lpush,zadd", "-q")
        finally:
            subprocess.run(["redis-cli", "-s", path, "shutdown", "nosave"])
            server.communicate(timeout=120)


def real_command(name, folder):
    if name == "rust":
        run("rustc", "-O", "-g", SOURCES / "tally.rs", "-o", folder / "app")
        return [folder / "app", 100_000_000]
    if name == "go":
        run("go", "build", "-o", folder / "app", SOURCES / "sorter.go")
        return [folder / "app"]
    script = "import argparse, asyncio, json\nfor i in range(9000): json.loads(repr([*range(99)]))"
    return {
        "python": ["/usr/bin/python3", "-c", script],
        "xz": ["sh", "-c", "head -c 1500000 /usr/bin/python3 | xz >/dev/null"],
        "g++": ["g++", "-O2", "-c", SOURCES / "shapes.cpp"],
    }[name]


@pytest.mark.parametrize("name", ["python", "redis", "xz", "g++", "rust", "go"])
def test_every_sampled_address_of_a_real_program_agrees(fast_tine, folder, name):
    if name == "redis":
        collect_redis(fast_tine, folder)
    else:
        fast_tine.collect("-r", "r", "--", *real_command(name, folder))
    modules = {p: found for p, found in names.chains(fast_tine, "r").items() if p.startswith("/")}
    assert sum(map(len, modules.values())) > 30
    for path, found in modules.items():
        assert names.differences(path, found) == [], path
