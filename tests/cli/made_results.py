"""Makes results whose every sample the test chose, through tests/workloads/write_trace.c."""

import json
import subprocess

import pytest

from harness import ROOT

MS = 1_000_000
FILE, KERNEL, DYNAMIC, NAMED = 1, 3, 4, 5
EXACT, STITCHED, NOT_COLLECTED, NO_RULE, TOO_LARGE, UNSTABLE = range(6)
UNFINISHED, EXITED, SIGNALED = range(3)
HAS_CPU, KERNEL_SAMPLED, HAS_COLLECTOR = 1, 2, 4
LIBC = "/usr/lib/libc.so.6"


def encoded(value):
    if isinstance(value, int):
        return str(value)
    return "x" + (value if isinstance(value, bytes) else value.encode()).hex()


def frame(name, module=None, file="", line=0, offset=None):
    """An empty name is unnamed code. Without a module, the frame is in the program."""
    return name, module, file, line, offset


class Made:
    """A result in the making. Samples follow one another in time."""

    def __init__(self, writer, path, program="/opt/app", build_id="1", event=("cpu-clock", 0)):
        self.writer, self.path, self.program, self.build_id = writer, path, program, build_id
        self.lines, self.ids, self.now, self.sampled = [], {}, 0, 0
        self.main_event = event
        self.intern("e", *event, MS)
        for number in range(4):
            self.add("c", number, number % 2, number // 2)

    def add(self, letter, *fields):
        self.lines.append(" ".join([letter, *map(encoded, fields)]) + "\n")

    def intern(self, letter, *fields):
        known = self.ids.setdefault(letter, {})
        if fields not in known:
            known[fields] = len(known) + 1
            self.add(letter, *fields)
        return known[fields]

    def frame_id(self, described):
        described = described if isinstance(described, tuple) else frame(described)
        name, path, file, line, offset = described
        kind = {"vmlinux": KERNEL, "//anon": DYNAMIC}.get(path, NAMED)
        module = self.intern("m", kind, path or self.program, "" if path else self.build_id)
        offsets = self.ids.setdefault("offsets", {})
        offset = offset or offsets.setdefault(described, 0x1000 + 16 * len(offsets))
        return self.intern("f", module, offset, name, file, line)

    def samples(self, count, stack, thread=(100, "app"), process=(100, "app", ""), **more):
        """`stack` is outermost first: frames, or names joined by semicolons."""
        frames = [self.frame_id(f) for f in (stack.split(";") if isinstance(stack, str) else stack)]
        thread_id = self.intern("t", thread[0], self.intern("p", *process), thread[1])
        event = self.intern("e", *more.get("event", self.main_event), MS)
        weight, cpu = more.get("weight", MS), more.get("cpu", 0)
        quality = more.get("quality", EXACT)
        fields = (count, self.now, weight, thread_id, event, cpu, quality, len(frames))
        self.add("s", *fields, *reversed(frames))
        self.now += count * weight
        self.sampled += count * weight if event == 1 else 0
        return self

    def start(self):
        """Returns the writer, still running, once all so far is on disk."""
        self.path.mkdir()
        manifest = {
            "format_version": 1,
            "analysis": "hotspots",
            "command": [self.program, "an argument"],
            "collector": "perf",
            "collector_reason": "it was allowed",
        }
        (self.path / "manifest.json").write_text(json.dumps(manifest))
        process = subprocess.Popen(
            [self.writer, self.path], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        process.stdin.write("".join(self.lines) + "w\n")
        process.stdin.flush()
        assert process.stdout.readline() == "flushed\n"
        return process

    def finish(self, system=0, elapsed=None, paused=0, flags=0, ending=EXITED, status=0, user=None):
        """`system` is CPU time in the kernel that no sample covers."""
        user = self.sampled if user is None else user
        elapsed = user + system + paused if elapsed is None else elapsed
        flags |= HAS_CPU | HAS_COLLECTOR
        self.add("z", elapsed, paused, user, system, 7 * MS, flags, ending, status)
        with self.start() as process:
            process.communicate()
        assert process.returncode == 0
        return self.path


@pytest.fixture
def made(build, folder):
    """made() starts the next result in the test's folder."""
    libraries = [ROOT / f"build/release/src/{name}/libtine_{name}.a" for name in ("trace", "base")]
    writer = build("write_trace.c", f"-I{ROOT / 'src'}", *libraries, "-lzstd", "-lz", "-lm")
    numbers = iter(range(1000))
    return lambda **options: Made(writer, folder / f"r{next(numbers):03}hs", **options)


def milliseconds(rows, *keys, column="CPU Time"):
    """{key or tuple of keys: milliseconds}"""
    found = {}
    for row in rows:
        key = row[keys[0]] if len(keys) == 1 else tuple(row[key] for key in keys)
        assert key not in found
        found[key] = round(float(row[column]) * 1000, 6)
    return found
