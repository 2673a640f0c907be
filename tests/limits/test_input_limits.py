"""The limits in docs/interchange.md, docs/command-line.md and docs/gui-server.md."""

import contextlib
import gzip
import http.client
import os
import struct
import subprocess

import pytest

import test_gui_guards
from etl_files import APP, NTDLL, small_trace
from foreign_files import message, perf_records, record, small_perf_data, small_pprof, varint
from profiles import wait_for

MB = 1 << 20


def folded(depth):
    return b"f;" * (depth - 1) + b"f 1\n"


def deep_pprof(depth):
    return small_pprof() + message((2, message((1, b"\1" * depth), (2, b"\1\1"))))


def pprof_types(count):
    return (message((6, b""), (6, b"t")) + message((1, message((1, 1)))) * count
            + message((2, message((2, b"\1" * count)))))


def perf_events(count, form):
    """The first event has all the samples."""
    attr = small_perf_data("file")[104:104 + 128]
    if form == "pipe":
        return (b"PERFILE2" + struct.pack("<Q", 16) + record(64, attr) * count + perf_records())
    start = 104 + 144 * count
    head = struct.pack("<8Q32x", 104, 144, 104, start - 104, start, len(perf_records()), 0, 0)
    return b"PERFILE2" + head + (attr + bytes(16)) * count + perf_records()


def etl_buffer(size):
    header = struct.pack("<II32xH6xIH18x", size, 72, 0, 72, 0)
    return small_trace().bytes() + header + bytes(size - 72)


def etl_overlap(count):
    """Each buffer unpacks to 64 MB: an early event, and then a late one that keeps it open."""
    trace = small_trace()
    events = trace.system_event(100, 0x7777, b"") + trace.system_event(200, 0x7777, b"") + b"\xff"
    packed = b"".join(bytes(4) + events[at:at + 32] for at in (0, 32))
    packed += struct.pack("<IBHBBHI", 1 << 30, 0xFF, 7, 15, 255, 0, 64 * MB)
    header = struct.pack("<II32xH6xIH18x", MB // 4, 64 * MB, 0, 64 * MB, 0x40)
    return trace.bytes() + (header + packed).ljust(MB // 4, b"\0") * count


def gzipped(megabytes, more):
    """One stack among comments."""
    filler = b"# ".ljust(MB - 1) + b"\n"
    first = b"main 1\n# ".ljust(MB - 1) + b"\n"
    return gzip.compress(first) + gzip.compress(filler) * (megabytes - 1) + gzip.compress(more)


def case(name, make, status, words, *options, megabytes=512):
    return pytest.param(make, status, words, options, megabytes, id=name)


SAMPLES = ("-unit", "samples")


@pytest.mark.parametrize("make, status, words, options, megabytes", [
    case("folded depth", lambda: folded(MB), 0, "imported 1 sample"),
    case("folded depth + 1", lambda: folded(MB + 1), 1, "over 1048576 frames"),
    case("pprof depth", lambda: deep_pprof(MB), 0, "imported 5 samples"),
    case("pprof depth + 1", lambda: deep_pprof(MB + 1), 1, "over 1048576 frames"),
    case("pprof depth * 64", lambda: deep_pprof(64 * MB), 1, "over 1048576 frames"),
    case("pprof types", lambda: pprof_types(256), 0, "imported 256 samples"),
    case("pprof types + 1", lambda: pprof_types(257), 1, "to 256"),
    case("pprof types * 2^17", lambda: pprof_types(32 * MB), 1, "to 256"),
    case("perf events", lambda: perf_events(4096, "file"), 0, "imported 6 samples"),
    case("perf events + 1", lambda: perf_events(4097, "file"), 1, "over 4096 events"),
    case("piped perf events", lambda: perf_events(4096, "pipe"), 0, "imported 6 samples"),
    case("piped perf events + 1", lambda: perf_events(4097, "pipe"), 1, "over 4096 events"),
    case("etl buffer", lambda: etl_buffer(64 * MB), 0, "imported"),
    case("etl buffer + 8", lambda: etl_buffer(64 * MB + 8), 1, "over 64 MB"),
    case("etl overlap", lambda: etl_overlap(16), 0, "imported", megabytes=1536),
    case("etl overlap + 1", lambda: etl_overlap(17), 1, "over 1 GB", megabytes=1536),
    case("gzip", lambda: gzipped(2048, b""), 0, "imported 1 sample", megabytes=2560),
    case("gzip + 1", lambda: gzipped(2048, b"\n"), 1, "more than 2 GB", megabytes=2560),
    case("counts", lambda: b"f 1049576\n", 0, "imported 1049576 samples", *SAMPLES),
    case("counts + 2", lambda: b"f 1049578\n", 0, "imported 1 sample", *SAMPLES),
    case("most counts + 2", lambda: b"f 50000002".ljust(MB), 0, "imported 1 sample", *SAMPLES),
])
def test_import(tine, make, status, words, options, megabytes):
    (tine.folder / "input").write_bytes(make())
    tine.says(words, "import", "input", *options, status=status, megabytes=megabytes)


@pytest.mark.parametrize("count", [1024, 1025])
def test_inlined_functions_of_a_pprof_location(tine, count):
    location = message((1, 9), *[(4, message((1, 5000)))] * count)
    sample = message((1, 9), (2, b"\1\1"))
    (tine.folder / "input").write_bytes(small_pprof() + message((4, location), (2, sample)))
    tine.run("import", "input")
    assert ("main",) * 1024 in tine.stacks()
    summary = tine.run("report", "summary", "-format", "json").stdout
    assert ("over 1024 inlined functions" in summary) == (count > 1024)


@pytest.mark.parametrize("depth, is_cut", [(191, False), (192, True), (8000, True)])
def test_frames_of_an_etw_stack(tine, depth, is_cut):
    trace = small_trace()
    trace.sample(95, 12, APP + 0x1000)
    trace.stack(95, 95, 100, 12, *[APP + 0x1000] * (depth - 1), NTDLL + 0x100)
    (tine.folder / "input").write_bytes(trace.bytes())
    tine.run("import", "input")
    stack = max(tine.stacks(), key=len)
    assert len(stack) >= 191 and (stack[0] == "[truncated]") == is_cut


@pytest.mark.parametrize("size, words", [(4096 * MB, "cut off or malformed"),
                                         (4096 * MB + 1, "over 4 GB")])
def test_pipe(tine, size, words):
    """The header is bad, so that the import ends as soon as the input is read."""
    (tine.folder / "input").write_bytes(b"PERFILE2" + varint(104))
    os.truncate(tine.folder / "input", size)
    with subprocess.Popen(["cat", "input"], cwd=tine.folder, stdout=subprocess.PIPE) as cat:
        tine.says(words, "import", "-", stdin=cat.stdout, status=1, megabytes=4608)


@pytest.mark.parametrize("text, files, status, words", [
    ("-q " * (MB // 3) + " ", 1, 0, "tine"),
    ("-q " * (MB // 3) + "  ", 1, 1, "up to 1 MB"),
    ("-q " * (MB // 48), 64, 0, "tine"),
    ("", 65, 2, "over 64 option files"),
], ids=["size", "size + 1", "count", "count + 1"])
def test_option_files(tine, text, files, status, words):
    (tine.folder / "o").write_text(text)
    tine.says(words, "version", *["-option-file", "o"] * files, status=status)


@pytest.mark.parametrize("count, status, words", [(256, 0, "faults"), (257, 125, "at most 256")])
def test_events_in_a_list(tine, count, status, words):
    events = ",".join(f"faults:sa={1000 + i}" for i in range(count))
    tine.says(words, "collect-with", "runsa", "-knob", f"event-config={events}", "--", "true",
              status=status)


def test_an_endless_option_file(tine):
    tine.says("up to 1 MB", "version", "-option-file", "/dev/zero", status=1)


def test_requests_to_the_server(serve):
    test_gui_guards.test_a_request_has_a_size_limit(serve, None)


def test_the_server_holds_128_connections(serve):
    """Each has a thread, whose stack counts towards the cap."""
    gui = serve(megabytes=1536)

    def ask(connection):
        headers = {"Authorization": f"Bearer {gui.token}"}
        connection.request("GET", "/api/v1/project", headers=headers)
        return connection

    def is_answered(connection):
        response = connection.getresponse()
        return response.read() and response.status == 200

    with contextlib.ExitStack() as stack:
        *held, extra = (stack.enter_context(contextlib.closing(
            http.client.HTTPConnection("127.0.0.1", gui.port, timeout=60))) for _ in range(129))
        assert all(is_answered(ask(connection)) for connection in held)
        with pytest.raises(ConnectionError):
            is_answered(ask(extra))
        assert all(is_answered(ask(connection)) for connection in held)
    wait_for(lambda: is_serving(gui), "room for a connection")


def is_serving(gui):
    with contextlib.suppress(ConnectionError):
        return gui.get("project")


def test_the_server_runs_16_jobs_at_once(serve):
    gui = serve(megabytes=1024)
    job = {"kind": "collect", "analysis": "hotspots", "command": "sleep 60",
           "knobs": {"collector": "ptrace"}}
    for _ in range(16):
        gui.post("jobs", **job)
    assert "16 jobs are running" in str(gui.post("jobs", 422, **job))


def test_the_server_runs_1000_jobs_in_all(tine, serve):
    tine.run("import", "-", input="main 1\n")
    gui = serve()
    for _ in range(1000):
        gui.wait(gui.post("jobs", kind="finalize", result="r000hs"))
    assert "has run 1000 jobs" in str(gui.post("jobs", 422, kind="finalize", result="r000hs"))


@pytest.mark.parametrize("route, parameter, most", [
    ("bottom-up", "limit", 10000), ("timeline", "bins", 4096), ("timeline", "limit", 500),
    ("tracks", "limit", 100)])
def test_pages_of_the_server(tine, serve, route, parameter, most):
    (tine.folder / "input").write_bytes(small_trace().bytes())
    tine.run("import", "input")
    gui = serve()
    gui.view(route, **{parameter: most})
    assert str(most) in str(gui.view(route, status=400, **{parameter: most + 1}))
