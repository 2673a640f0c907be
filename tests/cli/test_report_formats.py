"""Text, CSV, JSON and HTML carry any name intact or visibly escaped."""

import csv
import fcntl
import html.parser
import io
import json
import os
import pty
import re
import struct
import termios
import unicodedata

import pytest

from harness import Tine
from made_results import frame, made  # noqa: F401

LONG = "n" * 10_000
TEMPLATE = "app::table<std::basic_string<char, std::char_traits<char> >, std::vector<long> >::find"
# Each name, and how reports show it.
ODD = {
    'say "a, b"': 'say "a, b"',
    "two\nlines\r": "two\\x0Alines\\x0D",
    "\x1b[31mred\t": "\\x1B[31mred\\x09",
    b"latin\xad\xff": "latin\\xAD\\xFF",
    "back\\slash": "back\\slash",
    "<script>&": "<script>&",
    "漢字の関数" * 8: "漢字の関数" * 8,
    TEMPLATE: TEMPLATE,
    LONG: LONG,
}
REPORTS = [
    ["hotspots"],
    ["hotspots", "-group-by", "container,process,thread,module,source-file,callstack"],
    ["callstacks"],
    ["top-down"],
    ["callees", "-function", "main"],
    ["gprof-cc"],
    ["summary", "-limit", "20"],
    ["hotspots", "-r", "r000hs", "-r", "r000hs"],
]
each_report = pytest.mark.parametrize("report", REPORTS, ids=" ".join)


@pytest.fixture
def odd(made):  # noqa: F811
    result = made()
    for number, name in enumerate(ODD, 1):
        where = {"thread": (number, name), "process": (number, name, name)}
        result.samples(number, ["main", frame(name, name, name, 1)], **where)
    return result.finish()


def text_of(value):
    if isinstance(value, dict):
        return text_of(list(value.values()))
    return "\n".join(map(text_of, value)) if isinstance(value, list) else str(value)


class Page(html.parser.HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


@each_report
def test_odd_names_come_through(tine, odd, report):
    def output(name):
        raw = tine.run("report", *report, "-format", name, encoding=None).stdout
        assert not re.search(rb"[\0-\x09\x0b-\x1f]", raw)
        return raw.decode()

    records = list(csv.reader(io.StringIO(output("csv")), strict=True))
    assert report[0] == "summary" or {len(record) for record in records} == {len(records[0])}
    page = Page(output("html"))
    assert "script" not in page.tags
    for text in (output("text"), text_of(records), text_of(json.loads(output("json"))), page.text):
        assert [shown for shown in ODD.values() if shown not in text] == []


def cells(line):
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in line)


@each_report
def test_text_fits_its_width(tine, odd, report):
    for width in (60, 80, 132):
        text = tine.run("report", *report, "-report-width", width).stdout
        assert max(map(cells, text.splitlines())) <= width


def test_a_terminal_sets_the_width_and_columns_line_up(tine, odd):
    controller, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
    tine.run("report", "hotspots", stdout=terminal)
    os.close(terminal)
    text = b""
    while text.count(b"\n") < len(ODD) + 2:
        text += os.read(controller, 4096)
    os.close(controller)
    lines = text.decode().splitlines()
    assert max(map(cells, lines)) <= 80
    assert len({cells(line[: re.search(r"0\.00\ds", line).start()]) for line in lines[2:]}) == 1
    assert any(line.startswith("app::table<...>::find ") for line in lines)


def test_an_escaped_name_can_be_pasted_into_a_filter(tine, odd):
    for shown in list(ODD.values())[:4]:
        rows = tine.rows("hotspots", "-filter", f"function={shown}")
        assert [row["Function"] for row in rows] == [shown]


@pytest.mark.parametrize("report", ["hotspots", "top-down", "callstacks", "gprof-cc", "summary"])
def test_no_csv_field_starts_a_formula(tine, made, report):  # noqa: F811
    result = made()
    for name in ("=1+1", "+1", "-[Class method]", "@SUM(A1)", "  =2", "\t=3"):
        result.samples(1, [frame(name, name, name)] * 2)
    result.finish()
    text = tine.run("report", report, "-format", "csv").stdout
    fields = [field.lstrip() for record in csv.reader(io.StringIO(text)) for field in record]
    assert "'=1+1" in fields
    assert not [field for field in fields if field.startswith(("=", "+", "-", "@", "\t"))]


@pytest.mark.parametrize("name, character", [("semicolon", ";"), ("tab", "\t"), (".", ".")])
def test_delimiters(tine, odd, name, character):
    text = tine.run("report", "hotspots", "-csv-delimiter", name).stdout
    assert list(csv.DictReader(io.StringIO(text), delimiter=character)) == tine.rows("hotspots")


def test_crlf_and_output_to_a_file(tine, odd):
    done = tine.run("report", "hotspots", "-format=csv", "-report-knob=crlf=true", "-report-out=f")
    written = (tine.folder / "f").read_bytes()
    assert done.stdout == "" and written.count(b"\r\n") == written.count(b"\n") == len(ODD) + 1
    failed = tine.run("report", "hotspots", "-report-output", "/dev/full", status=1)
    assert "cannot write /dev/full" in failed.stderr


def test_as_vtune_the_flame_graph_scripts_get_their_layout(tine, made):  # noqa: F811
    made().samples(250, ["main", "pair<a, b>::swap"]).finish()
    (tine.folder / "vtune").symlink_to(tine.program)
    vtune = Tine(tine.folder / "vtune", tine.folder)
    options = ["-column=CPU Time:Self,Module", "-filter", "Function Stack", "-format", "csv"]
    done = vtune.run("-R", "top-down", "-call-stack-mode=all", *options, "-csv-delimiter=comma")
    assert done.stdout.splitlines() == [
        "Function Stack,CPU Time:Self,Module",
        "Total,0.0,[Unknown]",
        " main,0.0,app",
        '  "pair<a, b>::swap",0.250000,app',
    ]
    assert vtune.run("-R", "hotspots", "-format", "csv").stdout.startswith("Function\tCPU Time\t")
    assert tine.rows("top-down")[2]["Function Stack"] == "  pair<a, b>::swap"
