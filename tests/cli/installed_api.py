"""tine and its libraries as they are installed, and programs built against them."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from harness import ROOT, WORKLOADS, Tine, need

STRICT = ("-Wall", "-Wextra", "-Werror")


def output(*command, **options):
    done = subprocess.run([str(word) for word in command], text=True, capture_output=True,
                          **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="session")
def prefix(session_stage, sanitized_program):
    """It is moved after the installation, as a user may move it."""
    top = Path(tempfile.mkdtemp(dir=session_stage))
    top.chmod(0o755)
    output("cmake", "--install", ROOT / "build/sanitize/agents", "--prefix", top / "unmoved")
    home = (top / "unmoved").rename(top / "prefix")
    (home / "bin").mkdir()
    shutil.copy(sanitized_program, home / "bin")
    return home


@pytest.fixture
def installed(prefix, folder):
    return Tine(prefix / "bin" / "tine", folder)


@pytest.fixture(scope="session")
def annotated(prefix):
    need("pkg-config")
    flags = output("pkg-config", "--cflags", "--libs", prefix / "lib/pkgconfig/tine.pc").split()
    output("gcc", "-O2", "-g", "-pthread", *STRICT, WORKLOADS / "annotated.c", *flags,
           "-o", prefix / "annotated")
    return prefix / "annotated"


def by_name(rows):
    return {next(iter(row.values())): row for row in rows}


def functions(tine, *arguments):
    return {frame for stack in tine.stacks(*arguments) for frame in stack}
