"""The sizes in docs/limits.md and docs/reports.md, on traces that are laid out byte by byte."""

import struct
import zlib

import pytest

from foreign_files import varint

MODULE, FRAMES, STACKS, THREAD, SAMPLES, CPU, UNKNOWN = 3, 5, 7, 11, 15, 24, 1000
MB = 1 << 20


def sealed(body):
    header = b"TRC1" + struct.pack("<II", len(body), zlib.crc32(body))
    return header + struct.pack("<I", zlib.crc32(header)) + body


def zstd(data, zeros=0):
    """A frame of `data` as it is, and then of runs of zeros."""
    step = 1 << 17
    blocks = [(0, len(data[at:at + step]), data[at:at + step]) for at in range(0, len(data), step)]
    blocks += [(2, min(step, zeros - at), b"\0") for at in range(0, zeros, step)]
    return b"\x28\xb5\x2f\xfd\xc0\x38" + struct.pack("<Q", len(data) + zeros) + b"".join(
        (size << 3 | kind | (number == len(blocks))).to_bytes(3, "little") + stored
        for number, (kind, size, stored) in enumerate(blocks, 1))


def block(kind, body, zeros=0):
    return varint(kind) + varint(len(body) + zeros) + body


def chunk(kind, body, zeros=0):
    return sealed(zstd(block(kind, body, zeros), zeros))


def columns(kind, count, width):
    return chunk(kind, varint(count), count * width)


def records(kind, body, count):
    return sealed(zstd(block(kind, body) * (count // 64))) * 64


def samples(count, stacks=None, cpus=None):
    """Each is of the first event, and weighs 1. The other arguments are columns."""
    zeros = bytes(count)
    return chunk(SAMPLES, varint(count) + zeros + b"\2" + zeros[1:] + zeros + (stacks or zeros)
                 + b"\1" * count + (cpus or zeros), count)


@pytest.fixture
def result(tine):
    """A finished result with one sample, whose trace takes further chunks."""
    tine.run("import", "-", input="main 1\n")
    return tine.folder / "r000hs"


def append(result, data):
    with open(result / "trace.bin", "ab") as trace:
        trace.write(data)


@pytest.mark.parametrize("words, megabytes, make", [
    ("4194304 modules", 1024, lambda: records(MODULE, bytes(7), 1 << 22)),
    ("16777216 threads", 1024, lambda: records(THREAD, bytes(4), 1 << 24)),
    ("67108864 frames", 512, lambda: columns(FRAMES, 1 << 26, 2)),
    ("268435456 stack nodes", 1024, lambda: columns(STACKS, 1 << 28, 2)),
], ids=["modules", "threads", "frames", "stacks"])
def test_a_table_past_its_limit_is_named(tine, result, words, megabytes, make):
    append(result, make())
    tine.says(words, "report", "hotspots", status=1, megabytes=megabytes)


@pytest.mark.parametrize("megabytes, make", [
    (4096, lambda: records(MODULE, bytes(7), (1 << 22) - 64)),
    (4096, lambda: records(THREAD, bytes(4), (1 << 24) - 64)),
    (2048, lambda: samples(1 << 16) * 500),
    (1536, lambda: chunk(UNKNOWN, b"", 1024 * MB - 7)),
], ids=["modules", "threads", "33 million samples", "chunk"])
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
], ids=["chunk", "chunk's size", "samples", "frames", "stacks"])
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
