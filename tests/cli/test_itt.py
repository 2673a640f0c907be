"""The ITT collector, with clients that others wrote: Intel's library, LLVM's OpenMP, and TBB."""

import os
import shutil
import subprocess

import pytest

from harness import ROOT
from installed_api import by_name, functions, installed, prefix  # noqa: F401

# flake8: noqa: F811

TASKS = ("-knob", "enable-user-tasks=true")


@pytest.fixture(scope="module")
def client(build):
    home = ROOT / "build" / "ittapi"
    library = home / "lib" / "libittnotify.a"
    if not library.exists() and shutil.which("micromamba"):
        subprocess.run(["micromamba", "create", "-qyp", home, "-c", "conda-forge", "--no-deps",
                        "ittapi", "ittapi-static"], capture_output=True)
    if not library.exists():
        pytest.skip("Debian has no ittapi, and micromamba could not get it from conda-forge")
    return build("itt/client.cpp", f"-I{home}/include", str(library), "-ldl", compiler="g++")


def test_intels_library_is_served(installed, client, collector):
    tine = installed.as_user(collector.user)
    done = tine.run("collect", "threading", *collector.knobs, "-start-paused", "--", client,
                    status=3)
    assert done.stdout == "jit 1\n" and "will load" in done.stderr
    seen = functions(tine)
    assert {"in_parse", "in_event", "compiled", "recompiled"} <= seen and "unwanted" not in seen

    tasks = by_name(tine.json("tasks")["rows"])
    assert {name: (row["Task Domain"], row["Task Count"], row["Unfinished"])
            for name, row in tasks.items()} == {
        "parse": ("early", 1, 0), "an event": (None, 1, 0),
        **{name: ("late", 1, 0) for name in ("first", "second", "marker", "3 ms", "usleep")}}
    assert tasks["3 ms"]["Task Time"] == 0.003
    assert "in_event" in functions(tine, "-filter", "task=an event")
    assert [row["Frame Time"] for row in tine.json("frames")["rows"]][1:] == [0.002]

    summary = tine.json("summary")
    assert {row["Counter"]: row["Last"] for row in summary["user_counters"]} == {
        "requests": 4, "heat": 36.5}
    assert list(by_name(summary["top_user_sync_objects"])) == ["the queue's lock"]
    waits = tine.rows("waits", "-group-by", "sync-obj", "-filter", "thread=contender")
    assert waits[0]["Sync Object"] == "the queue's lock"
    lines = tine.rows("hotspots", "-group-by", "source-line", "-filter", "function=compiled")
    assert (lines[0]["Source File"], lines[0]["Source Line"]) == ("script.toy", "11")


def test_runtimes_mark_a_program_that_does_not(installed, build):
    program = build("itt/oblivious.cpp", "-fopenmp", "-ltbb", compiler="clang++")
    installed.collect(*TASKS, "--", program)
    summary = installed.json("summary")
    assert [row["Frame Count"] for row in summary["frame_domains"]
            if row["Frame Domain"].startswith("main$omp$parallel:2")] == [7]
    assert "tbb_parallel_for" in by_name(summary["top_tasks"])
    threads = installed.run("report", "hotspots", "-group-by", "thread").stdout
    assert "OMP Primary Thread #0" in threads


def test_only_two_variables_are_set_and_only_when_wanted(installed, tine, folder):
    def added(program, *options):
        lines = program.collect("-no-summary", *options, "--", "env").stdout.splitlines()
        return sorted(line.split("=")[0] for line in lines if line.startswith(("INTEL", "TINE")))

    both = ["INTEL_JIT_PROFILER64", "INTEL_LIBITTNOTIFY64"]
    assert added(installed) == added(installed, "-start-paused", "-k=enable-user-tasks=false") == []
    assert added(installed, *TASKS) == added(installed, "-start-paused") == both
    assert added(tine, "-start-paused") == []
    assert "libtine_itt.so" in tine.collect(*TASKS, "--", "true", status=125).stderr
    os.symlink(installed.program, folder / "vtune")
    installed.program = folder / "vtune"
    assert added(installed) == both


def test_the_users_own_collector_is_replaced_only_on_request(installed):
    own = {"INTEL_LIBITTNOTIFY64": "/my/own.so"}
    kept = installed.collect("-start-paused", "--", "env", env=own)
    assert "INTEL_LIBITTNOTIFY64=/my/own.so" in kept.stdout and "INTEL_JIT" not in kept.stdout
    assert "enable-user-tasks=true" in kept.stderr
    asked = installed.collect("-knob", "enable-user-tasks=true", "--", "env", env=own)
    assert "/my/own.so" not in asked.stdout
