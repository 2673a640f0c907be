"""Collecting, finalizing and the self-check, through the HTTP API."""

import os
import shlex
import shutil
import subprocess

from harness import identity


def test_the_form_comes_from_the_table_and_gives_a_command_line(serve, tine, folder):
    gui = serve("-search-dir", ".")
    offered = gui.get("analyses")
    for analysis in offered["analyses"]:
        text = tine.run("help", "collect", analysis["name"]).stdout
        assert analysis["knobs"] and all(knob["name"] in text for knob in analysis["knobs"])
    assert "target-pid" in [option["name"] for option in offered["options"]]

    line = gui.post("command-line", command="./app 'a b' $(c);", knobs={"sampling-interval": "2"},
                    options={"follow-child": "false", "duration": "", "cpu-mask": "0"})
    assert shlex.split(line["command_line"]) == [
        "tine", "collect", "hotspots", "-knob", "sampling-interval=2", "-no-follow-child",
        "-cpu-mask", "0", "-search-dir", str(folder), "--", "./app", "a b", "$(c);"]
    for body in [{"analysis": "hotspot"}, {"knobs": {"sampling-interval": "x"}}, {"knobs": []},
                 {"options": {"result-dir": "/tmp"}}, {"options": {"duration": 1}},
                 {"command": "'a"}, {"comand": "a"}, {"kind": "import"}]:
        assert gui.post("jobs", 400, **body)["error"]["cause"]
    gui.post("search-dirs", 404, search_dirs=["nowhere"])
    assert list(folder.iterdir()) == []


def test_a_launch_is_paused_marked_and_stopped(serve, user, build):
    gui = serve(user=user)
    job = gui.post("jobs", command=f"{build('shares.c')} 200 1")
    job = gui.wait(job, lambda job: job["progress"] and job["progress"]["samples"] > 20)
    control = f"results/{job['result']}/control"
    assert gui.get("project")["results"][0]["state"] == "live"
    assert gui.view("")["is_local"]
    assert gui.post(control, command="pause")["progress"]["state"] == "paused"
    assert gui.get("jobs")["jobs"][0]["progress"]["state"] == "paused"
    gui.post(control, command="resume")
    gui.post(control, command="mark", label="here")
    gui.post(control, command="stop")
    assert gui.wait(job)["state"] == "finished"
    assert [mark["kind"] for mark in gui.view("timeline")["marks"]] == ["pause", "resume", "mark"]
    assert gui.function("spin")
    gui.post(control, 404, command="pause")


def test_a_job_shows_output_and_a_failure_leaves_nothing(serve, folder):
    gui = serve()
    job = gui.wait(gui.post("jobs", command="./missing"))
    assert (job["state"], job["exit_status"], job["result"]) == ("failed", 127, None)
    assert "./missing" in job["output"] and list(folder.iterdir()) == []
    script = r"seq 300000; printf '\033[2J\n'; ls /proc/self/fd | xargs; exit 3"
    job = gui.wait(gui.post("jobs", command=f"sh -c {shlex.quote(script)}"))
    assert (job["state"], job["exit_status"], job["result"]) == ("finished", 3, "r000hs")
    assert "\n300000\n\\x1B[2J\n0 1 2 3\n" in job["output"] and len(job["output"]) < 70000
    gui.get("jobs/0", 404)


def test_ending_the_server_finishes_an_attach_and_spares_the_target(
        serve, tine, user, build):
    with subprocess.Popen([build("shares.c"), "200", "1"], **identity(user)) as target:
        try:
            gui = serve(user=user)
            listed, = [p for p in gui.get("processes")["processes"] if p["pid"] == target.pid]
            assert listed["is_own"] and listed["command"].endswith("shares 200 1")
            job = gui.post("jobs", options={"target-pid": str(target.pid)})
            gui.wait(job, lambda job: job["progress"] and job["progress"]["samples"])
            gui.stop()
            assert target.poll() is None
        finally:
            target.kill()
    assert tine.json("summary")["result"]["state"] == "finished"


def test_a_new_search_folder_names_code_in_place(serve, tine, build, folder):
    (folder / "debug").mkdir()
    subprocess.run(["strip", build("shares.c"), "-o", folder / "app"], check=True)
    tine.collect("--", "./app", 0.1, 1)
    gui = serve()
    assert gui.rows("bottom-up", filter="module=app")[0]["Function"].startswith("func@")
    shutil.copy(build("shares.c"), folder / "debug")
    assert gui.post("search-dirs", search_dirs=["debug"])["search_dirs"] == [f"{folder}/debug"]
    assert gui.wait(gui.post("jobs", kind="finalize", result="r000hs"))["state"] == "finished"
    assert gui.rows("bottom-up", filter="module=app")[0]["Function"] == "spin"


def test_the_self_check_answers_with_its_findings(serve):
    gui = serve()
    job = gui.wait(gui.post("jobs", kind="self-check"))
    assert job["state"] == "finished"
    assert "hotspots" in [offer["name"] for offer in job["self_check"]["analyses"]]


def test_a_server_that_cannot_start_says_why(serve, tine):
    taken = tine.run("gui", "-port", serve().port, status=1)
    assert "another -port" in taken.stderr and not taken.stdout
    assert "nowhere" in tine.run("gui", "nowhere", status=1).stderr
    libraries = subprocess.check_output(["ldd", os.fspath(tine.program)], text=True)
    assert "microhttpd" not in libraries, "it would slow the start of every command"
