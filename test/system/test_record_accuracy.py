"""Samples times the interval is CPU time, and what no sample saw is reported."""

import re

import pytest

from recorded import of_type, program, record, seconds


@pytest.mark.parametrize(
    ("options", "interval"), [([], 0.01), (["-i", "1ms"], 0.001)], ids=["default", "1ms"]
)
def test_a_known_split(unprivileged, build, options, interval):
    split = unprivileged.copy(program(build, "split"))
    recorded = record(unprivileged, unprivileged.directory, *options, "--", split, 2)
    shares = [100 * recorded.count(function) / recorded.samples for function in ("sixty", "thirty", "ten")]
    user, system = recorded.usage
    print(f"split {shares}, sampled {recorded.samples * interval:.3f} s of {user + system:.3f} s")
    assert system > 0.15 * (user + system), "the program did not spend its time in the system"
    assert shares == pytest.approx([60, 30, 10], abs=3)
    assert recorded.samples * interval == pytest.approx(user + system, rel=0.05)


@pytest.mark.parametrize("kind", ["threads", "processes"])
def test_cpu_that_no_sample_saw(nfr, jdk17, build, tmp_path, kind):
    recorded = record(nfr, tmp_path, "--", program(build, "short_lived"), kind)
    events = of_type(jdk17.events(recorded.file, "nfr.UnsampledCPU"), "nfr.UnsampledCPU")
    unsampled = sum(seconds(event["cpuTime"]) for event in events)
    print(
        f"sampled {recorded.samples * 0.01:.2f} s, unsampled {unsampled:.3f} s of {sum(recorded.usage):.3f} s"
    )
    assert recorded.samples * 0.01 + unsampled == pytest.approx(sum(recorded.usage), rel=0.05)
    said = re.search(r"([\d.]+) (m?s) of CPU \(\d+%\) unsampled", recorded.result.stderr)
    assert said, recorded.result.stderr
    assert float(said[1]) / (1000 if said[2] == "ms" else 1) == pytest.approx(unsampled, rel=0.02)


def test_sleep_is_not_cpu_time(nfr, tmp_path):
    recorded = record(nfr, tmp_path, "--", "sleep", 0.3)
    assert recorded.samples <= 1
    assert "unsampled" not in recorded.result.stderr
