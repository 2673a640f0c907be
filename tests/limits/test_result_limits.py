"""The sizes of results, reports and exports, on traces that are laid out byte by byte."""

import sqlite3
from contextlib import closing

import pytest

from foreign_files import varint
from trace_files import (CPU, FRAMES, GPU_CALLS, INTERVALS, MODULE, SAMPLES, SLICES, STACKS, THREAD,
                         UNKNOWN, append, block, chunk, columns, records, sealed, zstd)

MB = 1 << 20


def samples(count, stacks=None, cpus=None):
    """Each is of the first event, and weighs 1. The other arguments are columns."""
    zeros = bytes(count)
    return chunk(SAMPLES, varint(count) + zeros + b"\2" + zeros[1:] + zeros + (stacks or zeros)
                 + b"\1" * count + (cpus or zeros), count)


def slices(count):
    """Tasks without names, on one track."""
    return chunk(SLICES, b"\0\1" + bytes(4) + varint(count), 7 * count)


def waits(count, start):
    """Each lasts a nanosecond, and they follow one another."""
    zeros, ones = bytes(count), b"\1" * count
    return chunk(INTERVALS, varint(count) + ones + varint(2 * start) + zeros[1:] + zeros * 2
                 + b"\3" * count + zeros + ones, 6 * count)


@pytest.fixture
def result(tine):
    """A finished result with one sample, whose trace takes further chunks."""
    tine.run("import", "-", input="main 1\n")
    return tine.folder / "r000hs"


@pytest.mark.parametrize("words, megabytes, make", [
    ("4194304 modules", 1024, lambda: records(MODULE, bytes(7), 1 << 22)),
    ("16777216 threads", 1024, lambda: records(THREAD, bytes(4), 1 << 24)),
    ("67108864 frames", 512, lambda: columns(FRAMES, 1 << 26, 2)),
    ("268435456 stack nodes", 1024, lambda: columns(STACKS, 1 << 28, 2)),
    ("536870912 samples", 256, lambda: columns(SAMPLES, 1 << 16, 7) * (1 << 13)),
    ("134217728 changes of a thread's state", 256,
     lambda: columns(INTERVALS, 1 << 16, 13) * (1 << 11) + columns(INTERVALS, 1, 13)),
    ("67108864 slices", 4096, lambda: slices(1 << 14) * (1 << 12) + slices(1)),
    ("16777216 GPU calls", 2048,
     lambda: columns(GPU_CALLS, 1 << 12, 16) * (1 << 12) + columns(GPU_CALLS, 1, 16)),
], ids=["modules", "threads", "frames", "stacks", "samples", "intervals", "slices", "GPU calls"])
def test_a_table_past_its_limit_is_named(tine, result, words, megabytes, make):
    append(result, make())
    tine.says(words, "report", "hotspots", status=1, megabytes=megabytes)


@pytest.mark.parametrize("megabytes, make", [
    (4096, lambda: records(MODULE, bytes(7), (1 << 22) - 64)),
    (4096, lambda: records(THREAD, bytes(4), (1 << 24) - 64)),
    (2048, lambda: samples(1 << 16) * 500),
    (1536, lambda: chunk(UNKNOWN, b"", 1024 * MB - 7)),
    (2048, lambda: b"".join(waits(1 << 16, start) for start in range(0, 1 << 24, 1 << 16))),
    (2048, lambda: columns(GPU_CALLS, 1 << 12, 16) * (1 << 12)),
    (256, lambda: samples(1 << 16) + chunk(UNKNOWN, b"", 8 * MB) * 256),
], ids=["modules", "threads", "33 million samples", "chunk", "16 million intervals", "GPU calls",
        "counted first"])
def test_a_result_within_the_limits_opens(tine, result, megabytes, make):
    append(result, make())
    done = tine.run("report", "hotspots", megabytes=megabytes)
    assert "main" in done.stdout and "damaged" not in done.stderr


def flipped_size():
    whole = bytearray(chunk(UNKNOWN, b""))
    whole[25] ^= 0x20
    return whole


@pytest.mark.parametrize("make", [
    lambda: chunk(UNKNOWN, b"", 1024 * MB - 6),
    flipped_size,
    lambda: columns(SAMPLES, 1 << 26, 1),
    lambda: columns(FRAMES, (1 << 26) - 64, 1),
    lambda: columns(STACKS, 1 << 27, 1),
    lambda: columns(GPU_CALLS, 1 << 24, 1),
], ids=["chunk", "chunk's size", "samples", "frames", "stacks", "GPU calls"])
def test_a_size_that_cannot_be_true_is_damage(tine, result, make):
    append(result, make())
    tine.says("damaged", "report", "hotspots")


@pytest.mark.parametrize("size, status, words", [(64 * MB, 0, "main"), (64 * MB + 1, 1, "limit")])
def test_manifest(tine, result, size, status, words):
    manifest = result / "manifest.json"
    manifest.write_bytes(manifest.read_bytes().ljust(size))
    tine.says(words, "report", "hotspots", status=status)


def import_stacks(tine, stacks):
    tine.run("import", "-", input="".join(";".join(stack) + " 1\n" for stack in stacks))


def on_each_cpu(count):
    cpus = b"".join(block(CPU, varint(cpu) + b"\0\0") for cpu in range(count))
    return sealed(zstd(cpus)) + samples(count, cpus=b"".join(map(varint, range(count))))


def test_sums_of_a_report(tine):
    import_stacks(tine, ([f"f{i}"] for i in range(8200)))
    append(tine.folder / "r000hs", on_each_cpu(8192))
    for report in "hotspots", "top-down", "callstacks", "gprof-cc":
        tine.says("over the limit of 67108864 sums", "report", report, "-per-cpu", status=1)


def test_rows_of_callstacks(tine):
    """A sample in each function of one chain gives half the square of its depth."""
    depth = 11600
    import_stacks(tine, [[f"f{i}" for i in range(depth)]])
    append(tine.folder / "r000hs", samples(depth, stacks=b"\3" * depth))
    tine.says("over 67108864 rows", "report", "callstacks", status=1)


def test_bins_of_a_timeline(tine):
    tine.collect("--", "sleep", "0.1")
    result = tine.folder / "r000hs"
    append(result, on_each_cpu(8192))
    tine.says("over the limit of 16777216 bins", "report", "timeline", "-group-by", "cpu",
              "-format", "csv", "-report-knob", "bin-count=4096", status=1)


def append_names(result, megabytes):
    """The trace holds a name once for many tasks, and a database holds it for each."""
    append(result, chunk(SLICES, b"\1" + b"x" * MB + b"\0\1" + bytes(4) + varint(megabytes)
                         + b"\0\0\1\0\0" * megabytes, 2 * megabytes))


def test_a_database_within_its_limit(tine, result):
    append_names(result, 2040)
    tine.run("export", "sqlite", "-o", "out", megabytes=2304)
    with closing(sqlite3.connect(tine.folder / "out")) as database:
        assert database.execute("SELECT count(*) FROM slices").fetchone() == (2040,)
        assert database.execute("SELECT function FROM hotspots").fetchall() == [("main",)]


@pytest.mark.parametrize("size, megabytes, words", [
    (2048, 2304, "past the limit of 2 GB"), (16384, 2304, "past the limit of 2 GB"),
    (512, 256, "database: out of memory")], ids=["2 GB", "16 GB", "little memory"])
def test_a_database_that_does_not_fit(tine, result, size, megabytes, words):
    append_names(result, size)
    tine.says(words, "export", "sqlite", "-o", "out", status=1, megabytes=megabytes)
    assert (tine.folder / "out").stat().st_size == 0


DEEP_COMMANDS = [
    *[f"report {name}" for name in ("summary", "hotspots", "callstacks", "gprof-cc")],
    "report top-down -format json", "report callers -function f1", "report callees -function f1",
    "report hotspots -group-by callstack", "report hotspots -r r000hs -r r000hs",
    *[f"export {name}" for name in ("folded", "flamegraph", "pprof", "speedscope", "firefox",
                                    "perfetto", "callgrind", "sqlite", "html")],
]


@pytest.mark.parametrize("functions", [2, 1 << 18])
@pytest.mark.parametrize("command", DEEP_COMMANDS)
def test_a_stack_of_any_depth(tine, command, functions):
    import_stacks(tine, [[f"f{i % functions}" for i in range(1 << 18)]])
    tine.run(*command.split(), "-o", "out", megabytes=1024)
