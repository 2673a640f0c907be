"""tine.exe as the client of -target-system. test_windows.py runs this, to share its Wine prefix."""

import signal

import pytest

from profiles import seconds, truth, wait_for
from sshd import Server
from wine import build_windows, windows_path


def test_a_linux_machine_is_profiled_through_ssh(tine_exe, build):
    exe = tine_exe
    ssh = build_windows("windows/ssh.c", exe.folder / "ssh.exe", "-lws2_32")
    with Server(exe.folder / "sshd") as far, far.bridge() as port:
        program = far.put(build("shares.c"))
        env = {"WINEPATH": windows_path(ssh.parent), "SSH_BRIDGE": str(port)}
        line = ["collect", "hotspots", "-target-system", "ssh:guest@far", "--", "sh", "-c"]
        (exe.folder / "input").write_text("typed")
        with open(exe.folder / "input") as typed:
            done = exe.run(*line, f'{program} 0.2; echo "$0" >&2; cat >&2; exit 3',
                           'a "b" \\ $c ü', env=env, stdin=typed, status=3)
        assert 'a "b" \\ $c ü\ntyped' in done.stderr, done.stderr
        assert seconds(exe.stacks(), "main", "large") == pytest.approx(truth(done.stdout)["large"],
                                                                       abs=0.04)
        with exe.start(*line, "echo; exec sleep 100", env=env) as run:
            run.stdout.readline()
            wait_for((exe.folder / "r001hs/manifest.json").exists, "the collection")
            assert "collecting" in exe.run("command", "status").stdout
            run.send_signal(signal.SIGINT)
            run.communicate(timeout=60)
        assert run.returncode == 128 + signal.SIGINT and not far.traces_of_tine()
