"""Command lines from public scripts that drive VTune, run through a link with its name."""

import os
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import ROOT, Tine
from memory_helpers import heap_tine  # noqa: F401


@pytest.fixture(scope="module")
def links(stage, sanitized_program):
    (stage / "links").mkdir()
    for name in "vtune", "amplxe-cl":
        (stage / "links" / name).symlink_to(sanitized_program)
    return stage / "links"


@pytest.fixture
def vtune(links, folder):
    return Tine(links / "vtune", folder)


@pytest.fixture(scope="module")
def collected(links, stage):
    matrix = ROOT / "build" / "release" / "samples" / "matrix"
    Tine(links / "vtune", stage).run("-collect", "hotspots", "-r", "scripted", matrix, "naive", 512)
    return stage / "scripted"


@pytest.fixture
def result(collected, folder):
    return Path(shutil.copytree(collected, folder / "R"))


APP = "sh -c 'echo ran; exit 3'"


@pytest.mark.parametrize(
    "line, status",
    [
        (f"-collect hotspots -r R -- {APP}", 0),
        (f"-collect hotspots -r=R {APP}", 0),
        (f"--collect=hotspots --result-dir=R --return-app-exitcode -- mpiexec.mpich {APP}", 3),
        (f"-collect hotspots -no-summary -result-dir R -- {APP}", 0),
        (f"-trace-mpi -collect hotspots -r R -data-limit=0 {APP}", 0),
        (
            "-collect hotspots -no-summary -loop-mode=loop-and-function -inline-mode=on"
            f" -resume-after 1 -result-dir R {APP}",
            0,
        ),
        (f"-collect-with runss -r R -app-working-dir / -finalization-mode=full {APP}", 0),
        (f"-c hotspots -r R -no-follow-child -d unlimited -cpu-mask 0 -no-analyze-system {APP}", 0),
    ],
)
def test_collections_run(vtune, folder, line, status):
    done = vtune.run(*shlex.split(line), status=status)
    assert done.stdout.startswith("ran\n")
    assert ("Elapsed Time" in done.stdout) == ("-no-summary" not in line)
    assert f"vtune: Using result path `{folder}/R'" in done.stderr.splitlines()
    assert all(line.startswith("vtune: ") for line in done.stderr.splitlines())


def test_the_old_names_attach(links, folder):
    shutil.copy(shutil.which("sleep"), folder / folder.name[-14:])
    line = "-collect advanced-hotspots -knob collection-detail=stack-and-callcount -data-limit=0"
    with subprocess.Popen([folder / folder.name[-14:], "60"]) as target:
        try:
            done = Tine(links / "amplxe-cl", folder).run(
                *line.split(), f"-target-process={folder.name[-14:]}", "-duration=0.2"
            )
        finally:
            target.kill()
    assert "does not count calls" in done.stderr and (folder / "r000ah").is_dir()


def test_other_analyses_parse_and_are_said_to_be_absent(vtune, folder):
    said = vtune.run(*"-collect io true".split(), status=125).stderr
    assert "'io' is not available" in said and "Cannot find analysis type" in said
    assert not list(folder.iterdir())


def test_memory_access(vtune, folder):
    vtune.run(*"-collect memory-access -start-paused -resume-after=0.12 -- true".split())
    assert (folder / "r000macc").is_dir()


def test_memory_access_with_objects(heap_tine, folder):  # noqa: F811
    (folder / "vtune").symlink_to(heap_tine.program)
    Tine(folder / "vtune", folder).run(
        *"-c memory-access -knob analyze-mem-objects=true -r R -- true".split())
    assert heap_tine.json("summary", "-r", "R")["data_quality"]["state"] == "finished"


@pytest.mark.parametrize("line", ["-collect uarch-exploration -r R",
                                  "-r R -collect-with runsa -knob event-config=page-faults"])
def test_a_collection_by_pid_lasts_until_the_target_ends(vtune, line):
    with subprocess.Popen(["sleep", "2"]) as target:
        vtune.run(*line.split(), "-target-pid", target.pid)
        assert target.poll() == 0
    assert vtune.json("summary", "-r", "R")["elapsed_time"] > 0


def test_the_analyses_of_hardware_events(vtune, folder):
    system = "-analyze-system" if os.geteuid() == 0 else ""
    vtune.run(*"-collect general-exploration -search-dir . -call-stack-mode all -trace-mpi"
              f" {system} -start-paused true".split())
    vtune.run(*"-r R -collect-with runsa -knob event-config=page-faults:sa=1 -- true".split())
    assert (folder / "r000ge").is_dir()
    header = vtune.run(*"-report hw-events -format csv -r R".split()).stdout.splitlines()[0]
    assert header.startswith("Function\tHardware Event Count:page-faults\tModule")


@pytest.mark.parametrize(
    "option",
    [
        "-discard-raw-data",
        "-allow-multiple-runs",
        "-mrte-mode=native",
        "-target-duration-type=short",
        "-knob=enable-characterization-insights=false",
        "-v",
    ],
)
def test_an_option_that_cannot_matter_gets_a_note(vtune, option):
    assert "has no effect" in vtune.run("-collect", "hotspots", option, "true").stderr


@pytest.mark.parametrize(
    "option",
    ["-ring-buffer=5"],
)
def test_an_option_that_would_change_the_answer_is_refused(vtune, option):
    done = vtune.run("-collect", "hotspots", option, "echo", status=125)
    assert "is not available" in done.stderr and done.stdout == ""


@pytest.mark.parametrize(
    "line, words",
    [
        ("-R summary -report-output F -format csv -csv-delimiter tab", "Level\tMetric Name\t"),
        ("-report summary -r R -report-knob show-issues=false", "Top Hotspots"),
        ("-report summary -result-dir R -format html -report-output F", "<html"),
        (
            "-report hotspots -format csv -csv-delimiter comma -result-dir R -report-output F"
            " -group-by=package",
            "Package,CPU Time",
        ),
        (
            "-report hotspots -r R -source-object function=multiply_naive"
            ' -group-by=basic-block,address -column=block,"CPU Time:Self",assembly',
            "Assembly",
        ),
        ("-report callstacks -result-dir R -format csv", "Function\tFunction Stack\tCPU Time"),
        ("-report gprof-cc -result-dir R -format text -report-output F", "Index by function name"),
        (
            '-R top-down -call-stack-mode all -column="CPU Time:Self","Module" -report-out F'
            ' -filter "Function Stack" -format csv -csv-delimiter comma -r R',
            "Function Stack,CPU Time:Self,Module\n",
        ),
        ("-report hotspots -r R/*.vtune", "row_times_column"),
    ],
)
def test_reports_run(vtune, folder, result, line, words):
    shutil.copytree(result, folder / "r000hs")
    done = vtune.run(*shlex.split(line))
    assert words in ((folder / "F").read_text() if " F" in line.replace('"F', "") else done.stdout)


@pytest.mark.parametrize(
    "line",
    [
        "-report hw-events -group-by=function -group-by=module -group-by=source-file"
        " -group-by=source-line -group-by=thread -r R -format=csv -report-output=F"
        " -csv-delimiter=','",
        "-R hw-events -r R -group-by source-line -csv-delimiter tab",
    ],
)
def test_hardware_reports_run(vtune, folder, line):
    vtune.run(*"-r R -collect-with runsa -knob event-config=page-faults:sa=1 -- true".split())
    done = vtune.run(*shlex.split(line))
    header, *rows = ((folder / "F").read_text() if "=F" in line else done.stdout).splitlines()
    assert rows and "Source Line" in header and "Hardware Event Count:page-faults" in header


@pytest.mark.parametrize(
    "line",
    [
        "-finalize -result-dir R -finalization-mode=full -discard-raw-data",
        "-finalize -r R -search-dir all:rp=R -search-dir sym=R -search-dir src:r=R",
        "-archive -r R",
    ],
)
def test_results_are_finalized_and_archived(vtune, result, line):
    (result / "symbols.bin").unlink()
    vtune.run(*line.split())
    assert "row_times_column" in vtune.run("-report", "hotspots", "-r", "R").stdout
    assert (result / "symbols.bin").exists() or "-archive" in line
