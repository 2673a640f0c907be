"""The hpc-performance analysis: widths of instructions, and the sample's faults."""

import os
import platform
import shutil

import pytest

from harness import NOBODY, ROOT, Tine
from profiles import truth

TWINS = {"scalar": "Scalar", "scalar_integer": "Scalar", "narrow": "128-bit",
         "narrow_integer": "128-bit", "wide": "256-bit", "widest": "512-bit"}
X86_SETS = {"scalar": "SSE", "scalar_integer": "integer", "narrow": "SSE", "wide": "FMA",
            "widest": "AVX-512"}


@pytest.fixture(scope="module")
def twins(sanitized_program, stage, build):
    """A result of an ordinary user's, whose program is gone; and each twin's seconds."""
    folder = stage / "twins"
    folder.mkdir(exist_ok=True)
    folder.chmod(0o777)
    program = shutil.copy(build("widths.c", "-O3"), folder)
    tine = Tine(sanitized_program, folder, NOBODY if os.geteuid() == 0 else None)
    seconds = truth(tine.run("collect", "hpc-performance", "--", program).stdout)
    os.remove(program)
    assert (folder / "r000hpc").is_dir()
    return tine, seconds


@pytest.mark.parametrize("options",
                         [[], ["-call-stack-mode", "user-only", "-loop-mode", "loop-only"]])
def test_a_scalar_loop_and_its_vector_twins_are_told_apart(twins, options):
    tine, seconds = twins
    rows = tine.rows("vectorization", *options)
    for name in seconds:
        row = next(row for row in rows if row["Loop"].endswith(f" in {name}]"))
        assert float(row[TWINS[name]]) > 90, row
        if platform.machine() == "x86_64":
            assert X86_SETS.get(name, "SSE2") in row["Instruction Set"].split("; ")


def test_the_summary_has_the_shares_and_invents_no_counts(twins):
    tine, seconds = twins
    summary = tine.json("summary")
    vector = sum(time for name, time in seconds.items() if TWINS[name] != "Scalar")
    assert summary["sampled_instructions"]["vector_percent"] == pytest.approx(
        100 * vector / sum(seconds.values()), abs=8)
    assert 0 < summary["hpc"]["physical_core_utilization_percent"] <= 101
    assert summary["hpc"]["gflops"] is None or summary["hpc"]["gflops"] > 0
    if summary["hpc"]["gflops"] is None:
        assert "GFLOPS: n/a (" in tine.run("report", "summary").stdout


def test_a_filter_narrows_the_loops(twins):
    summary = twins[0].json("summary", "-filter", "function=scalar")
    assert summary["sampled_instructions"]["vector_percent"] == 0


@pytest.mark.paced
def test_the_sample_shows_its_faults_and_their_cures(fast_tine):
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("imbalance needs two CPUs")
    program = ROOT / "build" / "release" / "samples" / "correlate"
    runs = []
    for cure in [], ["balanced"]:
        output = fast_tine.run("collect", "hpc-performance", "--", program, *cure,
                               env={"OMP_NUM_THREADS": "2"}).stdout
        summary = fast_tine.json("summary")
        runs.append((output, {finding["id"] for finding in summary["findings"]},
                     summary["sampled_instructions"]["vector_percent"]))
        assert summary["openmp"]["parallel_region_time"] > summary["openmp"]["serial_time"]
    (checksum, faults, before), (same, left, after) = runs
    assert checksum == same and before < 5 and after > 50
    assert {"scalar-loop", "load-imbalance"} <= faults
    assert not {"scalar-loop", "load-imbalance"} & left
