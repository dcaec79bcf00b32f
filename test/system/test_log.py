"""NFR_LOG tells what the recorder decides."""

import os
import re

import pytest

from recorded import record


def messages_with(nfr, directory, setting):
    variables = os.environ | {"NFR_LOG": setting}
    return record(
        nfr, directory, "--", "sh", "-c", "/bin/true; :", env=variables, cwd=directory
    ).result.stderr


def test_the_log_names_the_source_and_the_processes(nfr, tmp_path):
    log = messages_with(nfr, tmp_path, "debug")
    assert re.search(
        r"^nfr: \[\d+\.\d{3}\] recording process \d+ with the agent source: the program was", log
    )
    assert re.search(r"process \d+, child of \d+, runs true$", log, re.MULTILINE)


def test_the_log_can_go_to_a_file(nfr, tmp_path):
    assert len(messages_with(nfr, tmp_path, "debug:my log").splitlines()) == 1
    assert "chunk 1 ends" in (tmp_path / "my log").read_text()


@pytest.mark.parametrize(
    ("setting", "complaint"), [("verbose", "neither debug nor debug:FILE"), ("debug:no/log", "cannot write")]
)
def test_a_wrong_setting_is_named_and_the_program_runs(setting, complaint, nfr, tmp_path):
    first, _summary = messages_with(nfr, tmp_path, setting).splitlines()
    assert first.startswith("nfr: NFR_LOG: ") and complaint in first
