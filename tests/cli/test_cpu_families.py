"""Each family's encodings and formulas against those that its maker publishes.

The PMU is synthetic. It has only the published codes, each at a rate of its own, so a wrong code
fails to open and a wrong formula gives another figure.
"""

import os
import re
import zlib

import pytest

from fake_pmu import ATOM, GHZ, RAW, REGISTERS, Machine, encode

HARDWARE = 0
GENERIC = {"CPU_CLK_UNHALTED.THREAD": 0, "CPU_CLK_UNHALTED.CORE": 0, "INST_RETIRED.ANY": 1,
           "BR_MISP_RETIRED.ALL_BRANCHES": 5}
# Events in a cycle, such that no formula leaves its range. Any other gets a small rate.
PLAUSIBLE = {
    "CPU_CLK_UNHALTED.THREAD": 1, "CPU_CLK_UNHALTED.CORE": 1, "INST_RETIRED.ANY": 1.13,
    "UOPS_ISSUED.ANY": 1.51, "UOPS_RETIRED.RETIRE_SLOTS": 1.27, "IDQ.MITE_UOPS": 0.8,
    "IDQ_UOPS_NOT_DELIVERED.CORE": 0.71, "CYCLE_ACTIVITY.STALLS_TOTAL": 0.61,
    "CYCLE_ACTIVITY.STALLS_MEM_ANY": 0.53, "CYCLE_ACTIVITY.STALLS_L1D_MISS": 0.43,
    "CYCLE_ACTIVITY.STALLS_L2_MISS": 0.31, "CYCLE_ACTIVITY.STALLS_L3_MISS": 0.23,
    "MEMORY_ACTIVITY.STALLS_L1D_MISS": 0.41, "MEMORY_ACTIVITY.STALLS_L2_MISS": 0.33,
    "MEMORY_ACTIVITY.STALLS_L3_MISS": 0.21, "EXE_ACTIVITY.BOUND_ON_LOADS": 0.47,
    "MEM_LOAD_RETIRED.L1_MISS": 0.09, "UOPS_DECODED.DEC0": 0.19, "TOPDOWN_FE_BOUND.ALL": 0.83,
    "TOPDOWN_BE_BOUND.ALL": 2.3, "TOPDOWN_RETIRING.ALL": 1.37, "LD_HEAD.ANY_AT_RET": 0.29,
    "MEM_BOUND_STALLS.LOAD": 0.17, "MEM_SCHEDULER_BLOCK.ALL": 0.11,
    "TOPDOWN_BE_BOUND.MEM_SCHEDULER": 0.7, "TOPDOWN.SLOTS": 6,
    # The counts that a patch to perf printed, on a real machine, in proportion.
    "slots": 6, "topdown-retiring": 1.452, "topdown-bad-spec": 0.205, "topdown-fe-bound": 1.152,
    "topdown-be-bound": 3.193, "topdown-heavy-ops": 0.265, "topdown-br-mispredict": 0.173,
    "topdown-fetch-lat": 0.733, "topdown-mem-bound": 1.834,
}
CORE = {name: f"tma_{name}" for name in
        "retiring light_operations heavy_operations frontend_bound bad_speculation"
        " branch_mispredicts machine_clears backend_bound memory_bound core_bound l1_bound l2_bound"
        " l3_bound dram_bound store_bound".split()}
CORE |= {"frontend_latency": "tma_fetch_latency", "frontend_bandwidth": "tma_fetch_bandwidth"}
SMALL_CORE = {name: f"tma_{name}" for name in CORE if name != "core_bound"} | {
    "light_operations": "tma_base", "heavy_operations": "tma_ms_uops",
    "memory_bound": "tma_load_store_bound"}


@pytest.fixture
def machine(tine, build):
    shim = build("fake_pmu.c", "-shared", "-fPIC")
    return lambda *arguments, **options: Machine(tine, shim, *arguments, **options)


@pytest.fixture
def work(build):
    return [build("shares.c"), 0.1]


def small_rate(config):
    return 0.01 + zlib.crc32(str(config).encode()) % 1000 / 25000


def offer_intel(on, pmu, number, is_hybrid=False):
    """Returns a function that works out a published metric."""
    codes, formulas = on.published(pmu)
    codes.setdefault("LD_HEAD.L1_MISS_AT_RET", 0x8105)  # perf 6.1 leaves these two out.
    formulas.setdefault("MEM_BOUND_STALLS_AT_RET_CORRECTION",
                        "max((MEM_BOUND_STALLS.LOAD - LD_HEAD.L1_MISS_AT_RET) / CLKS, 0)")
    rates = {code: small_rate(code) for code in codes.values()}
    rates |= {codes[name]: rate for name, rate in PLAUSIBLE.items() if name in codes}
    rates |= {code: PLAUSIBLE[name] for name, code in REGISTERS.items()}
    for mask in range(1, 256):  # A mask of several widths of arithmetic counts them all.
        rates[mask << 8 | 0xc7] = sum(small_rate(1 << bit + 8 | 0xc7)
                                      for bit in range(8) if mask >> bit & 1)

    def rate_of(name, more=""):
        if name in GENERIC or name in REGISTERS or name == "TOPDOWN.SLOTS":
            return PLAUSIBLE.get(name, 0.004)
        code = codes[name] | (encode(more) if more else 0)
        return rates.setdefault(code, small_rate(code))

    def replace(match):
        name = match[0]
        if name in ("if", "else", "min", "max"):
            return name
        if "@" in name:
            return str(rate_of(*name.split("@")[1].split(",", 1)))
        fixed = {"#SMT_on": 0, "#core_wide": 1, "tma_pmm_bound": 0,
                 "CPU_CLK_UNHALTED.THREAD_ANY": 0}
        return str(fixed[name] if name in fixed else metric(name) if name in formulas
                   else rate_of(name))

    def metric(name):
        formula = formulas[name].replace("\\", "")
        value = eval(re.sub(r"\w+@.*?@|topdown[a-z-]+|[#A-Za-z][\w.]*", replace, formula))
        for code, rate in rates.items():
            on.offer(number, code, rate)
        return value

    for name, config in GENERIC.items():
        on.offer(HARDWARE, config | (number << 32 if is_hybrid else 0), rate_of(name))
    return metric


def explore(on, *command):
    on.run("collect", "uarch-exploration", "-knob", "pmu-collection-mode=summary", "--", *command)
    return on.tine.json("summary")


def check(tree, expected):
    assert all(0 < share < 1 for share in expected.values()), "a rate should be more plausible"
    assert {name: tree[name] for name in expected} == pytest.approx(
        {name: 100 * share for name, share in expected.items()}, abs=0.1, rel=0.005)


@pytest.mark.parametrize("cpu, registers", [("55-4", 0), ("6A-0", 5), ("8F-0", 9)],
                         ids=["Skylake", "Ice Lake", "Sapphire Rapids"])
def test_intel_agrees_with_its_tables_in_perf(machine, work, cpu, registers):
    on = machine(f"GenuineIntel-6-{cpu}", registers)
    metric = offer_intel(on, "cpu", RAW)
    expected = {ours: metric(theirs) for ours, theirs in CORE.items()}
    summary = explore(on, *work)
    check(summary["top_down"], expected)
    assert summary["microarchitecture"]["cpi"] == pytest.approx(1 / 1.13, rel=0.005)
    assert all(not attr["period"] for attr in on.attrs())
    leaders = {attr["config"]: attr["leader"] for attr in on.attrs() if attr["leader"] >= 0}
    assert leaders == {code: REGISTERS["slots"] for code in list(REGISTERS.values())[1:registers]}


def test_each_kind_of_core_has_its_own_tree(machine, work):
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("it takes two CPUs to stand for two kinds of core")
    on = machine("GenuineIntel-6-97-0", 9, hybrid=True)
    large, small = offer_intel(on, "cpu_core", RAW, True), offer_intel(on, "cpu_atom", ATOM, True)
    expected = [{ours: metric(theirs) for ours, theirs in names.items()}
                for metric, names in ((large, CORE), (small, SMALL_CORE))]
    line = "; ".join(f"taskset -c {cpu} {work[0]} 0.1" for cpu in on.cpus[:2])
    summary = explore(on, "sh", "-c", line)
    check(summary["top_down_cpu_core"], expected[0])
    check(summary["top_down_cpu_atom"], expected[1])
    assert summary["top_down_cpu_atom"]["clockticks_percent"] == pytest.approx(50, abs=15)
    for attr in on.attrs():
        assert attr["cpu"] == on.cpus[ATOM in (attr["type"], attr["config"] >> 32)]


def zen(width, restarts):
    """AMD's pipeline.json in Linux, with the codes of its PPR."""
    slots = f"({width} * cycles)"
    starved = f"{width} * r{0x1000001a0 | width << 24:x} / {slots}"
    return {
        "frontend_bound": f"r1000001a0 / {slots}", "backend_bound": f"r100001ea0 / {slots}",
        "smt_contention": f"r1000060a0 / {slots}", "retiring": f"rc1 / {slots}",
        "bad_speculation": f"(r7aa - rc1) / {slots}", "frontend_latency": starved,
        "frontend_bandwidth": f"frontend_bound - {starved}",
        "branch_mispredicts": f"bad_speculation * misses / (misses + {restarts})",
        "machine_clears": f"bad_speculation * {restarts} / (misses + {restarts})",
        "memory_bound": "backend_bound * ra2d6 / r2d6",
        "core_bound": "backend_bound * (1 - ra2d6 / r2d6)",
        "heavy_operations": "retiring * r1000000c2 / rc1",
        "light_operations": "retiring * (1 - r1000000c2 / rc1)"}


def neoverse(width, front_flushes, back_flushes, excess=0):
    """Arm's telemetry specifications."""
    issued = f"(1 - (r3f - {excess}) / {width})"
    return {"retiring": f"r3a / r3b * {issued}",
            "bad_speculation": f"(1 - r3a / r3b) * {issued} + 4 * r10",
            "frontend_bound": f"(r3e - {excess}) / {width} - {front_flushes} * r10",
            "backend_bound": f"r3d / {width} - {back_flushes} * r10"}


def atom(width, *codes):
    """Intel's E-core_TMA_Metrics.csv."""
    names = "frontend_bound", "bad_speculation", "backend_bound", "retiring"
    return {name: f"r{code:x} / {width}" for name, code in zip(names, codes)}


RAW_RATES = {
    0x1000001a0: 0.9, 0x100001ea0: 2.7, 0x1000060a0: 0.4, 0xc1: 1.3, 0x7aa: 1.7, 0x2d6: 0.6,
    0xa2d6: 0.45, 0x3a: 1.2, 0x3b: 1.5, 0x3d: 2.1, 0x3e: 1.6, 0x3f: 3.7, 0x23: 0.19, 0x24: 0.43,
    0x71: 0.8, 0x72: 1.9, 0x73: 0.5, 0x74: 2.8, 0x19c: 1.1, 0x2a4: 3.9, 0x2c2: 2.5}
OTHERS = {
    "Zen 4": ("AuthenticAMD-25-11-0", zen(6, "r96")),
    "Zen 5": ("AuthenticAMD-26-2-0", zen(8, "r19f")),
    "Neoverse N1": ("0x413fd0c1", {"frontend_stalled": "r23", "backend_stalled": "r24"}),
    "Neoverse N2 r0p0": ("0x410fd490", neoverse(5, 1, 3, excess=1)),
    "Neoverse N2 r0p3": ("0x410fd493", neoverse(5, 1, 3)),
    "Neoverse V1": ("0x411fd401", neoverse(8, 4, 0)),
    "Neoverse V2": ("0x410fd4f0", neoverse(8, 1, 3)),
    "Crestmont": ("GenuineIntel-6-AF-0", atom(6, 0x71, 0x73, 0x74, 0x72)),
    "Skymont": ("GenuineIntel-6-BD-0", atom(8, 0x19c, 0x73, 0x2a4, 0x2c2)),
}


@pytest.mark.parametrize("family", OTHERS)
def test_a_family_agrees_with_its_published_formulas(machine, work, family):
    cpu, formulas = OTHERS[family]
    is_hybrid = family == "Skymont"
    if is_hybrid and len(os.sched_getaffinity(0)) < 2:
        pytest.skip("it takes two CPUs to stand for two kinds of core")
    on, pmu = machine(cpu, hybrid=is_hybrid), ATOM if is_hybrid else RAW
    values = {"cycles": 1, "instructions": 1.1, "misses": 0.02}
    for config, name in zip((0, 1, 5), values):
        on.offer(HARDWARE, config | (pmu << 32 if is_hybrid else 0), values[name])
    for name, formula in formulas.items():
        for digits in re.findall(r"\br([0-9a-f]+)\b", formula):
            code = int(digits, 16)
            values[f"r{digits}"] = RAW_RATES.get(code, small_rate(code))
            on.offer(pmu, code, values[f"r{digits}"])
        values[name] = eval(formula, {}, values)
    summary = explore(on, "taskset", "-c", on.cpus[-1 if not is_hybrid else 1], *work)
    check(summary["top_down_cpu_atom" if is_hybrid else "top_down"],
          {name: values[name] for name in formulas})


@pytest.fixture
def sapphire(machine):
    on = machine("GenuineIntel-6-8F-0", 9)
    on.metric = offer_intel(on, "cpu", RAW)
    on.metric("tma_retiring")
    return on


def test_samples_give_the_tree_by_function_and_allow_for_multiplexing(sapphire, build):
    codes, _ = sapphire.published("cpu")
    for name, slots in {"TOPDOWN.SLOTS_P": 6, "UOPS_RETIRED.SLOTS": 1.452,
                        "TOPDOWN.BACKEND_BOUND_SLOTS": 3.193, "TOPDOWN.MEMORY_BOUND_SLOTS": 1.834,
                        "IDQ_UOPS_NOT_DELIVERED.CORE": 1.152}.items():
        sapphire.offer(RAW, codes[name], slots, share=1 if slots == 6 else 0.8)
    sapphire.run("collect", "uarch-exploration", "--", build("shares.c"), 0.8)
    assert not any(attr["has_stack"] or attr["precise"] for attr in sapphire.attrs())
    row = sapphire.tine.rows("hotspots", "-inline-mode", "off")[0]
    assert row["Function"] == "large"
    assert float(row["CPI Rate"]) == pytest.approx(1 / 1.13, rel=0.1)
    for title, name in {"Retiring": "retiring", "Back-End Bound": "backend_bound",
                        "Back-End Bound:Memory Bound": "memory_bound",
                        "Back-End Bound:Memory Bound:DRAM Bound": "dram_bound"}.items():
        assert float(row[title]) == pytest.approx(100 * sapphire.metric(f"tma_{name}"), rel=0.15)
    for key in ("source-line", "address"):
        rows = sapphire.tine.rows("hotspots", "-source-object", "function=large", "-group-by", key,
                                  "-inline-mode", "off", "-sort-desc", "CPU Time")
        assert float(rows[0]["CPI Rate"]) == pytest.approx(1 / 1.13, rel=0.5)
    summary = sapphire.tine.json("summary")
    assert summary["microarchitecture"]["least_time_counted_percent"] == pytest.approx(80, abs=1)
    assert summary["pipeline_by_function"][0]["Bottleneck"] == "DRAM Bound"
    cure = next(finding for finding in summary["findings"] if finding["id"] == "dram_bound")
    assert "main memory" in cure["text"] and cure["remedy"]
    assert not {"retiring", "bad_speculation"} & {finding["id"] for finding in summary["findings"]}


def test_the_snapshot_only_counts_and_names_the_next_analysis(sapphire, work):
    sapphire.run("collect", "performance-snapshot", "--", work[0], 0.2)
    assert sapphire.attrs() and all(not attr["period"] for attr in sapphire.attrs())
    summary = sapphire.tine.json("summary")
    assert summary["microarchitecture"]["ipc"] == pytest.approx(1.13, rel=0.005)
    assert summary["microarchitecture"]["frequency"] == pytest.approx(GHZ, rel=0.25)
    assert summary["memory"]["memory_bound"] == pytest.approx(30.5, abs=0.2)
    flops = [width * small_rate(1 << bit + 8 | 0xc7)
             for bit, width in enumerate((1, 1, 2, 4, 4, 8, 8, 16))]
    assert summary["vectors"]["vectorization"] == pytest.approx(100 * sum(flops[2:]) / sum(flops),
                                                                abs=0.2)
    advice = {finding["id"]: finding for finding in summary["findings"]}
    assert "Memory Bound is 31%" in advice["run-memory-access"]["text"]
    assert advice["run-uarch-exploration"]["command"].startswith("tine collect uarch-exploration")


def test_names_and_options_reach_the_kernel_as_written(sapphire, work):
    sapphire.offer(RAW, 0x028420d1, 0.01)
    sapphire.offer(RAW, 0x1cd, 0.01)
    events = ("CPU_CLK_UNHALTED.CORE:sa=2000003,{INST_RETIRED.ANY:sa=3000017:u,"
              "MEM_LOAD_RETIRED.L3_MISS:count},r20d1:cmask=2:inv:edge:precise=0:nostack,"
              "cpu/event=0xcd,umask=1,ldlat=64/:ppp:sa=50021")
    sapphire.run("collect-with", "runsa", "-knob", f"event-config={events}", "--", *work)
    fields = "type config config1 period freq precise has_stack leader".split()
    assert {tuple(attr[field] for field in fields) for attr in sapphire.attrs()} == {
        (HARDWARE, 0, 0, 2000003, 0, 2, 1, -1), (HARDWARE, 1, 0, 3000017, 0, 2, 1, -1),
        (RAW, 0x20d1, 0, 0, 0, 0, 0, 1), (RAW, 0x028420d1, 0, 1000, 1, 0, 0, -1),
        (RAW, 0x1cd, 64, 50021, 0, 3, 1, -1)}
    assert all(attr["exclude_kernel"] for attr in sapphire.attrs() if attr["config"] == 1)

    listed = sapphire.run("events", "-format", "csv").stdout
    assert "MEMORY_ACTIVITY.STALLS_L3_MISS" in listed and "@dram_bound" in listed
    assert "cache-misses" not in listed
    said = sapphire.run("collect", "runsa", "-knob", "event-config=MEM_LOAD_RETIRED.L3_MIS", "--",
                        "true", status=125).stderr
    assert "MEM_LOAD_RETIRED.L3_MISS" in said


def test_an_uncore_is_summed_over_its_boxes_and_scaled(sapphire):
    if os.geteuid():
        pytest.skip("an uncore's counters need root")
    for box in (0, 1):
        sapphire.add_pmu(f"uncore_imc_{box}", 20 + box, {"event": "0-7", "umask": "8-15"},
                         {"cas_count_read": "event=0x05,umask=0xcf", "cas_count_read.unit": "MiB",
                          "cas_count_read.scale": 64 / 2**20, "../cpumask": sapphire.cpus[0]})
        sapphire.offer(20 + box, 0xcf05, 0.01)
    sapphire.run("collect", "runsa", "-knob", "event-config=uncore_imc/cas_count_read/", "--",
                 "sleep", 1)
    summary = sapphire.tine.json("summary")
    [row] = summary["events"]
    each_second = 2 * 0.01 * GHZ * 1e9 * 64 / 2**20
    assert row["Count"] == pytest.approx(each_second * summary["elapsed_time"], rel=0.2)
    assert "MiB" in row["Note"]


def test_an_event_may_have_capitals_and_parameters(sapphire, work):
    events = sapphire.root / "sys/bus/event_source/devices/cpu/events"
    (events / "L1_WATCH").write_text("event=0x05,umask=?\n")
    said = sapphire.run("collect", "runsa", "-knob", "event-config=cpu/L1_WATCH/:count", "--",
                        *work, status=125).stderr
    assert "the field umask needs a value" in said
    sapphire.offer(RAW, 0x705, 0.01)
    sapphire.run("collect", "runsa", "-knob", "event-config=cpu/L1_WATCH,umask=7/:count", "--",
                 *work)
    assert [attr["config"] for attr in sapphire.attrs()] == [0x705]


def test_libpfm4_supplies_the_rest_of_the_vendors_names(sapphire, work):
    name = "DTLB_LOAD_MISSES.WALK_COMPLETED"
    sapphire.env["LIBPFM_FORCE_PMU"] = "spr"
    sapphire.run("collect", "runsa", "-knob", f"event-config={name}:count", "--", *work)
    assert [attr["config"] for attr in sapphire.attrs()] == [sapphire.published("cpu")[0][name]]
    assert name in sapphire.run("events", "walk_completed").stdout
