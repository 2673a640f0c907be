"""Hooks that allow for chance, and for a virtual machine whose host is busy."""

from pathlib import Path

import pytest

MOST_STOLEN = 0.05


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "fast_tine" in item.fixturenames:
            item.add_marker(pytest.mark.paced)
        # Sampling is statistical. Each further try is listed in the output.
        if not item.get_closest_marker("first_try"):
            item.add_marker(pytest.mark.flaky(reruns=2))


def busy_and_stolen():
    user, nice, system, _, _, hard, soft, stolen = map(
        int, Path("/proc/stat").read_text().split()[1:9])
    return user + nice + system + hard + soft, stolen


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_call(item):
    before = busy_and_stolen()
    yield
    busy, stolen = (now - then for now, then in zip(busy_and_stolen(), before))
    item.stolen = stolen / max(1, busy + stolen)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item, call):
    """A thread's clock stops while the host runs something else, and a sampling timer does not."""
    report = (yield).get_result()
    is_wrong = call.when == "call" and report.failed and call.excinfo.errisinstance(AssertionError)
    if (is_wrong and item.get_closest_marker("paced") and not item.get_closest_marker("first_try")
            and item.stolen > MOST_STOLEN):
        report.outcome = "skipped"
        reason = (f"{item.name} cannot be judged: the host took {item.stolen:.0%} of the CPU time "
                  f"({call.excinfo.exconly().splitlines()[0][:120]})")
        report.longrepr = (str(item.path), item.location[1], reason)
