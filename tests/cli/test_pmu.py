"""Counting, sampling, groups and multiplexing against a real kernel's PMU driver: that of an
emulated guest, and this machine's if it has one. The workload's instructions are known."""

from pathlib import Path

import pytest

from harness import NOBODY
from pmu_guest import boot
from guest import GuestTine

DEVICES = Path("/sys/bus/event_source/devices")
PLACES = ["guest"] + ["here"] * ((DEVICES / "cpu").exists() or any(DEVICES.glob("*/cpus")))
ROUNDS = 20_000_000
INSTRUCTIONS = 8 * ROUNDS
CYCLES = "Hardware Event Count:cycles"


@pytest.fixture(scope="module")
def guest(tmp_path_factory):
    with boot(tmp_path_factory.mktemp("pmu")) as booted:
        booted.set(paranoid=2)
        yield booted


@pytest.fixture(params=PLACES)
def on(request):
    """tine, with the command of the workload as `work`."""
    if request.param == "guest":
        tine, program = GuestTine(request.getfixturevalue("guest")), "/bin/counted"
        tine.guest.run("rm -rf /tmp/*")
    else:
        tine = request.getfixturevalue("tine")
        program = request.getfixturevalue("build")("counted.c")
    tine.work = [program, "instructions", ROUNDS]
    return tine


def count(tine, events, *work):
    """The summary's rows for each event; a hybrid CPU has one for each kind of core."""
    tine.run("collect", "runsa", "-no-summary", "-knob", f"event-config={events}", "--", *work)
    return tine.json("summary")["events"]


def total(rows, event):
    return sum(row["Count"] for row in rows if row["Event"] == event)


def functions(tine):
    return {row["Function"]: row for row in tine.rows("hotspots", "-inline-mode", "off")}


def test_a_group_counts_every_instruction_of_every_thread(on, user):
    rows = count(on.as_user(user), "{cycles,INST_RETIRED.ANY}:u:count", *on.work, "thread")
    assert total(rows, "INST_RETIRED.ANY:u") == pytest.approx(INSTRUCTIONS, rel=0.005)
    assert total(rows, "cycles:u") > INSTRUCTIONS / 8
    assert {row["Scaled By"] for row in rows} <= {1, None}


def test_overflows_are_sampled_with_their_stacks(on):
    rows = count(on, "CPU_CLK_UNHALTED.CORE:sa=500009:u", *on.work)
    found = functions(on)
    three, one = (int(found[name]["Hardware Event Count:CPU_CLK_UNHALTED.CORE:u"])
                  for name in ("three", "one"))
    assert three / one == pytest.approx(3, rel=0.2)
    assert three + one == pytest.approx(total(rows, "CPU_CLK_UNHALTED.CORE:u"), rel=0.05)
    stacks = on.stacks("-inline-mode", "off")
    assert stacks["_start", *max(stacks, key=stacks.get)[1:-2], "main", "three"] == three


def test_events_that_take_turns_are_scaled_and_say_so(on):
    copies = ",".join(["instructions:u:count"] * 20)
    rows = count(on, f"{copies},cycles:u:sa=500009:nostack", *on.work)
    assert total(rows, "instructions:u") == pytest.approx(20 * INSTRUCTIONS, rel=0.05)
    assert max(row["Scaled By"] or 0 for row in rows) > 1.5
    sampled = sum(int(row[f"{CYCLES}:u"]) for row in on.rows("hw-events"))
    assert sampled == pytest.approx(total(rows, "cycles:u"), rel=0.1)


def test_a_group_too_large_for_the_pmu_is_refused(on):
    group = ",".join(["instructions"] * 20)
    said = on.run("collect", "runsa", "-knob", f"event-config={{{group}}}", "--", *on.work,
                  status=125).stderr
    assert "more counters at once" in said


def test_hardware_mode_samples_cycles_beside_the_timer(on):
    done = on.collect("-knob", "sampling-mode=hw", "--", *on.work)
    assert "warning" not in done.stderr and "CPI Rate" in done.stderr
    found = functions(on)
    assert int(found["three"][CYCLES]) / int(found["one"][CYCLES]) == pytest.approx(3, rel=0.3)
    assert float(found["three"]["CPU Time"]) > 0 and "CPI Rate" in found["three"]


def test_the_snapshot_counts_for_an_ordinary_user(on):
    tine = on.as_user(NOBODY if isinstance(on, GuestTine) else None)
    tine.run("collect", "performance-snapshot", "--", *on.work)
    summary = tine.json("summary")
    counted = summary["microarchitecture"]
    assert counted["instructions_retired"] == pytest.approx(INSTRUCTIONS, rel=0.15)
    if isinstance(on, GuestTine):
        assert [counted["ipc"], counted["frequency"]] == pytest.approx([1, 1], rel=0.05)
        assert {"frontend_stalled", "backend_stalled"} == set(summary["top_down"])
    assert "cycles" in tine.run("events").stdout


def test_a_code_that_opens_and_counts_nothing_is_not_shown_as_zero(guest):
    tine = GuestTine(guest)
    done = tine.run("collect", "uarch-exploration", "--", "/bin/counted", "instructions", 1000)
    assert "L1 Misses per 1000 Instructions: n/a (L1D_CACHE_REFILL: this machine" in done.stderr
