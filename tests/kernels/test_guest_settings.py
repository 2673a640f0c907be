"""Each kernel setting that restricts a collector: what tine says, and that its remedy works."""

import json

import pytest

from guest import GuestTine, shell_line
from harness import NOBODY
from profiles import PTRACE, is_whole, percent, truth, under
from test_accuracy import check_shares

FAILED = 125
SELDOM = ("-knob", "sampling-interval=5")
DEEP, SHALLOW = ("deep", 100, 1000), ("deep", 100, 10)
PARANOID = "perf_event is refused: kernel.perf_event_paranoid is 3"
ALLOW_PERF = "run: sudo sysctl kernel.perf_event_paranoid=2"
ALLOW_ATTACHING = "run: sudo sysctl kernel.yama.ptrace_scope=0"
ALLOW_LAUNCHING = "run: sudo sysctl kernel.yama.ptrace_scope=1"
REBOOT = "lower kernel.yama.ptrace_scope in /etc/sysctl.d and reboot"
ACCEPT_PTRACE = "accept that with -knob collector=ptrace"


def yama_refuses(scope):
    return f"ptrace is refused: kernel.yama.ptrace_scope is {scope}"


def check_says(run, *phrases):
    said = " ".join(run.stderr.split())
    for phrase in phrases:
        assert phrase in said


def follow(guest, remedy):
    guest.run(remedy.split("run: sudo ")[1])


def whole_percent(tine):
    return percent(under(tine.stacks(), "leaf_a"), is_whole)


def self_check(tine, status=0):
    """{name: (status, remedy)}"""
    found = json.loads(tine.run("self-check", "-format", "json", status=status).stdout)
    assert not found["broken"]
    return {row["name"]: (row["status"], row["remedy"])
            for row in found["machine"] + found["analyses"]}


@pytest.mark.only("amd64")
def test_stock_debian_falls_back_to_ptrace(fresh_guest):
    tine = GuestTine(fresh_guest, NOBODY)
    run = tine.collect("--", "shares", 1.5)
    check_shares(tine.stacks(), truth(run.stdout), 3)
    assert tine.quality()["collector"] == "ptrace"
    reason = tine.quality()["collector_reason"]
    assert reason.startswith(PARANOID) and reason.endswith(ALLOW_PERF)
    check_says(run, PARANOID)
    tine.attach(DEEP)
    assert whole_percent(tine) >= 99.5

    offers = self_check(tine)
    assert offers["perf_event"] == ("unavailable", ALLOW_PERF)
    assert offers["ptrace"] == ("ready", None)
    assert offers["hotspots"][0] == "limited"

    follow(fresh_guest, reason)
    tine.collect("--", "true")
    assert tine.quality()["collector"] == "perf"


@pytest.mark.only("arm64")
def test_stock_debian_on_arm_uses_ptrace_only_when_asked(fresh_guest):
    tine = GuestTine(fresh_guest, NOBODY)
    check_says(tine.collect("--", "true", status=FAILED), PARANOID, ALLOW_PERF,
               "ptrace can make the target's epoll_wait fail with EINTR", ACCEPT_PTRACE)
    tine.attach(DEEP, *PTRACE)
    assert whole_percent(tine) >= 99.5

    offers = self_check(tine, status=1)
    assert offers["ptrace"] == ("limited", ACCEPT_PTRACE)
    assert offers["hotspots"][0] == "unavailable"
    assert offers["hotspots with ptrace"][0] in ("ready", "limited")


def test_root_is_not_restricted(guest, root):
    guest.set(paranoid=3, yama=2, kptr=1)
    root.attach(DEEP, *SELDOM)
    assert root.quality()["collector"] == "perf"
    assert whole_percent(root) >= 99
    offers = self_check(root)
    for name in ("perf_event", "system-wide sampling", "kernel symbols", "hotspots"):
        assert offers[name] == ("ready", None)


def test_cap_perfmon_counts_only_below_paranoid_3(guest, ordinary):
    line = shell_line(["--inh-caps=+perfmon", "--ambient-caps=+perfmon", "tine", "collect",
                       "hotspots", "-knob", "collector=perf", "--", "shares", 0.1], NOBODY)
    guest.run(line)
    assert ordinary.quality()["collector_reason"].endswith("on each CPU, with kernel stacks")
    guest.set(paranoid=3)
    check_says(guest.run(line, FAILED), PARANOID, ALLOW_PERF)


def test_yama_1_lets_a_launch_be_stitched(guest, ordinary):
    guest.set(yama=1)
    run = ordinary.collect(*SELDOM, "--", "deep", 2, 1000)
    assert whole_percent(ordinary) >= 99.5
    assert ordinary.quality()["stitched_percent"] > 90
    assert "yama" not in run.stderr
    offers = self_check(ordinary)
    assert offers["ptrace"] == ("limited", f"to attach, {ALLOW_ATTACHING}")
    assert offers["hotspots"][0] == "limited"


def test_yama_1_lets_perf_attach_without_stitching(guest, ordinary):
    guest.set(yama=1)
    ordinary.attach(SHALLOW)
    assert whole_percent(ordinary) == 100
    check_says(ordinary.attach(DEEP, *SELDOM), "will be truncated", yama_refuses(1),
               ALLOW_ATTACHING)
    assert ordinary.quality()["collector"] == "perf"
    assert whole_percent(ordinary) == 0

    follow(guest, ALLOW_ATTACHING)
    ordinary.attach(DEEP, *SELDOM)
    assert whole_percent(ordinary) >= 99


def test_yama_2_lets_perf_launch_without_stitching(guest, ordinary):
    guest.set(yama=2)
    check_says(ordinary.collect(*SELDOM, "--", "deep", 0.3, 1000), "will be truncated",
               yama_refuses(2), ALLOW_LAUNCHING)
    assert whole_percent(ordinary) == 0


@pytest.mark.only("amd64")
def test_yama_1_lets_ptrace_launch_but_not_attach(guest, ordinary):
    guest.set(paranoid=3, yama=1)
    run = ordinary.collect("--", "sh", "-c", "shares 1.5; true")
    check_shares(ordinary.stacks(), truth(run.stdout), 3)
    assert self_check(ordinary)["hotspots"][0] == "limited"
    check_says(ordinary.attach(SHALLOW, status=FAILED), PARANOID, yama_refuses(1), ALLOW_PERF,
               f"launch the program with tine, or {ALLOW_ATTACHING}")
    follow(guest, ALLOW_ATTACHING)
    ordinary.attach(SHALLOW)
    assert whole_percent(ordinary) == 100


@pytest.mark.only("amd64")
def test_yama_2_refuses_both(guest, ordinary):
    guest.set(paranoid=3, yama=2)
    refusal = (PARANOID, yama_refuses(2), ALLOW_PERF)
    check_says(ordinary.collect("--", "touch", "ran", status=FAILED), *refusal, ALLOW_LAUNCHING)
    assert guest.run("ls").stdout == ""
    check_says(ordinary.attach(SHALLOW, status=FAILED), *refusal, ALLOW_ATTACHING)
    offers = self_check(ordinary, status=1)
    assert offers["ptrace"] == ("unavailable", ALLOW_LAUNCHING)
    assert offers["hotspots"][0] == "unavailable"

    follow(guest, ALLOW_LAUNCHING)
    ordinary.collect("--", "deep", 0.3, 10)
    assert whole_percent(ordinary) == 100


@pytest.mark.only("amd64")
def test_yama_3_refuses_ptrace_to_everyone(fresh_guest):
    fresh_guest.set(yama=3)
    root, ordinary = GuestTine(fresh_guest), GuestTine(fresh_guest, NOBODY)
    check_says(ordinary.collect("--", "true", status=FAILED), PARANOID, yama_refuses(3),
               ALLOW_PERF, REBOOT)
    assert self_check(ordinary, status=1)["ptrace"] == ("unavailable", REBOOT)

    check_says(root.collect(*PTRACE, "--", "true", status=FAILED), yama_refuses(3), REBOOT)
    check_says(root.collect("--", "deep", 0.3, 10), "will be truncated", yama_refuses(3))
    assert whole_percent(root) == 100
    offers = self_check(root)
    assert offers["hotspots"] == ("ready", None)
    assert offers["hotspots with ptrace"] == ("unavailable", REBOOT)


@pytest.mark.parametrize("user, kptr", [(None, 2), (NOBODY, 1)], ids=["root", "ordinary"])
def test_hidden_kernel_addresses(guest, user, kptr):
    guest.set(paranoid=1, kptr=kptr)
    tine = GuestTine(guest, user)
    run = tine.collect("--", "dd", "if=/dev/urandom", "of=/dev/null", "bs=1M", "count=10")
    assert tine.quality()["unnamed_percent"] > 80
    assert "kptr_restrict" in tine.run("report", "symbols").stdout
    check_says(run, "symbols")
    status, remedy = self_check(tine)["kernel symbols"]
    assert status == "unavailable"

    follow(guest, remedy)
    tine.run("finalize")
    assert percent(tine.stacks(), lambda stack: "vfs_read" in stack) > 80
