"""Stacks are whole and right, however the program was built and whatever is on them."""

import pytest

from harness import need
from profiles import TRUNCATED, chain, is_whole, need_root, percent, seconds, under

NO_TABLES = ("-fno-asynchronous-unwind-tables", "-fno-unwind-tables", "-g0")
CALLS = ("main", "realigned", "many_calls")

BUILDS = {
    **{f"{linker}{flag}": (f"-fuse-ld={linker}", flag)
       for linker in ("bfd", "gold", "lld", "mold") for flag in ("-pie", "-no-pie")},
    "static": ("-static",),
    "static-pie": ("-static-pie",),
    "O0": ("-O0",),
    "debug-frame": ("-fno-asynchronous-unwind-tables", "-fno-unwind-tables", "-gz"),
    "frame-pointers-only": (*NO_TABLES, "-fno-omit-frame-pointer"),
    "O0-frame-pointers-only": (*NO_TABLES, "-O0"),
    "neither": NO_TABLES,
    "32-bit": ("-m32",),
    "32-bit-static": ("-m32", "-static"),
    "32-bit-frame-pointers-only": ("-m32", *NO_TABLES, "-fno-omit-frame-pointer"),
}


def has_true_callers(stack):
    """In `frames calls`, each function has exactly one caller."""
    order = (*CALLS, "brief", "tiny")
    ours = tuple(frame for frame in stack if frame in order)
    return ours == order[:len(ours)]


@pytest.mark.parametrize("flags", BUILDS.values(), ids=BUILDS)
def test_prologues_and_epilogues_in_every_build(tine, build, flags):
    need("ld.lld", "mold")
    tine.collect("-knob", "sampling-interval=0.5", "--", build("frames.c", *flags), "calls", 0.3)
    stacks = under(tine.stacks(), "brief") | under(tine.stacks(), "tiny")
    assert seconds(stacks) > 0.1
    assert percent(stacks, lambda stack: stack[0] == "_start") >= 99.5
    assert percent(stacks, has_true_callers) == 100


@pytest.mark.parametrize("linker", ["bfd", "lld", "mold"])
def test_plt_stubs(tine, build, linker):
    need("ld.lld", "mold")
    tine.collect("--", build("frames.c", f"-fuse-ld={linker}"), "plt", 0.5)
    in_stubs = {stack: w for stack, w in tine.stacks().items() if "@plt" in stack[-1]}
    assert percent(in_stubs, lambda stack: stack[-3:-1] == ("main", "through_plt")) == 100
    assert percent(in_stubs, is_whole) == 100


@pytest.mark.parametrize("bits", ["-m64", "-m32"])
@pytest.mark.parametrize("kind", ["signal", "siginfo", "altstack"])
def test_signal_frames(fast_tine, build, collector, kind, bits):
    collector.collect(fast_tine, "--", build("frames.c", bits), kind, 0.4)
    stacks = under(fast_tine.stacks(), "hot")
    assert percent(stacks, chain("handler", "hot")) == 100
    assert percent(stacks, lambda s: is_whole(s) and chain("main", "interrupted")(s)) >= 95


@pytest.mark.parametrize("bits", ["-m64", "-m32"])
def test_the_vdso_is_named_and_unwound(fast_tine, build, user, bits):
    fast_tine.as_user(user).collect("--", build("frames.c", bits), "vdso", 1.5)
    stacks = fast_tine.stacks()
    assert percent(stacks, is_whole) >= 99
    assert percent(stacks, chain("main", "often")) == pytest.approx(75, abs=3)
    rows = fast_tine.rows("hotspots")
    assert sum(float(row["CPU Time"]) for row in rows if row["Module"] == "[vdso]") > 0.1


def test_a_loop_of_vfork_and_exec(fast_tine, build):
    need_root()
    fast_tine.collect("--", build("frames.c"), "vfork", 0.5)
    in_vfork = {s: w for s, w in fast_tine.stacks().items() if any(f.endswith("vfork") for f in s)}
    assert percent(in_vfork, lambda s: is_whole(s) and chain("main", "forker")(s)) >= 95


def test_a_stack_with_an_untouched_page(fast_tine, build, collector):
    collector.collect(fast_tine, "--", build("frames.c"), "untouched", 1)
    assert percent(under(fast_tine.stacks(), "hot"), is_whole) >= 99


@pytest.mark.parametrize("depth", [10, 100, 1000])
def test_deep_stacks_reach_the_entry_point(fast_tine, build, collector, depth):
    collector.collect(fast_tine, "--", build("deep.c"), 1.5 if depth == 1000 else 0.5, depth)
    stacks = under(fast_tine.stacks(), "leaf_a")
    right = chain("main", "root_a", *["descend"] * depth, "leaf_a")
    assert percent(stacks, lambda stack: stack[0] == "_start" and right(stack)) >= 99.5


def has_wrong_root(stack):
    return ("root_a" in stack and "leaf_b" in stack) or ("root_b" in stack and "leaf_a" in stack)


# Rounds of about a nanosecond: under root_a, under root_b, and in main.
@pytest.mark.parametrize("turns", [
    (20_000, 20_000, 0),
    (200_000, 6_000, 0),
    (480_000, 480_000, 0),
    (20_000, 20_000, 200_000),
    (5_000_000, 5_000_000, 0),
    (40_000_000, 40_000_000, 0),
], ids=str)
def test_alternating_roots_give_no_wrong_callers(fast_tine, build, user, turns):
    fast_tine.as_user(user).collect("--", build("deep.c"), 1.5, 1000, *turns)
    stacks = fast_tine.stacks()
    assert percent(stacks, has_wrong_root) < 0.5
    assert percent(under(stacks, "descend"), lambda s: s[0] in (TRUNCATED, "_start")) == 100


def test_slowly_alternating_roots_are_still_stitched(fast_tine, build, user):
    fast_tine.as_user(user).collect("--", build("deep.c"), 2, 1000, 200_000_000, 200_000_000)
    assert percent(fast_tine.stacks(), is_whole) >= 90


def test_a_small_copy_is_made_up_by_stitching(fast_tine, build, user):
    fast_tine.as_user(user).collect("-knob", "stack-size=1024", "--", build("deep.c"), 1, 100)
    assert fast_tine.json("summary")["data_quality"]["stitched_percent"] > 95


def test_without_stacks_only_the_sampled_function_is_kept(tine, build, collector):
    collector.collect(tine, "-knob", "enable-stack-collection=false", "--", build("deep.c"), 0.3)
    stacks = tine.stacks()
    assert percent(stacks, lambda stack: "leaf_a" in stack) > 50
    assert percent(stacks, lambda stack: "root_a" in stack and "descend" in stack) == 0


def test_kernel_frames_where_permitted(fast_tine, user):
    fast_tine.as_user(user).collect(
        "--", "dd", "if=/dev/urandom", "of=/dev/null", "bs=1M", "count=200")
    stacks = fast_tine.stacks()
    if user is None and fast_tine.json("summary")["data_quality"]["unsampled_time"] < 0.05:
        assert percent(stacks, lambda s: is_whole(s) and "vfs_read" in s) > 90
    else:
        assert stacks[("[unsampled]",)] > 0.9 * sum(stacks.values())
