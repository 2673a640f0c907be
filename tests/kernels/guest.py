"""Boots an image under qemu, with software emulation and no network, and runs commands in it."""

import shlex
import subprocess
import threading

from harness import Tine

LIMIT = 240  # Seconds for one answer.
MACHINES = {
    "amd64": ("qemu-system-x86_64", "ttyS0", "-M", "q35", "-cpu", "Nehalem"),
    # Signs return addresses, with an algorithm that is quick to emulate.
    "arm64": ("qemu-system-aarch64", "ttyAMA0", "-M", "virt", "-cpu", "max,pauth-impdef=on"),
}
# The guest's clock advances 2 ns with each instruction, so the load on this machine does not show.
COUNTED_TIME = ("-icount", "shift=1,sleep=off")
SETTINGS = {"paranoid": "kernel.perf_event_paranoid", "yama": "kernel.yama.ptrace_scope",
            "kptr": "kernel.kptr_restrict"}


def shell_line(words, user=None):
    as_user = ["/bin/setpriv", f"--reuid={user}", f"--regid={user}", "--clear-groups"]
    return shlex.join(map(str, words if user is None else [*as_user, *words]))


class Guest:
    def __init__(self, image, cpus=1, options=None):
        """`options` for qemu replace the clock, and may name another CPU."""
        program, console, *machine = MACHINES[image.arch]
        self.arch = image.arch
        self.qemu = subprocess.Popen(
            [program, *machine, "-accel", "tcg", *(options or COUNTED_TIME * (cpus == 1)),
             "-smp", str(cpus), "-m", "1024", "-nodefaults", "-nic", "none", "-display", "none",
             "-serial", "stdio", "-no-reboot", "-kernel", image.kernel, "-initrd", image.initramfs,
             "-append", f"console={console} loglevel=1 panic=-1 cryptomgr.notests"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        while b"guest-ready" not in self.read_line():
            pass

    def __enter__(self):
        return self

    def __exit__(self, *unused):
        with self.qemu:
            self.qemu.kill()

    def read_line(self):
        watchdog = threading.Timer(LIMIT, self.qemu.kill)
        watchdog.start()
        try:
            line = self.qemu.stdout.readline()
        finally:
            watchdog.cancel()
        assert line, f"the guest ended, or gave no answer in {LIMIT} s"
        return line

    def run(self, line, status=0):
        """Runs a line of shell as root, and checks the exit status unless `status` is None."""
        self.qemu.stdin.write(f"cd /tmp; {line}\n".encode())
        self.qemu.stdin.flush()
        code, *sizes = map(int, self.read_line().split())
        out, err = (self.qemu.stdout.read(size).decode() for size in sizes)
        print(f"$ {line}\n{out[:4000]}{err}")
        assert status is None or code == status, err
        return subprocess.CompletedProcess(line, code, out, err)

    def set(self, **values):
        self.run(shell_line(["sysctl", "-q", *(f"{SETTINGS[k]}={v}" for k, v in values.items())]))


class GuestTine(Tine):
    """tine in a guest."""

    def __init__(self, guest, user=None):
        super().__init__("tine", "/tmp", user)
        self.guest = guest

    def as_user(self, user):
        return GuestTine(self.guest, user)

    def run(self, *arguments, status=0):
        return self.guest.run(shell_line([self.program, *arguments], self.user), status)

    def attach(self, target, *arguments, status=0):
        """Collects for a second from a program of the same user that tine did not start."""
        collect = [self.program, "collect", "hotspots", "-duration", 1, *arguments,
                   "-target-process", target[0]]
        return self.guest.run(
            f"{shell_line(target, self.user)} & sleep 0.2; {shell_line(collect, self.user)}; "
            "status=$?; kill $! && wait; exit $status", status)

    def quality(self):
        return self.json("summary")["data_quality"]
