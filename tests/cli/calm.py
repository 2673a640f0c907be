"""For tests of elapsed time on two threads, which need the machine's CPUs to themselves."""

import functools
import os
import time
from pathlib import Path

import pytest

ATTEMPTS = 3


def foreign_seconds():
    """CPU time that went to other processes, or that the hypervisor took."""
    user, nice, system, _, _, hard, soft, stolen = map(
        int, Path("/proc/stat").read_text().split()[1:9])
    used = (user + nice + system + hard + soft + stolen) / os.sysconf("SC_CLK_TCK")
    return used - sum(os.times()[:4])


def needs_calm(test):
    """Fails once the test has failed twice on a calm machine; skips if it never gets that calm."""

    @functools.wraps(test)
    def attempt(*arguments, **options):
        if len(os.sched_getaffinity(0)) < 2:
            pytest.skip("there is only one CPU")
        calm_failures, worst = 0, 0
        for _ in range(ATTEMPTS):
            start, before = time.monotonic(), foreign_seconds()
            try:
                return test(*arguments, **options)
            except AssertionError:
                load = (foreign_seconds() - before) / (time.monotonic() - start)
                calm_failures += load < 0.15
                worst = max(worst, load)
                if calm_failures == 2:
                    raise
        pytest.skip(f"the machine is busy: {worst:.2f} CPUs went to something else")

    return attempt
