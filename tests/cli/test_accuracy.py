"""Times and shares against workloads that measure themselves."""

import json
import os
import re

import pytest

from profiles import Collector, need_root, percent, seconds, truth


def check_shares(stacks, expected, tolerance):
    total = sum(expected.values())
    for name, spent in expected.items():
        share = percent(stacks, lambda stack: name in stack)
        assert share == pytest.approx(100 * spent / total, abs=tolerance), name
    assert seconds(stacks) == pytest.approx(total, rel=0.03)


@pytest.mark.parametrize("threads", [1, 3])
def test_known_shares(fast_tine, build, collector, threads):
    run = collector.collect(fast_tine, "--", build("shares.c"), 1.5 / threads ** 0.5, threads)
    check_shares(fast_tine.stacks(), truth(run.stdout), collector.tolerance)


@pytest.mark.paced
def test_rings_drained_on_several_threads(tine, build, user):
    run = tine.as_user(user).collect("-knob", "drain-threads=2", "--", build("shares.c"), 1, 2)
    check_shares(tine.stacks(), truth(run.stdout), 2)


def test_stitching_on_the_cpu_of_the_target_adds_no_time(fast_tine, build, user):
    one_cpu = ("taskset", "-c", min(os.sched_getaffinity(0)))
    fast_tine.as_user(user).collect("--", build("deep.c"), 1.5, 1000, wrapper=one_cpu)
    assert seconds(fast_tine.stacks()) < 1.5 * 1.03


def test_children_are_followed_unless_asked(fast_tine, build, collector):
    script = f"{build('shares.c')} 1; true"
    run = collector.collect(fast_tine, "--", "sh", "-c", script)
    check_shares(fast_tine.stacks(), truth(run.stdout), collector.tolerance)
    collector.collect(fast_tine, "-no-follow-child", "--", "sh", "-c", script)
    assert sum(fast_tine.stacks().values()) < 50000


def test_a_thread_that_keeps_starting_threads(fast_tine, build, collector):
    # Under ptrace this takes enough samples for the margin to be three deviations.
    options = ("-knob", "sampling-interval=2") if collector.name == "ptrace" else ()
    used = truth(collector.collect(fast_tine, *options, "--", build("spawner.c"), 3).stdout)
    assert seconds(fast_tine.stacks(), "parent_work") == pytest.approx(
        used["parent_work"], abs=0.03 * used["all"])


@pytest.mark.parametrize("period", [0.001, 0.0005, 0.002])
def test_a_periodic_loop_is_not_aliased(fast_tine, build, user, period):
    run = fast_tine.as_user(user).collect("--", build("periodic.c"), 2, period)
    share = percent(fast_tine.stacks(), lambda stack: "early" in stack)
    assert share == pytest.approx(truth(run.stdout)["early"], abs=2)


def test_ptrace_is_not_aliased_by_its_own_interval(fast_tine, build):
    # Its steps are random, so this takes enough samples for 3 points to be four deviations.
    run = Collector("ptrace").collect(
        fast_tine, "-knob", "sampling-interval=1", "--", build("periodic.c"), 4, 0.001)
    share = percent(fast_tine.stacks(), lambda stack: "early" in stack)
    assert share == pytest.approx(truth(run.stdout)["early"], abs=3)


@pytest.mark.parametrize("copies", [1, 3])
def test_ptrace_warns_when_threads_queue_for_a_cpu(fast_tine, build, copies):
    cpu = min(os.sched_getaffinity(0))
    script = f"for i in $(seq {copies}); do {build('shares.c')} 0.3 & done; wait"
    Collector("ptrace").collect(fast_tine, "--", "taskset", "-c", cpu, "sh", "-c", script)
    waited = re.findall(r"waited for a CPU for (\d+)%", json.dumps(fast_tine.json("summary")))
    assert list(map(int, waited)) == ([pytest.approx(67, abs=8)] if copies > 1 else [])


@pytest.mark.parametrize("interval", [0.25, 10])
def test_the_interval_sets_the_number_of_samples(fast_tine, build, user, interval):
    knob = f"sampling-interval={interval}"
    run = fast_tine.as_user(user).collect("-knob", knob, "--", build("shares.c"), 1)
    used = sum(truth(run.stdout).values())
    quality = fast_tine.json("summary")["data_quality"]
    assert quality["samples"] + quality["lost_samples"] == pytest.approx(
        used * 1000 / interval, rel=0.1)


def test_a_library_loaded_where_another_was(fast_tine, build, collector):
    libraries = [build("plugin.c", "-shared", "-fPIC", f"-DNAME={n}") for n in ("one", "two")]
    run = collector.collect(fast_tine, "--", build("loader.c"), 5, 0.1, *libraries)
    expected = truth(run.stdout)
    assert expected["reused"]
    spent = {"one": expected["first"], "two": expected["second"]}
    check_shares(fast_tine.stacks(), spent, collector.tolerance)


def test_libraries_swapped_faster_than_the_rings_are_read(fast_tine, build, user):
    libraries = [build("plugin.c", "-shared", "-fPIC", f"-DNAME={n}") for n in ("one", "two")]
    run = fast_tine.as_user(user).collect("--", build("loader.c"), 300, 0.002, *libraries)
    expected, stacks = truth(run.stdout), fast_tine.stacks()
    assert seconds(stacks, "one") == pytest.approx(expected["first"], rel=0.06)
    assert seconds(stacks, "two") == pytest.approx(expected["second"], rel=0.06)


@pytest.mark.parametrize("workers", [0, 100])
def test_bursts_between_sleeps(fast_tine, build, collector, workers):
    knobs = ("-knob", "sampling-interval=1.5") if collector.is_ptrace else ()
    run = collector.collect(fast_tine, *knobs, "--", build("bursts.c"), 4, workers)
    expected, stacks = truth(run.stdout), fast_tine.stacks()
    brief, lengthy = seconds(stacks, "brief"), seconds(stacks, "lengthy")
    assert brief / (brief + lengthy) == pytest.approx(
        expected["brief"] / sum(expected.values()), abs=0.05)
    assert brief + lengthy == pytest.approx(sum(expected.values()), rel=0.1)


def test_an_orphan_is_followed(fast_tine, build, collector):
    run = collector.collect(fast_tine, "--", "sh", "-c", f"({build('shares.c')} 0.5 &) | cat",
                            start_new_session=True)
    assert seconds(fast_tine.stacks(), "main") > 0.9 * sum(truth(run.stdout).values())


def test_children_that_nobody_waits_for_are_counted(fast_tine, collector):
    script = """if 1:
        import os, signal, time
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        near, far = os.pipe()
        if not os.fork():
            while time.process_time() < 1.2:
                os.urandom(4096)
        else:
            os.close(far), os.read(near, 1), time.sleep(0.1)"""
    collector.collect(fast_tine, "--", "/usr/bin/python3", "-c", script)
    assert 0.65 < fast_tine.json("summary")["cpu_time"] < 1.4


def test_an_older_orphan_of_the_same_job_is_left_out(fast_tine, build, collector):
    script = f'({build("shares.c")} 0.5 &); exec "$@"'
    collector.collect(fast_tine, "--", "sleep", 0.4, wrapper=("sh", "-c", script, "sh"),
                      start_new_session=True)
    assert seconds(fast_tine.stacks()) < 0.05


@pytest.mark.parametrize("siblings, cores", [(("0-1", "0-1"), 1), (("0", "1"), 2)])
def test_cpus_of_one_core_id_are_one_core_only_if_they_are_siblings(tine, build, siblings, cores):
    need_root()
    if not {0, 1} <= os.sched_getaffinity(0):
        pytest.skip("this needs CPUs 0 and 1")
    script = "".join(
        f"t=/sys/devices/system/cpu/cpu{cpu}/topology; mount -t tmpfs none $t; echo 0 >$t/core_id;"
        f"echo 0 >$t/physical_package_id; echo {listed} >$t/thread_siblings_list;"
        for cpu, listed in enumerate(siblings))
    tine.collect("--", "sh", "-c", "for c in 0 1; do taskset -c $c $0 0.1; done", build("shares.c"),
                 wrapper=("unshare", "-m", "sh", "-ec", script + 'exec "$@"', "sh"))
    rows = tine.rows("hotspots", "-group-by", "core", "-filter", "module=shares")
    assert len([row for row in rows if row["Physical Core"].startswith("core_")]) == cores
