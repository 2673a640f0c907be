"""The analyses of events in tine.exe. test_windows.py runs these, since it has Wine started."""


def test_the_snapshot_works_as_it_does_without_a_pmu(tine_exe):
    done = tine_exe.run("collect", "performance-snapshot", "--", tine_exe.program, "self-check",
                        "-workload")
    assert "CPI Rate: n/a" in done.stderr
    summary = tine_exe.json("summary")
    assert "Windows" in summary["microarchitecture"].pop("unavailable")
    assert set((summary["microarchitecture"] | summary["top_down"]).values()) == {None}
    assert summary["cpu_time"] > 0.4 and summary["wait_time"] is not None
    assert summary["vectors"]["vector_time_percent"] < 10
    assert any(finding["id"].startswith("run-") for finding in summary["findings"])


def test_named_events_say_what_windows_lacks(tine_exe):
    said = tine_exe.run("collect", "runsa", "-knob", "event-config=cycles", "--", "cmd", "/c",
                        "exit", status=125).stderr
    assert "Windows" in said or "Linux" in said
    assert "Windows lets no ordinary program" in tine_exe.run("events").stderr
