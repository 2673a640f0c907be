"""A small AArch64 guest for qemu, whose kernel drives an emulated PMU."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import ROOT, WORKLOADS, lacking, need

KERNELS = ROOT / "tests" / "kernels"
sys.path.append(str(KERNELS))
from guest import Guest  # noqa: E402

CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "tine" / "pmu-guest"
COLLECTOR = ROOT / "build" / "collectors" / "aarch64" / "tine"


def output(*command, **options):
    return subprocess.run([str(word) for word in command], check=True, stdout=subprocess.PIPE,
                          **options).stdout


def fetch():
    """Takes Debian's kernel and busybox from their packages, once."""
    if (CACHE / "kernel").exists():
        return
    CACHE.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=CACHE) as work:
        apt = [ROOT / "scripts" / "private-apt", "arm64", "download"]
        output(*apt, "linux-image-cloud-arm64", "busybox-static", cwd=work)
        depends = output("dpkg-deb", "-f", *Path(work).glob("linux*.deb"), "Depends", text=True)
        output(*apt, re.match(r"\S+", depends)[0], cwd=work)
        for package, wanted, name in (("busybox*", "*bin/busybox", "busybox"),
                                      ("linux-image-[0-9]*", "./boot/vmlinuz*", "kernel")):
            with subprocess.Popen(["dpkg-deb", "--fsys-tarfile", *Path(work).glob(package)],
                                  stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as unpacking:
                content = output("tar", "-xO", "--occurrence", "--wildcards", wanted,
                                 stdin=unpacking.stdout)
                unpacking.kill()
            Path(work, name).write_bytes(content)
            Path(work, name).rename(CACHE / name)


class Image:
    arch = "arm64"
    kernel = CACHE / "kernel"

    def __init__(self, folder):
        root, self.initramfs = folder / "guest", folder / "initramfs"
        for name in ("bin", "dev", "proc", "sys", "tmp"):
            (root / name).mkdir(parents=True)
        shutil.copy(KERNELS / "init", root)
        shutil.copy(CACHE / "busybox", root / "bin")
        shutil.copy(COLLECTOR, root / "bin")
        for source, name in (("counted.c", "counted"), ("as_user.c", "setpriv")):
            output("aarch64-linux-gnu-gcc", "-O2", "-g", "-static", "-D_GNU_SOURCE",
                   WORKLOADS / source, "-o", root / "bin" / name)
        output("chmod", "-R", "a+rx", root)
        output("cpio", "--quiet", "-o", "-H", "newc", "-R", "0:0", "-O", self.initramfs,
               input=output("find", ".", cwd=root), cwd=root)


def boot(folder):
    need("qemu-system-aarch64", "aarch64-linux-gnu-gcc", "cpio")
    if not COLLECTOR.exists():
        lacking("the static collector of the aarch64 preset")
    fetch()
    # Each instruction takes a nanosecond and a cycle.
    return Guest(Image(folder), options=("-cpu", "neoverse-n1", "-icount", "shift=0,sleep=off"))
