"""Comparisons of results whose samples are known. tests/profile has the gate's error rates."""

import csv
import io

import pytest

from made_results import MS, frame, made, milliseconds  # noqa: F401

DIFFERENCE = "CPU Time:Difference"


@pytest.fixture
def run_of(made):  # noqa: F811
    def make(hot, warm=2000, **options):
        result = made(**options).samples(hot, "main;hot").samples(warm, "main;warm")
        return result.finish(system=20 * MS).name

    return make


def verdicts(tine, *arguments, status=0):
    text = tine.run("compare", *arguments, "-format", "csv", status=status).stdout
    return {row["Function"]: row["Verdict"] for row in csv.DictReader(io.StringIO(text))}


def test_each_difference_says_whether_it_exceeds_sampling_error(tine, run_of):
    rows = tine.rows("hotspots", "-r", run_of(3000), "-r", run_of(3600, 1950))
    differences = milliseconds(rows, "Function", column=DIFFERENCE)
    assert differences == {"hot": 600, "warm": -50, "[unsampled]": 0}
    assert [row["Exceeds Sampling Error"] for row in rows] == ["yes", "no", ""]
    assert float(rows[0]["Change"]) == 20
    assert float(rows[0]["Sampling Error"]) == pytest.approx(1.96 * 6600**0.5 / 1000, rel=0.001)


def test_rows_match_across_a_rebuild_under_another_name(tine, made):  # noqa: F811
    def make(program, build_id, tid, scale, clone, library):
        result = made(program=program, build_id=build_id)
        where = {"thread": (tid, "worker"), "process": (tid, program.split("/")[-1], "")}
        result.samples(100 * scale, ["main", frame("hot" + clone, offset=tid)], **where)
        result.samples(10 * scale, ["main", frame("", offset=2 * tid)], **where)
        result.samples(scale, ["main", frame("inflate", library)], **where)
        return result.finish().name

    old = make("/old/app-1", "a", 500, 1, "", "/lib/libz.so.1.2")
    new = make("/new/app-2", "b", 900, 2, ".constprop.0.isra.1", "/lib/libz.so.1.3")

    def differences(key, column):
        rows = tine.rows("hotspots", "-r", old, "-r", new, "-group-by", key)
        return milliseconds(rows, column, column=DIFFERENCE)

    assert differences("function", "Function") == {"hot": 100, "[Unnamed code]": 10, "inflate": 1}
    assert differences("module", "Module") == {"app-2": 110, "libz.so.1.3": 1}
    assert differences("thread", "Thread") == {"worker": 111}
    assert differences("process", "Process") == {"app-2": 111}
    assert differences("callstack", "Call Stack")["main;hot"] == 100


def test_functions_of_one_name_in_two_modules_stay_apart(tine, made):  # noqa: F811
    for count in (10, 30):
        made().samples(count, [frame("f", "/a.so")]).samples(5, [frame("f", "/b.so")]).finish()
    rows = tine.rows("hotspots", "-r", "r000hs", "-r", "r001hs")
    assert milliseconds(rows, "Module", column=DIFFERENCE) == {"a.so": 20, "b.so": 0}


def test_each_cpu_of_either_side_has_columns(tine, made):  # noqa: F811
    made().samples(10, "main;f", cpu=0).samples(20, "main;f", cpu=1).finish()
    made().samples(5, "main;f", cpu=1).samples(7, "main;f", cpu=3).samples(1, "g", cpu=3).finish()
    rows = tine.rows("hotspots", "-r", "r000hs", "-r", "r001hs", "-per-cpu")
    text = tine.run("compare", "r000hs", "r001hs", "-per-cpu", "-format", "csv").stdout
    gated = list(csv.DictReader(io.StringIO(text)))
    for cpu, f, g in (0, -10, 0), (1, -15, 0), (3, 7, 1):
        column = f"CPU Time:cpu_{cpu}:Difference"
        assert milliseconds(rows, "Function", column=column) == {"f": f, "g": g}
        assert milliseconds(gated, "Function", column=column) == {"[Total]": f + g, "f": f, "g": g}
    assert "CPU Time:cpu_2:Difference" not in rows[0]
    row = tine.json("hotspots", "-r", "r000hs", "-r", "r001hs", "-per-cpu")["rows"][0]
    assert (row["CPU Time:cpu_1:Before"], row["CPU Time:cpu_1:After"]) == (0.02, 0.005)


def test_the_gate(tine, run_of):
    before, after = run_of(3000), run_of(3600, 1400)
    failed = tine.run("compare", before, after, "-fail-over", "5%", status=3)
    assert "regression: hot went from 3.000s to 3.600s (+20.0%)" in failed.stderr
    assert verdicts(tine, before, after, "-fail-over=5", status=3) == {
        "[Total]": "within noise",
        "hot": "regression",
        "warm": "faster",
        "[unsampled]": "not tested",
    }
    assert verdicts(tine, before, after, "-fail-over", "25%")["hot"] == "slower"
    assert verdicts(tine, before, after)["hot"] == "slower"
    assert verdicts(tine, before, after, "-fail-over=5%", "-noise=20%")["hot"] == "within noise"
    tine.run("compare", before, after, "-fail-over", "5%", "-min-impact", "15%")
    tine.run("compare", before, after, "-fail-over", "5%", "-filter", "function=warm")
    tine.run("compare", before, before, "-fail-over", "0%")
    tine.run("compare", before, after, "-fail-over", "5%", "-limit", "1", status=3)


def test_long_stretches_need_fewer_samples_than_quick_turns(tine, run_of, made):  # noqa: F811
    def quick_turns(hot):
        result = made()
        for turn in range(600):
            result.samples(1, "main;hot" if turn % 3 == 0 and turn < 3 * hot else "main;warm")
        return result.finish()

    tine.run("compare", run_of(150, 450), run_of(180, 420), "-fail-over=5%", status=3)
    tine.run("compare", quick_turns(150), quick_turns(180), "-fail-over=5%")


def test_noise_between_runs_counts(tine, run_of):
    def side(*counts):
        return ",".join(map(run_of, counts))

    tine.run("compare", side(2990, 3000, 3010), side(3590, 3600, 3610), "-fail-over=5%", status=3)
    tine.run("compare", side(2400, 3000, 3600), side(3000, 3600, 4200), "-fail-over=5%")


def test_a_new_function_counts_only_through_the_total(tine, run_of, made):  # noqa: F811
    before = run_of(3000)
    renamed = made().samples(3000, "main;fresh").samples(2000, "main;warm").finish()
    found = verdicts(tine, before, renamed, "-fail-over=5%")
    assert (found["fresh"], found["hot"]) == ("new", "gone")
    assert verdicts(tine, before, renamed, "-filter", "function=fresh")["fresh"] == "new"
    added = made().samples(3000, "main;hot").samples(2000, "main;warm").samples(900, "x").finish()
    assert verdicts(tine, before, added, "-fail-over=5%", status=3)["[Total]"] == "regression"


def test_what_cannot_be_compared_never_passes(tine, run_of, made):  # noqa: F811
    good = run_of(100)
    empty, cycles = made().finish(), run_of(100, event=("cycles", 1))
    assert "no samples" in tine.run("compare", good, empty, "-fail-over=5%", status=1).stderr
    assert "measures cycles" in tine.run("compare", good, cycles, status=1).stderr
    assert "missing" in tine.run("compare", good, f"{good},missing", status=1).stderr
    assert "'hot'" in tine.run("compare", good, good, "-filter", "function=hto", status=2).stderr
    assert "percentage" in tine.run("compare", good, good, "-fail-over", "much", status=2).stderr
    assert "hotspots" in tine.run("report", "top-down", "-r", good, "-r", good, status=2).stderr
