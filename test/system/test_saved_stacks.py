"""The walker on real programs' stacks: against libunwind, and with damage."""

import json
import os
import signal
import subprocess
from pathlib import Path

import pytest

import workloads


def _run(*command: object) -> subprocess.CompletedProcess[str]:
    words = [str(word) for word in command]
    return subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=120)


def _replay(tool: Path, mode: str, stacks: Path) -> dict[str, int]:
    result = _run(tool, mode, stacks)
    assert (result.returncode, result.stderr) == (0, ""), result.stderr
    return json.loads(result.stdout)


@pytest.fixture(scope="session")
def saver(build: Path) -> Path:
    return build / "test" / "saved_stacks"


@pytest.fixture(scope="session")
def replayer(build: Path) -> Path:
    return Path(os.environ.get("NFR_SANITIZED_BUILD") or build) / "test" / "saved_stacks"


@pytest.mark.parametrize("name", workloads.WORKLOADS)
def test_walker_agrees_with_libunwind_and_survives_damage(
    name: str, saver: Path, replayer: Path, tmp_path: Path
) -> None:
    if missing := workloads.WORKLOADS[name].missing():
        pytest.skip(f"not installed: {', '.join(missing)}; run ./configure --install-packages=test")
    stacks = tmp_path / "stacks"
    result = workloads.run(name, [str(saver), "save", str(stacks), "--"], tmp_path / "work", 0.5)
    assert result.returncode == 0, result.stderr

    compared = _replay(replayer, "compare", stacks)
    assert compared["disagreed"] == 0
    assert compared["stacks"] >= 10
    # Agreement says little where libunwind gives up, so that must stay the exception.
    assert compared["agreed"] >= 0.9 * compared["stacks"]

    mutated = _replay(replayer, "mutate", stacks)
    assert mutated["failures"] == 0
    assert mutated["frames"] > mutated["walks"]


@pytest.mark.parametrize(("script", "status"), [("exit 7", 7), ("kill -TERM $$", -signal.SIGTERM)])
def test_save_ends_as_the_program_did(script: str, status: int, saver: Path, tmp_path: Path) -> None:
    stacks = tmp_path / "stacks"
    assert _run(saver, "save", stacks, "--", "sh", "-c", script).returncode == status
    assert stacks.stat().st_mode & 0o777 == 0o600


def test_a_file_without_stacks_does_not_pass(replayer: Path, tmp_path: Path) -> None:
    (tmp_path / "stacks").write_text("nfr saved stacks")
    result = _run(replayer, "compare", tmp_path / "stacks")
    assert result.returncode == 1
    assert "holds no stacks" in result.stderr
