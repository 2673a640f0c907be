"""Each export is read by somebody else's reader, and must agree with tine's report."""

import json
import os
import random
import re
import shutil
import subprocess
import xml.etree.ElementTree as ElementTree
from collections import Counter
from time import monotonic

import pytest

from harness import ROOT, Tine, emptied, lacking, need

FORMATS = "folded flamegraph pprof speedscope firefox perfetto callgrind sqlite".split()

# In microseconds, with recursion, both markers, and names that each format has to escape.
ODD = 'std::map<a, "b">::operator& (x) \\ \'); --]]>'
KNOWN = {
    ("main", "walk", "walk", "leaf"): 400_000,
    ("main", "leaf"): 10_000,
    ("main", "walk"): 250_000,
    ("main", ODD): 125_000,
    ("main", "naïve"): 100_000,
    ("walk", "leaf"): 25_000,
    ("[truncated]", "leaf"): 75_000,
    ("[unsampled]",): 50_000,
}
KNOWN = {tuple(name.replace(";", ":") for name in stack): time for stack, time in KNOWN.items()}


def output(*command, **options):
    return subprocess.run(command, check=True, capture_output=True, text=True, **options).stdout


@pytest.fixture(scope="session")
def node_modules():
    need("node", "npm")
    prefix = ROOT / "build" / "readers"
    wanted = (ROOT / "tests" / "readers" / "package.json").read_text()
    if not (prefix / "installed").exists() or (prefix / "installed").read_text() != wanted:
        prefix.mkdir(exist_ok=True)
        (prefix / "package.json").write_text(wanted)
        install = ["npm", "install", "--ignore-scripts", "--no-audit", "--no-package-lock"]
        if subprocess.run(install, cwd=prefix, capture_output=True).returncode:
            lacking("a package of tests/readers/package.json")
        (prefix / "installed").write_text(wanted)
    return prefix / "node_modules"


@pytest.fixture(scope="module")
def results(stage, release_program):
    """A real run with threads and inlining, and a result whose stacks are known."""
    tine = Tine(release_program, emptied(stage / "exports"))
    tine.collect("-r", "real", ROOT / "build" / "release" / "samples" / "matrix", "threaded")
    text = "".join(f"{';'.join(stack)} {time}\n" for stack, time in KNOWN.items())
    tine.run("import", "-", "-r", "known", input=text)
    return stage / "exports"


class Case:
    """A result and a filter, with the microseconds that an export of them must show."""

    def __init__(self, tine, options):
        self.tine, self.options = tine, options
        self.own = Counter()
        for row in tine.rows("hotspots", *options):
            self.own[row["Function"]] += float(row["CPU Time"]) * 1e6
        self.stacks = tine.stacks(*options)
        assert sum(self.own.values()) > 10_000

    def export(self, format, name="exported"):
        self.tine.run("export", format, "-o", name, *self.options)
        return self.tine.folder / name

    def check_own(self, found):
        found = {name: time for name, time in found.items() if time}
        assert found == pytest.approx(dict(self.own), abs=2 + len(self.stacks))

    def check_totals(self, found):
        totals = Counter()
        for stack, time in self.stacks.items():
            totals.update(dict.fromkeys(stack, time))
        assert found == pytest.approx(dict(totals), abs=2 + len(self.stacks))

    def check_stacks(self, found):
        found = {stack: time for stack, time in found.items() if time > 0.5 or stack in self.stacks}
        assert found == pytest.approx(self.stacks, abs=2)


@pytest.fixture(params=["real", "known", "known -filter function!=walk"])
def case(request, tine, results):
    name, *options = request.param.split()
    return Case(tine, ["-r", results / name, *options])


def speedscope(node_modules, path, unit):
    script = ROOT / "tests" / "readers" / "speedscope.js"
    stacks = Counter()
    for profile in json.loads(output("node", script, node_modules, path)).values():
        stacks.update({tuple(stack.split(";")): time * unit for stack, time in profile.items()})
    return stacks


def test_folded_gives_back_the_known_stacks(tine, results):
    assert tine.stacks("-r", results / "known") == KNOWN


def test_folded(case, node_modules):
    own = Counter()
    for stack, time in speedscope(node_modules, case.export("folded", "a.txt"), 1).items():
        own[stack[-1]] += time
    case.check_own(own)


def test_folded_starts_with_the_groups(tine, results):
    grouped = tine.stacks("-r", results / "real", "-group-by", "process", "-group-by", "thread")
    threads = tine.rows("hotspots", "-r", results / "real", "-group-by", "thread")
    grouped.pop(("[unsampled]",), None)
    assert {stack[1] for stack in grouped} == {r["Thread"] for r in threads} - {"[unsampled]"}
    assert all(stack[0].startswith("matrix") for stack in grouped)


def test_speedscope(case, node_modules):
    case.check_stacks(speedscope(node_modules, case.export("speedscope"), 1e-3))


def test_perfetto(case, node_modules):
    path = case.export("perfetto", "trace.json")
    case.check_stacks(speedscope(node_modules, path, 1))
    last = {}
    for event in json.loads(path.read_text())["traceEvents"]:
        if event["ph"] in "BE":
            assert event["ts"] >= last.get(event["tid"], 0)
            last[event["tid"]] = event["ts"]


def test_firefox(case, node_modules, folder):
    settings = {"PROFILER_CLI_SESSION_DIR": str(folder / "s"), "PROFILER_CLI_NO_SYMBOLICATE": "1"}

    def profiler(*words):
        command = [node_modules / ".bin" / "profiler-cli", *words, "--session", "test"]
        return subprocess.run(command, env=os.environ | settings, capture_output=True, text=True)

    def functions_of(thread):
        """On a busy machine `load` gives up on its daemon, which goes on to load all the same."""
        words = "thread", "functions", "--thread", f"t-{thread}", "--limit", "0", "--json"
        deadline = monotonic() + 60
        while (done := profiler(*words)).returncode:
            assert monotonic() < deadline, done.stderr
        return json.loads(done.stdout)["functions"]

    path = case.export("firefox", "profile.json")
    own, totals = Counter(), Counter()
    profiler("load", path)
    try:
        for thread in range(len(json.loads(path.read_text())["threads"])):
            for function in functions_of(thread):
                own[function["name"]] += function["selfSamples"] * 1000
                totals[function["name"]] += function["totalSamples"] * 1000
    finally:
        profiler("stop")
    case.check_own(own)
    case.check_totals(totals)


def test_pprof(case):
    need("go")
    flags = ["-top", "-unit=ns", "-nodefraction=0", "-nodecount=10000", "-symbolize=none"]
    own, totals = Counter(), Counter()
    for line in output("go", "tool", "pprof", *flags, case.export("pprof")).splitlines():
        if row := re.match(r" *(\d+)(?:ns)? +\S+% +\S+% +(\d+)ns +\S+% +(.*)", line):
            name = re.sub(r" \((partial-)?inline\)$", "", row[3])
            own[name] += int(row[1]) / 1000
            totals[name] += int(row[2]) / 1000
    case.check_own(own)
    case.check_totals(totals)


def test_callgrind(case):
    need("callgrind_annotate")

    def annotate(inclusive):
        flags = ["--threshold=100", "--auto=no", "--show-percs=no", f"--inclusive={inclusive}"]
        text = output("callgrind_annotate", *flags, case.export("callgrind"), cwd="/proc")
        costs = Counter()
        for cost, name in re.findall(r"(?m)^ *([\d,]+)  [^:\n]*:(.*?)(?: \[[^[]*\])?$", text):
            costs[name] += int(cost.replace(",", "")) / 1000
        costs.pop("[all]", None)
        return costs

    case.check_own(annotate("no"))
    case.check_totals(annotate("yes"))


def test_sqlite(case):
    need("sqlite3")
    path = case.export("sqlite")
    assert output("sqlite3", path, "PRAGMA integrity_check; PRAGMA foreign_key_check") == "ok\n"
    own = Counter()
    for row in json.loads(output("sqlite3", "-json", path, "SELECT * FROM hotspots")):
        own[row["function"]] += row["weight"] / 1000
    case.check_own(own)
    query = """
        WITH RECURSIVE up(caller, text, weight) AS (
            SELECT stack, '', weight FROM samples UNION ALL
            SELECT stacks.caller, ';' || name || text, weight FROM up
            JOIN stacks ON stacks.id = up.caller JOIN frames ON frames.id = frame
            JOIN functions ON functions.id = function)
        SELECT text, sum(weight) AS weight FROM up WHERE caller IS NULL GROUP BY text"""
    rows = json.loads(output("sqlite3", "-json", path, query))
    case.check_stacks({tuple(row["text"].split(";")[1:]): row["weight"] / 1000 for row in rows})


def test_flamegraph(case):
    """Reads the picture itself: a frame's caller is the box under it."""
    boxes = []
    for title, box, _ in ElementTree.parse(case.export("svg")).findall("{*}g"):
        name, time = re.fullmatch(r"(.*) \((\d+) us, [\d.]+%\)", title.text).groups()
        boxes.append((name, int(time), *(float(box.get(key)) for key in ("x", "y", "width"))))
    whole = sum(case.own.values())
    stacks = {}
    for name, time, x, y, width in boxes:
        assert width / 1200 == pytest.approx(time / whole, abs=1e-3)
        under = [b for b in boxes if b[3] > y and b[2] <= x + width / 2 < b[2] + b[4]]
        stack = (*(b[0] for b in sorted(under, key=lambda b: -b[3])), name)[1:]
        stacks[stack] = time
        expected = sum(t for s, t in case.stacks.items() if s[: len(stack)] == stack)
        assert time == pytest.approx(expected, abs=2)
    assert max(case.stacks, key=case.stacks.get) in stacks


@pytest.mark.parametrize("format", ["folded", "pprof"])
def test_export_then_import_keeps_the_stacks(case, format):
    case.tine.run("import", case.export(format), "-r", "back")
    case.check_stacks(case.tine.stacks("-r", "back"))


@pytest.mark.parametrize("seed", range(3))
def test_random_stacks_survive_any_round_of_formats(tine, seed):
    pick = random.Random(seed)
    letters = 'ab :<>()#"\'\\%[]=,.1é漢'
    names = [f"{pick.choice('f_:(')}{''.join(pick.choices(letters, k=6))}{i}" for i in range(40)]
    stacks = Counter()
    for _ in range(300):
        start = pick.choice([(), ("[truncated]",), *stacks])[: pick.randrange(30)]
        stacks[(*start, *pick.choices(names, k=pick.randint(1, 4)))] += pick.randint(1, 10**10)
    tine.run("import", "-", input="".join(f"{';'.join(s)} {t}\n" for s, t in stacks.items()))
    for format in pick.sample(["folded", "pprof"] * 2, 3):
        tine.run("export", format, "-o", "out")
        tine.run("import", "out")
    assert tine.stacks() == stacks


def test_pprof_keeps_modules_lines_threads_and_counts_too(tine, results):
    tine.run("export", "pprof", "-r", results / "real", "-o", "a.pb.gz")
    tine.run("import", "a.pb.gz", "-r", "back")
    view = ["-group-by", "thread,module,function,source-line", "-show-as", "samples"]
    titles = "Thread", "Module", "Function", "Source Line", "CPU Time"
    tables = [
        sorted([row[title] for title in titles] for row in rows)
        for rows in (tine.rows("hotspots", "-r", r, *view) for r in (results / "real", "back"))
    ]
    assert tables[0] == tables[1]


@pytest.mark.parametrize("format", FORMATS)
def test_bad_bytes_and_deep_stacks_leave_every_format_valid(tine, folder, format):
    deep = b";".join(b"f%d" % (i % 7) for i in range(100_000))
    (folder / "odd").write_bytes(b"main;a\xad\x1b[2J\xef\xbf\xbf 5\n" + deep + b" 7\n")
    tine.run("import", "odd")
    tine.run("export", format, "-o", "out")
    if format == "flamegraph":
        assert len(ElementTree.parse(folder / "out").findall("{*}g")) == 100_003
    if format in ("speedscope", "firefox", "perfetto"):
        assert json.loads((folder / "out").read_text())
    if format != "pprof":
        assert b"a\\xAD\\x1B[2J" in (folder / "out").read_bytes().replace(b"\\\\", b"\\")
    else:
        tine.run("import", "out")
        assert sorted(map(len, tine.stacks())) == [2, 100_000]


@pytest.mark.parametrize("format", FORMATS)
def test_a_selection_of_nothing_exports(tine, results, folder, format):
    done = tine.run("export", format, "-r", results / "real", "-time-filter", "90:91", "-o", "out")
    if format in ("speedscope", "firefox", "perfetto"):
        assert "multiply" not in str(json.loads((folder / "out").read_text()))
    assert b"multiply_tile" not in (folder / "out").read_bytes() and "no samples" in done.stderr


def test_a_refused_export_leaves_the_file_alone(tine, results, folder):
    (folder / "out").write_text("precious")
    shutil.copytree(results / "known", folder / "r000hs")
    for mistake in "-filter function=laef", "-event cycles", "-group-by source-line":
        tine.run("export", "folded", "-o", "out", *mistake.split(), status=2)
    tine.run("export", "pprof", "-o", "out", "-group-by", "thread", status=2)
    assert (folder / "out").read_text() == "precious"
