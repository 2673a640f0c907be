"""The source and assembly views, and loops as frames."""

import os
import re
import shutil
import subprocess

import pytest

from code_helpers import line_of, seconds, time_under, view
from harness import WORKLOADS, need

USER = ("-call-stack-mode", "user-only")


def line(word):
    return line_of("loops.c", word)


def loop(word, function):
    return f"[Loop at line {line(word)} in {function}]"


def compile_here(folder, text=None, *flags):
    """Builds a copy of the workload, which the test may then spoil."""
    (folder / "loops.c").write_bytes(text or (WORKLOADS / "loops.c").read_bytes())
    subprocess.run(["gcc", "-O2", "-g", "-w", *flags, "loops.c", "-o", "loops"], cwd=folder,
                   check=True)


def profile_here(tine, text=None, *flags):
    compile_here(tine.folder, text, *flags)
    tine.collect("--", "./loops", 3000)


def by_line(rows):
    return {int(row["Source Line"]): row for row in rows if row["Source Line"]}


def source_of_nest(tine, *arguments):
    return tine.run("report", "hotspots", "-source-object", "function=nest", *arguments)


def test_the_source_view_has_every_line_and_all_the_time(tine, build):
    tine.collect("--", build("loops.c"))
    rows = view(tine, "nest")
    lines = by_line(rows)
    text = (WORKLOADS / "loops.c").read_text().splitlines()
    assert list(lines)[0] == line("NEST") and line("NEST_END") in lines
    assert all(row["Source"] == text[number - 1] for number, row in lines.items())
    heavy = seconds([lines[line("HEAVY_LOOP")], lines[line("HEAVY_BODY")]])
    assert heavy / seconds(rows) == pytest.approx(0.75, abs=0.12)
    assert re.fullmatch(r"stir \(loops.c:\d+\)", lines[line("STIR_CALL")]["Inlined From"])
    whole = tine.rows("hotspots", "-inline-mode", "off", "-filter", "function=nest")
    for keys in ("source-line", "address", "basic-block", "basic-block,address"):
        rows = view(tine, "nest", "-group-by", keys)
        assert seconds(rows) == pytest.approx(seconds(whole), abs=1e-4)
    cpus = tine.rows("hotspots", "-inline-mode=off", "-filter=function=nest", "-group-by=cpu")
    for keys in ("source-line", "address"):
        rows = view(tine, "nest", "-group-by", keys, "-per-cpu")
        assert seconds(rows, "CPU Time:Effective Time") == pytest.approx(seconds(whole), abs=1e-4)
        for cpu in cpus:
            column = f"CPU Time:{cpu['Logical Core']}"
            assert seconds(rows, column) == pytest.approx(seconds([cpu]), abs=1e-4)
    inlined = by_line(view(tine, "stir"))
    assert line("STIR_BODY") in inlined and line("HEAVY_BODY") not in inlined

    calls = view(tine, "dispatch", "-group-by", "address", "-column", "CPU Time:Total,CPU Time")
    called = [row for row in calls if row["Assembly"].endswith("<step>")]
    step = tine.rows("hotspots", "-filter", "callstack=step")
    in_callee = seconds(called, "CPU Time:Total") - seconds(called)
    assert in_callee == pytest.approx(seconds(step), abs=1e-4)


def objdump(program, function):
    text = subprocess.run(
        ["objdump", "-M", "intel", "--no-show-raw-insn", f"--disassemble={function}", program],
        capture_output=True, text=True, check=True,
    ).stdout
    return re.findall(r"^ +([0-9a-f]+):\t(.*)", text, re.MULTILINE)


@pytest.mark.parametrize("flags", [(), ("-m32",), ("-fno-plt",)])
def test_the_assembly_view_agrees_with_objdump(tine, build, flags):
    need("objdump")
    program = build("loops.c", *flags)
    tine.collect("--", program, 3000)
    for function in ("main", "nest", "dispatch"):
        rows = view(tine, function, "-group-by", "address")
        theirs = objdump(program, function)
        assert [row["Address"] for row in rows] == [f"0x{address}" for address, _ in theirs]
        for row, (_, text) in zip(rows, theirs):
            jump = re.match(r"(j\w+|call) +([0-9a-f]+) (<[^.].*>)", text)
            assert not jump or row["Assembly"] == "{} 0x{} {}".format(*jump.groups())
    assert any("<strtol" in row["Assembly"] for row in view(tine, "main", "-group-by", "address"))
    att = view(tine, "dispatch", "-group-by", "address", "-asm-syntax", "att")
    assert any(re.match(r"(notrack )?jmp \*%", row["Assembly"]) for row in att)


def test_blocks_end_at_jumps_and_vtunes_line_works(tine, build):
    tine.collect("--", build("loops.c"), 3000)
    columns = "-column=block,CPU Time:Self,assembly"
    rows = view(tine, "nest", "-group-by=basic-block,address", columns)
    assert list(rows[0]) == ["Basic Block", "Address", "Assembly", "CPU Time"]
    for row, after in zip(rows, rows[1:]):
        assert not row["Assembly"].startswith("j") or row["Basic Block"] != after["Basic Block"]
    blocks = view(tine, "nest", "-group-by", "basic-block")
    assert sum(int(row["Instructions"]) for row in blocks) == len(rows)
    assert max(blocks, key=lambda row: float(row["CPU Time"]))["Loop Depth"] == "2"
    assert "HEAVY_BODY" in source_of_nest(tine, "-format", "json").stdout

    for arguments, status, words in [
        (("-source-object", "function=nets"), 1, "'nest'"),
        (("-source-object", "nest"), 2, "function=NAME"),
        (("-source-object", "function=nest", "-group-by", "thread"), 2, "-filter"),
        (("-group-by", "basic-block"), 2, "-source-object"),
    ]:
        assert words in tine.run("report", "hotspots", *arguments, status=status).stderr


def test_a_changed_or_missing_source_is_said_to_be_so(tine, folder):
    profile_here(tine)
    source = folder / "loops.c"
    os.utime(source)
    assert source_of_nest(tine).stderr == ""
    (folder / "kept").mkdir()
    shutil.copy(source, folder / "kept")
    source.write_text("\n" + source.read_text())
    assert "has changed since the build" in source_of_nest(tine).stderr
    assert {row["Source Status"] for row in by_line(view(tine, "nest")).values()} == {"changed"}
    source.unlink()
    assert "is missing" in source_of_nest(tine).stderr
    assert float(by_line(view(tine, "nest"))[line("HEAVY_BODY")]["CPU Time"]) > 0
    found = source_of_nest(tine, "-source-search-dir", "kept")
    assert "HEAVY_BODY" in found.stdout and found.stderr == ""


def test_without_the_binary_loops_remain_and_an_archive_has_the_rest(tine, folder):
    profile_here(tine)
    before = tine.stacks("-loop-mode", "loop-and-function")
    assembly = view(tine, "nest", "-group-by", "address")
    shutil.copytree(folder / "r000hs", folder / "packed")
    tine.run("archive", "-r", "packed", "-source-search-dir", folder)
    (folder / "loops").unlink()
    assert "HEAVY_BODY" in source_of_nest(tine).stdout
    (folder / "loops.c").unlink()
    tine.run("finalize")
    assert tine.stacks("-loop-mode", "loop-and-function") == before
    arguments = ("-source-object", "function=nest", "-group-by", "address")
    assert "-search-dir" in tine.run("report", "hotspots", *arguments, status=1).stderr
    assert view(tine, "nest", "-group-by", "address", "-r", "packed") == assembly
    packed = source_of_nest(tine, "-r", "packed")
    assert "HEAVY_BODY" in packed.stdout and packed.stderr == ""


def test_a_module_with_much_code_has_its_loops_found_on_request(tine, folder):
    text = (WORKLOADS / "loops.c").read_bytes()
    padded = b'__asm__(".skip 300000, 0x90"); return x;'
    profile_here(tine, text.replace(b"return x; // NEST_END", padded))
    assert time_under(tine.stacks("-loop-mode", "loop-only"), loop("HEAVY_LOOP", "nest")) > 0
    (folder / "loops").unlink()
    assert "loops are not shown" in tine.run("report", "hotspots", "-loop-mode", "loop-only").stderr


def test_odd_source_text_stays_inert(tine):
    text = (WORKLOADS / "loops.c").read_bytes().replace(b"\n", b"\r\n")
    odd = b'\t\x1b[2J \xff \x00 "a,b" <script> \xe2\x80\xae end'
    profile_here(tine, b"\xef\xbb\xbf" + text.replace(b"HEAVY_BODY", odd))
    shown = by_line(view(tine, "nest"))[line("HEAVY_BODY")]["Source"]
    assert shown.endswith('\\x1B[2J \\xFF \\x00 "a,b" <script> \\xE2\\x80\\xAE end')
    for form in ("text", "json", "html"):
        out = source_of_nest(tine, "-format", form).stdout
        assert not re.search("[\x00\x1b\t\u202e]|x0D", out)
        assert form != "html" or "<script> " not in out


@pytest.mark.parametrize(
    "compiler, flags",
    [("gcc", ("-O0",)), ("gcc", ()), ("gcc", ("-no-pie", "-fno-pie")), ("gcc", ("-m32",)),
     ("clang", ("-O0",)), ("clang", ())],
)
def test_loops_are_frames(tine, build, compiler, flags):
    tine.collect("--", build("loops.c", *flags, compiler=compiler), 4000)
    outer, heavy = loop("OUTER_LOOP", "nest"), loop("HEAVY_LOOP", "nest")
    light, switch = loop("STIR_LOOP", "stir"), loop("SWITCH_LOOP", "dispatch")
    stacks = tine.stacks("-loop-mode", "loop-and-function", *USER)
    whole = time_under(stacks, "nest")
    assert time_under(stacks, "nest", outer, heavy) / whole == pytest.approx(0.75, abs=0.12)
    assert time_under(stacks, outer, "stir", light) / whole == pytest.approx(0.25, abs=0.12)
    assert time_under(stacks, "dispatch", switch, "step") == time_under(stacks, "step") > 0

    only = tine.stacks("-loop-mode", "loop-only", *USER)
    assert sum(only.values()) == pytest.approx(sum(stacks.values()), abs=len(stacks))
    assert only[outer, heavy] == pytest.approx(time_under(stacks, heavy), abs=10)
    assert all(frame.startswith("[") for stack in only for frame in stack)
    flat = tine.stacks("-loop-mode", "loop-only", "-inline-mode", "off", *USER)
    assert flat[outer, loop("STIR_CALL", "nest")] == pytest.approx(only[outer, light], abs=10)
    assert not any("[Loop" in frame for stack in tine.stacks() for frame in stack)


def test_loops_reach_every_report_and_export(tine, build):
    tine.collect("--", build("loops.c"), 3000)
    mode, heavy = ("-loop-mode", "loop-and-function"), loop("HEAVY_LOOP", "nest")
    for report in ("summary", "hotspots", "top-down", "callstacks", "gprof-cc"):
        assert heavy in tine.run("report", report, *mode).stdout, report
    for form in ("folded", "callgrind", "speedscope", "flamegraph", "firefox"):
        assert heavy in tine.run("export", form, *mode).stdout, form


def test_without_lines_a_loop_has_its_address(tine, build):
    tine.collect("--", build("loops.c", "-g0"), 3000)
    top = tine.rows("hotspots", "-loop-mode", "loop-only")[0]
    assert top["Function"] == f"[Loop@{top['Start Address']} in nest]"
    arguments = ("report", "hotspots", "-source-object", "function=nest")
    assert "-group-by address" in tine.run(*arguments, status=1).stderr
    jumps = [row["Assembly"] for row in view(tine, "nest", "-group-by", "address")]
    assert any(text.startswith("j") and top["Start Address"] in text for text in jumps)
