"""Fixtures that run the release build under caps. scripts/limits starts these tests."""

import shutil
import subprocess

import pytest

from gui_client import serve  # noqa: F401
from harness import ROOT, WORKLOADS, Tine


class CappedTine(Tine):
    """A signal, or the error for a lack of memory, means that tine met a cap before its limit."""

    def as_user(self, user):
        return CappedTine(self.program, self.folder, user)

    def start(self, *arguments, megabytes=512, wrapper=(), env=None, **options):
        caps = (*wrapper, "prlimit", f"--as={megabytes << 20}", "--cpu=30", "--core=0")
        # Each of glibc's arenas reserves 64 MB, so their number would tie the cap to the CPUs'.
        env = {"MALLOC_ARENA_MAX": "1", **(env or {})}
        return super().start(*arguments, wrapper=caps, env=env, **options)

    def says(self, words, *arguments, status=0, **options):
        done = self.run(*arguments, status=status, **options)
        assert words in " ".join((done.stderr + done.stdout).split())


@pytest.fixture
def tine(tmp_path):
    yield CappedTine(ROOT / "build/release/tine", tmp_path)
    shutil.rmtree(tmp_path)


@pytest.fixture(scope="session")
def session_stage(tmp_path_factory):
    return tmp_path_factory.mktemp("stage")


@pytest.fixture(scope="module")
def stage(tmp_path_factory):
    return tmp_path_factory.mktemp("stage")


@pytest.fixture
def build(tine):
    def compile_source(source, *flags):
        subprocess.run(["gcc", "-O2", "-D_GNU_SOURCE", source, *flags, "-o", "app"],
                       cwd=tine.folder, check=True)
        return tine.folder / "app"

    return compile_source


@pytest.fixture
def workload(tine, build):
    agents = tine.program.parent / "agents"
    return build(WORKLOADS / "past_limits.c", f"-I{ROOT / 'include'}", f"-L{agents}", "-ltine",
                 f"-Wl,-rpath,{agents}")
