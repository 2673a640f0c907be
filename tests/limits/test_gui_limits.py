"""The caps on what the GUI shows, through its API: docs/{gui,http-api}.md."""

import csv
import io
import itertools

import pytest

from foreign_files import varint
from harness import ROOT, WORKLOADS
from made_results import MS, Made
from trace_files import INTERVALS, append, chunk

MARK, PAUSE, RESUME = range(3)
BLOCKED = 3


@pytest.fixture
def made(tine, build):
    libraries = [ROOT / f"build/release/src/{name}/libtine_{name}.a" for name in ("trace", "base")]
    writer = build(WORKLOADS / "write_trace.c", f"-I{ROOT / 'src'}", *libraries, "-lzstd", "-lz",
                   "-lm")
    return lambda name="r000hs": Made(writer, tine.folder / name)


@pytest.mark.parametrize("count", [2000, 2001])
def test_gui_marks(made, serve, count):
    """999 pauses: one of a second, and the others of a millisecond, which is less than a bin."""
    result = made().samples(5000, "main")
    for start, length in *((start, 1) for start in range(1, 1997, 2)), (3000, 1000):
        result.add("k", start * MS, PAUSE, "")
        result.add("k", (start + length) * MS, RESUME, "")
    labels = [f"mark {i}" for i in range(count - 2 * 999)]
    for label in labels:
        result.add("k", 4500 * MS, MARK, label)
    result.finish()
    gui = serve()

    def pauses(**parameters):
        marks = gui.view("timeline", **parameters)["marks"]
        assert [mark["label"] for mark in marks if mark["kind"] == "mark"] == labels
        edges = [mark for mark in marks if mark["kind"] != "mark"]
        assert [mark["kind"] for mark in edges] == ["pause", "resume"] * (len(edges) // 2)
        return [round(mark["time"] * 1000) for mark in edges[::2]]

    every = [*range(1, 1997, 2), 3000]
    assert pauses() == (every if count == 2000 else [3000])
    assert pauses(window="3.4:3.5") == (every if count == 2000 else [3000])
    assert pauses(window="0.1005:0.1065") == (every if count == 2000 else [101, 103, 105])


def test_gui_lists_every_mark_of_the_user(made, serve):
    result = made().samples(3000, "main")
    for i in range(2001):
        result.add("k", i * MS, MARK, str(i))
    result.finish()
    marks = serve().view("timeline", window="0:0.01")["marks"]
    assert [mark["label"] for mark in marks] == [str(i) for i in range(2001)]


def test_gui_samples_of_a_lane(made, serve):
    result = made().samples(2001, "main", thread=(1, "past"))
    result.samples(2000, "main", thread=(2, "within")).finish(elapsed=5000 * MS)
    gui = serve()
    past, within = gui.view("timeline")["lanes"]
    assert (past["samples"], past["cpu_time"], len(within["samples"])) == (None, 2.001, 2000)
    assert len(gui.view("timeline", window="0.0005:5")["lanes"][0]["samples"]) == 2000


def woken_waits(lengths):
    """The second thread ends each of the first's waits, which follow one another."""
    count = len(lengths)
    zeros, ones = bytes(count), b"\1" * count
    return chunk(INTERVALS, varint(count) + b"".join(map(varint, lengths)) + zeros + ones * 2
                 + bytes([BLOCKED]) * count + zeros + ones + zeros * 4 + b"\2" * count + zeros)


@pytest.mark.parametrize("count", [2000, 2001, 4001])
def test_gui_wakeups(made, serve, count):
    """The server thins its list whenever that reaches 4,000. The lengths are distinct."""
    result = made().samples(1, "main", thread=(1, "waits")).samples(1, "main", thread=(2, "wakes"))
    lengths = [1 + i * 7919 % count for i in range(count)]
    append(result.finish(elapsed=9000 * MS), woken_waits([1000 * length for length in lengths]))
    ends = zip(itertools.accumulate(lengths), lengths)
    wakeups = serve().view("timeline")["wakeups"]
    assert sorted(round(wakeup["time"] * 1e6) for wakeup in wakeups) == [
        end for end, length in ends if length > count - 2000]


def test_gui_rows_of_a_comparison(tine, serve):
    """The page asks for 5,000, and says that the CSV has all."""
    for factor in 1, 2:
        tine.run("import", "-", input="".join(f"f{i} {factor * i}\n" for i in range(1, 5002)))
    gui = serve()
    names = [f"f{i}" for i in range(5001, 0, -1)]
    rows = gui.view("comparison", "r001hs", before="r000hs", limit=5000)["rows"]
    assert [row["Function"] for row in rows] == names[:5000]
    text = gui.text("results/r001hs/comparison", before="r000hs", format="csv")
    assert [row["Function"] for row in csv.DictReader(io.StringIO(text))] == names


def test_gui_frames_of_a_stack(tine, serve):
    """The page shows 1,000 and counts the rest, so it needs them all."""
    names = [f"f{i}" for i in range(1001)]
    tine.run("import", "-", input=";".join(names) + " 1\n")
    gui = serve()
    (stack,) = gui.view("stacks", row=gui.rows("bottom-up")[0]["id"])["stacks"]
    assert [frame["name"] for frame in stack["frames"]] == names[::-1]


@pytest.mark.parametrize("count, is_open", [(16, True), (17, False)])
def test_gui_groups_that_a_search_opens(made, serve, count, is_open):
    result = made().samples(1, "main;other", thread=(99, "elsewhere"))
    for tid in range(1, count + 1):
        result.samples(1, "main;wanted", thread=(tid, "worker"))
    result.finish()
    gui = serve()
    rows = gui.rows("top-down", group_by="thread", search="wanted")
    groups = [row for row in rows if row["depth"] == 1]
    assert [(row["has_children"], row["is_open"]) for row in groups] == [(True, is_open)] * count
    assert sum(row["is_match"] for row in rows) == (count if is_open else 0)
    if not is_open:
        rows = gui.rows("top-down", group_by="thread", search="wanted", open=groups[-1]["id"])
        assert [row["Function Stack"] for row in rows if row["is_match"]] == ["wanted"]
