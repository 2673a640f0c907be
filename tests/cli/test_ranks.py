"""One tine for each rank of a job, under real launchers and under Slurm's variables."""

import json
import os
import resource
import shutil
import time

import pytest

from harness import NOBODY, need

LAUNCHERS = {
    "openmpi": (["mpirun.openmpi", "--allow-run-as-root", "--oversubscribe", "--mca", "pml", "ob1",
                 "--mca", "btl", "self,vader"], ["-DOPEN_MPI", "-l:libmpi.so.40"]),
    "mpich": (["mpirun.mpich", "-launcher", "fork", "-hosts", "localhost"],
              ["-DMPICH", "-l:libmpich.so.12"]),
}


def slurm(rank, count, **more):
    return {"SLURM_PROCID": str(rank), "SLURM_STEP_NUM_TASKS": str(count), "SLURM_STEP_ID": "0",
            "SLURM_JOB_ID": "7", "SLURM_NODEID": "0", "SLURM_STEP_TASKS_PER_NODE": str(count),
            **more}


def srun(tine, count, *arguments, job="7", ranks=None, **options):
    return [tine.start("collect", "hotspots", *arguments, env=slurm(rank, count, SLURM_JOB_ID=job),
                       **options) for rank in ranks or range(count)]


def finish(tasks):
    """Each one's exit status and standard error."""
    errors = [task.communicate(timeout=120)[1] for task in tasks]
    return [task.returncode for task in tasks], errors


def by_rank(rows, column):
    return {int(row["Rank"]): float(row[column]) for row in rows if row["Rank"].isdigit()}


@pytest.mark.parametrize("name", LAUNCHERS)
def test_ranks_are_compared_in_one_result(fast_tine, tine, build, name):
    launcher, flags = LAUNCHERS[name]
    need(launcher[0])
    done = fast_tine.run("-collect", "hotspots", "-r", "run", "--", build("ranks.c", *flags), 0.1,
                         wrapper=[*launcher, "-n", 4], env={"UCX_TLS": "self,sm"})
    truth = {int(rank): (float(worked), float(inside))
             for rank, worked, inside in map(str.split, done.stdout.splitlines())}
    assert sorted(truth) == [0, 1, 2, 3] and done.stderr.count("Top Hotspots") == 1

    rows = tine.rows("ranks", "-r", "run")
    assert [(row["Rank"], row["Host"], row["Status"]) for row in rows] == [
        (str(rank), os.uname().nodename, "exit 0") for rank in range(4)]
    for rank, (worked, inside) in truth.items():
        assert float(rows[rank]["Outside MPI"]) == pytest.approx(worked, abs=0.06)
        assert float(rows[rank]["Inside MPI"]) == pytest.approx(inside, abs=0.06, rel=0.3)

    outlined = ["-r", "run", "-inline-mode", "off"]
    spreads = {row["Function"]: row for row in tine.rows("imbalance", *outlined)}
    row = spreads["uneven"]
    found = [float(row[title]) for title in ("Minimum", "Mean", "Maximum", "Imbalance")]
    assert found == pytest.approx([0.1, 0.25, 0.4, 0.15], abs=0.04)
    assert (row["Minimum Rank"], row["Maximum Rank"]) == ("0", "3")
    assert any(function.endswith("MPI_Barrier") for function in spreads)

    summary = tine.json("summary", "-r", "run")["mpi"]
    assert (summary["ranks"], summary["hosts"]) == (4, 1)
    assert summary["imbalance"] == pytest.approx(0.15, abs=0.05)
    own = tine.rows("hotspots", *outlined, "-group-by", "rank", "-filter", "function=uneven")
    assert by_rank(own, "CPU Time") == pytest.approx({r: t[0] for r, t in truth.items()}, abs=0.04)
    modules = [row["Module"] for row in tine.rows("symbols", "-r", "run")]
    assert modules.count("ranks") == modules.count("libc.so.6") == 1


def test_the_merge_is_the_sum_of_its_ranks_on_several_hosts(fast_tine, tine, build):
    statuses, _ = finish(srun(fast_tine, 3, "-r", "run", "-finalization-mode=none", "--",
                              build("shares.c"), 0.1))
    assert statuses == [0, 0, 0]
    run = tine.folder / "run"
    manifest = json.loads((run / "ranks/2/manifest.json").read_text())
    manifest["machine"]["host"] = "far"
    (run / "ranks/2/manifest.json").write_text(json.dumps(manifest))
    (run / "trace.bin").unlink()
    tine.run("finalize", "-r", "run")

    def sampled(*arguments):
        return {k: v for k, v in tine.stacks(*arguments).items() if k != ("[unsampled]",)}

    own = [sampled("-r", f"run/ranks/{rank}") for rank in range(3)]
    # Folded stacks are rounded to microseconds.
    assert own[1] and sampled("-r", "run", "-filter", "rank=1") == pytest.approx(own[1], abs=1)
    shutil.rmtree(run / "ranks")
    assert sampled("-r", "run", "-filter", "host=far") == pytest.approx(own[2], abs=1)
    rows = tine.rows("ranks", "-r", "run", "-filter", "host!=far")
    assert by_rank(rows, "CPU Time") == pytest.approx(
        {rank: sum(own[rank].values()) / 1e6 for rank in (0, 1)}, abs=0.001)
    assert tine.json("summary", "-r", "run")["mpi"]["hosts"] == 2
    assert "cannot be compared" in tine.run("report", "imbalance", "-r", "run", "-group-by", "rank",
                                            status=2).stderr


def test_jobs_that_start_together_take_a_name_each(fast_tine):
    tasks = [task for job in "123" for task in srun(fast_tine, 6, "-no-summary", "true", job=job)]
    assert finish(tasks)[0] == [0] * 18
    results = sorted(path.name for path in fast_tine.folder.glob("r*"))
    assert results == ["r000hs", "r001hs", "r002hs"]
    for name in results:
        assert (fast_tine.folder / name / "trace.bin").exists()
        assert len(fast_tine.rows("ranks", "-r", name)) == 6


def test_a_late_rank_finds_its_job_behind_newer_ones(tine):
    for job, rank in [("1", 0), ("2", 0), ("1", 1), ("2", 1)]:
        assert finish(srun(tine, 2, "-no-summary", "true", job=job, ranks=[rank]))[0] == [0]
    assert [path.parent.name for path in sorted(tine.folder.glob("*/trace.bin"))] == [
        "r000hs", "r001hs"]


@pytest.mark.parametrize("job, count", [("7", 2), ("8", 2), ("7", 3)])
def test_a_result_is_never_joined_by_a_later_job(fast_tine, job, count):
    finish(srun(fast_tine, 2, "-r", "run", "true"))
    statuses, errors = finish(srun(fast_tine, count, "-r", "run", "true", job=job))
    assert statuses == [125] * count and all("already exists" in error for error in errors)
    assert len(fast_tine.rows("ranks", "-r", "run")) == 2


def test_a_job_reports_while_it_runs_and_after_a_rank_is_killed(fast_tine, tine):
    tasks = srun(fast_tine, 3, "-r", "run", "--", "cat", ranks=[0, 2], stdin=-1)
    while sum(path.stat().st_size > 0 for path in tine.folder.glob("run/ranks/*/trace.bin")) < 2:
        time.sleep(0.02)
    assert "is live" in tine.run("report", "ranks", "-r", "run").stderr
    assert "still being collected" in tine.run("finalize", "-r", "run", status=1).stderr
    tine.run("command", "mark", "here", "-r", "run")
    tasks[1].kill()
    finish(tasks)
    tine.run("finalize", "-r", "run")
    assert [row["Status"] for row in tine.rows("ranks", "-r", "run")] == ["exit 0", "unfinished"]
    summary = " ".join(tine.run("report", "summary", "-r", "run").stdout.replace("|", "").split())
    assert "left no data here: 1" in summary and "lack their last samples: 2" in summary
    assert "rank 0: here" in summary


def test_each_rank_gives_its_own_status_and_a_job_that_never_ran_leaves_nothing(tine):
    assert finish(srun(tine, 2, "-r", "run", "sh", "-c", "exit $SLURM_PROCID"))[0] == [0, 1]
    assert finish(srun(tine, 2, "-r", "none", "./absent"))[0] == [127, 127]
    assert not (tine.folder / "none").exists()


@pytest.mark.parametrize("env, options", [
    ({"SLURM_PROCID": "0", "SLURM_NTASKS": "4", "ENVIRONMENT": "BATCH"}, []),
    (slurm(0, 4, SLURM_STEP_ID="4294967290"), []),
    (slurm(0, 1), []),
    ({"PMI_RANK": "1", "PMI_SIZE": "2"}, ["-no-trace-mpi"]),
])
def test_what_is_no_rank_of_a_job_gets_a_plain_result(fast_tine, env, options):
    fast_tine.collect(*options, "true", env=env)
    assert "has no ranks" in fast_tine.run("report", "ranks", status=1).stderr


@pytest.mark.parametrize("rank", ["2", "-1", "", "../x"])
def test_a_rank_outside_its_job_is_refused(tine, rank):
    done = tine.collect("true", env={"PMI_RANK": rank, "PMI_SIZE": "2"}, status=125)
    assert "no rank of a job of 2" in done.stderr and not list(tine.folder.iterdir())


def test_ranks_share_the_users_locked_memory(fast_tine):
    if os.geteuid():
        pytest.skip("needs root, to run as a user whose allowance no other test draws on")
    tine = fast_tine.as_user(NOBODY - 7)
    tasks = srun(tine, 4, "-r", "run", "-knob", "collector=perf", "--", "cat", stdin=-1,
                 preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_MEMLOCK, (0, 0)))
    while (sum(path.stat().st_size > 0 for path in tine.folder.glob("run/ranks/*/trace.bin")) < 4
           and all(task.poll() is None for task in tasks)):
        time.sleep(0.02)
    statuses, errors = finish(tasks)
    assert statuses == [0] * 4, errors
