"""What all the reading commands share: inputs, outputs, damage and limits."""

import contextlib
import gzip
import json
import os
import pty
import resource
import signal
import struct
import subprocess
import time

import pytest

from small_chunks import SAMPLE, STACK, chunk, encode, record, with_header

COMMANDS = [("summary",), ("view", "hot-methods"), ("export", "--format", "collapsed"), ("print", "--json")]
each_command = pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command[0])

CHUNK = chunk({"main;parse": 30, "main;parse;read": 20})
COLLAPSED = "main;parse 60\nmain;parse;read 40\n"


@pytest.fixture
def recording(tmp_path):
    path = tmp_path / "app.jfr"
    path.write_bytes(CHUNK * 2)
    return path


def test_hot_methods_shows_self_total_and_cpu_time(nfr, recording):
    result = nfr("view", "--width", 80, "--limit", 2, "hot-methods", recording, env={"TZ": "UTC"})
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout.splitlines() == [
        "Hot methods: 100 samples of 10 ms, 1.00 s of CPU time",
        "Covers 1970-01-01 00:00:00 to 00:00:01 UTC (1.00 s)",
        "",
        " Self      %  Total      %  Function",
        "   60  60.0%    100 100.0%  parse",
        "   40  40.0%     40  40.0%  read",
        "... and 1 more function; --limit 0 shows all.",
    ]


@pytest.mark.parametrize("name", ["-", "/dev/stdin"])
def test_a_recording_can_come_through_a_pipe(nfr, name):
    result = nfr("export", "--format", "collapsed", name, input=CHUNK * 2, text=False)
    assert (result.returncode, result.stdout.decode(), result.stderr) == (0, COLLAPSED, b"")


@pytest.mark.parametrize(("unsampled_ms", "export_warns"), [(5, False), (250, True)])
def test_unsampled_cpu_is_reported(nfr, recording, unsampled_ms, export_warns):
    recording.write_bytes(chunk({"main": 100}, unsampled_ms))
    line = f"CPU that no sample saw: {unsampled_ms} ms"
    assert line in nfr("view", "hot-methods", recording).stdout
    assert (line in nfr("export", recording).stderr) == export_warns


def test_a_recording_without_samples_says_so(nfr, recording):
    recording.write_bytes(chunk({}))
    assert "no CPU samples" in nfr("view", "hot-methods", recording).stdout
    result = nfr("export", recording)
    assert (result.returncode, result.stdout) == (0, "")
    assert "no CPU samples" in result.stderr


@each_command
def test_a_cut_off_file_gives_its_whole_chunks(nfr, recording, command):
    whole = nfr(*command, recording).stdout
    recording.write_bytes(CHUNK * 2 + CHUNK[:100])
    result = nfr(*command, recording)
    assert (result.returncode, result.stdout) == (3, whole)
    assert f"Lost 100 bytes at offset {2 * len(CHUNK)}: the chunk is cut off" in result.stderr


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "it is empty"),
        (b"some text", "not a JFR recording"),
        (b"PERFILE2" + bytes(100), "perf.data"),
        (gzip.compress(b"some text"), "not a JFR recording"),
        (b"FLR\0\0\0\0\x09" + bytes(100), "format 0.9"),
        (b"FLR\0\0\x03\0\0" + bytes(100), "format 3.0"),
    ],
    ids=["empty", "text", "perf", "gzip", "old", "future"],
)
def test_other_files_are_named(nfr, recording, content, words):
    recording.write_bytes(content)
    result = nfr("summary", recording)
    assert (result.returncode, result.stdout) == (1, "")
    assert words in result.stderr.replace(str(recording), "")


@pytest.mark.parametrize(
    ("path", "words"), [(".", "holds no chunks"), ("absent.jfr", "No such file"), ("/dev/zero", "not a JFR")]
)
def test_paths_that_hold_no_recording(nfr, tmp_path, path, words):
    result = nfr("summary", path, cwd=tmp_path)
    assert result.returncode == 1
    assert words in result.stderr


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["sumary"], "did you mean 'summary'"),
        (["help", "veiw"], "did you mean 'view'"),
        (["view", "hot-method", "f"], "did you mean 'hot-methods'"),
        (["view", "--widht", "80", "hot-methods", "f"], "did you mean '--width'"),
        (["view", "--limit", "-1", "hot-methods", "f"], "--limit takes a number"),
        (["export", "--format", "colapsed", "f"], "did you mean 'collapsed'"),
        (["export", "f", "-o"], "-o needs a value"),
        (["summary"], "FILE is required"),
        (["scrub", "f", "g", "h"], "unexpected argument 'h'"),
        (["print", "--json", "--xml", "f"], "only one of"),
        (["view", "--begin", "10", "hot-methods", "f"], "--begin: '10' is not a time"),
        (["view", "--begin", "2s", "--end", "1s", "hot-methods", "f"], "is not before"),
        (["view", "--begin", "-2s", "hot-methods", "-"], "not known before it has been read"),
        (["view", "--wall", "cpu-load", "f"], "only hot-methods"),
        (["assemble", "f"], "the file to write"),
        ([], "Usage:"),
    ],
)
def test_wrong_usage(nfr, arguments, words):
    result = nfr(*arguments)
    assert (result.returncode, result.stdout) == (2, "")
    assert words in result.stderr


def test_help_and_version(nfr):
    assert "export" in nfr("--help").stdout
    assert "--limit N" in nfr("help", "view").stdout
    assert nfr("view", "-h").stdout == nfr("help", "view").stdout
    assert nfr("--version").stdout.startswith("nfr ")


@each_command
def test_a_full_disk_is_an_error(nfr, recording, command):
    with open("/dev/full", "w") as full:
        result = nfr(*command, recording, stdout=full)
    assert result.returncode == 1
    assert "No space left" in result.stderr


@pytest.mark.parametrize(("default_signals", "status"), [(True, -signal.SIGPIPE), (False, 0)])
def test_a_closed_pipe_ends_quietly(nfr, recording, default_signals, status):
    reading, writing = os.pipe()
    os.close(reading)
    result = nfr("export", recording, stdout=writing, restore_signals=default_signals)
    os.close(writing)
    assert (result.returncode, result.stderr) == (status, "")


def test_only_a_finished_export_replaces_the_output(nfr, recording, tmp_path):
    def allow_tiny_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10))

    output = tmp_path / "out"
    output.write_text("earlier")
    output.chmod(0o640)
    assert nfr("export", "-o", output, tmp_path / "absent").returncode == 1
    assert nfr("export", "-o", output, "-", input=CHUNK[:100], text=False).returncode == 3
    assert nfr("export", "-o", output, recording, preexec_fn=allow_tiny_files).returncode == 1
    assert output.read_text() == "earlier"
    assert nfr("export", "-o", output, recording).returncode == 0
    assert (output.read_text(), output.stat().st_mode & 0o777) == (COLLAPSED, 0o640)
    assert set(tmp_path.iterdir()) == {recording, output}


def test_export_refuses_to_replace_its_input(nfr, recording, tmp_path):
    (tmp_path / "link").symlink_to(recording)
    assert nfr("export", "-o", tmp_path / "link", recording).returncode == 2
    assert recording.read_bytes() == CHUNK * 2


def test_gzip_several_files_and_directories_read_as_one(nfr, tmp_path):
    repository = tmp_path / "2026_01_01_00_00_00_7"
    repository.mkdir()
    (repository / "a.jfr").write_bytes(CHUNK)
    (repository / "b.jfr.gz").write_bytes(gzip.compress(CHUNK))
    (repository / "not yet flushed.jfr").write_bytes(bytes(200))
    members = gzip.compress(CHUNK[:99]) + gzip.compress(CHUNK[99:] + CHUNK)
    for result in (
        nfr("export", repository / "a.jfr", repository / "b.jfr.gz", text=False),
        nfr("export", repository, text=False),
        nfr("export", tmp_path, text=False),
        nfr("export", "-", input=members, text=False),
    ):
        assert (result.returncode, result.stdout.decode(), result.stderr) == (0, COLLAPSED, b"")


def test_a_bad_file_is_a_loss_in_a_directory_and_a_mistake_when_named(nfr, recording, tmp_path):
    (tmp_path / "bad.jfr").write_text("text")
    result = nfr("export", tmp_path)
    assert (result.returncode, result.stdout) == (3, COLLAPSED)
    assert "bad.jfr: it is not a JFR recording" in result.stderr
    result = nfr("export", recording, tmp_path / "bad.jfr")
    assert (result.returncode, result.stdout) == (1, "")


def test_cut_off_gzip_gives_what_it_holds(nfr, recording):
    recording.write_bytes(gzip.compress(CHUNK * 2) + gzip.compress(CHUNK)[:30])
    result = nfr("export", recording)
    assert (result.returncode, result.stdout) == (3, COLLAPSED)
    assert "compressed data is cut off" in result.stderr


def test_a_cut_off_chunk_gives_the_events_whose_stacks_it_holds(nfr, recording):
    recording.write_bytes(CHUNK[:-5])
    result = nfr("export", recording)
    assert (result.returncode, result.stdout) == (3, "main;parse 30\n")
    assert "5 bytes short of its end" in result.stderr
    assert "20 events left out" in result.stderr


def test_a_damaged_first_header_loses_only_its_chunk(nfr, recording):
    recording.write_bytes(bytes(8) + CHUNK[8:] + CHUNK * 2)
    result = nfr("export", recording)
    assert (result.returncode, result.stdout) == (3, COLLAPSED)
    assert f"Lost {len(CHUNK)} bytes at offset 0" in result.stderr


def test_an_open_chunk_is_read_up_to_its_last_flush(nfr, recording):
    recording.write_bytes(CHUNK + CHUNK[:64] + b"\x07" + CHUNK[65:] + record(SAMPLE, 1) * 3)
    result = nfr("export", recording)
    assert (result.returncode, result.stdout) == (0, COLLAPSED)
    assert "still being written" in result.stderr


@pytest.mark.parametrize(
    "command", [*COMMANDS, ("print",), ("print", "--xml"), ("view", "all-events")], ids=" ".join
)
def test_names_never_act_as_terminal_escapes(nfr, recording, command):
    recording.write_bytes(chunk({"\x1b]0,title\x07\x9b2J\r": 1}))
    result = nfr(*command, recording, text=False)
    assert result.returncode == 0
    assert all(letter == "\n" or letter.isprintable() for letter in result.stdout.decode())


def test_the_json_of_a_damaged_file_is_whole(nfr, recording):
    recording.write_bytes(CHUNK + CHUNK[:-5])
    events = json.loads(nfr("print", "--json", "--events", "ExecutionSample", recording).stdout)
    assert len(events["recording"]["events"]) == 80


def test_long_work_shows_progress_only_on_a_terminal(nfr):
    master, terminal = pty.openpty()
    shown = nfr.popen("export", "-", stdin=subprocess.PIPE, stderr=terminal, text=False)
    silent = nfr.popen("export", "-", stdin=subprocess.PIPE, text=False)
    os.set_blocking(master, False)
    seen = b""
    for _ in range(600):
        for process in (shown, silent):
            process.stdin.write(CHUNK * 10)
            process.stdin.flush()
        time.sleep(0.05)
        with contextlib.suppress(BlockingIOError):
            seen += os.read(master, 4096)
        if seen.count(b"\r") > 1:
            break
    assert seen.startswith(b"nfr: read ")
    assert silent.communicate() == (shown.communicate()[0], b"")
    for descriptor in (master, terminal):
        os.close(descriptor)


def _metadata(*values):
    return with_header(record(0, 0, 0, 1, *values))


HUGE = 2**40
BEYOND_THE_LIMITS = {
    "strings": lambda: with_header(encode(2_000_020, 0, 0, 0, 1, 2_000_000) + bytes(2_000_010)),
    "string length": lambda: _metadata(1, 3, HUGE),
    "elements": lambda: with_header(
        encode(3_000_020, 0, 0, 0, 1, 1, "a", 0, 0, 2_500_000) + bytes(3_000_002)
    ),
    "nesting": lambda: _metadata(1, "a", *[0, 0, 1] * 10_000),
    "frames": lambda: with_header(CHUNK[68:] + record(1, 0, 0, 0, 0, 1, STACK, 1, 9, HUGE)),
    "constants": lambda: with_header(CHUNK[68:] + record(1, 0, 0, 0, 0, 1, STACK, HUGE)),
    "chunk size": lambda: CHUNK[:8] + struct.pack(">q", HUGE) + CHUNK[16:],
    "false headers": lambda: (CHUNK[:8] + struct.pack(">q", 3_000_000) + CHUNK[16:68]) * 50_000,
    "false records": lambda: with_header(
        CHUNK[68:] + encode(1_000_000, 1, 0, 0, 0, 0, 1, STACK, 9999) * 200_000
    ),
}


@pytest.mark.parametrize("name", BEYOND_THE_LIMITS)
def test_what_is_beyond_the_limits_is_refused_in_bounded_memory_and_work(nfr, recording, name):
    def confine():
        resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
        resource.setrlimit(resource.RLIMIT_CPU, (10, 10))

    recording.write_bytes(BEYOND_THE_LIMITS[name]())
    result = nfr("print", "--json", recording, preexec_fn=confine)
    assert result.returncode == 3, result.stderr
    assert " offset " in result.stderr
