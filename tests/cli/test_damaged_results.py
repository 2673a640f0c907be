"""A result with a bit flipped or its end cut off gives an error, a marked report, or the true one.

TINE_DAMAGE_ROUNDS sets how often each file is damaged, for a longer run by hand.
"""

import json
import os
import random
import shutil

import pytest

from harness import ROOT

RESULTS = sorted(path for path in (ROOT / "tests" / "results").iterdir() if path.is_dir())
ROUNDS = int(os.environ.get("TINE_DAMAGE_ROUNDS", 4))


def damaged(contents, chance):
    at = chance.randrange(len(contents))
    if chance.random() < 0.25:
        return contents[:at]
    return contents[:at] + bytes([contents[at] ^ 1 << chance.randrange(8)]) + contents[at + 1:]


def figures(value):
    """Every number but the result's size, with the keys that lead to it."""
    if isinstance(value, (dict, list)):
        items = value.items() if isinstance(value, dict) else enumerate(value)
        return {(key, *path): number for key, item in items if key != "result_bytes"
                for path, number in figures(item).items()}
    return {(): value} if isinstance(value, (int, float)) else {}


@pytest.mark.first_try
@pytest.mark.parametrize("stored", RESULTS, ids=lambda path: path.name)
def test_damage_never_changes_a_figure_silently(tine, stored):
    copy = tine.folder / "r000hs"
    shutil.copytree(stored, copy)
    whole = tine.run("report", "summary", "-format", "json")
    chance = random.Random(1)
    for file in sorted(path for path in stored.rglob("*") if path.is_file()):
        for number in range(ROUNDS):
            shutil.rmtree(copy)
            shutil.copytree(stored, copy)
            (copy / file.relative_to(stored)).write_bytes(damaged(file.read_bytes(), chance))
            done = tine.run("report", "summary", "-format", "json", status=None)
            case = f"{file.name}, round {number}: {done.stderr}"
            assert done.returncode in (0, 1), case
            if done.returncode:
                assert "error: " in done.stderr, case
            elif done.stderr == whole.stderr:
                assert figures(json.loads(done.stdout)) == figures(json.loads(whole.stdout)), case
