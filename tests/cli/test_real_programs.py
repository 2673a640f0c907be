"""At least 99% of stacks are whole in programs that were not written for tine's tests."""

import os
import random
import subprocess
import time

import pytest

from harness import WORKLOADS, identity, need
from profiles import TRUNCATED, chain, is_whole, percent, seconds, under

PYTHON = """
import json, re, time
def nest(depth):
    return sorted([depth], key=lambda _: nest(depth - 1)) if depth else re.findall(r"\\w+", text)
end = time.process_time() + 1.5
while time.process_time() < end:
    text = json.dumps({str(i): [i, i / 3] for i in range(500)})
    json.loads(text), nest(10)
"""
CPP = """
#include <iostream>
#include <map>
#include <regex>
int main() { std::map<std::string, std::regex> m{{"a", std::regex("a+")}};
             std::cout << std::regex_match("aa", m["a"]); }
"""


def check_whole(tine, least_seconds=0.3):
    stacks = tine.stacks()
    assert seconds(stacks) > least_seconds
    assert percent(stacks, is_whole) >= 99
    return stacks


def build_go(stage, name):
    need("go")
    environment = {**os.environ, "GOCACHE": str(stage / "go-cache"), "GOFLAGS": "-buildvcs=false"}
    subprocess.run(["go", "build", "-o", stage / name, WORKLOADS / f"{name}.go"],
                   check=True, env=environment)
    return stage / name


def test_cpython(fast_tine, collector):
    collector.collect(fast_tine, "--", "/usr/bin/python3", "-c", PYTHON)
    assert percent(check_whole(fast_tine), lambda stack: "Py_BytesMain" in stack) > 98


def test_xz_on_two_threads(fast_tine, user):
    need("xz")
    words = [str(n).encode() for n in random.Random(1).choices(range(50000), k=600000)]
    (fast_tine.folder / "input").write_bytes(b" ".join(words))
    fast_tine.as_user(user).collect(
        "--", "xz", "-T2", "--block-size=1M", "-c", "input", stdout=subprocess.DEVNULL)
    check_whole(fast_tine)


def test_a_cpp_compile(fast_tine, user):
    need("g++")
    (fast_tine.folder / "input.cpp").write_text(CPP)
    fast_tine.as_user(user).collect("--", "g++", "-O2", "-c", "input.cpp")
    check_whole(fast_tine)


def test_redis_under_load(fast_tine, user):
    need("redis-server", "redis-benchmark", "redis-cli")
    socket = fast_tine.folder / "redis.sock"
    server = ["redis-server", "--port", "0", "--unixsocket", socket, "--save", ""]
    with fast_tine.as_user(user).start("--", *server, stdout=subprocess.DEVNULL) as process:
        try:
            for _ in range(200):
                time.sleep(0 if socket.exists() else 0.05)
            load = ["-n", "150000", "-P", "16", "-t", "set,get,lpush,zadd,lrange_100", "-r", "9999"]
            subprocess.run(["redis-benchmark", "-s", socket, *load], check=True,
                           stdout=subprocess.DEVNULL, **identity(user))
        finally:
            process.terminate()
            process.communicate(timeout=60)
    assert percent(check_whole(fast_tine), lambda stack: "aeMain" in stack) > 90


def test_rust(fast_tine, stage, user):
    need("rustc")
    if not (stage / "busy-rs").exists():
        subprocess.run(["rustc", "-O", "-g", "-o", stage / "busy-rs", WORKLOADS / "busy.rs"],
                       check=True)
    fast_tine.as_user(user).collect("--", stage / "busy-rs")
    assert percent(check_whole(fast_tine), lambda stack: "busy::churn" in stack) > 95


def test_go(fast_tine, stage, collector):
    collector.collect(fast_tine, "--", build_go(stage, "busy"))
    stacks = under(check_whole(fast_tine), "main.churn")
    assert percent(stacks, lambda stack: stack[0].startswith(("runtime.goexit", TRUNCATED))) == 100


def test_go_calling_c_gets_its_callers_or_is_marked_cut(fast_tine, stage, collector):
    collector.collect(fast_tine, "--", build_go(stage, "cgo"))
    stacks = under(fast_tine.stacks(), "c_loop")
    assert seconds(stacks) == pytest.approx(1, rel=0.5)
    callers = chain("runtime.main", "main.main", "main.caller")
    assert percent(stacks, lambda stack: callers(stack) or stack[0] == TRUNCATED) == 100
