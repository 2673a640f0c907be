"""ETW traces laid out byte by byte, after the kernel's documented event classes."""

import struct
import uuid

TICKS_IN_MS = 10_000
START = 5_000_000
APP, NTDLL, PLUGIN = 0x40_0000, 0x7700_0000, 0x1000_0000
PDB_GUID = uuid.UUID("00112233-4455-6677-8899-aabbccddeeff")
MERGER = uuid.UUID("b3e675d7-2554-4f18-830b-2762732560de")
WAITING, READY, DELAY, USER_REQUEST = 5, 1, 4, 6


def wide(text):
    return (text + "\0").encode("utf-16-le")


def xpress(data):
    """Plain LZ77 of [MS-XCA], with only short runs of one byte as matches."""
    items, at = [], 0
    while at < len(data):
        run = 0
        while at and run < 9 and data[at + run:at + run + 1] == data[at - 1:at]:
            run += 1
        items.append(struct.pack("<H", run - 3) if run >= 3 else data[at:at + 1])
        at += run if run >= 3 else 1
    groups = (items[i:i + 32] for i in range(0, len(items), 32))
    return b"".join(
        struct.pack("<I", sum(1 << 31 - i for i, item in enumerate(group) if len(item) == 2))
        + b"".join(group) for group in groups)


class Trace:
    """Times are in milliseconds."""

    def __init__(self, pointer=8):
        self.pointer, self.cpus = pointer, {0: [], 1: []}
        self.kernel = 0xFFFF_F800_0000_0000 if pointer == 8 else 0x8100_0000

    def pointers(self, *values):
        return b"".join(value.to_bytes(self.pointer, "little") for value in values)

    @staticmethod
    def tick(ms):
        return START + round(ms * TICKS_IN_MS)

    def system_event(self, ms, hook, payload, version=2, tid=0):
        return struct.pack("<HBBHHIIQ8x", version, self.pointer // 4, 0xC0, 32 + len(payload), hook,
                           tid, 0, self.tick(ms)) + payload

    def log(self, ms, hook, payload, cpu=0, **header):
        self.cpus[cpu].append(self.system_event(ms, hook, payload, **header))

    def brief(self, ms, hook, payload, cpu):
        self.cpus[cpu].append(struct.pack("<HBBHHQ", 2, 15 + self.pointer // 4, 0xC0,
                                          16 + len(payload), hook, self.tick(ms)) + payload)

    def merged(self, ms, opcode, payload):
        self.cpus[0].append(
            struct.pack("<HBBBBHIIQ16s8x", 48 + len(payload), 10 * self.pointer // 4, 0xC0, opcode,
                        0, 2, 0, 0, self.tick(ms), MERGER.bytes_le) + payload)

    def process(self, ms, pid, name):
        self.log(ms, 0x0301, self.pointers(1) + struct.pack("<IIII", pid, 4, 1, 259)
                 + self.pointers(0) + bytes(8) + name.encode() + b"\0" + wide(name), version=4)

    def thread(self, ms, pid, tid, name=""):
        self.log(ms, 0x0503, struct.pack("<II", pid, tid) + self.pointers(*range(1, 8)) + bytes(8)
                 + wide(name), version=3)

    def image(self, ms, pid, base, path, hook=0x140A, size=0x10000, stamp=7, pdb=None):
        """`pdb` is (GUID, age, path)."""
        if hook != 0x1402:
            guid, age, name = pdb or (PDB_GUID.bytes_le, 1, "other.pdb")
            self.merged(ms, 0, self.pointers(base, size) + struct.pack("<II2x", pid, stamp))
            self.merged(ms, 36, self.pointers(base) + struct.pack("<I16sI", pid, guid, age)
                        + name.encode() + b"\0")
        self.log(ms, hook, self.pointers(base, size) + struct.pack("<I12x", pid)
                 + self.pointers(base) + bytes(16) + wide(path))

    def source(self, ms, number, interval, name):
        self.log(ms, 0x0F49, struct.pack("<III", number, interval, interval) + wide(name))

    def sample(self, ms, tid, address, cpu=0, source=0):
        rest = struct.pack("<IHH", tid, source or 1, 0)
        self.brief(ms, 0x0F2F if source else 0x0F2E, self.pointers(address) + rest, cpu)

    def stack(self, ms, of, pid, tid, *addresses, cpu=0, hook=0x1820):
        self.brief(ms, hook, struct.pack("<QII", self.tick(of), pid, tid)
                   + self.pointers(*addresses), cpu)

    def switch(self, ms, old, new, state=WAITING, reason=DELAY, cpu=0):
        self.brief(ms, 0x0524, struct.pack("<II4xBxBx8x", new, old, reason, state), cpu)

    def ready(self, ms, waker, tid, cpu=0):
        self.log(ms, 0x0532, struct.pack("<I4x", tid), cpu, tid=waker)

    @staticmethod
    def buffer(events, cpu, compressed=False):
        body = b"".join(event + bytes(-len(event) % 8) for event in events)
        stored = xpress(body) if compressed else body + b"\xff" * 64
        return struct.pack("<II32xH6xIH18x", 72 + len(stored), 72 + len(body), cpu, 72 + len(body),
                           0x40 if compressed else 0) + stored

    def buffers(self, compressed=False, lost=0):
        """The first holds the header. The CPUs' follow one after the other, not by time."""
        rest = [self.buffer(events[at:at + 16], cpu, compressed)
                for cpu, events in sorted(self.cpus.items(), reverse=True)
                for at in range(0, len(events), 16)]
        header = (struct.pack("<IBB2xII16xII4xIII", 65536, 10, 0, 19045, 2, 1, len(rest) + 1,
                              self.pointer, lost, 3000)
                  + self.pointers(0, 0) + bytes(176)
                  + struct.pack("<8xQ8xII", 1000 * TICKS_IN_MS, 1, 0))
        return [self.buffer([self.system_event(0, 0, header)], 0), *rest]

    def bytes(self, **options):
        return b"".join(self.buffers(**options))


def small_trace(pointer=8):
    """app.exe, sampled every 2 ms. Its thread "worker" runs from 10 to 30 and from 70 to 80 ms; in
    between it waits, until "main" wakes it at 65. "main" runs from 10 to 80."""
    trace = Trace(pointer)
    start = (APP + 0x500, NTDLL + 0x100)
    trace.source(1, 0, 20_000, "Timer")
    trace.process(1, 100, "app.exe")
    trace.thread(1, 100, 11, "main")
    trace.thread(1, 100, 12, "wörker")
    trace.image(1, 0, trace.kernel, r"\SystemRoot\system32\ntoskrnl.exe", hook=0x1403)
    trace.image(2, 100, APP, r"C:\work\app.exe")
    trace.image(2, 100, NTDLL, r"C:\Windows\System32\ntdll.dll")
    trace.switch(10, 0, 12)
    trace.switch(10, 0, 11, cpu=1)
    for ms in range(11, 30, 2):
        trace.sample(ms, 12, APP + 0x1000)
        trace.stack(ms, ms, 100, 12, APP + 0x1000, *start)
    trace.switch(30, 12, 0, reason=USER_REQUEST)
    trace.sample(31, 0, trace.kernel + 0x10)
    trace.switch(70, 0, 12)
    trace.stack(70, 70, 100, 12, trace.kernel + 0x20, NTDLL + 0x900, APP + 0x2000, *start)
    # Two samples in one system call share a user half, which comes later and as a key.
    for ms in 72, 74:
        trace.sample(ms, 12, trace.kernel + 0x30)
        trace.stack(ms, ms, 100, 12, trace.kernel + 0x30, trace.kernel + 0x40)
    trace.stack(75, 72, 100, 12, 0xABC0, hook=0x1826)
    trace.switch(80, 12, 0, state=READY)
    trace.brief(90, 0x1824, trace.pointers(0xABC0, NTDLL + 0x800, *start), 0)

    # Two DLLs take turns at one address.
    for ms, name in (40, "first"), (50, "second"):
        trace.image(ms, 100, PLUGIN, rf"C:\work\{name}.dll")
        trace.sample(ms + 1, 11, PLUGIN + 0x10, cpu=1)
        trace.stack(ms + 1, ms + 1, 100, 11, PLUGIN + 0x10, PLUGIN + 0x20, cpu=1)
        trace.image(ms + 2, 100, PLUGIN, rf"C:\work\{name}.dll", hook=0x1402)
    trace.ready(65, 11, 12, cpu=1)
    trace.switch(80, 11, 0, cpu=1)
    trace.cpus[0].sort(key=lambda e: struct.unpack_from("<Q", e, 8 if e[2] in (16, 17) else 16))
    return trace
