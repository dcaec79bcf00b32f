"""A build without the feature jfr has no recorder, and programs that use nfr.h do not mind."""

import os
import subprocess
from pathlib import Path

import pytest

from always_on import START
from recorded import SOURCES, program, record
from runners import Nfr

BUILD = os.environ.get("NFR_BUILD_WITHOUT_JFR")
pytestmark = pytest.mark.skipif(
    not BUILD, reason="NFR_BUILD_WITHOUT_JFR must name a build with --with-features=-jfr, as .ci/run does"
)


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    directory = tmp_path_factory.mktemp("installed")
    subprocess.run(["cmake", "--install", BUILD, "--prefix", directory], check=True, capture_output=True)
    return directory


def test_the_flag_and_the_commands_are_gone(prefix, tmp_path):
    nfr = Nfr(prefix / "bin" / "nfr", cwd=tmp_path)
    result = nfr(START, "touch", "ran")
    assert (result.returncode, os.listdir(tmp_path)) == (2, [])
    assert f"unrecognised option '{START}'" in result.stderr
    assert "unknown command 'record'" in nfr("record", "true").stderr
    assert b"JFR.dump" not in Path(nfr.path).read_bytes()


def test_it_still_reads(prefix, nfr, build, tmp_path):
    recorded = record(nfr, tmp_path, "--", program(build, "split"), 0.2)
    assert "sixty" in Nfr(prefix / "bin" / "nfr")("view", "hot-methods", recorded.file).stdout


def test_the_header_compiles_to_nothing(prefix, nfr, tmp_path):
    built = tmp_path / "linked"
    command = ["cc", "-O2", "-D_GNU_SOURCE", f"-I{prefix}/include", SOURCES / "linked.c", "-o", built]
    subprocess.run(command, check=True)
    assert b"nfr_init" not in built.read_bytes()
    assert nfr.run(built, START).stdout.split()[1:] == [START]
