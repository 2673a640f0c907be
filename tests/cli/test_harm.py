"""A program does the same with tine as without, whatever it does and whatever befalls tine."""

import os
import random
import resource
import shutil
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import NOBODY, identity, need
from profiles import Collector, is_running, need_root, seconds, states, truth, wait_for

CASES = ["own-timers", "waits", "job-control", "vfork", "exec-from-thread", "main-exits-first",
         "daemon", "coroutines", "crash", "short-threads", "short-processes", "live-threads"]


def few_descriptors():
    resource.setrlimit(resource.RLIMIT_NOFILE, (1024, 1024))


@pytest.fixture(scope="module")
def alone(build):
    outcomes = {}

    def run_alone(case):
        if case not in outcomes:
            run = subprocess.run([build("harm.c"), case], stdout=subprocess.PIPE, text=True)
            status = 128 - run.returncode if run.returncode < 0 else run.returncode
            outcomes[case] = run.stdout, status
        return outcomes[case]

    return run_alone


@pytest.mark.first_try
@pytest.mark.parametrize("case", CASES)
def test_output_and_status_are_unchanged(tine, build, alone, collector, case):
    output, status = alone(case)
    assert output
    run = collector.collect(tine, "-knob", "sampling-interval=1", "--", build("harm.c"), case,
                            status=status, preexec_fn=few_descriptors)
    assert run.stdout == output
    summary = tine.json("summary")
    assert summary["cpu_time"] > 0
    # Starting processes is nearly all time in the kernel, which an ordinary user cannot sample.
    assert summary["data_quality"]["samples"] > 0 or (
        collector.name != "perf-root" and case in ("vfork", "short-processes", "short-threads"))


@pytest.mark.parametrize("case", ["waits", "job-control", "exec-from-thread", "main-exits-first",
                                  "short-threads"])
def test_watching_waits_changes_neither(tine, build, alone, collector, case):
    output, status = alone(case)
    run = tine.as_user(collector.user).run("collect", "threading", *collector.knobs, "--",
                                           build("harm.c"), case, status=status,
                                           preexec_fn=few_descriptors)
    assert run.stdout == output
    quality = tine.json("summary")["data_quality"]
    assert quality["state"] == "finished" and quality["thread_states"]


@pytest.mark.first_try
@pytest.mark.parametrize("ending", ["exit", "exec"])
def test_a_process_can_end_while_ptrace_holds_one_of_its_threads(tine, build, ending):
    need_root()
    run = tine.collect("-knob", "collector=ptrace", "--", build("dies_held.c"), ending,
                       status=None, timeout=30)
    if run.returncode == 77:
        pytest.skip("this system does not allow userfaultfd")
    assert (run.stdout, run.returncode) == ("held\n", 0)


def test_a_setuid_target_keeps_its_privilege_and_gets_an_explanation(tine, collector):
    need_root()
    program = shutil.copy("/usr/bin/id", tine.folder)
    os.chmod(program, 0o4755)
    run = tine.as_user(NOBODY).collect(*collector.knobs, "--", program, "-u")
    if os.statvfs(tine.folder).f_flag & os.ST_NOSUID:
        pytest.skip("the temporary folder is mounted nosuid")
    assert run.stdout == "0\n"
    assert "is setuid" in run.stderr and "run tine as root" in run.stderr


def test_setuid_children_keep_their_privilege(fast_tine, collector):
    need_root()
    os.chmod(shutil.copy("/usr/bin/id", fast_tine.folder), 0o4755)
    script = "for i in $(seq 1000); do ./id -u; done | sort -u"
    alone = type(fast_tine)("sh", fast_tine.folder, NOBODY).run("-c", "./id -u")
    run = fast_tine.as_user(NOBODY).collect(*collector.knobs, "--", "sh", "-c", script)
    assert run.stdout == alone.stdout


@pytest.mark.parametrize("device", ["urandom", "zero"])
def test_large_reads_of_a_device_are_whole(tine, collector, device):
    count = 40 if device == "urandom" else 1000
    run = collector.collect(tine, "--", "dd", f"if=/dev/{device}", "of=/dev/null", "bs=1M",
                            f"count={count}")
    assert f"{count}+0 records in" in run.stderr


def test_ptrace_cuts_a_thread_short_once_and_says_so(fast_tine):
    script = """if 1:
        import os, socket
        near, far = socket.socketpair()
        if not os.fork():
            near.close()
            while far.recv(1 << 16):
                pass
        else:
            data = bytes(1 << 26)
            print(sum(near.send(data) < len(data) for _ in range(40)))"""
    run = Collector("ptrace").collect(fast_tine, "--", "/usr/bin/python3", "-c", script)
    assert int(run.stdout) <= 2
    assert ("return early" in run.stderr) == (int(run.stdout) > 0)


def test_the_target_can_unmount_what_it_ran_from(tine, build, collector):
    need_root()
    script = f"mkdir m; mount -t tmpfs x m; cp {build('shares.c')} m && m/shares 0.3 && umount m"
    tine.collect(*collector.knobs, "--", "sh", "-c", script, wrapper=("unshare", "-m"))
    assert seconds(tine.stacks(), "main") > 0.25


def test_more_binaries_than_descriptors(tine, build, collector):
    for number in range(150):
        shutil.copy("/bin/true", tine.folder / f"true{number}")
    script = f"for program in ./true*; do $program; done; {build('shares.c')} 0.3"
    collector.collect(tine, "--", "sh", "-c", script,
                      preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (128, 128)))
    assert seconds(tine.stacks(), "_start", "main") > 0.25


def kill_at(tine, collector, program, number, moment):
    """Returns how much of the run the result lacks."""
    result = f"killed-{number}"
    process = collector.start(tine, "-r", result, "--", "sh", "-c", f"echo $$; exec {program}",
                              stdin=subprocess.PIPE, stderr=subprocess.DEVNULL)
    with process:
        pid = int(process.stdout.readline())
        started = time.monotonic()
        process.stdin.write("a" * (1 + int(moment / 0.3)))
        process.stdin.flush()
        time.sleep(moment)
        lived = time.monotonic() - started
        process.kill()
        process.wait()
        assert not set(states(pid)) & set("tT")
        process.stdin.close()
        assert process.stdout.read() == "done\n" * (1 + int(moment / 0.3))
    summary = tine.json("summary", "-r", result)
    assert summary["data_quality"]["state"] == "unfinished"
    return lived - (summary["elapsed_time"] or 0)


@pytest.mark.parametrize("name", ["perf-ordinary", "ptrace"])
def test_killing_tine_at_100_moments(fast_tine, build, name):
    chance, program = random.Random(name), build("phases.c")
    moments = [chance.uniform(0, 0.25) if i % 20 else chance.uniform(1, 1.5) for i in range(100)]
    with ThreadPoolExecutor(4) as pool:
        lacking = pool.map(
            lambda job: kill_at(fast_tine, Collector(name), program, *job), enumerate(moments))
        assert max(lacking) <= 1


def test_a_killed_collection_keeps_its_samples(fast_tine, build, collector):
    with collector.start(fast_tine, "--", build("phases.c"), stdin=subprocess.PIPE) as process:
        process.stdin.write("aa")
        process.stdin.flush()
        process.stdout.readline(), process.stdout.readline()
        time.sleep(1)
        process.kill()
    assert seconds(fast_tine.stacks(), "main", "phase_a") == pytest.approx(0.6, abs=0.05)


def test_the_data_limit_ends_the_collection_and_not_the_target(fast_tine, build, collector):
    run = collector.collect(fast_tine, "-data-limit", "0.001", "--", build("shares.c"), 3)
    assert sum(truth(run.stdout).values()) >= 3
    assert "data limit" in run.stderr
    summary = fast_tine.json("summary")
    assert summary["data_quality"]["state"] == "finished"
    assert summary["elapsed_time"] < 3


def test_a_full_disk_keeps_what_was_written(fast_tine, build, collector):
    need_root()
    need("unshare")
    fast_tine.folder.joinpath("disk").mkdir()
    script = f"""mount -t tmpfs -o size=64k none disk
        (sleep 1; cat /dev/zero > disk/filler) 2>/dev/null &
        "$@" -r disk/result -knob sampling-interval=0.5 -- {build('periodic.c')} 6
        echo status $?; cp -r disk/result kept"""
    run = fast_tine.run("collect", "hotspots", *collector.knobs,
                        wrapper=["unshare", "-m", "sh", "-c", script, "sh"])
    assert run.stdout.startswith("early ") and run.stdout.endswith("\nstatus 125\n")
    assert "No space left" in run.stderr and "is kept" in run.stderr
    assert seconds(fast_tine.stacks("-r", "kept"), "early") > 0.1


def test_samples_lost_while_tine_is_stopped_are_counted(fast_tine, build, user):
    libraries = [build("plugin.c", "-shared", "-fPIC", f"-DNAME={n}") for n in ("one", "two")]
    command = ["--", build("loader.c"), 1, 0.8, *libraries]
    with fast_tine.as_user(user).start(*command) as process:
        time.sleep(0.4)
        process.send_signal(signal.SIGSTOP)
        time.sleep(1)
        process.send_signal(signal.SIGCONT)
        used = sum(list(truth(process.communicate()[0]).values())[:2])
    quality = fast_tine.json("summary")["data_quality"]
    assert quality["lost_samples"] > 100
    # Timers on whole CPUs lose other programs' samples too.
    assert quality["samples"] + quality["lost_samples"] >= used * 1000
    assert seconds(fast_tine.stacks(), "main", "run", "two") > 0.3


def test_a_third_ctrl_c_leaves_a_stubborn_target_running(tine, user):
    script = "trap '' INT; echo $$; exec sleep 30 >&- 2>&-"
    with tine.as_user(user).start("--", "sh", "-c", script, start_new_session=True) as process:
        pid = int(process.stdout.readline())
        for _ in range(3):
            os.killpg(process.pid, signal.SIGINT)
            time.sleep(0.4)
        assert "left running" in process.communicate(timeout=20)[1]
    assert is_running(pid) and process.returncode == 130
    os.kill(pid, signal.SIGKILL)
    wait_for(lambda: not is_running(pid), "the target to end")


@pytest.mark.first_try
def test_the_target_inherits_what_tine_did(tine, collector):
    script = ("grep -E '^Sig(Blk|Ign)' /proc/self/status; ls /proc/$$/fd; ulimit -Sn; ulimit -Sl;"
              " env | grep -v -e SAN_OPTIONS -e ^_= | sort; umask; cat; printf '%s|' \"$@\"")
    command = ["bash", "-c", script, "sh", "a b", "", "-r", "$x'\""]

    def odd_state():
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1, signal.SIGCHLD])
        for number in (signal.SIGHUP, signal.SIGPIPE):
            signal.signal(number, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_NOFILE, (256, 4096))

    with open(os.devnull) as extra:
        options = {"preexec_fn": odd_state, "pass_fds": [extra.fileno()], "input": "typed\n"}
        bare = type(tine)("env", tine.folder, collector.user).run(*command, **options)
        run = collector.collect(tine, "--", *command, **options)
    assert "typed" in bare.stdout
    assert run.stdout == bare.stdout


@pytest.mark.parametrize("to_group", [True, False], ids=["group", "tine-alone"])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=["INT", "TERM"])
def test_a_signal_reaches_the_target_once_and_the_result_is_finalized(tine, number, to_group):
    script = f"""if 1:
        import signal, sys
        signal.pthread_sigmask(signal.SIG_BLOCK, [{int(number)}])
        print("ready", flush=True)
        signal.sigwait([{int(number)}])
        sys.exit(4 if signal.sigtimedwait([{int(number)}], 0.3) else 3)"""
    with tine.start("--", "/usr/bin/python3", "-c", script, start_new_session=True) as process:
        process.stdout.readline()
        (os.killpg if to_group else os.kill)(process.pid, number)
        assert "Elapsed Time" in process.communicate(timeout=60)[1]
    assert process.returncode == 3
    assert (tine.folder / "r000hs" / "symbols.bin").exists()


def test_a_target_that_ignores_sigchld_still_gives_its_status(tine, user):
    def ignore():
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    bare = subprocess.run(["grep", "SigIgn", "/proc/self/status", "/absent"], preexec_fn=ignore,
                          capture_output=True, text=True, **identity(user))
    run = tine.as_user(user).collect("--", *bare.args, preexec_fn=ignore, status=2)
    assert run.stdout == bare.stdout
