"""A program that is started again and again for a moment does without the agent, and nothing else does."""

import pytest

from attached import require
from recorded import program, record
from recordings import hot_methods

RUNS = 1500
each_shell = pytest.mark.parametrize("shell", ["sh", "bash"], ids=["vfork", "fork"])


def repeated(command, runs=RUNS):
    return f"i=0; while [ $i -lt {runs} ]; do {command}; i=$((i+1)); done"


def starts_of(nfr, recorded, command):
    return nfr("print", "--events", "jdk.ProcessStart", recorded.file).stdout.count(f'command = "{command}')


@each_shell
def test_brief_runs_are_left_out_but_accounted_for(shell, unprivileged):
    nfr = unprivileged
    require(nfr, "kernel")
    recorded = record(nfr, nfr.directory, "--", shell, "-c", repeated("/bin/true"))
    assert 0 < starts_of(nfr, recorded, "/bin/true") < RUNS
    assert "true runs very often" in nfr("print", "--events", "nfr.Notice", recorded.file).stdout
    unsampled = hot_methods(nfr, recorded.file)["losses"]["unsampled_programs"]
    assert "true" in {each["program"] for each in unsampled}


@each_shell
def test_another_program_after_them_has_its_agent(shell, nfr, build, tmp_path):
    elusive, split = program(build, "elusive"), program(build, "split")
    script = f"{repeated('/bin/true', 400)}; {elusive} 0.05 crash; ({split} 0.3)"
    recorded = record(nfr, tmp_path, "--", shell, "-c", script + "; true")
    assert recorded.count("sixty") >= 10
    assert "SIGSEGV" in nfr("print", "--events", "nfr.Crash", recorded.file).stdout


@each_shell
def test_a_run_that_turns_out_long_is_sampled(shell, nfr, build, tmp_path):
    require(nfr, "kernel")
    elusive = program(build, "elusive")
    script = f"{repeated(elusive, 400)}; {elusive} 0.8 plain; true"
    assert record(nfr, tmp_path, "--", shell, "-c", script).count("hidden") >= 50


@pytest.mark.parametrize("option", ["--source=agent", "--alloc"])
def test_no_run_is_left_out_where_no_other_source_would_do(option, nfr, tmp_path):
    recorded = record(nfr, tmp_path, option, "--", "sh", "-c", repeated("/bin/true", 300))
    assert starts_of(nfr, recorded, "/bin/true") == 300
