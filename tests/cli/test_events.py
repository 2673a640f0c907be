"""Events that need no PMU, and what the analyses say without one."""

import csv
import io
import os
import subprocess

import pytest

from harness import NOBODY
from test_ranks import finish, slurm

FAULTS = "Hardware Event Count:page-faults"


@pytest.fixture
def counted(build):
    return build("counted.c")


@pytest.fixture
def no_pmu(folder):
    """Hides this machine's PMU, if it has one."""
    return {"env": {"TINE_PMU_ROOT": str(folder)}}


def runsa(tine, events, *arguments, **options):
    return tine.run("collect-with", "runsa", "-knob", f"event-config={events}", *arguments,
                    **options)


def by_function(tine, column):
    return {row["Function"]: int(row[column])
            for row in tine.rows("hw-events", "-inline-mode", "off")}


@pytest.mark.parametrize("where", ["thread", "process"])
def test_every_page_fault_is_placed_with_its_stack(tine, user, counted, where):
    tine = tine.as_user(user)
    runsa(tine, "page-faults,major-faults", "-knob", "stack-size=1024", "--",
          counted, "faults", 200, where)
    found = by_function(tine, FAULTS)
    assert 600 <= found["three"] <= 605 and 200 <= found["one"] <= 205
    assert any(stack[-3:-1] == ("main", "three") for stack in tine.stacks())
    events = {row["Event"]: row for row in tine.json("summary")["events"]}
    assert events["page-faults"]["Count"] >= 800
    assert events["page-faults"]["Scaled By"] == 1
    assert "Hardware Event Count:major-faults" in tine.rows("hw-events")[0]
    for key in ("cpuid", "thread", "source-line"):
        rows = tine.rows("hw-events", "-group-by", key)
        assert sum(int(row[FAULTS]) for row in rows) == events["page-faults"]["Count"]


def test_a_period_and_the_limits_of_the_target_hold(tine, counted):
    runsa(tine, "faults:sa=10:nostack", "-no-follow-child", "--",
          counted, "faults", 2000, "process")
    found = by_function(tine, "Hardware Event Count:faults")
    assert found["three"] == pytest.approx(6000, abs=10 * os.cpu_count()) and "one" not in found
    assert 6000 < tine.json("summary")["events"][0]["Count"] < 7000
    runsa(tine, "faults:count", "-start-paused", "--", counted, "faults", 2000)
    assert tine.json("summary")["events"][0]["Count"] == 0


def test_a_running_process_is_counted_from_the_attach_on(tine, counted):
    script = f"while :; do {counted} faults 100; sleep 0.05; done"
    with subprocess.Popen(["sh", "-c", script]) as target:
        try:
            runsa(tine, "page-faults:nostack", "-duration", 1, "-target-pid", target.pid)
        finally:
            target.kill()
    found = by_function(tine, FAULTS)
    assert found["three"] >= 300
    assert found["three"] == pytest.approx(3 * found["one"], rel=0.05, abs=330)


def test_the_whole_system_and_the_ranks_of_a_job_add_up(tine, counted):
    tasks = [tine.start("collect", "runsa", "-knob", "event-config=faults:nostack", "-r", "job",
                        "--", counted, "faults", 500, env=slurm(rank, 2)) for rank in range(2)]
    assert finish(tasks)[0] == [0, 0]
    [row] = tine.json("summary", "-r", "job")["events"]
    assert 4000 <= row["Count"] == row["Samples"] < 4400
    if os.geteuid() == 0:
        runsa(tine, "faults:nostack", "-analyze-system", "--", counted, "faults", 500)
        assert by_function(tine, "Hardware Event Count:faults")["three"] >= 1500


def test_a_tracepoint_is_sampled_by_root_and_explained_to_others(tine, counted):
    if os.geteuid():
        pytest.skip("tracepoints need root")
    name = "syscalls:sys_enter_getppid"
    said = runsa(tine.as_user(NOBODY), name, "--", "true", status=125).stderr
    assert name in said and "root" in said
    if name not in tine.run("events", "getppid").stdout:
        pytest.skip("this kernel has no tracepoints for system calls")
    runsa(tine, f"{name}:sa=1", "--", counted, "calls", 50)
    callers = {name: sum(count for stack, count in tine.stacks().items() if name in stack)
               for name in ("three", "one")}
    assert callers == {"three": 150, "one": 50}
    assert name in runsa(tine, name[:-1], "--", "true", status=125).stderr


@pytest.mark.parametrize(
    "events, words",
    [
        ("CPU_CLK_UNHALTED.CORE:sa=2000000", ["no hardware", "page-faults", "tine events"]),
        ("page-faults,@retiring", ["no hardware counters"]),
        ("page-fault", ["'page-faults'"]),
        ("page-faults:sa=0", ["whole number"]),
        ("cpu-clock:sa=1000", ["10 microseconds", ":sa=10000"]),
        ("faults,task-clock:u:period=9999", ["task-clock", ":sa=10000"]),
        ("page-faults:cuont", ["'count'"]),
        ("page-faults:cmask=1", ["cmask"]),
        ("{page-faults", ["group"]),
        ("@retirng", ["'retiring'"]),
        (",", ["no event"]),
        (",".join(["faults"] * 300), ["at most 256"]),
    ],
    ids=lambda value: str(value)[:24],
)
def test_an_event_that_cannot_be_counted_is_an_error_with_advice(tine, no_pmu, events, words):
    said = runsa(tine, events, "--", "touch", "ran", status=125, **no_pmu).stderr
    assert all(word in said for word in words), said
    assert not list(tine.folder.iterdir())


def test_events_need_perf_event(tine):
    said = runsa(tine, "page-faults", "-knob", "collector=ptrace", "--", "true", status=125).stderr
    assert "cannot count events" in said


def test_what_is_listed_can_be_collected(tine, user, no_pmu):
    tine = tine.as_user(user)
    done = tine.run("events", "-format", "csv", **no_pmu)
    rows = [row for row in csv.DictReader(io.StringIO(done.stdout)) if row["Source"] == "software"]
    assert "no hardware counters" in done.stderr and "cycles," not in done.stdout
    assert {"cpu-clock", "page-faults"} <= {row["Event"] for row in rows}
    names = [row["Event"] for row in rows]
    runsa(tine, ",".join(names), "--", "true", **no_pmu)
    assert [row["Event"] for row in tine.json("summary")["events"]] == names


@pytest.mark.parametrize("collector", ["perf", "ptrace"])
def test_hardware_mode_without_a_pmu_warns_and_uses_the_timer(tine, build, no_pmu, collector):
    done = tine.collect("-knob", "sampling-mode=hw", "-knob", f"collector={collector}", "--",
                        build("shares.c"), 0.2, **no_pmu)
    assert "warning: sampling-mode=hw" in done.stderr and "timer" in done.stderr
    row = tine.rows("hotspots", "-inline-mode", "off")[0]
    assert row["Function"] == "large" and "CPI Rate" not in row


@pytest.mark.parametrize("analysis", ["performance-snapshot", "uarch-exploration"])
@pytest.mark.parametrize("collector", ["perf", "ptrace"])
def test_what_was_not_measured_is_never_zero(tine, build, no_pmu, analysis, collector):
    done = tine.run("collect", analysis, "-knob", f"collector={collector}", "--", build("shares.c"),
                    0.1, **no_pmu)
    assert "CPI Rate: n/a" in done.stderr and "Retiring: n/a" in done.stderr
    summary = tine.json("summary")
    assert "no hardware counters" in summary["microarchitecture"].pop("unavailable")
    assert set((summary["microarchitecture"] | summary["top_down"]).values()) == {None}
    assert summary["cpu_time"] > 0.05


@pytest.mark.parametrize("command, analysis", [("sleep 0.3", "threading"),
                                               ("counted faults 30000", "memory-access")])
def test_the_snapshot_says_what_to_run_next(tine, counted, no_pmu, command, analysis):
    command = command.replace("counted", str(counted))
    tine.run("collect", "performance-snapshot", "--", *command.split(), **no_pmu)
    summary = tine.json("summary")
    assert f"tine collect {analysis} -- {command}" in [f["command"] for f in summary["findings"]]
    if analysis == "threading":
        assert summary["wait_time"] > 0.25
    else:
        assert 120000 <= summary["memory"]["page_faults"] < 121000
