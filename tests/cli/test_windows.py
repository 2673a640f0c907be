"""tine.exe under Wine. Wine stretches times, so these judge shares and stacks."""

import gzip
import json
import os
import re
import shutil
import signal
import sqlite3
import subprocess
from pathlib import Path

import pytest

from gui_client import Gui
from harness import ROOT, emptied
from profiles import chain, is_whole, percent, sampled, seconds, truth, under, wait_for
from windows_events import (test_named_events_say_what_windows_lacks,  # noqa: F401
                            test_the_snapshot_works_as_it_does_without_a_pmu)
from windows_etw import (rewired, with_etw,  # noqa: F401
                         test_a_session_samples_the_system_and_keeps_to_its_pauses,
                         test_a_session_samples_the_target_with_counters,
                         test_the_guard_ends_the_session_of_a_killed_tine,
                         test_without_a_session_the_reason_is_given)
from windows_memory import test_the_estimate_names_the_strided_array  # noqa: F401
from windows_api import (test_a_legacy_program_writes_its_file,  # noqa: F401
                         test_a_program_marks_pauses_and_collects_itself)
from windows_remote import test_a_linux_machine_is_profiled_through_ssh  # noqa: F401
from wine import WineTine, build_windows, on_cpu, tine_exe, windows_path, wine_home  # noqa: F401

OFTEN = ("-knob", "sampling-interval=2")
PIPES = {"stdin": subprocess.PIPE}


@pytest.fixture(scope="module")
def target(stage):
    home = stage / "Programme für 测试"
    home.mkdir()
    for name in ("one", "two"):
        build_windows("windows/library.c", home / f"{name}.dll", "-shared", f"-DNAME=in_{name}",
                      "-Wl,--image-base=0x20000000,--disable-dynamicbase")
    return build_windows("windows/target.c", home / "target.exe")


@pytest.fixture
def exe(tine_exe):  # noqa: F811
    return tine_exe


@pytest.fixture(scope="module")
def threaded(wine_home, target, stage):  # noqa: F811
    """tine.exe in a folder that holds one threading result, and what the target measured."""
    tine = WineTine(wine_home, emptied(stage / "threaded"))
    return tine, truth(tine.run("collect", "threading", "--", windows_path(target), "waits").stdout)


def answer(process):
    process.stdin.write("?")
    process.stdin.flush()
    return process.stdout.readline().strip()


@pytest.fixture
def server(exe, target):
    with exe.other(target).start("serve", **PIPES) as process:
        process.windows_pid = int(process.stdout.readline())
        yield process
        process.stdin.close()
        try:
            assert process.wait(60) == 7
        finally:
            process.kill()


def status(tine, result="r000hs"):
    done = tine.run("command", "status", "-r", result, "-format", "json", status=None)
    return json.loads(done.stdout or "{}")


def wait_for_samples(tine, result="r000hs"):
    wait_for(lambda: status(tine, result).get("samples"), "samples", 100)


def test_the_zip_needs_nothing_else(exe):
    for program in exe.home.glob("*.exe"):
        text = subprocess.check_output(["llvm-readobj", "--coff-imports", program], text=True)
        assert {name.lower() for name in re.findall(r"Name: (\w+)\.dll", text)} <= {
            "advapi32", "bcrypt", "kernel32", "msvcrt", "ntdll", "ole32", "shell32", "user32",
            "winhttp", "ws2_32"}
    assert "Lesser General" in (exe.home / "licenses" / "libmicrohttpd.txt").read_text()
    ran = exe.run("-collect", "hotspots", "-r", windows_path(exe.folder / "out" / "r@@@{at}"),
                  "--", "matrix.exe", "naive", "768", cwd=exe.home)
    assert "correct" in ran.stdout
    result = ("-r", "out\\r000hs")
    assert exe.rows("hotspots", *result)[0]["Function"] == "row_times_column"
    source = exe.run("report", "hotspots", "-r", windows_path(exe.folder / "out" / "r000hs"),
                     "-source-object", "function=row_times_column", cwd=exe.home)
    assert "static double row_times_column(" in source.stdout


@pytest.mark.paced
def test_known_shares(exe, target):
    exe.collect(*OFTEN, "--", target, "shares", 15)
    stacks = exe.stacks()
    for name, share in {"sixty": 60, "thirty": 30, "ten": 10}.items():
        assert percent(stacks, chain("main", "shares", name)) == pytest.approx(share, abs=3)
    assert percent(stacks, lambda stack: stack[0] in ("RtlUserThreadStart", "LdrInitializeThunk")) \
        >= 99
    assert sum(sampled(stacks).values()) >= 0.95 * sum(stacks.values())


@pytest.mark.alone
@pytest.mark.paced
def test_work_between_sleeps_is_not_charged_to_the_sleep(exe, target):
    """Wine ignores the priority that lets the sampler preempt the target, so each gets a CPU."""
    cpus = sorted(os.sched_getaffinity(0))
    with on_cpu(exe, cpus[0]):
        exe.collect("-knob", "sampling-interval=1", "--", target, "bursts", cpus[:2][-1])
    stacks = under(exe.stacks(), "main")
    assert percent(stacks, lambda stack: "nap" in stack) < 1
    assert percent(stacks, lambda stack: "short_burst" in stack) == pytest.approx(100 / 3, abs=3)
    assert percent(stacks, lambda stack: "long_burst" in stack) == pytest.approx(200 / 3, abs=3)


def test_stacks_are_whole_through_every_kind_of_frame(exe, target):
    bases = exe.collect("--", target, "frames").stdout.split()
    stacks = exe.stacks()
    assert percent(stacks, is_whole) >= 99
    deep = [stack for stack in under(stacks, "descend") if "leaf" in stack]
    assert deep and all(stack.count("descend") == 3001 for stack in deep)
    for frames in [("frames", "grow", "leaf"), ("frames", "qsort", "compare"),
                   ("BaseThreadInitThunk", "in_thread", "leaf"), ("in_fiber", "leaf")]:
        assert seconds(stacks, *frames), frames
    assert "réseau" in exe.run("report", "hotspots", "-group-by", "thread").stdout
    # The second DLL took the place of the first.
    assert bases[0] == bases[1]
    modules = {row["Function"]: row["Module"]
               for row in exe.rows("hotspots", "-inline-mode=off")}
    assert (modules["in_one"], modules["in_two"]) == ("one.dll", "two.dll")


def test_children_are_followed_unless_declined(exe, target):
    exe.collect("--", target, "parent")
    assert seconds(exe.stacks(), "sixty") and seconds(exe.stacks(), "parent", "leaf")
    exe.collect("-no-follow-child", "--", target, "parent")
    assert not seconds(exe.stacks(), "sixty")


def test_the_target_sees_and_gives_what_it_would_alone(exe, target):
    words = ["echo", "42", "", "a b", 'q"uo\\"te', "end\\", "a b\\", "*", "Ünï 测试 🙂", "--", "-r"]
    alone = exe.other(target).run(*words, input="some\ninput", status=42, cwd=target.parent)
    profiled = exe.collect("-r", "résultat 测", "-app-working-dir", windows_path(target.parent),
                           "--", "target", *words, input="some\ninput", status=42)
    assert profiled.stdout == alone.stdout and "[Ünï 测试 🙂]" in alone.stdout
    assert alone.stderr in profiled.stderr
    assert 'tine report hotspots -r "résultat 测"' in profiled.stderr
    assert "Ünï 测试 🙂" in exe.run("report", "summary", "-r", "résultat 测").stdout
    (exe.folder / "options").write_text(f'-r kept\\here -- "{windows_path(target)}" echo 3')
    exe.collect("-option-file", "options", status=3)
    assert (exe.folder / "kept" / "here" / "manifest.json").exists()


def test_refusals_say_why_and_leave_nothing(exe, target):
    (exe.folder / "text.exe").write_text("not a program")
    (exe.folder / "script.bat").write_text("echo")
    for arguments, code, words in [
            (("--", "nothing"), 127, "there is no program nothing"),
            (("--", "text.exe"), 126, "cannot run"),
            (("--", "script"), 126, "cmd /c script"),
            (("-target-pid", 999999), 125, "no running process 999999"),
            (("-target-process", "nothing"), 125, "no running process called"),
            (("-target-cgroup", "a"), 125, "only on Linux")]:
        assert words in exe.collect(*arguments, status=code).stderr
    assert not list(exe.folder.glob("r0*"))


def test_attaching_by_name_for_a_duration(exe, server):
    exe.collect("-target-process", "TARGET", "-duration", 0.7)
    assert percent(exe.stacks(), chain("pulse", "leaf")) > 90
    assert exe.json("summary")["cpu_time"] < 1
    assert answer(server) == "moving"


def test_commands_control_a_collection(exe, server):
    with exe.start("collect", "hotspots", "-start-paused", "-target-pid",
                   server.windows_pid) as run:
        wait_for(lambda: status(exe), "the collector", 100)
        state = status(exe)
        assert (state["state"], state["samples"]) == ("paused", 0)
        assert state["target_pid"] == server.windows_pid
        exe.run("command", "resume")
        wait_for_samples(exe)
        exe.run("command", "mark", "étape")
        exe.run("command", "pause")
        exe.run("command", "stop")
        assert run.communicate(timeout=60) and run.returncode == 0
    summary = exe.json("summary")
    assert "étape" in exe.run("report", "summary").stdout
    assert 0 < summary["cpu_time"] < summary["elapsed_time"] - summary["paused_time"] + 0.05
    assert "no collection is running" in exe.run("command", "stop", status=1).stderr
    assert answer(server) == "moving"


def test_a_duration_ends_a_launched_program_and_cancelling_leaves_nothing(exe, target):
    # Wine's desktop, which starts when tine looks for windows, would keep a pipe open.
    with open(exe.folder / "errors", "w") as errors:
        streams = {"stderr": errors, **PIPES}
        launch = ("--", target, "serve")
        with exe.start("collect", "hotspots", "-duration", 0.5, *launch, **streams) as run:
            assert run.wait(60) == 0
        with exe.start("collect", "hotspots", *launch, **streams) as run:
            run.stdout.readline()
            exe.run("command", "cancel")
            assert run.wait(60) == 0
    assert (exe.folder / "errors").read_text().count("is terminated") == 2
    assert [path.name for path in exe.folder.glob("r0*")] == ["r000hs"]


def test_ctrl_c_ends_an_attachment(exe, server):
    with exe.start("collect", "hotspots", "-target-pid", server.windows_pid) as run:
        wait_for_samples(exe)
        run.send_signal(signal.SIGINT)
        assert "Elapsed Time" in run.communicate(timeout=60)[1] and run.returncode == 0
    assert seconds(exe.stacks(), "pulse") and answer(server) == "moving"


def test_ctrl_c_is_left_to_a_launched_program(exe, target):
    with exe.start("collect", "hotspots", "--", target, "serve", **PIPES) as run:
        run.stdout.readline()
        wait_for_samples(exe)
        run.send_signal(signal.SIGINT)
        assert answer(run) == "moving" and status(exe)["state"] == "collecting"
        run.communicate(timeout=60)
    assert run.returncode == 7 and seconds(exe.stacks(), "pulse")


@pytest.mark.first_try
def test_killing_tine_while_it_holds_a_thread_harms_nothing(exe, target, server):
    """The target's twin stops tine.exe again and again, until it finds a thread suspended."""
    with exe.start("collect", "hotspots", *OFTEN, "-target-pid", server.windows_pid) as run:
        wait_for_samples(exe)
        exe.other(target).run("ambush", status(exe)["collector_pid"], server.windows_pid)
        assert run.wait(60) == 9
    assert answer(server) == "moving"
    exe.run("finalize")


def test_waits_have_their_kinds_stacks_and_lengths(threaded):
    tine, waited = threaded
    rows = tine.rows("waits", "-group-by", "sync-obj")
    times = {row["Sync Object"]: float(row["Wait Time"]) for row in rows}
    assert times["Mutex critical section"] == pytest.approx(waited["contend"], rel=0.1)
    assert times["Sleep"] == pytest.approx(waited["nap"], rel=0.1)
    text = tine.run("report", "waits", "-group-by", "callstack").stdout
    assert "contend" in text and "nap" in text


def test_both_builds_print_the_same(threaded, tine):
    windows = threaded[0]
    shutil.copytree(windows.folder / "r000tr", tine.folder / "r000tr")
    for stored in ("v1", "v1-threading"):
        for folder in (windows.folder, tine.folder):
            shutil.copytree(ROOT / "tests" / "results" / stored, folder / stored,
                            dirs_exist_ok=True)
    reports = ["summary", "hotspots", "callstacks", "top-down", "gprof-cc", "timeline", "waits",
               "threads"]
    requests = [("report", name, "-r", result) for name in reports
                for result in ("r000tr", "v1-threading")]
    requests += [("report", "hotspots", "-r", "v1", "-group-by", "source-line", "-format", name)
                 for name in ("csv", "json")]
    requests += [("export", name, "-r", "r000tr") for name in
                 ("folded", "callgrind", "flamegraph", "speedscope", "firefox", "perfetto")]
    requests.append(("compare", "v1", "v1-threading"))
    for request in requests:
        theirs, ours = (each.run(*request, encoding=None).stdout for each in (windows, tine))
        assert theirs and theirs == ours, request
    theirs, ours = (each.run("export", "pprof", "-r", "r000tr", encoding=None).stdout
                    for each in (windows, tine))
    assert gzip.decompress(theirs) == gzip.decompress(ours)
    windows.run("export", "sqlite", "-r", "r000tr", "-o", "out.db")
    assert sqlite3.connect(windows.folder / "out.db").execute("select * from samples").fetchall()
    assert "contend" in windows.run("export", "html", "-r", "r000tr").stdout


def test_a_result_resolves_again_on_linux(exe, tine, target):
    exe.collect("-finalization-mode", "none", "--", target, "shares", 2)
    tine.run("finalize", "-search-dir", target.parent)
    top = tine.rows("hotspots")[0]
    assert (top["Module"], Path(top["Source File"]).name) in {("target.exe", "work.h"),
                                                              ("target.exe", "target.c")}
    assert seconds(tine.stacks(), "shares", "sixty")


def test_the_browser_collects_and_shows(exe, target):
    gui = Gui(exe, "-no-open")
    try:
        assert "<script" in gui.request("GET", f"/?token={gui.token}").body
        assert gui.request("GET", "/api/v1/project", headers={"Authorization": None}).status == 401
        assert "services.exe" in gui.text("processes")
        job = gui.post("jobs", command=f'"{windows_path(target)}" shares 3')
        assert gui.wait(job)["state"] == "finished"
        assert gui.function("sixty")
    finally:
        gui.process.send_signal(signal.SIGINT)
        gui.process.communicate(timeout=60)
    assert gui.process.returncode == 0


@pytest.mark.paced
def test_the_self_check_passes(exe):
    found = json.loads(exe.run("self-check", "-format", "json", status=None).stdout)
    assert found["passed"], [each for each in found["analyses"] if each["status"] == "broken"]
    assert {"hotspots", "threading", "tine-guard.exe"} <= set(found["ready"])
