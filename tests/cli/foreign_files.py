"""Small files of other profilers, laid out byte by byte so that their contents are known."""

import struct


def varint(number):
    number &= 2**64 - 1
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def message(*fields):
    """Each field is (number, an integer or bytes)."""
    return b"".join(
        varint(number << 3) + varint(value)
        if isinstance(value, int)
        else varint(number << 3 | 2) + varint(len(value)) + value
        for number, value in fields
    )


def small_pprof(last_value=30):
    """In the thread "worker", main;outer;inner has 3 samples and 30 ms (or `last_value`), with
    inner inlined. One sample of 10 ms has only an address in /gone/libx.so, called from main."""
    strings = b" samples count cpu milliseconds main outer inner a.c /gone/libx.so thread worker"
    return message(
        *[(6, text) for text in strings.split(b" ")],
        (1, message((1, 1), (2, 2))),
        (1, message((1, 3), (2, 4))),
        (3, message((1, 7), (2, 0x1000), (3, 0x2000), (5, 9))),
        *[(5, message((1, name * 1000), (2, name), (4, 8))) for name in (5, 6, 7)],
        (4, message((1, 1), (4, message((1, 5000), (2, 10))))),
        (4, message((1, 2), (4, message((1, 7000), (2, 30))), (4, message((1, 6000), (2, 20))))),
        (4, message((1, 3), (2, 7), (3, 0x1234))),
        (10, 2 * 10**9),
        (2, message((1, 3), (1, 1), (2, 1), (2, 10))),
        (2, message((1, b"\2\1"), (2, b"\3" + varint(last_value)), (3, message((1, 10), (2, 11))))),
    )


def record(kind, body, misc=0):
    return struct.pack("<IHH", kind, misc, len(body) + 8) + body


def padded(text):
    return text + bytes(8 - len(text) % 8)


def perf_records():
    """/gone/a.so gets 2 samples and is then replaced by /gone/b.so, which gets 3; the kernel
    gets 1, and 5 are lost. The second mapping comes late in the file, as from another CPU."""

    def trailer(time):
        return struct.pack("<IIQ", 7, 7, time)

    def mapping(time, path):
        body = struct.pack("<IIQQQQQQII", 7, 7, 0x1000, 0x1000, 0, 1, 1, 0, 5, 0) + padded(path)
        return record(10, body + trailer(time), 2)

    def sample(time, *chain, mode=2):
        registers = struct.pack("<4Q", 2, 0, 0x7000, 0x1100)
        body = struct.pack(f"<QIIQQQ{len(chain)}Q", chain[1], 7, 7, time, 1000, len(chain), *chain)
        return record(9, body + registers + bytes(8), mode)

    user, kernel = 2**64 - 512, 2**64 - 128
    kernel_image = struct.pack("<iIQQQ", -1, 0, 0xFFFFFFFF81000000, 1 << 24, 0xFFFFFFFF81000000)
    return b"".join(
        [
            record(3, struct.pack("<II", 7, 7) + padded(b"app") + trailer(1000), 1 << 13),
            record(1, kernel_image + padded(b"[kernel.kallsyms]_text") + trailer(0), 1),
            mapping(2000, b"/gone/a.so"),
            *[sample(time, user, 0x1100, 0x1200) for time in (3000, 4000, 6000, 7000, 8000)],
            record(68, b""),
            mapping(5000, b"/gone/b.so"),
            sample(9000, kernel, 0xFFFFFFFF81000010, user, 0x1100, mode=1),
            record(2, struct.pack("<QQ", 1, 5) + trailer(9500)),
            record(7, struct.pack("<4IQ", 8, 7, 8, 7, 9600) + trailer(9600)),
            record(4, struct.pack("<4IQ", 7, 1, 7, 1, 9700) + trailer(9700)),
        ]
    )


def small_perf_data(form):
    """`form` is "file", "pipe", or "zstd", which splits a record between compressed ones."""
    # cpu-clock, with ip, tid, time, call chain, period, three registers and an empty stack.
    attr = struct.pack("<IIQQQQQ32xQ40x", 1, 128, 0, 1000, 0x3127, 0, 1 << 18 | 1 << 24, 0x1C0)
    records = perf_records()
    arch = struct.pack("<I", 8) + padded(b"x86_64")
    if form == "file":
        start = 104 + len(attr) + 16
        head = struct.pack("<8Q", 104, len(attr) + 16, 104, start - 104, start, len(records), 0, 0)
        table = struct.pack("<QQ", start + len(records) + 16, len(arch))
        features = struct.pack("<4Q", 1 << 6, 0, 0, 0)
        return b"PERFILE2" + head + features + attr + bytes(16) + records + table + arch
    if form == "zstd":
        stored = b"\x28\xb5\x2f\xfd\x00\x38" + struct.pack("<I", len(records) << 3)[:3] + records
        rest = struct.pack("<Q", len(stored) - 301) + padded(stored[301:])
        records = record(81, stored[:301]) + record(83, rest)
    described = record(64, attr + struct.pack("<Q", 1)) + record(80, struct.pack("<Q", 6) + arch)
    return b"PERFILE2" + struct.pack("<Q", 16) + described + records
