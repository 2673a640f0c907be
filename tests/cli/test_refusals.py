"""When something cannot work, tine falls back or says why, and what to type."""

import json
import os
import resource
import shutil
import subprocess
import time
from pathlib import Path

import pytest

from harness import NOBODY, ROOT, Tine
from profiles import is_whole, percent, running, seconds, truth

ORDINARY = NOBODY if os.geteuid() == 0 else None


def flat(text):
    return " ".join(text.replace("|", " ").split())


@pytest.mark.parametrize("mode", ["perf", "kill"])
def test_ptrace_takes_over_where_perf_event_is_refused(fast_tine, build, user, mode):
    run = fast_tine.as_user(user).collect(
        "--", build("shares.c"), 1, wrapper=[build("refuse.c"), mode])
    assert "seccomp" in run.stderr and "--cap-add PERFMON" in flat(run.stderr)
    manifest = json.loads((fast_tine.folder / "r000hs" / "manifest.json").read_text())
    assert manifest["collector"] == "ptrace"
    assert seconds(fast_tine.stacks(), "large") == pytest.approx(
        truth(run.stdout)["large"], abs=0.03)
    assert 120 < fast_tine.json("summary")["data_quality"]["samples"] < 1000


@pytest.mark.parametrize("offset, collector", [(0, "perf"), (1000, "ptrace"), (-1, "ptrace")])
def test_a_time_namespace_with_another_clock_gets_ptrace(fast_tine, build, offset, collector):
    wrapper = ["unshare", "--time", f"--monotonic={offset}", "--boottime=5", "--fork"]
    if subprocess.run([*wrapper, "true"]).returncode:
        pytest.skip("a time namespace cannot be made here")
    run = fast_tine.collect("--", build("shares.c"), 0.5, wrapper=wrapper)
    manifest = json.loads((fast_tine.folder / "r000hs" / "manifest.json").read_text())
    assert manifest["collector"] == collector
    assert ("time namespace" in flat(run.stderr)) == bool(offset)
    assert seconds(fast_tine.stacks("-time-filter", "0.001:"), "large") == pytest.approx(
        truth(run.stdout)["large"], abs=0.05)


def test_both_refused(fast_tine, build, user):
    tine = fast_tine  # LeakSanitizer needs ptrace itself.
    run = tine.as_user(user).collect(
        "--", "touch", "ran", wrapper=[build("refuse.c"), "both"], status=125)
    for remedy in ("--cap-add PERFMON", "--cap-add SYS_PTRACE", "securityContext"):
        assert remedy in flat(run.stderr)
    assert not list(tine.folder.iterdir())


def test_a_collector_that_was_asked_for_is_not_replaced(tine, build):
    run = tine.collect("-knob", "collector=perf", "--", "true",
                       wrapper=[build("refuse.c"), "perf"], status=125)
    assert "seccomp" in run.stderr


def test_perf_event_works_without_ptrace(fast_tine, build):
    with running(build("service.c"), user=ORDINARY) as service:
        fast_tine.as_user(ORDINARY).collect("-target-pid", service.pid, "-duration", 0.5,
                                            wrapper=[build("refuse.c"), "ptrace"])
    assert percent(fast_tine.stacks(), is_whole) >= 99


def test_little_locked_memory_shrinks_the_rings(fast_tine, build):
    run = fast_tine.as_user(ORDINARY).collect(
        "--", build("deep.c"), 1, 100,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_MEMLOCK, (0, 0)))
    assert percent(fast_tine.stacks(), is_whole) >= 99
    if int(Path("/proc/sys/kernel/perf_event_mlock_kb").read_text()) <= 516:
        assert "ulimit -l" in run.stderr


@pytest.mark.parametrize("program, status, words", [
    ("./absent", 127, ["no such file", "check the name"]),
    ("absent", 127, ["not found on PATH"]),
    ("plain", 127, ["write ./plain"]),
    ("./plain", 126, ["Permission denied", "chmod +x ./plain"]),
    ("./crlf", 127, ["interpreter", "Windows line ending"]),
    ("/tmp", 126, ["is a directory"]),
])
def test_a_program_that_cannot_start(tine, collector, program, status, words):
    (tine.folder / "plain").write_text("true\n")
    (tine.folder / "crlf").write_bytes(b"#!/bin/sh\r\ntrue\r\n")
    (tine.folder / "crlf").chmod(0o755)
    run = collector.collect(tine, "--", program, status=status)
    assert all(word in run.stderr for word in words), run.stderr
    assert not list(tine.folder.glob("r0*"))


def test_a_result_is_never_overwritten(tine):
    tine.collect("-r", "mine", "--", "true")
    before = {path: path.read_bytes() for path in (tine.folder / "mine").iterdir()}
    run = tine.collect("-r", "mine", "--", "touch", "ran", status=125)
    assert "already exists" in run.stderr and "-r DIR" in run.stderr
    assert before == {path: path.read_bytes() for path in (tine.folder / "mine").iterdir()}
    assert not (tine.folder / "ran").exists()


def test_a_place_that_cannot_be_written(tine):
    run = tine.as_user(ORDINARY).collect("-r", "/usr/result", "--", "true", status=125)
    assert "Permission denied" in run.stderr and "-r DIR" in run.stderr


@pytest.mark.parametrize("script, status, words", [
    ("exit 3", 3, "status 3"), ("kill -ABRT $$", 134, "SIGABRT")])
def test_a_target_that_fails_at_once(tine, collector, script, status, words):
    run = collector.collect(
        tine, "-knob", "sampling-interval=1000", "--", "sh", "-c", script, status=status)
    assert words in run.stderr and "sampling-interval" in run.stderr
    assert "no data" not in run.stderr.lower()


@pytest.fixture
def whole_tine(fast_tine):
    """With the agents beside it, which some analyses need."""
    shutil.copytree(ROOT / "build" / "release" / "agents", fast_tine.folder / "agents")
    return Tine(shutil.copy(fast_tine.program, fast_tine.folder), fast_tine.folder)


def self_check(tine, status=0, **options):
    run = tine.run("self-check", "-format", "json", status=status,
                   env={"TMPDIR": str(tine.folder)}, **options)
    return json.loads(run.stdout)


def test_the_self_check_passes_here(whole_tine, user):
    check = self_check(whole_tine.as_user(user))
    assert {"hotspots", "hotspots with ptrace"} <= {*check["ready"], *check["limited"]}
    names = [offer["name"] for offer in check["machine"]]
    assert {"perf_event", "PMU", "ptrace", "kernel symbols", "debuginfod", "GPU"} <= set(names)
    assert all(offer["remedy"] for offer in check["machine"] if offer["status"] != "ready")
    assert "Top Hotspots" in Path(check["log"]).read_text()


def test_the_self_check_names_what_is_refused(whole_tine, build):
    check = self_check(whole_tine, wrapper=[build("refuse.c"), "perf"])
    assert "hotspots" in check["limited"] and "perf_event" in check["unavailable"]
    text = whole_tine.run("self-check", wrapper=[build("refuse.c"), "both"], status=1,
                          env={"TMPDIR": str(whole_tine.folder)}).stdout
    assert "Unavailable: hotspots" in text and "--cap-add SYS_PTRACE" in text
    assert text.splitlines()[-1].startswith("Log: ")


def test_the_self_check_ends_though_its_children_hang(fast_tine, build):
    started = time.monotonic()
    check = self_check(fast_tine, wrapper=[build("refuse.c"), "hang"], status=1)
    assert time.monotonic() - started < 30
    assert "hotspots" in check["broken"] and "did not finish" in check["analyses"][0]["detail"]
