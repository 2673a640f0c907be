"""Fixtures for the tests that drive tine as its users do."""

import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

from gui_client import serve  # noqa: F401
from harness import NOBODY, ROOT, WORKLOADS, Tine, need
from noise import (pytest_addoption, pytest_collection_modifyitems,  # noqa: F401
                   pytest_runtest_call, pytest_runtest_makereport)
from profiles import Collector


def pytest_configure():
    """nohup, or a start in the background, leaves these ignored, and children inherit that."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for number in (signal.SIGHUP, signal.SIGQUIT, signal.SIGTSTP, signal.SIGTTIN, signal.SIGTTOU):
        signal.signal(number, signal.SIG_DFL)


def shared_folder():
    """A temporary folder that the ordinary user can enter too."""
    path = Path(tempfile.mkdtemp(prefix="tine-test-"))
    path.chmod(0o777)
    return path


@pytest.fixture(scope="session")
def session_stage():
    path = shared_folder()
    yield path
    shutil.rmtree(path)


@pytest.fixture(scope="module")
def stage(session_stage):
    """Empty each time, since a second try at a module's last test makes its fixtures again."""
    path = Path(tempfile.mkdtemp(dir=session_stage))
    path.chmod(0o777)
    return path


@pytest.fixture
def folder():
    path = shared_folder()
    yield path
    shutil.rmtree(path)


def staged(stage, preset, config):
    """The checkout may be closed to the ordinary user, so the tests run a copy."""
    (stage / preset).mkdir()
    program = ROOT / "build" / (config.getoption("preset") or preset) / "tine"
    return Path(shutil.copy(program, stage / preset))


@pytest.fixture(scope="session")
def sanitized_program(session_stage, pytestconfig):
    return staged(session_stage, "sanitize", pytestconfig)


@pytest.fixture(scope="session")
def release_program(session_stage, pytestconfig):
    return staged(session_stage, "release", pytestconfig)


@pytest.fixture
def tine(sanitized_program, folder):
    """tine under ASan and UBSan, working in the test's own folder."""
    return Tine(sanitized_program, folder)


@pytest.fixture
def fast_tine(release_program, folder):
    """The release build, for tests in which the collector has to keep pace."""
    return Tine(release_program, folder)


@pytest.fixture(params=["root", "ordinary"])
def user(request):
    """Runs a test once for each kind of user: pass it to Tine.as_user()."""
    if os.geteuid() == 0:
        return NOBODY if request.param == "ordinary" else None
    if request.param == "root":
        pytest.skip("the tests are not running as root")
    return None


@pytest.fixture(params=Collector.NAMES)
def collector(request):
    """Runs a test once for each way of collecting."""
    return Collector(request.param)


@pytest.fixture(scope="session")
def build(session_stage):
    """build("x.c", "-O0", compiler="clang") compiles a file of tests/workloads, once."""
    built = {}

    def compile_once(source, *flags, compiler="gcc"):
        key = (source, flags, compiler)
        if key not in built:
            need(compiler)
            program = Path(tempfile.mkdtemp(dir=session_stage)) / Path(source).stem
            program.parent.chmod(0o755)
            command = [compiler, "-O2", "-g", "-D_GNU_SOURCE", "-pthread"]
            subprocess.run([*command, WORKLOADS / source, *flags, "-o", program], check=True)
            built[key] = program
        return built[key]

    return compile_once
