"""Synthetic machines: a sysfs like the kernel's, and a PMU that counts at set rates."""

import json
import os
import re
import subprocess

from harness import SANITIZER_STATUS, need

INTEL = {"event": "0-7", "umask": "8-15", "edge": "18", "any": "21", "inv": "23", "cmask": "24-31"}
AMD = {"event": "0-7,32-35", "umask": "8-15", "edge": "18", "inv": "23", "cmask": "24-31"}
ARM = {"event": "0-15"}
RAW, ATOM = 4, 10  # Types of PMU.
GHZ = 2
REGISTERS = {"slots": 0x400} | {
    f"topdown-{name}": 0x8000 + 0x100 * i
    for i, name in enumerate("retiring bad-spec fe-bound be-bound heavy-ops br-mispredict"
                             " fetch-lat mem-bound".split())}


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"{text}\n")


class Machine:
    """`cpu` is as perf writes it, such as GenuineIntel-6-8F-0, or a MIDR."""

    def __init__(self, tine, shim, cpu, registers=0, hybrid=False, smt=False):
        self.tine, self.cpu, self.root, self.rates = tine, cpu, tine.folder / "machine", {}
        self.env = {"TINE_PMU_ROOT": str(self.root), "FAKE_PMU": str(self.root),
                    "LD_PRELOAD": str(shim),
                    "ASAN_OPTIONS": f"exitcode={SANITIZER_STATUS}:verify_asan_link_order=0"}
        self.cpus = sorted(os.sched_getaffinity(0))
        system = self.root / "sys/devices/system/cpu"
        write(system / "smt/active", int(smt))
        if cpu.startswith("0x"):
            write(system / "cpu0/regs/identification/midr_el1", cpu)
            self.add_pmu("armv8_pmuv3_0", RAW, ARM, cpus=f"0-{self.cpus[-1]}")
            return
        vendor, family, model, _ = cpu.split("-")
        write(self.root / "proc/cpuinfo",
              f"vendor_id\t: {vendor}\ncpu family\t: {family}\nmodel\t\t: {int(model, 16)}\n")
        events = {name: f"event=0x00,umask={code >> 8:#x}"
                  for name, code in list(REGISTERS.items())[:registers]}
        if hybrid:
            self.add_pmu("cpu_core", RAW, INTEL, events, self.cpus[0])
            self.add_pmu("cpu_atom", ATOM, INTEL, cpus=self.cpus[1])
        else:
            self.add_pmu("cpu", RAW, INTEL if "Intel" in vendor else AMD, events)

    def add_pmu(self, name, number, fields, events=(), cpus=None):
        folder = self.root / "sys/bus/event_source/devices" / name
        write(folder / "type", number)
        if cpus is not None:
            write(folder / "cpus", cpus)
        if fields is INTEL:
            write(folder / "caps/max_precise", 3)
            write(folder / "format/ldlat", "config1:0-15")
        for field, bits in fields.items():
            write(folder / "format" / field, f"config:{bits}")
        for event in events:
            write(folder / "events" / event, events[event])
        (self.root / "sys/devices" / name).symlink_to(folder)

    def offer(self, pmu, config, each_cycle, share=1):
        self.rates[pmu, config] = (each_cycle * GHZ, share)

    def run(self, *arguments, **options):
        write(self.root / "rates", "\n".join(" ".join(map(str, event + counting))
                                             for event, counting in self.rates.items()))
        (self.root / "attrs").write_text("")
        return self.tine.run(*arguments, env=self.env, **options)

    def attrs(self):
        """What the last run opened on its target."""
        return [json.loads(line) for line in (self.root / "attrs").read_text().splitlines()]

    def published(self, pmu):
        """Intel's tables, as perf has them: each event's config, and each metric's formula."""
        need("perf")
        text = subprocess.run(
            ["perf", "list", "--details"], check=True, text=True, capture_output=True,
            env={**os.environ, "SYSFS_PATH": str(self.root / "sys"), "PERF_CPUID": self.cpu}).stdout
        events = re.findall(rf"^  (\S+) *\n(?: {{7}}.*\n)*? {{8}}{pmu}/(.*)/", text, re.M)
        codes = {name.upper(): encode(terms) for name, terms in events}
        formulas = {name: formula for name, about, formula
                    in re.findall(r"^  (\w+)\n +\[(.*)\]\n +\[(.*)\]$", text, re.M)
                    if "Unit: " not in about or f"Unit: {pmu}" in about}
        return codes, formulas


def encode(terms):
    fields = [(term + "=1").split("=")[:2] for term in terms.split(",")]
    return sum(int(value, 0) << int(INTEL[name].split("-")[0])
               for name, value in fields if name in INTEL)
