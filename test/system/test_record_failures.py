"""A failure is explained, spares an earlier recording, and does not harm the program."""

import os
import re
import resource
import signal
import stat
import subprocess

import pytest

from recorded import ask_for_work, of_type, program, read_line, record
from recordings import collapsed

EARLIER = b"an earlier recording"
PROGRAM = ["--", "echo", "started"]


@pytest.fixture
def earlier(tmp_path):
    file = tmp_path / "recording.jfr"
    file.write_bytes(EARLIER)
    return file


def assert_refused(result, status, *words):
    assert (result.returncode, result.stdout) == (status, ""), result.stderr
    assert result.stderr.startswith("nfr: ")
    for word in words:
        assert word in result.stderr


def assert_only_earlier(file):
    assert file.read_bytes() == EARLIER
    assert list(file.parent.glob("*.jfr*")) == [file]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("no-such-program", "not found in PATH"),
        ("./absent", "No such file"),
        ("./plain", "not executable"),
        ("./orphan", "interpreter"),
        ("orphan", "write ./orphan"),
        ("/tmp", "directory"),
    ],
)
def test_a_program_that_cannot_run(nfr, tmp_path, earlier, name, cause):
    (tmp_path / "plain").write_text("")
    (tmp_path / "orphan").write_text("#!/no/such/interpreter\n")
    (tmp_path / "orphan").chmod(0o755)
    assert_refused(nfr("record", "--", name, cwd=tmp_path), 1, f"cannot run {name}", cause)
    assert_only_earlier(earlier)


@pytest.mark.parametrize(
    ("options", "word"),
    [
        ("--frobnicate", "--frobnicate"),
        ("-i fast", "--interval"),
        ("-i 10", "--interval"),
        ("-i 0ms", "--interval"),
        ("-i -1ms", "--interval"),
        ("-i 1ns", "--interval"),
        ("-i 99999999999999999999s", "--interval"),
        ("-d soon", "--duration"),
        ("-d 0s", "--duration"),
        ("--source magic", "magic"),
        ("--stackdepth 0", "--stackdepth"),
        ("--stackdepth 1e9", "--stackdepth"),
        ("--maxchunksize 1", "--maxchunksize"),
        ("--set nonsense", "--set"),
        ("--set jdk.Nothing#enabled=true", "jdk.Nothing"),
        ("--set jdk.CPULoad#colour=red", "colour"),
        ("--set jdk.CPULoad#enabled=maybe", "maybe"),
        ("--set jdk.DataLoss#enabled=false", "jdk.DataLoss"),
        ("--debug-dir absent", "absent"),
        ("-o -", "standard output"),
    ],
)
def test_a_bad_option(nfr, tmp_path, earlier, options, word):
    assert_refused(nfr("record", *options.split(), *PROGRAM, cwd=tmp_path), 2, word)
    assert_only_earlier(earlier)


@pytest.mark.parametrize("arguments", [[], ["--"], ["-i", "1ms"]], ids=str)
def test_no_program(nfr, tmp_path, earlier, arguments):
    assert_refused(nfr("record", *arguments, cwd=tmp_path), 2, "no program")
    assert_only_earlier(earlier)


@pytest.mark.parametrize(
    ("output", "cause"),
    [
        ("absent/a.jfr", "No such file"),
        (".", "directory"),
        ("locked/a.jfr", "Permission denied"),
        ("protected.jfr", "Permission denied"),
        ("/dev/full", "No space"),
    ],
)
def test_an_output_that_cannot_be_written(unprivileged, output, cause):
    (unprivileged.directory / "locked").mkdir(0o555)
    protected = unprivileged.directory / "protected.jfr"
    protected.write_bytes(EARLIER)
    protected.chmod(0o444)
    assert_refused(unprivileged("record", "-o", output, *PROGRAM), 1, f"cannot write {output}", cause)
    assert_only_earlier(protected)


def test_a_file_size_limit_that_leaves_no_room(nfr, tmp_path, earlier):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    assert_refused(nfr("record", *PROGRAM, cwd=tmp_path, preexec_fn=limit), 1, "cannot write", "too large")
    assert_only_earlier(earlier)


def test_an_output_that_stops_growing(nfr, jdk17, build, tmp_path, earlier):
    command = [program(build, "deep"), 1, 16]
    process = nfr.popen("record", "-i", "1ms", "--", *command, stdin=subprocess.PIPE, cwd=tmp_path)
    partial = tmp_path / "recording.partial.jfr"
    ask_for_work(process, 0.1)
    while partial.stat().st_size == 0:
        ask_for_work(process, 0.1)
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (partial.stat().st_size + 100,) * 2)
    ask_for_work(process, 0.2)
    _, message = process.communicate(timeout=60)
    assert process.returncode == 1
    assert "cannot write recording.jfr: File too large" in message
    assert partial.name in message
    assert earlier.read_bytes() == EARLIER
    assert len(jdk17.events(partial, "jdk.ExecutionSample")) == sum(collapsed(nfr, partial).values()) > 0


def test_a_disk_that_fills(nfr, tmp_path):
    in_namespace = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    mount = 'mount -t tmpfs -o size=256k tmpfs "$0" && cd "$0"'
    if nfr.run(*in_namespace, mount, tmp_path).returncode != 0:
        pytest.skip("a tmpfs cannot be mounted in a private namespace here")
    script = f"""{mount} && echo earlier >recording.jfr
        "$1" record -- sh -c 'head -c 1000000 /dev/zero >filler 2>/dev/null; echo ran'; echo $?
        "$1" record -- echo started; echo $?
        cat recording.jfr; ls"""
    result = nfr.run(*in_namespace, script, tmp_path, nfr.path)
    assert result.stdout.split()[:4] == ["ran", "1", "1", "earlier"], result.stderr
    assert result.stderr.count("nfr: cannot write recording.jfr: No space left") == 2


def test_success_replaces_an_earlier_recording(nfr, tmp_path, earlier):
    earlier.chmod(0o644)
    result = nfr("record", "--", "cat", earlier, cwd=tmp_path)
    assert result.stdout == EARLIER.decode()
    assert earlier.read_bytes().startswith(b"FLR\0")
    assert stat.S_IMODE(earlier.stat().st_mode) == 0o600
    assert list(tmp_path.iterdir()) == [earlier]


def test_a_link_leads_to_the_recording(nfr, tmp_path, earlier):
    (tmp_path / "test.jfr").symlink_to(earlier.name)
    assert record(nfr, tmp_path, *PROGRAM).file.is_symlink()
    assert earlier.read_bytes().startswith(b"FLR\0")


def test_a_pipe_takes_the_recording(nfr, build, tmp_path):
    script = '"$0" record -o >(cat >copy.jfr) -- "$1" 0.1; wait $!'
    result = nfr.run("bash", "-c", script, nfr.path, program(build, "wander"), cwd=tmp_path)
    assert "nfr: wrote" in result.stderr
    assert sum(collapsed(nfr, tmp_path / "copy.jfr").values()) >= 8


def test_the_longest_file_name(nfr, tmp_path):
    name = "n" * os.pathconf(tmp_path, "PC_NAME_MAX")
    result = nfr("record", "-o", name, *PROGRAM, cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    assert [file.name for file in tmp_path.iterdir()] == [name]


def test_the_program_outlives_a_killed_recorder(nfr, build, tmp_path, earlier):
    # Deep stacks fill the ring. The second program has no recorder to meet.
    command = [
        "sh",
        "-c",
        '"$0" 50 10240 && "$1" 0.05 && echo unharmed',
        program(build, "deep"),
        program(build, "wander"),
    ]
    process = nfr.popen("record", "-i", "1ms", "--", *command, stdin=subprocess.PIPE, cwd=tmp_path)
    ask_for_work(process, 0.05)
    process.kill()
    ask_for_work(process, 0.5)
    assert process.communicate(timeout=60) == ("unharmed\n", "")
    assert earlier.read_bytes() == EARLIER


def test_a_stopped_recorder_loses_samples_and_says_so(nfr, jdk17, build, tmp_path):
    command = [program(build, "deep"), 50, 10_240]
    process = nfr.popen("record", "--", *command, stdin=subprocess.PIPE, cwd=tmp_path)
    ask_for_work(process, 0.1)
    process.send_signal(signal.SIGSTOP)
    ask_for_work(process, 0.8)
    process.send_signal(signal.SIGCONT)
    _, message = process.communicate(timeout=60)
    assert process.returncode == 0
    file = tmp_path / "recording.jfr"
    lost = sum(loss["samples"] for loss in of_type(jdk17.events(file, "jdk.DataLoss"), "jdk.DataLoss"))
    assert int(re.search(r"(\d+) lost", message)[1]) == lost > 0
    assert sum(collapsed(nfr, file).values()) + lost == pytest.approx(90, abs=5)


def test_a_stopped_recorder_does_not_hold_up_new_processes(nfr, tmp_path):
    script = "echo ready; read go; for i in $(seq 300); do /bin/true || exit; done; echo finished"
    process = nfr.popen("record", "--", "sh", "-c", script, stdin=subprocess.PIPE, cwd=tmp_path)
    assert read_line(process.stdout) == "ready\n"
    process.send_signal(signal.SIGSTOP)
    os.write(process.stdin.fileno(), b"\n")
    assert read_line(process.stdout) == "finished\n"
    process.send_signal(signal.SIGCONT)
    assert process.wait(60) == 0
