"""<tine.h> and <VtuneApi.h>, and what the reports make of tasks and frames."""

import json
import os
import re
import shutil
import sqlite3
from pathlib import Path

import pytest

from harness import Tine, WORKLOADS, emptied
from installed_api import (STRICT, annotated, by_name, functions, installed,  # noqa: F401
                           output, prefix)
from profiles import truth

# flake8: noqa: F811

LOAD = 'load <b>;"\\x1B'
COUNTS = {"update": 10, "physics": 10, LOAD: 1, "never ends": 1}


@pytest.fixture(scope="module")
def marked(stage, prefix, annotated):
    tine = Tine(prefix / "bin" / "tine", emptied(stage / "marked"))
    tine.truth = truth(tine.collect("--", annotated, "marks").stdout)
    return tine


def groups_of(tine, key, title):
    """For each of the workload's functions, the groups that have samples of it."""
    found = {}
    for row in tine.rows("hotspots", "-group-by", f"{key},function", "-inline-mode", "off"):
        found.setdefault(row["Function"], set()).add(row[title])
    return {name: found[name] for name in found if name.startswith("in_")}


def test_tasks_have_their_counts_and_lengths(marked):
    rows = by_name(marked.json("tasks")["rows"])
    assert {name: row["Task Count"] for name, row in rows.items()} == COUNTS
    assert marked.truth["inside"] <= rows["update"]["Task Time"] <= marked.truth["outside"]
    assert (rows["never ends"]["Unfinished"], rows["never ends"]["Task Time"]) == (1, None)
    assert rows["update"]["CPU Time:Total"] == pytest.approx(
        rows["update"]["CPU Time:Self"] + rows["physics"]["CPU Time:Total"])


def test_samples_belong_to_their_task_and_frame(marked):
    assert groups_of(marked, "task", "Task Type") == {
        "in_update": {"update"}, "in_physics": {"physics"}, "in_hiccup": {"[Outside any task]"},
        "in_loader": {LOAD}}
    assert groups_of(marked, "task-stack", "Task Stack")["in_physics"] == {"update;physics"}
    frames = groups_of(marked, "frame", "Frame")
    assert (frames["in_hiccup"], frames["in_loader"]) == ({"7"}, {"[Outside any frame]"})
    assert groups_of(marked, "thread-name", "Thread Name")["in_loader"] == {
        "a loader with a long name"}


@pytest.mark.parametrize("condition, kept", [
    ("task=update", {"in_update"}),
    ("task-stack=update", {"in_update", "in_physics"}),
    ("frame=7", {"in_update", "in_physics", "in_hiccup"}),
    ("frame-domain!=render", {"in_loader"}),
    ("task=never ends", set()),
])
def test_tasks_and_frames_filter(marked, condition, kept):
    assert {name for name in functions(marked, "-filter", condition) if name[:3] == "in_"} == kept


def test_the_histogram_holds_every_frame(marked):
    frames = marked.json("frames")["rows"]
    times = [row["Frame Time"] for row in frames]
    assert sorted(row["Frame"] for row in frames) == list(range(1, 11))
    assert times == sorted(times, reverse=True)
    assert max(frames, key=lambda row: row["CPU Time"])["Frame"] == 7
    bins = marked.json("frame-histogram")["rows"]
    assert sum(row["Frame Count"] for row in bins) == 10
    for row in bins:
        assert row["Frame Count"] == sum(row["At Least"] <= time < row["Under"] for time in times)
    summary = marked.json("summary")
    assert summary["frame_histogram"] == bins
    assert [[row[title] for title in ("Counter", "Changes", "Least", "Most", "Last")]
            for row in summary["user_counters"]] == [["bodies", 11, -1.5, 55, -1.5]]


def test_the_terminal_draws_the_tracks(marked):
    text = marked.run("report", "timeline", "-report-knob", "bin-count=400").stdout
    assert re.search(r"Frames: render .*│[ =|]*│", text)[0].count("|") == 10
    physics = re.search(r"(\w) physics", text)[1]
    assert re.search(r"Tasks: annotated .*│[ ab]*a[ ab]*│\n +│ *" + physics, text)
    assert "a update" in text and "Counter: bodies" in text
    assert "\x1b" not in text


def test_the_exports_hold_the_tracks(marked, folder):
    def counted(names):
        return {name: names.count(name) for name in COUNTS}

    events = json.loads(marked.run("export", "perfetto").stdout)["traceEvents"]
    tasks = [event for event in events if event.get("cat") == "tasks"]
    assert counted([event["name"] for event in tasks]) == COUNTS
    length = sum(event["dur"] for event in tasks if event["name"] == "update") / 1e6
    assert marked.truth["inside"] <= length <= marked.truth["outside"]
    assert [event["args"]["value"] for event in events if event["ph"] == "C"][-2:] == [55, -1.5]

    threads = json.loads(marked.run("export", "firefox").stdout)["threads"]
    assert counted([thread["stringArray"][name] for thread in threads
                    for name in thread["markers"]["name"]]) == COUNTS

    marked.run("export", "sqlite", "-o", folder / "all.db")
    query = "SELECT slices.name, kind FROM slices JOIN tracks ON tracks.id = track"
    rows = sqlite3.connect(folder / "all.db").execute(query).fetchall()
    assert counted([name for name, _ in rows]) == COUNTS
    assert [kind for _, kind in rows].count("frames") == 10


@pytest.mark.parametrize("turns, rounds", [(3, 20_000_000), (300, 300_000)])
def test_no_sample_is_from_a_pause(installed, annotated, collector, turns, rounds):
    collector.collect(installed, "--", annotated, "alternate", turns, rounds)
    seen = functions(installed)
    assert "wanted" in seen and "unwanted" not in seen
    summary = installed.json("summary")
    assert "top_tasks" not in summary and summary["paused_time"] > 0
    assert ("too often" in json.dumps(summary)) == (turns == 300)


def test_threads_that_mark_at_once_lose_nothing(installed, annotated, collector):
    collector.collect(installed, "--", annotated, "crowd", 10000)
    rows = installed.json("tasks")["rows"]
    assert [(row["Task Type"], row["Task Count"], row["Unfinished"]) for row in rows] == [
        ("outer", 40000, 0), ("inner", 40000, 0)]


def test_marks_survive_a_fork_and_a_kill(installed, annotated):
    installed.collect("--", annotated, "crash", status=137)
    assert [(row["Task Type"], row["Task Count"]) for row in installed.json("tasks")["rows"]] == [
        ("parent", 1), ("child", 1)]


def test_a_program_collects_itself(installed, annotated, collector):
    Tine(annotated, installed.folder, collector.user).run("self", collector.knobs[1])
    seen = functions(installed, "-r", "first result")
    assert "wanted" in seen and "unwanted" not in seen
    assert [row["Task Type"] for row in installed.rows("tasks", "-r", "first result")] == ["own"]
    assert {row["Process"] for row in installed.rows(
        "hotspots", "-r", "first result", "-group-by", "process")} <= {"annotated", "[unsampled]"}
    done = installed.run("report", "tasks", "-r", "r000tr")
    assert "second" in done.stdout and "unfinished" not in done.stderr


def test_a_program_runs_without_tine(annotated, folder):
    program = Tine(annotated, folder)
    assert "inside" in program.run("marks").stdout and not list(folder.iterdir())
    assert "TINE_PROGRAM" in program.run("start", env={"TINE_PROGRAM": "absent"}, status=1).stderr


def test_cmake_finds_the_package(installed, prefix, folder):
    (folder / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.16)\nproject(user CXX)\nfind_package(tine 0.1 REQUIRED)\n"
        "add_executable(user user.cpp)\ntarget_link_libraries(user tine::tine)\n")
    (folder / "user.cpp").write_text(
        '#include <tine.h>\nint main() { tine::task it("scope"); tine_stop(); }\n')
    output("cmake", "-GNinja", "-S", folder, "-B", folder / "b", f"-DCMAKE_PREFIX_PATH={prefix}")
    output("cmake", "--build", folder / "b")
    installed.collect("--", folder / "b" / "user")
    assert [(row["Task Type"], row["Unfinished"]) for row in installed.rows("tasks")] == [
        ("scope", "0")]
    output("g++", "-DTINE_DISABLED", "-std=c++98", "-pedantic", *STRICT, f"-I{prefix}/include",
           folder / "user.cpp", "-o", folder / "without")


@pytest.fixture(scope="module")
def legacy(prefix):
    for compiler in "gcc", "g++":
        output(compiler, "-O2", "-g", *STRICT, "-x", "c" if compiler == "gcc" else "c++",
               WORKLOADS / "legacy.c", f"-I{prefix}/include", f"-L{prefix}/lib", "-lVtuneApi",
               f"-Wl,-rpath,{prefix}/lib", "-o", prefix / f"legacy-{compiler}")
    return lambda compiler: prefix / f"legacy-{compiler}"


def timer_samples(folder):
    lines = [line.split("\t") for line in (folder / "results.txt").read_text().splitlines()]
    return {name: int(samples) for name, samples, *_ in lines[1:]}


def test_a_legacy_program_samples_what_it_can(installed, legacy, folder, user):
    told = truth(Tine(legacy("g++"), folder, user).run().stdout)
    has_pmu = any(Path("/sys/bus/event_source/devices").glob("cpu*"))
    assert told.pop("INST_RETIRED.ANY") == 0 or has_pmu
    wanted = told.pop("wanted")
    assert told.pop("task-clock") == 0 and "10 microseconds" in (folder / "results.txt").read_text()
    assert told == {"CPU_CLK_UNHALTED.CORE": 1, "NO_SUCH.EVENT": 0, "a,b:{c}": 0, "page-faults": 1}
    assert sorted(path.name for path in folder.glob("r*")) == ["results.tb5", "results.txt"]
    samples = timer_samples(folder)
    assert samples["cpu-clock"] == pytest.approx(wanted / 0.0005, rel=0.3)
    assert samples["page-faults"] == pytest.approx(200, rel=0.1)

    tine = installed.as_user(user)
    seen = functions(tine, "-r", "results.tb5")
    assert "wanted" in seen and "unwanted" not in seen
    (folder / "results.tb5").rename(folder / "renamed")
    tine.run("import", "renamed")
    assert functions(tine) == seen
    assert "old timer" in tine.run("report", "hotspots", "-group-by", "thread").stdout


def test_a_legacy_program_sets_its_interval_limit_and_cpus(installed, legacy, folder):
    program = Tine(legacy("gcc"), folder)
    wanted = truth(program.run(0, 0, 10).stdout)["wanted"]
    assert timer_samples(folder) == {"cpu-clock": pytest.approx(wanted / 0.01, rel=0.3)}
    installed.run("report", "summary", "-r", "results.tb5")
    first = (folder / "results.tb5").read_bytes()

    cpu = max(os.sched_getaffinity(0))
    program.run(0, 25, 1, cpu, wrapper=("taskset", "-c", cpu))
    assert (folder / "results.tb5.old").read_bytes() == first
    assert timer_samples(folder) == {"cpu-clock": 25}
    assert "sample limit" in installed.run("report", "summary", "-r", "results.tb5").stdout
    if cpu:
        program.run(0, 0, 1, 0, wrapper=("taskset", "-c", cpu))
        assert timer_samples(folder) == {}
    assert "CPU" in program.run(0, 0, 1, "9999", status=3).stderr
    assert "fSamplingInterval" in program.run(0, 0, -1, status=2).stderr

    (folder / "cut.tb5").write_bytes(first[:-10])
    (folder / "intel.tb5").write_bytes(b"SAMPFILE" + bytes(range(256)))
    shutil.copy(folder / "results.tb5", folder / "mine.tb5")
    (folder / "mine.tb5.unpacked").mkdir()
    (folder / "mine.tb5.unpacked" / "log.txt").write_text("mine")
    for name, words in ("cut", "cut short"), ("intel", "Intel's own"):
        for command in ("import",), ("report", "summary", "-r"):
            assert words in installed.run(*command, f"{name}.tb5", status=1).stderr
    assert "in the way" in installed.run("report", "summary", "-r", "mine.tb5", status=1).stderr
    assert not list(folder.glob("r0*"))
