"""Lays out chunks of a trace byte by byte. Runs of zeros make large ones cheap."""

import struct
import zlib

from foreign_files import varint

MODULE, FRAMES, STACKS, THREAD, SAMPLES, CPU, OBJECT, INTERVALS = 3, 5, 7, 11, 15, 24, 28, 30
GPU_CALLS, SLICES, UNKNOWN = 96, 140, 1000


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


def append(result, data):
    with open(result / "trace.bin", "ab") as trace:
        trace.write(data)
