"""Where the agent's samples stay away, another source takes over, or the missing time is named."""

import json
import os
import shutil
import subprocess

import pytest

from always_on import START, environment
from attached import require, runnable
from recorded import SOURCES, Recorded, of_type, program, record
from recordings import collapsed, hot_methods


def source_changes(nfr, file):
    printed = nfr("print", "--json", "--events", "nfr.SourceChange", file).stdout
    changes = of_type(json.loads(printed)["recording"]["events"], "nfr.SourceChange")
    return {(change["program"], change["source"]): change["reason"] for change in changes}


def unsampled_programs(nfr, file):
    return {each["program"]: each for each in hot_methods(nfr, file)["losses"]["unsampled_programs"]}


def assert_all_cpu_counts_once(nfr, recorded, about):
    unsampled = hot_methods(nfr, recorded.file)["losses"]["unsampled_cpu_ns"] / 1e7
    used = 100 * sum(recorded.usage)
    assert recorded.samples + unsampled == about(used, 0.1 * used, 0.01)


@pytest.mark.parametrize("shell", ["sh", "bash"], ids=["vfork", "fork"])
def test_static_and_go_children_of_a_script(shell, unprivileged, build, tmp_path):
    nfr = unprivileged
    require(nfr, "kernel")
    if shutil.which("go") is None:
        pytest.skip("go is missing")
    cache = os.environ | {"GOCACHE": str(tmp_path / "cache")}
    subprocess.run(["go", "build", "-o", tmp_path / "hot", SOURCES / "hot.go"], check=True, env=cache)
    script = f"{runnable(nfr, build, 'static_elusive')} 0.4 plain; {nfr.copy(tmp_path / 'hot')}; true"
    recorded = record(nfr, nfr.directory, "--", shell, "-c", script)

    assert recorded.count("hidden") >= 30
    assert all("main.middle" in stack for stack in recorded.through("main.leaf"))
    assert source_changes(nfr, recorded.file) == {
        ("static_elusive", "kernel"): "it is statically linked",
        ("hot", "kernel"): "it is statically linked",
    }
    assert "source agent and kernel" in recorded.result.stderr


@pytest.mark.parametrize("way", ["masked", "thread", "cloned"])
def test_a_program_that_escapes_the_agent(way, nfr, build, tmp_path, about):
    require(nfr, "kernel")
    recorded = record(nfr, tmp_path, "--", program(build, "elusive"), 1.3, way)
    assert recorded.count("seen") >= 110
    assert recorded.count("hidden") >= 25
    assert all("main" in stack or way == "thread" for stack in recorded.through("hidden"))
    assert ("elusive", "kernel") in source_changes(nfr, recorded.file)
    assert_all_cpu_counts_once(nfr, recorded, about)


def test_a_child_with_an_agent_below_a_covered_program_counts_once(nfr, build, tmp_path, about):
    require(nfr, "kernel")
    script = f"{program(build, 'static_elusive')} 0.1 plain {program(build, 'split')} 0.5; true"
    recorded = record(nfr, tmp_path, "--", "sh", "-c", script)
    assert recorded.count("sixty") == about(30, 5, 0.01)
    starts = nfr("print", "--events", "jdk.ProcessStart", recorded.file).stdout
    assert starts.count(f'command = "{program(build, "split")}') == 1


def test_a_covered_program_keeps_its_crash_stack(nfr, build, tmp_path):
    require(nfr, "kernel")
    recorded = record(nfr, tmp_path, "--", program(build, "elusive"), 0.8, "crash", status=-11)
    assert ("elusive", "kernel") in source_changes(nfr, recorded.file)
    crash = nfr("print", "--events", "nfr.Crash", recorded.file).stdout
    assert "crash" in crash and "main" in crash


def without_perf(nfr, build, *arguments, **options):
    return nfr.run(program(build, "deny"), "fail", "perf_event_open", nfr.path, *arguments, **options)


def test_suspend_covers_in_one_run_but_never_always_on(nfr, build, tmp_path):
    require(nfr, "suspend")
    file = tmp_path / "out.jfr"
    # Without an idle processor, the stops can be some tenths of a second apart.
    command = ["sh", "-c", f"{program(build, 'static_elusive')} 0.7 plain; true"]
    result = without_perf(nfr, build, "record", "-o", file, "--", *command)
    assert Recorded(file, result, collapsed(nfr, file)).count("hidden") >= 20
    assert source_changes(nfr, file) == {("static_elusive", "suspend"): "it is statically linked"}

    without_perf(nfr, build, f"{START}:filename={file}", *command, env=environment(tmp_path))
    assert source_changes(nfr, file) == {}
    missing = unsampled_programs(nfr, file)["static_elusive"]
    assert missing["cpu_ns"] >= 2e8
    assert missing["cause"].startswith(
        "it is statically linked, and no other source can sample it: a seccomp"
    )


def test_a_static_program_is_not_stopped_unasked_when_always_on(nfr, build, tmp_path):
    require(nfr, "suspend")
    file = tmp_path / "out.jfr"
    command = [program(build, "static_elusive"), 0.2, "plain"]
    result = without_perf(nfr, build, f"{START}:filename={file}", *command, env=environment(tmp_path))
    assert "source=suspend may work" in result.stderr
    assert unsampled_programs(nfr, file)["static_elusive"]["cpu_ns"] >= 3e8

    without_perf(nfr, build, f"{START}:source=suspend,filename={file}", *command, env=environment(tmp_path))
    assert any("hidden" in stack for stack in collapsed(nfr, file))


def test_nothing_covers_for_a_source_that_was_asked_for(nfr, build, tmp_path):
    recorded = record(nfr, tmp_path, "--source", "agent", "--", program(build, "elusive"), 0.5, "masked")
    assert not any("hidden" in stack for stack in recorded.stacks)
    missing = unsampled_programs(nfr, recorded.file)["elusive"]
    assert (missing["cpu_ns"], missing["cause"]) == (pytest.approx(5e8, rel=0.2), None)
    assert "unsampled [elusive " in recorded.result.stderr
    assert "By program: elusive " in nfr("view", "hot-methods", recorded.file).stdout


def test_a_program_that_no_source_may_enter_is_named(unprivileged, build):
    nfr = unprivileged
    recorded = record(nfr, nfr.directory, "--", runnable(nfr, build, "elusive"), 0.8, "private")
    missing = unsampled_programs(nfr, recorded.file)["elusive"]
    assert missing["cpu_ns"] == pytest.approx(8e8, rel=0.2)
    assert missing["cause"].startswith("no other source can sample it: ")


@pytest.mark.parametrize("name", ["elusive", "static_elusive"])
def test_short_processes_are_named(name, nfr, build, tmp_path):
    script = f"for i in $(seq 400); do {program(build, name)}; done; true"
    recorded = record(nfr, tmp_path, "--", "sh", "-c", script)
    assert unsampled_programs(nfr, recorded.file)[name]["cause"] == "too short-lived to sample"
