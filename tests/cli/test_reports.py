"""What each report says about a result whose samples are known."""

import re

import pytest

from made_results import LIBC, MS, TOO_LARGE, frame, made, milliseconds  # noqa: F401

TAIL = "Module,Function (Full),Source File,Start Address"
KINDS = ("", ":Effective Time", ":Spin Time", ":Overhead Time")
WORKER = {"thread": (101, "worker"), "cpu": 1}
CHILD = {"thread": (200, "child"), "process": (200, "child", "c0ffee"), "cpu": 2}


@pytest.fixture
def known(made):  # noqa: F811
    """1,000 ms, of which 50 are unsampled."""
    result = made()
    result.samples(400, ["main", "parse", frame("scan", file="/src/scan.c", line=10)])
    result.samples(100, ["main", "render", frame("scan", file="/src/scan.c", line=12)], **WORKER)
    result.samples(200, "main;walk;walk;walk", **WORKER)
    library = [frame("qsort", LIBC), frame("merge", LIBC)]
    result.samples(150, ["main", "render", *library], **CHILD)
    result.samples(70, ["main", "render", *library, frame("fault", "vmlinux")], **CHILD)
    result.samples(30, "walk;lost", quality=TOO_LARGE)
    return result.finish(system=50 * MS)


def header(tine, *arguments):
    return tine.run("report", *arguments, "-format", "csv").stdout.splitlines()[0]


def test_headers_are_vtunes(tine, known):
    plain = ",".join(f"CPU Time{kind}" for kind in KINDS)
    tree = ",".join(f"CPU Time{kind}:{part}" for part in ("Total", "Self") for kind in KINDS)
    assert header(tine, "hotspots") == f"Function,{plain},{TAIL}"
    assert header(tine, "top-down") == f"Function Stack,{tree},{TAIL}"
    assert header(tine, "callstacks") == f"Function,Function Stack,CPU Time,{TAIL}"
    assert header(tine, "summary") == "Hierarchy Level,Metric Name,Metric Value"
    graph = "% CPU Time:Total,CPU Time:Self,CPU Time:Children"
    assert header(tine, "gprof-cc") == f"Index,{graph},Name,Index"


def test_hotspots_rank_self_time_and_invent_no_spin_time(tine, known):
    rows = tine.rows("hotspots")
    assert list(milliseconds(rows, "Function").items()) == [
        ("scan", 500),
        ("walk", 200),
        ("merge", 150),
        ("fault", 70),
        ("[unsampled]", 50),
        ("lost", 30),
    ]
    assert {row[f"CPU Time{kind}"] for row in rows for kind in KINDS[1:]} == {""}
    first = tine.json("hotspots")["rows"][0]
    assert (first["CPU Time"], first["CPU Time:Spin Time"]) == (0.5, None)
    assert (first["% of CPU Time"], first["Sample Count"]) == (50, 500)
    assert "Spin" not in tine.run("report", "hotspots").stdout
    assert "n/a" in tine.run("report", "hotspots", "-column", "spin").stdout


@pytest.mark.parametrize(
    "key, column, expected",
    [
        ("container", "Container", {"[Host]": 730, "c0ffee": 220}),
        ("process", "Process", {"app": 730, "child": 220}),
        ("process-id", "PID", {"100": 730, "200": 220}),
        ("thread-id", "TID", {"100": 430, "101": 300, "200": 220}),
        ("cpuid", "Logical Core", {"cpu_0": 430, "cpu_1": 300, "cpu_2": 220}),
        ("package", "Package", {"package_0": 730, "package_1": 220}),
        ("module", "Module", {"app": 730, "libc.so.6": 150, "vmlinux": 70}),
        ("source-file", "Source File", {"scan.c": 500, "[Unknown]": 450}),
        ("source-line", "Source Line", {"10": 400, "12": 100, "[Unknown]": 450}),
    ],
)
def test_grouping_by_one_key(tine, known, key, column, expected):
    rows = tine.rows("hotspots", "-group-by", key)
    assert milliseconds(rows, column) == {**expected, "[unsampled]": 50}


def test_a_chain_of_keys_comes_first_in_its_order(tine, known):
    rows = tine.rows("hotspots", "-group-by", "thread,module", "-group-by", "function")
    assert list(rows[0])[:4] == ["Thread", "Module", "Function", "CPU Time"]
    found = milliseconds(rows, "Thread", "Function")
    assert (found["app (TID: 100)", "scan"], found["worker (TID: 101)", "scan"]) == (400, 100)
    cores = milliseconds(tine.rows("hotspots", "-group-by", "core"), "Package", "Physical Core")
    assert (cores["package_0", "core_0"], cores["package_1", "core_0"]) == (430, 220)
    stacks = milliseconds(tine.rows("hotspots", "-group-by", "callstack"), "Call Stack")
    assert (stacks["main;walk;walk;walk"], stacks["[truncated];walk;lost"]) == (200, 30)


def test_any_view_splits_by_cpu(tine, known):
    scan = tine.rows("hotspots", "-per-cpu")[0]
    assert [float(scan[f"CPU Time:cpu_{cpu}"]) for cpu in range(3)] == [0.4, 0.1, 0]
    root = tine.rows("top-down", "-per-cpu", "-show-as", "values")[0]
    assert [float(root[f"CPU Time:{cpu}:Total"]) for cpu in ("cpu_2", "[Unknown]")] == [0.22, 0.05]
    assert float(tine.rows("callstacks", "-per-cpu")[0]["CPU Time:cpu_1"]) == 0.1


@pytest.mark.parametrize(
    "options, total, leaves_out",
    [
        (["-filter", "function=scan"], 500, False),
        (["-filter", "function!=scan"], 500, False),
        (["-filter", "function=scan", "-filter", "function=walk"], 700, False),
        (["-filter", "function=scan", "-filter", "thread=worker"], 100, False),
        (["-filter", "module!=libc.so.6", "-filter", "module!=vmlinux"], 780, False),
        (["-filter", "callstack=render"], 320, False),
        (["-filter", "callstack=render;qsort"], 220, False),
        (["-filter", "source-line=scan.c:12"], 100, False),
        (["-filter", "process=200"], 220, True),
        (["-filter", "process!=200"], 780, False),
        (["-filter", "cpu=0"], 430, True),
        (["-filter", "cpu!=0"], 570, False),
        (["-filter", "cpu!=0", "-filter", "cpu!=[unsampled]"], 520, True),
        (["-time-filter", "0.3:0.55"], 250, True),
        (["-time-filter", "0.9:"], 50, True),
    ],
)
def test_filters(tine, known, options, total, leaves_out):
    done = tine.run("report", "hotspots", "-format", "csv", *options)
    times = [float(line.split(",")[1]) for line in done.stdout.splitlines()[1:]]
    assert sum(times) == pytest.approx(total / 1000)
    assert ("[unsampled] CPU time is left out" in done.stderr) == leaves_out


def test_columns_sorts_and_limits(tine, known):
    def functions(*options):
        return [row["Function"] for row in tine.rows("hotspots", *options)]

    assert header(tine, "hotspots", "-column", "module,cpu time:self") == "Function,CPU Time,Module"
    assert functions("-limit", "2") == ["scan", "walk"]
    assert functions("-sort-asc", "CPU Time", "-limit", "2") == ["lost", "[unsampled]"]
    assert functions("-S", "module", "-s", "function")[:4] == ["fault", "merge", "lost", "scan"]
    assert functions("-cumulative-threshold-percent", "70") == ["scan", "walk"]
    assert functions("-cumulative-threshold-percent", "70.1") == ["scan", "walk", "merge"]
    assert tine.rows("hotspots", "-show-as", "samples")[0]["CPU Time"] == "500"
    assert tine.rows("hotspots", "-show-as", "percent")[0]["CPU Time"] == "50.0"


def tree(tine, *options):
    rows = tine.rows("top-down", *options)
    return [(row["Function Stack"], float(row["CPU Time:Total"])) for row in rows]


def test_top_down(tine, known):
    assert tree(tine) == [
        ("Total", 100),
        (" main", 92),
        ("  parse", 40),
        ("   scan", 40),
        ("  render", 32),
        ("   qsort", 22),
        ("    merge", 22),
        ("     fault", 7),
        ("   scan", 10),
        ("  walk", 20),
        ("   walk", 20),
        ("    walk", 20),
        (" [unsampled]", 5),
        (" [truncated]", 3),
        ("  walk", 3),
        ("   lost", 3),
    ]
    lightest = [name for name, _ in tree(tine, "-sort-asc", "CPU Time:Total")]
    assert lightest[1:7] == [" [truncated]", "  walk", "   lost", " [unsampled]", " main", "  walk"]
    assert tree(tine, "-cumulative-threshold-percent", "30") == tree(tine)[:4]
    assert tree(tine, "-group-by", "process")[:3] == [("Total", 100), (" app", 73), ("  main", 70)]
    modules = tree(tine, "-group-by", "module")
    assert modules[1:4] == [(" app", 92), ("  libc.so.6", 22), ("   vmlinux", 7)]


def test_callstacks_give_each_stack_its_time_once(tine, known):
    rows = tine.rows("callstacks", "-limit", "1")
    assert [(r["Function"], r["Function Stack"], float(r["CPU Time"])) for r in rows] == [
        ("scan", "", 0.5),
        ("", "parse", 0.4),
        ("", "main", 0),
        ("", "render", 0.1),
        ("", "main", 0),
    ]
    cut = tine.rows("callstacks", "-filter", "function=lost")
    assert [row["Function Stack"] for row in cut] == ["", "walk", "[truncated]"]


def test_recursion_counts_once_in_a_total(tine, known):
    rows = tine.rows("hotspots", "-column", "CPU Time:Total")
    totals = milliseconds(rows, "Function", column="CPU Time:Total")
    assert (totals["walk"], totals["main"], totals["render"]) == (230, 920, 320)


def test_callers_and_callees(tine, known):
    def neighbours(report, function):
        rows = tine.rows(report, "-function", function)
        return milliseconds(rows, "Function", column="CPU Time:Total")

    assert neighbours("callers", "scan") == {"parse": 400, "render": 100}
    assert neighbours("callers", "walk") == {"main": 200, "walk": 200, "[truncated]": 30}
    assert neighbours("callees", "render") == {"qsort": 220, "scan": 100, "[Self]": 0}
    assert "no caller" in tine.run("report", "callers", "-function", "main").stderr


def test_gprof_cc_has_the_layout_that_gprof2dot_reads(tine, known):
    body, footer = tine.run("report", "gprof-cc").stdout.split("\nIndex by function name\n")
    assert re.search(r"^Index\s+Function$", footer, re.M)
    entries = re.split(r"^ +\n", body.split("\n", 2)[2], flags=re.M)
    assert entries.pop() == ""
    number = r"(\d+\.\d+)"
    found = {}
    for entry in entries:
        own = re.search(rf"^\[(\d+)\] +{number} +{number} +{number} +(\S+) +\[\1\]$", entry, re.M)
        callers, callees = (
            re.findall(rf"^ +{number} +{number} +(\S+) +\[\d+\]$", part, re.M)
            for part in (entry[:own.start()], entry[own.end():])
        )
        found[own[5]] = (tuple(map(float, own.groups()[1:4])), callers, callees)
    assert found["render"] == (
        (32, 0, 0.32),
        [("0.000", "0.320", "main")],
        [("0.000", "0.220", "qsort"), ("0.100", "0.000", "scan")],
    )
    assert found["walk"][0] == (23, 0.2, 0.03)


def test_call_stack_modes_charge_system_time_to_its_caller(tine, known):
    def hot(mode):
        return milliseconds(tine.rows("hotspots", "-call-stack-mode", mode), "Function")

    rest = {"scan": 500, "walk": 200, "[unsampled]": 50, "lost": 30}
    assert hot("user-only") == {**rest, "render": 220}
    assert hot("user-plus-one") == {**rest, "qsort": 220}


def test_several_events_are_columns_in_their_own_units(tine, made):  # noqa: F811
    result = made(event=("cycles", 1)).samples(3, "main;a", weight=1000)
    result.samples(2, "main;b", weight=10, event=("cache-misses", 1))
    result.samples(1, "main;a", weight=4096, event=("alloc_space", 2)).finish(user=0)
    columns = ["Hardware Event Count:cycles", "Hardware Event Count:cache-misses", "alloc_space"]
    for report in ("hotspots", "hw-events"):
        counts = [[row[column] for column in columns] for row in tine.rows(report)]
        assert counts == [["3000", "0", "4096"], ["0", "20", "0"]]
    assert "Hardware Event Count:cycles: 3,000" in tine.run("report", "summary").stdout


@pytest.mark.parametrize(
    "arguments, words",
    [
        (["hotspot"], "'hotspots'"),
        (["hotspots", "-group-by", "fuction"], "'function'"),
        (["hotspots", "-filter", "modul=app"], "'module'"),
        (["hotspots", "-filter", "function=scna"], "'scan'"),
        (["hotspots", "-filter", "callstack=main;rendr"], "'render'"),
        (["hotspots", "-filter", "scan"], "KEY=VALUE"),
        (["hotspots", "-column", "Modlue"], "'Module'"),
        (["hotspots", "-sort-desc", "CPU Tiem"], "'CPU Time'"),
        (["hotspots", "-time-filter", "5:2"], "BEGIN:END"),
        (["hotspots", "-csv-delimiter", "pipe"], "semicolon"),
        (["callers", "-function", "wlak"], "'walk'"),
        (["callees"], "-function NAME"),
        (["summary", "-group-by", "thread"], "hotspots, callstacks"),
        (["summary", "-report-knob", "show-isues=false"], "'show-issues'"),
    ],
)
def test_a_mistake_gets_the_nearest_choice_and_spares_the_output(tine, known, arguments, words):
    kept = tine.folder / "kept.txt"
    kept.write_text("earlier")
    assert words in tine.run("report", *arguments, "-report-output", kept, status=2).stderr
    assert kept.read_text() == "earlier"


def test_a_question_mark_lists_the_choices(tine, known):
    assert "source-line" in tine.run("report", "hotspots", "-group-by=?").stdout
    assert "CPU Time:Total" in tine.run("report", "hotspots", "-column=?").stdout.splitlines()
    assert "libc.so.6" in tine.run("report", "top-down", "-filter", "module=?").stdout


def test_an_empty_report_says_why(tine, known):
    assert "callstack=NAME" in tine.run("report", "hotspots", "-filter", "function=main").stderr
    assert "excludes nothing" in tine.run("report", "hotspots", "-filter", "module!=lib").stderr
    assert "-report hotspots" in tine.run("report", "hw-events", status=1).stderr


def test_a_stack_of_100000_frames(tine, made):  # noqa: F811
    made().samples(5, ["main"] + ["ping", "pong"] * 50_000).finish()
    assert tine.json("top-down", "-column", "CPU Time:Self")["rows"][-1]["Depth"] == 100_001
    assert len(tine.rows("callstacks", "-S", "CPU Time", "-column", "CPU Time")) == 100_001
    assert len(tine.rows("callers", "-function", "ping")) == 2
    last = tine.run("report", "top-down", "-report-width", "80").stdout.splitlines()[-1]
    assert "[100001] pong" in last and len(last) <= 80
