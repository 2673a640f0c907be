"""A result of each released format version opens whole, without the binaries that it names."""

import json
import shutil

import pytest

from harness import ROOT

RESULTS = sorted(path for path in (ROOT / "tests" / "results").iterdir() if path.is_dir())
BUNDLES = sorted((ROOT / "tests" / "results").glob("*.tb5"))


@pytest.mark.parametrize("stored", [*RESULTS, *BUNDLES], ids=lambda path: path.name)
def test_a_stored_result_reports_what_it_did_when_it_was_made(tine, stored):
    if stored.is_dir():
        shutil.copytree(stored, tine.folder / "r000hs")
    else:
        tine.run("import", stored)
    assert tine.run("export", "folded").stdout == stored.with_suffix(".folded").read_text()
    expected = json.loads(stored.with_suffix(".json").read_text())
    summary = tine.json("summary")
    assert {key: summary[key] for key in expected["summary"]} == expected["summary"]
    if "lines" in expected:
        lines = tine.rows("hotspots", "-group-by", "function,source-line")
        assert [[row["Function"], row["Source Line"], row["CPU Time"]] for row in lines] \
            == expected["lines"]
    for report, rows in expected.get("reports", {}).items():
        now = tine.rows(report)
        assert [{title: row[title] for title in rows[0]} for row in now] == rows


def test_the_present_version_is_among_them(tine):
    tine.collect("--", "true")
    versions = [json.loads((path / "manifest.json").read_text())["format_version"]
                for path in (tine.folder / "r000hs", *RESULTS)]
    assert versions[0] in versions[1:]


def test_every_analysis_is_among_them(tine):
    offered = tine.run("shell-words", "-word=collect", "-word=:").stdout.splitlines()
    stored = {json.loads((path / "manifest.json").read_text())["analysis"] for path in RESULTS}
    assert {line.split()[0] for line in offered} == stored
