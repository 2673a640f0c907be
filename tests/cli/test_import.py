"""Folded stacks and pprof files, whole and damaged."""

import gzip
import os
import re
import signal
import subprocess

import pytest

from foreign_files import message, small_pprof
from harness import need

FOLDED = "main;a b;c 300\nmain;a b 200\nmain;a b;c 1\n"
STACKS = {("main", "a b", "c"): 301, ("main", "a b"): 200}


def gzipped(data):
    """Without the date, which would give a test another id in each process that runs tests."""
    return gzip.compress(data, mtime=0)


def import_bytes(tine, contents, *options, status=0):
    (tine.folder / "input").write_bytes(contents)
    return tine.run("import", "input", *options, status=status).stderr


@pytest.mark.parametrize(
    "contents",
    [
        FOLDED.encode(),
        FOLDED.replace("\n", "\r\n").encode("utf-8-sig"),
        FOLDED.replace("\n", "\r").encode(),
        ("# by hand\n\n" + FOLDED.replace("\n", " \n\n  ").replace(" 3", "\t3").rstrip()).encode(),
        FOLDED.replace("300", "299.5").replace(" 1\n", " 1.5\n").encode(),
        gzipped(FOLDED[:15].encode()) + gzipped(FOLDED[15:].encode()),
    ],
)
def test_folded_as_people_save_it(tine, contents):
    assert "as microseconds" in import_bytes(tine, contents)
    assert tine.stacks() == STACKS


@pytest.mark.parametrize("unit, factor", [("milliseconds", 1000), ("samples", 1), ("bytes", 1)])
def test_folded_takes_a_unit(tine, unit, factor):
    said = import_bytes(tine, FOLDED.encode(), "-unit", unit)
    assert f"imported {501 if unit == 'samples' else 3} samples" in said
    assert tine.stacks() == {stack: weight * factor for stack, weight in STACKS.items()}


def test_a_huge_count_costs_nothing(tine):
    import_bytes(tine, b"main 4000000000000\n", "-unit", "samples")
    assert tine.stacks() == {("main",): 4 * 10**12}


@pytest.mark.parametrize("line", [b"main;x", b"main;x 1,200", b"x -5", b"x\0 5", b"x " + b"9" * 19])
def test_damaged_folded_keeps_the_lines_before(tine, line):
    said = import_bytes(tine, FOLDED.encode() + line + b"\nmain;later 9\n", status=1)
    assert f"offset {len(FOLDED)}: " in said and "line 4" in said and "kept 3 samples" in said
    assert tine.stacks() == STACKS
    assert f"offset {len(FOLDED)}" in tine.run("report", "summary").stdout


@pytest.mark.parametrize(
    "contents, words",
    [
        (b"", "it is empty"),
        (b"\x7fELF\2\1\1\0", "offset 0 starts no format"),
        (b'{"a": "b"}\n', "offset 0 starts no format"),
        (FOLDED.encode("utf-16"), "save it as UTF-8"),
        (b"main 0\n", "no samples"),
        (b"PERFILE2\x68\0\0", "damaged at offset 8"),
        (b"2ELIFREP", "big-endian"),
        (gzipped(b"main 1")[:11], "damaged at offset 11"),
        (small_pprof(last_value=-30), "tine compare"),
    ],
)
def test_what_cannot_be_imported_leaves_nothing(tine, folder, contents, words):
    assert words in import_bytes(tine, contents, status=1)
    assert os.listdir(folder) == ["input"]


def test_ctrl_c_lets_the_writer_of_a_pipe_finish(tine):
    with tine.start("import", "-", stdin=subprocess.PIPE) as process:
        process.stdin.write("\n" * 2**21)  # More than a pipe holds, so tine is reading by now.
        process.send_signal(signal.SIGINT)
        process.communicate(FOLDED)
    assert process.returncode == 0 and tine.stacks() == STACKS


def test_a_result_is_never_imported_over(tine):
    import_bytes(tine, FOLDED.encode(), "-r", "R")
    assert "already exists" in import_bytes(tine, b"other 1\n", "-r", "R", status=1)
    assert tine.stacks("-r", "R") == STACKS


def test_pprof_of_known_contents(tine):
    assert "imported 4 samples" in import_bytes(tine, small_pprof())
    assert tine.stacks() == {("main", "outer", "inner"): 30_000, ("main", "[libx.so]"): 10_000}
    top = tine.rows("hotspots", "-group-by", "thread,source-line")[0]
    assert "worker" in top["Thread"] and (top["Source File"], top["Source Line"]) == ("a.c", "30")


def test_damaged_pprof_keeps_the_samples_before(tine):
    whole = small_pprof()
    unknown_location = message((2, message((1, 99), (2, 1), (2, 1))))
    assert f"offset {len(whole) + 2}: " in import_bytes(tine, whole + unknown_location, status=1)
    assert len(tine.stacks()) == 2
    assert f"offset {len(whole) - 16}: " in import_bytes(tine, whole[:-3], status=1)
    assert tine.stacks() == {("main", "[libx.so]"): 10_000}


GO_PROGRAM = """package main
import ("os"; "runtime"; "runtime/pprof")
var kept [][]byte
//go:noinline
func spin(n int) (x int) { for i := 0; i < n; i++ { x += i * i % 7 }; return }
func main() {
    runtime.MemProfileRate = 1
    cpu, _ := os.Create("cpu")
    pprof.StartCPUProfile(cpu)
    for i := 0; i < 30; i++ { kept = append(kept, make([]byte, 100000+spin(8000000)%2)) }
    pprof.StopCPUProfile()
    runtime.GC()
    heap, _ := os.Create("heap")
    pprof.WriteHeapProfile(heap)
}
"""


def test_profiles_of_the_go_runtime_agree_with_pprof(tine, folder):
    need("go")
    (folder / "main.go").write_text(GO_PROGRAM)
    subprocess.run(["go", "run", "main.go"], cwd=folder, check=True)
    for name, event, unit in ("cpu", "cpu", "us"), ("heap", "inuse_space", "B"):
        top = ["go", "tool", "pprof", "-top", f"-unit={unit}", "-nodefraction=0", name]
        text = subprocess.check_output(top, cwd=folder, text=True)
        rows = re.findall(rf"(?m)^ *(\d+){unit}(?: +\S+){{4}} +(\S+)", text)
        expected = {function: int(weight) for weight, function in rows}
        tine.run("import", name)
        for options in [], ["-event", event]:
            found = {}
            for stack, weight in tine.stacks(*options).items():
                found[stack[-1]] = found.get(stack[-1], 0) + weight
            assert found == expected and expected


@pytest.mark.parametrize("report", ["summary", "hotspots", "callstacks", "top-down", "gprof-cc"])
@pytest.mark.parametrize("unit", ["microseconds", "samples"])
def test_reports_work_on_an_import(tine, report, unit):
    import_bytes(tine, FOLDED.encode(), "-unit", unit)
    assert "a b" in tine.run("report", report).stdout
