"""The samples' findings, utilization, the timeline and the table of threads by CPU."""

import shlex
import shutil
import subprocess

import pytest

from calm import needs_calm
from harness import ROOT
from made_results import MS, made, milliseconds  # noqa: F401
from profiles import need_root

FAULTS = ["contended-lock", "load-imbalance", "pinned-threads", "oversubscription", "serial-phase"]
CAUSES = {*FAULTS, "cpu-quota"}
BANDS = ("Idle", "Poor", "Ok", "Ideal")


@pytest.fixture
def sample(folder):
    return lambda name: shutil.copy(ROOT / "build" / "release" / "samples" / name, folder)


def causes(tine, *command):
    """Collects, and returns the checksum and the findings."""
    output = tine.run("collect", "threading", "--", *command).stdout
    findings = tine.json("summary")["findings"]
    return output.split()[1], {each["id"]: each for each in findings if each["id"] in CAUSES}


def check_sample(tine, fault, *command):
    checksum, found = causes(tine, *command)
    assert list(found) == [fault]
    assert tine.run("report", "summary").stdout.rstrip().endswith(found[fault]["command"])
    assert tine.run(*shlex.split(found[fault]["command"])[1:]).stdout.count("\n") > 2
    assert causes(tine, *command, "cured") == (checksum, {})
    return found[fault]["text"]


@pytest.mark.parametrize("fault", FAULTS)
@needs_calm
def test_a_sample_has_its_own_finding_until_cured(fast_tine, sample, user, fault):
    text = check_sample(fast_tine.as_user(user), fault, sample(fault))
    assert {"contended-lock": "work_under_lock", "load-imbalance": "load-imbalance.c:13",
            "serial-phase": "crunch"}.get(fault, "threads") in text


@needs_calm
def test_a_quota_is_found(fast_tine, sample):
    need_root()
    wrapper = sample("with-quota")
    if subprocess.run([wrapper, "true"]).returncode == 77:
        pytest.skip("this machine lets nobody make a cgroup with a CPU quota")
    assert "allows 1.00 CPUs" in check_sample(fast_tine, "cpu-quota", wrapper, sample("cpu-quota"))


@pytest.mark.parametrize("way", ["join", "barrier"])
@needs_calm
def test_imbalance_without_openmp(fast_tine, build, way):
    _, found = causes(fast_tine, build("uneven.c"), way)
    assert list(found) == ["load-imbalance"] and "share" in found["load-imbalance"]["text"]


@needs_calm
def test_threads_that_take_turns_and_a_run_that_waits(fast_tine, build):
    _, found = causes(fast_tine, build("uneven.c"), "turns")
    assert list(found) == ["serial-phase"] and "take turns" in found["serial-phase"]["text"]
    fast_tine.run("collect", "threading", "--", "sleep", 0.2)
    last = fast_tine.json("summary")["findings"][-1]
    assert last["id"] == "mostly-waiting" and "Sleep" in last["text"]


@needs_calm
def test_threads_by_cpu_with_their_migrations(fast_tine, tine, build, user):
    output = fast_tine.as_user(user).run("collect", "threading", "--", build("uneven.c"), "hop")
    tid, first, last, moves = output.stdout.split()
    row = next(row for row in tine.rows("affinity") if row["TID"] == tid)
    # It may start on either CPU, and be moved before it chooses.
    assert int(moves) <= int(row["Migrations"]) <= int(moves) + 3
    assert row["Allowed CPUs"] in (first, last)
    assert float(row[f"CPU Time:cpu_{first}"]) / float(row["CPU Time"]) == pytest.approx(
        0.75, abs=0.07)

    for key in "thread", "cpu":
        rows = tine.json("timeline", "-group-by", key, "-report-knob", "bin-count=37")["rows"]
        totals = tine.json("hotspots", "-filter", "function!=[unsampled]")["rows"]
        for column in "CPU Time", "Inactive Time", "Wait Time":
            if key == "thread" or column == "CPU Time":
                assert sum(row[column] for row in rows) == pytest.approx(
                    sum(row[column] for row in totals), abs=1e-6)


@pytest.fixture
def phases(made):  # noqa: F811
    """On 4 CPUs: 100 ms of one thread, 100 ms of none, 200 ms of three and 100 ms of four."""
    result = made()
    for start, length, threads, name in (0, 100, 1, "one"), (200, 200, 3, "three"), (
            400, 100, 4, "four"):
        for thread in range(threads):
            result.now = (start + 1) * MS
            result.samples(length, [(name, "//anon", "", 0, None)], cpu=thread,
                           thread=(100 + thread, "a\x1b[2J"))
    return result.finish(elapsed=500 * MS)


def test_the_histogram_and_the_bands(tine, phases):
    summary = tine.json("summary")
    times = [row["Elapsed Time"] for row in summary["utilization_histogram"]]
    assert times == pytest.approx([0.1, 0.1, 0, 0.2, 0.1], abs=0.004)
    assert [row["Band"] for row in summary["utilization_histogram"]] == [
        "Idle", "Poor", "Poor", "Ok", "Ideal"]
    assert summary["effective_cpu_utilization_percent"] == pytest.approx(55, abs=0.01)
    late = tine.json("summary", "-time-filter", "0.41:")
    assert late["effective_cpu_utilization_percent"] == pytest.approx(100, abs=0.01)

    # One thread's share of a moment's band does not depend on the filter.
    titles = [f"CPU Time:Effective Time:{band}" for band in BANDS]
    rows = tine.json("hotspots", "-filter", "tid=100", "-column", ",".join(titles))["rows"]
    assert {row["Function"]: [row[title] for title in titles] for row in rows} == {
        "one": pytest.approx([0, 0.1, 0, 0], abs=0.003),
        "three": pytest.approx([0, 0, 0.2, 0], abs=0.003),
        "four": pytest.approx([0, 0, 0, 0.1], abs=0.003)}


def test_a_timeline_of_samples(tine, phases):
    rows = tine.json("timeline", "-group-by", "cpu", "-report-knob", "bin-count=5")["rows"]
    assert milliseconds(rows, "Logical Core", "Begin") == {
        (f"cpu_{cpu}", begin): 100
        for begin, cpus in ((0, 1), (0.2, 3), (0.3, 3), (0.4, 4)) for cpu in range(cpus)}
    assert {row["Wait Time"] for row in rows} == {None}
    zoomed = tine.rows("timeline", "-time-filter", "0.25:0.3", "-filter", "function=three",
                       "-limit", 1, "-report-knob", "bin-count=2")
    assert [float(row[edge]) for row in zoomed for edge in ("Begin", "End")] == [
        0.25, 0.275, 0.275, 0.3]

    text = tine.run("report", "timeline", "-report-knob", "bin-count=10").stdout
    drawn = [line.split("│")[1] for line in text.splitlines() if "│" in line]
    assert drawn == ["▂▂  ▆▆▆▆██"] + 2 * ["██  ██████", "    ██████", "    ██████", "        ██"]
    assert "\x1b" not in text
    for width in 70, 200:
        text = tine.run("report", "timeline", "-report-width", width).stdout
        assert width - 4 <= max(map(len, text.splitlines())) <= width


def test_a_timeline_says_why_it_cannot_be_drawn(tine, phases, folder):
    def refusal(*arguments, status=2):
        return tine.run("report", "timeline", *arguments, status=status).stderr

    assert "0:0.500" in refusal("-time-filter", "7:")
    assert "one key" in refusal("-group-by", "function")
    assert "affinity" in refusal("-group-by", "thread,cpu")
    (folder / "stacks.folded").write_text("main;a 3\n")
    tine.run("import", "stacks.folded", "-r", "imported")
    assert "no times" in refusal("-r", "imported", status=1)


def test_migrations_from_samples_are_a_lower_bound(tine, made):  # noqa: F811
    result = made()
    for cpu in 0, 0, 2, 1, 1, 0:
        result.samples(10, "main", cpu=cpu)
    result.finish()
    (row,) = tine.rows("affinity")
    assert (row["Migrations"], row["Allowed CPUs"], row["CPU Time:cpu_1"]) == ("3", "", "0.020000")
    assert "at least" in tine.run("report", "affinity").stderr
