"""Runs tine.exe, as it comes out of the zip, under Wine."""

import contextlib
import os
import shutil
import subprocess
import tempfile
import zipfile
from pathlib import Path

import pytest

from harness import ROOT, WORKLOADS, Tine, need

MINGW = "x86_64-w64-mingw32"
SETTINGS = {"WINEDEBUG": "-all", "WINEDLLOVERRIDES": "mscoree=;mshtml=;winemenubuilder.exe=",
            "LC_ALL": "C.UTF-8", "DISPLAY": "", "_NT_SYMBOL_PATH": ""}


class WineTine(Tine):
    """`home` is the unpacked zip, beside Wine's prefix."""

    def __init__(self, home, folder, program=None):
        super().__init__(program or home / "tine.exe", folder)
        self.home = home

    def other(self, program):
        """Runs another Windows program in the same way."""
        return WineTine(self.home, self.folder, program)

    def start(self, *arguments, env=None, **options):
        settings = {**SETTINGS, "WINEPREFIX": str(self.home.parent / "prefix"), **(env or {})}
        return super().start(*arguments, env=settings, wrapper=("wine",), **options)


@contextlib.contextmanager
def on_cpu(exe, cpu):
    """Keeps Wine's server, and what is started meanwhile, on one CPU."""
    setting = f"WINEPREFIX={exe.home.parent / 'prefix'}".encode()
    pids = [0]
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if (process / "comm").read_text().startswith("wineserver") \
                    and setting in (process / "environ").read_bytes().split(b"\0"):
                pids.append(int(process.name))
    allowed = os.sched_getaffinity(0)
    try:
        for pid in pids:
            os.sched_setaffinity(pid, {cpu})
        yield
    finally:
        for pid in pids:
            os.sched_setaffinity(pid, allowed)


def windows_path(path):
    return "Z:" + str(path).replace("/", "\\")


def build_windows(source, output, *flags):
    """Compiles a file of tests/workloads, with a PDB."""
    runtime = subprocess.check_output([f"{MINGW}-gcc", "-print-libgcc-file-name"], text=True)
    subprocess.run(["clang", f"--target={MINGW}", "-O2", "-g", "-gcodeview", "-fuse-ld=lld",
                    f"-L{Path(runtime).parent}", WORKLOADS / source, *flags, "-o", output,
                    f"-Wl,--pdb={output.with_suffix('.pdb')}"], check=True)
    return output


@pytest.fixture(scope="session")
def wine_home(session_stage):
    need("wine", "wineserver")
    archives = list((ROOT / "build" / "mingw").glob("tine-*-windows-x64.zip"))
    assert len(archives) == 1, "run scripts/windows-zip first"
    top = Path(tempfile.mkdtemp(dir=session_stage))
    top.chmod(0o755)
    with zipfile.ZipFile(archives[0]) as archive:
        archive.extractall(top)
    (top / "prefix").mkdir()
    environment = {**os.environ, **SETTINGS, "WINEPREFIX": str(top / "prefix")}

    def call(*command):
        subprocess.run(command, env=environment, stdin=subprocess.DEVNULL,
                       stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)

    # Wine's services start now, so that they hold no test's pipes.
    call("wineserver", "--persistent")
    call("wine", "wineboot", "--init")
    yield top / archives[0].stem
    call("wineserver", "--kill")
    call("wineserver", "--wait")
    shutil.rmtree(top)


@pytest.fixture
def tine_exe(wine_home, folder):
    return WineTine(wine_home, folder)
