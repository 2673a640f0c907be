"""memory-access: the estimate against a workload whose culprit is known, and the processor's
samples against perf. No processor here has PEBS or a memory controller, so those are made up."""

import re
import struct
import subprocess
from collections import Counter

import pytest

from fake_pmu import RAW, Machine, write
from foreign_files import padded, record
from harness import ROOT, need
from memory_helpers import findings, heap_tine  # noqa: F401
from profiles import PTRACE, need_root, truth

FIXTURE = ROOT.parent / "shared" / "fixtures" / "perf" / "perf.data.weight_struct"
OBJECTS = ("-knob", "analyze-mem-objects=true")
PAGE = 4096


def collect(tine, *words):
    return tine.run("collect", "memory-access", "-no-summary", *words)


def shares(tine):
    """Of the time in the workload's loop, by object."""
    rows = tine.json("memory", "-filter", "function=walk")["rows"]
    return Counter({row["Memory Object"]: row["% of CPU Time"] for row in rows})


@pytest.mark.parametrize("flags, knobs", [((), ()), (("-O0", "-no-pie"), ()), ((), PTRACE)])
def test_the_strided_array_is_blamed_and_no_other(tine, build, flags, knobs):
    collect(tine, *knobs, build("arrays.c", *flags), "global")
    share = shares(tine)
    assert share["strided"] > 50 and share["cached"] < share["strided"] / 5 and not share["idle"]
    summary = tine.json("summary")
    top = summary["top_memory_objects"][0]
    assert (top["Memory Object"], top["Object Kind"], top["Object Size"]) == (
        "strided", "Global", 32 << 20)
    assert "is an estimate" in tine.run("report", "memory").stderr


def test_page_faults_have_their_objects_and_stacks(tine, build, user):
    tine = tine.as_user(user)
    collect(tine, "-knob", "page-fault-interval=97", build("arrays.c"), "global", 0.05)
    summary = tine.json("summary")
    if summary["data_quality"]["collector"] != "perf":
        pytest.skip("this user may not use perf_event")
    faults = {row["Memory Object"]: row["Page Faults"] for row in summary["top_faulting_objects"]}
    assert faults["idle"] == pytest.approx((48 << 20) / PAGE, rel=0.05)
    assert faults["strided"] == pytest.approx((32 << 20) / PAGE, rel=0.05)
    stacks = tine.stacks("-event", "page-faults", "-filter", "memory-object=idle")
    assert {stack[-2:] for stack in stacks} == {("main", "fill")}
    access = summary["memory_access"]
    if not access["load_samples"]:
        assert access["load_samples"] is access["average_latency"] is None


@pytest.mark.parametrize("mode", ["heap", "fork"])
def test_heap_objects_are_named_by_the_caller_of_a_wrapper(heap_tine, build, mode):  # noqa: F811
    line = truth(collect(heap_tine, *OBJECTS, build("arrays.c"), mode).stdout)["line"]
    name, share = shares(heap_tine).most_common(1)[0]
    assert re.fullmatch(rf"arrays.c:\d+ < arrays.c:{line:.0f}", name) and share > 50


def test_without_the_agent_neighbouring_mappings_stay_apart(tine, build):
    collect(tine, build("arrays.c"), "heap")
    summary = tine.json("summary")
    top = summary["top_memory_objects"][0]
    if summary["data_quality"]["collector"] == "perf":
        assert top["Object Size"] == (32 << 20) + PAGE
    assert top["Object Kind"] == "Mapping"
    assert "analyze-mem-objects=true" in findings(summary)["unnamed-heap"]["command"]


def test_the_naive_matrix_waits_for_b(heap_tine):  # noqa: F811
    source = (ROOT / "samples" / "matrix" / "main.c").read_text().splitlines()
    line = next(number for number, text in enumerate(source, 1) if "double *b = " in text)
    collect(heap_tine, *OBJECTS, "-duration", 1, ROOT / "build" / "sanitize" / "samples" / "matrix")
    top = heap_tine.json("summary")["top_memory_objects"][0]
    assert top["Memory Object"].endswith(f"< main.c:{line}") and top["Object Size"] == 8 << 20


def test_bandwidth_is_summed_over_memory_controllers(tine, folder):
    """Two made-up controllers are the kernel's clock, so each counts a line a nanosecond."""
    need_root()
    for name in "uncore_imc_0", "uncore_imc_1":
        files = {"type": "1", "cpumask": "0", "format/event": "config:0-7"}
        for event, config, scale in ("read", 0, 64), ("write", 0, 16):
            files |= {f"events/cas_count_{event}": f"event={config}",
                      f"events/cas_count_{event}.unit": "MiB",
                      f"events/cas_count_{event}.scale": str(scale / 2**20)}
        for file, text in files.items():
            path = folder / "root/sys/bus/event_source/devices" / name / file
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text + "\n")
    tine.run("collect", "memory-access", "sleep", 0.5, env={"TINE_PMU_ROOT": str(folder / "root")})
    average = tine.json("summary")["memory_access"]["dram_gb_per_second"]
    assert average == pytest.approx(160, rel=0.2)
    middle = tine.json("memory-timeline", "-report-knob", "bin-count=3")["rows"][1]
    assert middle["DRAM Read (GB/s)"] == pytest.approx(128, rel=0.2)
    assert middle["DRAM Write (GB/s)"] == pytest.approx(32, rel=0.2)


def opened(machine, *words):
    """What a collection asks of a synthetic PMU, by type and config."""
    machine.run("collect", "memory-access", *words, "--", "sleep", 0.1)
    return {(attr["type"], attr["config"]): attr for attr in machine.attrs()}


@pytest.mark.parametrize("model, has_leader", [("55", False), ("8F", True)])
def test_intel_is_asked_for_what_perf_mem_asks(tine, build, model, has_leader):
    """The events are as Linux lists them for Skylake and for Sapphire Rapids."""
    machine = Machine(tine, build("fake_pmu.c", "-shared", "-fPIC"), f"GenuineIntel-6-{model}-0")
    events = {"mem-loads": "event=0xcd,umask=0x1,ldlat=3", "mem-stores": "event=0xd0,umask=0x82"}
    if has_leader:
        events["mem-loads-aux"] = "event=0x03,umask=0x82"
    for name, terms in events.items():
        write(machine.root / "sys/devices/cpu/events" / name, terms)
    for config, rate in (0x1CD, 0.001), (0x82D0, 0.1), (0x8203, 0.1):
        machine.offer(RAW, config, rate)
    attrs = opened(machine, "-knob", "load-latency-threshold=64")
    loads, stores = attrs[RAW, 0x1CD], attrs[RAW, 0x82D0]
    assert (loads["config1"], loads["leader"]) == (64, 0x8203 if has_leader else -1)
    assert loads["precise"] and stores["precise"] and not loads["freq"]


def test_amd_is_asked_for_ibs_and_its_memory_controllers(tine, build):
    need_root()
    machine = Machine(tine, build("fake_pmu.c", "-shared", "-fPIC"), "AuthenticAMD-25-11-0")
    machine.add_pmu("ibs_op", 11, {"cnt_ctl": "19"})
    machine.add_pmu("amd_umc_0", 12, {"event": "0-7", "rdwrmask": "8-9"})
    write(machine.root / "sys/devices/amd_umc_0/cpumask", 0)
    for event in (11, 0), (12, 0x10A), (12, 0x20A):
        machine.offer(*event, 0.05)
    ibs = opened(machine)[11, 0]
    assert ibs["period"] % 16 == 0 and not ibs["exclude_kernel"] and not ibs["exclude_user"]
    bandwidth = tine.json("summary")["memory_access"]["dram_gb_per_second"]
    assert bandwidth == pytest.approx(2 * 64 * 0.1, rel=0.4)


# perf_mem_data_src, as Linux's driver for Intel fills it in.
def source(level_bit, number, operation=2, hit=2, snoop=2, remote=0):
    return operation | (level_bit | hit) << 5 | snoop << 19 | number << 33 | remote << 37


L1, LFB, L2, L3 = source(8, 1), source(16, 12), source(32, 2), source(64, 3)
RAM, FAR_RAM = source(128, 13), source(256, 13, remote=1)
CHANGED, STORE = source(64, 3, snoop=16), source(8, 0, operation=4, snoop=1)
PERF_NAMES = {"L1": "L1", "LFB": "Fill Buffer", "L2": "L2", "L3": "L3", "Local": "Local DRAM",
              "Remote": "Remote DRAM"}


def made_up_recording(stores):
    """Threads 7 and 8 share the line at 0x5000 falsely, and that at 0x5040 truly."""
    accesses = [(7, 0x9000 + 64 * i, level, latency)
                for level, latency, count in ((L1, 5, 50), (LFB, 70, 9), (L2, 14, 20), (L3, 60, 10),
                                              (RAM, 200, 30), (FAR_RAM, 400, 30))
                for i in range(count)]
    accesses += [(7, 0x5000, CHANGED, 150), (8, 0x5008, CHANGED, 150)] * 20
    accesses += [(8, 0x5008, STORE, 0)] * stores
    accesses += [(7, 0x5040, CHANGED, 100), (8, 0x5040, CHANGED, 100)] * 3
    mapping = struct.pack("<IIQQQQQQII", 7, 7, 0x5000, 0x8000, 0, 1, 1, 0, 3, 2)
    mapping += padded(b"/x/table")
    records = record(3, struct.pack("<II", 7, 7) + padded(b"app") + struct.pack("<IIQ", 7, 7, 1))
    records += record(10, mapping + struct.pack("<IIQ", 7, 7, 2), 2 | 1 << 13)
    for time, (tid, address, level, latency) in enumerate(accesses, 1):
        body = struct.pack("<QIIQQQQ", 0x1100, 7, tid, 1000 * time, address, latency, level)
        records += record(9, body, 2)
    attr = struct.pack("<IIQQQQQ80x", 4, 128, 0x1CD, 2003, 0xC00F, 0, 1 << 18)
    start = 104 + len(attr) + 16
    head = struct.pack("<8Q", 104, len(attr) + 16, 104, start - 104, start, len(records), 0, 0)
    return b"PERFILE2" + head + bytes(32) + attr + bytes(16) + records


def check_levels_against_perf(tine, path):
    need("perf")
    text = subprocess.run(["perf", "report", "-f", "--mem-mode", "--stdio", "-n", "--sort", "mem",
                           "-i", path], capture_output=True, text=True, check=True).stdout
    percents, samples = Counter(), Counter()
    for percent, count, level in re.findall(r"^ +([\d.]+)% +(\d+) +(\w+)", text, re.M):
        percents[PERF_NAMES[level]] += float(percent)
        samples[PERF_NAMES[level]] += int(count)
    tine.run("import", path)
    rows = tine.json("memory", "-group-by", "memory-level")["rows"]
    assert {row["Memory Level"]: row["% of Latency"] for row in rows} == pytest.approx(
        percents, abs=0.011)
    return rows, samples


def test_levels_of_a_real_recording_agree_with_perf(tine):
    if not FIXTURE.exists():
        pytest.skip(f"{FIXTURE} is not here: it is someone else's, so the repository has no copy")
    rows, samples = check_levels_against_perf(tine, FIXTURE)
    assert {row["Memory Level"]: row["Load Samples"] for row in rows} == samples


def test_levels_numa_and_sharing_of_a_made_up_recording(tine, folder):
    (folder / "loads.data").write_bytes(made_up_recording(0))  # perf gives a store one cycle.
    check_levels_against_perf(tine, folder / "loads.data")
    (folder / "all.data").write_bytes(made_up_recording(20))
    tine.run("import", "all.data")
    summary = tine.json("summary")
    access = summary["memory_access"]
    assert (access["load_samples"], access["store_samples"], access["llc_miss_samples"],
            access["remote_percent"], access["contended_samples"]) == (195, 20, 60, 50, 46)
    assert access["dram_gb_per_second"] is None
    assert [tuple(row.values()) for row in summary["contended_lines"]] == [
        ("0x5000 in table", "false", 2, 40, 40, 20), ("0x5040 in table+0x40", "true", 2, 6, 6, 0)]
    assert {"false-sharing", "remote-memory"} <= findings(summary).keys()
    rows = tine.json("memory", "-filter", "cache-line=0x5000 in table", "-group-by", "tid")["rows"]
    assert {row["TID"]: (row["Store Samples"], row["Average Latency"]) for row in rows} == {
        7: (0, 150), 8: (20, 150)}
