"""At a terminal, and towards its pipes and its parent, a target behaves as it does alone."""

import os
import pty
import random
import select
import signal
import subprocess
import time

import pytest

from profiles import PTRACE, running, states, wait_for


class Shell:
    def __init__(self, folder):
        self.pid, self.terminal = pty.fork()
        if not self.pid:
            os.chdir(folder)
            os.execve("/bin/bash", ["bash", "--norc", "-i"],
                      {"PS1": "ready> ", "TERM": "dumb", "PATH": "/usr/bin:/bin", "HOME": folder})
        self.unread = ""
        self.expect("ready> ")

    def expect(self, text):
        while text not in self.unread:
            assert select.select([self.terminal], [], [], 20)[0], f"no {text!r} in {self.unread!r}"
            self.unread += os.read(self.terminal, 4096).decode()
        self.unread = self.unread.split(text, 1)[1]

    def type(self, keys, answer):
        os.write(self.terminal, keys.encode())
        self.expect(answer)


@pytest.fixture
def shell(folder):
    opened = Shell(str(folder))
    yield opened
    os.close(opened.terminal)
    os.waitpid(opened.pid, 0)


@pytest.fixture(params=["alone", "perf", "ptrace"])
def prefix(request, sanitized_program):
    knob = f"-knob collector={request.param}"
    return "" if request.param == "alone" else f"{sanitized_program} collect hotspots {knob} -- "


def test_a_target_in_its_own_group_reads_the_terminal_and_gets_ctrl_c(shell, prefix):
    shell.type(f"{prefix}timeout 60 sed -u 's/one/&&/'\none\n", "oneone")
    shell.type("\x03", "ready> ")
    shell.type("echo status $?\n", "status 130")


def test_a_target_that_stops_itself_gives_the_terminal_back(shell, prefix):
    shell.type(f"{prefix}sh -c 'kill -TSTP $$; echo $((6 * 7)); exit 5'\n", "Stopped")
    shell.type("fg\n", "42")
    shell.type("echo status $?\n", "status 5")


def test_ctrl_z_and_fg(shell, prefix):
    shell.type(f"{prefix}sed -u 's/one/&&/'\none\n", "oneone")
    shell.type("\x1a", "Stopped")
    shell.type("fg\n", "s/one/")
    shell.type("one more\n", "oneone more")
    shell.type("\x04", "ready> ")


def test_a_target_that_ignores_ctrl_z_keeps_the_terminal(shell, prefix):
    shell.type(f"{prefix}env --ignore-signal=TSTP sed -u 's/one/&&/'\none\n", "oneone")
    shell.type("\x1a", "^Z")
    time.sleep(0.2)
    shell.type("one more\n", "oneone more")
    shell.type("\x04", "ready> ")


def test_a_target_may_answer_ctrl_c_more_than_once(shell, prefix):
    script = 'trap "echo caught" INT; echo $((6 * 7)); read a || read a || read a; exit 7'
    shell.type(f"{prefix}sh -c '{script}'\n", "42")
    for _ in range(2):
        shell.type("\x03", "caught")
        time.sleep(0.2)
    shell.type("end\n", "ready> ")
    shell.type("echo status $?\n", "status 7")


def test_ctrl_z_of_an_attached_tine_leaves_the_target_running(fast_tine, build):
    chance = random.Random(1)
    with running("sh", "-c", f"echo; exec {build('shares.c')} 60") as target:
        arguments = (*PTRACE, "-knob", "sampling-interval=0.5", "-target-pid", target.pid)
        with fast_tine.start("collect", "hotspots", *arguments, process_group=0) as process:
            wait_for((fast_tine.folder / "r000hs" / "log.txt").exists, "tine to begin")
            time.sleep(0.2)
            try:
                for _ in range(40):
                    process.send_signal(signal.SIGTSTP)
                    wait_for(lambda: set(states(process.pid)) == {"T"}, "tine to stop")
                    assert "t" not in states(target.pid)
                    process.send_signal(signal.SIGCONT)
                    time.sleep(chance.uniform(0.001, 0.005))
            finally:
                process.kill()


def test_the_other_end_of_a_pipe_sees_the_target_close_it(tine):
    reader, writer = os.pipe()
    command = ["--", "bash", "-c", f"exec >&- {writer}>&-; read -r"]
    with tine.start(*command, stdin=subprocess.PIPE, pass_fds=[writer]) as process:
        os.close(writer)
        for end in (reader, process.stdout.fileno()):
            assert select.select([end], [], [], 20)[0] and not os.read(end, 1)
        os.close(reader)


def test_a_signal_for_the_parent_goes_to_the_parent(tine):
    parent = ("sh", "-c", 'trap "echo told" USR1; "$@"', "sh")
    run = tine.collect("--", "sh", "-c", "kill -USR1 $PPID; sleep 0.5; echo alive", wrapper=parent)
    assert run.stdout == "alive\ntold\n"


@pytest.mark.parametrize("number", [signal.SIGALRM, signal.SIGRTMIN + 1])
def test_other_signals_are_passed_on(tine, number):
    with tine.start("--", "sh", "-c", "echo; exec sleep 30") as process:
        process.stdout.readline()
        process.send_signal(number)
        assert "Elapsed Time" in process.communicate(timeout=20)[1]
    assert process.returncode == 128 + number
