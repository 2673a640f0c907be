"""The memory analyses in tine.exe. test_windows.py imports these, to share its Wine prefix."""

from wine import build_windows


def test_the_estimate_names_the_strided_array(tine_exe, folder):
    program = build_windows("windows/arrays.c", folder / "arrays.exe")
    for words, expected in ((), "strided"), (("heap",), "anonymous 0x"):
        tine_exe.run("collect", "memory-access", "-knob", "sampling-interval=2", program, *words)
        summary = tine_exe.json("summary")
        top = summary["top_memory_objects"][0]
        assert top["Memory Object"].startswith(expected) and top["Object Size"] >= 32 << 20
        assert summary["memory_access"]["page_faults"] is None
    assert "Linux" in tine_exe.run("collect", "memory-consumption", program, status=125).stderr
