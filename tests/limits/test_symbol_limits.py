"""The limits on finding and fetching files: docs/{symbols,windows-symbols,remote}.md."""

import contextlib
import http.server
import os
import re
import shutil
import tempfile
import threading
import time
from pathlib import Path

import pytest

import pe_files
import sshd
from harness import ROOT, WORKLOADS
from made_results import Made
from names import module_row, run
from test_pdb_search import Result
from test_target_limits import spinner, unwrapped

MB, GB = 1 << 20, 1 << 30
DIRECT = {"no_proxy": "*", "XDG_CACHE_HOME": ""}


@pytest.fixture(scope="module")
def dll(stage):
    return pe_files.build_dll(stage / "shapes", "x64")


@pytest.fixture(scope="module")
def writer(stage):
    libraries = [ROOT / f"build/release/src/{name}/libtine_{name}.a" for name in ("trace", "base")]
    run("gcc", "-D_GNU_SOURCE", f"-I{ROOT / 'src'}", WORKLOADS / "write_trace.c", *libraries,
        "-lzstd", "-lz", "-lm", "-o", stage / "write_trace")
    return stage / "write_trace"


@pytest.fixture
def made(tine, writer):
    return Made(writer, tine.folder / "r000hs")


def test_files_of_a_search_folder(tine, made, dll, workload):
    """The three folders count too, so the binary is the last file listed and its PDB the next."""
    Result(tine, made, dll)
    (tine.folder / "many").mkdir()
    script = (f"mount -t tmpfs -o nr_inodes=0 x many; mkdir many/a many/b many/c; "
              f"cp {dll.path} many/b; cp {dll.pdb} many/c; "
              f'(cd many/a; {workload} files {2**22 - 4}); exec "$@"')
    tine.says("only the first 4194304 files under", "finalize", "-search-dir", "many",
              wrapper=("unshare", "-rm", "sh", "-ec", script, "sh"), megabytes=1024)
    assert tine.rows("symbols")[0]["Status"] == "pdb missing"


@contextlib.contextmanager
def serving(size, is_announced, pause=0):
    """A server all of whose files are `size` zeros. Gives its address."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(404 if self.path.endswith("DLL") else 200)
            if self.path.endswith("DLL"):
                return self.end_headers()
            if is_announced:
                self.send_header("Content-Length", size)
            self.end_headers()
            piece = memoryview(bytes(MB))
            with contextlib.suppress(ConnectionError):
                for left in range(size, 0, -MB):
                    self.wfile.write(piece[:left])
                    if pause:
                        time.sleep(pause)

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize("size, is_announced, megabytes, outcome", [
    (4 * GB, True, 4608, "corrupt"), (4 * GB + 1, True, 512, "too large"),
    (4 * GB + 1, False, 4608, "too large")])
def test_a_download_from_a_symbol_server(tine, made, dll, size, is_announced, megabytes, outcome):
    """What fits is read to its end, and found to be no PDB."""
    Result(tine, made, dll)
    with serving(size, is_announced) as url:
        tine.run("finalize", "-search-dir", f"srv*cache*{url}", env=DIRECT, megabytes=megabytes)
    (row,) = tine.rows("symbols")
    assert f"debug: {outcome}: {url}" in row["Searched"] and not (tine.folder / "cache").exists()
    assert ("over 4 GB" in row["Remedy"]) == (size > 4 * GB)


@pytest.mark.parametrize("variable, value, is_announced, outcome", [
    ("DEBUGINFOD_MAXSIZE", GB, True, "too large"), ("DEBUGINFOD_MAXTIME", 2, False, "timed out")])
def test_a_download_from_debuginfod(tine, build, variable, value, is_announced, outcome):
    tine.collect("--", spinner(tine, build, "", "SPIN", "-s"))
    with serving(GB + 1, is_announced, pause=0.1) as url:
        tine.run("finalize", env={**DIRECT, "DEBUGINFOD_URLS": url, variable: str(value)})
    row = module_row(tine, "app", "r000hs")
    assert f"debug: {outcome}" in row["Searched"] and variable in row["Remedy"]
    # An empty file would keep the next try from asking.
    assert not list(tine.folder.glob(".cache/debuginfod_client/*/debuginfo*"))


@pytest.mark.parametrize("name, shown, exported", [
    ("x" * 4096, "x" * 4096, True), ("x" * 4097, "x" * 4096 + "...", False),
    ("x" * 4095 + "é", "x" * 4095 + "...", False), ("x" * 60000, "x" * 4096 + "...", False),
], ids=["size", "size + 1", "within a character", "size * 15"])
def test_a_name_in_a_pdb_or_an_export(tine, made, name, shown, exported):
    (tine.folder / "a.c").write_text(
        f"__declspec(dllexport) int {name}(int (*f)(void)) {{ return f() + 1; }}")
    run("clang", f"--target={pe_files.TRIPLES['x64']}", "-g", "-gcodeview", "-c", "a.c", "-o",
        "a.obj", cwd=tine.folder)
    run("lld-link", "/dll", "/noentry", "/nodefaultlib", "/debug", "a.obj", cwd=tine.folder)
    binary = pe_files.Binary(tine.folder / "a.dll")
    result = pe_files.record(made, binary, [0x1000])
    tine.run("finalize")
    assert tine.rows("hotspots")[0]["Function"] == shown
    binary.pdb.unlink()
    (result / "symbols.bin").unlink()
    tine.run("finalize")
    assert tine.rows("hotspots")[0]["Function"] == (name if exported else "Ordinal1")


@pytest.fixture
def far():
    """pytest's own folders are closed to the server's guest."""
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        with sshd.Server(Path(folder) / "sshd") as server:
            yield server


@pytest.mark.parametrize("size, is_fetched", [(32 * MB + 1, True), (8 * GB + 1, False)])
def test_a_file_of_a_remote_target(tine, build, far, size, is_fetched):
    """ssh has tine's cap on CPU time, and bytes that tine would drop must not be sent."""
    program = far.put(spinner(tine, build, "", "SPIN"))
    os.truncate(far.inside(program), size)
    (tine.folder / "app").unlink()
    tine.program = sshd.with_collectors(tine.program, tine.folder / "equipped")
    far.script("bin/ssh", f'{shutil.which("ssh")} -F {far.folder}/config -v -E ssh.log "$@"')
    said = tine.collect("-target-system", "ssh:guest@far", "--", program, env=far.env).stderr
    assert (tine.rows("hotspots")[0]["Function"] == "main") == is_fetched
    assert ("over the limit of 8 GB" in unwrapped(said)) != is_fetched
    log = (tine.folder / "ssh.log").read_text()
    assert int(re.search(r"received (\d+) bytes", log)[1]) < 64 * MB
