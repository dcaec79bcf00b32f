"""Work that is paced by the clock is not misread, and what the tick sees well stays as it was."""

import json

import pytest

from attached import require, runnable
from recorded import of_type, program, record


def record_paced(nfr, build, directory, *arguments, source="auto"):
    require(nfr, "kernel")
    if "tick" in why_the_source(nfr, record(nfr, directory, "--", "true").file):
        pytest.skip("this kernel has no timers for the agent")
    return record(
        nfr, directory, "--source", source, "-i", "2ms", "--", runnable(nfr, build, "paced"), *arguments
    )


def why_the_source(nfr, file):
    printed = nfr("print", "--json", "--events", "nfr.SampleSource", file).stdout
    return of_type(json.loads(printed)["recording"]["events"], "nfr.SampleSource")[0]["reason"]


def share(recorded, function):
    return recorded.count(function) / recorded.samples


@pytest.mark.parametrize("source", ["auto", "kernel"])
@pytest.mark.parametrize(("period", "kind"), [(1000, "user"), (2000, "user"), (1000, "sleep")])
def test_halves_of_a_period_get_half_each(period, kind, source, unprivileged, build):
    nfr = unprivileged
    recorded = record_paced(
        nfr, build, nfr.directory, period, 0.6 if kind == "sleep" else 1, kind, source=source
    )
    first, second = recorded.count("first"), recorded.count("second")
    assert first / (first + second) == pytest.approx(0.5, abs=0.17)
    assert first + second >= 0.6 * 500 * sum(recorded.usage)


def test_system_time_has_its_share_wherever_the_tick_falls(unprivileged, build):
    recorded = record_paced(unprivileged, build, unprivileged.directory, 1000, 1.5, "calls")
    assert share(recorded, "first") == pytest.approx(0.5, abs=0.17)
    assert recorded.samples == pytest.approx(500 * sum(recorded.usage), rel=0.1)


@pytest.mark.parametrize("kind", ["calls", "faults"])
def test_system_time_keeps_its_stacks(kind, unprivileged, build):
    # The tick does not keep step with this period.
    recorded = record_paced(unprivileged, build, unprivileged.directory, 1531, 1.5, kind)
    assert share(recorded, f"in_{kind}") == pytest.approx(0.5, abs=0.12)


def test_no_signal_reaches_a_program_that_takes_sigurg_late(nfr, build, tmp_path):
    recorded = record(nfr, tmp_path, "-i", "1ms", "--", program(build, "elusive"), 0.4, "latch", status=0)
    assert recorded.count("seen") == pytest.approx(400, rel=0.15)
    assert recorded.count("hidden") == pytest.approx(400, rel=0.15)
    events = nfr("print", "--events", "nfr.SourceChange,nfr.SampleSource", recorded.file).stdout
    assert "kernel's tick" in events


def test_threads_that_switch_all_the_time_pay_for_no_timer(nfr, build, tmp_path):
    recorded = record_paced(nfr, build, tmp_path, 0, 1, "relay")
    assert "switch so often" in nfr("print", "--events", "nfr.SourceChange", recorded.file).stdout
    assert recorded.samples == pytest.approx(500 * sum(recorded.usage), rel=0.15)


@pytest.mark.parametrize("verdict", ["fail", "kill"])
def test_without_perf_events_the_recording_says_what_that_means(verdict, nfr, build, tmp_path):
    file = tmp_path / "out.jfr"
    command = [nfr.path, "record", "-o", file, "--", program(build, "split"), 0.1]
    assert nfr.run(program(build, "deny"), verdict, "perf_event_open", *command).returncode == 0
    assert "paced by the clock may be misread (a seccomp filter" in why_the_source(nfr, file)
