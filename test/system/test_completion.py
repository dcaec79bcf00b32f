"""Real shells complete a line at the Tab key."""

import os
import pty
import re
import select
import shutil
from pathlib import Path

import pytest

from runners import TIMEOUT_SECONDS

SCRIPTS = Path(__file__).parents[2] / "make/install"
BASH_COMPLETION = Path("/usr/share/bash-completion/bash_completion")
# Ctrl-T prints the line and clears it.
SHELLS = {
    "bash": (
        ["bash", "--norc", "-i"],
        f". {BASH_COMPLETION}; . {SCRIPTS}/nfr.bash\n"
        """bind -x '"\\C-t": printf "<%s:%s>" LINE "$READLINE_LINE"; READLINE_LINE='\n""",
    ),
    "zsh": (
        ["zsh", "-f", "-i"],
        f"fpath=({SCRIPTS} $fpath); autoload compinit; compinit -u -D; bindkey -e\n"
        """show() { printf "<%s:%s>" LINE "$BUFFER"; BUFFER=; }; zle -N show; bindkey ^T show\n""",
    ),
}
LINES = {
    "nfr rec": "nfr record",
    "nfr help JFR.du": "nfr help JFR.dump",
    "nfr record --inte": "nfr record --interval",
    "nfr record --source ke": "nfr record --source kernel",
    "nfr record --source=su": "nfr record --source=suspend",
    "nfr record --debug-dir ap": "nfr record --debug-dir apart/",
    "nfr record -i 1ms -- sha512s": "nfr record -i 1ms -- sha512sum",
    "nfr record nfr expo": "nfr record nfr export",
    "nfr view hot": "nfr view hot-methods",
    "nfr view --limit 5 hot-methods app": "nfr view --limit 5 hot-methods app.jfr",
    "nfr export --format sp": "nfr export --format speedscope",
    "nfr cmd 12 JFR.ch": "nfr cmd 12 JFR.check",
    "nfr cmd 12 JFR.dump fil": "nfr cmd 12 JFR.dump filename=",
    "nfr cmd 12 JFR.dump filename=app": "nfr cmd 12 JFR.dump filename=app.jfr",
    "nfr cmd 12 JFR.start source=ke": "nfr cmd 12 JFR.start source=kernel",
    "nfr -XX:StartFlightRecording:name=a,wall=t": "nfr -XX:StartFlightRecording:name=a,wall=true",
    "nfr -XX:St": "nfr -XX:StartFlightRecording:",
    "nfr -XX:StartFlightRecording:name=a,maxa": "nfr -XX:StartFlightRecording:name=a,maxage=",
    "nfr -XX:StartFlightRecording:name=a sha512s": "nfr -XX:StartFlightRecording:name=a sha512sum",
}


def type_and_show(terminal: int, keys: str) -> str:
    os.write(terminal, f"{keys}\x14".encode())
    screen = ""
    while not (shown := re.search("<LINE:(.*?)>", screen)):
        assert select.select([terminal], [], [], TIMEOUT_SECONDS)[0], screen
        screen += os.read(terminal, 4096).decode(errors="replace")
    return shown[1].strip()


@pytest.mark.parametrize("shell", SHELLS)
def test_lines_are_completed(shell, nfr, tmp_path):
    if not (shutil.which(shell) and BASH_COMPLETION.exists()):
        pytest.skip(f"{shell} or bash-completion is missing: run ./configure --install-packages=test")
    (tmp_path / "app.jfr").touch()
    (tmp_path / "apart").mkdir()
    command, setup = SHELLS[shell]
    terminal, its_end = pty.openpty()
    variables = {"PATH": f"{nfr.path.parent}:/usr/bin:/bin", "HOME": str(tmp_path), "TERM": "vt100"}
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), its_end)
    try:
        with nfr.started(
            "setsid", "--ctty", *command, cwd=tmp_path, env=variables, process_group=None, **streams
        ):
            type_and_show(terminal, setup)
            assert {line: type_and_show(terminal, f"{line}\t") for line in LINES} == LINES
    finally:
        os.close(terminal)
        os.close(its_end)
