"""The reading commands beside the JDK's `jfr`, on fresh recordings and on public ones."""

import json
import os
import subprocess
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

import pytest

from recorded import SOURCES, program, record
from recordings import collapsed

CORPUS = Path(__file__).resolve().parents[3] / "shared" / "corpus"
INDEX = json.loads((CORPUS / "index.json").read_text()) if CORPUS.is_dir() else []
PUBLIC = {entry["file"]: entry for entry in INDEX if "counts" in entry}
needs_corpus = pytest.mark.skipif(not PUBLIC, reason="no public recordings in ../shared/corpus")


def output(nfr, *arguments):
    result = nfr(*arguments, encoding="utf-8")
    assert result.returncode == 0, result.stderr
    return result.stdout


def assert_same(ours, theirs):
    """Without pytest's comparison, which takes minutes on long texts."""
    if ours != theirs:
        at = max(0, len(os.path.commonprefix([ours, theirs])) - 200)
        pytest.fail(f"nfr:\n{ours[at : at + 400]}\nthe JDK:\n{theirs[at : at + 400]}")


def unordered(text):
    """JDK 25's text has events of the same instant in any order."""
    return "\n}\n\n".join(sorted(text.split("\n}\n\n")))


def event_counts(summary):
    rows = (line.split() for line in summary.partition("=\n")[2].splitlines())
    others = (".Checkpoint", ".Metadata")
    return {name: int(count) for name, count, _ in rows if count != "0" and not name.endswith(others)}


def jdk_stacks(jdk, *files):
    stacks = Counter()
    for event in (event for file in files for event in jdk.events(file, "jdk.ExecutionSample")):
        frames = event["values"]["stackTrace"]["frames"]
        names = [(frame["method"]["type"]["name"], frame["method"]["name"]) for frame in frames]
        stacks[event["values"]["sampledThread"]["javaName"], *names] += 1
    return stacks


@pytest.fixture(scope="session")
def jvm_recordings(tmp_path_factory):
    made = {}

    def of(jdk):
        if jdk not in made:
            made[jdk] = tmp_path_factory.mktemp("jvm") / "jvm.jfr"
            java = [jdk.home / "bin/java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx256m"]
            environment = {**os.environ, "TZ": "America/St_Johns"}
            subprocess.run([*java, SOURCES / "AllKinds.java", made[jdk]], check=True, env=environment)
        return made[jdk]

    return of


def test_print_gives_the_values_of_a_fresh_recording(nfr, jdk, jdk25, jvm_recordings):
    file = jvm_recordings(jdk)
    assert "Chunks: 2" in output(nfr, "summary", file)
    assert_same(output(nfr, "print", "--json", file), jdk25.jfr("print", "--json", file) + "\n")
    assert_same(unordered(output(nfr, "print", file)), unordered(jdk25.jfr("print", file)))


@pytest.mark.parametrize(
    "arguments",
    [
        ["print", "--xml", "--stack-depth", "2", "--events", "AllKinds,jdk.*Sample"],
        ["print", "--json", "--stack-depth", "0", "--categories", "TE,Profil*"],
        ["print", "--json", "--categories", "Fields,JA", "--events", "ThreadStart,CPULoad"],
        ["print", "--exact", "--events", "AllKinds"],
        ["metadata", "--events", "All*,jdk.Thread*"],
        ["summary"],
    ],
    ids=" ".join,
)
def test_options_give_what_the_jdk_gives(nfr, jdk25, jvm_recordings, arguments):
    file = jvm_recordings(jdk25)
    ours, theirs = output(nfr, *arguments, file), jdk25.jfr(*arguments, file)
    if arguments == ["summary"]:
        ours, theirs = ("".join(sorted(text.splitlines())) for text in (ours, theirs))
    assert_same(ours.rstrip(), theirs.rstrip())
    if "--xml" in arguments:
        assert len(ElementTree.fromstring(ours)[0]) > 22


def test_our_own_recording_prints_as_in_the_jdk(nfr, build, jdk25, tmp_path):
    file = record(nfr, tmp_path, "--wall", "--", program(build, "split"), 0.2).file
    assert_same(output(nfr, "print", "--json", file), jdk25.jfr("print", "--json", file) + "\n")
    assert_same(output(nfr, "metadata"), jdk25.jfr("metadata", file))


def test_joined_recordings_keep_their_names_and_times(nfr, build, jdk, jdk25, jvm_recordings, tmp_path):
    files = [tmp_path / "split.jfr", jvm_recordings(jdk25), tmp_path / "deep.jfr"]
    record(nfr, tmp_path, "--", program(build, "split"), 0.2).file.rename(files[0])
    record(nfr, tmp_path, "--", program(build, "deep"), 1, 16, input="0.2\n").file.rename(files[2])
    (tmp_path / "cat.jfr").write_bytes(b"".join(file.read_bytes() for file in files))
    joined = tmp_path / "joined.jfr"
    assert nfr("assemble", *files, joined).returncode == 0
    apart = sum((Counter(collapsed(nfr, file)) for file in files), Counter())
    assert collapsed(nfr, tmp_path / "cat.jfr") == collapsed(nfr, joined) == apart
    assert jdk_stacks(jdk, joined) == jdk_stacks(jdk, *files)

    def times(*sources):
        return [
            x["values"]["startTime"][17:22] for file in sources for x in jdk.events(file, "jdk.ThreadEnd")
        ]

    assert times(joined) == times(*files)
    assert nfr("assemble", *files).returncode == 2


def test_a_cut_off_jvm_recording_is_mended_for_the_jdk(nfr, jdk25, jvm_recordings, tmp_path):
    whole = jvm_recordings(jdk25)
    (tmp_path / "cut.jfr").write_bytes(whole.read_bytes()[:-3000])
    assert nfr("assemble", tmp_path / "cut.jfr", tmp_path / "mended.jfr").returncode == 3
    mended = jdk_stacks(jdk25, tmp_path / "mended.jfr")
    assert Counter() < mended <= jdk_stacks(jdk25, whole)


@pytest.mark.parametrize(
    "rules",
    [
        ["--exclude-events", "AllKinds,jdk.Active*"],
        ["--include-categories", "JA,Test*", "--exclude-threads", "main"],
        ["--include-threads", "sorter ?", "--include-events", "*Allocation*"],
    ],
    ids=" ".join,
)
def test_scrub_keeps_what_the_jdk_keeps(nfr, jdk25, jvm_recordings, tmp_path, rules):
    file, ours, theirs = jvm_recordings(jdk25), tmp_path / "ours.jfr", tmp_path / "theirs.jfr"
    assert "test.AllKinds" in output(nfr, "scrub", *rules, file, ours).partition("Removed events:")[2]
    jdk25.jfr("scrub", *rules, file, theirs)
    assert_same(jdk25.jfr("print", "--json", ours), output(nfr, "print", "--json", theirs)[:-1])
    assert b"long enough to be pooled" in file.read_bytes()
    assert b"long enough to be pooled" not in ours.read_bytes()


def test_disassemble_makes_the_jdks_files_and_assemble_undoes_it(nfr, jdk25, jvm_recordings, tmp_path):
    file, ours, theirs = jvm_recordings(jdk25), tmp_path / "ours", tmp_path / "theirs"
    for directory in (ours, theirs):
        directory.mkdir()
    output(nfr, "disassemble", "--max-chunks", 1, "--output", ours, file)
    jdk25.jfr("disassemble", "--max-chunks", 1, "--output", theirs, file)
    assert {x.name: x.read_bytes() for x in ours.iterdir()} == {
        x.name: x.read_bytes() for x in theirs.iterdir()
    }
    assert nfr("disassemble", "--max-size", "1k", "--output", ours, file).returncode == 1
    output(nfr, "assemble", ours, tmp_path / "again.jfr")
    assert (tmp_path / "again.jfr").read_bytes() == file.read_bytes()


@needs_corpus
@pytest.mark.parametrize("name", PUBLIC or ["none"])
def test_public_recordings_give_their_counts_and_the_jdks_values(nfr, jdk25, name):
    expected, file = PUBLIC[name]["counts"], CORPUS / name
    if "FastSlow" in name:
        # A type id changes its meaning in the last chunk, so the JDK, which made the index, misnames
        # these events. Given that chunk alone, it counts them.
        expected = expected | {"jdk.NativeLibrary": 44}
    assert event_counts(output(nfr, "summary", file)) == expected
    assert sum(collapsed(nfr, file).values()) == expected.get("jdk.ExecutionSample", 0)
    text = output(nfr, "print", "--json", file)
    if "jdk25" in PUBLIC[name]:
        assert Counter(event["type"] for event in json.loads(text)["recording"]["events"]) == expected
    else:
        assert_same(text, jdk25.jfr("print", "--json", file) + "\n")


@needs_corpus
@pytest.mark.parametrize(
    ("name", "flag", "weights"),
    [
        ("grafana-wall.jfr", "--wall", {"profiler.WallClockSample": "samples"}),
        ("grafana-nativemem.jfr", "--alloc", {"profiler.Malloc": "size"}),
        (
            "grafana-example.jfr",
            "--alloc",
            {
                "jdk.ObjectAllocationInNewTLAB": "tlabSize",
                "jdk.ObjectAllocationOutsideTLAB": "allocationSize",
            },
        ),
    ],
)
def test_async_profilers_other_samples_are_weighed(nfr, jdk25, name, flag, weights):
    total = sum(x["values"][weights[x["type"]]] for x in jdk25.events(CORPUS / name, *weights, stack_depth=0))
    assert sum(collapsed(nfr, CORPUS / name, flag).values()) == total > 0


def test_jvm_stacks_are_those_of_the_jdk(nfr, jdk25, jvm_recordings):
    file = jvm_recordings(jdk25)
    stacks = Counter()
    for event in jdk25.events(file, "jdk.ExecutionSample"):
        trace = event["values"]["stackTrace"]
        methods = [frame["method"] for frame in reversed(trace["frames"])]
        names = [f"{method['type']['name'].replace('/', '.')}.{method['name']}" for method in methods]
        stacks[*["[truncated]"] * trace["truncated"], *names] += 1
    assert collapsed(nfr, file) == stacks
