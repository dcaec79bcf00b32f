"""A recorder that is short of something names the limit once, counts its losses and finishes its file."""

import os
import re
import resource
import signal
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

from always_on import START, environment
from attached import Attachment, each_source, require, runnable, running, status_of
from recorded import Stacks, program, read_line, seconds
from recordings import collapsed
from runners import TIMEOUT_SECONDS, Nfr, wait_until

MB = 2**20
PROGRAMS_STATUS = 7
each_way = pytest.mark.parametrize("way", ["record", "flag"])
each_sampling_source = pytest.mark.parametrize("source", ["agent", "kernel", "suspend"])


@dataclass(frozen=True)
class Outcome:
    messages: str
    losses: str
    stacks: Stacks
    # Sampled or not.
    cpu_seconds: float

    def times_named(self, limit: str) -> tuple[int, int]:
        return self.messages.count(limit), self.losses.count(limit)


def outcome_of(nfr: Nfr, file: Path, messages: str) -> Outcome:
    losses = nfr("print", "--events", "jdk.DataLoss,nfr.Notice", file)
    assert (losses.returncode, losses.stderr) == (0, "")
    stacks = collapsed(nfr, file) if nfr("print", "--events", "jdk.ExecutionSample", file).stdout else {}
    printed = nfr("print", "--json", "--events", "nfr.UnsampledCPU", file).stdout
    unsampled = sum(seconds(time) for time in re.findall(r'"(PT[^"]*)"', printed))
    return Outcome(messages, losses.stdout, stacks, sum(stacks.values()) / 1000 + unsampled)


def record_within(nfr, directory, limit, way, source, *command, options=""):
    require(nfr, source)
    file = directory / "out.jfr"
    words = {
        "record": ["record", "--source", source, "-i", "1ms", "-o", file, "--"],
        "flag": [f"{START}:source={source},filename={file},jdk.ExecutionSample#period=1ms{options}"],
    }
    result = nfr.run("prlimit", limit, nfr.path, *words[way], *command, env=environment(directory))
    assert result.returncode == PROGRAMS_STATUS, result.stderr
    return outcome_of(nfr, file, result.stderr)


def assert_stacks_of_labyrinth_are_true(stacks):
    leaves = [stack for stack in stacks if stack[-1] in ("even", "odd") and "main" in stack]
    assert leaves
    assert [stack[-1] for stack in leaves] == [("even", "odd")[stack.count("left") % 2] for stack in leaves]


@each_way
@pytest.mark.parametrize("megabytes", [64, 112])
def test_children_whose_rings_do_not_fit_are_counted(way, megabytes, nfr, build, tmp_path):
    # Under these limits a ring takes 1 MB.
    family = [program(build, "family"), "children", megabytes + 16, 10]
    outcome = record_within(nfr, tmp_path, f"--as={megabytes * MB}", way, "agent", *family)
    assert outcome.times_named(f"address space (ulimit -v is {megabytes}") == (1, 1), outcome.messages
    # The rings may have taken the room for names before the first sample came.
    assert any("member_work" in stack or stack[-1].startswith("family+0x") for stack in outcome.stacks)
    assert outcome.cpu_seconds >= 0.75


@each_way
@each_sampling_source
@pytest.mark.parametrize("members", ["children", "threads"])
def test_more_processes_or_threads_than_descriptors(way, source, members, nfr, build, tmp_path):
    limit = 32 + (2 * os.cpu_count() if source == "kernel" else 0)
    family = [program(build, "family"), members, 40, 20]
    outcome = record_within(nfr, tmp_path, f"--nofile={limit}", way, source, *family)
    expected = ("nfr: Started recording", "nfr: wrote", "nfr: the recorder is short of descriptors")
    assert [line for line in outcome.messages.splitlines() if not line.startswith(expected)] == []
    assert outcome.times_named("ulimit -n") in ((0, 0), (1, 1))
    assert outcome.cpu_seconds >= 0.75
    if source == "agent":
        assert any("member_work" in stack for stack in outcome.stacks)
        # Each child announces itself, and so does the program.
        starts = nfr("print", "--events", "jdk.ProcessStart", tmp_path / "out.jfr").stdout
        assert starts.count("jdk.ProcessStart {") == (41 if members == "children" else 1)


@pytest.mark.parametrize("free", [0, 1])
def test_ring_without_a_descriptor_is_not_taken_for_events(free, nfr, build, tmp_path):
    script = f"echo ready; read line; {program(build, 'family')} children 3 100"
    file = tmp_path / "out.jfr"
    recorder = nfr.popen("record", "-i", "1ms", "-o", file, "--", "sh", "-c", script, stdin=subprocess.PIPE)
    assert read_line(recorder.stdout) == "ready\n"
    limit = lowest_free_descriptor(recorder.pid) + free
    resource.prlimit(recorder.pid, resource.RLIMIT_NOFILE, (limit, limit))
    messages = recorder.communicate("\n", timeout=TIMEOUT_SECONDS)[1]

    assert recorder.returncode == PROGRAMS_STATUS, messages
    assert "System V" not in messages
    outcome = outcome_of(nfr, file, messages)
    assert outcome.times_named(f"descriptors (ulimit -n is {limit})") == (1, 1), messages
    assert outcome.cpu_seconds >= 0.28


def test_events_that_do_not_fit_are_not_blamed_on_the_system(nfr, build, tmp_path):
    command = [nfr.path, "record", "--", program(build, "emit"), "obey"]
    messages = nfr.run("prlimit", f"--as={48 * MB}", *command, cwd=tmp_path).stderr
    assert "of its address space" in messages
    assert "System V" not in messages


def lowest_free_descriptor(pid):
    """While it waits for work. At work it has further files open for a moment."""

    def taken_at_rest():
        before = status_of(pid)
        is_waiting = "poll" in Path(f"/proc/{pid}/wchan").read_text()
        taken = {int(name) for name in os.listdir(f"/proc/{pid}/fd")}
        after = status_of(pid)
        has_stayed = all(before[key] == after[key] for key in ("State", "voluntary_ctxt_switches"))
        return taken if is_waiting and has_stayed and after["State"].startswith("S") else None

    taken = wait_until(taken_at_rest, "the recorder waits")
    return min(set(range(len(taken) + 1)) - taken)


@each_way
@each_sampling_source
def test_stacks_that_outgrow_the_memory(way, source, nfr, build, tmp_path):
    outcome = record_within(nfr, tmp_path, f"--data={5 * MB}", way, source, program(build, "labyrinth"), 1)
    assert outcome.times_named("memory (ulimit -d is 5.0 MB)") == (1, 1), outcome.messages
    assert_stacks_of_labyrinth_are_true(outcome.stacks)
    assert outcome.cpu_seconds >= 0.95


def test_recording_in_memory_gives_up_history(nfr, build, tmp_path):
    # How soon the memory is full depends on how many samples a busy machine gives.
    script = f"until [ -e stop ]; do {program(build, 'labyrinth')} 1; done; exit {PROGRAMS_STATUS}"
    file, log = tmp_path / "out.jfr", tmp_path / "messages"
    flag = f"{START}:source=agent,filename={file},jdk.ExecutionSample#period=1ms,disk=false"
    with log.open("w") as messages:
        command = ["prlimit", f"--data={4 * MB}", nfr.path, flag, "sh", "-c", script]
        run = subprocess.Popen(command, cwd=tmp_path, env=environment(tmp_path), stderr=messages)
    try:
        wait_until(lambda: "older data was dropped" in log.read_text(), "the memory is full")
    finally:
        (tmp_path / "stop").touch()
    assert run.wait(TIMEOUT_SECONDS) == PROGRAMS_STATUS
    wait_until(lambda: "nfr: wrote" in log.read_text(), "the recording is written")

    outcome = outcome_of(nfr, file, log.read_text())
    assert outcome.messages.count("ulimit -d") == 1
    assert_stacks_of_labyrinth_are_true(outcome.stacks)


def test_recorder_without_any_memory_passes_on_the_status(nfr, build, tmp_path):
    script = f"echo ready; read line; {program(build, 'labyrinth')} 1"
    file = tmp_path / "out.jfr"
    recorder = nfr.popen("record", "-i", "1ms", "-o", file, "--", "sh", "-c", script, stdin=subprocess.PIPE)
    assert read_line(recorder.stdout) == "ready\n"
    # Less than it has already, so not even its reserve helps.
    resource.prlimit(recorder.pid, resource.RLIMIT_DATA, (MB, MB))
    messages = recorder.communicate("\n", timeout=TIMEOUT_SECONDS)[1]
    assert (recorder.returncode, "ulimit -d" in messages) == (PROGRAMS_STATUS, True), messages
    assert nfr("summary", file).returncode == 0 if file.exists() else "out of memory" in messages


@each_source
def test_recorder_that_may_start_no_thread(source, unprivileged, build):
    nfr = unprivileged
    with running(nfr, runnable(nfr, build, "resident")) as target:
        require(nfr, source, target.pid)
        attachment = Attachment(
            nfr, target.pid, nfr.directory, "--source", source, prefix=("prlimit", "--nproc=1")
        )
        attachment.process.send_signal(signal.SIGINT)
        messages = attachment.process.communicate(timeout=TIMEOUT_SECONDS)[1]
    assert attachment.process.returncode == 0, messages
    assert outcome_of(nfr, attachment.file, messages).times_named("threads (ulimit -u is 1,") == (1, 1), (
        messages
    )


@pytest.mark.parametrize("start", [["record", "--"], [START]])
def test_too_few_descriptors_to_start_is_said(start, nfr, tmp_path):
    result = nfr.run("prlimit", "--nofile=6", nfr.path, *start, "echo", "ran", cwd=tmp_path)
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr.count("ulimit -n is 6") == 1, result.stderr
    assert list(tmp_path.iterdir()) == []
