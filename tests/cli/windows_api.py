"""<tine.h> and <VtuneApi.h> under Wine. test_windows.py runs these, with its own prefix."""

from harness import WORKLOADS
from installed_api import STRICT, functions, output
from profiles import truth
from wine import MINGW, windows_path


def build_against(home, source, program, *flags):
    """Returns the environment that it needs."""
    output(f"{MINGW}-gcc", "-O2", "-g", *STRICT, WORKLOADS / source, *flags, "-Wl,-Bstatic",
           "-lpthread", "-o", program)
    return {"WINEPATH": windows_path(home / "lib")}


def test_a_program_marks_pauses_and_collects_itself(tine_exe, tine, folder):
    flags = output("pkg-config", "--cflags", "--libs", tine_exe.home / "lib/pkgconfig/tine.pc")
    env = build_against(tine_exe.home, "annotated.c", folder / "annotated.exe", *flags.split())
    told = truth(tine_exe.collect("--", "annotated.exe", "marks", env=env).stdout)
    update = tine.json("tasks", "-filter", "task=update")["rows"][0]
    assert update["Task Count"] == 10 and told["inside"] <= update["Task Time"] <= told["outside"]
    seen = functions(tine, "-filter", "task=physics")
    assert {name for name in seen if name.startswith("in_")} == {"in_physics"}

    tine_exe.other(folder / "annotated.exe").run("self", "collector=auto", env=env)
    seen = functions(tine, "-r", "first result")
    assert "wanted" in seen and "unwanted" not in seen


def test_a_legacy_program_writes_its_file(tine_exe, folder):
    home = tine_exe.home
    env = build_against(home, "legacy.c", folder / "legacy.exe", f"-I{home}/include",
                        f"-L{home}/lib", "-lVtuneApi")
    told = truth(tine_exe.other(folder / "legacy.exe").run(env=env).stdout)
    assert (told["CPU_CLK_UNHALTED.CORE"], told["INST_RETIRED.ANY"]) == (1, 0)
    seen = functions(tine_exe, "-r", "results.tb5")
    assert "wanted" in seen and "unwanted" not in seen
