"""Settings of the program's own events, attaching to them, triggers and USDT probes."""

import os
import re
import shutil
import signal
from pathlib import Path

import pytest

from always_on import START
from emitting import counts, obedient, own_events
from recorded import functions, program, read_line, record
from runners import wait_until


def run(nfr, build, directory, lines, *settings):
    options = [word for setting in settings for word in ("--set", setting)]
    return record(nfr, directory, *options, "--", program(build, "emit"), "obey", input=lines)


def test_a_threshold_and_stacks_hold_from_the_first_event(nfr, build, tmp_path):
    recorded = run(nfr, build, tmp_path, "300 1\n0 50\n", "app.*#threshold=250ms", "app.Step#stackTrace=true")
    slow, *others = own_events(nfr, recorded.file, "app.Step")
    assert (slow["milliseconds"], len(others) < 2) == (300, True)
    assert (functions(slow)[0], functions(slow)[-3:]) == ("_start", ("main", "obey", "inner_step"))
    assert "those under 250 ms were not recorded" in nfr("latency", recorded.file).stdout


def test_a_throttle_counts_what_it_leaves_out(nfr, build, tmp_path):
    file = run(nfr, build, tmp_path, "0 5000\n", "app.Step#throttle=100/h").file
    kept = counts(nfr, file)["app.Step"]
    assert kept in range(100, 201)
    assert f"a throttle left out {5000 - kept:,} events" in nfr("latency", file).stdout


def test_a_setting_that_matches_nothing_is_noted(nfr, build, tmp_path):
    assert (
        "defined no event 'app.Stpe'" in run(nfr, build, tmp_path, "", "app.Stpe#enabled=false").result.stderr
    )


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("app.*#treshold=1s", "did you mean 'threshold'"),
        ("app.*#throttle=100", "such as 100/s"),
        ("app.*#threshold=fast", "fast"),
        ("app.*#enabled=yes", "yes"),
    ],
)
def test_a_bad_setting_is_refused(nfr, tmp_path, setting, message):
    for arguments in (("record", "--set", setting, "--", "true"), (f"{START}:{setting}", "true")):
        result = nfr(*arguments, cwd=tmp_path)
        assert (result.returncode, message in result.stderr) == (2, True), result.stderr


def test_recordings_come_and_go_while_it_runs(nfr, build, tmp_path):
    (tmp_path / "rare.jfc").write_text(
        '<configuration version="2.0"><event name="app.rare.*"><setting name="enabled">true</setting>'
        '<setting name="unheard-of">1</setting></event></configuration>'
    )
    with obedient(nfr, program(build, "emit"), tmp_path, f"{START}:name=first,settings=none") as host:
        assert host.ask("0 1") == (False, False)
        host.cmd("JFR.start", "name=second")
        assert host.ask("0 2") == (True, False)
        host.cmd("JFR.start", "name=third", "settings=rare.jfc", "app.Step#enabled=false")
        assert host.ask("0 4") == (True, True)
        host.cmd("JFR.stop", "name=second", "filename=second.jfr")
        assert host.ask("0 8") == (False, True)
        host.cmd("JFR.stop", "name=third", "filename=third.jfr")
        assert host.ask("0 16") == (False, False)
    assert [counts(nfr, tmp_path / "second.jfr")[name] for name in ("app.Step", "app.rare.Step")] == [6, 4]
    assert [counts(nfr, tmp_path / "third.jfr")[name] for name in ("app.Step", "app.rare.Step")] == [4, 12]


def attach_twice(nfr, host, pid, directory):
    for number, source in ((3, "auto"), (5, "proc")):
        assert host.ask("0 1") == (False, False)
        file = directory / f"{source}.jfr"
        recorder = nfr.popen(
            "record", "-p", pid, "--source", source, "--set", "*#stackTrace=true", "-o", file
        )
        wait_until(lambda: host.ask("")[0], "the events are on")
        host.ask(f"0 {number}")
        recorder.send_signal(signal.SIGINT)
        assert recorder.wait(60) == 0, recorder.stderr.read()
        events = own_events(nfr, file, "app.Step")
        assert [(event["eventThread"]["osThreadId"], functions(event)[-1]) for event in events] == [
            (pid, "inner_step")
        ] * number


def test_a_program_without_options_can_be_attached_to(unprivileged, build):
    nfr = unprivileged
    with obedient(nfr, nfr.copy(program(build, "emit")), nfr.directory) as host:
        attach_twice(nfr, host, host.pid, nfr.directory)
        host.cmd("JFR.start", "name=later")
        wait_until(lambda: host.ask("")[0], "the events are on")
        host.ask("0 7")
        host.cmd("JFR.stop", "name=later", "filename=" + str(nfr.directory / "later.jfr"))
    assert counts(nfr, nfr.directory / "later.jfr")["app.Step"] == 7


def test_root_attaches_to_one_in_a_container(nfr, build, tmp_path):
    prefix = ("unshare", "--ipc", "--pid", "--fork", "--kill-child")
    if os.geteuid() != 0 or nfr.run(*prefix, "true").returncode != 0:
        pytest.skip("it needs root, and namespaces")
    with obedient(nfr, program(build, "emit"), tmp_path, prefix=prefix) as host:
        inner = int(nfr.run("pgrep", "-P", host.pid).stdout)
        attach_twice(nfr, host, inner, tmp_path)


def test_a_slow_event_triggers_a_dump(nfr, build, tmp_path):
    with obedient(
        nfr, program(build, "emit"), tmp_path, f"{START}:trigger-event=app.*,trigger-slower=700ms"
    ) as host:
        host.ask("1 5")
        host.ask("800 1")
        wait_until(
            lambda: [file for file in tmp_path.glob("*.jfr") if "partial" not in file.name], "there is a dump"
        )
    (dump,) = tmp_path.glob("*.jfr")
    assert re.fullmatch(r"app\.Step took [\d.]+ m?s", own_events(nfr, dump, "jdk.DumpReason")[-1]["reason"])
    assert [event["milliseconds"] for event in own_events(nfr, dump, "app.Step")] == [1] * 5 + [800]


def test_a_probe_is_a_note_that_binutils_reads(nfr, build, tmp_path):
    with obedient(nfr, program(build, "emit"), tmp_path) as host:
        assert host.ask("usdt") == (False, False)
        notes = "".join(
            nfr.run("readelf", "--notes", file).stdout
            for file in Path(f"/proc/{host.pid}/fd").iterdir()
            if "usdt" in os.readlink(file)
        )
    assert sorted(re.findall(r"Provider: (\w+)\s+Name: (\w+)", notes)) == [("app", "Step"), ("app", "Text")]


def test_bpftrace_lists_and_fires_the_probes(nfr, build, tmp_path):
    bpftrace = shutil.which("bpftrace")
    if bpftrace is None or nfr.run(bpftrace, "-e", "BEGIN { exit(); }").returncode != 0:
        pytest.skip("it needs bpftrace, and the rights to use it")
    with obedient(nfr, program(build, "emit"), tmp_path) as host:
        host.ask("usdt")
        assert re.search(
            r":app:Step$", nfr.run(bpftrace, "-p", host.pid, "-l", "usdt:*").stdout, re.MULTILINE
        )
        script = 'usdt:*:app:Step { printf("step %d\\n", arg0); } '
        script += 'usdt:*:app:Text { printf("%s\\n", str(arg0)); exit(); }'
        with nfr.started(bpftrace, "-q", "-B", "line", "-p", host.pid, "-e", script) as tracer:

            def has_ended():
                assert tracer.poll() in (None, 0), tracer.stderr.read()
                host.ask("7 1")
                host.ask("text")
                return tracer.poll() == 0

            wait_until(lambda: host.ask("")[0] or tracer.poll(), "the probe is traced")
            host.ask("7 1")
            wait_until(has_ended, "bpftrace has seen both")
            assert {"step 7\n", "seen\n"} <= set(iter(lambda: read_line(tracer.stdout), ""))
        assert host.ask("") == (False, False)
