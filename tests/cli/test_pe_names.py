"""The names, lines and inlined calls of Windows binaries, against LLVM's tools."""

import bisect
import functools
import re
import struct

import pytest

import names
import pdb_edit
import pe_files
from made_results import made  # noqa: F401
from pdb_edit import Pdb
from pe_files import Binary, build_dll, build_program, msvc_file


@pytest.fixture
def named(tine, made):  # noqa: F811
    return functools.partial(pe_files.named, tine, made)


@pytest.fixture(scope="module")
def built(stage):
    return {name: build_dll(stage / f"shapes-{name}", name) for name in pe_files.TRIPLES}


@pytest.fixture(params=pe_files.TRIPLES)
def dll(request, built, folder):
    return built[request.param].copy(folder)


def start_of(binary, name):
    return next(start for start, _, own in binary.procedures if own == name)


def plain(signature):
    """Without what tine leaves out of Microsoft's way of writing a function, and without blanks."""
    signature = re.sub(r"\b(struct|class|enum|union|__cdecl|__thiscall)\b|\(void(?=\))",
                       lambda word: "(" if word[0] == "(void" else "", signature)
    return re.sub(r"(::~?Grid)<long,8>", r"\1", signature.replace(" ", ""))


def assert_agrees_with_pdbutil(binary, found):
    rows = sorted(binary.lines)
    starts = [procedure.rva for procedure in binary.procedures]
    for start, size, name in binary.procedures:
        if starts.count(start) > 1:  # The linker folded identical functions.
            assert found[start][-1].name in {p.name for p in binary.procedures if p.rva == start}
            continue
        for rva in range(start, start + size):
            *inner, outer = found[rva]
            assert outer.name == name, hex(rva)
            row = rows[bisect.bisect(rows, rva) - 1]
            file, line = binary.lines[row]
            assert outer[2:] == (file or outer.file, line) or row < start, hex(rva)
            if binary.inlined[rva] is None:
                continue
            assert len(inner) == len(binary.inlined[rva]), hex(rva)
            for frame, (short_name, line) in zip(inner, binary.inlined[rva]):
                assert short_name.rstrip(".") in frame.name and frame.line == line, hex(rva)


def assert_agrees_with_symbolizer(binary, found):
    starts = {procedure.rva for procedure in binary.procedures}
    for rva, theirs in binary.symbolize(sorted(found)).items():
        assert len(found[rva]) == len(theirs), hex(rva)
        for frame, (name, file, line) in zip(found[rva], theirs):
            assert plain(name) in (plain(frame.name), plain(frame.full_name)), hex(rva)
            # A function with no prologue has two rows at its start, and it takes the empty one.
            assert frame.file == file and (frame.line == line or rva in starts), hex(rva)


def test_a_dll_for_microsofts_abi(dll, named):
    found = named(dll, dll.code())
    assert max(map(len, found.values())) == 3
    assert_agrees_with_symbolizer(dll, found)
    assert_agrees_with_pdbutil(dll, found)


def test_a_program_that_mixes_a_pdb_with_its_runtimes_dwarf(named, folder):
    program = build_program(folder, "-g", "-gcodeview")
    runtime = next(rva for rva, own in program.publics.items()
                   if "_pei386_runtime_relocator" in own)
    found = named(program, [runtime, *program.code()])
    (frame,) = found.pop(runtime)
    assert frame.name == "_pei386_runtime_relocator" and frame.file.endswith("pseudo-reloc.c")
    assert_agrees_with_symbolizer(program, found)
    assert_agrees_with_pdbutil(program, found)


def test_dwarf_from_mingws_gcc(tine, named, folder):
    program = build_program(folder, "-g", compiler="gcc")
    labels = {rva: name for name in ("main", "work_here", "work_elsewhere")
              for rva in program.instructions(f"--disassemble-symbols={name}")}
    found = named(program, list(labels))
    assert max(map(len, found.values())) == 3
    for rva, theirs in program.symbolize(sorted(found)).items():
        assert [(f.name, f.file, f.line) for f in found[rva]] == theirs, hex(rva)
    assert tine.rows("symbols")[0]["Status"] == "ok"

    names.run(f"{pe_files.MINGW}-strip", "--strip-debug", "--preserve-dates", program.path)
    found = named(Binary(program.path), list(found))
    assert {rva: chain[0].name for rva, chain in found.items()} == labels
    assert tine.rows("symbols")[0]["Status"] == "no line table"


def test_a_program_from_microsofts_compiler(named):
    program = Binary(msvc_file("python.exe"))
    found = named(program, program.code())
    assert sum(len(chain) > 1 for chain in found.values()) > 300
    assert_agrees_with_pdbutil(program, found)
    # It misses most of this compiler's inline sites, so only the outermost frame is compared.
    starts = {procedure.rva for procedure in program.procedures}
    agree = [found[rva][-1][2:] == theirs[-1][1:]
             for rva, theirs in program.symbolize(sorted(set(found) - starts)).items()]
    assert all(agree)


def test_a_dll_that_microsofts_compiler_optimised_by_profile(tine, made):  # noqa: F811
    """No tool of LLVM's decodes these inline sites, so the code and the sources are the judges."""
    dll = Binary(msvc_file("python314.dll"))
    starts = set(dll.instructions(f"--stop-address={dll.base + 0x5000}"))
    result = pe_files.record(made(), dll, range(0x1000, 0x5000))
    tine.run("finalize", "-r", result, "-source-search-dir", msvc_file("include"))
    found = pe_files.chains(tine, result, dll.base)
    changes = {rva for rva in range(0x1001, 0x5000)
               if found[rva] != found[rva - 1] and len(found[rva]) > 1}
    assert len(changes) > 300 and changes <= starts
    # Each header that the package ships has the checksum that the compiler took.
    view = tine.run("report", "hotspots", "-source-object", "function=Py_DECREF")
    assert "_Py_Dealloc(op);" in view.stdout and "changed" not in view.stderr
    header = msvc_file("include/refcount.h").read_text().splitlines()
    calls = {(inner.name, outer.line) for chain in found.values()
             for inner, outer in zip(chain, chain[1:]) if outer.file.endswith("\\refcount.h")}
    assert calls and all(name in header[line - 1] for name, line in calls)


def test_code_that_was_moved_out_of_its_function(dll, named):
    start, spare = start_of(dll, "run"), start_of(dll, "shapes::apply") - 2
    offsets = [rva - dll.sections[0] for rva in (spare, start)]
    Pdb(dll.pdb).add_symbol(0, 0x1132, struct.pack("<6IHH", 0, 0, 2, 0, *offsets, 1, 1)).write()
    assert named(dll, [spare])[spare][0].name == "run.cold"


def test_a_trampoline_is_named_for_where_it_leads(dll, named):
    start, spare = start_of(dll, "run"), start_of(dll, "shapes::apply") - 2
    offsets = [rva - dll.sections[0] for rva in (spare, start)]
    Pdb(dll.pdb).add_symbol(0, 0x112C, struct.pack("<HHIIHH", 0, 2, *offsets, 1, 1)).write()
    assert named(dll, [spare])[spare][0].name == "run@thunk"


def test_jump_tables_and_imports_are_thunks_without_a_pdb(named, folder):
    (folder / "table.s").write_text(
        "table: .byte 0xe9; .long one - . - 4; .byte 0xe9; .long two - . - 4\n"
        ".globl first, second; .set first, table; .set second, table + 5\n"
        ".p2align 4, 0xcc; one: call Sleep; ret; .p2align 4, 0xcc; two: xor %eax, %eax; ret\n")
    names.run(f"{pe_files.MINGW}-gcc", "-shared", "-nostartfiles", "-s", "-Wl,-e,0", "table.s",
              "-o", "table.dll", cwd=folder)
    dll = Binary(folder / "table.dll")
    jump = re.search(r"(\w+):\s+ff 25", names.run("llvm-objdump", "-d", dll.path))[1]
    expected = {0x1000: "first@thunk", 0x1005: "second@thunk", 0x1015: "first", 0x1022: "second",
                int(jump, 16) - dll.base: "Sleep@thunk"}
    assert {rva: chain[0].name for rva, chain in named(dll, list(expected)).items()} == expected


def test_public_symbols_alone_are_demangled_and_bounded(tine, dll, named):
    procedures = dll.procedures
    Pdb(dll.pdb).strip().write(block=1024)
    found = named(dll, [rva for start, size, _ in procedures for rva in (start, start + size - 1)])
    for start, size, name in procedures:
        (first,), (last,) = found[start], found[start + size - 1]
        assert first == last and not first.line
        if start not in dll.publics:
            assert first.name in (f"func@{dll.base + start:#x}", "[shapes.dll]")
        elif dll.publics[start][0].startswith("?"):
            theirs = names.run("llvm-undname", "--no-access-specifier", "--no-return-type",
                               dll.publics[start][0]).splitlines()[1]
            assert plain(first.full_name) == plain(theirs)
        else:
            assert first.name == name
    assert tine.rows("symbols")[0]["Status"] == "publics only"


def test_exports_and_unwind_tables_without_a_pdb(built, named, folder):
    dll = built["x64"].copy(folder, with_pdb=False)
    result = {start: start + size - 1 for start, size, _ in built["x64"].procedures}
    run, other, leaf = (start_of(built["x64"], n) for n in ("run", "by_fastcall", "shapes::apply"))
    found = named(dll, [result[run], result[other], leaf])
    assert found[result[run]][0].name == "run"
    assert found[result[other]][0].name == f"func@{dll.base + other:#x}"
    assert found[leaf][0].name == f"func@{dll.base + leaf:#x}"


def test_an_old_pdb_of_a_rearranged_binary(built, named, folder):
    """Small blocks, FPO records, an address map and public symbols, as Windows' own have."""
    dll = built["x86"].copy(folder)
    code, procedures = dll.code(), dll.procedures
    before = named(dll, code)
    first, cut, end = dll.sections[0], start_of(dll, "run") + 20, code[-1] + 1
    moves = [(first, first + end - cut, cut - first), (cut, first, end - cut)]
    moved = {rva: rva + (end - cut if rva < cut else first - cut) for rva in code}
    Pdb(dll.pdb).rearrange(moves).write(block=1024)
    after = named(dll, list(moved.values()))
    assert all(after[moved[rva]] == before[rva] for rva in code)

    records = b"".join(struct.pack("<IIIHH", start, size, 0, 0, 0) for start, size, _ in procedures)
    old = Pdb(dll.pdb).strip().set_optional(pdb_edit.FRAME_DATA, b"")
    old.set_optional(pdb_edit.FPO, records).write(block=1024)
    dll.path.unlink()
    result = named(dll, [moved[cut - 1], moved[cut], moved[start_of(built["x86"], "hidden") + 9]],
                   base=0)
    assert [chain[0].name[:5] for _, chain in sorted(result.items())] == ["run", "func@", "run"]
