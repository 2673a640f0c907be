"""The summary's numbers, and what it tells the user to do."""

import pytest

import made_results as m
from made_results import MS, frame, made  # noqa: F401


@pytest.fixture
def result(made):  # noqa: F811
    return made()


def findings(tine):
    return {finding["id"]: finding for finding in tine.json("summary")["findings"]}


def test_every_figure(tine, result):
    result.samples(500, "main;a").samples(200, "main;b", quality=m.STITCHED, thread=(101, "w"))
    result.samples(60, "c", quality=m.UNSTABLE).samples(40, ["main", frame("", "//anon")])
    result.add("l", 200)
    result.add("k", 250 * MS, 0, "warmed up")
    result.add("n", "The rings were small.", "Raise the limit.")
    result.finish(system=200 * MS, paused=300 * MS, ending=m.SIGNALED, status=11)

    summary = tine.json("summary")
    names = ("elapsed_time", "cpu_time", "paused_time", "thread_count", "spin_time")
    assert [summary[name] for name in names] == [1.3, 1.0, 0.3, 2, None]
    assert summary["data_quality"] == {
        "state": "finished",
        "collector": "perf",
        "collector_reason": "it was allowed",
        "samples": 800,
        "exact_percent": 67.5,
        "stitched_percent": 25,
        "truncated_percent": 7.5,
        "truncated_unstable_percent": 7.5,
        "unnamed_percent": 5,
        "lost_samples": 200,
        "unsampled_time": 0.2,
        "collector_cpu_time": 0.007,
    }
    top = summary["top_hotspots"][0]
    # Wilson's interval for 500 of 800 is 59.09% to 65.79%, and samples cover four fifths.
    assert (top["Function"], top["% of CPU Time"]) == ("a", 50)
    assert (top["95% Low"], top["95% High"]) == pytest.approx((47.27, 52.63), abs=0.01)
    assert summary["marks"] == [{"Time": 0.25, "Kind": "mark", "Label": "warmed up"}]

    text = tine.run("report", "summary").stdout
    assert text.startswith("Elapsed Time: 1.300s\n    CPU Time: 1.000s\n")
    for words in (
        "killed by signal 11 (SIGSEGV)",
        "-knob collector=ptrace",
        "tine report symbols -r r000hs",
        "20.0% of samples were lost",
        " | The rings were small. Raise the limit.",
        "/opt/app 'an argument'",
    ):
        assert words in text
    assert " | " not in tine.run("report", "summary", "-report-knob", "show-issues=false").stdout
    assert "\n1,CPU Time,1.000000\n" in tine.run("report", "summary", "-format", "csv").stdout
    assert tine.json("summary", "-filter", "thread=w")["cpu_time"] == 0.2


def test_a_clean_run_gets_no_advice(tine, result):
    result.samples(995, "main;a").samples(5, ["main", frame("")]).finish(system=10 * MS)
    assert findings(tine) == {}


def test_waiting_comes_first(tine, result):
    result.samples(100, "main;a").finish(elapsed=2000 * MS)
    first, second = tine.run("report", "summary").stdout.splitlines()[:2]
    assert first.startswith(" | This run was mostly waiting")
    assert second == " |   tine collect threading -- /opt/app 'an argument'"


def test_paused_time_is_not_waiting(tine, result):
    result.samples(200, "main;a").finish(paused=2000 * MS)
    assert findings(tine) == {}


def test_kernel_time_comes_first_for_an_ordinary_user(tine, result):
    result.samples(200, "main;a").finish(system=800 * MS)
    text = tine.run("report", "summary").stdout
    assert text.startswith(" | This run was mostly in the kernel: 80%")
    assert findings(tine)["mostly-kernel"]["command"].startswith("sudo tine collect hotspots -- ")


def test_sampled_kernel_time_leads_to_a_command_that_works(tine, result):
    result.samples(200, "main;a")
    result.samples(800, ["main", frame("read", m.LIBC), frame("copy", "vmlinux")])
    result.finish(flags=m.KERNEL_SAMPLED)
    command = findings(tine)["mostly-kernel"]["command"].split()
    assert tine.run(*command[1:]).stdout.splitlines()[2].split()[:2] == ["read", "0.800s"]


@pytest.mark.parametrize(
    "totals, cause, remedy",
    [
        ({"user": MS // 3}, "ended before the first sample", "sampling-interval"),
        ({"paused": 900 * MS}, "paused", "-resume-after"),
        ({"elapsed": 900 * MS}, "only while it uses a CPU", "has work to do"),
        ({"ending": m.UNFINISHED}, "collector died", "log.txt"),
    ],
)
def test_no_samples_get_cause_and_remedy(tine, result, totals, cause, remedy):
    result.finish(**totals)
    said = [tine.run("report", "summary").stdout]
    for report in ("hotspots", "top-down", "callstacks", "gprof-cc"):
        said.append(tine.run("report", report).stderr)
    assert all(cause in text and remedy in text for text in said)


@pytest.mark.parametrize(
    "runtime, leaf, flag",
    [
        ("/usr/bin/python3.11", None, "-X perf"),
        ("/usr/bin/node", frame("", "//anon"), "--perf-basic-prof"),
        ("/usr/lib/jvm/libjvm.so", frame("", "//anon"), "-XX:+DumpPerfMapAtExit"),
        ("/opt/own-jit", frame("", "//anon"), "perf-PID.map"),
    ],
)
def test_a_runtime_gets_the_flag_that_names_its_code(tine, result, runtime, leaf, flag):
    result.samples(900, [frame("run", runtime), leaf or frame("evaluate", runtime)]).finish()
    assert flag in tine.run("report", "summary").stdout


def test_a_runtime_whose_code_is_named_gets_none(tine, result):
    stack = [frame("py::work", "//anon"), frame("evaluate", "/usr/bin/python3.12")]
    result.samples(900, stack).finish()
    assert findings(tine) == {}


def assert_every_report_says(tine, words, state):
    for report in ("summary", "hotspots", "callstacks", "top-down", "gprof-cc"):
        assert words in tine.run("report", report, "-format", "csv").stderr
    assert words in tine.run("compare", "r000hs", "r000hs").stderr
    assert words in tine.run("report", "hotspots", "-format", "html").stdout
    assert f"Result State: {state}\n" in tine.run("report", "summary").stdout


def test_a_live_result_says_so_and_then_an_unfinished_one(tine, result):
    with result.samples(200, "main;a").start() as writer:
        assert_every_report_says(tine, "r000hs is live", "live")
        writer.kill()
    assert_every_report_says(tine, "r000hs is unfinished", "unfinished")
    assert tine.json("hotspots")["result"]["state"] == "unfinished"


def test_a_damaged_result_says_so(tine, result):
    trace = result.samples(200, "main;a").finish() / "trace.bin"
    whole = trace.read_bytes()
    trace.write_bytes(whole[:-5] + b"wrong" + whole)
    assert_every_report_says(tine, "r000hs is damaged", "finished, damaged")
