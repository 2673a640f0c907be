"""For the tests of collecting: questions about stacks, ways to collect, programs to attach to."""

import contextlib
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

from harness import NOBODY, identity

TRUNCATED, UNSAMPLED = "[truncated]", "[unsampled]"
PTRACE = ("-knob", "collector=ptrace")


def sampled(stacks):
    return {stack: weight for stack, weight in stacks.items() if stack != (UNSAMPLED,)}


def seconds(stacks, *frames):
    """Sampled time in the stacks that hold all of `frames`."""
    chosen = (w for stack, w in sampled(stacks).items() if all(f in stack for f in frames))
    return sum(chosen) / 1e6


def percent(stacks, holds):
    """The share of sampled time in the stacks for which `holds` is true."""
    stacks = sampled(stacks)
    assert stacks, "there are no samples"
    return 100 * sum(w for stack, w in stacks.items() if holds(stack)) / sum(stacks.values())


def under(stacks, frame):
    return {stack: weight for stack, weight in stacks.items() if frame in stack}


def chain(*frames):
    """A test for stacks that hold `frames` one directly after the other."""
    size = len(frames)
    return lambda stack: any(stack[i:i + size] == frames for i in range(len(stack)))


def is_whole(stack):
    return stack[0] != TRUNCATED


def truth(output):
    """What a workload says of itself."""
    return {name: float(value) for name, value in map(str.split, output.splitlines())}


def need_root():
    if os.geteuid() != 0:
        pytest.skip("the tests are not running as root")


class Collector:
    """One way of collecting: a user, and the knobs that choose the collector."""

    NAMES = ["perf-root", "perf-ordinary", "ptrace"]

    def __init__(self, name):
        if name == "perf-root":
            need_root()
        self.name = name
        self.is_ptrace = name == "ptrace"
        self.user = NOBODY if name != "perf-root" and os.geteuid() == 0 else None
        self.knobs = ("-knob", "collector=ptrace" if self.is_ptrace else "collector=perf")
        # In points of a share, and in percent of a time.
        self.tolerance = 3 if self.is_ptrace else 2

    def collect(self, tine, *arguments, **options):
        return tine.as_user(self.user).collect(*self.knobs, *arguments, **options)

    def start(self, tine, *arguments, **options):
        return tine.as_user(self.user).start(
            "collect", "hotspots", *self.knobs, *arguments, **options)


def wait_for(condition, what, limit=30):
    deadline = time.monotonic() + limit
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.01)


def states(pid):
    """The state letter of each thread of a process; empty once it is gone."""
    found = ""
    for stat in Path(f"/proc/{pid}/task").glob("*/stat"):
        with contextlib.suppress(OSError, IndexError):
            found += stat.read_text().rsplit(")", 1)[1].split()[0]
    return found


def is_running(pid):
    return bool(set(states(pid)) & set("RS"))


@contextlib.contextmanager
def running(*command, user=None, **options):
    """Runs a program for the block, which starts once the program has printed a line."""
    command = [str(word) for word in command]
    with subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True,
                          **identity(user), **options) as process:
        try:
            assert process.stdout.readline()
            yield process
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
