"""The limits of the memory analyses and of the agents' memory: docs/{memory,api}.md."""

import csv
import io
import os
import struct
import re
import subprocess

import pytest

from foreign_files import record
from harness import ROOT, WORKLOADS

MB = 1 << 20
# perf_mem_data_src of a load that hit L3, in a line that another core had changed.
CONTENDED = 2 | (64 | 2) << 5 | 16 << 19 | 3 << 33
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="it uses or drops CAP_IPC_LOCK")


@pytest.fixture
def workload(tine, build, analysis):
    """It loads one agent: the heap's, or else the API's."""
    agents = tine.program.parent / "agents"
    api = f"-L{agents}", "-ltine", f"-Wl,-rpath,{agents}"
    return build(WORKLOADS / "memory_limits.c", f"-I{ROOT / 'include'}",
                 *(["-DTINE_DISABLED"] if analysis == "memory-consumption" else api))


@pytest.mark.parametrize("analysis", ["memory-consumption"])
@pytest.mark.parametrize("count, is_past", [(3000, False), (4700, True)])
def test_kinds_of_allocation(tine, workload, analysis, count, is_past):
    """The kinds without a place share a quota of 4,096 blocks, so it takes 512 of them to show."""
    said = tine.run("collect", analysis, "--", workload, "kinds", count).stderr
    rows = tine.json("hotspots")["rows"]
    assert {row["Function"]: (row["Allocations"], row["Allocation Size"], row["Leaked"])
            for row in rows} == {"allocate_at": (8 * count, 8 * count * 24, 0),
                                 "leak": (6, 3075, 3075)}
    assert ("estimated from a sample; the totals are counted" in " ".join(said.split())) == is_past


def contended_loads(addresses):
    """A perf.data whose samples have an ip, a tid, a time, an address, a weight and a source."""
    records = b"".join(
        record(9, struct.pack("<QIIQQQQ", 0x1100, 7, 7, 1000 * time, address, 100, CONTENDED), 2)
        for time, address in enumerate(addresses, 1))
    attr = struct.pack("<IIQQQQQ80x", 4, 128, 0x1CD, 2003, 0xC00F, 0, 1 << 18)
    start = 104 + len(attr) + 16
    head = struct.pack("<8Q", 104, len(attr) + 16, 104, start - 104, start, len(records), 0, 0)
    return b"PERFILE2" + head + bytes(32) + attr + bytes(16) + records


@pytest.mark.parametrize("count", [2**16, 2**16 + 1])
def test_contended_cache_lines(tine, count):
    """The least contended line comes first, so a cut by order would keep it."""
    least, *others = range(MB, MB + 64 * count, 64)
    (tine.folder / "perf.data").write_bytes(contended_loads([least, *others, *others]))
    tine.run("import", "perf.data")
    # From 2**18 samples on, tine reserves 464 MB of addresses for more.
    done = tine.run("report", "memory", "-group-by", "cache-line", "-format", "csv", megabytes=1024)
    rows = csv.DictReader(io.StringIO(done.stdout))
    assert {row["Cache Line"]: int(row["Contended Samples"]) for row in rows} == {
        "[Others]" if count > 2**16 else hex(least): 1, **{hex(line): 2 for line in others}}


def lock(tine, workload, analysis, wrapper=()):
    """What mlockall gave alone and under tine: the kB that it locked, or its error."""
    command = workload, "lock", "1000"
    alone = subprocess.check_output([*wrapper, *command], text=True)
    done = tine.run("collect", analysis, "--", *command, wrapper=wrapper)
    if analysis == "hotspots":
        assert [row["Task Count"] for row in tine.rows("tasks")] == ["1000"]
    else:
        rows = tine.rows("hotspots", "-filter", "function=allocate_at")
        assert [row["Allocations"] for row in rows] == ["1000"]
    return alone.strip(), done.stdout.strip()


@as_root
@pytest.mark.parametrize("analysis", ["hotspots", "memory-consumption"])
def test_mlockall_locks_the_agents_memory(tine, workload, analysis):
    alone, profiled = lock(tine, workload, analysis)
    assert 128 <= (int(profiled) - int(alone)) >> 10 < 136


@as_root
@pytest.mark.parametrize("analysis", ["hotspots", "memory-consumption"])
def test_mlockall_without_room_fails_and_the_program_goes_on(tine, workload, analysis):
    limited = "prlimit", f"--memlock={8 * MB}", "setpriv", "--bounding-set=-ipc_lock"
    alone, profiled = lock(tine, workload, analysis, limited)
    assert alone.isdigit() and profiled == "ENOMEM"


@as_root
@pytest.mark.parametrize("analysis", ["memory-consumption"])
@pytest.mark.parametrize("megabytes", [8, 2])
def test_the_heap_agent_leaves_the_lock_limit(tine, workload, analysis, megabytes):
    limited = "prlimit", f"--memlock={megabytes * MB}", "setpriv", "--bounding-set=-ipc_lock"
    command = workload, "future", "28"
    done = tine.run("collect", analysis, "--", *command, wrapper=limited)
    assert done.stdout == subprocess.check_output([*limited, *command], text=True)
    recorded = int(re.search(r"Allocations: (\d+)", done.stderr)[1])
    lost = re.search(r"(\d+) records of allocations and frees were lost", done.stderr)
    # One more is the buffer of standard output.
    assert recorded + int(lost[1] if lost else 0) == int(done.stdout) + 1
    assert (recorded > 0) == (megabytes == 8)
