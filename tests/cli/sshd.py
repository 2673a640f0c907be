"""A real sshd on loopback, with accounts and a folder that only its sessions can see."""

import contextlib
import os
import shutil
import socket
import socketserver
import subprocess
import threading
from pathlib import Path
from typing import Iterator

import pytest

from harness import NOBODY, ROOT, need
from profiles import wait_for

SETUP = """
mount --bind passwd /etc/passwd
mount -t tmpfs tmpfs /run && mkdir /run/sshd
mount -t tmpfs -o mode=1777 tmpfs hidden
mount -t tmpfs -o mode=1777,size=4k tmpfs tiny
mount -t tmpfs -o mode=1777,noexec tmpfs noexec
mkdir -m 777 hidden/root hidden/guest hidden/disguised hidden/tmp
exec /usr/sbin/sshd -D -e -f "$PWD/sshd_config"
"""


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Server:
    """`hidden`, `tiny` and `noexec` are empty folders here, and file systems there."""

    def __init__(self, folder: Path):
        if os.geteuid():
            pytest.skip("needs root, to give sshd accounts and mounts of its own")
        need("ssh", "ssh-keygen", "/usr/sbin/sshd", "unshare")
        self.folder, self.port = folder, free_port()
        self.hidden, self.tiny, self.noexec = (folder / n for n in ("hidden", "tiny", "noexec"))
        for path in (self.hidden, self.tiny, self.noexec, folder / "bin"):
            path.mkdir(parents=True)
        for name in ("host", "user", "stranger"):
            subprocess.run(["ssh-keygen", "-qN", "", "-t", "ed25519", "-f", folder / name],
                           check=True)
        self.write_settings()
        with open(folder / "log", "w") as log:
            self.process = subprocess.Popen(["unshare", "--mount", "sh", "-ec", SETUP], cwd=folder,
                                            stdin=subprocess.DEVNULL, stderr=log)
        wait_for(lambda: "listening" in self.log() or self.process.poll() is not None, "sshd")
        assert self.process.poll() is None, self.log()

    def write_settings(self) -> None:
        folder = self.folder
        (folder / "passwd").write_text(
            f"root:x:0:0::{self.hidden}/root:/bin/sh\nsshd:x:99:99::/run/sshd:/bin/false\n"
            f"guest:x:{NOBODY}:{NOBODY}::{self.hidden}/guest:/bin/bash\n"
            "locked:x:98:98::/:/bin/false\n"
            f"disguised:x:97:97::{self.hidden}/disguised:/bin/sh\n")
        (folder / "sshd_config").write_text(
            f"ListenAddress 127.0.0.1:{self.port}\nHostKey {folder}/host\nPidFile none\nUsePAM no\n"
            f"AuthorizedKeysFile {folder}/user.pub\nStrictModes no\nPasswordAuthentication no\n"
            f"KbdInteractiveAuthentication no\nSetEnv TMPDIR={self.hidden}/tmp\n"
            f"Match User disguised\nSetEnv PATH={folder}/disguise:/usr/bin:/bin\n")
        for name in ("host", "stranger"):
            key = (folder / f"{name}.pub").read_text()
            (folder / f"known_{name}").write_text(f"[127.0.0.1]:{self.port} {key}")
        (folder / "config").write_text(f"""
            Host unknown
                UserKnownHostsFile /dev/null
            Host changed
                UserKnownHostsFile {folder}/known_stranger
            Host keyless
                IdentityFile {folder}/stranger
            Host * !keyless
                IdentityFile {folder}/user
            Host * !nowhere.invalid
                HostName 127.0.0.1
                Port {self.port}
            Host *
                UserKnownHostsFile {folder}/known_host
                GlobalKnownHostsFile /dev/null
                IdentityAgent none
                BatchMode yes
                KexAlgorithms curve25519-sha256
            """)
        # ssh finds ~ by the account and not by $HOME, so its settings come by a stand-in.
        self.script("bin/ssh", f'exec {shutil.which("ssh")} -F {folder}/config "$@"')

    def script(self, name: str, line: str) -> None:
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(f"#!/bin/sh\n{line}\n")
        path.chmod(0o755)

    def log(self) -> str:
        return (self.folder / "log").read_text()

    @property
    def env(self) -> dict[str, str]:
        """For a client."""
        return {"PATH": f"{self.folder}/bin:/usr/bin:/bin", "XDG_CACHE_HOME": ""}

    def inside(self, path: Path) -> Path:
        """The way to what its sessions see at `path`."""
        return Path(f"/proc/{self.process.pid}/root{path}")

    def put(self, program: Path) -> Path:
        shutil.copy(program, self.inside(self.hidden))
        return self.hidden / program.name

    def processes(self) -> dict[int, list[str]]:
        """The command line of each living process in its sessions."""
        own, found = os.readlink(f"/proc/{self.process.pid}/ns/mnt"), {}
        for path in Path("/proc").glob("[0-9]*"):
            try:
                if os.readlink(path / "ns/mnt") == own and int(path.name) != self.process.pid:
                    found[int(path.name)] = (path / "cmdline").read_text().split("\0")[:-1]
            except OSError:
                continue
        return found

    def traces_of_tine(self) -> list:
        relays = [words for words in self.processes().values() if "ssh-relay" in words]
        return relays + list(self.inside(self.hidden / "tmp").iterdir())

    def end_sessions(self) -> None:
        for pid in self.processes():
            subprocess.run(["kill", "-KILL", str(pid)], stderr=subprocess.DEVNULL)

    @contextlib.contextmanager
    def bridge(self) -> Iterator[int]:
        """A port at which workloads/windows/ssh.c has the real ssh run."""
        ssh = self.folder / "bin/ssh"

        class Handler(socketserver.StreamRequestHandler):
            rbufsize = 0

            def handle(self):
                words = self.rfile.readline().split(b"\0")[:-1]
                subprocess.run([ssh, *words], stdin=self.connection, stdout=self.connection)

        with socketserver.TCPServer(("127.0.0.1", 0), Handler) as listener:
            threading.Thread(target=listener.serve_forever, args=[0.02], daemon=True).start()
            try:
                yield listener.server_address[1]
            finally:
                self.end_sessions()
                listener.shutdown()

    def __enter__(self) -> "Server":
        return self

    def __exit__(self, *_) -> None:
        self.end_sessions()
        self.process.terminate()
        self.process.wait()


def with_collectors(program: Path, folder: Path) -> Path:
    """A copy of `program` in `folder`, with the static collectors beside it."""
    shutil.copytree(ROOT / "build" / "collectors", folder / "collectors")
    return Path(shutil.copy(program, folder))
