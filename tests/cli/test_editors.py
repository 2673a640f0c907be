"""Hot lines as diagnostics, by the commands in the editors' own files."""

import json
import re
import shutil
from xml.etree import ElementTree

import pytest

from harness import ROOT, Tine, WORKLOADS, emptied

TASKS = {task["label"]: task
         for task in json.loads((ROOT / "editors" / "tasks.json").read_text())["tasks"]}
SETTINGS = ElementTree.parse(ROOT / "editors" / "tine.vssettings")
TOOLS = {tool.findtext("Title"): tool.findtext("Arguments").split()
         for tool in SETTINGS.iter("UserCreatedTool")}
GCC = TASKS["tine: hot lines"]["problemMatcher"]["pattern"]["regexp"]
MSVC = r"^(.+)\((\d+)\): warning [A-Z]+\d+: (.*)$"
TEXT = (WORKLOADS / "hot_lines.c").read_text().splitlines()


def line_of(marker):
    return next(number for number, line in enumerate(TEXT, 1) if line.endswith(marker))


def diagnostics(pattern, output):
    return [re.match(pattern, line).groups() for line in output.splitlines()]


@pytest.fixture(scope="module")
def profiled(sanitized_program, stage, build):
    folder = emptied(stage / "my editor (v2)")
    source = shutil.copy(WORKLOADS / "hot_lines.c", folder)
    tine = Tine(sanitized_program, folder)
    assert TASKS["tine: collect"]["args"][:-1] == TOOLS["tine: collect"][:-1]
    tine.run(*TOOLS["tine: collect"][:-1], build(source))
    return tine


@pytest.mark.parametrize("pattern, command", [(GCC, TASKS["tine: hot lines"]["args"]),
                                              (MSVC, TOOLS["tine: hot lines"])])
def test_the_editors_get_the_hot_lines(profiled, pattern, command):
    found = diagnostics(pattern, profiled.run(*command).stdout)
    assert {path for path, _, _ in found} == {str(profiled.folder / "hot_lines.c")}
    messages = {int(line): message for _, line, message in found[:2]}
    own = next(row for row in profiled.rows("hotspots", "-group-by", "source-line")
               if (row["Source File"], row["Source Line"]) == ("hot_lines.c", str(line_of("own"))))
    seconds = re.fullmatch(r"[\d.]+% of CPU Time \(([\d.]+)s\) in main.*", messages[line_of("own")])
    assert float(seconds[1]) == pytest.approx(float(own["CPU Time"]), abs=0.02)
    assert "s in library code such as " in messages[line_of("library")]


def test_options_choose_the_lines(profiled):
    assert len(profiled.run("report", "-format", "gcc", "-limit", 1).stdout.splitlines()) == 1
    output = profiled.run("report", "-format", "gcc", "-filter", "module=libc.so.6").stdout
    assert int(diagnostics(GCC, output)[0][1]) == line_of("library")


@pytest.mark.parametrize("command", [["report", "summary"], ["compare", "r000hs", "r000hs"],
                                     ["report", "hotspots", "-group-by", "thread"]])
def test_what_has_no_lines_is_refused(profiled, command):
    assert "msvc" in profiled.run(*command, "-format", "msvc", status=2).stderr
