"""One recording covers every process of the tree that the agent can enter, and says why it could not."""

import os
import shutil
import subprocess
import sys

import pytest

from recorded import ask_for_work, functions, of_type, program, read_line, record
from recordings import collapsed


def test_forks_and_execs(nfr, jdk17, build, tmp_path):
    script = '"$1" 0.3 >/dev/null & echo $! $$; "$2"; wait; exec "$3" 0.1'
    programs = [program(build, name) for name in ("split", "in_handler", "wander")]
    recorded = record(nfr, tmp_path, "--", "sh", "-c", script, "sh", *programs)
    background, shell = map(int, recorded.result.stdout.split())
    events = jdk17.events(recorded.file, "jdk.ExecutionSample", "jdk.ProcessStart")

    def processes(function):
        samples = of_type(events, "jdk.ExecutionSample")
        return {e["sampledThread"]["group"]["name"] for e in samples if function in functions(e)}

    assert processes("sixty") == {f"split (pid {background})"}
    assert processes("left") == {f"wander (pid {shell})"}
    starts = {e["command"]: e for e in of_type(events, "jdk.ProcessStart") if not e["forked"]}
    assert starts[f"{programs[0]} 0.3"]["parentPid"] == starts[str(programs[1])]["parentPid"] == shell
    assert processes("handler") == {f"in_handler (pid {starts[str(programs[1])]['pid']})"}


def test_a_child_with_an_empty_environment(nfr, build, tmp_path):
    recorded = record(nfr, tmp_path, "--", "env", "-i", program(build, "split"), 0.3)
    assert recorded.count("sixty") == pytest.approx(18, abs=3)


@pytest.mark.parametrize("prefix", [[], ["env", "-i"]], ids=["usual environment", "empty environment"])
def test_a_child_of_system(nfr, build, tmp_path, prefix):
    caller = [sys.executable, "-c", "import os, sys; os.system(sys.argv[1])"]
    recorded = record(nfr, tmp_path, "--", *prefix, *caller, f"'{program(build, 'split')}' 0.3")
    assert recorded.count("sixty") == pytest.approx(18, abs=3)


def test_a_child_that_outlives_the_program(nfr, build, tmp_path):
    # The shell ends once the child has worked; the child waits for more input.
    script = 'mkfifo answer; exec 3<&0; "$0" 1 16 <&3 >answer & read done <answer'
    process = nfr.popen(
        "record", "--", "sh", "-c", script, program(build, "deep"), stdin=subprocess.PIPE, cwd=tmp_path
    )
    os.write(process.stdin.fileno(), b"0.1\n")
    assert process.wait(60) == 0
    assert "1 process left running" in read_line(process.stderr)
    process.communicate(timeout=60)
    assert any("bottom" in stack for stack in collapsed(nfr, tmp_path / "recording.jfr"))


def test_a_killed_program_keeps_its_samples(nfr, build, tmp_path):
    command = ["sh", "-c", 'echo $$; exec "$0" 1 16', program(build, "deep")]
    process = nfr.popen("record", "--", *command, stdin=subprocess.PIPE, cwd=tmp_path)
    pid = int(read_line(process.stdout))
    ask_for_work(process, 0.2)
    os.kill(pid, 9)
    assert process.wait(60) == -9
    assert sum(collapsed(nfr, tmp_path / "recording.jfr").values()) == pytest.approx(20, abs=2)


def test_a_static_program_runs_and_is_explained(nfr, build, tmp_path):
    recorded = record(nfr, tmp_path, "--source", "agent", "--", program(build, "static_parent"), status=7)
    assert recorded.result.stdout == "static\n"
    assert recorded.samples == 0
    assert "statically linked" in recorded.result.stderr
    assert "(100%) unsampled" in recorded.result.stderr


def test_a_static_parents_child_is_sampled(nfr, build, tmp_path):
    command = [program(build, "static_parent"), program(build, "split"), 0.3]
    recorded = record(nfr, tmp_path, "--source", "agent", "--", *command, status=7)
    assert recorded.count("sixty") == pytest.approx(18, abs=3)
    assert "statically linked" in recorded.result.stderr


def test_a_setuid_program_runs_and_is_explained(unprivileged):
    if os.geteuid() != 0:
        pytest.skip("only root can make a program that is setuid to another user")
    if os.statvfs(unprivileged.directory).f_flag & os.ST_NOSUID:
        pytest.skip("the temporary directory is mounted nosuid")
    # To a user who owns nothing, so that the file gives nobody anything.
    executable = unprivileged.copy(shutil.which("id"))
    os.chown(executable, 65533, 65533)
    executable.chmod(0o4755)
    if unprivileged.run(executable, "-u").stdout != "65533\n":
        pytest.skip("programs may not gain privileges here")
    recorded = record(unprivileged, unprivileged.directory, "--", executable, "-u")
    assert recorded.result.stdout == "65533\n"
    assert "it is setuid" in recorded.result.stderr
    assert all(line.startswith("nfr: ") for line in recorded.result.stderr.splitlines())


@pytest.mark.parametrize("first_line", ["#!/bin/sh\n", ""], ids=["with #!", "without"])
def test_a_script(nfr, build, tmp_path, first_line):
    script = tmp_path / "script"
    script.write_text(f'{first_line}"$@"\n')
    script.chmod(0o755)
    recorded = record(nfr, tmp_path, "--", script, program(build, "split"), 0.1)
    assert recorded.count("sixty") >= 4
    assert "no samples" not in recorded.result.stderr
