"""Generated code gets the names that its runtime gave it at the time."""

import os
import platform
import shutil
import subprocess
import time
from pathlib import Path

import pytest

from code_helpers import line_of, seconds, time_under, view
from harness import ROOT, WORKLOADS, need

COLLECTORS = ["perf", "ptrace"]


@pytest.fixture
def toy(build):
    if platform.machine() != "x86_64":
        pytest.skip("the test's JIT writes x86-64 code")
    return build("jit.c")


def collect(tine, *command, collector="auto"):
    """Collects, and then removes the map and dump files of what ran."""
    done = tine.collect("-knob", f"collector={collector}", "--", *command)
    for row in tine.rows("hotspots", "-group-by", "process-id"):
        for folder in (Path("/tmp"), tine.folder):
            for name in (f"perf-{row['PID']}.map", f"jit-{row['PID']}.dump"):
                (folder / name).unlink(missing_ok=True)
    return done


def assert_replaced(stacks, first="first"):
    assert time_under(stacks, "main", "drive", first) == pytest.approx(300000, rel=0.25)
    assert time_under(stacks, "main", "drive", "second") == pytest.approx(600000, rel=0.2)
    for name in (first, "second"):
        assert time_under(stacks, "drive", name, "work") > 0.1 * time_under(stacks, name)
    assert time_under(stacks, "[truncated]", "second") < 50000


@pytest.mark.parametrize("collector", COLLECTORS)
@pytest.mark.parametrize("mode", ["map", "dump"])
@pytest.mark.paced
def test_replaced_and_moved_code_keeps_the_name_of_its_time(tine, toy, mode, collector, user):
    tine = tine.as_user(user)
    collect(tine, toy, mode, collector=collector)
    tine.run("finalize")
    assert_replaced(tine.stacks())


def test_a_jitdump_gives_assembly_and_lines(tine, toy, folder):
    (folder / "toy.src").write_text("enter\nspin\ncall\n")
    collect(tine, toy, "dump")
    first = view(tine, "first", "-group-by", "address")
    assert [row["Assembly"].split()[0] for row in first] == "push mov dec jne call pop ret".split()
    second = view(tine, "second", "-group-by", "address")
    assert [row["Assembly"] for row in second].count("sub rsp, 0x28") == 2
    lines = {row["Source"]: row for row in view(tine, "second")}
    assert float(lines["spin"]["CPU Time"]) > 0.9 * seconds(lines.values()) > 0


def test_a_map_alone_says_what_the_views_need(tine, toy):
    collect(tine, toy, "map")
    for keys in ("address", "source-line"):
        arguments = ("-source-object", "function=second", "-group-by", keys)
        assert "jitdump" in tine.run("report", "hotspots", *arguments, status=1).stderr


def test_a_map_written_at_exit_names_all_that_came_before(tine, toy):
    collect(tine, toy, "late")
    assert time_under(tine.stacks(), "second") == pytest.approx(900000, rel=0.2)


@pytest.mark.parametrize(
    "mode, reason",
    [("stale", "older than process"), ("planted", "belongs to user 4242"), ("link", "a link")],
)
def test_a_map_that_the_process_cannot_have_written_is_refused(tine, toy, mode, reason):
    if mode == "planted" and os.geteuid() != 0:
        pytest.skip("only root can give a file to another user")
    done = collect(tine, toy, mode)
    stacks = tine.stacks()
    assert time_under(stacks, "wrong") == 0
    assert time_under(stacks, "[Dynamic code]") > 600000
    assert reason in done.stderr


def test_the_stale_start_of_a_map_is_passed_over(tine, toy):
    collect(tine, toy, "appended")
    stacks = tine.stacks()
    assert time_under(stacks, "wrong") == 0
    assert_replaced(stacks)


def test_bad_lines_are_counted_and_odd_names_stay_inert(tine, toy):
    done = collect(tine, toy, "damaged", b"a \x1b[2J\xff b")
    assert "lines that were not understood: 1" in done.stderr
    text = tine.run("report", "hotspots").stdout
    assert "a \\x1B[2J\\xFF b" in text and "\x1b" not in text


@pytest.mark.parametrize("collector", COLLECTORS)
def test_attaching_uses_the_latest_name(tine, toy, collector):
    with subprocess.Popen([toy, "forever"], stdout=subprocess.PIPE, text=True) as target:
        path = Path(target.stdout.readline().strip())
        try:
            while not path.exists() or "second" not in path.read_text():
                time.sleep(0.05)
            knob = f"collector={collector}"
            tine.collect("-knob", knob, "-target-pid", target.pid, "-duration", "0.6")
        finally:
            target.kill()
            path.unlink()
    stacks = tine.stacks()
    assert time_under(stacks, "first") == 0
    assert time_under(stacks, "main", "drive", "second") > 0.8 * time_under(stacks, "main") > 0


@pytest.mark.parametrize("mode", ["map", "late"])
def test_a_container_has_its_own_pids_and_its_own_tmp(tine, toy, mode):
    need("unshare")
    apart = ["unshare", "--map-root-user", "--mount", "--pid", "--fork"]
    if subprocess.run([*apart, "true"], capture_output=True).returncode:
        pytest.skip("this machine allows no new namespaces")
    script = f"cd {toy.parent} && mount -t tmpfs none /tmp && exec ./jit {mode}"
    assert tine.collect("--", *apart, "sh", "-c", script).stdout == "/tmp/perf-1.map\n"
    assert time_under(tine.stacks(), "second") > 450000


def assert_three_to_one(stacks, outermost, heavy, light):
    def total(word, root=None):
        return sum(
            weight
            for stack, weight in stacks.items()
            if any(word in frame for frame in stack) and root in (None, *stack)
        )

    assert 1.8 < total(heavy) / total(light) < 5
    assert total(heavy, outermost) > 0.9 * total(heavy)


@pytest.fixture
def node():
    need("node")
    return shutil.which("node")


@pytest.mark.parametrize("collector", COLLECTORS)
@pytest.mark.parametrize("flag", ["--perf-basic-prof", "--perf-prof"])
def test_node(fast_tine, node, flag, collector):
    program = (node, flag, "--no-turbo-inlining", WORKLOADS / "hot.js", 1)
    collect(fast_tine, *program, collector=collector)
    assert_three_to_one(fast_tine.stacks(), "node::Start", "heavy ", "light ")
    if flag == "--perf-prof":
        rows = fast_tine.rows("hotspots", "-filter", "module=[Dynamic code]")
        hottest = max(view(fast_tine, rows[0]["Function"]), key=lambda row: float(row["CPU Time"]))
        assert int(hottest["Source Line"]) == line_of("hot.js", "HEAVY_BODY")
        assert "HEAVY_BODY" in hottest["Source"]
        assembly = view(fast_tine, rows[0]["Function"], "-group-by", "address")
        assert seconds(assembly) == pytest.approx(float(rows[0]["CPU Time"]), abs=1e-3)


def test_node_without_its_flag_gets_the_flag(fast_tine, node):
    assert "--perf-basic-prof" in collect(fast_tine, node, WORKLOADS / "hot.js", 0.5).stderr


@pytest.mark.parametrize("collector", COLLECTORS)
def test_java(fast_tine, folder, collector):
    need("java", "javac")
    subprocess.run(["javac", "-d", folder, WORKLOADS / "Hot.java"], check=True)
    flags = "+UnlockDiagnosticVMOptions +DumpPerfMapAtExit +PreserveFramePointer -Inline".split()
    program = (shutil.which("java"), *(f"-XX:{flag}" for flag in flags), "Hot", 50000)
    collect(fast_tine, *program, collector=collector)
    assert_three_to_one(fast_tine.stacks(), "JavaMain", "Hot.heavy", "Hot.light")


def has_trampolines(path):
    check = [path, "-c", "import sys; sys.activate_stack_trampoline"]
    return path and not subprocess.run(check, capture_output=True).returncode


@pytest.fixture(scope="module")
def python():
    """Debian 12 has 3.11, so this takes any newer one that is here, or else conda-forge's."""
    prefix = ROOT / "build" / "python"
    places = [os.environ.get("TINE_TEST_PYTHON", "python3"), prefix / "bin/python3"]
    places += sorted(Path.home().glob(".pyenv/versions/3.1[2-9]*/bin/python3"))
    found = next(filter(has_trampolines, map(shutil.which, places)), None)
    if not found and shutil.which("micromamba"):
        install = ["micromamba", "create", "-qy", "-p", prefix, "-c", "conda-forge", "python=3.12"]
        subprocess.run(install, check=True)
        found = prefix / "bin/python3"
    return found or pytest.skip("no Python 3.12 or later: name one in TINE_TEST_PYTHON")


@pytest.mark.parametrize("collector", COLLECTORS)
def test_python(fast_tine, python, collector):
    collect(fast_tine, python, "-X", "perf", WORKLOADS / "hot.py", 1, collector=collector)
    assert_three_to_one(fast_tine.stacks(), "_start", "py::heavy:", "py::light:")
