"""Steering a collection: by its options, and by commands from another terminal."""

import contextlib
import json
import os
import signal
import subprocess
import time

import pytest

from harness import NOBODY
from profiles import is_running, need_root, seconds, wait_for


class Steered:
    """A collection of the `phases` workload."""

    def __init__(self, tine, process):
        self.tine, self.process = tine, process

    def work(self, letter):
        self.process.stdin.write(letter)
        self.process.stdin.flush()
        assert self.process.stdout.readline() == "done\n"

    def command(self, *words, **options):
        return self.tine.run("-r", "r000hs", "-command", *words, **options)

    def status(self):
        return json.loads(self.command("status", "-format", "json").stdout)


@pytest.fixture
def steer(tine, build, collector):
    @contextlib.contextmanager
    def start(*options):
        with collector.start(tine, *options, "--", build("phases.c"), stdin=subprocess.PIPE) as p:
            steered = Steered(tine.as_user(collector.user), p)
            steered.work("-")
            yield steered
            p.stdin.close()
            p.wait(60)
    return start


def test_paused_time_is_reported_and_left_out(tine, steer):
    with steer() as run:
        run.work("a")
        run.command("pause")
        assert run.status()["state"] == "paused"
        run.work("b")
        run.command("mark", "half way")
        run.command("resume")
        run.work("c")
    assert run.process.returncode == 7
    stacks, summary = tine.stacks(), tine.json("summary")
    assert seconds(stacks, "phase_b") == 0
    assert seconds(stacks, "phase_a") == pytest.approx(0.3, abs=0.04)
    assert seconds(stacks, "phase_c") == pytest.approx(0.3, abs=0.04)
    assert summary["cpu_time"] == pytest.approx(0.6, abs=0.06)
    assert 0.3 <= summary["paused_time"] <= summary["elapsed_time"] - 0.6
    assert "half way" in json.dumps(summary["marks"])


def test_start_paused(tine, steer):
    with steer("-start-paused") as run:
        run.work("a")
        run.command("resume")
        run.work("b")
    stacks = tine.stacks()
    assert seconds(stacks, "phase_a") == 0
    assert seconds(stacks, "main", "phase_b") == pytest.approx(0.3, abs=0.04)


def test_resume_after(tine, steer):
    with steer("-resume-after", 1.5) as run:
        run.work("a")
        was_early = run.status()["state"] == "paused"
        wait_for(lambda: run.status()["state"] == "collecting", "the resume")
        run.work("b")
    assert tine.json("summary")["paused_time"] == pytest.approx(1.5, abs=0.2)
    assert seconds(tine.stacks(), "phase_a") == 0 or not was_early
    assert seconds(tine.stacks(), "phase_b") == pytest.approx(0.3, abs=0.04)


def test_a_live_result_reports_the_data_so_far(tine, steer):
    with steer() as run:
        run.work("a")
        time.sleep(1)
        assert tine.json("summary")["data_quality"]["state"] == "live"
        assert seconds(tine.stacks(), "phase_a") == pytest.approx(0.3, abs=0.04)
        assert run.status()["samples"] > 0


@pytest.mark.parametrize("verb", ["stop", "detach", "cancel"])
def test_ending_a_collection(tine, steer, verb):
    with steer() as run:
        run.work("a")
        pid = run.status()["target_pid"]
        run.command(verb)
        assert (tine.folder / "r000hs" / "symbols.bin").exists() == (verb != "cancel")
        assert run.process.wait(60) == 0
        assert is_running(pid) == (verb == "detach")
        if verb == "detach":
            run.work("b")
    if verb == "cancel":
        assert not (tine.folder / "r000hs").exists()
    else:
        assert seconds(tine.stacks(), "phase_a") > 0.2
        assert "no collection is running" in run.command("stop", status=1).stderr


def test_a_duration_ends_a_launched_target_by_asking(tine, build, collector):
    run = collector.collect(tine, "-duration", 0.5, "--", build("service.c"))
    assert "SIGTERM" in run.stderr
    assert tine.json("summary")["elapsed_time"] == pytest.approx(0.5, abs=0.2)


def test_only_the_owner_may_give_commands(tine, build):
    need_root()
    with tine.start("--", build("phases.c"), stdin=subprocess.PIPE) as process:
        Steered(tine, process).work("-")
        assert "only its owner" in tine.as_user(NOBODY).run("command", "stop", status=1).stderr
        # The collector does its own check: this client believes that the result is its own.
        os.chown(tine.folder / "r000hs" / "trace.bin", NOBODY, NOBODY)
        tine.as_user(NOBODY).run("command", "stop", status=1)
        assert process.poll() is None
        process.send_signal(signal.SIGTERM)
        process.communicate()


def test_cancel_keeps_what_the_target_wrote_into_the_result(tine):
    script = "echo kept > out/app.log; echo; exec sleep 30"
    with tine.start("-r", "out", "--", "sh", "-c", script) as process:
        process.stdout.readline()
        tine.run("-r", "out", "-command", "cancel")
    assert [path.name for path in (tine.folder / "out").iterdir()] == ["app.log"]
