"""Runs tine and reads what it prints."""

import csv
import io
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
WORKLOADS = ROOT / "tests" / "workloads"
NOBODY = 65534
SANITIZER_STATUS = 99


def emptied(folder):
    """For what a second try makes again."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    return folder


def lacking(what):
    """For things that scripts/setup installs: CI has them all, so there a lack is a failure."""
    if os.environ.get("CI"):
        pytest.fail(f"{what} is missing, and scripts/setup should have installed it")
    pytest.skip(f"{what} is missing: run scripts/setup test")


def need(*programs):
    for program in programs:
        if not shutil.which(program):
            lacking(program)


def identity(user):
    """Arguments that make subprocess start a program as `user`; None is the present one."""
    return {} if user is None else {"user": user, "group": user, "extra_groups": []}


class Tine:
    def __init__(self, program, folder, user=None):
        self.program, self.folder, self.user = program, folder, user

    def as_user(self, user):
        return Tine(self.program, self.folder, user)

    def start(self, *arguments, env=None, wrapper=(), **options):
        """Returns the running process. `env` adds to the environment; `wrapper` runs tine."""
        environment = {
            **os.environ,
            "PATH": "/usr/local/bin:/usr/bin:/bin:/usr/sbin",
            "HOME": str(self.folder),
            "DEBUGINFOD_URLS": "",
            "ASAN_OPTIONS": f"exitcode={SANITIZER_STATUS}",
            "UBSAN_OPTIONS": f"exitcode={SANITIZER_STATUS}:print_stacktrace=1",
            **(env or {}),
        }
        defaults = {
            "cwd": self.folder,
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
            "encoding": "utf-8",
            **identity(self.user),
        }
        command = [*wrapper, self.program, *arguments]
        command = [word if isinstance(word, bytes) else str(word) for word in command]
        return subprocess.Popen(command, env=environment, **{**defaults, **options})

    def run(self, *arguments, status=0, input=None, timeout=240, **options):
        """Runs to the end, and checks the exit status unless `status` is None."""
        if input is not None:
            options["stdin"] = subprocess.PIPE
        with self.start(*arguments, **options) as process:
            try:
                out, err = process.communicate(input, timeout)
            finally:
                process.kill()
        assert process.returncode != SANITIZER_STATUS, err
        assert status is None or process.returncode == status, err
        return subprocess.CompletedProcess(process.args, process.returncode, out, err)

    def collect(self, *arguments, **options):
        return self.run("collect", "hotspots", *arguments, **options)

    def rows(self, report, *arguments):
        """A report on the newest result, as one dict for each CSV row."""
        text = self.run("report", report, "-format", "csv", *arguments).stdout
        return list(csv.DictReader(io.StringIO(text)))

    def json(self, report, *arguments):
        return json.loads(self.run("report", report, "-format", "json", *arguments).stdout)

    def stacks(self, *arguments):
        """The folded stacks: {(outermost, ..., innermost): microseconds}."""
        stacks = {}
        for line in self.run("export", "folded", *arguments).stdout.splitlines():
            frames, weight = line.rsplit(" ", 1)
            key = tuple(frames.split(";"))
            stacks[key] = stacks.get(key, 0) + int(weight)
        return stacks
