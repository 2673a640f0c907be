"""What the benchmarks share: the programs that they profile, and how they time a command."""

import itertools
import os
import random
import statistics
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Iterable, Sequence, Union

ROOT = Path(__file__).resolve().parents[1]
TINE = ROOT / "build" / "release" / "tine"
Command = Sequence[Union[str, Path, int, float]]

PYTHON = """
import json, re, sys
def nest(depth):
    return sorted([depth], key=lambda _: nest(depth - 1)) if depth else re.findall(r"\\w+", text)
for _ in range(int(sys.argv[1])):
    text = json.dumps({str(i): [i, i / 3] for i in range(500)})
    json.loads(text), nest(10)
"""


@dataclass
class Run:
    seconds: float
    ended: float  # On the clock of time.time().
    output: str


def run(command: Command, folder: Path) -> Run:
    started = time.time()
    done = subprocess.run([str(word) for word in command], cwd=folder, text=True, errors="replace",
                          capture_output=True, env={**os.environ, "DEBUGINFOD_URLS": ""})
    ended = time.time()
    if done.returncode:
        raise SystemExit(f"{command[0]} failed:\n{done.stderr}")
    return Run(ended - started, ended, done.stdout)


def build(source: Path, folder: Path) -> Path:
    program = folder / source.stem
    run(["gcc", "-O2", "-g", "-D_GNU_SOURCE", "-pthread", f"-I{ROOT}/tests/workloads", source,
         "-o", program], folder)
    return program


def real_programs(folder: Path, seconds: float) -> dict[str, Command]:
    """Commands that use about `seconds` of CPU time."""
    probe = run(["/usr/bin/python3", "-c", PYTHON, 300], folder).seconds
    words = random.Random(1).choices(range(50000), k=int(seconds * 220000))
    (folder / "words").write_text(" ".join(map(str, words)))
    (folder / "unit.cpp").write_text(
        "#include <regex>\n#include <iostream>\n"
        "int main() { std::cout << std::regex_match(\"aa\", std::regex(\"a+\")); }\n")
    once = run(["g++", "-O2", "-c", "unit.cpp"], folder).seconds
    return {
        "CPython": ["/usr/bin/python3", "-c", PYTHON, int(300 * seconds / probe)],
        "xz": ["xz", "-kf", "words"],
        "g++": ["g++", "-O2", "-c", *["unit.cpp"] * max(1, round(seconds / once))],
    }


def size_of(path: Path) -> int:
    return sum(file.stat().st_size for file in ([path] if path.is_file() else path.rglob("*")))


def spread(values: Iterable[float], form: str) -> str:
    """The median, and the range that the middle half of the values spans."""
    ordered = sorted(values)
    low, high = ordered[len(ordered) // 4], ordered[-1 - len(ordered) // 4]
    return f"{statistics.median(ordered):{form}} ({low:{form}} to {high:{form}})"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    for row in itertools.chain([header, ["---"] * len(header)], rows):
        print("| " + " | ".join(row) + " |", flush=True)
    print()
