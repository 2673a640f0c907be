"""Kinds of CPU time and OpenMP regions, against workloads that time themselves."""

import os
import shutil

import pytest

from calm import needs_calm
from harness import ROOT
from made_results import FILE, MS, made  # noqa: F401
from profiles import chain, percent, running, seconds, truth, under

COMPILERS = {"libgomp": "gcc", "libomp": "clang"}
REGIONS = ("uneven", "staggered", "locked")
AGENT = ("-knob", "analyze-openmp=true")


@pytest.fixture
def regions(build):
    return lambda runtime, *flags: build("regions.c", "-fopenmp", *flags,
                                         compiler=COMPILERS[runtime])


@pytest.fixture
def installed_tine(fast_tine, folder):
    """As cmake --install lays it out."""
    for source, place in ("tine", "bin"), ("agents/libtine_ompt.so", "lib/tine"):
        (folder / place).mkdir(parents=True)
        shutil.copy(ROOT / "build" / "release" / source, folder / place)
    fast_tine.program = folder / "bin" / "tine"
    return fast_tine


def collect(tine, *arguments, policy="passive"):
    done = tine.run("collect", "threading", *arguments, env={"OMP_WAIT_POLICY": policy})
    return truth(done.stdout)


def by_region(tine, *arguments):
    return {row["OpenMP Region"]: row for row in tine.json("openmp", *arguments)["rows"]}


def assert_times(rows, known, points):
    near = {"abs": known["elapsed"] * points / 100}
    assert rows["[Serial]"]["Elapsed Time"] == pytest.approx(known["serial"], **near)
    for name in REGIONS:
        row = rows[name]
        assert (row["Source File"], row["Source Line"]) == ("regions.c", known[f"{name}_line"])
        assert row["Elapsed Time"] == pytest.approx(known[f"{name}_elapsed"], **near), name
        assert row["Imbalance"] == pytest.approx(known[f"{name}_imbalance"], **near), name
        assert row["Threads"] == 2


@pytest.mark.parametrize("policy", ["active", "passive"])
@pytest.mark.parametrize("runtime", COMPILERS)
@needs_calm
def test_spin_serial_time_and_imbalance(fast_tine, tine, regions, user, runtime, policy):
    known = collect(fast_tine.as_user(user), "--", regions(runtime), 3, 0.06, policy=policy)
    summary = tine.json("summary")
    spin = summary["spin_time"] / summary["cpu_time"]
    waste = 1 - known["work"] / known["cpu"]
    # libomp spins partly in the kernel, which gives an ordinary user no samples.
    unsampled = summary["data_quality"]["unsampled_time"] / summary["cpu_time"]
    assert waste - 0.05 - (unsampled if runtime == "libomp" else 0) < spin < waste + 0.05
    assert policy == "passive" or spin > 0.1
    assert summary["top_serial_hotspots"][0]["Function"] == "spin"
    assert_times(by_region(tine), known, 5)

    # from_first and from_second give the worker a quarter and a half of 0.06 s.
    worker = max(int(row["TID"]) for row in tine.rows("affinity") if row["TID"].isdigit())
    stacks = under(tine.stacks("-filter", f"tid={worker}"), "work")
    assert percent(stacks, lambda stack: "main" in stack) > 99
    callers = seconds(stacks, "from_first"), seconds(stacks, "from_second")
    assert callers[0] / sum(callers) == pytest.approx(1 / 3, abs=0.1)


@pytest.mark.parametrize("flags", [("-O0",), ("-no-pie", "-fno-pie", "-fno-plt"), ("-static",)])
@needs_calm
def test_other_builds(fast_tine, regions, flags):
    known = collect(fast_tine, "--", regions("libgomp", *flags), 2, 0.06, policy="active")
    assert_times(by_region(fast_tine), known, 5)


@pytest.mark.parametrize("policy", ["active", "passive"])
@needs_calm
def test_samples_alone_give_all_but_imbalance(fast_tine, tine, regions, policy):
    done = fast_tine.collect("--", regions("libgomp"), 3, 0.06, env={"OMP_WAIT_POLICY": policy})
    known, rows = truth(done.stdout), by_region(tine)
    near = {"abs": known["elapsed"] * 0.05}
    assert rows["[Serial]"]["Elapsed Time"] == pytest.approx(known["serial"], **near)
    assert rows["uneven"]["Elapsed Time"] == pytest.approx(known["uneven_elapsed"], **near)
    assert rows["uneven"]["Imbalance"] is None
    assert rows["locked"]["Potential Gain"] >= 0.45 * rows["locked"]["Elapsed Time"]
    assert "tine collect threading" in tine.run("report", "openmp").stderr

    halves = [by_region(tine, "-time-filter", part).values() for part in (":0.4", "0.4:")]
    assert sum(row["Elapsed Time"] for row in halves[0]) == pytest.approx(0.4, abs=0.03)
    for column in "Elapsed Time", "CPU Time":
        assert sum(row[column] for half in halves for row in half) == pytest.approx(
            sum(row[column] for row in rows.values()), rel=0.01)
    assert "-time-filter" in tine.run("report", "openmp", "-filter", "cpu=0", status=2).stderr


def test_preemption_without_stacks_is_owned_up_to(fast_tine, regions):
    one_cpu = ("taskset", "-c", min(os.sched_getaffinity(0)))
    collect(fast_tine, "-knob", "wait-stacks=polled", "--", *one_cpu, regions("libgomp"), 1, 0.04)
    assert "are rough" in fast_tine.run("report", "openmp").stderr
    assert "are rough" in fast_tine.run("report", "summary").stdout


@pytest.mark.parametrize("runtime", COMPILERS)
@needs_calm
def test_regions_that_leave_few_frames(fast_tine, tine, build, runtime):
    lines = collect(fast_tine, "--", build("odd_regions.c", "-fopenmp",
                                           compiler=COMPILERS[runtime]))
    rows = by_region(tine)
    lines["jumps"] += runtime == "libgomp"  # GCC gives the pragma no code of its own.
    assert {name: rows[name]["Source Line"] for name in lines} == lines
    for name in lines:
        assert rows[name]["CPU Time:Effective Time"] > 0.85 * rows[name]["CPU Time"], name
    assert rows["delegates"]["Imbalance"] > 0.4 * rows["delegates"]["Elapsed Time"]
    assert rows["makes_tasks"]["Imbalance"] < 0.25 * rows["makes_tasks"]["Elapsed Time"]
    stacks = under(tine.stacks(), "work")
    assert percent(stacks, chain("main", "delegates")) == pytest.approx(33, abs=10)


@pytest.mark.parametrize("policy", ["active", "passive"])
@needs_calm
def test_the_agent_times_short_regions(installed_tine, regions, user, policy):
    tine = installed_tine.as_user(user)
    done = tine.collect(*AGENT, "--", regions("libomp"), 200, 0.0005,
                        env={"OMP_WAIT_POLICY": policy})
    assert "will load" in done.stderr and "Measured By: OMPT" in done.stderr
    rows = by_region(tine)
    assert [rows[name]["Instance Count"] for name in REGIONS] == [400, 200, 200]
    assert_times(rows, truth(done.stdout), 5)


@needs_calm
def test_the_agent_sees_tasks_as_work(installed_tine, build):
    installed_tine.collect(*AGENT, "--", build("odd_regions.c", "-fopenmp", compiler="clang"))
    row = by_region(installed_tine)["makes_tasks"]
    assert row["Instance Count"] == 1 and row["Imbalance"] < 0.25 * row["Elapsed Time"]


def test_libgomp_has_no_use_for_the_agent(installed_tine, regions):
    done = installed_tine.collect(*AGENT, "--", regions("libgomp"), 1, 0.04)
    assert "libgomp has no OMPT" in done.stderr and "Measured By: samples" in done.stderr
    assert by_region(installed_tine)["uneven"]["Instance Count"] is None


def test_nothing_is_offered_without_the_knob(installed_tine):
    script = ("--", "sh", "-c", "echo $OMP_TOOL_LIBRARIES")
    assert installed_tine.collect(*script).stdout == "\n"
    tools = installed_tine.collect(*AGENT, *script, env={"OMP_TOOL_LIBRARIES": "mine.so"}).stdout
    assert tools.startswith("mine.so:/") and tools.endswith("/libtine_ompt.so\n")
    with running("sh", "-c", "echo; sleep 60") as target:
        done = installed_tine.collect(*AGENT, "-target-pid", target.pid, "-d", 0.1)
    assert "already running" in done.stderr
    assert "-fopenmp" in installed_tine.run("report", "openmp", status=1).stderr


def test_the_agent_leaves_other_files_alone(installed_tine, regions, folder):
    """As in a target that outlives tine, whose pid another process then gets."""
    other = folder / "other"
    other.write_bytes(bytes(1 << 16))
    agent = folder / "lib" / "tine" / "libtine_ompt.so"
    installed_tine.collect("--", regions("libomp"), 1, 0.001,
                           env={"OMP_TOOL_LIBRARIES": str(agent), "TINE_OMPT_LOG": str(other)})
    assert other.read_bytes() == bytes(1 << 16)


def test_a_missing_agent_is_named(tine):
    assert "libtine_ompt.so" in tine.collect(*AGENT, "--", "true", status=125).stderr


@pytest.mark.parametrize("kind", ["glibc", "own", "fence"])
@needs_calm
def test_spin_locks(fast_tine, tine, build, kind):
    known = collect(fast_tine, "--", build("spinners.c", "-s"), kind)
    summary = tine.json("summary")
    assert summary["spin_time"] / summary["cpu_time"] == pytest.approx(
        known["spin"] / known["cpu"], abs=0.05)
    rows = tine.json("hotspots")["rows"]
    assert sum(row["CPU Time:Spin Time"] or 0 for row in rows) == pytest.approx(
        summary["spin_time"], abs=1e-6)
    if kind != "fence":
        assert "contended-lock" in [finding["id"] for finding in summary["findings"]]


@needs_calm
def test_tbb(fast_tine, build):
    known = collect(fast_tine, "--", build("tasks.cpp", "-ltbb", compiler="g++"))
    summary = fast_tine.json("summary")
    assert summary["effective_time"] / summary["cpu_time"] == pytest.approx(
        known["work"] / known["cpu"], abs=0.05)
    rows = fast_tine.json("hotspots", "-group-by", "module")["rows"]
    library = next(row for row in rows if row["Module"].startswith("libtbb"))
    assert library["CPU Time:Effective Time"] == 0 and library["CPU Time:Spin Time"] > 0


@pytest.mark.parametrize("is_sampled", [False, True])
def test_only_sampled_unread_code_makes_spin_time_unknown(tine, made, is_sampled):  # noqa: F811
    result = made()
    thread = result.intern("t", 100, result.intern("p", 100, "app", ""), "app")
    for path in "/gone/app", "/gone/libgomp.so.1":
        last = result.intern("f", result.intern("m", FILE, path, ""), 0x1000, "", "", 0)
    result.add("s", 1, 0, MS, thread, 1, 0, 0, 1, last if is_sampled else 1)
    tine.run("finalize", "-r", result.finish(user=MS))
    assert ("code was not read" in tine.run("report", "summary").stdout) == is_sampled
