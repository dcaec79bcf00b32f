"""Ids, times and waits are right whether the recorder is inside a namespace or only the program is."""

import json

import pytest

from attached import require
from recorded import instant, of_type, program, record
from recordings import collapsed

each_sampling_source = pytest.mark.parametrize("source", ["agent", "kernel", "suspend"])
OWN_IDS = ["unshare", "--user", "--map-root-user", "--pid", "--fork", "--mount-proc"]


def own_clock(seconds):
    return ["unshare", "--user", "--map-root-user", "--time", "--fork", "--monotonic", seconds]


def require_namespace(nfr, command):
    if (tried := nfr.run(*command, "true")).returncode != 0:
        pytest.skip(f"this machine allows no such namespace: {tried.stderr}")


def events_of(nfr, file, name):
    printed = nfr("print", "--json", "--events", name, file).stdout
    return of_type(json.loads(printed)["recording"]["events"], name)


@each_sampling_source
@pytest.mark.parametrize("offset", [-20, 86400])
@pytest.mark.parametrize("inside", ["program", "both"])
def test_samples_have_their_time(source, offset, inside, nfr, build, tmp_path):
    require(nfr, source)
    namespace = own_clock(offset)
    require_namespace(nfr, namespace)
    file = tmp_path / "out.jfr"
    recorder = [nfr.path, "record", "--source", source, "-o", file, "--"]
    script = f"date +%s.%N; {program(build, 'split')} 0.4 >/dev/null; date +%s.%N"
    prefix = [*namespace, *recorder] if inside == "both" else [*recorder, *namespace]
    result = nfr.run(*prefix, "sh", "-c", script)
    start, end = map(float, result.stdout.split())

    samples = events_of(nfr, file, "jdk.ExecutionSample")
    times = [instant(each["startTime"]) for each in samples if each["sampledThread"]["osName"] == "split"]
    assert len(times) >= 20, result.stderr
    assert start - 0.02 <= min(times) and max(times) <= end + 0.02
    # Not bunched at the moments when the recorder came round.
    assert len({round(time * 200) for time in times}) >= 0.6 * len(times)


@each_sampling_source
def test_threads_in_a_container_have_one_id_and_their_waits(source, nfr, build, tmp_path):
    require(nfr, source)
    require_namespace(nfr, OWN_IDS)
    command = [
        *OWN_IDS,
        "sh",
        "-c",
        f"{program(build, 'elusive')} 0.3 plain {program(build, 'split')} 0.3; true",
    ]
    recorded = record(nfr, tmp_path, "--source", source, "--wall", "--", *command)

    threads = [each["sampledThread"] for each in events_of(nfr, recorded.file, "jdk.ExecutionSample")]
    ids = {thread["osThreadId"] for thread in threads if thread["osName"] == "split"}
    starts = events_of(nfr, recorded.file, "jdk.ProcessStart")
    assert ids == {
        start["pid"] for start in starts if start["command"].startswith(str(program(build, "split")))
    }
    waits = collapsed(nfr, recorded.file, "--wall")
    assert any("main" in stack and "wait4" in stack[-1] for stack in waits), waits


@each_sampling_source
def test_a_recorder_whose_proc_shows_other_ids(source, nfr, build, tmp_path):
    require(nfr, source)
    require_namespace(nfr, OWN_IDS)
    file = tmp_path / "out.jfr"
    recorder = [nfr.path, "record", "--source", source, "--wall", "-o", file, "--"]
    result = nfr.run(*OWN_IDS[:-1], *recorder, "sh", "-c", f"{program(build, 'split')} 0.4; true")
    assert sum(count for stack, count in collapsed(nfr, file).items() if "sixty" in stack) >= 15, (
        result.stderr
    )
    assert any("wait4" in stack[-1] for stack in collapsed(nfr, file, "--wall"))
