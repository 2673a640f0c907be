"""The man page as mandoc reads it, and completion as each shell does it at a terminal."""

import os
import pty
import re
import select
import subprocess

import pytest

from harness import ROOT, need

COMPLETION = ROOT / "packaging" / "completion"
SHELLS = {
    "bash": (["bash", "--norc", "-i"], f"source {COMPLETION}/tine.bash"),
    "zsh": (["zsh", "-f", "-i"], f"cp {COMPLETION}/tine.zsh _tine; fpath=($PWD $fpath); "
            "autoload compinit; compinit -u -D"),
    "fish": (["fish", "--no-config", "-i"], f"source {COMPLETION}/tine.fish"),
}
TYPED = {
    "fina\t": "finalize",
    "collect thr\t": "collect threading",
    "-collect threading -knob wait-s\tal\t": "-collect threading -knob wait-stacks=always",
    "report top-\t --format=js\t": "report top-down --format=json",
    "-R hotspots -group-by thread,source-l\t": "-R hotspots -group-by thread,source-line",
    "collect hotspots -no-foll\t": "collect hotspots -no-follow-child",
    "command resu\t": "command resume",
    "export speeds\t -o a-fi\t": "export speedscope -o a-file",
    "-- ./app a-fi\t": "-- ./app a-file",
}


def test_the_man_page_is_valid_and_has_all_that_the_help_has(tine):
    need("mandoc")
    page = tine.run("manual").stdout
    lint = subprocess.run(["mandoc", "-Tlint", "-Wwarning"], input=page, text=True,
                          capture_output=True).stdout
    assert [line for line in lint.splitlines() if "date" not in line] == []
    shown = subprocess.run(["mandoc", "-Tascii", "-Owidth=1000"], input=page, text=True,
                           capture_output=True, check=True).stdout
    shown = re.sub(".\b", "", shown)
    entries = re.compile(r"^  ([^\s,]+)", re.M)
    commands = entries.findall(tine.run("help").stdout)
    assert len(commands) > 10
    for topic in (*commands, "hotspots", "threading"):
        assert topic in shown
        for term in entries.findall(tine.run("help", topic).stdout):
            assert term in shown, topic


def read_until(terminal, text):
    heard = b""
    while text not in heard:
        assert select.select([terminal], [], [], 60)[0], heard
        heard += os.read(terminal, 4096)


@pytest.mark.parametrize("shell", SHELLS)
def test_a_shell_completes_commands_options_and_values(tine, shell):
    need(shell)
    command, load = SHELLS[shell]
    (tine.folder / "a-file").touch()
    # Stands in for tine once a line is entered, and notes the line.
    stand_in = tine.folder / "tine"
    stand_in.write_text(f'#!/bin/sh\n[ "$1" = shell-words ] && exec "{tine.program}" '
                        '"$@"\necho "$*" >>entered\necho NOTED\n')
    stand_in.chmod(0o755)
    ours, theirs = pty.openpty()
    environment = {"PATH": f"{tine.folder}:/usr/bin:/bin", "HOME": tine.folder, "TERM": "vt100"}
    with subprocess.Popen(["setsid", "--ctty", *command], stdin=theirs, stdout=theirs,
                          stderr=theirs, cwd=tine.folder, env=environment) as process:
        try:
            os.write(ours, f"{load}; tine loaded\n".encode())
            read_until(ours, b"NOTED")
            for keys in TYPED:
                os.write(ours, f"tine {keys}\n".encode())
                read_until(ours, b"NOTED")
        finally:
            process.kill()
            os.close(ours)
            os.close(theirs)
    assert (tine.folder / "entered").read_text().splitlines() == ["loaded", *TYPED.values()]
