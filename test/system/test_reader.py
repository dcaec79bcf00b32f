"""summary, view and export, on recordings written here and on public ones."""

import gzip
import json
import os
import resource
import signal
import struct
from collections import Counter
from pathlib import Path

import pytest

CORPUS = Path(__file__).resolve().parents[3] / "shared" / "corpus"
COMMANDS = [("summary",), ("view", "hot-methods"), ("export", "--format", "collapsed")]
each_command = pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command[0])
needs_corpus = pytest.mark.skipif(not CORPUS.is_dir(), reason="no public recordings in ../shared/corpus")

# The least that a profile needs. A field is (name, type id, further attributes).
LONG, STRING, METHOD, FRAME, STACK, SAMPLE, SETTING, UNSAMPLED = range(2, 10)
TYPES = {
    LONG: ("long", []),
    STRING: ("java.lang.String", []),
    METHOD: ("jdk.types.Method", [("name", STRING, {})]),
    FRAME: ("jdk.types.StackFrame", [("method", METHOD, {})]),
    STACK: ("jdk.types.StackTrace", [("frames", FRAME, {"dimension": 1})]),
    SAMPLE: ("jdk.ExecutionSample", [("stackTrace", STACK, {"constantPool": "true"})]),
    SETTING: ("jdk.ActiveSetting", [("id", LONG, {}), ("name", STRING, {}), ("value", STRING, {})]),
    UNSAMPLED: ("nfr.UnsampledCPU", [("cpuTime", LONG, {})]),
}


def encode(*values):
    out = bytearray()
    for value in values:
        if isinstance(value, str):
            out += encode(3, len(value.encode())) + value.encode()
            continue
        while value > 0x7F:
            out.append(value & 0x7F | 0x80)
            value >>= 7
        out.append(value)
    return bytes(out)


def record(*values):
    body = encode(*values)
    size = next(len(body) + head for head in range(1, 5) if len(encode(len(body) + head)) == head)
    return encode(size) + body


def metadata():
    strings = {}

    def element(name, attributes, children=()):
        words = [name, *(str(word) for pair in attributes.items() for word in pair)]
        first, *rest = (strings.setdefault(word, len(strings)) for word in words)
        return [first, len(attributes), *rest, len(children), *(n for child in children for n in child)]

    classes = []
    for type_id, (name, fields) in TYPES.items():
        kind = {"superType": "jdk.jfr.Event"} if type_id >= SAMPLE else {}
        members = [element("field", {"name": field, "class": of, **more}) for field, of, more in fields]
        classes.append(element("class", {"name": name, "id": type_id, **kind}, members))
    root = element("root", {}, [element("metadata", {}, classes)])
    return record(0, 0, 0, 1, len(strings), *strings, *root)


def chunk(stacks, unsampled_ms=0):
    """`stacks` maps "root;leaf" to a number of samples."""
    body = metadata() + record(SETTING, SAMPLE, "period", "10 ms") + record(UNSAMPLED, unsampled_ms * 10**6)
    for key, (stack, count) in enumerate(stacks.items(), 1):
        frames = stack.split(";")[::-1]
        body += record(SAMPLE, key) * count + record(1, 0, 0, 0, 0, 1, STACK, 1, key, len(frames), *frames)
    return b"FLR\0" + struct.pack(">HH7qI", 2, 1, 68 + len(body), 0, 68, 0, 10**9, 0, 10**9, 1) + body


CHUNK = chunk({"main;parse": 30, "main;parse;read": 20})
COLLAPSED = "main;parse 60\nmain;parse;read 40\n"


@pytest.fixture
def recording(tmp_path):
    path = tmp_path / "app.jfr"
    path.write_bytes(CHUNK * 2)
    return path


def event_counts(summary):
    rows = (line.split() for line in summary.partition("=\n")[2].splitlines())
    others = (".Checkpoint", ".Metadata")
    return {name: int(count) for name, count, _ in rows if count != "0" and not name.endswith(others)}


def test_hot_methods_shows_self_total_and_cpu_time(nfr, recording):
    result = nfr("view", "--width", 80, "--limit", 2, "hot-methods", recording)
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout.splitlines() == [
        "Hot methods: 100 samples of 10 ms, 1.00 s of CPU time",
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
        (gzip.compress(CHUNK), "gzip"),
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
    ("path", "words"), [(".", "a directory"), ("absent.jfr", "No such file"), ("/dev/zero", "not a JFR")]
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
        (["summary", "f", "g"], "unexpected argument 'g'"),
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


@needs_corpus
def test_public_recordings_give_their_counts(nfr):
    entries = [entry for entry in json.loads((CORPUS / "index.json").read_text()) if "counts" in entry]
    assert entries
    for entry in entries:
        expected = entry["counts"]
        if "FastSlow" in entry["file"]:
            # A type id changes its meaning in the last chunk, so the JDK, which made the index, misnames
            # these events. Given that chunk alone, it counts them.
            expected = expected | {"jdk.NativeLibrary": 44}
        assert event_counts(nfr("summary", CORPUS / entry["file"]).stdout) == expected, entry["file"]
        export = nfr("export", CORPUS / entry["file"])
        samples = sum(int(line.rpartition(" ")[2]) for line in export.stdout.splitlines())
        assert (export.returncode, samples) == (0, expected.get("jdk.ExecutionSample", 0)), entry["file"]


@needs_corpus
def test_a_jvm_recording_reads_as_in_the_jdk(nfr, jdk25):
    path = CORPUS / "jmc-flush_incremental_metadata.jfr"
    assert nfr("summary", path).stdout == jdk25.jfr("summary", path)
    stacks = Counter()
    for event in jdk25.events(path, "jdk.ExecutionSample"):
        trace = event["values"]["stackTrace"]
        methods = [frame["method"] for frame in reversed(trace["frames"])]
        names = [f"{method['type']['name'].replace('/', '.')}.{method['name']}" for method in methods]
        stacks[";".join(["[truncated]"] * trace["truncated"] + names)] += 1
    assert nfr("export", path).stdout.splitlines() == sorted(f"{stack} {n}" for stack, n in stacks.items())
