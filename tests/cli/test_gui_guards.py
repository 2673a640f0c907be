"""Who may ask tine gui, and what a stranger's result can make it show."""

import json
import os
import re
import shutil
import socket
import subprocess
import time
from pathlib import Path

import pytest

from gui_client import exported
from harness import NOBODY
from made_results import frame, made  # noqa: F401

SECRET = "the password is swordfish"
ROUTES = [("GET", "/"), ("GET", "/api/v1/project"), ("POST", "/api/v1/jobs"), ("GET", "/nothing")]


def test_only_a_local_page_with_the_token_is_answered(serve, user, folder):
    gui = serve(user=user)
    assert re.fullmatch(r"http://127\.0\.0\.1:\d+/\?token=[0-9a-f]{32}", gui.url)
    assert serve(user=user).token != gui.token
    listening = [line.split()[1] for name in ("tcp", "tcp6") if Path("/proc/net", name).exists()
                 for line in Path("/proc/net", name).read_text().splitlines()
                 if line.split()[1].endswith(f":{gui.port:04X}") and line.split()[3] == "0A"]
    assert listening == [f"0100007F:{gui.port:04X}"]

    job = json.dumps({"command": "touch ran"})
    wrong = gui.token[:-1] + ("0" if gui.token[-1] != "0" else "1")
    for headers, status in [
        ({"Authorization": None}, 401),
        ({"Authorization": None, "Cookie": f"token={gui.token}"}, 401),
        *(({"Authorization": f"Bearer {t}"}, 401) for t in ("", wrong, gui.token[:-1])),
        *(({"Host": host}, 403) for host in (
            "", "evil.example", f"localhost.evil.example:{gui.port}", "127.0.0.1:1@evil.example")),
        *(({"Origin": origin}, 403) for origin in (
            "null", "http://evil.example", f"http://127.0.0.1:{gui.port + 1}", "http://127.0.0.1")),
    ]:
        for method, path in ROUTES:
            response = gui.request(method, path, job if method == "POST" else None, headers)
            assert response.status == status and gui.token not in response.body
    for kind in "text/plain", "application/jsonp", None:
        assert gui.request("POST", "/api/v1/jobs", job, {"Content-Type": kind}).status == 415
    assert gui.request("OPTIONS", "/api/v1/jobs").status == 405
    assert gui.get("jobs")["jobs"] == [] and list(folder.iterdir()) == []

    tunnel = {"Host": "localhost:9", "Origin": "http://localhost:9", "Authorization": None}
    assert gui.request("GET", f"/?token={gui.token}", headers=tunnel).status == 200


def test_the_page_can_run_only_its_own_script(serve):
    gui = serve()
    page, again, data = (gui.request("GET", path) for path in ("/", "/", "/api/v1/project"))
    policy = page.headers["Content-Security-Policy"]
    nonce, = set(re.findall(r"'nonce-(\w+)'", policy))
    assert "default-src 'none'" in policy and "unsafe" not in policy
    assert f'<script nonce="{nonce}">' in page.body and nonce not in again.body
    assert page.body.lower().count("</script") == 1
    assert "sandbox" in data.headers["Content-Security-Policy"]
    for response in page, data:
        assert "frame-ancestors 'none'" in response.headers["Content-Security-Policy"]
        assert response.headers["X-Content-Type-Options"] == "nosniff"
        assert response.headers["Referrer-Policy"] == "no-referrer"
        assert not re.search("Access-Control|Set-Cookie", str(response.headers))


def first_line(gui, *parts):
    """Of the answer to raw bytes; empty if the server hangs up."""
    with socket.create_connection(("127.0.0.1", gui.port), timeout=60) as connection:
        try:
            connection.sendall("".join(parts).encode())
            return connection.makefile().readline()
        except ConnectionError:
            return ""


def test_a_request_has_a_size_limit(serve, user):
    gui = serve(user=user)
    head = (f"POST /api/v1/command-line?token={gui.token} HTTP/1.1\r\nHost: localhost\r\n"
            "Content-Type: application/json\r\n")
    assert " 413 " in first_line(gui, head, f"Content-Length: {2**40}\r\n\r\n")
    chunk = "1000\r\n" + " " * 0x1000 + "\r\n"
    chunked = head + "Transfer-Encoding: chunked\r\n\r\n2\r\n{}\r\n"
    assert " 200 " in first_line(gui, chunked, chunk * 15, "0\r\n\r\n")
    assert first_line(gui, chunked, chunk * 16, "0\r\n\r\n") == ""
    assert " 200 " not in first_line(gui, head, "Filler: ", "x" * 300000, "\r\n\r\n")
    assert gui.request("POST", "/api/v1/jobs", "[" * 60000).status == 400
    assert gui.get("project")["results"] == []


def test_the_token_is_on_no_command_line(serve, user, folder):
    opener = folder / "xdg-open"
    opener.write_text(f'#!/bin/sh\ncd {folder}; echo "$@" > new; /usr/bin/env >> new\n'
                      "/bin/mv new given\n")
    opener.chmod(0o755)
    gui = serve(user=user, opens=True, env={"DISPLAY": ":9", "PATH": str(folder)})
    deadline = time.monotonic() + 60
    while not (folder / "given").exists() and time.monotonic() < deadline:
        time.sleep(0.01)
    given = (folder / "given").read_text()
    page = Path(given.splitlines()[0])
    assert gui.token not in given and gui.url in page.read_text()
    assert page.parent.stat().st_mode & 0o077 == 0
    gui.stop()
    assert not page.parent.exists()


def test_only_the_projects_results_are_served(made, serve, user, folder):  # noqa: F811
    outside = made().samples(1, "private").finish()
    project = folder / "project"
    project.mkdir()
    (project / "link").symlink_to(outside)
    shutil.copytree(outside, project / "copy")
    shutil.copytree(outside, project / "hollow")
    (project / "hollow/trace.bin").unlink()
    (project / "hollow/trace.bin").symlink_to(outside / "trace.bin")
    gui = serve("project", user=user)
    listed = {r["name"]: (r["state"], r["target"]) for r in gui.get("project")["results"]}
    assert listed.keys() == {"copy", "hollow"} and listed["hollow"] == ("unreadable", None)
    for name in "link", "..", "..%2Fr000hs", "../r000hs", "%2e%2e/r000hs", str(outside), "":
        assert gui.request("GET", f"/api/v1/results/{name}/bottom-up").status == 404
        gui.view("flame", "copy", before=name or ".", status=404)
        gui.post("jobs", 404, kind="finalize", result=name)
    for path in "manifest.json", "log.txt", "reports/../manifest.json":
        assert gui.request("GET", f"/api/v1/results/copy/{path}").status in (400, 404)
    gui.view("bottom-up", "hollow", status=403)
    gui.view("comparison", "copy", before="hollow", status=403)
    gui.post("jobs", 403, kind="finalize", result="hollow")


def source_of(gui, name, result="r000hs"):
    rows = gui.view("source", result, function=gui.function(name, result))["rows"]
    return rows[0]["Source Status"], rows[0]["Source"]


def test_a_strangers_result_reads_no_other_file(made, serve, tine, user, folder):  # noqa: F811
    tree = folder / "tree"
    (tree / ".hidden").mkdir(parents=True)
    for path in "secret.c", "tree/.hidden/key.c":
        (folder / path).write_text(SECRET)
    (tree / "honest.c").write_text("int honest;")
    (tree / "link.c").symlink_to(folder / "secret.c")
    files = {"absolute": f"{folder}/secret.c", "relative": "secret.c", "up": f"{tree}/../secret.c",
             "hidden": f"{tree}/.hidden/key.c", "link": f"{tree}/link.c",
             "honest": "/elsewhere/honest.c"}
    result = made()
    for name, file in files.items():
        result.samples(1, [frame(name, None, file, 1)])
    path = result.finish()
    (path / "origin.txt").write_text("0 0.000000000\n" * 3)
    path.chmod(0o777)

    gui = serve(user=user)
    assert not gui.view("")["is_local"]
    assert {source_of(gui, name) for name in files} == {("withheld", None)}
    gui.post("search-dirs", source_search_dirs=["tree"])
    assert gui.wait(gui.post("jobs", kind="finalize", result="r000hs"))["state"] == "finished"
    assert {name for name in files if source_of(gui, name)[0] != "withheld"} == {"honest"}
    tine = tine.as_user(user)
    for html in (gui.text("results/r000hs/export.html"),
                 tine.run("export", "html", "-source-search-dir", tree).stdout):
        assert "int honest;" in html and SECRET not in html

    assert "left out: 6" in tine.run("archive", "-r", "r000hs").stderr
    assert "left out: 5" in tine.run("archive", "-r", "r000hs", "-source-search-dir", tree).stderr
    assert [file.read_text() for file in path.rglob("*.c")] == ["int honest;"]

    (path / "archive/sources/secret.c").symlink_to(folder / "secret.c")
    for command in "finalize", "archive":
        assert "symbolic link" in tine.run(command, "-r", "r000hs", status=1).stderr
    gui.view("bottom-up", status=403)
    assert "symbolic link" in tine.run("export", "html", status=1).stderr


def test_only_a_result_that_was_collected_here_is_trusted(serve, tine, user, folder):
    (folder / "app.c").write_text("int main(void) { for (volatile int i = 0; i < 1e8; i++); }\n")
    subprocess.run(["gcc", "-g", folder / "app.c", "-o", folder / "app"], check=True)
    tine.as_user(user).collect("--", "./app")
    shutil.copytree(folder / "r000hs", folder / "copy")
    gui = serve(user=user)
    assert source_of(gui, "main")[0] == "current"
    assert source_of(gui, "main", "copy") == ("withheld", None)
    # Only a checksum tells that a file has changed and kept its time. A copy is given none.
    shutil.copytree(folder / "r000hs", folder / "bare", ignore=shutil.ignore_patterns("symbols.*"))
    tine.run("finalize", "-r", "bare")
    stamp = (folder / "app.c").stat().st_mtime_ns
    (folder / "app.c").write_text((folder / "app.c").read_text() + "// More.\n")
    os.utime(folder / "app.c", ns=(stamp, stamp))
    for result, status in ("r000hs", "changed"), ("bare", "current"):
        rows = tine.json("hotspots", "-r", result, "-source-object", "function=main")["rows"]
        assert rows[0]["Source Status"] == status
    tine.as_user(user).run("archive", "-r", "r000hs")
    shutil.copytree(folder / "r000hs", folder / "archived")
    assert "volatile" in source_of(gui, "main", "archived")[1]
    if user == NOBODY and os.geteuid() == 0:
        assert not serve().view("")["is_local"]

    # As when another result of the same name is unpacked over it.
    for name in "symbols.bin", "trace.bin":
        tine.as_user(user).collect("-r", name, "--", "true")
        tine.as_user(user).run("finalize", "-r", name)
        assert gui.view("", name)["is_local"]
        (folder / name / name).write_bytes((folder / "copy" / name).read_bytes())
        tine.as_user(user).run("finalize", "-r", name)
        assert not gui.view("", name)["is_local"]


@pytest.mark.parametrize("name", ['</script><script>alert("x")</script>', "<!--<script>\\"])
def test_names_stay_text(made, serve, tine, name):  # noqa: F811
    result = made(program=f"/opt/{name}")
    result.samples(1, [frame(name, None, name, 1), b"\x1b\xff"], thread=(1, name)).finish()
    html = tine.run("export", "html").stdout
    assert name not in html and html.lower().count("</script") == 2
    assert "connect-src 'none'" in html
    for flame in exported(html)["flame"], serve().view("flame"):
        assert [node["name"] for node in flame["nodes"]] == ["Total", name, r"\x1B\xFF"]
