"""tine.exe's kernel session, against Wine's refusal and against a stand-in for ETW.

test_windows.py imports these tests, so that they share its Wine prefix.
"""

import re
import shutil
import subprocess

import pytest

from profiles import wait_for
from wine import MINGW, WineTine, build_windows, windows_path

HARDWARE = ("-knob", "sampling-mode=hw")
MOCKED = {"StartTraceW", "ControlTraceW", "TraceQueryInformation", "TraceSetInformation",
          "OpenTraceW", "ProcessTrace", "CloseTrace"}
RESTORED = ["stop 0 0", "interval 0 40000"]


@pytest.fixture(scope="module")
def rewired(wine_home, stage):
    """Copies of the programs that import standin0.dll, which passes on all but ETW's calls."""
    home = stage / "rewired"
    home.mkdir(exist_ok=True)
    names = set()
    for program in "tine.exe", "tine-guard.exe":
        dump = [f"{MINGW}-objdump", "-p", wine_home / program]
        listing = subprocess.check_output(dump, text=True)
        table = re.search(r"DLL Name: ADVAPI32.dll\n.*\n((?:.+\n)+)", listing)[1]
        names |= {line.split()[-1] for line in table.splitlines()}
        contents = (wine_home / program).read_bytes()
        (home / program).write_bytes(contents.replace(b"ADVAPI32.dll\0", b"standin0.dll\0"))
    exports = (f"{name} = {'mock_' if name in MOCKED else 'advapi32.'}{name}" for name in names)
    (home / "standin0.def").write_text("\n".join(["EXPORTS", *exports, ""]))
    build_windows("windows/etw.c", home / "standin0.dll", "-shared", home / "standin0.def")
    yield home / "tine.exe"
    shutil.rmtree(home)


@pytest.fixture
def with_etw(wine_home, rewired, folder):
    return WineTine(wine_home, folder, rewired)


def calls(tine):
    log = tine.folder / "etw.log"
    return log.read_text().splitlines() if log.exists() else []


def test_without_a_session_the_reason_is_given(exe, tine, target):
    said = exe.collect(*HARDWARE, "-analyze-system", "--", windows_path(target), "shares",
                       1).stderr
    assert "timer and sees only the program: cannot read the kernel session" in said
    assert tine.json("summary")["data_quality"]["collector"] == "suspend"
    said = exe.collect("-analyze-system", "-duration", 1, status=125).stderr
    assert "only ETW can sample the whole system" in said and "Run as administrator" in said


def test_a_session_samples_the_target_with_counters(with_etw, tine, target):
    with_etw.collect(*HARDWARE, "--", windows_path(target), "shares", 1, env={"ETW_COUNTERS": "1"})
    assert calls(with_etw)[-4:] == [*RESTORED, "interval 19 65536", "interval 2 65536"]
    quality = tine.json("summary")["data_quality"]
    assert quality["collector"] == "etw" and "counters of cycles" in quality["collector_reason"]
    row = next(row for row in tine.rows("hotspots", "-group-by", "process,function")
               if row["Function"] == "hot")
    assert row["Process"] == "target.exe"
    samples = round(1000 * float(row["CPU Time"]))
    assert int(row["Hardware Event Count:cycles"]) == samples << 20
    assert int(row["Hardware Event Count:instructions"]) == samples << 19
    assert ("[truncated]", "outer", "hot") in tine.stacks()
    assert "services.exe" not in tine.run("report", "hotspots", "-group-by", "process").stdout


def test_a_session_samples_the_system_and_keeps_to_its_pauses(with_etw, tine):
    said = with_etw.collect(*HARDWARE, "-analyze-system", "-duration", 0.6,
                            "-resume-after", 0.3).stderr
    assert "from a timer alone: Windows offers no counter" in said and "lost 5 events" in said
    assert calls(with_etw) == ["start 0 0", "interval 0 10000", "reading 0 0", *RESTORED]
    summary = tine.json("summary")
    times = {row["Process"]: float(row["CPU Time"])
             for row in tine.rows("hotspots", "-group-by", "process")}
    assert summary["paused_time"] > 0.25
    active = summary["elapsed_time"] - summary["paused_time"]
    for name in "tine.exe", "services.exe":
        assert times[name] == pytest.approx(active, abs=0.005)


def test_the_guard_ends_the_session_of_a_killed_tine(with_etw):
    with with_etw.start("collect", "hotspots", "-analyze-system", stdout=subprocess.DEVNULL,
                        stderr=subprocess.DEVNULL) as process:
        try:
            wait_for(lambda: "reading 0 0" in calls(with_etw), "the session")
        finally:
            process.kill()
    wait_for(lambda: calls(with_etw)[-2:] == RESTORED, "the guard")
