"""What the tests of the two memory analyses share."""

import shutil

import pytest

from harness import ROOT


@pytest.fixture
def heap_tine(tine, folder):
    """tine with the heap agent beside it."""
    (folder / "agents").mkdir()
    shutil.copy(ROOT / "build" / "sanitize" / "agents" / "libtine_heap.so", folder / "agents")
    (folder / "tine").hardlink_to(tine.program)
    tine.program = folder / "tine"
    return tine


def findings(summary):
    return {finding["id"]: finding for finding in summary["findings"]}
