"""Reads the names that tine gives to addresses, and those that independent tools give."""

import collections
import json
import os
import re
import shutil
import sqlite3
import subprocess

from foreign_files import message
from harness import WORKLOADS, need

SOURCES = WORKLOADS / "names"
Frame = collections.namedtuple("Frame", "name full_name file line")
CLONE = re.compile(r"@.*|(\.(cold|part|isra|constprop|lto_priv|llvm|localalias)(\.\d+)?)+$")


def run(*command, cwd=None, input=None, env=None):
    need(str(command[0]))
    return subprocess.run(
        [str(word) for word in command],
        cwd=cwd,
        input=input,
        env={**os.environ, "DEBUGINFOD_URLS": "", "LC_ALL": "C", **(env or {})},
        check=True,
        stdout=subprocess.PIPE,
        encoding="utf-8",
        errors="surrogateescape",
    ).stdout


def build_id(path):
    found = re.search(r"Build ID: (\w+)", run("readelf", "-n", path))
    return found[1] if found else ""


def debug_file(path):
    identity = build_id(path)
    installed = f"/usr/lib/debug/.build-id/{identity[:2]}/{identity[2:]}.debug"
    return installed if os.path.exists(installed) else path


def symbols(path, *options):
    """[(start, size, name)] of the functions in the symbol table."""
    lines = run("llvm-nm", "-S", "--defined-only", *options, path).splitlines()
    rows = [line.split(" ", 3) for line in lines]
    return [
        (int(row[0], 16), int(row[1], 16), row[3].split("@")[0])
        for row in rows
        if len(row) == 4 and row[2] in "tTwWi"
    ]


def instructions(path, pattern=""):
    """{address: objdump's label} for each instruction under a label that matches."""
    found, label = {}, ""
    tool = "aarch64-linux-gnu-objdump" if "AArch64" in run("readelf", "-h", path) else "objdump"
    for line in run(tool, "-d", "--no-show-raw-insn", path).splitlines():
        if heading := re.fullmatch(r"[0-9a-f]+ <(.*)>:", line):
            label = heading[1]
        elif (at := re.match(r" *([0-9a-f]+):\t(.*)", line)) and re.search(pattern, label):
            if not re.search(r"nop|xchg +%ax,%ax|int3|lea +0x0\(%e[sd]i", at[2]):
                found[int(at[1], 16)] = label
    assert found
    return found


def sample(tine, path, addresses, result="sampled", options=(), **settings):
    """Makes a result with one sample at each address: unlike a run, it is the same every time."""
    segments = re.findall(r"LOAD +(\w+) (\w+) \w+ (\w+) \w+ R?.E", run("readelf", "-lW", path))
    texts = [b"", b"cpu", b"nanoseconds", os.fsencode(path), build_id(path).encode()]
    fields = [(1, message((1, 1), (2, 2))), *((6, text) for text in texts)]
    for number, segment in enumerate(segments, 1):
        offset, start, size = (int(word, 16) for word in segment)
        mapping = message((1, number), (2, start), (3, start + size), (4, offset), (5, 3), (6, 4))
        fields.append((3, mapping))
        for address in (address for address in addresses if 0 <= address - start < size):
            fields.append((4, message((1, address), (2, number), (3, address))))
            fields.append((2, message((1, address), (2, 10**6))))
    profile = tine.folder / "sampled.pb"
    profile.write_bytes(message(*fields))
    shutil.rmtree(tine.folder / result, ignore_errors=True)
    tine.run("import", profile, "-r", result, *options, **settings)
    return result


def chains(tine, result):
    """{module's path: {address: [Frame, innermost first]}}. A caller's address is in its call."""
    database = tine.folder / "chains.db"
    database.unlink(missing_ok=True)
    tine.run("export", "sqlite", "-r", result, "-o", database)
    connection = sqlite3.connect(database)
    rows = connection.execute(
        "SELECT frames.id, kind, path, address, functions.name, full_name, frames.file, line"
        " FROM frames JOIN functions ON functions.id = function"
        " JOIN modules ON modules.id = module ORDER BY frames.id"
    ).fetchall()
    # The kernel or a signal interrupts an instruction, where a function calls from the end of one.
    # A handler returns to the start of a trampoline, which never called it.
    trampolines = "('__restore_rt', 'runtime.sigreturn')"
    calling = connection.execute(
        "SELECT DISTINCT callers.frame FROM stacks JOIN stacks AS callers"
        " ON callers.id = stacks.caller JOIN frames ON frames.id = stacks.frame"
        " JOIN functions ON functions.id = function JOIN modules ON modules.id = module"
        " WHERE kind = 'function' AND path != 'vmlinux'"
        f" AND functions.name NOT IN {trampolines} EXCEPT SELECT frames.id FROM frames"
        f" JOIN functions ON functions.id = function WHERE name IN {trampolines}"
    ).fetchall()
    connection.close()
    calling, groups = {row[0] for row in calling}, []
    for row in rows:
        if row[1] == "function":
            groups.append([])
        groups[-1].insert(0, row)
    found = collections.defaultdict(dict)
    for group in groups:
        number, _, path, address, *_ = group[0]
        chain = [Frame(*row[4:6], row[6] or "", row[7] or 0) for row in group]
        found[path][(address or 0) - (number in calling)] = chain
    return found


def named(tine, path, addresses, **settings):
    """{address: [Frame, innermost first]}"""
    found = chains(tine, sample(tine, path, addresses, **settings))[str(path)]
    assert set(found) == set(addresses)
    return found


def module_row(tine, name, result="sampled"):
    (row,) = [row for row in tine.rows("symbols", "-r", result) if row["Module"] == name]
    return row


def symbolize(path, addresses, *options):
    text = run(
        "llvm-symbolizer",
        f"--obj={debug_file(path)}",
        "--output-style=JSON",
        *options,
        input="".join(f"{address:#x}\n" for address in addresses),
    )
    return [json.loads(line)["Symbol"] for line in text.splitlines()]


def same_file(ours, theirs):
    # llvm-symbolizer 14 gives a relative compilation folder twice.
    theirs = os.path.normpath(theirs)
    return ours == theirs or theirs.endswith("/" + ours) or ours == os.path.realpath(theirs)


def same_name(frame, short, linkage, demangled, aliases):
    name, full_name = (re.sub(r"( at line \d+)?(\.cold)?$", "", text) for text in frame[:2])
    if demangled != linkage and CLONE.sub("", full_name) == demangled:
        return True
    # Without a mangled name in the debug information, tine builds the qualified name itself.
    is_qualified = short and (name == short or name.endswith("::" + short))
    return is_qualified or CLONE.sub("", full_name) in aliases or name == linkage


def differences(path, found):
    """The addresses at which llvm-symbolizer disagrees, each with both answers."""
    addresses = sorted(found)
    shorts = symbolize(path, addresses, "--functions=short")
    linkages = symbolize(path, addresses, "--no-demangle")
    table = symbols(debug_file(path)) or symbols(path, "-D")
    mangled = {frame["FunctionName"] for chain in linkages for frame in chain}
    mangled = sorted({CLONE.sub("", name) for name in mangled | {row[2] for row in table}})
    readable = run("c++filt", "-i", input="".join(name + "\n" for name in mangled))
    demangled = dict(zip(mangled, readable.split("\n")))
    starts, names = collections.defaultdict(set), collections.defaultdict(set)
    for start, _, name in table:
        starts[CLONE.sub("", name)].add(start)
        names[start].add(demangled[CLONE.sub("", name)])
    sized = {CLONE.sub("", name) for _, size, name in table if size}

    def agrees(frame, short, linkage):
        symbol = CLONE.sub("", linkage["FunctionName"])
        # Of aliases, and of identical functions folded into one, it takes the last in the table.
        known = starts[symbol] | starts[short["FunctionName"]]
        aliases = {name for start in known for name in names[start]}
        if not linkage["Line"] and not short["FunctionName"]:
            # It knows no PLT stubs and no bounds, and gives them the label that comes before.
            if re.search(r"^func@0x|@plt$|^\[", frame.name) and symbol not in sized:
                return True
        return (
            same_name(frame, short["FunctionName"], symbol, demangled[symbol], aliases)
            and frame.line == linkage["Line"]
            and (not frame.line or same_file(frame.file, linkage["FileName"]))
        )

    return [
        (hex(address), found[address],
         [(f["FunctionName"], f["FileName"], f["Line"]) for f in long])
        for address, short, long in zip(addresses, shorts, linkages)
        if len(found[address]) != len(long)
        or not all(map(agrees, found[address], short, long))
    ]
