"""How a step of configure fails."""

import subprocess
from pathlib import Path


class ConfigureError(Exception):
    """Its text names the cause and the next step."""


def run_step(purpose: str, command: list[str], directory: Path | None = None) -> None:
    """Runs a command whose output the user should see. `purpose` completes "cannot …"."""
    try:
        status = subprocess.run(command, cwd=directory, check=False).returncode
    except OSError as error:
        raise ConfigureError(f"cannot {purpose}: {command[0]}: {error.strerror}.") from error
    if status != 0:
        raise ConfigureError(f"cannot {purpose}; the reason is above.")
