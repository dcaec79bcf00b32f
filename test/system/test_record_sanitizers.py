"""A sanitizer replaces much of the C library, which the agent calls too."""

import subprocess

import pytest

from recorded import SOURCES, record


def build_with(sanitizer, directory):
    program = directory / sanitizer
    command = ["gcc", "-O1", "-D_GNU_SOURCE", f"-fsanitize={sanitizer}", SOURCES / "threads.c", "-o", program]
    subprocess.run(command, check=True)
    alone = subprocess.run([program], capture_output=True, stdin=subprocess.DEVNULL)
    if alone.returncode != 0:
        pytest.skip(f"the {sanitizer} sanitizer does not run on this machine: {alone.stderr[-200:]!r}")
    return program


def test_a_program_with_address_sanitizer_is_sampled(nfr, tmp_path):
    recorded = record(nfr, tmp_path, "-i", "1ms", "--", build_with("address", tmp_path))
    assert recorded.samples > 0
    assert "Sanitizer" not in recorded.result.stderr


def test_the_agent_stands_down_under_thread_sanitizer(nfr, tmp_path):
    recorded = record(nfr, tmp_path, "--source", "agent", "-i", "1ms", "--", build_with("thread", tmp_path))
    assert recorded.samples == 0
    assert "could not enter" in recorded.result.stderr
