"""Finding a Windows module's binary, PDB and sources, and saying why one was not found."""

import contextlib
import http.server
import os
import shutil
import socket
import ssl
import threading

import pytest

import names
import pe_files
from made_results import made  # noqa: F401
from pdb_edit import DBI, INFO, Pdb
from pe_files import PDB_PATH, build_dll, build_program
from wine import tine_exe, windows_path, wine_home  # noqa: F401

ELSEWHERE = "C:\\Program Files\\App\\Shapes.DLL"


@pytest.fixture(scope="module")
def dll(stage):
    return build_dll(stage / "searched", "x64")


class Result:
    """One that was collected on another machine, with a sample in a static function."""

    def __init__(self, tine, new, dll, path=ELSEWHERE, pdb_path=None):
        self.tine = tine
        start = next(start for start, _, name in dll.procedures if name == "hidden")
        self.dir = pe_files.record(new, dll, [start], path, pdb_path)

    def finalize(self, *options, env=None):
        settings = {"_NT_SYMBOL_PATH": "", "_NT_ALT_SYMBOL_PATH": "", "XDG_CACHE_HOME": "",
                    "http_proxy": "", "https_proxy": "", "HTTPS_PROXY": "", "no_proxy": "",
                    "NO_PROXY": "", "all_proxy": "", "ALL_PROXY": "", **(env or {})}
        self.tine.run("finalize", "-r", self.dir, *options, env=settings)
        (row,) = self.tine.rows("symbols", "-r", self.dir)
        assert row["Status"] != "ok" or row["Unnamed"] == "0.0"
        return row


@pytest.fixture
def result(tine, made, dll):  # noqa: F811
    return lambda **options: Result(tine, made(), dll, **options)


def put(source, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    return shutil.copy(source, path)


def test_the_path_in_the_binary_then_beside_it(result, dll, folder):
    assert result(pdb_path=str(dll.pdb)).finalize()["Status"] == "ok"
    binary = put(dll.path, folder / "bin" / "shapes.dll")
    row = result(path=binary).finalize()
    assert row["Status"] == "pdb missing" and "shapes.pdb" in row["Remedy"]
    assert f"debug: missing: {PDB_PATH}" in row["Searched"] and row["Build ID"] == dll.pdb_key
    put(dll.pdb, folder / "bin" / "SHAPES.pdb")
    assert result(path=binary).finalize()["Status"] == "ok"


def test_windows_paths_are_mapped_by_search_folders(tine, made, folder):  # noqa: F811
    sources = shutil.copytree(names.SOURCES, folder / "Src")
    program = build_program(folder / "out", "-g", "-gcodeview", sources=sources)
    linked_in = os.fsencode(folder) + b"/Src/"
    program.pdb.write_bytes(program.pdb.read_bytes().replace(
        linked_in, b"C:\\".ljust(len(linked_in) - 5, b"x") + b"\\src\\"))
    result = pe_files.record(made(), program, program.code(), "C:\\a\\APP.EXE", "C:\\b\\app.pdb")
    tine.run("finalize", "-r", result)
    assert tine.rows("symbols")[0]["Status"] == "missing"
    tine.run("finalize", "-r", result, "-search-dir", "out")

    def view(*options):
        return tine.run("report", "hotspots", "-source-object", "function=work_here", *options)

    assert "missing" in view().stderr and "C:\\x" in view().stderr
    assert "imul" in view("-group-by", "address").stdout
    # The compiler's checksum picks the file, whatever its line endings and its age.
    text = (sources / "main.c").read_bytes()
    put(sources / "other.c", folder / "Src" / "a" / "src" / "main.c")
    (sources / "main.c").unlink()
    assert "has changed" in view("-source-search-dir", "Src").stderr
    (sources / "MAIN.C").write_bytes(text.replace(b"\n", b"\r\n"))
    shown = view("-source-search-dir", "Src")
    assert "// WORK_HERE" in shown.stdout and "changed" not in shown.stderr

    tine.run("archive", "-r", result, "-source-search-dir", "Src")
    shutil.rmtree(sources)
    shutil.rmtree(folder / "out")
    (result / "symbols.bin").unlink()
    tine.run("finalize", "-r", result)
    assert "// WORK_HERE" in view().stdout and "imul" in view("-group-by", "address").stdout


def spoil_guid(pdb):
    pdb.streams[INFO][12] ^= 1


def spoil_age(pdb):
    pdb.streams[DBI][8] += 1


def spoil_modules(pdb):
    pdb.streams[DBI][64 + 34:64 + 36] = b"\x00\x70"


@pytest.mark.parametrize("edit, status, remedy, then", [
    (spoil_guid, "pdb other build", "shapes.pdb", "finalize again"),
    (spoil_age, "pdb other build", "shapes.pdb", "finalize again"),
    (Pdb.strip, "publics only", "/PDBSTRIPPED", "rebuild and collect again"),
    (Pdb.mark_fastlink, "fastlink", "/DEBUG:FULL", "rebuild and collect again"),
    (spoil_modules, "corrupt", "sound copy", "finalize again"),
])
def test_each_cause_has_its_remedy(result, dll, folder, edit, status, remedy, then):
    copy = dll.copy(folder / "bin")
    pdb = Pdb(copy.pdb)
    edit(pdb)
    pdb.write()
    spoiled = result(path=copy.path)
    row = spoiled.finalize()
    assert (row["Status"], row["Then"]) == (status, then) and remedy in row["Remedy"]
    assert spoiled.finalize("-search-dir", dll.path.parent)["Status"] == "ok"


@pytest.mark.parametrize("link, status", [(["/debug"], "no line table"), ([], "stripped")])
def test_advice_before_a_collection(tine, folder, link, status):
    plain = build_dll(folder, "x86", "-g0", link=link)
    text = tine.run("symbols", plain.path).stdout
    assert status in text and "/Zi" in text and "/DEBUG:FULL" in text


def test_a_programs_dlls_are_listed(tine, folder):
    text = tine.run("symbols", build_program(folder, "-g", compiler="gcc").path, "-format", "csv")
    rows = [line.lower().split(",")[:2] for line in text.stdout.splitlines()[1:]]
    assert rows == [["app.exe", "ok"], ["kernel32.dll", "missing"], ["msvcrt.dll", "missing"]]


def test_windows_own_modules_point_to_microsofts_server(result):
    row = result(path="C:\\WINDOWS\\System32\\shapes.dll").finalize()
    assert "-microsoft-symbols" in row["Remedy"] and row["Then"] == "finalize again"


def test_the_flag_for_microsofts_server_is_a_search_entry(serve):
    """With no result, nothing is looked for."""
    (entry,) = serve("-microsoft-symbols").get("project")["search_dirs"]
    assert entry == "srv*https://msdl.microsoft.com/download/symbols"


@pytest.mark.parametrize("place, entry", [
    ("Shapes.PDB", "{}"),
    ("symbols/dll/shapes.pdb", "{}"),
    ("shapes.pdb/{key}/shapes.pdb", "/nowhere;; {} "),
    ("SHAPES.PDB/{lower}/shapes.pdb", "SRV*{}"),
    ("shapes.pdb/{key}/shapes.pdb", "cache**;cache*{}"),
    ("sh/shapes.pdb/{key}/shapes.pdb", "symsrv*symsrv.dll*{}"),
])
def test_the_symbol_path(result, dll, folder, place, entry):
    store = folder / "my store"
    put(dll.pdb, store / place.format(key=dll.pdb_key, lower=dll.pdb_key.lower()))
    if place.startswith("sh/"):
        (store / "index2.txt").touch()
    assert result().finalize(env={"_NT_SYMBOL_PATH": entry.format(store)})["Status"] == "ok"


def test_names_in_a_result_lead_nowhere_else(result, folder):
    row = result(path="\\\\host\\share\\a.dll", pdb_path="\\\\host\\share\\a.pdb").finalize()
    assert row["Searched"].count("not opened") == 2


class Server(http.server.ThreadingHTTPServer):
    """Has `files` below /files, and redirects there from /moved. It is its own proxy too."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.server.asked.append(self.path)
            top, _, rest = self.path.split("://")[-1].split("/", 1)[1].partition("/")
            body = self.server.files.get(rest, b"") if top in ("files", "cut") else b""
            status = {"moved": 302, "down": 503, "huge": 200}.get(top, 200 if body else 404)
            self.send_response(status)
            self.send_header("Location", f"/files/{rest}")
            self.send_header("Content-Length", 2**32 + 1 if top == "huge" else len(body))
            self.end_headers()
            self.wfile.write(body[:5000] if top == "cut" else body)

        def log_message(self, *_):
            pass

    def __init__(self, dll):
        super().__init__(("127.0.0.1", 0), self.Handler)
        self.pdb_name = f"shapes.pdb/{dll.pdb_key}/shapes.pdb"
        self.asked, self.url = [], f"http://127.0.0.1:{self.server_port}"
        dll_name = f"Shapes.DLL/{dll.timestamp:08X}{dll.size:x}/Shapes.DLL"
        self.files = {self.pdb_name: dll.pdb.read_bytes(), dll_name: dll.path.read_bytes()}

    @contextlib.contextmanager
    def running(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        with self:
            yield self
            self.shutdown()


@pytest.fixture
def server(dll):
    with Server(dll).running() as running:
        yield running


def test_a_server_gives_the_binary_and_the_pdb_once(result, server, folder, user):
    fetching = result()
    if user:
        for path in (fetching.dir, *fetching.dir.iterdir()):
            os.chown(path, user, user)
    fetching.tine = fetching.tine.as_user(user)
    address = server.url.replace("//", "//me:secret@")
    settings = {"_NT_SYMBOL_PATH": f"srv*{address}/empty;srv*{folder}/cache*{address}/moved/"}
    row = fetching.finalize(env=settings)
    assert row["Status"] == "ok" and "binary: used" in row["Searched"]
    assert f"missing: {server.url};" in row["Searched"] and "secret" not in row["Searched"]
    assert (folder / "cache" / server.pdb_name).read_bytes() == server.files[server.pdb_name]
    server.asked.clear()
    row = result().finalize("-search-dir", f"srv*{folder}/cache*{server.url}/files")
    assert row["Status"] == "ok" and not server.asked


def test_a_proxy_and_the_default_cache(result, server, folder):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}"
        row = result().finalize("-search-dir", f"srv*{url}/files")
        assert f"unreachable: {url}" in row["Searched"] and "proxy" in row["Remedy"]
        row = result().finalize("-search-dir", f"srv*{url}/files", env={"http_proxy": server.url})
    assert row["Status"] == "ok" and server.asked[0].startswith(url)
    assert (folder / ".cache" / "tine" / "symbols" / server.pdb_name).exists()


def test_https_needs_a_trusted_certificate(result, dll, folder):
    names.run("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
              "-nodes", "-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1",
              "-keyout", "key.pem", "-out", "certificate.pem", cwd=folder)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "certificate.pem", folder / "key.pem")
    secure = Server(dll)
    secure.socket = context.wrap_socket(secure.socket, server_side=True)
    options = ["-search-dir", f"srv*{secure.url.replace('http', 'https')}/moved"]
    with secure.running():
        assert "certificate" in result().finalize(*options)["Remedy"] and not secure.asked
        trusted = {"CURL_CA_BUNDLE": str(folder / "certificate.pem")}
        assert result().finalize(*options, env=trusted)["Status"] == "ok"


def test_nothing_wrong_from_a_server_is_kept(result, server, folder):
    def outcome(top):
        row = result().finalize("-search-dir", f"srv*{folder}/cache*{server.url}/{top}")
        assert row["Status"] != "ok" and not (folder / "cache" / server.pdb_name).exists()
        return row["Searched"].split("; ")[-1].split(": ")[1]

    assert outcome("down") == "unreachable" and len(server.asked) == 1
    assert outcome("cut") == "unreachable"
    server.files[server.pdb_name] = b"<html>Please log in</html>"
    assert outcome("files") == "corrupt"


def test_a_file_over_the_limit_is_refused_and_the_next_is_asked_for(result, server):
    row = result().finalize("-search-dir", f"srv*{server.url}/huge")
    assert row["Searched"].count("too large") == len(server.asked) == 2
    assert "over 4 GB" in row["Remedy"]


def test_tine_exe_fetches_and_checks_sources(tine_exe, made, dll, server, folder):  # noqa: F811
    fetching = Result(tine_exe, made(), dll)
    fetching.dir = fetching.dir.name
    cache = f"srv*{windows_path(folder)}\\cache*{server.url}"
    for top in ("down", "cut"):
        assert "unreachable" in fetching.finalize("-search-dir", f"{cache}/{top}")["Searched"]
    assert "too large" in fetching.finalize("-search-dir", f"{cache}/huge")["Searched"]
    assert fetching.finalize(env={"_NT_SYMBOL_PATH": f"{cache}/moved"})["Status"] == "ok"
    assert (folder / "cache" / server.pdb_name).read_bytes() == server.files[server.pdb_name]
    rows = tine_exe.rows("hotspots", "-source-object", "function=hidden")
    assert rows[0]["Source Status"] == "current"
