"""memory-consumption, against workloads that count their own allocations."""

import os
import shlex
from collections import Counter

import pytest

from harness import ROOT
from memory_helpers import findings, heap_tine  # noqa: F401
from profiles import PTRACE, truth

MEASURES = {"allocated": "Allocation Size", "count": "Allocations", "at_peak": "Live at Peak",
            "leaked": "Leaked"}
TOTALS = {"allocated": "allocation_size", "count": "allocations", "at_peak": "live_at_peak",
          "leaked": "leaked"}
WRAPPERS = ("wrapper", "nest")


@pytest.fixture
def run(heap_tine, build):  # noqa: F811
    def collect(*words, knobs=(), user=None, status=0):
        done = heap_tine.as_user(user).run("collect", "memory-consumption", "-no-summary", *knobs,
                                           "--", build("allocations.c"), *words, status=status)
        return truth(done.stdout)

    collect.tine = heap_tine
    return collect


def by_caller(tine):
    """{"FUNCTION.MEASURE": sum}, where the function is the innermost but for wrappers."""
    sums = Counter()
    for row in tine.json("hotspots", "-group-by", "callstack")["rows"]:
        function = [name for name in row["Call Stack"].split(";") if name not in WRAPPERS][-1]
        for measure, title in MEASURES.items():
            sums[f"{function}.{measure}"] += row[title]
    return sums


def total(expected, measure):
    return sum(value for name, value in expected.items() if name.endswith(f".{measure}"))


def check_stacks(tine, expected):
    measured = by_caller(tine)
    for name, value in expected.items():
        assert measured[name] == pytest.approx(value, rel=0.05), name


def test_totals_are_exact_and_stacks_are_close(run, user):
    expected = run("mixed", user=user)
    tine = run.tine
    summary = tine.json("summary")
    for measure, name in TOTALS.items():
        assert summary["memory_consumption"][name] == total(expected, measure)
    check_stacks(tine, expected)
    assert summary["data_quality"]["exact_percent"] > 99.9
    assert summary["data_quality"]["samples"] < total(expected, "count") / 10

    leak = findings(summary)["leak"]
    assert leak["text"].startswith("2.0 MB was never freed")
    assert "leak_some" in tine.run(*shlex.split(leak["command"])[1:]).stdout
    assert summary["top_peak_sites"][0]["Live at Peak"] == expected["spike.at_peak"]
    levels = [row["Heap in Use"] for row in tine.json("memory-timeline")["rows"]]
    assert max(levels) == total(expected, "at_peak")
    assert sum(tine.stacks("-event", "leaked").values()) == total(expected, "leaked")


def test_each_allocating_function_is_counted_and_keeps_its_meaning(run):
    assert run("kinds") == by_caller(run.tine)


def test_a_rare_caller_of_a_busy_wrapper_is_exact(run):
    expected = run("siblings")
    measured = by_caller(run.tine)
    for name in "lose.count", "lose.allocated", "lose.leaked":
        assert measured[name] == expected[name]
    assert measured["borrow.allocated"] == 200000 * 64 and measured["borrow.leaked"] == 0


def test_callers_that_look_alike_leak_no_more_than_they_allocate(run):
    run("cousins")
    rows = run.tine.json("hotspots", "-group-by", "callstack")["rows"]
    for row in rows:
        assert row["Allocation Size"] == row["Deallocation Size"] + row["Leaked"]
    assert sum(row["Allocation Size"] for row in rows) == 200100 * 64
    assert sum(row["Leaked"] for row in rows) == 6400


def test_bytes_have_no_interval_and_no_speed(run):
    run("churn", 1000, knobs=("-r", "many"))
    run("churn", 10, knobs=("-r", "few"))
    summary = run.tine.run("report", "summary", "-r", "few").stdout
    assert "% of Total" in summary and "95%" not in summary
    for order, verdict in (("many", "few"), "less"), (("few", "many"), "more"):
        lines = run.tine.run("compare", *order).stdout.splitlines()
        assert [verdict in line.split() for line in lines if line.startswith("[Total]")] == [True]


@pytest.mark.parametrize("flags", [(), ("-fno-omit-frame-pointer",)])
def test_stacks_of_the_programs_own_are_neither_overrun_nor_read_past(
        heap_tine, build, flags):  # noqa: F811
    program = build("own_stacks.c", "-Wl,-z,now", *flags)
    used = truth(heap_tine.run("collect", "memory-consumption", "-no-summary", program).stdout)
    assert set(used) == {"switched", "context", "signal", "thread"}
    assert max(used.values()) < 1536
    rows = heap_tine.json("hotspots", "-group-by", "callstack")["rows"]
    stacks = {row["Allocation Size"]: row["Call Stack"].split(";") for row in rows}
    assert stacks[1001][-3:] == ["switch_to", "far_above", "allocate"]
    assert "truncated" in stacks[1001][0].lower()
    assert stacks[1002][-2:] == ["far_above", "allocate"]
    assert {"_start", "main", "on_signal", "far_above"} <= set(stacks[1003])
    assert stacks[1004][-3:] == ["in_thread", "far_above", "allocate"]
    assert "truncated" not in stacks[1004][0].lower()


def test_blocks_may_be_freed_by_another_thread(run):
    expected = run("threads", knobs=("-knob", "allocation-stacks=all"))
    found = by_caller(run.tine)
    assert found["produce.at_peak"] == pytest.approx(expected.pop("produce.at_peak"), rel=0.003)
    assert expected.items() <= found.items()
    threads = run.tine.json("hotspots", "-group-by", "thread", "-filter", "function=produce")
    assert [row["Allocations"] for row in threads["rows"]] == [expected["produce.count"] / 4] * 4


@pytest.mark.parametrize("knobs", [(), PTRACE])
def test_a_child_has_a_heap_of_its_own(run, knobs):
    assert run("fork", knobs=knobs) == by_caller(run.tine)


def test_a_killed_target_has_estimates_that_say_so(run):
    check_stacks(run.tine, run("killed", status=137))
    assert "and so are the totals" in run.tine.run("report", "summary").stderr


def test_what_an_exec_takes_away_is_no_leak(heap_tine, build):  # noqa: F811
    script = f"x=$(seq 9999); exec {build('allocations.c')} kinds"
    expected = truth(heap_tine.run("collect", "memory-consumption", "sh", "-c", script).stdout)
    rows = heap_tine.json("memory", "-group-by", "process")["rows"]
    rows = {row["Process"]: row for row in reversed(rows)}  # The larger of the two shells.
    assert rows["sh"]["Allocation Size"] > 40000 and rows["sh"]["Leaked"] == 0
    assert rows["allocations"]["Leaked"] == expected["each_kind.leaked"]


def test_operator_new_is_charged_to_its_caller(heap_tine, build, folder):  # noqa: F811
    (folder / "news.cpp").write_text("#include <vector>\nint *kept;\nint main() {\n"
                                     "  std::vector<char> temporary(5000);\n"
                                     "  kept = new int[25];\n}\n")
    program = build(folder / "news.cpp", "-O0", compiler="g++")
    heap_tine.run("collect", "memory-consumption", program)
    rows = {row["Memory Object"]: row for row in heap_tine.json("memory")["rows"]}
    assert rows["news.cpp:4"]["Allocation Size"] == 5000
    leaked = {name: row["Leaked"] for name, row in rows.items() if row["Leaked"]}
    assert leaked == {"news.cpp:5": 100}
    leaks = heap_tine.stacks("-event", "leaked")
    assert [stack[-1] for stack in leaks] == ["main"]


def test_a_target_that_the_agent_cannot_enter_is_explained(heap_tine, build):  # noqa: F811
    heap_tine.run("collect", "memory-consumption", build("allocations.c", "-static"), "kinds")
    summary = heap_tine.json("summary")
    assert "memory_consumption" not in summary
    assert [each["remedy"] for each in summary["findings"]] == ["link the program dynamically"]
    assert "memory-access" in heap_tine.run("report", "memory", status=1).stderr


def test_what_cannot_work_is_refused(tine):
    assert "libtine_heap.so" in tine.run("collect", "memory-consumption", "true", status=125).stderr
    refusal = tine.run("collect", "memory-consumption", "-target-pid", os.getpid(), status=125)
    assert "launch" in refusal.stderr


def test_the_sample_has_two_faults_and_its_cure_has_none(heap_tine):  # noqa: F811
    sample = ROOT / "build" / "sanitize" / "samples" / "leaky-cache"
    heap_tine.run("collect", "memory-consumption", sample)
    summary = heap_tine.json("summary")
    assert "remember" in findings(summary)["leak"]["text"]
    assert summary["memory_consumption"]["allocations"] > 1800000
    heap_tine.run("collect", "memory-consumption", sample, "cured")
    assert not heap_tine.json("summary")["findings"]
