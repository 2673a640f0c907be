"""The GPU analyses, on PoCL's CPU device."""

import json
import re
import shutil
import subprocess

import pytest

from harness import ROOT, Tine, need
from test_ranks import finish, slurm

COLLECT = ("collect", "gpu-hotspots")


@pytest.fixture(scope="module")
def program_with_agent(stage, sanitized_program):
    (stage / "gpu" / "agents").mkdir(parents=True)
    shutil.copy(ROOT / "build/sanitize/agents/libtine_opencl.so", stage / "gpu" / "agents")
    return shutil.copy(sanitized_program, stage / "gpu")


@pytest.fixture
def tine(program_with_agent, folder):
    return Tine(program_with_agent, folder)


@pytest.fixture(scope="module")
def workload(build):
    return build("opencl.c", "-lOpenCL")


@pytest.fixture(scope="module")
def cache(stage):
    """Spares each test the compiling."""
    return {"PATH": "/usr/bin:/bin", "POCL_CACHE_DIR": str(stage / "gpu" / "cache")}


def findings(summary):
    return {finding["id"]: finding["text"] for finding in summary["findings"]}


def seen(output):
    return [line for line in output.splitlines() if not line.startswith("time")]


@pytest.mark.parametrize("knob", ["opencl-hook=layer", "opencl-hook=preload", "collector=ptrace"])
def test_counts_and_bytes_are_exact_and_the_program_sees_no_change(tine, workload, cache, knob):
    alone = subprocess.run([workload, "varied"], env=cache, text=True, capture_output=True,
                           check=True).stdout
    output = tine.run(*COLLECT, "-knob", knob, "--", workload, "varied", env=cache).stdout
    assert seen(output) == seen(alone)
    assert "profiling -7" in output

    kernels = {row["Global Size"]: row for row in tine.rows("gpu-kernels")}
    assert {size: (row["Kernel"], row["Local Size"], row["Count"], row["Not Timed"])
            for size, row in kernels.items()} == {
        "16": ("work", "8", "7", "0"), "64": ("work", "8", "10", "0"),
        "128": ("work", "8", "10", "0")}
    assert int(kernels["16"]["Local Memory"]) >= 256
    own_times = dict(re.findall(r"time (\d+) (\S+)", output))
    assert len(own_times) == 2
    for size, seconds in own_times.items():
        assert float(kernels[size]["Total Time"]) == pytest.approx(float(seconds), abs=1e-6)

    summary = tine.json("summary")
    assert {row["Direction"]: (row["Count"], row["Bytes"]) for row in summary["gpu_transfers"]} == {
        "Host to Device": (4, 3000 + 4 * 30), "Device to Host": (2, 30 + 64),
        "On the Device": (4, 300 + 700), "Shared": (2, 64)}
    gpu = summary["gpu"]
    assert gpu["kernel_time"] + gpu["transfer_time"] + gpu["idle_time"] \
        == pytest.approx(gpu["span"], abs=1e-6)
    assert 0 < gpu["build_time"] < summary["elapsed_time"]
    waits = {}
    for row in tine.rows("gpu-waits"):
        waits[row["Call"]] = waits.get(row["Call"], 0) + int(row["Count"])
    assert waits == {"clBuildProgram": 1, "clFinish": 3, "clWaitForEvents": 2,
                     "clEnqueueWriteImage": 1, "clEnqueueReadBufferRect": 1,
                     "clEnqueueMapBuffer": 1, "clEnqueueReadBuffer": 1}

    commands = tine.json("gpu-commands")["rows"]
    assert len(commands) == gpu["timed_commands"] == 39
    for row in commands:
        times = [row[f"{step} (us)"] for step in ("Queued", "Submitted", "Started", "Ended")]
        assert times == sorted(times) and times[-1] < 1e6 * summary["elapsed_time"]
    launches = [row for row in commands if row["Command"] == "work"]
    assert {row["Caller"] for row in launches} == {"launch"}
    assert len({row["TID"] for row in launches}) == 2
    assert sum("move_data" in row["Call Stack"] and "main" in row["Call Stack"]
               for row in launches) == 7


def test_queues_are_tracks_on_the_hosts_clock_with_host_stacks(tine, workload, user):
    tine = tine.as_user(user)
    tine.run("collect", "gpu-offload", "--", workload, "enqueue", "200")
    events = json.loads(tine.run("export", "perfetto").stdout)["traceEvents"]
    slices = [event for event in events if event.get("args", {}).get("domain") == "OpenCL"]
    launches = [event for event in slices if event["name"] == "work"]
    assert len(launches) == 201
    assert all(event["args"]["stack"].endswith(";launch") for event in launches)
    # Each was over when the host's last wait was, which another clock timed.
    finish = max((event for event in slices if event["name"] == "clFinish"),
                 key=lambda event: event["ts"])
    assert max(event["ts"] + event["dur"] for event in launches) < finish["ts"] + finish["dur"] + 50
    assert "Queue: 1, " in tine.run("report", "timeline").stdout


def test_source_analysis_finds_the_hot_line_and_keeps_the_source(tine, workload):
    done = tine.run(*COLLECT, "-knob", "profiling-mode=source-analysis", "--", workload, "lines")
    assert "-cl-opt-disable" in done.stderr
    shutil.rmtree(tine.folder / ".cache" / "pocl")
    rows = tine.rows("hotspots", "-source-object", "function=work")
    times = {int(row["Source Line"]): float(row["CPU Time"] or 0) for row in rows}
    assert times[5] / sum(times.values()) == pytest.approx(0.75, abs=0.08)
    assert times[7] / sum(times.values()) == pytest.approx(0.25, abs=0.08)
    assert "3 * rounds" in next(row["Source"] for row in rows if row["Source Line"] == "5")
    assert {row["Source Status"] for row in tine.json(
        "hotspots", "-source-object", "function=work")["rows"]} == {"current"}


def test_the_source_of_ranks_is_in_their_merged_result(tine, workload, cache):
    statuses, errors = finish([
        tine.start(*COLLECT, "-knob", "profiling-mode=source-analysis", "-r", "run", "--", workload,
                   "lines", env={**cache, **slurm(rank, 2)}) for rank in range(2)])
    assert statuses == [0, 0], errors
    rows = tine.json("hotspots", "-r", "run", "-source-object", "function=work")["rows"]
    assert "3 * rounds" in next(row["Source"] for row in rows if row["Source Line"] == 5)
    assert {row["Source Status"] for row in rows} == {"current"}


def test_later_periods_say_that_they_lack_the_calls(tine):
    tine.run(*COLLECT, "-r", "run", "-rotate", "200ms", "--", "sh", "-c",
             "until [ -e run/000002 ]; do sleep 0.02; done")
    assert "only in the first period" in json.dumps(tine.json("summary", "-r", "run/000001"))


def test_a_command_that_never_ends_is_counted_and_has_no_time(tine, workload, cache):
    tine.run(*COLLECT, "--", workload, "stuck", env=cache)
    (row,) = tine.rows("gpu-kernels")
    assert (row["Count"], row["Not Timed"], row["Total Time"]) == ("1", "1", "")
    gpu = tine.json("summary")["gpu"]
    assert (gpu["unfinished_commands"], gpu["bound_by"]) == (2, None)
    assert [(row["Count"], row["Bytes"]) for row in tine.rows("gpu-transfers")] == [("1", "0")]


@pytest.mark.parametrize("mode, size, expected, bound_by", [
    ("copying", 384, {"gpu_transfer_bound"}, None),
    ("waiting", 128, {"gpu_tiny_kernels", "gpu_needless_waits"}, None),
    ("batched", 256, set(), "kernels"),
])
def test_the_sample_has_its_findings_until_cured(tine, cache, mode, size, expected, bound_by):
    sample = [ROOT / "build/sanitize/samples/matrix-opencl", mode, str(size)]
    subprocess.run(sample, env=cache, check=True)  # PoCL compiles a kernel at its first launch.
    assert "correct" in tine.run(*COLLECT, "--", *sample, env=cache).stdout
    summary = tine.json("summary")
    found = {name for name in findings(summary) if name.startswith("gpu_")}
    assert found >= expected and (expected or not found)
    assert bound_by in (None, summary["gpu"]["bound_by"])


def test_clpeak_gives_the_same_answers(tine, cache):
    need("clpeak")
    command = ["clpeak", "--kernel-latency"]
    alone = subprocess.run(command, env=cache, text=True, capture_output=True,
                           check=True).stdout
    output = tine.run(*COLLECT, "--", *command, env=cache).stdout
    latency = re.compile(r"latency : (\S+) us")
    assert latency.search(alone) and latency.sub("", output) == latency.sub("", alone)
    # clpeak prints the mean time from queued to started, which it reads from its own events.
    row = max(tine.rows("gpu-kernels"), key=lambda row: int(row["Count"]))
    assert int(row["Count"]) > 20000 and row["Not Timed"] == "0"
    delays = [float(row["Started (us)"]) - float(row["Queued (us)"])
              for row in tine.rows("gpu-commands")][-20000:]
    assert sum(delays) / len(delays) == pytest.approx(float(latency.search(output)[1]), rel=0.05,
                                                      abs=0.5)


@pytest.mark.parametrize("case, words", [
    ("no runtime", "no OpenCL runtime is installed"),
    ("no device", "asked OpenCL for a device and found none"),
    ("no use", "did not use OpenCL"),
])
def test_silence_is_explained_and_the_cpu_profile_is_kept(tine, workload, case, words):
    then = "true" if case == "no use" else f"{workload} absent"
    environment = {"OCL_ICD_VENDORS": str(tine.folder)} if case == "no runtime" else {}
    done = tine.run(*COLLECT, "--", "sh", "-c", f"head -c 30M /dev/zero | sha256sum; {then}; true",
                    env=environment)
    assert words in done.stderr
    summary = tine.json("summary")
    assert any(words in finding["text"] for finding in summary["findings"])
    assert summary["top_hotspots"] and summary["gpu_engine_time"] is None
    assert "its summary says why" in tine.run("report", "gpu-kernels", status=1).stderr
