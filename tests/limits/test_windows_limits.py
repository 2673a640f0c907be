"""The limits of tine.exe, under Wine: docs/windows.md and docs/windows-symbols.md."""

import resource

import pytest

from test_pdb_search import Result
from test_symbol_limits import GB, MB, dll, made, serving, writer
from test_target_limits import unwrapped
from wine import WineTine, build_windows, wine_home

# flake8: noqa: F401, F811


class CappedWineTine(WineTine):
    """Wine reserves gigabytes of addresses, so the cap is on those that can be written."""

    def start(self, *arguments, **options):
        return super().start(*arguments, preexec_fn=set_caps, **options)


def set_caps():
    resource.setrlimit(resource.RLIMIT_DATA, (GB, GB))
    resource.setrlimit(resource.RLIMIT_CPU, (30, 30))


@pytest.fixture
def exe(wine_home, tine):
    return CappedWineTine(wine_home, tine.folder)


@pytest.mark.parametrize("depth, room, reason", [
    (65500, 16, ""), (65600, 16, "over the limit on frames"),
    (15, MB, ""), (17, MB, "over the limit on a stack's size")])
def test_a_stack(exe, tine, depth, room, reason):
    build_windows("windows/deep.c", tine.folder / "deep.exe", f"-Wl,--stack,{32 * MB}")
    done = exe.collect("-knob", "sampling-interval=50", "--", "deep.exe", depth, room)
    assert done.stdout.strip() == "returned"
    stacks = tine.stacks()
    stack = max(stacks, key=stacks.get)
    assert (stack[0] == "[truncated]") == bool(reason)
    assert stack.count("descend") == min(depth, 65536, 16 * MB // room)
    assert reason in unwrapped(done.stderr.replace("|", "")) and "ptrace" not in done.stderr


def test_a_download(exe, made, dll):
    fetching = Result(exe, made, dll)
    fetching.dir = fetching.dir.name
    with serving(4 * GB + 1, True) as url:
        row = fetching.finalize("-search-dir", f"srv*cache*{url}")
    assert f"debug: too large: {url}" in row["Searched"] and "over 4 GB" in row["Remedy"]
