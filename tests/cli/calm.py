"""For tests of elapsed time on two threads, which need the machine's CPUs to themselves."""

import functools
import os
import time

import pytest

from noise import busy_and_stolen


def foreign_seconds():
    """CPU time that went to other processes, or that the hypervisor took."""
    used = sum(busy_and_stolen()) / os.sysconf("SC_CLK_TCK")
    return used - sum(os.times()[:4])


def needs_calm(test):
    """A failure while something else had the CPUs is a skip. Any other gets one more attempt."""

    @functools.wraps(test)
    def attempt(*arguments, **options):
        if len(os.sched_getaffinity(0)) < 2:
            pytest.skip("there is only one CPU")
        for is_last in False, True:
            start, before = time.monotonic(), foreign_seconds()
            try:
                return test(*arguments, **options)
            except AssertionError:
                load = (foreign_seconds() - before) / (time.monotonic() - start)
                if load > 0.15:
                    pytest.skip(f"the machine is busy: {load:.2f} CPUs went to something else")
                if is_last:
                    raise

    return pytest.mark.alone(attempt)
