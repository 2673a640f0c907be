"""perf.data files, against perf report on the same file."""

import os
import re
import shutil
import sqlite3
import struct
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from foreign_files import padded, record as perf_record, small_perf_data
from harness import ROOT, WORKLOADS, identity, need

FIXTURES = ROOT.parent / "shared" / "fixtures" / "perf"


def perf(tine, *words):
    need("perf")
    settings = {"PATH": "/usr/bin:/bin", "HOME": str(tine.folder), "DEBUGINFOD_URLS": ""}
    done = subprocess.run(
        ["perf", *words], cwd=tine.folder, env=settings, capture_output=True, **identity(tine.user)
    )
    if words[0] == "record" and b"perf_event_paranoid setting" in done.stderr and done.returncode:
        pytest.skip("this user may not use perf_event")
    assert done.returncode == 0, done.stderr
    return done.stdout


def record(tine, *words):
    """Some kernels refuse an ordinary user any call chain that does not leave out the kernel's."""
    own_code = ["--all-user", "--user-callchains"] if tine.user or os.geteuid() else []
    return perf(tine, "record", "-N", "-F", "999", "-o", "perf.data", *own_code, *words)


def perf_report(tine, path):
    """Samples and their weight by (event, module, function), under tine's names for modules."""
    flags = "--stdio -f --no-children --no-group --no-branch-stack --no-inline -g none -t \t"
    text = perf(tine, "report", "-i", path, *flags.split(" "), "-F", "sample,period,dso,sym")
    names = {"[kernel.kallsyms]": "vmlinux", "[kernel.vmlinux]": "vmlinux", "[unknown]": None}
    samples, weights = Counter(), Counter()
    for line in text.decode().splitlines():
        if heading := re.match(r"# Samples: .* of events? '(.*)'", line):
            event = heading[1]
        elif line and not line.startswith("#"):
            count, weight, module, function = [field.strip() for field in line.split("\t")[:4]]
            key = event, names.get(module, module), function[4:]
            samples[key] += int(count)
            weights[key] += int(weight)
    return samples, weights


def tine_report(tine):
    """The same of the newest result."""
    tine.run("export", "sqlite", "-inline-mode", "off", "-o", "all.db")
    samples, weights = Counter(), Counter()
    query = "SELECT event, module, function, samples, weight FROM hotspots"
    rows = sqlite3.connect(tine.folder / "all.db").execute(query)
    for event, module, function, count, weight in rows:
        if event in ("Load Samples", "Load Latency"):  # test_memory_access.py checks these.
            continue
        if module and (driver := re.fullmatch(r"(.*)\.ko(\.\w+)?", module)):
            module = f"[{driver[1].replace('-', '_')}]"
        samples[event, module, function] += count
        weights[event, module, function] += weight
    return samples, weights


def by_module(counts):
    sums = Counter()
    for (event, module, _), count in counts.items():
        sums[event, module] += count
    return sums


def named(counts, module):
    """Leaves out PLT stubs too: perf 6.1 gives their samples to _init, which comes before them."""
    unnamed = re.compile(r"0x|0{8}|\[|func@|.*@plt|_init$")
    return {key: n for key, n in counts.items() if key[1] == module and not unnamed.match(key[2])}


def check_against_perf(tine, path):
    expected, found = perf_report(tine, path), tine_report(tine)
    assert sum(expected[0].values()) > 0
    assert [by_module(counts) for counts in found] == [by_module(counts) for counts in expected]
    return expected[0], found[0]


@pytest.fixture
def program(build):
    return build("two_callers.c", "-fno-omit-frame-pointer", "-fno-ipa-cp")


RECORDINGS = {
    "plain": "-e cpu-clock",
    "frame pointers": "-e cpu-clock -g --sample-cpu",
    "dwarf": "-e cpu-clock --call-graph dwarf",
    "dwarf, zstd": "-e cpu-clock --call-graph dwarf -z",
    "pipe": "-e cpu-clock --call-graph dwarf -o -",
    "pipe, zstd": "-e task-clock -g -z -o -",
    "two events": "-e cpu-clock,page-faults/period=1/ -g -d",
    "group": "-e {cpu-clock,task-clock} --buildid-mmap",
    "leader": "-e {cpu-clock,page-faults}:S",
}


@pytest.mark.parametrize("kind", RECORDINGS)
def test_a_fresh_recording_agrees_with_perf_report(tine, user, program, kind):
    tine = tine.as_user(user)
    piped = record(tine, *RECORDINGS[kind].split(), program)
    if "pipe" in kind:
        (tine.folder / "perf.data").write_bytes(piped)
        tine.run("import", "-", input=piped, encoding=None)
    else:
        tine.run("import", "perf.data")
    expected, found = check_against_perf(tine, "perf.data")

    assert named(found, "two_callers") == named(expected, "two_callers") != {}
    # In the kernel one address can have several names, so those are only counted.
    assert sorted(named(found, "vmlinux").values()) == sorted(named(expected, "vmlinux").values())

    stacks = tine.stacks()
    callers = {stack[-3:-1] for stack in stacks if stack[-1] == "spin"}
    if re.search("-g|dwarf", RECORDINGS[kind]):
        assert callers == {("main", "heavy_caller"), ("main", "light_caller")}
    if "dwarf" in RECORDINGS[kind]:
        assert {stack[0] for stack in stacks if stack[-1] == "spin"} == {"_start"}


def test_the_whole_system_with_tasks_that_were_there_before(tine, program):
    record(tine, "-a", "-g", "-e", "cpu-clock", program)
    tine.run("import", "perf.data")
    expected = by_module(perf_report(tine, "perf.data")[0])
    found = by_module(tine_report(tine)[0])
    assert sum(found.values()) == sum(expected.values())
    assert found["cpu-clock", "two_callers"] == expected["cpu-clock", "two_callers"]


def test_a_rebuilt_program_gives_no_wrong_names(tine, folder, program, build):
    (folder / "app").write_bytes(program.read_bytes())
    (folder / "app").chmod(0o755)
    record(tine, "-e", "cpu-clock:u", "./app")
    (folder / "app").write_bytes(build("two_callers.c", "-O0").read_bytes())
    tine.run("import", "perf.data")
    assert {key[2] for key in tine_report(tine)[0] if key[1] == "app"} == {"[app]"}


def test_a_moved_program_is_unwound_through_a_search_folder(tine, folder, program):
    (folder / "there/below").mkdir(parents=True)
    record(tine, "-e", "cpu-clock:u", "--call-graph", "dwarf", shutil.copy(program, folder / "app"))
    (folder / "app").rename(folder / "there/below/renamed")
    tine.run("import", "perf.data")
    assert "were rebuilt, such as" in tine.run("report", "summary").stdout
    tine.run("import", "perf.data", "-search-dir", "there")
    assert {stack[0] for stack in tine.stacks() if stack[-1] == "spin"} == {"_start"}
    assert tine.rows("hotspots", "-group-by", "module")[0]["Module"] == "app"


def test_a_rebuilt_program_is_found_in_perfs_own_cache(tine, folder, program, build):
    app = shutil.copy(program, folder / "app")
    record(tine, "--no-no-buildid-cache", "-e", "cpu-clock:u", "--call-graph", "dwarf", app)
    app.unlink()
    shutil.copy(build("two_callers.c", "-O0"), app)
    tine.run("import", "perf.data")
    expected, found = check_against_perf(tine, "perf.data")
    assert named(found, "app") == named(expected, "app") != {}
    assert {stack[0] for stack in tine.stacks() if stack[-1] == "spin"} == {"_start"}


def test_generated_code_has_the_names_of_its_perf_map(fast_tine, user, folder):
    tine = fast_tine.as_user(user)
    need("node")
    node = [shutil.which("node"), "--perf-basic-prof", shutil.copy(WORKLOADS / "hot.js", folder)]
    record(tine, "-e", "cpu-clock:u", "-g", *node, "0.3")
    expected = perf_report(tine, "perf.data")[0]
    (module,) = {key[1] for key in expected if key[1] and key[1].startswith("[JIT]")}
    theirs = {key[2]: count for key, count in named(expected, module).items()}
    assert any("heavy" in name for name in theirs)
    path = shutil.copy(f"/tmp/perf-{module.split()[-1]}.map", folder)
    for options in [], ["-search-dir", folder]:
        tine.run("import", "perf.data", *options)
        Path("/tmp", Path(path).name).unlink(missing_ok=True)
        ours = named(tine_report(tine)[0], "[Dynamic code]")
        assert {key[2]: count for key, count in ours.items()} == theirs


def fixture(name):
    if not (FIXTURES / name).exists():
        pytest.skip(f"the recordings from real hardware are not in {FIXTURES}")
    return FIXTURES / name


@pytest.mark.parametrize(
    "name",
    [
        "perf.data.armv7-3.4",
        "perf.data.branch_stack_spec",
        "perf.data.callgraph_and_branch-3.8",
        "perf.data.hybrid_topology",
        "perf.data.lost_samples-4.4",
        "perf.data.piped.header_feautres_group_desc-6.8",
        "perf.data.weight_struct",
        "sleep.compressed.pipe.data",
    ],
)
def test_real_hardware_agrees_with_perf_report(tine, name):
    tine.run("import", fixture(name))
    check_against_perf(tine, fixture(name))
    assert tine.rows("hotspots", "-group-by", "process,module")


@pytest.mark.parametrize("name", ["perf.data.armv7-3.4", "perf.data.lost_samples-4.4",
                                  "perf.data.piped.header_feautres_group_desc-6.8"])
def test_real_hardware_has_the_cpi_of_perfs_counts(tine, name):
    tine.run("import", fixture(name))
    need("perf")
    with fixture(name).open("rb") as recording:
        source = "-" if "piped" in name else fixture(name)
        text = subprocess.run(["perf", "script", "-f", "-F", "event,period", "-i", source],
                              check=True, stdin=recording, capture_output=True, text=True).stdout
    counts = {"cycles": 0, "instructions": 0}
    for period, event in re.findall(r"(\d+) +(cycles|instructions)", text):
        counts[event] += int(period)
    found = tine.json("summary")["microarchitecture"]
    assert [found["clockticks"], found["instructions_retired"]] == list(counts.values())
    assert found["cpi"] == pytest.approx(counts["cycles"] / counts["instructions"], abs=0.001)
    for row in tine.rows("hw-events", "-group-by", "module"):
        cycles, instructions = (next(int(value) for title, value in row.items() if event in title)
                                for event in counts)
        if cycles and instructions:
            assert float(row["CPI Rate"]) == pytest.approx(cycles / instructions, abs=0.001)
        else:
            assert row["CPI Rate"] == ""


def as_plain_pipe(data):
    """For files that are too new for Debian's perf: the same records, as it can read them."""
    need("zstd")
    start, end, attrs, plain, packed = 16, len(data), [], b"", b""
    if data[8] != 16:
        step, first, size, start, length = struct.unpack_from("<5Q", data, 16)
        end = start + length
        for at in range(first, first + size, step):
            ids, ids_size = struct.unpack_from("<QQ", data, at + step - 16)
            attrs.append(data[at:at + step - 16] + data[ids:ids + ids_size])
    while start < end:
        kind, _, size, packed_size = struct.unpack_from("<IHHQ", data + bytes(8), start)
        if kind == 64:
            attrs.append(data[start + 8:start + size])
        elif kind == 81:
            packed += data[start + 8:start + size]
        elif kind == 83:
            packed += data[start + 16:start + 16 + packed_size]
        elif kind < 64:
            plain += data[start:start + size]
        start += size
    head = b"PERFILE2" + struct.pack("<Q", 16)
    for attr in attrs:
        body = attr[:4] + struct.pack("<I", 128) + attr[8:128] + attr[attr[4]:]
        head += struct.pack("<IHH", 64, 0, len(body) + 8) + body
    return head + plain + subprocess.run(["zstd", "-dc"], input=packed, capture_output=True).stdout


@pytest.mark.parametrize("name", ["sleep.compressed.data", "fibo.compressed2.pipe.data"])
def test_newer_formats_agree_with_perf_report_on_their_records(tine, folder, name):
    tine.run("import", fixture(name))
    (folder / "plain.data").write_bytes(as_plain_pipe(fixture(name).read_bytes()))
    expected, found = (
        sorted((str(key[1]), n) for counts in report for key, n in by_module(counts).items())
        for report in (perf_report(tine, "plain.data"), tine_report(tine))
    )
    assert found == expected != []


@pytest.mark.parametrize("form", ["file", "pipe", "zstd"])
def test_records_count_in_order_of_time(tine, folder, form):
    (folder / "perf.data").write_bytes(small_perf_data(form))
    tine.run("import", "perf.data")
    assert tine.stacks() == {
        ("[truncated]", "[a.so]", "[a.so]"): 2,
        ("[truncated]", "[b.so]", "[b.so]"): 3,
        ("[truncated]", "[b.so]", "[vmlinux]"): 1,
    }
    assert re.search(r"Lost.*\b5\b", tine.run("report", "summary").stdout)


@pytest.mark.parametrize("damage", ["cut", "garbage", "killed"])
def test_damage_is_located_and_what_came_before_is_kept(tine, folder, program, damage):
    record(tine, "-e", "cpu-clock", "--call-graph", "dwarf", program)
    data = bytearray((folder / "perf.data").read_bytes())
    offset, size = struct.unpack_from("<QQ", data, 40)
    end, samples = offset + size, 0
    while offset < (end if damage == "killed" else end // 2):
        kind, _, size = struct.unpack_from("<IHH", data, offset)
        samples += kind == 9
        offset += size
    if damage == "cut":
        del data[offset + 5:]
    elif damage == "garbage":
        data[offset:offset + 8] = b"\xff" * 8
    else:
        data[48:56] = bytes(8)
        del data[end:]
    (folder / "perf.data").write_bytes(data)
    said = tine.run("import", "perf.data", status=1).stderr
    assert f"damaged at offset {offset}: " in said and f"kept {samples} samples" in said
    assert any(stack[0] == "_start" and stack[-1] == "spin" for stack in tine.stacks())


def test_a_time_that_no_trace_can_hold_is_damage(tine, folder):
    whole = small_perf_data("pipe")
    thread_exit = struct.pack("<IHH16xQ8xQ", 4, 0, 48, 1 << 63, 1 << 63)
    (folder / "perf.data").write_bytes(whole + thread_exit)
    assert f"damaged at offset {len(whole)}: " in tine.run("import", "perf.data", status=1).stderr
    assert "damaged" not in tine.json("summary")["data_quality"]["state"]


def import_with(tine, *records):
    """The small recording, in which process 7 has ended by time 9700, and then these."""
    (tine.folder / "perf.data").write_bytes(small_perf_data("pipe") + b"".join(records))
    tine.run("import", "perf.data")
    return tine.json("summary")


def sample_record(time, *chain, mode=2):
    """Of process 20, with no registers and no stack."""
    body = struct.pack(f"<QIIQQQ{len(chain)}Q", chain[1], 20, 20, time, 1000, len(chain), *chain)
    return perf_record(9, body + bytes(16), mode)


USER, KERNEL, DEFERRED = 2**64 - 512, 2**64 - 128, 2**64 - 640
TRAILER = struct.pack("<IIQ", 20, 20, 9800)


def test_the_sums_of_off_cpu_time_stand_at_the_end(tine):
    plain = import_with(tine)
    summed = import_with(tine, sample_record(2**64 - 2**32 + 1, USER, 0x1100))
    assert summed["elapsed_time"] == plain["elapsed_time"]
    assert summed["data_quality"]["samples"] == plain["data_quality"]["samples"] + 1


@pytest.mark.parametrize("misc, lost", [(0, 105), (1 << 15, 5)])
def test_samples_that_a_filter_dropped_are_not_lost(tine, misc, lost):
    summary = import_with(tine, perf_record(13, struct.pack("<Q", 100) + TRAILER, misc))
    assert summary["data_quality"]["lost_samples"] == lost


def test_a_stack_whose_user_part_was_deferred_is_not_called_whole(tine):
    chain = KERNEL, 0xFFFFFFFF81000010, DEFERRED, 1
    assert "deferred user stacks" in str(import_with(tine, sample_record(9900, *chain, mode=1)))
    assert {stack[0] for stack in tine.stacks()} == {"[truncated]"}


def test_another_listeners_flag_does_not_make_a_device_a_build_id(tine, program):
    listing = subprocess.check_output(["nm", program], text=True)
    address = int(re.search(r"(\w+) \w spin\n", listing)[1], 16)
    body = struct.pack("<IIQQQIIQQII", 20, 20, 1 << 32, 1 << 20, 0, 8, 1, program.stat().st_ino, 7,
                       5, 0)
    import_with(tine, perf_record(10, body + padded(bytes(program)) + TRAILER, 2 | 1 << 14),
                sample_record(9900, USER, (1 << 32) + address))
    assert "spin" in {stack[-1] for stack in tine.stacks()}
