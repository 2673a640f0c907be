"""The threading analysis, against programs that time their own waits."""

import collections
import json
import os
import shutil
import signal
import sqlite3
import subprocess
import time

import pytest

from harness import NOBODY, WORKLOADS, emptied, need
from profiles import Collector, need_root, running, seconds, truth

# The objects that the functions of waits.c wait on: a name, or the start of one, and a type.
OBJECTS = {
    "wait_insert": ("table_lock", "Mutex"),
    "wait_erase": ("table_lock", "Mutex"),
    "wait_heap": ("Mutex 0x", "Mutex"),
    "wait_index": ("index_lock", "Read-Write Lock"),
    "wait_news": ("has_news", "Condition Variable"),
    "wait_ticket": ("tickets", "Semaphore"),
    "wait_meeting": ("meeting", "Barrier"),
    "wait_pipe": ("Pipe [", "Pipe"),
    "wait_socket": ("Socket UNIX", "Socket"),
    "wait_poll": ("Poll poll", "Poll"),
    "wait_file": ("File /", "File"),
    "wait_sleep": ("Sleep", "Sleep"),
    "wait_join": ("Join", "Join"),
}
BUILDS = {"O2": (), "O0": ("-O0",), "frame-pointers": ("-fno-omit-frame-pointer",)}
ALWAYS = ("-knob", "wait-stacks=always")
STATES = ("Running Time", "Inactive Time", "Wait Time", "Unknown Time")


def collect(tine, collector, *arguments, **options):
    return tine.as_user(collector.user).run(
        "collect", "threading", *collector.knobs, *arguments, **options)


def timed_waits(output):
    """What waits.c says of itself: {function: (seconds, count)}."""
    rows = map(str.split, output.splitlines())
    return {name: (float(took), int(count)) for name, took, count in rows if name in OBJECTS}


def total(rows, column="Wait Time"):
    return sum(float(row[column]) for row in rows)


def within(rows, function):
    return [row for row in rows if function in row["Call Stack"].split(";")]


def steadily(check, tries=3):
    """A host that takes the CPU away spoils a run's own clocks as well as the looks at it."""
    for _ in range(tries - 1):
        try:
            return check()
        except AssertionError:
            pass
    return check()


def check_waits(tine, timed, tolerance):
    rows = tine.rows("waits", "-group-by", "callstack,sync-obj", "-filter", "thread=waiter")
    by_object = collections.Counter()
    for function, (took, _) in timed.items():
        name, kind = OBJECTS[function]
        right = [row for row in within(rows, function)
                 if row["Sync Object"].startswith(name) and row["Object Type"] == kind]
        assert total(right) == pytest.approx(took, rel=tolerance), function
        assert all(";waiter;" in row["Call Stack"] and "[truncated]" not in row["Call Stack"]
                   for row in right)
        by_object[name] += took
    objects = tine.rows("hotspots", "-group-by", "sync-obj", "-filter", "thread=waiter")
    for name, took in by_object.items():
        found = total(row for row in objects if row["Sync Object"].startswith(name))
        assert found == pytest.approx(took, rel=tolerance), name
    return rows


@pytest.mark.parametrize("flags", BUILDS.values(), ids=BUILDS)
def test_wait_time_by_object_and_by_stack_is_right(fast_tine, build, collector, flags):
    def check():
        run = collect(fast_tine, collector, "--", build("waits.c", *flags), 25000, 2)
        timed = timed_waits(run.stdout)
        rows = check_waits(fast_tine, timed, 0.15 if collector.is_ptrace else 0.05)
        for function, (_, count) in timed.items():
            # The manual says how rough the counts of ptrace are.
            assert total(within(rows, function), "Wait Count") == pytest.approx(
                count, abs=max(3, count + 1) if collector.is_ptrace else 1)
        address = run.stdout.split()[-2]
        assert within(rows, "wait_heap")[0]["Sync Object"].startswith(
            f"Mutex {address} in pass_through (waits.c:")
        quality = fast_tine.json("summary")["data_quality"]
        assert quality["state"] == "finished"
        assert quality["thread_states"] == ("sampled" if collector.is_ptrace else "exact")
        assert ("statistical" in run.stderr) == collector.is_ptrace

    steadily(check)


@pytest.mark.parametrize("name", ["perf-root", "perf-ordinary"])
def test_waits_of_100_microseconds_are_within_15_percent(fast_tine, build, name):
    def check():
        run = collect(fast_tine, Collector(name), "--", build("waits.c", "-O0"), 100, 2000, 3)
        check_waits(fast_tine, timed_waits(run.stdout), 0.15)
        estimated = fast_tine.json("summary")["data_quality"]["wait_stacks_estimated_percent"]
        assert (estimated > 10) == ("estimated from similar" in run.stderr) or name == "perf-root"

    steadily(check)


def test_every_life_is_covered_and_ready_time_is_within_10_percent(fast_tine, build, collector):
    def check():
        run = collect(fast_tine, collector, "--", build("crowd.c"), "oversubscribed")
        lives = fast_tine.rows("threads")
        assert len(lives) == 4
        for life in lives:
            length = float(life["End Time"]) - float(life["Start Time"])
            assert sum(float(life[state]) for state in STATES) == pytest.approx(length, abs=1e-5)
        rivals = [life for life in lives if life["Thread"].startswith("rival")]
        ready = truth(run.stdout)["ready"]
        assert total(rivals, "Inactive Time") == pytest.approx(ready, rel=0.1)
        assert total(rivals, "Running Time") == pytest.approx(0.75, rel=0.1)
        assert total(rivals) < 0.03
        stacks = fast_tine.stacks("-event", "inactive-time")
        assert seconds(stacks, "compete") == pytest.approx(ready, rel=0.15)

    steadily(check)


def test_a_pool_that_idles_is_told_from_one_that_is_held_up(tine, build, collector):
    collect(tine, collector, "--", build("crowd.c"), "pool")
    rows = tine.rows("waits", "-filter", "thread=server")
    impacts = {row["Sync Object"]: row["Wait Impact"] for row in rows if total([row]) > 0.05}
    assert impacts == {"jobs": "idle", "ledger+0x8": "delay", "answers": "delay"}
    summary = tine.json("summary")
    assert summary["idle_wait_time"] + summary["delaying_wait_time"] == pytest.approx(
        summary["wait_time"], abs=1e-5)
    assert total(tine.rows("waits", "-filter", "wait-impact=idle")) == pytest.approx(
        summary["idle_wait_time"], abs=1e-4)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_stacks_of_blocked_threads_are_whole_or_marked(tine, build, user, compiler):
    program = build("crowd.c", "-O0", "-fjump-tables", compiler=compiler)
    tine.as_user(user).run("collect", "threading", "--", program, "frames")
    stacks = tine.stacks("-event", "wait-time")
    deep = {stack: time for stack, time in stacks.items() if stack.count("descend") == 1001}
    assert seconds(deep, "main", "frames", "nap") > 0.045
    assert seconds(stacks, "main", "frames", "in_switch") > 0.045
    assert seconds(stacks, "with_alloca") > 0.045
    for stack in stacks:
        if "with_alloca" in stack:
            assert stack[stack.index("with_alloca") - 1] in ("frames", "[truncated]")


def test_short_waits_on_a_large_stack_reach_main(fast_tine, build, user):
    fast_tine.as_user(user).run("collect", "threading", "--", build("crowd.c"), "deep-naps")
    stacks = fast_tine.stacks("-event", "wait-time")
    assert seconds(stacks, "main", "deep_naps") > 0.8 * seconds(stacks, "deep_naps") > 0.1


def test_a_crowd_that_starts_at_once_under_a_shell_is_all_there(fast_tine, build, collector):
    collect(fast_tine, collector, "--", "sh", "-c", f"{build('crowd.c')} many; true")
    lives = fast_tine.rows("threads", "-filter", "process=crowd")
    assert len(lives) == 201


@pytest.fixture(scope="module")
def stored(stage, release_program, build):
    """A result of waits.c whose program is gone, and what that said of itself."""
    folder = emptied(stage / "stored-waits")
    program = shutil.copy(build("waits.c"), folder)
    run = subprocess.run([release_program, "collect", "threading", *ALWAYS,
                          "--", program, "10000", "2"],
                         cwd=folder, capture_output=True, text=True, check=True)
    os.remove(program)
    return folder / "r000tr", timed_waits(run.stdout)


def test_filters_and_reports_apply_to_waits_without_the_binary(tine, stored):
    shutil.copytree(stored[0], tine.folder / "r000tr")
    tine.run("finalize")
    whole = tine.json("summary")
    for keys in ("function", "thread", "cpu", "sync-obj", "sync-obj-type,wait-impact", "module"):
        rows = tine.rows("hotspots", "-group-by", keys)
        assert total(rows) == pytest.approx(whole["wait_time"], abs=1e-4)
        assert total(rows, "Wait Count") == whole["wait_count"]
    for one, other in ((("-filter", "sync-obj=table_lock"), ("-filter", "sync-obj!=table_lock")),
                       (("-time-filter", ":0.1234"), ("-time-filter", "0.1234:"))):
        rows = tine.rows("waits", *one) + tine.rows("waits", *other)
        assert total(rows) == pytest.approx(whole["wait_time"], abs=1e-4)
        assert total(rows, "Wait Count") == whole["wait_count"]

    lock = ("-filter", "sync-obj=table_lock")
    by_lock = total(tine.rows("waits", *lock))
    tree = {row["Function Stack"].strip(): float(row["Wait Time:Total"])
            for row in tine.rows("top-down", *lock, "-show-as", "values")}
    assert tree["wait_insert"] + tree["wait_erase"] == pytest.approx(by_lock, abs=1e-5)
    assert tree["wait_insert"] > tree["wait_erase"] > 0
    bottom_up = tine.rows("callstacks", *lock, "-call-stack-mode", "user-only")
    assert bottom_up[0]["Function"] == "pass_through"
    assert bottom_up[1]["Function Stack"] == "wait_insert"
    mistyped = tine.run("report", "waits", "-filter", "sync-obj=table_lok", status=2)
    assert "did you mean" in mistyped.stderr


def test_exports_hold_the_waits(tine, stored):
    result = ("-r", stored[0])
    waited = tine.json("summary", *result)["wait_time"]
    of_waits = (*result, "-event", "wait-time")
    assert sum(tine.stacks(*of_waits).values()) / 1e6 == pytest.approx(waited, abs=1e-3)
    speedscope = json.loads(tine.run("export", "speedscope", *of_waits).stdout)
    assert "wait_insert" in {frame["name"] for frame in speedscope["shared"]["frames"]}
    for name in ("firefox", "flamegraph", "callgrind"):
        assert "wait_insert" in tine.run("export", name, *of_waits).stdout

    events = json.loads(tine.run("export", "perfetto", *result).stdout)["traceEvents"]
    blocked = [event for event in events
               if event.get("cat") == "state" and event["name"] == "blocked"]
    assert sum(event["dur"] for event in blocked) / 1e6 == pytest.approx(waited, abs=1e-5)
    assert "table_lock" in {event["args"].get("object") for event in blocked}

    tine.run("export", "sqlite", *result, "-o", "waits.db")
    database = sqlite3.connect(tine.folder / "waits.db")
    for query in ("SELECT sum(duration) FROM intervals WHERE state = 'blocked'",
                  "SELECT sum(weight) FROM hotspots WHERE event = 'Wait Time'"):
        assert database.execute(query).fetchone()[0] / 1e9 == pytest.approx(waited, abs=1e-5)


def check_wakers(tine, *result):
    rows = tine.rows("wakeups", *result, "-filter", "thread=waiter")
    for function in OBJECTS:
        waker = within(rows, function)[0]
        if function == "wait_sleep":
            assert waker["Waker"] == "[Interrupt]"
        elif function == "wait_join":
            assert waker["Waker"].startswith("waits (TID")
        else:
            assert f";main;{function.replace('wait', 'release')};" in waker["Waker Stack"]


def test_each_wait_has_its_waker_and_the_wakers_stack(tine, stored):
    need_root()
    check_wakers(tine, "-r", stored[0])


def test_wakers_are_found_from_inside_a_pid_namespace_without_tracefs(tine, build):
    need_root()
    need("unshare")
    hide = 'mount -t tmpfs none /sys/kernel && exec "$@"'
    tine.run("collect", "threading", *ALWAYS, "--", build("waits.c"), 10000, 1,
             wrapper=["unshare", "-mpf", "--mount-proc", "sh", "-c", hide, "sh"])
    check_wakers(tine)


def test_without_wakers_the_reports_say_what_to_type(tine, build):
    need_root()
    need("unshare", "setpriv")
    hide = 'mount -t tmpfs none /sys/kernel && exec setpriv --bounding-set=-sys_admin "$@"'
    run = tine.run("collect", "threading", "--", build("crowd.c"), "frames",
                   wrapper=["unshare", "-m", "sh", "-c", hide, "sh"])
    assert "who woke whom is not recorded" in run.stderr
    assert "mount -t tracefs" in tine.run("report", "wakeups", status=1).stderr
    assert seconds(tine.stacks("-event", "wait-time"), "frames", "with_alloca") > 0.045
    tine.as_user(NOBODY).run("collect", "threading", "true")
    assert "sudo tine" in tine.run("report", "critical-path", status=1).stderr
    tine.collect("true")
    assert "-collect threading" in tine.run("report", "waits", status=1).stderr


def test_the_critical_path_follows_the_work_that_the_end_waited_for(fast_tine, build):
    need_root()

    def check():
        fast_tine.run("collect", "threading", *ALWAYS, "--", build("crowd.c"), "chain")
        rows = fast_tine.rows("critical-path", "-group-by", "callstack")
        assert total(within(rows, "first_stage"), "CPU Time") == pytest.approx(0.3, rel=0.1)
        assert total(within(rows, "second_stage"), "CPU Time") == pytest.approx(0.15, rel=0.1)
        assert total(within(rows, "last_stage")) == pytest.approx(0.1, rel=0.1)
        assert not within(rows, "side_work")
        assert total(rows, "Critical Path Time") == pytest.approx(
            fast_tine.json("summary")["elapsed_time"], rel=0.05)
        stacks = fast_tine.stacks("-filter", "critical-path=yes")
        assert seconds(stacks, "first_stage") > 0.25 and not seconds(stacks, "side_work")

    steadily(check)


def test_attaching_finds_a_parked_thread_and_a_pause_counts_nothing(tine, build, collector):
    with running(build("crowd.c"), "service", user=collector.user, stdin=subprocess.PIPE) as target:
        collect(tine, collector, "-target-pid", target.pid, "-resume-after", 0.3, "-duration", 0.9)
    summary = tine.json("summary")
    active = summary["elapsed_time"] - summary["paused_time"]
    assert summary["paused_time"] >= 0.3
    lives = tine.rows("threads")
    assert len(lives) == 3
    for life in lives:
        assert sum(float(life[state]) for state in STATES) == pytest.approx(active, abs=0.03)
    parked = tine.rows("waits", "-group-by", "callstack", "-filter", "sync-obj=parked_lock")
    assert total(within(parked, "park")) == pytest.approx(active, abs=0.03)


def test_lost_switches_are_counted_and_their_time_is_in_no_state(fast_tine, build, user):
    command = ["collect", "threading", "--", "sh", "-c", 'echo; read go; exec "$@"', "sh",
               build("crowd.c"), "storm"]
    with fast_tine.as_user(user).start(*command, stdin=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdin.write("\n")
        process.stdin.flush()
        assert process.stdout.readline() == "ready\n"
        time.sleep(0.02)
        process.send_signal(signal.SIGSTOP)
        assert process.stdout.readline() == "over\n"
        process.send_signal(signal.SIGCONT)
        time.sleep(0.3)
        assert "records of context switches were lost" in process.communicate()[1]
    summary = fast_tine.json("summary")
    quality = summary["data_quality"]
    lives = fast_tine.rows("threads", "-filter", "process=crowd")
    kept = total(lives, "Wait Count") + total(lives, "Preemptions")
    # Each of the 300,000 switches makes two records.
    assert 2 * kept + quality["lost_switches"] >= 590000
    assert quality["lost_switches"] > 10000 and quality["unknown_time"] > 0.01
    assert total(fast_tine.rows("waits", "-filter", "sync-obj-type=pipe")) > 0.2


def test_a_storm_of_switches_is_spared_its_stacks_and_the_reports_say_so(fast_tine, build):
    need_root()
    fast_tine.run("collect", "threading", "--", build("crowd.c"), "storm")
    said = fast_tine.run("report", "wakeups", status=None).stderr
    assert "wait-stacks=always" in said
    summary = fast_tine.json("summary")
    assert summary["wait_count"] > 100000 or summary["data_quality"]["lost_switches"]
    # Most of such short waits may go unseen, but then they are unknown and not something else.
    rows = fast_tine.rows("waits", "-group-by", "sync-obj-type")
    placed = {kind: total(row for row in rows if kind in row.values())
              for kind in ("Semaphore", "[Unknown]")}
    assert placed["Semaphore"] > 0 and sum(placed.values()) > 0.6 * summary["wait_time"]
    if placed["[Unknown]"] > 0.2 * summary["wait_time"]:
        assert "has no stack" in fast_tine.run("report", "waits").stderr


def test_the_vtune_command_lines_and_the_hotspots_knob(fast_tine, build):
    link = fast_tine.folder / "vtune"
    link.symlink_to(fast_tine.program)
    vtune = type(fast_tine)(link, fast_tine.folder)
    for line, suffix in (("--collect threading -knob sampling-and-waits=hw", "tr"),
                         ("-collect locksandwaits", "lw"),
                         ("-collect hotspots -knob enable-context-switches=true", "hs")):
        run = vtune.run(*line.split(), "--", "sleep", "0.1")
        assert "Top Waiting Objects" in run.stdout and "Wait Time" in run.stdout
        result = next(fast_tine.folder.glob(f"r*{suffix}"))
        first = fast_tine.rows("hotspots", "-r", result, "-group-by", "sync-obj")[0]
        assert first["Sync Object"] == "Sleep" and total([first]) >= 0.099


def test_xz_waits_for_its_input_and_then_for_its_workers(fast_tine, user):
    need("xz")
    script = "(sleep 0.5; head -c 3000000 /dev/urandom) | xz -1 -T2 --block-size=500000 >/dev/null"
    fast_tine.as_user(user).run("collect", "threading", "--", "sh", "-c", script)
    rows = fast_tine.rows("waits", "-group-by", "callstack,sync-obj-type", "-filter", "process=xz")
    assert total(row for row in rows if row["Object Type"] in ("Poll", "Pipe")) > 0.4
    workers = [row for row in within(rows, "lzma_code")
               if row["Object Type"] == "Condition Variable"]
    assert total(workers) > 0.1
    quality = fast_tine.json("summary")["data_quality"]
    assert quality["wait_stacks_unknown_percent"] + quality["wait_stacks_truncated_percent"] < 5


def test_a_rust_mutex_has_its_name_and_is_no_idle_pool(fast_tine):
    need("rustc")
    subprocess.run(["rustc", "-g", "-O", WORKLOADS / "locks.rs"], cwd=fast_tine.folder, check=True)
    fast_tine.run("collect", "threading", "./locks")
    row = fast_tine.rows("waits", "-filter", "sync-obj=locks::TOTAL")[0]
    assert (row["Object Type"], row["Wait Impact"]) == ("Mutex", "delay") and total([row]) > 0.08


def test_the_whole_system_has_its_waits(fast_tine, build):
    need_root()
    with running(build("crowd.c"), "service", stdin=subprocess.PIPE) as target:
        fast_tine.run("collect", "threading", "-analyze-system", "-duration", 0.5)
    parked = fast_tine.rows("waits", "-filter", "sync-obj=parked_lock",
                            "-filter", f"pid={target.pid}")
    assert total(parked) == pytest.approx(fast_tine.json("summary")["elapsed_time"], abs=0.01)


def test_an_idle_redis_delays_nothing(fast_tine, collector):
    need("redis-server")
    command = ["redis-server", "--port", 0, "--unixsocket", "redis.sock", "--save", ""]
    with running(*command, user=collector.user, cwd=fast_tine.folder) as server:
        time.sleep(0.3)
        collect(fast_tine, collector, "-target-pid", server.pid, "-duration", 0.5)
    rows = fast_tine.rows("waits")
    assert {"Poll epoll_wait"} <= {row["Sync Object"] for row in rows}
    assert total(row for row in rows if row["Wait Impact"] == "idle") > 0.95 * total(rows) > 1.5
