"""-target-system, against a real sshd on loopback."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
from pathlib import Path

import pytest

from gui_client import Gui
from harness import ROOT, Tine, need
from profiles import is_running, need_root, seconds, wait_for
from sshd import Server, free_port, with_collectors

FAR = ["-target-system", "ssh:guest@far"]
COLLECTORS = ROOT / "build" / "collectors"


@pytest.fixture(scope="module")
def daemon(stage):
    with Server(stage / "sshd") as server:
        yield server


@pytest.fixture
def server(daemon):
    yield daemon
    daemon.end_sessions()


@pytest.fixture(scope="module")
def equipped(sanitized_program, stage):
    return with_collectors(sanitized_program, stage / "equipped")


class Client(Tine):
    def __init__(self, program, folder, server):
        super().__init__(program, folder)
        self.env = server.env

    def start(self, *arguments, **options):
        return super().start(*arguments, env=self.env, **options)

    def launch(self, *arguments, **options):
        """Returns once the target has printed a line, which it gives too."""
        process = self.start("collect", "hotspots", *FAR, "-r", "run", "-no-summary", *arguments,
                             **options)
        line = process.stdout.readline().strip()
        wait_for((self.folder / "run" / "manifest.json").exists, "the collection")
        return process, line

    def status(self):
        return json.loads(self.run("command", "status", "-r", "run", "-format", "json").stdout)


@pytest.fixture
def client(equipped, folder, server):
    return Client(equipped, folder, server)


def build_id(program):
    notes = subprocess.check_output(["readelf", "-n", program], text=True)
    return re.search(r"Build ID: (\w+)", notes)[1]


def cached(client, program):
    name = build_id(program)
    return client.folder / ".cache/tine/fetched/.build-id" / name[:2] / name[2:]


def hide(server, build, source):
    """A program's path on the server, which the client cannot see, and the original."""
    program = build(source)
    return server.put(program), program


def ssh_of(process):
    return int(Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text())


def test_a_program_that_only_the_server_has_is_profiled_and_named(client, server, build):
    program, original = hide(server, build, "shares.c")
    assert not program.exists()
    place = ["-target-install-dir", server.hidden / "it's $new"]
    done = client.collect("-target-system", f"ssh:guest@127.0.0.1:{server.port}", *place, "--",
                          program, 0.4)
    assert "copied the collector" in done.stderr and "Top Hotspots" in done.stderr
    stacks = client.stacks()
    for name, truth in map(str.split, done.stdout.splitlines()):
        assert seconds(stacks, name) == pytest.approx(float(truth), abs=0.04)
    assert all("main" in stack for stack in stacks if "large" in stack)
    assert cached(client, original).read_bytes() == original.read_bytes()
    assert not server.traces_of_tine()
    code = client.run("report", "hotspots", "-source-object", "function=large",
                      "-group-by", "address")
    assert "imul" in code.stdout

    before = cached(client, original).stat().st_ino
    again = client.collect(*FAR, *place, "--", program, 0.05)
    assert "copied" not in again.stderr and "spin" in again.stderr
    assert cached(client, original).stat().st_ino == before


@pytest.mark.parametrize("flags", [[], ["-Wl,--build-id=none"]])
def test_debug_files_come_too_even_of_a_deleted_program(client, server, build, folder, flags):
    copy = Path(shutil.copy(build("shares.c", *flags), folder / "bare"))
    for step in (["--only-keep-debug", "bare", "bare.debug"],
                 ["--strip-all", "--add-gnu-debuglink=bare.debug", "bare"]):
        subprocess.run(["objcopy", *step], cwd=folder, check=True)
    for path in (copy, folder / "bare.debug"):
        server.put(path)
        path.unlink()
    client.collect("-target-system", "ssh:root@far", "-app-working-dir", server.hidden, "--", "sh",
                   "-c", "./bare 0.1; rm bare")
    rows = client.rows("hotspots", "-filter", "function=large", "-inline-mode", "off")
    assert rows[0]["Source File"].endswith("shares.c")


def test_arguments_streams_and_status_pass_unchanged(tine, server):
    """With no static collector beside it, tine sends itself, so ASan watches that end too."""
    client = Client(tine.program, tine.folder, server)
    words = [b"a b", b"it's", b'"$HOME"', b"$(touch x);`id`", b"", b"\\", b"line\nbreak",
             b"\xad*", b"-r"]
    data = bytes(range(256)) * 2000
    done = client.collect(*FAR, "-q", "-no-summary", "--", "sh", "-c",
                          'printf "%s\\0" "$@"; cat; echo oh >&2; exit 7', "sh", *words,
                          input=data, encoding=None, status=7)
    assert done.stdout == b"".join(word + b"\0" for word in words) + data
    assert done.stderr.endswith(b"oh\n")


def test_a_program_that_cannot_start_leaves_nothing(client, server):
    done = client.collect(*FAR, "-r", "run", "--", "./absent", status=127)
    assert "on far: cannot run ./absent" in done.stderr
    assert not (client.folder / "run").exists() and not server.traces_of_tine()


def test_a_closed_output_reaches_the_target(client):
    process = client.start("collect", "hotspots", *FAR, "--", "yes")
    assert process.stdout.readline() == "y\n"
    process.stdout.close()
    assert process.wait(120) == 128 + signal.SIGPIPE
    process.stderr.close()


def test_commands_steer_it_and_the_trace_arrives_meanwhile(client, server, build):
    process, _ = client.launch("--", hide(server, build, "service.c")[0], 100)
    wait_for(lambda: seconds(client.stacks("-r", "run"), "old_work"), "named samples")
    client.run("command", "mark", "it's $half", "-r", "run")
    client.run("command", "pause", "-r", "run")
    status = client.status()
    assert status["state"] == "paused" and status["samples"]
    assert status["collector_pid"] == process.pid
    client.run("command", "stop", "-r", "run")
    assert (client.folder / "run" / "symbols.bin").exists() and not server.traces_of_tine()
    assert "gets SIGTERM" in process.communicate()[1] and process.returncode == 0
    assert "it's $half" in client.run("report", "summary", "-r", "run").stdout


def test_ctrl_c_reaches_the_target_once_and_spares_ssh(client):
    process, _ = client.launch("--", "sh", "-c", "trap 'echo caught; exit 3' INT; echo; cat",
                               start_new_session=True, stdin=subprocess.PIPE)
    os.killpg(process.pid, signal.SIGINT)
    assert process.stdout.read() == "caught\n" and process.wait() == 3
    process.communicate()
    assert "finished" in client.run("list").stdout


def test_cancel_removes_the_result(client, server):
    process, _ = client.launch("--", "sh", "-c", "echo; exec sleep 100")
    client.run("command", "cancel", "-r", "run")
    process.communicate()
    assert not (client.folder / "run").exists() and not server.traces_of_tine()


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGSTOP], ids=["closed", "silent"])
def test_a_dropped_link_keeps_the_data_and_leaves_only_the_target(client, server, build, number):
    program, original = hide(server, build, "service.c")
    timeout = 1 if number == signal.SIGSTOP else 20
    process, pid = client.launch("-target-timeout", timeout, "--", "sh", "-c",
                                 f"echo $$; {program} 100 & while echo; do sleep 0.1; done")
    wait_for(cached(client, original).exists, "the binary")
    wait_for(lambda: seconds(client.stacks("-r", "run"), "old_work"), "named samples")
    process.send_signal(signal.SIGSTOP)  # So that the server has to notice by itself.
    os.kill(ssh_of(process), number)
    wait_for(lambda: not server.traces_of_tine(), "the relay to clear up")
    if number == signal.SIGSTOP:
        os.kill(ssh_of(process), signal.SIGKILL)
    process.send_signal(signal.SIGCONT)
    errors = process.communicate()[1]
    assert process.returncode == 125 and "the link to far dropped" in errors
    assert seconds(client.stacks("-r", "run"), "old_work") > 0
    assert "unfinished" in client.run("list").stdout and is_running(int(pid))


def test_the_client_gives_up_a_silent_link(client):
    process, _ = client.launch("-target-timeout", 1, "--", "sh", "-c", "echo; exec sleep 100")
    ssh = ssh_of(process)
    os.kill(ssh, signal.SIGSTOP)
    assert "nothing came for 3 s" in process.communicate()[1] and not is_running(ssh)


def test_root_profiles_a_running_process_there_with_the_kernels_names(client, server):
    with subprocess.Popen(["dd", "if=/dev/zero", "of=/dev/null", "bs=1M"]) as target:
        try:
            client.run("collect", "threading", "-target-system", "ssh:root@far", "-target-pid",
                       target.pid, "-duration", 0.3, "-finalization-mode", "none")
            assert target.poll() is None
        finally:
            target.kill()
    assert any("read_zero" in stack for stack in client.stacks())
    assert not (client.folder / ".cache/tine/kallsyms").exists(), "the client named them itself"


def test_an_analysis_finds_its_agent_there(client):
    client.run("collect", "memory-consumption", *FAR, "--", "/usr/bin/python3", "-c",
               "bytearray(50 << 20)")
    assert max(client.stacks().values()) == pytest.approx(50 << 20, rel=0.01)


def test_the_source_of_kernels_comes_with_the_trace(client, build):
    client.run("collect", "gpu-hotspots", "-knob", "profiling-mode=source-analysis", *FAR, "--",
               build("opencl.c", "-lOpenCL"), "lines")
    rows = client.json("hotspots", "-source-object", "function=work")["rows"]
    assert "3 * rounds" in next(row["Source"] for row in rows if row["Source Line"] == 5)
    assert {row["Source Status"] for row in rows} == {"current"}


def assert_fails(client, system, *options, says, **more):
    done = client.collect("-target-system", system, "-r", "run", *options, "--", "true",
                          status=125, **more)
    error, remedy = done.stderr.splitlines()[-2:]
    assert error.startswith(f"tine: error: {says[0]}") and says[1] in remedy, done.stderr
    assert not (client.folder / "run").exists()


@pytest.mark.parametrize("system, says", [
    ("ssh:guest@unknown", ("host key: unknown has a key that you", "ssh -v guest@unknown")),
    ("ssh:guest@changed", ("host key: changed shows another key", "ssh-keygen -R")),
    ("ssh:guest@keyless", ("login", "ssh-copy-id")),
    ("ssh:locked@far", ("shell", "may run commands")),
])
def test_a_failed_login_names_its_stage(client, system, says):
    assert_fails(client, system, says=says)


def test_a_failed_connection_names_its_stage(client):
    # In a network namespace with no interface, the question reaches no resolver.
    assert_fails(client, "ssh:nowhere.invalid", wrapper=["unshare", "--net"],
                 says=("name lookup", "spelling"))
    assert_fails(client, f"ssh:far:{free_port()}", says=("connection refused", "HOST:PORT"))
    with socket.create_server(("127.0.0.1", 0), backlog=0) as full:
        # With its queue full, the kernel drops what comes next, as a firewall does.
        with socket.create_connection(full.getsockname()):
            assert_fails(client, f"ssh:far:{full.getsockname()[1]}", "-target-timeout", 1,
                         says=("connection timed out", "another port"))
    client.env = {"PATH": "/nowhere"}
    assert_fails(client, "ssh:far", says=("cannot run ssh", "OpenSSH"))


def test_a_machine_that_will_not_do_is_explained(client, server):
    assert_fails(client, FAR[1], "-target-install-dir", server.tiny,
                 says=("no room: the collector's", "-target-install-dir"))
    assert not list(server.inside(server.tiny).glob("*/*"))
    assert_fails(client, FAR[1], "-target-tmp-dir", server.tiny,
                 says=("on far: no room", "-target-tmp-dir"))
    assert_fails(client, FAR[1], "-target-install-dir", server.noexec, says=("start", "noexec"))
    server.script("disguise/uname", 'case $1 in -s) echo Linux;; *) echo riscv64;; esac')
    assert_fails(client, "ssh:disguised@far",
                 says=("wrong architecture: far is Linux riscv64", "tine import"))


def test_an_aarch64_machine_is_sent_its_own_collector(client, server):
    server.script("disguise/uname", 'case $1 in -s) echo Linux;; *) echo aarch64;; esac')
    server.script("disguise/chmod", f'cp "$2" {server.hidden}/sent; false')
    assert_fails(client, "ssh:disguised@far", "-target-install-dir", server.hidden,
                 says=("start", ""))
    sent = shutil.copy(server.inside(server.hidden / "sent"), client.folder)
    assert Path(sent).read_bytes() == (COLLECTORS / "aarch64/tine").read_bytes()
    need("qemu-aarch64")
    os.chmod(sent, 0o755)
    stored = min((ROOT / "tests/results").glob("*/trace.bin")).parent
    report = ["report", "hotspots", "-format", "csv", "-r", stored]
    assert Tine(sent, client.folder).run(*report, wrapper=["qemu-aarch64"]).stdout == \
        client.run(*report).stdout


@pytest.mark.parametrize("system", [
    "far", "android:far", "ssh:", "ssh:-oProxyCommand=x", "ssh:-l@far", "ssh:a;b", "ssh:$(x)@far",
    "ssh:far:0", "ssh:far:65536", "ssh:far:x", "ssh:::1", "ssh:[::1", "ssh:me:secret@far"])
def test_what_is_no_address_never_reaches_ssh(tine, system):
    errors = tine.collect(f"-target-system={system}", "true", env={"PATH": "/nowhere"},
                          status=125).stderr
    assert "write ssh:USER@HOST" in errors and "secret" not in errors


def test_the_static_collector_needs_no_other_file(tine, build):
    need_root()
    root = tine.folder / "root"
    (root / "proc").mkdir(parents=True)
    shutil.copy(COLLECTORS / "x86_64/tine", root)
    shutil.copy(build("shares.c", "-static"), root)
    done = Tine("/tine", tine.folder).collect(
        "/shares", 0.1, wrapper=["unshare", "--fork", "--pid", "--mount-proc", "--root", root])
    assert "spin" in done.stderr
    assert seconds(tine.stacks("-r", root / "r000hs"), "large") > 0.03


def test_the_browser_starts_and_stops_a_remote_job(client, server, build):
    gui = Gui(client, "-no-open")
    try:
        job = gui.post("jobs", command=f"{hide(server, build, 'service.c')[0]} 100",
                       options={"target-system": FAR[1]})
        job = gui.wait(job, lambda job: job["progress"] and job["progress"]["samples"] > 20)
        gui.post(f"results/{job['result']}/control", command="stop")
        job = gui.wait(job)
        assert job["state"] == "finished" and "ready" in job["output"] and gui.function("old_work")
        assert not gui.view("")["is_local"]
    finally:
        gui.stop()
