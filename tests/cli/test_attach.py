"""Attaching to what already runs: a process, the whole system, a cgroup, a container."""

import os
import resource
import shutil
import signal
import subprocess
import time
import uuid
from pathlib import Path

import pytest

from harness import NOBODY, need
from profiles import (chain, is_running, is_whole, need_root, percent, running, seconds, under,
                      wait_for)


def test_attach_follows_old_and_new_threads_and_leaves_them_running(fast_tine, build, collector):
    with running(build("service.c"), user=collector.user) as service:
        time.sleep(0.5)
        collector.collect(fast_tine, "-target-pid", service.pid, "-duration", 1.5)
        assert is_running(service.pid)
    stacks, summary = fast_tine.stacks(), fast_tine.json("summary")
    assert summary["elapsed_time"] == pytest.approx(1.5, abs=0.2)
    assert seconds(stacks) == pytest.approx(summary["user_time"] + summary["system_time"], rel=0.1)
    assert seconds(stacks, "new_work") > 0.05 and seconds(stacks, "old_work") > 0.1
    assert percent(stacks, is_whole) >= 99
    threads = [row["Thread"] for row in fast_tine.rows("hotspots", "-group-by", "thread")]
    assert any(name.startswith("[a b) 0]") for name in threads)


def test_attach_by_name_ends_with_the_process(tine, build, collector):
    program = shutil.copy(build("service.c"), tine.folder / f"a long name {uuid.uuid4()}")
    with running(program, 1.5, user=collector.user):
        collector.collect(tine, "-target-process", Path(program).name)
    assert seconds(tine.stacks(), "old_work") > 0.02


def test_ctrl_c_ends_an_attachment(tine, build, collector):
    with running(build("service.c"), user=collector.user) as service:
        with collector.start(tine, "-target-pid", service.pid) as process:
            wait_for(lambda: tine.run("command", "status", status=None).returncode == 0, "tine")
            process.send_signal(signal.SIGINT)
            assert "Elapsed Time" in process.communicate(timeout=60)[1]
        assert process.returncode == 0 and is_running(service.pid)


def test_attach_after_the_main_thread_has_exited(tine, build, collector):
    script = f"echo; OUTLIVE=20 exec {build('harm.c')} main-exits-first"
    with running("sh", "-c", script, user=collector.user) as target:
        wait_for(lambda: ") Z" in Path(f"/proc/{target.pid}/stat").read_text(), "main to exit")
        collector.collect(tine, "-target-pid", target.pid, "-duration", 0.5)
    assert percent(tine.stacks(), lambda s: is_whole(s) and "outlive_main" in s) > 90


@pytest.mark.parametrize("hard_limit", [16384, 1024])
def test_attach_to_2000_threads_with_few_descriptors(fast_tine, build, user, hard_limit):
    hard_limit = min(hard_limit, resource.getrlimit(resource.RLIMIT_NOFILE)[1])
    with running("env", "OUTLIVE=30", build("harm.c"), "live-threads", user=user) as target:
        run = fast_tine.as_user(user).collect(
            "-target-pid", target.pid, "-duration", 1.5,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (256, hard_limit)))
    assert seconds(fast_tine.stacks(), "outlive_main") > 0.2
    is_short = hard_limit < 4000 * os.cpu_count() and "in each thread" not in run.stderr
    if is_short and fast_tine.json("summary")["data_quality"]["collector"] == "ptrace":
        assert "descriptors for 2001 threads" in " ".join(run.stderr.split())


def test_a_binary_replaced_while_it_runs(tine, build, collector):
    program = tine.folder / "my lib (v2)" / "service"
    program.parent.mkdir()
    shutil.copy(build("service.c"), program)
    with running(program, user=collector.user) as service:
        shutil.copy(build("shares.c"), tine.folder / "other")
        os.rename(tine.folder / "other", program)
        collector.collect(tine, "-target-pid", service.pid, "-duration", 0.5)
    assert percent(tine.stacks(), lambda s: "old_work" in s or "new_work" in s) > 95


def test_a_binary_deleted_as_it_runs(tine, build, collector):
    shutil.copy(build("shares.c"), tine.folder / "gone")
    collector.collect(tine, "--", "sh", "-c", "./gone 0.6 & sleep 0.1; rm -f gone; wait")
    assert percent(tine.stacks(), chain("work", "large")) > 45


@pytest.mark.parametrize("pid, words", [(4000000, "no running process"), (1, "another user")])
def test_a_process_that_cannot_be_had(tine, pid, words):
    user = NOBODY if os.geteuid() == 0 else None
    run = tine.as_user(user).collect("-target-pid", pid, "-duration", 0.1, status=125)
    assert words in run.stderr
    assert not list(tine.folder.glob("r0*"))


def test_a_name_that_fits_no_process_or_several(tine, build):
    name = uuid.uuid4().hex[:12]
    program = shutil.copy(build("service.c"), tine.folder / name)
    with running(program) as one, running(program) as two:
        error = tine.collect("-target-process", name, status=125).stderr
        assert str(one.pid) in error and str(two.pid) in error and "-target-pid" in error
        assert f"'{name}'" in tine.collect("-target-process", name[:-1] + "_", status=125).stderr


def test_the_cpu_mask_keeps_those_cpus_only(fast_tine, build, collector):
    cpus = sorted(os.sched_getaffinity(0))
    if len(cpus) < 2:
        pytest.skip("this needs two CPUs")
    script = (f"taskset -c {cpus[0]} {build('shares.c')} 0.5 &"
              f" taskset -c {cpus[1]} {build('periodic.c')} 0.5; wait")
    collector.collect(fast_tine, "-cpu-mask", cpus[0], "--", "sh", "-c", script)
    stacks = fast_tine.stacks()
    assert seconds(stacks, "work") == pytest.approx(0.5, abs=0.05)
    assert seconds(stacks, "early") == 0
    assert "not a list" in fast_tine.collect("-cpu-mask", "3-1", "--", "true", status=125).stderr


def test_the_whole_system(fast_tine, build):
    need_root()
    with running(build("service.c")), running("sh", "-c", "echo; exec cat /dev/urandom >/dev/null"):
        fast_tine.collect("-duration", 1)
    stacks = fast_tine.stacks()
    assert seconds(stacks, "old_work") > 0.02 and seconds(stacks, "vfs_read") > 0.02
    assert percent(under(stacks, "old_work"), is_whole) >= 99
    by_cpu = fast_tine.rows("hotspots", "-group-by", "cpu")
    assert len(by_cpu) >= min(2, os.cpu_count())


def test_the_whole_system_while_a_command_runs(fast_tine, build):
    need_root()
    with running(build("service.c")):
        fast_tine.collect("-analyze-system", "--", build("shares.c"), 0.5)
    stacks = fast_tine.stacks()
    assert seconds(stacks, "work") == pytest.approx(0.5, abs=0.08)
    assert seconds(stacks, "old_work") > 0.02


def test_the_whole_system_needs_privilege(tine):
    if int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) <= 0:
        pytest.skip("every user may sample this whole machine")
    run = tine.as_user(NOBODY if os.geteuid() == 0 else None).collect("-duration", 1, status=125)
    assert "perf_event_paranoid=0" in run.stderr


@pytest.fixture
def container(build, folder):
    """Gives (cgroup folder, id, a command): the command runs `service` as a runtime would.

    It has its own mounts and pids, and its program is on a private tmpfs at a path that holds
    another program outside.
    """
    need_root()
    need("unshare")
    mounts = [line.split() for line in Path("/proc/mounts").read_text().splitlines()]
    roots = [Path(m[1]) for m in mounts if m[2] == "cgroup2" and os.access(m[1], os.W_OK)]
    if not roots:
        pytest.skip("no cgroup hierarchy can be written here")
    identifier = uuid.uuid4().hex * 2
    group = roots[0] / f"docker-{identifier}.scope"
    group.mkdir()
    (folder / "app").mkdir()
    shutil.copy(build("shares.c"), folder / "app" / "run")
    inside = (f"mount -t tmpfs none {folder}/app; cp {build('service.c')} {folder}/app/run;"
              f" exec {folder}/app/run 2.5")
    script = f"echo $$ > {group}/cgroup.procs; exec unshare -mpf --mount-proc sh -c '{inside}'"
    yield group, identifier, ["sh", "-c", script]
    wait_for(lambda: not (group / "cgroup.procs").read_text(), "the container to end")
    group.rmdir()


@pytest.mark.parametrize("knob", ["collector=perf", "sampling-scope=thread", "collector=ptrace"])
@pytest.mark.parametrize("way", ["launch", "cgroup", "container"])
def test_a_container(fast_tine, build, container, way, knob):
    group, identifier, command = container
    if way == "launch":
        fast_tine.collect("-knob", knob, "-duration", 1, "--", *command, status=None)
        subprocess.run(["sh", "-c", f"echo 1 > {group}/cgroup.kill"])
    else:
        target = ["-target-cgroup", group] if way == "cgroup" else [
            "-target-container", identifier[:12]]
        with running(*command), running("sh", "-c", f"echo; exec {build('periodic.c')} 9"):
            fast_tine.collect("-knob", knob, *target, "-duration", 0.7)
    stacks = fast_tine.stacks()
    assert seconds(stacks, "old_work") > 0.02 and seconds(stacks, "early") == 0
    assert percent(under(stacks, "old_work"), is_whole) >= 99
    busiest = fast_tine.rows("hotspots", "-group-by", "container")[0]
    assert busiest["Container"] == identifier


def test_a_process_that_joins_a_cgroup_gets_the_named_events(fast_tine, container):
    group, _, command = container
    toucher = "import time; time.sleep(0.3); b'x' * (64 << 20)"
    script = f"echo $$ > {group}/cgroup.procs; exec /usr/bin/python3 -c \"{toucher}\""
    collect = "-collect-with runsa -knob event-config=page-faults -r R -target-cgroup".split()
    status = "-r R -command status".split()
    with running(*command), fast_tine.start(*collect, group) as collector:
        wait_for(lambda: not fast_tine.run(*status, status=None).returncode, "the collection")
        subprocess.run(["sh", "-c", script], check=True)
        collector.terminate()
        collector.communicate()
    faults = {row["Process"]: int(row["Hardware Event Count:page-faults"])
              for row in fast_tine.rows("hw-events", "-r", "R", "-group-by", "process")}
    assert faults["python3"] >= 32  # Even with huge pages.


def test_an_unknown_container_or_cgroup(tine):
    assert "docker inspect" in tine.collect("-target-container", "absent", status=125).stderr
    assert "no process is in" in tine.collect("-target-cgroup", "/absent", status=125).stderr
