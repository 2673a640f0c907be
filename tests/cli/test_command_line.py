"""The parser, the help, the exit statuses and the console."""

import json
import os
import pty
import re
import select
import shutil
import signal
import subprocess

import pytest

from harness import ROOT


def commands(tine):
    listing = tine.run("help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    return re.findall(r"^  (\S+)", listing, re.MULTILINE)


def manifest(folder, result):
    return json.loads((folder / result / "manifest.json").read_text())


@pytest.fixture
def imported(tine, folder):
    (folder / "stacks.txt").write_text("main;a 3000\nmain;b 1000\n")
    tine.run("import", "stacks.txt")


@pytest.mark.parametrize(
    "line",
    [
        "report hotspots -r r000hs -format csv -group-by function",
        "-report hotspots --result-dir=r000hs --format=CSV",
        "-format csv -r=r000hs --report=hotspots",
        "-R hotspots -form csv -res-d r000hs -gr function",
        "-rep hotspots -result r000hs/ -format csv",
        "-q report -format csv hotspots",
    ],
)
def test_every_spelling_means_the_same(tine, imported, line):
    rows = [row.split(",")[:2] for row in tine.run(*line.split()).stdout.splitlines()]
    assert [(name, float(time)) for name, time in rows[1:]] == [("a", 0.003), ("b", 0.001)]


@pytest.mark.parametrize(
    "line, status, words",
    [
        ("", 2, "tine -- ./app"),
        ("reprot hotspots", 2, "did you mean 'report'?"),
        ("/bin/true", 2, "tine -- /bin/true"),
        ("-colect hotspots -- true", 125, "did you mean '-collect'?"),
        ("collect hotspot -- true", 125, "did you mean 'hotspots'?"),
        ("collect /bin/true", 125, "tine collect hotspots -- /bin/true"),
        ("collect hotspots", 125, "nothing to profile"),
        ("collect hotspots -no-sumary true", 125, "did you mean '-no-summary'?"),
        ("collect hotspots -target 1", 125, "-target is ambiguous"),
        ("collect hotspots -format csv true", 125, "-format is not an option of collect"),
        ("collect hotspots -report summary", 125, "both commands"),
        ("collect hotspots -r", 125, "-result-dir needs a value"),
        ("collect hotspots -r -- true", 125, "-result-dir needs a value"),
        ("collect hotspots -r= true", 125, "cannot be empty"),
        ("collect hotspots -no-summary=1 true", 125, "takes no value"),
        ("collect hotspots -duration -1 true", 125, "or 'unlimited'"),
        ("collect hotspots -duration nan true", 125, "cannot be 'nan'"),
        ("collect hotspots -target-pid 0", 125, "a whole number from 1"),
        ("collect hotspots -target-pid 1 true", 125, "give one target"),
        ("collect hotspots -target-pid 1 -target-process x", 125, "give one target"),
        ("collect hotspots -app-working-dir gone true", 125, "there is no folder gone"),
        ("collect hotspots -search-dir gone true", 125, "gone"),
        ("collect hotspots -finalization-mode ful true", 125, "did you mean 'full'?"),
        ("collect hotspots -k sampling-intreval=1 true", 125, "'sampling-interval'?"),
        ("collect hotspots -k sampling-interval=0 true", 125, "from 0.01 to 1000"),
        ("collect hotspots -k sampling-interval true", 125, "-knob sampling-interval=MS"),
        ("collect hotspots -k stack-size=65529 true", 125, "from 0 to 65528"),
        ("collect hotspots -k collector=prf true", 125, "did you mean 'perf'?"),
        ("collect hotspots -k enable-stack-collection=maybe true", 125, "true or false"),
        ("export", 2, "export needs FORMAT"),
        ("export ppof", 2, "did you mean 'pprof'?"),
        ("export folded more", 2, "does not expect 'more'"),
        ("export folded", 1, "there is no result"),
        ("export folded -r a -r b", 2, "takes one result"),
        ("help nonsense", 2, "unknown command"),
    ],
)
def test_a_mistake_gets_a_cause_and_a_remedy(tine, folder, line, status, words):
    done = tine.run(*line.split(), status=status)
    cause, remedy = done.stderr.splitlines()
    assert cause.startswith("tine: error: ") and remedy.startswith("tine: ")
    assert words in done.stderr
    assert done.stdout == "" and not os.listdir(folder)


def test_messages_cannot_drive_the_terminal(tine):
    assert "'\\x1B[2J\\xAD'" in tine.run(b"\x1b[2J\xad", status=2).stderr


def test_help_lists_only_what_the_parser_takes(fast_tine):
    assert {"collect", "report", "export", "import", "list"} <= set(commands(fast_tine))
    for command in commands(fast_tine):
        text = fast_tine.run("help", command).stdout
        assert text == fast_tine.run(command, "--help").stdout
        assert text == fast_tine.run("-help", f"-{command}").stdout
        options = text.split("Options:\n")[1]
        assert max(len(line) for line in options.splitlines()) <= 80
        for name in re.findall(r"^  (?:-\w, )?-(?:\[no-\])?([\w-]+)", options, re.MULTILINE):
            said = fast_tine.run(command, "-help", f"--{name}", status=None).stderr
            assert said == "" or f"-{name} needs a value" in said


def test_help_knows_analyses_and_formats(tine):
    text = tine.run("help", "hotspots").stdout
    assert text == tine.run("-help", "collect", "hotspots").stdout
    assert "sampling-interval=MS" in text and "collector=auto|perf|ptrace" in text
    assert "profile.proto" in tine.run("help", "pprof").stdout


def test_the_manual_names_every_command_and_collection_option(fast_tine):
    page = (ROOT / "docs" / "command-line.md").read_text()
    text = fast_tine.run("help", "collect", "hotspots").stdout
    names = re.findall(r"^  (?:-\w, )?-?(?:\[no-\])?([a-z][\w-]+)", text, re.MULTILINE)
    assert [name for name in commands(fast_tine) + names if name not in page] == []


def test_words_after_the_program_are_its_own(tine):
    words = ["-r", "x", "--", "-help", "-option-file", "", "a b"]
    script = ["sh", "-c", 'printf "%s\\n" "$@"', "sh"]
    assert tine.run("-c", "hotspots", *script, *words).stdout.splitlines() == words
    assert tine.run("--", *script, *words).stdout.splitlines() == words


def test_knobs_reach_the_manifest_with_their_defaults(tine, folder):
    tine.collect("-k", "sampling-interval=2.5", "--knob=enable-stack-collection=OFF", "true")
    knobs = manifest(folder, "r000hs")["knobs"]
    assert knobs["sampling-interval"] == "2.5" and knobs["enable-stack-collection"] == "false"
    assert knobs["stack-size"] == "0"


@pytest.mark.parametrize(
    "options, script, status",
    [("", "exit 3", 3), ("", "kill -TERM $$", 143), ("-no-return-app-exitcode", "exit 3", 0)],
)
def test_a_collection_exits_as_its_target_did(tine, options, script, status):
    done = tine.collect(*options.split(), "sh", "-c", script, status=status)
    assert done.stdout == "" and "Elapsed Time" in done.stderr


def test_a_target_that_cannot_start_exits_as_under_env(tine, folder):
    (folder / "text").write_text("not a program")
    tine.collect("./missing", status=127)
    tine.collect("./text", status=126)


def test_quiet_and_no_summary_leave_nothing(tine):
    assert tine.collect("-q", "-no-summary", "true").stderr == ""


def test_deferred_finalization_says_what_to_run(tine, folder):
    done = tine.collect("-finalization-mode", "deferred", "true")
    assert "tine finalize -r r000hs" in done.stderr
    assert not (folder / "r000hs" / "symbols.bin").exists()


@pytest.mark.parametrize("closing", ["<&-", ">&-", "2>&-", "<&- >&- 2>&-"])
def test_closed_descriptors_stay_closed_and_hold_no_file(fast_tine, folder, closing):
    probe = "for n in 0 1 2 3 4 5 6 7 8 9; do test -e /proc/$$/fd/$n && s=$s$n; done; echo $s >$0"
    wrapper = ["sh", "-c", f'exec "$@" {closing}', "sh"]
    subprocess.run([*wrapper, "sh", "-c", probe, "alone"], cwd=folder, check=True)
    fast_tine.collect("sh", "-c", probe, "profiled", wrapper=wrapper)
    assert (folder / "profiled").read_text() == (folder / "alone").read_text()
    assert fast_tine.run("report", "summary").stderr == ""


@pytest.mark.parametrize("setting", [[], ["--ignore-signal=INT,PIPE", "--block-signal=USR1,INT"]])
def test_the_target_gets_the_signal_settings_that_tine_got(fast_tine, setting):
    probe = ["grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status"]
    alone = subprocess.check_output(["env", *setting, *probe], text=True)
    assert fast_tine.collect(*probe, wrapper=["env", *setting]).stdout == alone


@pytest.mark.parametrize("redirection", [">/dev/full", ">&-"])
@pytest.mark.parametrize("line", ["version", "help", "export folded", "export sqlite", "list"])
def test_a_failed_write_is_an_error(tine, imported, line, redirection):
    wrapper = ["sh", "-c", f'exec "$@" {redirection}', "sh"]
    assert "cannot write" in tine.run(*line.split(), wrapper=wrapper, status=1).stderr


def test_running_out_of_memory_is_a_message(fast_tine):
    wrapper = ["sh", "-c", 'ulimit -v 200000; exec "$@" </dev/zero', "sh"]
    assert "out of memory" in fast_tine.run("import", "-", wrapper=wrapper, status=1).stderr


def test_a_long_job_shows_progress_and_stops_for_ctrl_c(tine, folder):
    # Nobody reads the pipe until the test does, so the export lasts as long as the test likes.
    (folder / "wide.txt").write_text("".join(f"{'f' * 400}{i} 1\n" for i in range(50000)))
    tine.run("import", "wide.txt")
    terminal, device = pty.openpty()
    with tine.start("export", "folded", stderr=device, encoding=None) as process:
        shown = b""
        while b"%" not in shown:
            assert process.stdout.read(1 << 16), shown
            if select.select([terminal], [], [], 0.02)[0]:
                shown += os.read(terminal, 4096)
        process.send_signal(signal.SIGINT)
        process.stdout.read()
    while select.select([terminal], [], [], 0.1)[0]:
        shown += os.read(terminal, 4096)
    os.close(terminal)
    os.close(device)
    assert re.search(rb"tine: exporting \d+% \(\d+ s\)\r\x1b\[K", shown)
    assert b"interrupted while exporting" in shown and process.returncode == -signal.SIGINT


PROJECT = """# What to run, and how.
-collect hotspots
-knob sampling-interval=2   -search-dir 'my libs'
-- sh -c "echo \\"it's\\" $0" \\
   one
"""


@pytest.mark.parametrize("ending, encoding", [("\n", "utf-8"), ("\r\n", "utf-8-sig")])
def test_a_project_runs_again_and_lists_its_results(tine, folder, ending, encoding):
    (folder / "my libs").mkdir()
    (folder / "tine.options").write_bytes(PROJECT.replace("\n", ending).encode(encoding))
    assert tine.run("-option-file", "tine.options").stdout == "it's one\n"
    again = ["-option-file=tine.options", "-k", "sampling-interval=4", "--", "echo", "two"]
    assert tine.run(*again).stdout == "two\n"
    intervals = [manifest(folder, f"r00{n}hs")["knobs"]["sampling-interval"] for n in (0, 1)]
    assert intervals == ["2", "4"]
    rows = [line.split(",") for line in tine.run("list", "-format", "csv").stdout.splitlines()]
    assert rows[0] == ["Result", "Analysis", "Started", "Elapsed Time", "State", "Target"]
    assert [row[0] for row in rows[1:]] == ["r000hs", "r001hs"]
    assert rows[2][4:] == ["finished", "echo two"]


def test_an_option_file_may_hold_only_options(tine, folder):
    (folder / "options").write_text("-result-dir=here\n-no-summary\n")
    assert tine.run("-option-file", "options", "-collect", "hotspots", "echo", "a").stdout == "a\n"
    assert (folder / "here" / "manifest.json").exists()


@pytest.mark.parametrize(
    "contents, line",
    [
        ("-collect hotspots echo a -q", "-option-file options -r here"),
        ("-- echo a -q", "-option-file options -collect hotspots -r here"),
        ("-- echo a -q", "-option-file options -r here"),
        ("-option-file inner -r here", "collect hotspots -option-file options"),
    ],
)
def test_the_program_of_an_option_file_ends_with_the_file(tine, folder, contents, line):
    (folder / "options").write_text(contents)
    (folder / "inner").write_text("echo a -q")
    assert tine.run(*line.split()).stdout == "a -q\n"
    assert (folder / "here" / "manifest.json").exists()


@pytest.mark.parametrize(
    "contents, words",
    [
        (b"-r 'open\n", "quote on line 1"),
        ("-r x".encode("utf-16"), "save it as UTF-8"),
        (b"-option-file options", "names itself"),
        (b"-collect hotspots", "collect is given twice"),
    ],
)
def test_a_bad_option_file_is_explained(tine, folder, contents, words):
    (folder / "options").write_bytes(contents)
    assert words in tine.collect("-option-file", "options", "true", status=125).stderr


def test_list_shows_the_rest_when_a_result_is_bad(tine, folder, imported):
    shutil.copytree(folder / "r000hs", folder / "bad")
    (folder / "bad" / "manifest.json").write_text("{")
    (folder / "web").mkdir()
    (folder / "web" / "manifest.json").write_text("{}")
    lines = tine.run("list").stdout.splitlines()[2:]
    assert [line.split()[0] for line in lines] == ["bad", "r000hs"]
    assert "unreadable" in lines[0] and "stacks.txt" in lines[1]


def test_the_installed_program_runs(folder):
    install = ["cmake", "--install", ROOT / "build" / "release", "--prefix", folder]
    subprocess.run(install, check=True, capture_output=True)
    assert subprocess.check_output([folder / "bin" / "tine", "version"]).startswith(b"tine 0.")


@pytest.mark.parametrize("variant", ["naive", "interchanged", "blocked", "threaded"])
def test_the_sample_is_right_and_its_multiply_is_on_the_stack(fast_tine, variant):
    size = 512 if variant == "naive" else 1024
    done = fast_tine.collect(ROOT / "build" / "release" / "samples" / "matrix", variant, size)
    assert done.stdout.endswith("correct\n")
    stacks = fast_tine.stacks()
    stacks.pop(("[unsampled]",), None)
    assert {f"multiply_{variant}", "take_bands"} & set(max(stacks, key=stacks.get))
