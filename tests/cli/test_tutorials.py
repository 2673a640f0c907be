"""Every command that a tutorial shows after a prompt works, and prints the columns shown."""

import os
import re
import shutil
import subprocess

import pytest

from harness import ROOT

PAGES = sorted((ROOT / "docs").glob("tutorial*.md"))
PROMPTED = re.compile(r"^\$ ((?:.*\\\n)*.*)", re.M)
HEADER = re.compile(r"^(\w.*)\n-{3,}  [- ]*$", re.M)


def column_names(text):
    """Without those that name a moment or a CPU, which differ from run to run."""
    return {name for header in HEADER.findall(text) for name in re.split(" {2,}", header.strip())
            if not re.fullmatch(r"[\d.]+s|.*cpu_\d+", name)}


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.stem)
def test_the_commands_of_a_tutorial_succeed(folder, page):
    commands = PROMPTED.findall(page.read_text())
    assert any(command.startswith("tine ") for command in commands)
    if os.geteuid() != 0:
        commands = [command for command in commands if "with-quota" not in command]
    release = ROOT / "build" / "release"
    samples = shutil.copytree(release / "samples", folder / "samples")
    environment = {"PATH": f"{release}:/usr/bin:/bin", "HOME": folder}
    done = subprocess.run(["bash", "-ex", "-c", "\n".join(commands)], cwd=samples, env=environment,
                          stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    shown = column_names(page.read_text())
    assert shown and shown <= column_names(done.stdout + done.stderr)
