"""The limit on the code whose loops a result stores: docs/{source-view,hpc}.md."""

import platform

import pytest

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="it writes x86-64 code")
LIMIT = 256 << 10
LOOPS = "hotspots", "-loop-mode", "loop-only"


def function(name, size):
    """A loop, padded to `size` bytes."""
    return (f".globl {name}; .type {name}, @function; {name}: .cfi_startproc\n"
            f"mov $200000000, %ecx; 1: dec %ecx; jnz 1b; ret\n"
            f".org {name} + {size}, 0xcc; .cfi_endproc; .size {name}, {size}\n")


def profile(tine, build, size):
    """Two functions of a library share `size`, and a third never runs. Returns the library."""
    (tine.folder / "lib.s").write_text(function("one", LIMIT // 2) + function("idle", LIMIT)
                                       + function("two", size - LIMIT // 2))
    library = build("lib.s", "-shared", "-nostdlib", "-Wa,--noexecstack").rename(
        tine.folder / "libloops.so")
    (tine.folder / "app.c").write_text("void one(void), two(void); int main() { one(); two(); }")
    tine.collect("--", build("app.c", library))
    return library


def report(tine, *arguments):
    """How many of the library's two loops it shows, and its notices."""
    done = tine.run("report", *arguments)
    return sum(f" in {name}]" in done.stdout for name in ("one", "two")), done.stderr


@pytest.mark.parametrize("size, is_past", [(LIMIT, False), (LIMIT + 1, True)])
def test_stored_loops(tine, build, size, is_past):
    library = profile(tine, build, size)
    assert report(tine, *LOOPS) == (2, "")
    library.unlink()
    for what, arguments in ("loops", LOOPS), ("instructions", ["vectorization"]):
        shown, said = report(tine, *arguments)
        assert shown == (0 if is_past else 2)
        assert (f"its {what} are not shown" in said) == ("libloops.so" in said) == is_past
    assert {"one", "two"} <= {row["Function"] for row in tine.rows("hotspots")}


def test_an_archive_keeps_loops_that_are_not_stored(tine, build):
    library = profile(tine, build, LIMIT + 1)
    tine.run("archive")
    library.unlink()
    assert report(tine, *LOOPS) == (2, "")
