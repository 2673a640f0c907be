"""Where names come from: separate debug files, search folders, servers and archives."""

import contextlib
import json
import os
import random
import shutil
import signal
import socket
import subprocess
import time
import urllib.request

import pytest

import names
from code_helpers import view
from harness import NOBODY, identity, need
from names import SOURCES, run

TURNS = 60_000_000


def build(folder, *flags, compiler="gcc", name="app"):
    """Compiles a copy of the sources in `folder`, where any .dwo files are then left."""
    folder.mkdir(parents=True, exist_ok=True)
    for source in ("main.c", "other.c", "mix.h"):
        shutil.copy(SOURCES / source, folder)
    run(compiler, "-O2", "-g", *flags, "-c", "main.c", "other.c", cwd=folder)
    run(compiler, *flags, "main.o", "other.o", "-o", name, cwd=folder)
    return folder / name


class Program:
    """A plain build, and what tine makes of it: the truth for the same code stored otherwise."""

    def __init__(self, tine, compiler="gcc", flags=()):
        self.tine, self.folder = tine, tine.folder / "build"
        self.path = build(self.folder, *flags, compiler=compiler)
        self.addresses = names.instructions(self.path, "^(work_|main$)")
        self.plain = self.named()
        assert max(map(len, self.plain.values())) == 3

    def named(self, **settings):
        return names.named(self.tine, self.path, self.addresses, **settings)

    def finalized(self, *options, **settings):
        self.tine.run("finalize", "-r", "sampled", *options, **settings)
        return names.chains(self.tine, "sampled")[str(self.path)]

    def row(self):
        return names.module_row(self.tine, "app")

    def split_off(self, debug_file, link=False):
        debug_file.parent.mkdir(parents=True, exist_ok=True)
        run("objcopy", "--only-keep-debug", self.path, debug_file)
        links = [f"--add-gnu-debuglink={debug_file}"] if link else []
        run("objcopy", "--strip-all", *links, self.path)


@pytest.fixture
def app(tine):
    return Program(tine)


def real_functions(found):
    return {address: chain[-1].name for address, chain in found.items()}


def is_unnamed(found):
    return all(name.startswith(("func@0x", "[app]")) for name in real_functions(found).values())


@pytest.mark.parametrize("method", ["zlib", "zlib-gnu", "zstd"])
def test_compressed_sections(app, method):
    size = app.path.stat().st_size
    run("objcopy", f"--compress-debug-sections={method}", app.path)
    assert app.path.stat().st_size < size
    assert app.named() == app.plain


@pytest.mark.parametrize("place", ["app.dbg", ".debug/app.dbg"])
def test_debuglink(app, place):
    app.split_off(app.folder / place, link=True)
    assert app.named() == app.plain
    assert f"debug: used: {app.folder / place}" in app.row()["Searched"]


def test_without_a_build_id_a_debuglink_is_checked_by_its_checksum(fast_tine, folder):
    program = build(folder / "build", "-Wl,--build-id=none")
    debug_file = folder / "build/app.dbg"
    run("objcopy", "--only-keep-debug", program, debug_file)
    run("objcopy", "--strip-all", f"--add-gnu-debuglink={debug_file}", program)
    fast_tine.collect("-r", "r", "--", program, TURNS)
    assert names.module_row(fast_tine, "app", "r")["Status"] == "ok"

    (folder / "r/symbols.bin").unlink()
    debug_file.write_bytes(debug_file.read_bytes() + b"\0")
    assert f"other build: {debug_file}" in names.module_row(fast_tine, "app", "r")["Searched"]
    os.utime(program)
    assert names.module_row(fast_tine, "app", "r")["Status"] == "other build"


# Neither llvm-dwp 14 nor binutils' dwp can pack gcc's DWARF 5.
@pytest.mark.parametrize(
    "compiler, flags, packer",
    [
        ("gcc", "-gdwarf-4", None),
        ("gcc", "-gdwarf-5", None),
        ("clang", "-gdwarf-4", None),
        ("clang", "-gdwarf-5", None),
        ("gcc", "-gdwarf-4", "dwp"),
        ("clang", "-gdwarf-4", "llvm-dwp"),
        ("clang", "-gdwarf-5", "llvm-dwp"),
    ],
)
def test_split_dwarf(tine, compiler, flags, packer):
    app = Program(tine, compiler, [flags])
    build(app.folder, flags, "-gsplit-dwarf", compiler=compiler)
    if packer:
        run(packer, "main.dwo", "other.dwo", "-o", "app.dwp", cwd=app.folder)
        for file in app.folder.glob("*.dwo"):
            file.unlink()
    assert app.named() == app.plain
    assert app.row()["Status"] == "ok"


def test_a_missing_or_stale_dwo_is_named(app, folder):
    build(app.folder, "-gsplit-dwarf")
    (folder / "kept/deep").mkdir(parents=True)
    shutil.move(app.folder / "other.dwo", folder / "kept/deep")
    assert real_functions(app.named()) == real_functions(app.plain)
    row = app.row()
    assert (row["Status"], row["Then"]) == ("partial", "finalize again")
    assert "other.dwo" in row["Remedy"]
    assert f"split: missing: {app.folder}/other.dwo" in row["Searched"]
    assert "other.dwo" in app.tine.run("symbols", app.path).stdout

    shutil.copy(app.folder / "main.dwo", app.folder / "other.dwo")
    assert app.finalized("-search-dir", "kept") == app.plain
    assert f"split: other build: {app.folder}/other.dwo" in app.row()["Searched"]


@pytest.mark.parametrize("options", [[], ["--relative"], ["--dwarf-5"]])
def test_dwz(app, folder, options):
    twin, shared = build(app.folder, "-O1", name="twin"), app.folder / "shared.debug"
    run("dwz", *options, "-m", shared, app.path, twin)
    assert app.named() == app.plain

    (folder / "kept").mkdir()
    shutil.move(shared, folder / "kept")
    found = app.named()
    assert real_functions(found) == real_functions(app.plain)
    assert all(frame.name for chain in found.values() for frame in chain)
    assert app.row()["Status"] == "partial" and "shared.debug" in app.row()["Remedy"]
    assert app.finalized("-search-dir", "kept") == app.plain


def test_mini_debug_info(app):
    mini = app.folder / "mini"
    run("objcopy", "--only-keep-debug", app.path, mini)
    run("strip", "--strip-debug", mini)
    run("xz", mini)
    run("objcopy", "--strip-all", "--add-section", f".gnu_debugdata={mini}.xz", app.path)
    assert real_functions(app.named()) == real_functions(app.plain)
    row = app.row()
    assert (row["Status"], row["Then"]) == ("no line table", "rebuild and collect again")
    assert "-g" in row["Remedy"]


def test_search_folders_are_recursive_and_another_build_is_never_used(app, folder):
    app.split_off(folder / "symbols/a/b/any name")
    (folder / "symbols/a/loop").symlink_to(folder / "symbols")
    other = build(folder / "wrong", "-O1")
    assert is_unnamed(app.named(options=["-search-dir", "wrong"]))
    assert app.row()["Status"] == "stripped"
    assert f"debug: other build: {other}" in app.row()["Searched"]
    assert app.finalized("-search-dir", "wrong", "-search-dir", "symbols") == app.plain


def test_a_rebuilt_or_moved_binary(app, folder):
    (app.tine.folder / "sampled/symbols.bin").unlink()
    for copy in ("tree/x/app", "tree/y/build/app"):
        (folder / copy).parent.mkdir(parents=True)
        shutil.copy(app.path, folder / copy)
    build(app.folder, "-O1")
    assert is_unnamed(app.finalized())
    assert (app.row()["Status"], float(app.row()["Unnamed"])) == ("other build", 100)
    assert "report symbols" in app.tine.run("report", "summary", "-r", "sampled").stdout
    app.path.unlink()
    app.finalized()
    assert app.row()["Status"] == "missing"
    assert app.finalized("-search-dir", "tree") == app.plain
    assert f"binary: used: {folder}/tree/y/build/app" in app.row()["Searched"]


def test_finalizing_again_never_loses_a_name(app):
    run("strip", "--strip-debug", app.path)
    assert app.finalized() == app.plain
    app.path.unlink()
    assert app.finalized() == app.plain
    assert "kept from an earlier" in app.tine.run("report", "symbols", "-r", "sampled").stdout


def test_a_debug_file_is_enough_once_the_binary_has_been_seen(app, folder):
    app.split_off(folder / "symbols/app")
    assert is_unnamed(app.named())
    app.path.unlink()
    assert app.finalized("-search-dir", "symbols") == app.plain


def test_an_archive_needs_nothing_else(tine, folder):
    program = build(folder / "build", "-gsplit-dwarf", "-Wl,--build-id=none")
    run("objcopy", "--only-keep-debug", program, f"{program}.dbg")
    run("objcopy", "--strip-all", f"--add-gnu-debuglink={program}.dbg", program)
    tine.collect("-r", "r", "--", program, TURNS)
    before = names.chains(tine, "r")[str(program)]
    assert any(chain[0].name == "scramble" for chain in before.values())
    for _ in range(2):
        tine.run("archive", "-r", "r")
    shutil.copytree(folder / "r", folder / "elsewhere", copy_function=shutil.copyfile)
    shutil.rmtree(folder / "build")
    shutil.rmtree(folder / "r")
    (folder / "elsewhere/symbols.bin").unlink()
    tine.run("finalize", "-r", "elsewhere")
    assert names.chains(tine, "elsewhere")[str(program)] == before
    copy = folder / f"elsewhere/archive/sources{folder}/build/mix.h"
    assert copy.read_bytes() == (SOURCES / "mix.h").read_bytes()


def test_sources_are_matched_by_their_longest_suffix(app, folder):
    for place in ("tree/a", "tree/z/build", "tree/rebuild"):
        (folder / place).mkdir(parents=True)
        (folder / place / "mix.h").write_text(place)
    (app.folder / "mix.h").unlink()
    (folder / "sampled/symbols.bin").unlink()
    app.finalized("-source-search-dir", "tree")
    app.tine.run("archive", "-r", "sampled", "-source-search-dir", "tree")
    assert (folder / f"sampled/archive/sources{app.folder}/mix.h").read_text() == "tree/z/build"


def assert_whole_without_the_target(tine):
    assert "scramble" in {row["Function"] for row in tine.rows("hotspots", "-r", "r")}
    code = view(tine, "work_here", "-r", "r", "-group-by", "address")
    assert any("imul" in row["Assembly"] and "scramble" in row["Inlined From"] for row in code)
    tine.run("archive", "-r", "r")
    (tine.folder / "r/symbols.bin").unlink()
    assert names.module_row(tine, "app", "r")["Status"] == "ok"


def apart(user):
    """Starts a shell script that has mounts of its own."""
    need("unshare")
    command = ["unshare", "--mount", *(["--map-root-user"] if user or os.geteuid() else [])]
    if subprocess.run([*command, "true"], **identity(user)).returncode:
        pytest.skip("this user may not make a mount namespace")
    return [*command, "sh", "-c"]


def test_a_target_is_read_through_its_own_root_and_outlived(fast_tine, user, folder):
    tine, mode = fast_tine.as_user(user), "deferred" if user else "fast"
    inside, outside = build(folder / "inside", "-gsplit-dwarf"), build(folder / "place", "-O0")
    key = names.build_id(inside)
    run("objcopy", "--only-keep-debug", inside, folder / "app.debug")
    run("strip", inside)
    inside.parent.rename(folder / "image")
    ids, place = f"/usr/lib/debug/.build-id/{key[:2]}", outside.parent
    script = (
        f"mount -t tmpfs none {place} && cp image/app app.debug image/*.dwo {place} && "
        f"mount -t tmpfs none /usr/lib/debug && mkdir -p {ids} && "
        f"ln -s {place}/app.debug {ids}/{key[2:]}.debug && exec {outside} {TURNS}"
    )
    tine.collect("-r", "r", "-finalization-mode", mode, "--", *apart(user), script)
    assert "(in the target's root)" in names.module_row(tine, "app", "r")["Searched"]
    shutil.rmtree(folder / "image")
    (folder / "app.debug").unlink()
    assert not list(folder.glob("r/archive/*/*/libc*"))
    assert_whole_without_the_target(tine)


def test_a_program_that_is_deleted_as_it_runs_is_outlived(tine, folder):
    program = build(folder / "build")
    script = f"exec 3<{program}; rm {program}; exec /proc/self/fd/3 {TURNS * 5}"
    tine.collect("-r", "r", "--", "sh", "-c", script)
    assert_whole_without_the_target(tine)


def test_a_search_folder_may_be_inside_a_living_container(app, folder):
    app.split_off(folder / "app.debug")
    (folder / "private").mkdir()
    script = "mount -t tmpfs none private && mv app.debug private && echo && exec cat"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*apart(None), script], cwd=folder, **pipes) as container:
        container.stdout.readline()
        inside = f"/proc/{container.pid}/root{folder}/private"
        assert app.named(options=["-search-dir", inside]) == app.plain


@contextlib.contextmanager
def debuginfod(files):
    need("debuginfod")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = ["debuginfod", "-F", "-d", ":memory:", "-p", str(port), files]
    environment = {**os.environ, "DEBUGINFOD_URLS": "", "HOME": str(files)}
    server = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL, stderr=-2)
    try:
        yield f"http://127.0.0.1:{port}"
    finally:
        server.kill()
        server.wait()


def wait_until_served(url):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    for _ in range(600):
        with contextlib.suppress(OSError):
            return direct.open(url).close()
        time.sleep(0.1)
    pytest.fail(f"debuginfod never served {url}")


def asking(url, folder, **more):
    return {"DEBUGINFOD_URLS": url, "XDG_CACHE_HOME": str(folder), "no_proxy": "*", **more}


def test_debuginfod_serves_the_binary_and_its_debug_file_and_they_are_cached(app, folder):
    key = names.build_id(app.path)
    app.split_off(folder / "served/app.debug")
    shutil.copy(app.path, folder / "served")
    with debuginfod(folder / "served") as url:
        for kind in ("debuginfo", "executable"):
            wait_until_served(f"{url}/buildid/{key}/{kind}")
        assert is_unnamed(app.named())
        app.path.unlink()
        (folder / "sampled/symbols.bin").unlink()
        assert app.finalized(env=asking(url, folder)) == app.plain
    (folder / "sampled/symbols.bin").unlink()
    assert app.finalized(env=asking(url, folder)) == app.plain


def test_a_silent_server_meets_the_time_limit_or_ctrl_c(app, folder):
    app.split_off(folder / "symbols/app.debug")
    app.named()
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}"
        before = (folder / "sampled/symbols.bin").read_bytes()
        with app.tine.start("finalize", "-r", "sampled", env=asking(url, folder)) as process:
            silent.settimeout(60)
            with silent.accept()[0]:
                process.send_signal(signal.SIGINT)
                assert "tine finalize -r sampled" in process.communicate(timeout=50)[1]
        assert process.returncode and (folder / "sampled/symbols.bin").read_bytes() == before

        assert is_unnamed(app.finalized(env=asking(url, folder, DEBUGINFOD_MAXTIME="1")))
        assert "timed out" in app.row()["Searched"] and "MAXTIME" in app.row()["Remedy"]
    assert app.finalized("-search-dir", "symbols") == app.plain


def test_damage_costs_only_that_modules_names(tine, folder):
    program = build(folder / "build")
    tine.collect("-r", "r", "--", program, TURNS)
    others = {path: found for path, found in names.chains(tine, "r").items() if "libc" in path}
    whole, pick = program.read_bytes(), random.Random(4)
    damaged = [whole[:size] for size in (0, 40, 700, len(whole) // 2, len(whole) - 100)]
    for _ in range(6):
        changed = bytearray(whole)
        for _ in range(60):
            changed[pick.randrange(len(whole) * 2 // 3, len(whole))] = pick.randrange(256)
        damaged.append(changed)
    for contents in damaged:
        program.write_bytes(contents)
        (folder / "r/symbols.bin").unlink()
        tine.run("finalize", "-r", "r")
        found = names.chains(tine, "r")
        assert others and all(found[path] == others[path] for path in others)
        if len(contents) < len(whole):
            assert names.module_row(tine, "app", "r")["Status"] == "corrupt"


def test_damaged_stored_symbols_are_resolved_again(app, folder):
    stored = folder / "sampled/symbols.bin"
    stored.write_bytes(stored.read_bytes()[:-9])
    assert names.chains(app.tine, "sampled")[str(app.path)] == app.plain
    assert "damaged" in app.tine.run("finalize", "-r", "sampled").stderr


def test_an_unreadable_binary_is_said_to_be(app, folder):
    (folder / "sampled/symbols.bin").unlink()
    app.path.chmod(0)
    user = app.tine.as_user(NOBODY if os.geteuid() == 0 else None)
    assert names.module_row(user, "app")["Status"] == "unreadable"


def test_awkward_names_and_paths_stay_text(tine, folder):
    place = folder / os.fsdecode(b'my lib (v2) "q"\n\x1b[31m\xad')
    program = build(place, "-g0")
    long_name = "w" * 10000
    renames = [os.fsdecode(b"work_here=a\xad\x1b[0m\n'b"), f"work_elsewhere={long_name}"]
    tine_options = ["-r", "r", "--", os.fsencode(program), TURNS]
    run("objcopy", *(f"--redefine-sym={rename}" for rename in renames), program)
    tine.collect(*tine_options)
    functions = {row["Function"] for row in tine.rows("hotspots", "-r", "r")}
    assert {r"a\xAD\x1B[0m\x0A'b", long_name} <= functions
    for form in ("text", "csv", "json"):
        for command in (["report", "symbols", "-r", "r"], ["symbols", os.fsencode(program)]):
            text = tine.run(*command, "-format", form).stdout
            assert "my lib (v2)" in text and "xAD" in text and "\x1b" not in text
            assert form != "json" or json.loads(text)
    tine.run("archive", "-r", "r")


def test_advice_before_a_collection_covers_libraries(tine, folder):
    (folder / "lib").mkdir()
    run("gcc", "-O2", "-s", "-shared", "-fPIC", SOURCES / "other.c", "-o", folder / "lib/libo.so")
    run("gcc", "-g", SOURCES / "main.c", "-Llib", "-lo", "-Wl,-rpath,$ORIGIN/lib", cwd=folder)

    def advice(program):
        rows = json.loads(tine.run("symbols", program, "-format", "json").stdout)["rows"]
        return {row["Module"]: row for row in rows}

    rows = advice("./a.out")
    assert (rows["a.out"]["Status"], rows["libo.so"]["Status"]) == ("ok", "stripped")
    loaded = [word for word in run("ldd", folder / "a.out").split() if word.startswith("/")]
    assert {row["Module Path"] for row in rows.values()} == {
        os.path.realpath(path) for path in [folder / "a.out", *loaded]
    }
    (folder / "lib/libo.so").unlink()
    assert advice("./a.out")["libo.so"]["Status"] == "missing"
    need("xz", "dpkg")
    assert "xz-utils-dbgsym" in advice("xz")["xz"]["Remedy"]


def test_bad_requests_name_their_cause(app):
    tine = app.tine
    for command in ("finalize", "archive"):
        failed = tine.run(command, "-r", "sampled", "-search-dir", "nowhere", status=1)
        assert "-search-dir nowhere does not exist" in failed.stderr
    assert "not an ELF" in tine.run("symbols", app.folder / "main.c", status=1).stderr
    assert "./nothing" in tine.run("symbols", "./nothing", status=1).stderr
    tine.run("-finalize", "-result-dir", "sampled", "-finalization-mode=full", "-discard-raw-data")
