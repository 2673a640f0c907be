"""ETW traces: made-up ones whose contents are known, and a real one with published counts."""

import re
import sqlite3

import pytest

from etl_files import APP, Trace, small_trace
from harness import ROOT

FIXTURES = ROOT.parent / "shared" / "fixtures" / "windows"


def import_bytes(tine, contents, status=0):
    (tine.folder / "input.etl").write_bytes(contents)
    return tine.run("import", "input.etl", status=status).stderr


def database(tine):
    tine.run("export", "sqlite", "-o", "all.db")
    return sqlite3.connect(tine.folder / "all.db")


@pytest.mark.parametrize("pointer, compressed", [(8, False), (4, True)])
def test_samples_get_their_stacks_and_modules(tine, pointer, compressed):
    contents = small_trace(pointer).bytes(compressed=compressed)
    assert "imported 14 samples" in import_bytes(tine, contents)
    start = ("[ntdll.dll]", "[app.exe]")
    assert tine.stacks() == {
        (*start, "[app.exe]"): 20_000,
        (*start, "[ntdll.dll]", "[ntoskrnl.exe]", "[ntoskrnl.exe]"): 4_000,
        ("[truncated]", "[first.dll]", "[first.dll]"): 2_000,
        ("[truncated]", "[second.dll]", "[second.dll]"): 2_000,
    }


def test_switches_become_waits_with_their_wakers(tine):
    import_bytes(tine, small_trace().bytes())
    found = database(tine).execute("""
        select state, start / 1000000, duration / 1000000, woken / 1000000, waker.name
        from intervals join threads own on own.id = thread
        left join threads waker on waker.id = intervals.waker
        where own.name = 'wörker' order by start""").fetchall()
    assert found == [("running", 10, 20, None, None), ("blocked", 30, 40, 65, "main"),
                     ("running", 70, 10, None, None)]
    assert [stack[-1] for stack in tine.stacks("-event", "wait-time")] == ["[ntdll.dll]"]


def test_counters_are_told_from_the_timer(tine):
    trace = Trace()
    trace.source(1, 19, 65536, "TotalCycles")
    trace.process(1, 100, "app.exe")
    trace.thread(1, 100, 11)
    for ms in range(2, 7):
        trace.sample(ms, 11, APP, source=19)
    import_bytes(tine, trace.bytes(lost=3))
    summary = tine.run("report", "summary").stdout
    assert "with samples from hardware counters" in summary and "lost 3 events" in summary
    assert int(tine.rows("hw-events")[0]["Hardware Event Count:cycles"]) == 5 * 65536


@pytest.mark.parametrize("spoil, words", [
    (lambda last: b"", "the file ends after"),
    (lambda last: last[:100], "the file ends inside a buffer"),
    (lambda last: last[:76] + b"\xff\x7f" + last[78:], "an event does not fit its buffer"),
])
def test_damage_keeps_what_came_before(tine, spoil, words):
    *first, last = small_trace().buffers()
    said = import_bytes(tine, b"".join(first) + spoil(last), status=1)
    assert words in said and re.search(r"offset \d+", said) and "kept" in said
    assert ("[truncated]", "[first.dll]", "[first.dll]") in tine.stacks()


def test_an_interpreter_gets_advice_that_works_on_windows(tine):
    trace = Trace()
    trace.source(1, 0, 10_000, "Timer")
    trace.process(1, 100, "python.exe")
    trace.thread(1, 100, 11)
    trace.image(1, 100, APP, r"C:\Python\python312.dll")
    for ms in range(2, 400):
        trace.sample(ms, 11, APP + 0x1000)
    import_bytes(tine, trace.bytes())
    summary = " ".join(tine.run("report", "summary").stdout.split())
    assert "in Python itself" in summary and "own profiler" in summary and "-X perf" not in summary


def test_a_trace_without_samples_says_how_to_record(tine):
    assert "wpr -start CPU" in import_bytes(tine, Trace().bytes(), status=1)


def test_a_real_trace_gives_what_perfview_expects(tine):
    if not FIXTURES.is_dir():
        pytest.skip(f"there are no recordings in {FIXTURES}")
    expected = (FIXTURES / "net.4.5.2.x64.baseline.txt").read_text(errors="replace")
    tine.run("import", FIXTURES / "net.4.5.2.x64.etl")
    tables = database(tine)
    samples = tables.execute("""
        select time, pid, tid, processes.name, cpu from samples
        join threads on threads.id = thread join processes on processes.id = process
        order by time""").fetchall()
    assert len(samples) == int(re.search(r"COUNT .*/PerfInfo/Sample:(\d+)", expected)[1])
    listed = re.findall(r"EVENT ([\d.]+): Windows Kernel/PerfInfo/Sample PID=(\d+); TID=(\d+); "
                        r"PName=(\w+); ProceNum=(\d+)", expected)
    assert len(listed) == 5
    for (time, pid, tid, name, cpu), theirs in zip(samples, listed):
        assert time / 1e6 == pytest.approx(float(theirs[0]), abs=0.002)
        assert (str(pid), str(tid), name.removesuffix(".exe"), str(cpu)) == theirs[1:]
    builds = dict(tables.execute("select name, build_id from modules"))
    for module, pdb in ("hal.dll", "hal"), ("ntoskrnl.exe", "ntkrnlmp"):
        guid = re.search(rf"GuidSig=(\w+)-\S+ Age=2; PDBFileName={pdb}.pdb", expected)[1]
        assert builds[module].startswith(bytes.fromhex(guid)[::-1].hex())
    # That program has one busy thread, in generated code.
    stacks = tine.stacks("-filter", "process=Test.x64.exe")
    whole = sum(weight for stack, weight in stacks.items() if any(".Main" in f for f in stack))
    assert whole > 0.9 * sum(stacks.values())
