"""The slips that a newcomer makes are answered with what was probably meant, and lose nothing."""

import pytest

from always_on import START, Launcher
from survival import environment


@pytest.fixture
def two_recordings(nfr, tmp_path):
    for name in ("a.jfr", "b.jfr"):
        assert nfr("record", "-o", name, "true", cwd=tmp_path).returncode == 0


@pytest.mark.parametrize(
    ("line", "hint"),
    [
        ("view a.jfr", "nfr view hot-methods a.jfr"),
        ("view a.jfr hot-methods", "nfr view hot-methods a.jfr"),
        ("a.jfr", "nfr view hot-methods a.jfr"),
        ("./app", "nfr record -- ./app"),
        ("help hot-methods", "nfr view hot-methods FILE"),
        ("annotate main a.jfr", "nfr annotate a.jfr main"),
        ("report a.jfr out.html", "nfr report -o out.html a.jfr"),
        ("record 4312", "nfr record -p 4312"),
        ("doctor -p 4312", "nfr doctor 4312"),
        ("top nginx", "nfr top --name nginx"),
        ("record -d 1s -p nginx", "nfr record --name nginx"),
        ("record --alloc 64k -- true", "--alloc=64k"),
        ("view hot a.jfr", "did you mean 'hot-methods'"),
        (f"./app {START}", f"nfr {START} PROGRAM"),
        (f"record {START} true", f"nfr {START} PROGRAM"),
        (f"{START}:maxage=1m maxsize=1m true", "between commas"),
    ],
)
def test_a_slip_gets_a_hint(line, hint, nfr, two_recordings, tmp_path):
    result = nfr(*line.split(), cwd=tmp_path)
    assert result.returncode in (1, 2)
    assert hint in result.stderr


@pytest.mark.parametrize("line", ["view leaks", "view hot-methods --live", "view locks", "view io"])
def test_what_was_not_recorded_names_the_option_that_records_it(line, nfr, two_recordings, tmp_path):
    assert "`nfr record --" in nfr(*line.split(), "a.jfr", cwd=tmp_path).stdout


def test_a_name_that_no_process_had(nfr, tmp_path):
    result = nfr("record", "--name", "no-such-name", "--source", "proc", "-d", "100ms", cwd=tmp_path)
    assert "no process had such a name" in result.stderr


def test_a_crash_is_pointed_out(nfr, tmp_path):
    result = nfr("record", "--", "sh", "-c", "ulimit -c 0; sh -c 'kill -SEGV $$'; true", cwd=tmp_path)
    assert ", 1 process crashed (see nfr report), source" in result.stderr


def test_the_help_groups_the_options(nfr):
    paragraphs = {text.split("\n")[0]: text for text in nfr("help", "view").stdout.split("\n\n")}
    assert ("--thread" in paragraphs["Filters:"], "--limit" in paragraphs["Options:"]) == (True, True)
    assert "--alloc[=SIZE]" in nfr("help", "record").stdout


def test_slips_in_a_command(nfr, build, tmp_path):
    with Launcher(nfr, build, tmp_path).start(START) as service:
        assert "separated by spaces" in service.cmd("JFR.dump", "maxage=5m,filename=a.jfr", status=2)
        assert "separated by spaces" in service.cmd("JFR.dump", "filename=a.jfr,maxage=5m")
        assert "filename=now.jfr" in service.cmd("JFR.dump", "now.jfr", status=2)
        assert "did you mean 'JFR.dump'" in service.cmd("dump", status=2)


def test_a_command_waits_for_a_launcher_that_is_starting(nfr, tmp_path):
    script = '"$0" "$1" sleep 60 & "$0" cmd $! JFR.check; kill $!; wait'
    result = nfr.run("sh", "-c", script, nfr.path, START, cwd=tmp_path, env=environment(tmp_path))
    assert "Recording 1" in result.stdout, result.stderr


def test_assembling_two_recordings_by_mistake_loses_neither(nfr, two_recordings, tmp_path):
    second = (tmp_path / "b.jfr").read_bytes()
    for _ in range(2):
        assert nfr("assemble", "a.jfr", "b.jfr", cwd=tmp_path).returncode == 0
    assert [file.read_bytes() for file in tmp_path.glob("b.jfr.*")] == [second]


def test_an_export_says_when_its_name_suggests_another_format(nfr, two_recordings, tmp_path):
    assert "--format" in nfr("export", "-o", "a.pb.gz", "a.jfr", cwd=tmp_path).stderr
