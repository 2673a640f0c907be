"""What the benchmarks share: the programs that they profile, and how they time a command."""

import itertools
import json
import os
import random
import statistics
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Iterable, Sequence, Union

ROOT = Path(__file__).resolve().parents[1]
TINE = ROOT / "build" / "release" / "tine"
Command = Sequence[Union[str, Path, int, float]]
ORDINARY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
# A wrapper that prints when its command began and ended.
STAMPED = ["sh", "-c", 'date +%s.%N; "$@" >/dev/null; exec date +%s.%N', "sh"]

# The peers, at tine's rate. Each needs an output file and a program.
PERF_TIMER = ["perf", "record", "-q", "-e", "cpu-clock", "-F", "1030"]
PERF_DWARF = [*PERF_TIMER, "--call-graph", "dwarf"]
PERF_TUNED = [*PERF_TIMER, "--call-graph", "dwarf,65528", "-z", "--no-bpf-event"]
GPERFTOOLS = ["env", "LD_PRELOAD=libprofiler.so.0", "CPUPROFILE_FREQUENCY=1000"]

REDIS = """
redis-server --port 0 --unixsocket redis.socket --save '' &
until redis-cli -s redis.socket ping 2>/dev/null; do sleep 0.01; done
redis-benchmark -s redis.socket -q -t set,get,lpush,zadd -r 100000 -P 16 -n "$0"
redis-cli -s redis.socket shutdown
wait
"""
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
    words = random.Random(1).choices(range(50000), k=200000)
    (folder / "words").write_text(" ".join(map(str, words)))
    (folder / "unit.cpp").write_text(
        "#include <regex>\n#include <iostream>\n"
        "int main() { std::cout << std::regex_match(\"aa\", std::regex(\"a+\")); }\n")
    python = ["/usr/bin/python3", "-c", PYTHON]
    redis = ["sh", "-c", REDIS]
    build_units = ["sh", "-c", 'seq "$0" | xargs -P "$(nproc)" -I{} g++ -O2 -c unit.cpp -o {}.o']
    compress = ["sh", "-c", 'yes words | head -n "$0" | xargs cat | xz -2 -T64 --block-size=64k '
                            '>words.xz']

    def scaled(command: Command, trial: int) -> Command:
        before = os.times()
        run([*command, trial], folder)
        used = sum(os.times()[2:4]) - sum(before[2:4])
        return [*command, max(1, round(trial * seconds / used))]

    return {"CPython": scaled(python, 300), "redis": scaled(redis, 50000),
            "g++ in parallel": scaled(build_units, 1), "xz, 64 threads": scaled(compress, 4)}


def data_quality(result: Path) -> dict[str, Any]:
    text = run([TINE, "report", "summary", "-format", "json", "-r", result], result.parent).output
    return dict(json.loads(text)["data_quality"])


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
