"""tine, installed outside the checkout in each way that it ships, does its main job."""

import os
import shutil
import subprocess

import pytest

from gui_client import Gui
from harness import NOBODY, ROOT, Tine, need


def run(*command, **options):
    done = subprocess.run(command, text=True, capture_output=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def packages(stage):
    need("dpkg-deb", "patchelf")
    deb, tarball = sorted(run(ROOT / "scripts" / "package", stage / "packages").splitlines(),
                          key=lambda path: not path.endswith(".deb"))
    return {"deb": deb, "tarball": tarball}


def from_deb(packages, folder):
    """Into a root of its own, where dpkg takes this machine's packages to be installed."""
    assert "libdw1" in run("dpkg-deb", "--field", packages["deb"], "Depends")
    database = folder / "root" / "var/lib/dpkg"
    (database / "info").mkdir(parents=True)
    shutil.copy("/var/lib/dpkg/status", database)
    shutil.copy("/var/lib/dpkg/info/format", database / "info")
    run("dpkg", f"--root={folder / 'root'}", "--force-not-root,bad-path", "--log=/dev/null",
        "--install", packages["deb"])
    return folder / "root" / "usr"


def from_tarball(packages, folder):
    tree = folder / "moved"
    tree.mkdir()
    run("tar", "-xf", packages["tarball"], "--strip-components=1", "-C", tree)
    loaded = run("ldd", tree / "bin" / "tine", tree / "lib/tine/libraries/libmicrohttpd.so.12")
    outside = {line.split()[0].split(".")[0] for line in loaded.splitlines()
               if "=>" in line and str(tree) not in line}
    assert outside <= {"libc", "libm", "libgcc_s", "libstdc++"}
    assert "GNU" in (tree / "share/doc/tine/licences/libdw1.txt").read_text()
    return tree


def from_git(packages, folder):
    need("git", "ninja")
    if not (ROOT / ".git").exists():
        pytest.skip("this source tree is not a git checkout")
    clone = folder / "clone"
    run("git", "clone", "--quiet", "--depth=1", ROOT.as_uri(), clone)
    # Without optimisation, which would triple the time.
    run("cmake", "-S", clone, "-B", clone / "build", "-G", "Ninja")
    run("cmake", "--build", clone / "build")
    run("cmake", "--install", clone / "build", "--prefix", folder / "prefix")
    shutil.rmtree(clone)
    return folder / "prefix"


def test_the_tarballs_collector_needs_no_library(packages, folder, build):
    if os.geteuid() != 0:
        pytest.skip("only root can change its root folder")
    root = folder / "root"
    (root / "proc").mkdir(parents=True)
    tree = from_tarball(packages, folder)
    shutil.copy(tree / "lib/tine/collectors" / os.uname().machine / "tine", root)
    shutil.copy(build("shares.c", "-static"), root)
    run("unshare", "--mount", "--pid", "--fork", f"--root={root}", "--mount-proc=/proc",
        "/tine", "collect", "hotspots", "-r", "/result", "--", "/shares", "0.3")
    stacks = Tine(tree / "bin" / "tine", root).stacks("-r", "result")
    in_main = sum(time for stack, time in stacks.items() if "main" in stack)
    assert in_main > 0.8 * sum(stacks.values()) > 0


@pytest.mark.timeout(600)
@pytest.mark.parametrize("install", [from_deb, from_tarball, from_git])
def test_an_installed_tine_profiles_its_own_samples(packages, folder, install):
    tree = install(packages, folder)
    tine = Tine(tree / "bin" / "tine", folder, NOBODY if os.geteuid() == 0 else None)
    samples = tree / "lib" / "tine" / "samples"

    tine.collect("--", samples / "matrix", "naive", "512")
    assert tine.rows("hotspots")[0]["Function"] == "row_times_column"
    source = tine.run("report", "hotspots", "-source-object", "function=multiply_naive",
                      "-source-search-dir", samples / "source").stdout
    assert "for (" in source

    tine.run("collect", "memory-consumption", "--", samples / "matrix", "naive", "64")
    assert tine.rows("memory")

    gui = Gui(tine, "-no-open")
    try:
        assert gui.rows("bottom-up")[0]["Function"] == "row_times_column"
    finally:
        gui.stop()

    for pattern in ("share/man/man1/tine.1*", "share/zsh/*/_tine", "share/bash-completion/*/tine",
                    "share/fish/*/tine.fish",
                    *(f"lib/tine/libtine_{agent}.so" for agent in ("ompt", "itt", "opencl"))):
        assert list(tree.glob(pattern)), pattern
    assert (tree / "share/doc/tine/docs/tutorial.md").exists()
    if install is not from_git:
        assert "MIT" in (tree / "share/doc/tine/licences/node-react.txt").read_text().replace(
            "Expat", "MIT")
