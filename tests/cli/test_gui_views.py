"""The numbers of the HTTP API, against samples that the test chose and against the reports."""

import csv
import io
import json
import random
from collections import Counter, namedtuple

import pytest

import made_results as m
from gui_client import exported
from harness import WORKLOADS
from made_results import MS, frame, made  # noqa: F401

Sample = namedtuple("Sample", "time weight stack thread cpu")
MODULES = {"a": "app", "b": "app", "c": "app", "d": "libx.so", "e": "libx.so"}


def random_samples(result, seed, is_even):
    """Several blocks of samples, with recursion and cut stacks. Returns them all."""
    rng, samples = random.Random(seed), []
    for _ in range(900):
        names = rng.choices("abcde", k=rng.randint(1, 5))
        frames = [frame(n, None if MODULES[n] == "app" else "/opt/libx.so", "x.c",
                        rng.randint(1, 2)) for n in names]
        count, thread, cpu = rng.randint(1, 6), rng.randrange(4), rng.randrange(3)
        weight = MS if is_even else rng.choice([MS, MS, 3 * MS])
        is_cut = rng.random() < 0.1
        stack = ("[truncated]",) * is_cut + tuple(names)
        samples += [Sample(result.now + i * weight, weight, stack, f"t{thread} (TID: {thread + 1})",
                           f"cpu_{cpu}") for i in range(count)]
        result.samples(count, frames, thread=(thread + 1, f"t{thread}"), cpu=cpu, weight=weight,
                       quality=m.NO_RULE if is_cut else m.EXACT)
    result.finish()
    return samples


def by_path(rows, column, name=None):
    """{names from the top row down: milliseconds}, less the rows that have none."""
    found, path = {}, []
    for row in rows:
        path[row["depth"]:] = [row[name or next(k for k in row if k[0].isupper())]]
        assert tuple(path) not in found
        found[tuple(path)] = round(row[column] * 1000)
    return {path: time for path, time in found.items() if time}


def tally(samples, paths_of):
    """Each sample counts once in every start of each of its paths."""
    found = Counter()
    for s in samples:
        for start in {p[:n] for p in paths_of(s) for n in range(1, len(p) + 1)}:
            found[start] += s.weight // MS
    return dict(found)


def outward(stack, at):
    return tuple(reversed(stack[:at + 1]))


SELECTIONS = [
    ({}, lambda s: True),
    ({"time_filter": "0.7:2.9"}, lambda s: 700 * MS <= s.time < 2900 * MS),
    ({"filter": ["thread!=t1", "callstack=b"], "time_filter": "0.2:"},
     lambda s: s.time >= 200 * MS and "b" in s.stack and not s.thread.startswith("t1")),
    ({"filter": "module=libx.so"}, lambda s: s.stack[-1] in "de"),
]


@pytest.mark.parametrize("is_even", [True, False])
def test_every_tree_has_the_time_of_its_samples(made, serve, is_even):  # noqa: F811
    everything = random_samples(made(), 7, is_even)
    gui = serve()
    function = gui.function("c")
    for selection, keeps in SELECTIONS:
        samples = [s for s in everything if keeps(s)]

        def tree(view, column, **more):
            return by_path(gui.rows(view, expand=0, show_as="values", **selection, **more), column)

        def places(s):
            return [at for at, name in enumerate(s.stack) if name == "c"]

        def up(s):
            return s.stack[::-1]

        for keys, path in {
            "function": up,
            "thread": lambda s: (s.thread, *up(s)),
            "module,cpu": lambda s: (MODULES[s.stack[-1]], s.cpu, *up(s)),
            "function,thread": lambda s: (s.stack[-1], s.thread, *up(s)[1:]),
        }.items():
            assert tree("bottom-up", "CPU Time", group_by=keys) == tally(
                samples, lambda s: [path(s)])
        assert tree("bottom-up", "CPU Time:cpu_1", per_cpu="true", group_by="thread") == tally(
            [s for s in samples if s.cpu == "cpu_1"], lambda s: [(s.thread, *up(s))])
        assert tree("bottom-up", "CPU Time:Total", total="true") == tally(
            samples, lambda s: [outward(s.stack, at) for at in range(len(s.stack))])
        assert tree("top-down", "CPU Time:Total", group_by="cpu") == tally(
            samples, lambda s: [("Total", s.cpu, *s.stack)])
        own = Counter()
        for s in samples:
            own[("Total", *s.stack)] += s.weight // MS
        assert tree("top-down", "CPU Time:Self") == own
        on_one = [s for s in samples if s.cpu == "cpu_1"]
        own_on_one = Counter()
        for s in on_one:
            own_on_one[("Total", *s.stack)] += s.weight // MS
        assert tree("top-down", "CPU Time:cpu_1:Self", per_cpu="true") == own_on_one
        assert tree("top-down", "CPU Time:cpu_1:Total", per_cpu="true", group_by="thread") == tally(
            on_one, lambda s: [("Total", s.thread, *s.stack)])
        assert tree("bottom-up", "CPU Time:cpu_1:Total", per_cpu="true", total="true") == tally(
            on_one, lambda s: [outward(s.stack, at) for at in range(len(s.stack))])
        for view, path in ("callers", outward), ("callees", lambda stack, at: stack[at:]):
            assert tree(view, "CPU Time:cpu_1:Total", per_cpu="true", function=function) == tally(
                on_one, lambda s: [path(s.stack, at) for at in places(s)])
        assert tree("callers", "CPU Time:Total", function=function) == tally(
            samples, lambda s: [outward(s.stack, at) for at in places(s)])
        assert tree("callees", "CPU Time:Total", function=function) == tally(
            samples, lambda s: [s.stack[at:] for at in places(s)])

        for invert, path in ("false", lambda s: s.stack), ("true", up):
            flame = gui.view("flame", invert=invert, min_share=0, search="D", **selection)
            assert by_path(flame["nodes"], "total", "name") == tally(
                samples, lambda s: [("Total", *path(s))])
            matched = [s for s in samples if any("d" in name for name in s.stack)]
            assert round(flame["matched"] * 1000) == sum(s.weight for s in matched) // MS


def test_the_views_agree_with_the_reports(made, serve, tine):  # noqa: F811
    random_samples(made(), 1, False)
    made().samples(9, "a;b").samples(4, "a;c").finish(system=3 * MS)
    gui = serve()

    def same(rows, report, names):
        theirs = {row["Function"]: row for row in report["rows"] if row["Function"] != "[Self]"}
        assert len(rows) == len(theirs) > 1
        for row in rows:
            other = theirs[row["Function"]]
            assert {n: row[n] for n in names or other} == {n: other[n] for n in names or other}

    for result in "r000hs", "r001hs":
        same(gui.rows("bottom-up", result=result), tine.json("hotspots", "-r", result), None)
    for view in "callers", "callees":
        same(gui.rows(view, function=gui.function("c"))[1:],
             tine.json(view, "-r", "r000hs", "-function", "c"), ["CPU Time:Total", "CPU Time:Self"])

    result = tine.folder / "r000hs"
    for selection in {}, {"time_filter": "1:2"}, {"filter": "module=libx.so"}:
        options = [f"-{k.replace('_', '-')}={v}" for k, v in selection.items()]
        summary = gui.view("summary", **selection)
        assert "Elapsed Time" in [item["title"] for item in summary.pop("outline")]
        del summary["notices"]
        assert summary == tine.json("summary", "-r", result, *options)
    assert gui.view("symbols")["rows"] == tine.json("symbols", "-r", result)["rows"]
    assert (gui.view("comparison", "r001hs", before="r000hs")["rows"]
            == tine.json("hotspots", "-r", "r000hs", "-r", "r001hs")["rows"])
    assert (gui.text("results/r001hs/reports/top-down", format="csv")
            == tine.run("report", "top-down", "-r", "r001hs", "-format", "csv").stdout)


def test_rows_open_sort_and_page_and_keep_their_ids(made, serve):  # noqa: F811
    result = made()
    for number in range(1, 31):
        result.samples(number, f"main;x;=f{number:02}").samples(1, f"main;y;=f{number:02}")
    result.finish()
    gui = serve()
    top = gui.rows("bottom-up")
    opened = {"open": top[1]["id"], "sort_asc": "Function"}
    rows = gui.rows("bottom-up", **opened)
    assert [row["Function"] for row in rows[27:]] == ["=f28", "=f29", "x", "y", "=f30"]
    page = gui.view("bottom-up", offset=29, limit=2, row=rows[30]["id"], **opened)
    assert (page["rows"], page["row_count"], page["row_index"]) == (rows[29:31], 32, 30)
    assert gui.view("bottom-up", row=top[4]["function"])["row_index"] == 4
    assert gui.rows("bottom-up", offset=99) == []
    assert len(gui.rows("bottom-up", search="F1")) == 10
    assert len(gui.rows("top-down", expand=50, close="0-0")) == 1
    table = list(csv.reader(io.StringIO(gui.text("results/r000hs/bottom-up", format="csv",
                                                 **opened))))
    assert [line[:2] for line in table[29:31]] == [["'=f29", "0.030000"], [" x", "0.029000"]]
    for row, kept in (rows[28], 0.030), (rows[30], 0.030):
        assert gui.view("bottom-up", filter=row["filter"])["whole"] == kept

    # A server that has opened nothing finds the row, under another filter.
    gui = serve()
    stacks = gui.view("stacks", row=rows[29]["id"], time_filter="0.1:")
    assert stacks["value"] == 0.029
    assert [f["name"] for f in stacks["stacks"][0]["frames"]] == ["=f29", "x", "main"]
    assert gui.view("stacks", row=rows[29]["id"], time_filter=":0.1")["stacks"] == []
    zoomed = gui.view("flame", invert="true", root=top[1]["id"])["nodes"]
    assert [(node["name"], node["start"]) for node in zoomed] == [
        ("Total", 0), ("=f29", 0), ("x", 0), ("main", 0), ("y", 0.029), ("main", 0.029)]


def test_rows_sort_by_the_column_of_one_cpu(made, serve):  # noqa: F811
    random_samples(made(), 3, False)
    gui = serve()
    for view, column, more in [
        ("bottom-up", "CPU Time:cpu_1", {"group_by": "thread"}),
        ("bottom-up", "CPU Time", {}),
        ("bottom-up", "CPU Time:cpu_2:Total", {"total": "true"}),
        ("top-down", "CPU Time:cpu_0:Self", {"group_by": "thread"}),
        ("top-down", "CPU Time:cpu_1:Total", {}),
        ("top-down", "CPU Time:Self", {}),
    ]:
        rows = gui.rows(view, per_cpu="true", expand=1, sort_asc=column, **more)
        last = []
        for row in rows:
            assert row[column] >= sum(last[row["depth"]:row["depth"] + 1])
            last[row["depth"]:] = [row[column]]
        assert len({row[column] for row in rows}) > 9


def test_a_search_opens_the_way_to_each_match(made, serve):  # noqa: F811
    result = made().samples(9, "main;draw;blend", thread=(1, "one"))
    result.samples(4, "main;parse;Read;copy", thread=(2, "two"))
    result.samples(2, "main;parse;lex", thread=(2, "two"), cpu=1)
    result.samples(1, "main;draw;thread_id", thread=(3, "three")).finish()
    gui = serve()

    def found(search, **more):
        return [" " * row["depth"] + row["Function Stack"] + "*" * row["is_match"]
                for row in gui.rows("top-down", search=search, **more)]

    assert found("read") == ["Total", " main", "  draw", "   thread_id*", "  parse", "   Read*"]
    assert found("read", expand=0)[-2:] == ["   Read*", "    copy"]
    assert found("read", time_filter=":0.014") == ["Total", " main", "  parse", "   Read*"]
    for per_cpu in "false", "true":
        assert found("lex", group_by="thread", per_cpu=per_cpu) == [
            "Total", " two (TID: 2)", "  main", "   parse", "    lex*"]
    assert found("three", group_by="thread") == ["Total", " three (TID: 3)*"]
    assert found("total") == ["Total"]
    assert len(gui.rows("top-down")) == 2


def test_a_comparison_takes_any_metric(made, serve):  # noqa: F811
    for faults in 3, 8:
        result = made().samples(20, "main;f")
        result.samples(faults, "main;g", event=("page-faults", 1), weight=10).finish()
    made().samples(5, "main;f").finish()
    gui = serve()
    cpu_time, other = (metric["title"] for metric in gui.view("")["metrics"])

    def changes(metric, after="r001hs", **more):
        rows = gui.view("comparison", after, before="r000hs", metric=metric, **more)["rows"]
        return [(row["Function"], row[f"{metric}:Before"], row[f"{metric}:After"]) for row in rows]

    assert changes(cpu_time) == [("f", 0.02, 0.02)]
    assert changes(other) == [("g", 30, 80)]
    assert changes(other, "r000hs") == [("g", 30, 30)]
    assert changes(cpu_time, time_filter="0.005:") == [("f", 0.015, 0.015)]
    error = gui.view("comparison", "r001hs", before="r002hs", metric=other, status=422)["error"]
    assert "page-faults" in error["cause"]


def test_a_stack_of_any_depth(made, serve):  # noqa: F811
    made().samples(2, ["main", *["f"] * 20000]).finish()
    gui = serve()
    assert gui.view("top-down", expand=1)["row_count"] == 20002
    last = gui.view("flame", invert="true")["nodes"][-1]
    assert (last["name"], last["depth"], last["total"]) == ("main", 20001, 0.002)


def test_a_differential_flame_graph_matches_a_rebuilt_program(made, serve):  # noqa: F811
    old = made(program="/opt/old").samples(10, "main;sort.constprop.0").samples(5, "main;gone")
    old.samples(1, ["main", frame("", offset=64)]).finish()
    new = made(program="/opt/new", build_id="2").samples(4, "main;sort").samples(3, "main;fresh")
    new.samples(2, ["main", frame("", offset=64)]).finish()
    flame = serve().view("flame", "r001hs", before="r000hs")
    assert [(node["total"], node["before"]) for node in flame["nodes"]] == [
        (0.009, 0.016), (0.009, 0.016), (0.004, 0.010), (0.003, 0), (0.002, None)]


def test_the_timeline_places_samples_and_marks(made, serve):  # noqa: F811
    result = made()
    result.now = MS  # A sample stands for the time before it.
    result.samples(100, "main;first", thread=(1, "one"), cpu=2)
    result.samples(300, "main;second", thread=(2, "two"), cpu=0)
    result.add("k", 250 * MS, 0, "<b>")
    result.finish()
    gui = serve()
    timeline = gui.view("timeline", bins=4, time_filter="0:0.01")
    assert timeline["overall"] == [1, 1, 1, 1]
    assert timeline["marks"] == [{"time": 0.25, "kind": "mark", "label": "<b>"}]
    assert [(lane["name"], lane["running"], lane["waiting"]) for lane in timeline["lanes"]] == [
        ("two (TID: 2)", [0, 100, 100, 100], None), ("one (TID: 1)", [100, 0, 0, 0], None)]
    lane, = gui.view("timeline", window="0.098:0.102", bins=2, offset=1)["lanes"]
    assert (lane["running"], lane["samples"]) == ([100, 0], [0.098, 0.099, 0.1])
    assert gui.view("bottom-up", filter=lane["filter"])["whole"] == lane["cpu_time"] == 0.1
    lanes = gui.view("timeline", by="cpu", bins=2)["lanes"]
    assert [lane["running"] for lane in lanes] == [[50, 100], [0, 0], [50, 0], [0, 0]]
    sample = gui.view("moment", lane=lane["id"], time=0.0503)["sample"]
    assert (sample["time"], sample["frames"][0]["name"]) == (0.05, "first")
    assert gui.view("moment", lane=lane["id"], time=0.3)["sample"] is None


def test_the_waits_of_a_real_program(tine, serve):
    tine.run("collect", "threading", "-r", "r000hs", "--", "sleep", "0.4")
    gui = serve()
    assert gui.view("")["has_waits"]
    lane, = gui.view("timeline", bins=20)["lanes"]
    middle = [i for i, share in enumerate(lane["waiting"]) if share == 100][0] + 0.5
    wait = gui.view("moment", lane=lane["id"], time=gui.view("")["duration"] * middle / 20)["wait"]
    assert wait["end"] > wait["begin"]
    report = tine.json("hotspots", "-r", "r000hs", "-group-by", "sync-obj")["rows"]
    rows = gui.rows("bottom-up", group_by="sync-obj")
    assert rows[0]["Wait Time"] == report[0]["Wait Time"] > 0.3
    waited = gui.rows("bottom-up", metric="Wait Time")[0]
    rows = exported(gui.text("results/r000hs/export.html"))["bottom-up"]["rows"]
    assert [row["is_open"] for row in rows if row["id"] == waited["id"]] == [waited["has_children"]]
    flame = gui.view("flame", metric="Wait Time")
    assert flame["whole"] == pytest.approx(sum(row["Wait Time"] for row in report))
    if tine.run("report", "critical-path", "-r", "r000hs", status=None).returncode == 0:
        on_path = tine.json("hotspots", "-r", "r000hs", "-filter", "critical-path=yes")["rows"]
        assert gui.view("flame", filter="critical-path=yes")["whole"] == pytest.approx(
            sum(row["CPU Time"] for row in on_path))
    assert gui.view("summary")["cpu_time"] == tine.json("summary", "-r", "r000hs")["cpu_time"]


def test_source_assembly_and_the_exported_page(tine, serve, build):
    tine.collect("--", build("shares.c"), 0.1, 1)
    gui = serve("r000hs", "-source-search-dir", WORKLOADS)
    assert gui.get("project")["opened"] == "r000hs"
    function = gui.function("spin")
    source = gui.view("source", function=function)
    report = ["hotspots", "-r", "r000hs", "-source-object", "function=spin"]
    theirs = tine.json(*report)["rows"]
    assert source["rows"][12:12 + len(theirs)] == theirs
    hottest = max(source["rows"], key=lambda row: row["CPU Time"])
    lines = open(hottest["Local Path"]).read().splitlines()
    assert hottest["Source"] == lines[hottest["Source Line"] - 1]
    assembly = gui.view("assembly", function=function)["rows"]
    addresses = {row["Address"] for row in assembly}
    assert any(row["Jump Target"] in addresses and row["Jump Target"] in row["Assembly"]
               for row in assembly)
    assert gui.view("source", function=function, time_filter="999:")["unavailable"]["remedy"]

    written = tine.run("export", "html", "-source-search-dir", WORKLOADS).stdout
    for html in written, gui.text("results/r000hs/export.html"):
        data = exported(html)
        assert data["sources"][function]["rows"] == source["rows"]
        assert data["flame"]["nodes"] == gui.view("flame")["nodes"]
        assert data["summary"]["cpu_time"] == data["bottom-up"]["whole"]
        assert data["top-down"]["row_count"] == len(data["top-down"]["rows"]) > 5
    data = exported(tine.run("export", "html", "-filter", "callstack=small").stdout)
    assert data["selection"] == "-filter callstack=small"
    served = exported(gui.text("results/r000hs/export.html", filter="callstack=small"))
    assert served["flame"]["nodes"] == data["flame"]["nodes"]
    assert data["flame"]["whole"] == gui.view("flame", filter="callstack=small")["whole"]


def test_empty_broken_and_growing_results(made, serve, folder):  # noqa: F811
    made().finish()
    broken = made().samples(1, "main").finish()
    (broken / "manifest.json").write_text(json.dumps({"format_version": 99}))
    with made().samples(5, "main").start() as writer:
        gui = serve()
        states = {r["name"]: r["state"] for r in gui.get("project")["results"]}
        assert states == {"r000hs": "finished", "r001hs": "unreadable", "r002hs": "live"}
        assert "is live" in gui.view("bottom-up", "r002hs")["notices"][0]
        writer.communicate(f"s 2 9000000 {MS} 1 1 0 0 1 1\n")
    assert gui.view("bottom-up", "r002hs")["whole"] == 0.007
    assert gui.view("", "r001hs", status=422)["error"]["remedy"]
    for view in "bottom-up", "top-down", "flame":
        assert "before the first sample" in gui.view(view)["notices"][0]
    assert gui.view("stacks")["stacks"] == []
    assert exported(gui.text("results/r000hs/export.html"))["sources"] == {}


def test_mistakes_get_a_cause_and_a_remedy(made, serve):  # noqa: F811
    made().samples(1, "main").finish()
    gui = serve()
    for view, parameters, status, word in [
        ("flames", {}, 404, "flame"),
        ("bottom-up", {"groupby": "thread"}, 400, "group-by"),
        ("bottom-up", {"group_by": "thred"}, 400, "thread"),
        ("bottom-up", {"filter": "function=mian"}, 400, "main"),
        ("bottom-up", {"sort_asc": "Modul3"}, 400, "Module"),
        ("bottom-up", {"limit": 10001}, 400, "10000"),
        ("bottom-up", {"open": "1-g"}, 400, "ids"),
        ("top-down", {"group_by": "module"}, 400, "thread"),
        ("callers", {"function": "main"}, 400, "ID"),
        ("flame", {"metric": "CPU Tim"}, 400, "CPU Time"),
        ("comparison", {}, 400, "before"),
        ("reports/hotspots", {"column": "?"}, 400, "columns"),
    ]:
        error = gui.view(view, status=status, **parameters)["error"]
        assert word in f"{error['cause']} {error['remedy']}"
    for view in "source", "assembly":
        for function in gui.function("main"), "123":
            answer = gui.view(view, function=function)
            assert answer["rows"] == [] and answer["unavailable"]["cause"]
    assert "modes" in gui.view("callers", function="123")["notices"][0]
