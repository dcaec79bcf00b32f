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
        ("top -p 4312", "nfr top 4312"),
        (f"{START}:maxage=1m maxsize=1m true", "between commas"),
    ],
)
def test_a_slip_gets_a_hint(line, hint, nfr, two_recordings, tmp_path):
    result = nfr(*line.split(), cwd=tmp_path)
    assert result.returncode in (1, 2)
    assert hint in result.stderr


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
