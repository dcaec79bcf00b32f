"""Both JDKs read recordings of one chunk and of many, and find the stacks that the program had."""

import re
import struct
from collections import Counter
from itertools import pairwise

import pytest

from recorded import functions, of_type, program, record

STEPS = 10


def split_chunks(file):
    data, chunks = file.read_bytes(), []
    while data:
        assert data.startswith(b"FLR\0")
        (size,) = struct.unpack_from(">Q", data, 8)
        assert 0 < size <= len(data)
        chunks.append(data[:size])
        data = data[size:]
    return chunks


def check_stacks(samples):
    at_leaves = [stack for stack in map(functions, samples) if stack[-1] in ("even", "odd")]
    assert len(at_leaves) >= 0.8 * len(samples)
    for stack in at_leaves:
        steps = stack[stack.index("main") + 1 : -1]
        assert stack[0] == "_start"
        assert len(steps) == STEPS
        assert set(steps) <= {"left", "right"}
        assert stack[-1] == ("odd" if steps.count("left") % 2 else "even")
    assert {sample["sampledThread"]["osName"] for sample in samples} == {"wander"}


@pytest.fixture(scope="module")
def single(nfr, build, tmp_path_factory):
    recorded = record(nfr, tmp_path_factory.mktemp("single"), "--", program(build, "wander"), 0.4)
    assert len(split_chunks(recorded.file)) == 1
    return recorded


@pytest.fixture(scope="module")
def multiple(nfr, build, tmp_path_factory):
    # The recorder may look at a chunk's size only once a second.
    options = ["-i", "2ms", "--maxchunksize", "16k"]
    recorded = record(nfr, tmp_path_factory.mktemp("multiple"), *options, "--", program(build, "wander"), 3)
    assert len(split_chunks(recorded.file)) >= 3
    return recorded


@pytest.fixture(params=["single", "multiple"])
def recorded(request):
    return request.getfixturevalue(request.param)


def test_summary_counts_the_chunks_and_samples(jdk, recorded):
    summary = jdk.jfr("summary", recorded.file)
    assert re.search(rf"Chunks: {len(split_chunks(recorded.file))}\n", summary)
    assert re.search(rf"jdk\.ExecutionSample +{recorded.samples} ", summary)
    assert f" {recorded.samples:,} samples " in recorded.result.stderr


def test_print_shows_every_event_as_text(jdk, recorded):
    text = jdk.jfr("print", recorded.file)
    assert text.count("jdk.ExecutionSample {") == recorded.samples
    assert text.count("jdk.CPUInformation {") == len(split_chunks(recorded.file))
    assert "wander.odd()" in text


def test_stacks_are_right_across_chunks(jdk, multiple):
    samples = of_type(jdk.events(multiple.file, "jdk.ExecutionSample"), "jdk.ExecutionSample")
    check_stacks(samples)
    assert Counter(map(functions, samples)) == multiple.stacks


def test_a_later_chunk_stands_alone(jdk, multiple, tmp_path):
    alone = tmp_path / "alone.jfr"
    alone.write_bytes(split_chunks(multiple.file)[-2])
    events = jdk.events(alone)
    check_stacks(of_type(events, "jdk.ExecutionSample"))
    assert any(library["name"].endswith("/wander") for library in of_type(events, "jdk.NativeLibrary"))
    assert any(setting["value"] == "2 ms" for setting in of_type(events, "jdk.ActiveSetting"))
    assert of_type(events, "jdk.JVMInformation")


def test_no_chunk_needs_the_one_before(jdk17, multiple, tmp_path):
    # The JDK looks in the previous chunk for a constant that it misses, so the order is turned round.
    backwards = tmp_path / "backwards.jfr"
    backwards.write_bytes(b"".join(reversed(split_chunks(multiple.file))))
    samples = of_type(jdk17.events(backwards, "jdk.ExecutionSample"), "jdk.ExecutionSample")
    assert Counter(map(functions, samples)) == multiple.stacks


def test_each_chunk_begins_where_the_last_ended(multiple):
    spans = [struct.unpack_from(">QQ", chunk, 32) for chunk in split_chunks(multiple.file)]
    for (start, duration), (next_start, _) in pairwise(spans):
        assert start + duration == next_start
