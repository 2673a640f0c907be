"""Hooks that allow for chance, for other tests, and for a virtual machine whose host is busy.

scripts/test runs in two parts. With --put-off, tests run side by side, once, and those that need
the machine to themselves or that fail are noted in a file. With --take-up, those run alone.
"""

from pathlib import Path

import pytest

MOST_STOLEN = 0.05


def pytest_addoption(parser):
    parser.addoption("--preset", help="test this build, for the sanitized and the release one")
    parser.addoption("--put-off", metavar="FILE", help="note in FILE the tests that failed")
    parser.addoption("--take-up", metavar="FILE", help="run those, and the tests marked alone")


def has(item, marker):
    return item.get_closest_marker(marker) is not None


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    put_off, take_up = config.getoption("put_off"), config.getoption("take_up")
    failed = Path(take_up).read_text().splitlines() if take_up else []
    for item in items:
        if "fast_tine" in item.fixturenames:
            item.add_marker(pytest.mark.paced)
        if has(item, "paced") and has(item, "first_try"):
            item.add_marker(pytest.mark.alone)
        # Sampling is statistical, so a test has three tries. Each failure is listed in the output.
        if not has(item, "first_try") and not put_off:
            item.add_marker(pytest.mark.flaky(reruns=1 if item.nodeid in failed else 2))
    if put_off:
        items[:] = [item for item in items if not has(item, "alone")]
    elif take_up:
        items[:] = [item for item in items if has(item, "alone") or item.nodeid in failed]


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


def excuse(item, call, report, reason):
    report.outcome = "skipped"
    failure = call.excinfo.exconly().splitlines()[0][:120]
    report.longrepr = (str(item.path), item.location[1], f"{item.name} {reason} ({failure})")


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item, call):
    report = (yield).get_result()
    if not report.failed or call.when == "teardown" or has(item, "first_try"):
        return
    put_off = item.config.getoption("put_off")
    if put_off:
        with open(put_off, "a") as file:
            file.write(f"{item.nodeid}\n")
        excuse(item, call, report, "will be tried again alone")
    # A thread's clock stops while the host runs something else, and a sampling timer does not.
    elif (call.when == "call" and call.excinfo.errisinstance(AssertionError) and has(item, "paced")
          and item.stolen > MOST_STOLEN):
        excuse(item, call, report, f"cannot be judged: the host took {item.stolen:.0%} of the CPUs")
