"""The limits on how much one collection records: docs/{api,gpu,threading,result-format}.md."""

import os
import re
import subprocess

import pytest

from harness import ROOT, WORKLOADS


@pytest.fixture
def workload(tine, build):
    agents = tine.program.parent / "agents"
    return build(WORKLOADS / "many_records.c", f"-I{ROOT / 'include'}", f"-L{agents}", "-ltine",
                 "-lOpenCL", f"-Wl,-rpath,{agents}")


def summarize(tine, analysis, *arguments, megabytes):
    """Collecting and reporting each get the whole cap on time."""
    tine.run("collect", analysis, "-no-summary", *arguments, megabytes=megabytes)
    done = tine.run("report", "summary", megabytes=megabytes)
    return " ".join((done.stderr + done.stdout).split())


def counted(words, summary):
    """The number before `words`."""
    found = re.search(rf"(\d+) {words}", summary)
    assert found, summary
    return int(found[1])


def test_tasks(tine, workload):
    summary = summarize(tine, "hotspots", "--", workload, "tasks", 2**25 + 1000, megabytes=6144)
    assert counted("of the program's annotations were past a limit", summary) == 1000
    assert f"{2**25:,}" in summary


def test_gpu_calls(tine, workload):
    summary = summarize(tine, "gpu-hotspots", "--", workload, "calls", 2**24 + 1000,
                        megabytes=6144)
    assert counted("OpenCL calls were past the limit", summary) == 1000


@pytest.mark.skipif(os.geteuid() != 0, reason="only root sees the object of every wait")
def test_wait_objects(tine, workload):
    """A thread whose turn has come already does not wait, so there are words to spare."""
    summary = summarize(tine, "threading", "-knob", "wait-stacks=always", "-knob",
                        "stack-size=1024", "--", workload, "locks", 1400000, megabytes=2048)
    assert counted("objects, so the later ones have no names", summary) == 2**20
    assert "Futex Futex delay" in summary


def test_the_writer_stops_at_the_limit_of_intervals(tine, build):
    libraries = [ROOT / f"build/release/src/{name}/libtine_{name}.a" for name in ("trace", "base")]
    writer = build(WORKLOADS / "fill_trace.c", f"-I{ROOT / 'src'}", *libraries, "-lzstd", "-lz",
                   "-lm")
    stored, cause, remedy = subprocess.check_output(
        ["prlimit", f"--as={64 << 20}", "--cpu=30", writer, tine.folder], text=True).splitlines()
    assert int(stored) == 2**27
    assert "past the limit of 134217728 changes" in cause and "shorter time" in remedy
