"""Builds Windows binaries, samples them at chosen addresses, and asks LLVM's tools about them."""

import collections
import functools
import re
import shutil
import struct
from pathlib import Path

import pytest

import names
from harness import ROOT, WORKLOADS
from names import run

MINGW = "x86_64-w64-mingw32"
TRIPLES = {"x64": "x86_64-pc-windows-msvc", "x86": "i686-pc-windows-msvc"}
PDB_PATH = "C:\\build\\Release\\shapes.pdb"
Procedure = collections.namedtuple("Procedure", "rva size name")
PROCEDURE = r"S_[LG]PROC32\S* \[size = \d+\] `(.*)`\n.*addr = (\d+):(\d+), code size = (\d+)"


def site_lines(record):
    """Yields (offset, lines from the function's first) for each byte of an inline site."""
    step, start, its_step = 0, None, 0
    for row in record.splitlines()[2:]:
        line, code, end = (re.search(pattern, row) for pattern in
                           (r"line (-?\d+)", r"code (0x\w+)", r"code end (0x\w+)"))
        step = int(line[1]) if line else step
        for mark in filter(None, (code, end)):
            offset = int(mark[1], 16)
            yield from ((at, its_step) for at in range(offset if start is None else start, offset))
            start, its_step = offset if mark is code else None, step


class Binary:
    """A PE file, as llvm-readobj describes it."""

    def __init__(self, path):
        self.path, self.pdb = Path(path), Path(path).with_suffix(".pdb")
        text = run("llvm-readobj", "--file-headers", "--coff-debug-directory", "--sections", path)

        def field(pattern, default="0"):
            return (re.findall(pattern, text) or [default])[0]

        self.base = int(field(r"ImageBase: (\w+)"), 16)
        self.size = int(field(r"SizeOfImage: (\d+)"))
        self.timestamp = int(field(r"TimeDateStamp: .*\((\w+)\)"), 16)
        self.guid = bytes.fromhex(field(r"PDBGUID: \((.*)\)", "00" * 16))
        self.age = int(field(r"PDBAge: (\d+)"))
        self.pdb_path = field(r"PDBFileName: (.*)", "")
        self.is_x86 = "Arch: i386" in text
        self.sections = [int(rva, 16) for rva in re.findall(r"VirtualAddress: (\w+)", text)]

    @property
    def pdb_key(self):
        guid = re.search(r"GUID: \{(.*)\}", run("llvm-pdbutil", "dump", "--summary", self.pdb))[1]
        return f"{guid.replace('-', '')}{self.age:X}"

    def rva(self, section, offset):
        return self.sections[int(section) - 1] + int(offset)

    def copy(self, folder, with_pdb=True):
        folder.mkdir(parents=True, exist_ok=True)
        if with_pdb:
            shutil.copy(self.pdb, folder)
        return Binary(shutil.copy(self.path, folder))

    def dump(self, option):
        return run("llvm-pdbutil", "dump", option, self.pdb)

    @functools.cached_property
    def procedures(self):
        found = re.findall(PROCEDURE, self.dump("--symbols"))
        return sorted({Procedure(self.rva(section, offset), int(size), name)
                       for name, section, offset, size in found if int(section)})

    @functools.cached_property
    def inlined(self):
        """{RVA: [(function, line), innermost first]}. llvm-pdbutil cuts names at 32 letters, and
        cannot decode a function that was optimised by profile: there it is None."""
        found = collections.defaultdict(list)
        starts = re.split(r"(?m)^ *Mod \d+ ", self.dump("--il"))
        for symbols, table in zip(re.split(r"(?m)^ *Mod \d+ ", self.dump("--symbols")), starts):
            first_lines = dict(re.findall(r"(0x\w+) \| +(\d+) \|", table))
            for record in re.split(r"(?m)^ *\d+ \| ", symbols):
                if procedure := re.match(PROCEDURE, record):
                    start, size = self.rva(procedure[2], procedure[3]), int(procedure[4])
                elif record.startswith("S_INLINESITE2"):
                    found.update(dict.fromkeys(range(start, start + size)))
                elif site := re.match(r"S_INLINESITE .*\n *inlinee = (\w+) \((.*)\), par", record):
                    for offset, step in site_lines(record):
                        found[start + offset].insert(0, (site[2], int(first_lines[site[1]]) + step))
        return found

    @functools.cached_property
    def publics(self):
        """{RVA: mangled names} of functions."""
        text = run("llvm-pdbutil", "dump", "--publics", self.pdb)
        found = collections.defaultdict(list)
        pattern = r"S_PUB32 .* `(.*)`\n *flags = .*function, addr = (\d+):(\d+)"
        for name, section, offset in re.findall(pattern, text):
            found[self.rva(section, offset)].append(name)
        return found

    @functools.cached_property
    def lines(self):
        """{RVA: (file, line)} at each address where the line table starts a row."""
        found, file, section = {}, "", 0
        for row in self.dump("-l").splitlines():
            if row.startswith("Mod "):  # It may leave out the first file's name.
                file = None
            elif heading := re.fullmatch(r"(\S.*) \((no checksum|\S+: \w+)\)", row):
                file = heading[1]
            elif block := re.match(r" +(\w{4}):\w{8}-\w{8}, line", row):
                section = int(block[1], 16)
            elif section:
                for line, offset in re.findall(r"(\d+|[AN]SI) +([0-9A-F]{8})", row):
                    rva = self.rva(section, int(offset, 16))
                    found[rva] = (file, int(line) if line.isdigit() else 0)
        return found

    def code(self):
        """The RVAs in each procedure."""
        return sorted({rva for start, size, _ in self.procedures
                       for rva in range(start, start + size)})

    def instructions(self, option):
        """The RVAs at which llvm-objdump starts an instruction that is no padding."""
        text = run("llvm-objdump", "-d", "--no-show-raw-insn", option, self.path)
        return [int(address, 16) - self.base
                for address in re.findall(r"(?m)^ *([0-9a-f]+):\s+(?!int3|nop)\w", text)]

    def symbolize(self, rvas):
        """{RVA: [(function, file, line), innermost first]}"""
        text = run("llvm-symbolizer", f"--obj={self.path}", "--relative-address",
                   input="".join(f"{rva:#x}\n" for rva in rvas))
        chains = [re.findall(r"(.*)\n(.*):(\d+):\d+", chain) for chain in text.split("\n\n")]
        return {rva: [(name, file, int(line)) for name, file, line in chain]
                for rva, chain in zip(rvas, chains)}


def msvc_file(name):
    path = ROOT / "build" / "msvc" / name
    if not path.exists():
        pytest.skip(f"{path} is missing: run scripts/msvc-files, which needs micromamba")
    return path


def build_dll(folder, machine, *flags, link=("/debug",)):
    """shapes.dll, for Microsoft's ABI."""
    folder.mkdir(parents=True, exist_ok=True)
    run("clang", f"--target={TRIPLES[machine]}", "-O2", "-g", "-gcodeview", "-fno-exceptions",
        "-funwind-tables", *flags, "-c", WORKLOADS / "pe" / "shapes.cpp", "-o", "shapes.obj",
        cwd=folder)
    run("lld-link", "/dll", "/noentry", "/nodefaultlib", "/opt:noref", f"/pdbaltpath:{PDB_PATH}",
        *link, "shapes.obj",
        cwd=folder)
    return Binary(folder / "shapes.dll")


def build_program(folder, *flags, compiler="clang", sources=names.SOURCES):
    """app.exe, with MinGW's C runtime. clang's has a PDB."""
    folder.mkdir(parents=True, exist_ok=True)
    command = [f"{MINGW}-gcc"]
    if compiler == "clang":
        runtime = Path(run(*command, "-print-libgcc-file-name").strip()).parent
        command = ["clang", f"--target={MINGW}", "-fuse-ld=lld", f"-L{runtime}",
                   "-Wl,--pdb=app.pdb"]
    run(*command, "-O2", *flags, sources / "main.c", sources / "other.c", "-o", "app.exe",
        cwd=folder)
    return Binary(folder / "app.exe")


def record(made, binary, rvas, path=None, pdb_path=None):
    """Finishes `made` with a sample at each RVA. `path` is where the binary was as it ran."""
    identity = binary.guid + struct.pack("<III", binary.age, binary.timestamp, binary.size)
    pdb_path = binary.pdb_path if pdb_path is None else pdb_path
    made.add("b", 1 + binary.is_x86, str(path or binary.path), identity + b"\0PE\0",
             pdb_path + "\0")
    thread = made.intern("t", 100, made.intern("p", 100, "app", ""), "app")
    for number, rva in enumerate(rvas, 1):
        made.add("f", 1, rva, "", "", 0)
        made.add("s", 1, number * 10**6, 10**6, thread, 1, 0, 0, 1, number)
    return made.finish(user=len(rvas) * 10**6)


def chains(tine, result, base):
    """{RVA: [Frame, innermost first]}"""
    (found,) = names.chains(tine, result).values()
    return {address - base: chain for address, chain in found.items()}


def named(tine, made, binary, rvas, base=None):
    """With a `base` of 0 if the binary has gone, since only it says where it loads."""
    result = record(made(), binary, rvas)
    tine.run("finalize", "-r", result)
    found = chains(tine, result, binary.base if base is None else base)
    assert set(found) == set(rvas)
    return found
