"""Makes the result that the browser's benchmarks open. large_trace.c says what it holds."""

import json
import shutil
from pathlib import Path

from common import ROOT, TINE, run


def large_result(folder: Path, samples: int = 10_000_000) -> Path:
    """The result of that size in `folder`, made unless it is there."""
    result = folder / f"large{samples}"
    if not (result / "symbols.bin").exists():
        libraries = [TINE.parent / f"src/{name}/libtine_{name}.a" for name in ("trace", "base")]
        run(["gcc", "-O2", "-D_GNU_SOURCE", f"-I{ROOT}/src", ROOT / "bench/large_trace.c",
             *libraries, "-lzstd", "-lz", "-lm", "-o", "large_trace"], folder)
        result.mkdir()
        manifest = {"format_version": 1, "analysis": "hotspots", "command": ["/opt/app/service"],
                    "collector": "perf", "collector_reason": "made up for a benchmark"}
        (result / "manifest.json").write_text(json.dumps(manifest))
        run(["./large_trace", result, samples], folder)
        run([TINE, "finalize", "-r", result], folder)
    return result


def twin_of(result: Path) -> Path:
    """A copy of `result` beside it, to compare it with."""
    twin = result.with_name(result.name + "twin")
    if not twin.exists():
        shutil.copytree(result, twin)
    return twin
