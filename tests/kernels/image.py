"""Makes what a guest boots: Debian 12's kernel, and an initramfs with tine and the workloads."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from harness import ROOT, WORKLOADS

RELEASE = "bookworm"
PROCESSORS = {"amd64": "x86_64", "arm64": "aarch64"}
NO_TABLES = ("-fno-asynchronous-unwind-tables", "-fno-unwind-tables", "-g0")

# The name in the guest: its source and flags.
PROGRAMS = {
    "shares": ("shares.c",),
    "deep": ("deep.c", "-fomit-frame-pointer"),
    "harm": ("harm.c", "-Wl,--no-as-needed", "-lgcc_s"),
    "spawner": ("spawner.c",),
    "frames": ("frames.c",),
    "frames-static": ("frames.c", "-static"),
    "frames-O0": ("frames.c", "-O0"),
    "frames-tables-only": ("frames.c", "-fomit-frame-pointer"),
    "frames-pointers-only": ("frames.c", *NO_TABLES, "-fno-omit-frame-pointer"),
    "frames-neither": ("frames.c", *NO_TABLES, "-fomit-frame-pointer"),
}
OWN_PROGRAMS = {
    "amd64": {"frames-32": ("frames.c", "-m32")},
    "arm64": {"frames-signed": ("frames.c", "-mbranch-protection=standard")},
}
OWN_PACKAGES = {"amd64": ["libc6-dev-i386"], "arm64": []}


def output(*command, **options):
    return subprocess.run([str(word) for word in command], check=True, text=True,
                          stdout=subprocess.PIPE, **options).stdout


class Image:
    def __init__(self, arch):
        self.arch = arch
        self.triplet = f"{PROCESSORS[arch]}-linux-gnu"
        self.folder = ROOT / "build" / "kernels" / arch
        self.sysroot = self.folder / "sysroot"
        self.kernel = self.folder / "kernel"
        self.initramfs = self.folder / "initramfs"
        self.libraries = [self.sysroot / top / self.triplet for top in ("lib", "usr/lib")]

    def make(self):
        self.fetch()
        root = self.folder / "root"
        shutil.rmtree(root, ignore_errors=True)
        for name in ("bin", "dev", "proc", "sys", "tmp"):
            (root / name).mkdir(parents=True)
        shutil.copy(Path(__file__).with_name("init"), root)
        shutil.copy(self.sysroot / "bin" / "busybox", root / "bin")
        shutil.copy(self.sysroot / "usr" / "bin" / "setpriv", root / "bin")
        output(f"{self.triplet}-strip", "-g", self.build_tine(), "-o", root / "bin" / "tine")
        for name, (source, *flags) in (PROGRAMS | OWN_PROGRAMS[self.arch]).items():
            output(f"{self.triplet}-gcc", "-O2", "-g", "-D_GNU_SOURCE", "-pthread",
                   WORKLOADS / source, *flags, "-o", root / "bin" / name)
        self.add_libraries(root)
        output("chmod", "-R", "a+rX", root)
        output("cpio", "--quiet", "-o", "-H", "newc", "-R", "0:0", "-O", self.initramfs,
               input=output("find", ".", cwd=root), cwd=root)

    def apt(self, program, *arguments, **options):
        """Runs apt on a state of its own, so that this machine's packages stay as they are."""
        state = self.folder / "apt"
        settings = {
            "APT::Architecture": self.arch, "APT::Architectures": self.arch,
            "APT::Sandbox::User": "root", "Acquire::Languages": "none",
            "Dir::State": state, "Dir::State::status": "/dev/null", "Dir::Cache": state,
            "Dir::Etc::SourceList": state / "sources.list", "Dir::Etc::SourceParts": "-",
        }
        flags = [f"-o{name}={value}" for name, value in settings.items()]
        return output(program, *flags, *arguments, **options)

    def fetch(self):
        """Unpacks the kernel and the packages that the build needs, unless they are there."""
        lists = sorted((ROOT / "scripts" / "packages").glob("build*.txt"))
        words = re.sub("#.*", "", "\n".join(path.read_text() for path in lists)).split()
        packages = [w for w in words if w.endswith("-dev")]
        packages += ["busybox-static", "util-linux", *OWN_PACKAGES[self.arch]]
        stamp = self.folder / "packages"
        if stamp.exists() and stamp.read_text().split() == packages:
            return

        mirrors = output("apt-get", "indextargets", "--format", "$(REPO_URI)", "Origin: Debian",
                         f"Codename: {RELEASE}").split()
        if not mirrors:
            raise LookupError(f"apt knows no source of Debian {RELEASE}: add one and update")
        archives = self.folder / "apt" / "archives"
        for path in (archives, archives.with_name("lists")):
            (path / "partial").mkdir(parents=True, exist_ok=True)
        archives.with_name("sources.list").write_text(f"deb {mirrors[0]} {RELEASE} main\n")
        self.apt("apt-get", "update")
        self.apt("apt-get", "install", "-y", "--download-only", "--no-install-recommends",
                 *packages)
        depends = self.apt("apt-cache", "depends", f"linux-image-cloud-{self.arch}")
        self.apt("apt-get", "download", re.search(r"Depends: (\S+)", depends)[1], cwd=archives)

        shutil.rmtree(self.sysroot, ignore_errors=True)
        for package in archives.glob("*.deb"):
            output("dpkg", "-x", package, self.sysroot)
            package.unlink()
        for link in self.sysroot.rglob("*"):
            if link.is_symlink() and link.readlink().is_absolute():
                inside = self.sysroot / link.readlink().relative_to("/")
                link.unlink()
                link.symlink_to(os.path.relpath(inside, link.parent))
        next(self.sysroot.glob("boot/vmlinuz-*")).rename(self.kernel)
        stamp.write_text("\n".join(packages))

    def build_tine(self):
        build = self.folder / "build"
        search = ":".join(map(str, self.libraries))
        settings = {
            "BUILD_TYPE": "RelWithDebInfo", "SYSROOT": self.sysroot, "SYSTEM_NAME": "Linux",
            "SYSTEM_PROCESSOR": PROCESSORS[self.arch], "C_COMPILER": f"{self.triplet}-gcc",
            "EXE_LINKER_FLAGS": f"-Wl,-rpath-link={search}", "SKIP_RPATH": "ON",
            "FIND_ROOT_PATH_MODE_INCLUDE": "ONLY", "FIND_ROOT_PATH_MODE_LIBRARY": "ONLY",
        }
        output("cmake", "-S", ROOT, "-B", build, "-G", "Ninja",
               *(f"-DCMAKE_{name}={value}" for name, value in settings.items()))
        subprocess.run(["cmake", "--build", build, "--target", "tine", "--", "--quiet"], check=True)
        return build / "tine"

    def add_libraries(self, root):
        """Copies the loader and the libraries that the programs name, and those that these do."""
        waiting = list((root / "bin").iterdir())
        while waiting:
            text = output("readelf", "-hld", waiting.pop(), env={**os.environ, "LC_ALL": "C"})
            folders = [self.sysroot / "lib32"] if "ELF32" in text else self.libraries
            needed = [next(folder / name for folder in folders if (folder / name).exists())
                      for name in re.findall(r"Shared library: \[(.*)\]", text)]
            needed += [self.sysroot / path for path in re.findall(r"interpreter: /(.*)\]", text)]
            for source in needed:
                copy = root / source.relative_to(self.sysroot)
                if not copy.exists():
                    copy.parent.mkdir(parents=True, exist_ok=True)
                    waiting.append(shutil.copy(source, copy))
