"""The recorder dumps by itself when CPU or memory stays high."""

import time
from pathlib import Path

from recorded import instant, of_type, program
from runners import wait_until
from survival import Service, start_flag

IDLE = ["sh", "-c", "echo; read line; exit 0"]


def dumps(directory: Path) -> list[Path]:
    return sorted(file for file in directory.glob("nfr-pid-*.jfr") if "partial" not in file.name)


def test_cpu_triggers_after_its_duration(nfr, build, jdk25, tmp_path):
    flag = start_flag("trigger-cpu=1%,trigger-duration=1s")
    with Service(nfr, tmp_path, [flag], [program(build, "churn")]) as service:
        wait_until(lambda: dumps(tmp_path), "a dump")
        assert service.finish() == 0
    (dump,) = dumps(tmp_path)
    events = jdk25.events(dump, "jdk.DumpReason", "jdk.ActiveRecording")
    (reason,) = of_type(events, "jdk.DumpReason")
    assert reason["reason"].startswith("CPU at")
    assert instant(reason["startTime"]) - instant(of_type(events, "jdk.ActiveRecording")[0]["startTime"]) >= 1
    assert dump.name in service.messages()


def test_memory_triggers_with_a_cool_down_and_a_cap(nfr, jdk25, tmp_path):
    flag = start_flag("trigger-rss=64k,trigger-duration=0s,trigger-cooldown=600ms,trigger-maxfiles=2")
    with Service(nfr, tmp_path, [flag], IDLE) as service:
        wait_until(lambda: len(dumps(tmp_path)) == 2, "two dumps")
        # Long enough for a third.
        time.sleep(1)
        assert service.finish() == 0
    _, last = dumps(tmp_path)
    first, second = of_type(jdk25.events(last, "jdk.DumpReason"), "jdk.DumpReason")
    assert second["reason"].startswith("Resident memory at")
    assert instant(second["startTime"]) - instant(first["startTime"]) >= 0.6


def test_nothing_triggers_below_the_threshold_or_before_the_duration(nfr, tmp_path):
    flags = [
        start_flag("trigger-cpu=50%,trigger-rss=1g,trigger-duration=0s"),
        start_flag("trigger-rss=64k,trigger-duration=1h"),
    ]
    with Service(nfr, tmp_path, flags, IDLE) as service:
        time.sleep(1.2)
        assert service.finish() == 0
    assert not dumps(tmp_path)
