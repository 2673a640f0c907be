"""The limits that are quick to pass. tests/limits has the others."""

import pytest

import names
import pe_files
from made_results import made  # noqa: F401
from trace_files import INTERVALS, OBJECT, SAMPLES, append, block, chunk, columns, sealed, zstd


def result_with(tine, chunks):
    tine.run("import", "-", input="main 1\n")
    append(tine.folder / "r000hs", chunks)


@pytest.mark.parametrize("kind, width, limit", [(SAMPLES, 7, 1 << 29), (INTERVALS, 13, 1 << 27)])
def test_a_trace_is_refused_before_it_fills_the_memory(fast_tine, kind, width, limit):
    result_with(fast_tine, columns(kind, 1 << 16, width) * (limit >> 16) + columns(kind, 1, width))
    done = fast_tine.run("report", "hotspots", status=1, wrapper=("prlimit", f"--data={1 << 30}"))
    assert f"past the limit of {limit}" in done.stderr and "shorter time" in done.stderr


@pytest.mark.parametrize("last_address", [0, 8])
def test_wait_objects_that_were_not_told_apart_are_noted(fast_tine, last_address):
    def futex(address):
        return bytes([1, 0, address, 0, 0, 0])

    result_with(fast_tine, sealed(zstd(block(OBJECT, futex(4)) * (1 << 20)))
                + chunk(OBJECT, futex(last_address)))
    said = fast_tine.run("report", "hotspots").stderr
    assert ("over 1048576 objects" in said) == (not last_address)


def write_deep_chain(folder):
    """Function fN is on line N, and has a store of its own if it is one of the innermost."""
    source = [f"static inline __attribute__((always_inline)) void f{i}(volatile int *p) "
              f"{{ {f'*p = {i};' if i < 6 else ''} {f'f{i - 1}(p);' if i > 1 else ''} }}"
              for i in range(1, 1027)]
    (folder / "deep.c").write_text("\n".join([*source, "void work(int *p) { f1026(p); }\n"]))


def test_an_inline_chain_that_is_cut_is_marked(tine, folder):
    write_deep_chain(folder)
    names.run("clang", "-O1", "-g", "-shared", "deep.c", "-o", "deep.so", cwd=folder)
    found = names.named(tine, folder / "deep.so", names.instructions(folder / "deep.so", "work"))
    chains = {chain[0].line: [(frame.name, frame.line) for frame in chain]
              for chain in found.values()}
    callers = [*((f"f{i}", i) for i in range(5, 1027)), ("work", 1027)]
    assert chains[4] == [("f4", 4), *callers] and len(chains[4]) == 1024
    for line in 1, 2, 3:
        assert chains[line] == [("[Deeper inlined functions]", line), *callers]


def test_an_inline_chain_of_a_pdb_that_is_cut_is_marked(tine, folder, made):  # noqa: F811
    write_deep_chain(folder)
    names.run("clang", f"--target={pe_files.TRIPLES['x64']}", "-O1", "-g", "-gcodeview", "-c",
              "deep.c", "-o", "deep.obj", cwd=folder)
    names.run("lld-link", "/dll", "/noentry", "/nodefaultlib", "/debug", "/export:work", "deep.obj",
              cwd=folder)
    stores = range(0x1000, 0x1000 + 5 * 6, 6)  # Of f5 to f1, each in six bytes.
    found = pe_files.named(tine, made, pe_files.Binary(folder / "deep.dll"), stores)
    callers = [*(f"f{i}" for i in range(5, 1027)), "work"]
    assert [[frame.name for frame in found[rva]] for rva in stores] == [
        callers, ["f4", *callers], *[["[Deeper inlined functions]", *callers]] * 3]
