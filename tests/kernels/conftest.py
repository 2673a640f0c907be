"""Fixtures for the tests that run in a guest. scripts/test-kernels starts them."""

import shutil

import pytest

from guest import MACHINES, Guest, GuestTine
from harness import NOBODY
from image import PROCESSORS, Image


def pytest_addoption(parser):
    parser.addoption("--arch", action="append", choices=PROCESSORS)


def pytest_configure(config):
    config.addinivalue_line("markers", "only(arch): the test has no meaning on the others")


def pytest_generate_tests(metafunc):
    metafunc.parametrize("image", metafunc.config.getoption("arch") or PROCESSORS, indirect=True,
                         scope="session")


def applies(item):
    return all(item.callspec.params["image"] in mark.args for mark in item.iter_markers("only"))


def pytest_collection_modifyitems(config, items):
    config.hook.pytest_deselected(items=[item for item in items if not applies(item)])
    items[:] = filter(applies, items)


@pytest.fixture(scope="session")
def image(request):
    made = Image(request.param)
    if not all(map(shutil.which, (MACHINES[made.arch][0], f"{made.triplet}-gcc", "cpio", "ninja"))):
        pytest.exit("run scripts/setup test, and install qemu-system-x86 qemu-system-arm cpio", 2)
    made.make()
    return made


@pytest.fixture(scope="session")
def shared_guest(image):
    with Guest(image) as booted:
        yield booted


@pytest.fixture
def guest(shared_guest):
    """A guest with no results in it, and the settings of the upstream kernel."""
    shared_guest.run("rm -rf /tmp/* /tmp/.cache")
    shared_guest.set(paranoid=2, yama=0, kptr=0)
    return shared_guest


@pytest.fixture
def fresh_guest(image):
    """A guest as Debian boots it, for settings that cannot be taken back."""
    with Guest(image) as booted:
        yield booted


@pytest.fixture
def root(guest):
    return GuestTine(guest)


@pytest.fixture
def ordinary(guest):
    return GuestTine(guest, NOBODY)


@pytest.fixture(params=["root", "ordinary"])
def tine(request, guest):
    """Runs a test once for each kind of user."""
    return request.getfixturevalue(request.param)
