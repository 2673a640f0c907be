"""Shares, stacks and names on another kernel and another architecture."""

import pytest

from guest import Guest, GuestTine
from harness import NOBODY
from profiles import PTRACE, chain, is_whole, percent, seconds, truth, under
from test_accuracy import check_shares
from test_stacks import has_true_callers, has_wrong_root

COLLECTORS = pytest.mark.parametrize("user, knobs", [(None, ()), (NOBODY, ()), (NOBODY, PTRACE)],
                                     ids=["perf-root", "perf-ordinary", "ptrace"])
# An emulated sample of a deep stack takes about as long as the default interval.
SELDOM = ("-knob", "sampling-interval=5")


def from_entry(*frames):
    return lambda stack: stack[0] == "_start" and chain(*frames)(stack)


@COLLECTORS
@pytest.mark.parametrize("threads", [1, 3])
def test_known_shares(root, user, knobs, threads):
    run = root.as_user(user).collect(*knobs, "--", "shares", 1, threads)
    stacks = root.stacks()
    check_shares(stacks, truth(run.stdout), 3 if knobs else 2)
    assert percent(under(stacks, "work"), is_whole) >= 99.5
    assert root.quality()["collector"] == ("ptrace" if knobs else "perf")


@COLLECTORS
@pytest.mark.parametrize("depth", [10, 100, 1000])
def test_deep_stacks(root, user, knobs, depth):
    root.as_user(user).collect(*knobs, *SELDOM, "--", "deep", 2 if depth == 1000 else 0.3, depth)
    right = from_entry("main", "root_a", *["descend"] * depth, "leaf_a")
    assert percent(under(root.stacks(), "leaf_a"), right) >= 99.5


def test_stitching_adds_no_time(tine):
    tine.collect(*SELDOM, "--", "deep", 1, 1000)
    assert seconds(tine.stacks()) == pytest.approx(1, rel=0.03)


def test_alternating_roots_give_no_wrong_callers(ordinary):
    ordinary.collect(*SELDOM, "--", "deep", 2, 1000, 100_000, 100_000)
    assert percent(ordinary.stacks(), has_wrong_root) < 0.5


@COLLECTORS
@pytest.mark.parametrize("kind", ["signal", "siginfo", "altstack"])
@pytest.mark.parametrize("program", [
    "frames", pytest.param("frames-32", marks=pytest.mark.only("amd64"))])
def test_signal_frames(root, user, knobs, kind, program):
    root.as_user(user).collect(*knobs, "--", program, kind, 0.4)
    stacks = under(root.stacks(), "hot")
    assert percent(stacks, chain("handler", "hot")) == 100
    assert percent(stacks, from_entry("main", "interrupted")) >= 95


@pytest.mark.parametrize("program", [
    "frames", pytest.param("frames-32", marks=pytest.mark.only("amd64"))])
def test_the_vdso(tine, program):
    tine.collect("--", program, "vdso", 1)
    stacks = tine.stacks()
    assert percent(stacks, is_whole) >= 99
    assert percent(stacks, chain("main", "often")) == pytest.approx(75, abs=3)
    rows = [row for row in tine.rows("hotspots") if row["Module"] == "[vdso]"]
    assert sum(float(row["CPU Time"]) for row in rows) > 0.1


def test_plt_stubs(tine):
    tine.collect("--", "frames", "plt", 0.3)
    assert percent(under(tine.stacks(), "strlen@plt"),
                   from_entry("main", "through_plt", "strlen@plt")) == 100


@pytest.mark.parametrize("program", [
    "frames", "frames-static", "frames-O0", "frames-tables-only", "frames-pointers-only",
    "frames-neither",
    pytest.param("frames-signed", marks=pytest.mark.only("arm64")),
    pytest.param("frames-32", marks=pytest.mark.only("amd64")),
])
def test_prologues_and_epilogues(tine, program):
    tine.collect("--", program, "calls", 0.4)
    stacks = tine.stacks()
    stacks = under(stacks, "brief") | under(stacks, "tiny")
    assert seconds(stacks) > 0.1
    assert percent(stacks, from_entry("main", "realigned", "many_calls", "brief")) >= 99.5
    assert percent(stacks, has_true_callers) == 100


def test_kernel_frames_are_named_and_joined_to_the_user_stack(root):
    root.collect("--", "frames", "vfork", 0.3)
    stacks = under(root.stacks(), "kernel_clone")
    assert percent(stacks, from_entry("main", "forker")) >= 95
    assert root.quality()["unnamed_percent"] < 5


def test_a_thread_that_keeps_starting_threads(tine):
    run = tine.collect("--", "spawner", 3)
    expected = truth(run.stdout)["parent_work"]
    assert seconds(tine.stacks(), "parent_work") == pytest.approx(expected, rel=0.03)


@pytest.mark.parametrize("case", ["own-timers", "waits", "job-control", "exec-from-thread",
                                  "main-exits-first", "coroutines"])
def test_output_is_unchanged(guest, root, ordinary, case):
    alone = guest.run(f"harm {case}", status=None)
    assert alone.stdout
    ways = [(root, ()), (ordinary, ())]
    if (guest.arch, case) != ("arm64", "waits"):  # The reason why it is not the default there.
        ways.append((ordinary, PTRACE))
    for tine, knobs in ways:
        run = tine.collect(*knobs, "-q", "--", "harm", case, status=alone.returncode)
        assert run.stdout == alone.stdout


@pytest.mark.parametrize("user", [None, NOBODY], ids=["root", "ordinary"])
def test_eight_cpus_drained_on_four_threads(image, user):
    with Guest(image, cpus=8) as guest:
        guest.set(paranoid=2)
        tine = GuestTine(guest, user)
        run = tine.collect("-knob", "drain-threads=4", "-knob", "sampling-interval=40",
                           "--", "shares", 6, 8)
        stacks, expected = tine.stacks(), truth(run.stdout)
        assert tine.quality()["lost_samples"] == 0
        assert len(tine.rows("hotspots", "-group-by", "cpuid")) >= 8
    # Several CPUs run on this machine's clock, and miss ticks while it runs something else. So
    # the shares are checked, and the total is not.
    for name, spent in expected.items():
        assert percent(stacks, chain("work", name)) == pytest.approx(
            100 * spent / sum(expected.values()), abs=2)
    assert percent(under(stacks, "work"), is_whole) >= 99.5
