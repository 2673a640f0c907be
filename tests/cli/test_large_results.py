"""Reports on a result that is large enough for several threads to read, sum and format it."""

import json
import os
import random
from collections import Counter

import pytest

from made_results import MS, made, milliseconds  # noqa: F401

REPORTS = [
    ("top-down",),
    ("top-down", "-format", "json"),
    ("callstacks", "-format", "csv"),
    ("gprof-cc", "-per-cpu"),
]


def test_threads_change_no_report(made, tine, serve):  # noqa: F811
    cpus = os.sched_getaffinity(0)
    if len(cpus) < 2:
        pytest.skip("tine uses one thread where it has one CPU")
    rng, result, truth, on_cpu_1 = random.Random(1), made(), Counter(), Counter()
    for turn in range(3000):
        stack = [f"f{rng.randrange(300)}" for _ in range(9)]
        count, weight = rng.randrange(300, 500), rng.choice([1] * 20 + [3])
        result.samples(count, stack, weight=weight * MS, cpu=turn % 2)
        truth[stack[-1]] += count * weight
        on_cpu_1[stack[-1]] += count * weight * (turn % 2)
    result.finish()
    assert milliseconds(tine.rows("hotspots"), "Function") == truth
    gui = serve()
    lanes = gui.view("timeline", by="cpu", bins=3, filter="function=f7")["lanes"]
    assert round(sum(lane["cpu_time"] for lane in lanes) * 1000) == truth["f7"] > 0
    rows = gui.rows("bottom-up", per_cpu="true")
    assert milliseconds(rows, "Function") == truth
    assert milliseconds(rows, "Function", column="CPU Time:cpu_1") == dict(on_cpu_1)

    shared = [tine.run("report", *report).stdout for report in REPORTS]
    assert len(json.loads(shared[1])["rows"]) > 20000
    os.sched_setaffinity(0, {max(cpus)})
    try:
        differing = [report for report, text in zip(REPORTS, shared)
                     if tine.run("report", *report).stdout != text]
    finally:
        os.sched_setaffinity(0, cpus)
    assert not differing
