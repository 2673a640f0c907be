"""-rotate: a result and a pprof file for each period."""

import json
import re
import signal
import subprocess
import time
from datetime import datetime

import pytest

from harness import need
from installed_api import annotated, functions, installed, prefix  # noqa: F401
from profiles import seconds, wait_for


def periods(folder):
    return sorted(path.name for path in folder.glob("[0-9]*"))


def profiles(folder):
    return sorted(path.name for path in folder.glob("pprof/*"))


def test_the_periods_add_up_and_pprof_reads_each_with_its_labels(fast_tine, build, collector):
    need("go")
    before = time.time()
    with collector.start(fast_tine, "-r", "run", "-rotate", "400ms", "-label", "service=a b", "--",
                         "sh", "-c", f"{build('shares.c')} 1; exit 5") as process:
        out, _ = process.communicate(timeout=60)
    assert process.returncode == 5
    run = fast_tine.folder / "run"
    names = periods(run)
    assert len(names) >= 3 and profiles(run) == [f"{name}.pb.gz" for name in names]
    stacks = [fast_tine.stacks("-r", run / name) for name in names]
    for name, truth in map(str.split, out.splitlines()):
        assert sum(seconds(each, name) for each in stacks) == pytest.approx(float(truth), abs=0.07)
    times = [fast_tine.json("summary", "-r", run / name) for name in names]
    assert sum(each["cpu_time"] for each in times) == pytest.approx(1, abs=0.1)

    raw = subprocess.check_output(["go", "tool", "pprof", "-raw", run / "pprof/000001.pb.gz"],
                                  text=True)
    host = json.loads((run / "000001/manifest.json").read_text())["machine"]["host"]
    assert "service:[a b]" in raw and f"host:[{host}]" in raw and " work " in raw
    day, clock, zone = re.search(r"^Time: (\S+) ([\d:]+)\S* (\S+)", raw, re.M).groups()
    started = datetime.strptime(f"{day} {clock} {zone}", "%Y-%m-%d %H:%M:%S %z").timestamp()
    assert before - 1 < started < time.time()


def test_old_periods_go_and_commands_outlast_them(tine, build):
    run = tine.folder / "r000hs"
    with subprocess.Popen([build("service.c"), "100"], stdout=subprocess.PIPE) as target:
        try:
            target.stdout.readline()
            process = tine.start("collect", "hotspots", "-target-pid", target.pid, "-rotate", "0.2",
                                 "-rotate-keep", 2)
            wait_for(lambda: len(periods(run)) > 1, "the collection")
            tine.run("command", "pause")
            paused_in = int(periods(run)[-1])
            wait_for(lambda: int(periods(run)[-1]) > paused_in + 2, "the collection")
            assert "paused" in tine.run("command", "status", "-r", run).stdout
            process.send_signal(signal.SIGINT)
            errors = process.communicate(timeout=120)[1]
            assert process.returncode == 0 and target.poll() is None, errors
        finally:
            target.kill()
    assert len(periods(run)) == len(profiles(run)) == 2
    assert f"the result is r000hs/{periods(run)[-1]};" in errors
    assert tine.json("summary")["data_quality"]["samples"] == 0


def test_the_duration_spans_the_periods_and_the_data_limit_bounds_their_sum(tine):
    tine.collect("-r", "run", "-rotate", "100ms", "-duration", 0.45, "-data-limit", 0.0004,
                 "-no-summary", "--", "sleep", 100)
    names = periods(tine.folder / "run")
    assert len(names) < int(names[-1]) + 1 <= 5


@pytest.mark.parametrize("options, status, says", [
    ("-rotate soon true", 125, "no period"),
    ("-rotate 25h true", 125, "no period"),
    ("-rotate-keep 3 true", 125, "needs -rotate"),
    ("-rotate 1s -label 1a=b true", 125, "not NAME=VALUE"),
    ("-rotate 1s -label pid=1 true", 125, "already"),
    ("-rotate 1s -finalization-mode none true", 125, "finalizes each period"),
    ("-rotate 1s ./absent", 127, "cannot run"),
])
def test_a_rotation_that_cannot_work_leaves_nothing(tine, options, status, says):
    assert says in tine.collect(*options.split(), status=status).stderr
    assert not list(tine.folder.iterdir())


@pytest.mark.parametrize("turns, rounds", [(5, 150_000_000), (2500, 300_000)])
def test_a_programs_pauses_hold_in_every_period(installed, annotated, collector,  # noqa: F811
                                                turns, rounds):
    collector.collect(installed, "-r", "run", "-rotate", "200ms", "-no-summary", "--", annotated,
                      "alternate", turns, rounds)
    seen = [functions(installed, "-r", f"run/{name}") for name in periods(installed.folder / "run")]
    assert not any("unwanted" in names for names in seen)
    assert any("wanted" in names for names in seen[1:])


def test_later_periods_have_tasks_and_say_what_they_lack(installed, annotated):  # noqa: F811
    script = (f"{annotated} crowd 1; until [ -e run/000001/origin.txt ]; do sleep 0.02; done; "
              f"sleep 0.3; {annotated} crowd 5")
    installed.collect("-r", "run", "-rotate", "1.5s", "-no-summary", "--", "sh", "-c", script)
    for name, count in ("000000", 4), ("000001", 20):
        rows = installed.json("tasks", "-r", f"run/{name}")["rows"]
        assert [row["Task Count"] for row in rows] == [count, count]
        summary = json.dumps(installed.json("summary", "-r", f"run/{name}"))
        assert ("began before it" in summary) == (name == "000001")
