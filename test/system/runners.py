"""Running nfr, as the user of the tests or as one without privileges."""

import contextlib
import os
import shutil
import signal
import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

TIMEOUT_SECONDS = 60
NOBODY = 65534
UNNAMED_USERS = 100_000


def wait_until(condition: Callable[[], Any], what: str) -> Any:
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not (result := condition()):
        assert time.monotonic() < deadline, f"waited in vain: {what}"
        time.sleep(0.02)
    return result


def _kill(process: subprocess.Popen, has_own_group: bool) -> None:
    """Ends a process that has not been waited for, and the group that it leads."""
    with contextlib.suppress(ProcessLookupError):
        if has_own_group:
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()
    process.wait()


class Nfr:
    """Arguments are nfr's own and may be paths or numbers. Keywords go to subprocess.

    Each run has a session of its own, so that one which hangs can be ended together with its program.
    """

    def __init__(self, path: Path, **defaults: Any) -> None:
        self.path = path
        self._defaults = {
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
            "text": True,
            "start_new_session": True,
            **defaults,
        }
        self._background: list[tuple[subprocess.Popen, bool]] = []

    def __call__(self, *arguments: object, **options: Any) -> subprocess.CompletedProcess:
        """Runs nfr to its end. The status is not checked."""
        return self.run(self.path, *arguments, **options)

    def run(
        self, *command: object, input: Any = None, timeout: float = TIMEOUT_SECONDS, **options: Any
    ) -> subprocess.CompletedProcess:
        """Runs any program, as the same user."""
        if input is not None:
            options["stdin"] = subprocess.PIPE
        process, has_own_group = self._start(command, options)
        with process:
            try:
                stdout, stderr = process.communicate(input, timeout)
            except BaseException:
                _kill(process, has_own_group)
                raise
        return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)

    def popen(self, *arguments: object, prefix: tuple = (), **options: Any) -> subprocess.Popen:
        """Starts nfr in the background. The fixture ends it if the test does not."""
        self._background.append(self._start((*prefix, self.path, *arguments), options))
        return self._background[-1][0]

    @contextlib.contextmanager
    def started(self, *command: object, **options: Any) -> Iterator[subprocess.Popen]:
        """Keeps any program running, as the same user."""
        process, has_own_group = self._start(command, options)
        with process:
            try:
                yield process
            finally:
                if process.returncode is None:
                    _kill(process, has_own_group)

    def end_background_processes(self) -> None:
        for process, has_own_group in self._background:
            if process.returncode is None:
                _kill(process, has_own_group)

    def _start(self, command: tuple[object, ...], options: dict[str, Any]) -> tuple[subprocess.Popen, bool]:
        # A session's leader can neither change its group nor start another session.
        if "process_group" in options or "preexec_fn" in options:
            options = {"start_new_session": False} | options
        options = self._defaults | options
        return subprocess.Popen([str(word) for word in command], **options), options["start_new_session"]


class UnprivilegedNfr(Nfr):
    """Runs a copy of nfr in `directory`: as nobody when the tests run as root, else as their own user."""

    def __init__(self, build: Path, home: Path) -> None:
        self._home = home
        home.chmod(0o755)
        self.directory = home / "scratch"
        self.directory.mkdir()
        identity = {}
        if os.geteuid() == 0:
            os.chown(self.directory, NOBODY, NOBODY)
            identity = {"user": NOBODY, "group": NOBODY, "extra_groups": []}
        library = self._copy_to("lib", (build / "lib" / "libnfr.so").resolve())
        library.with_name("libnfr.so").symlink_to(library.name)
        self._copy_to("lib/nfr", build / "lib" / "nfr" / "libnfr.so")
        super().__init__(self._copy_to("bin", build / "bin" / "nfr"), cwd=self.directory, **identity)

    def use_own_user(self) -> None:
        """For a program that its user's other processes would disturb, by a limit. This takes root."""
        if os.geteuid() == 0:
            self._defaults["user"] = UNNAMED_USERS + os.getpid()
            os.chown(self.directory, self._defaults["user"], NOBODY)

    def copy(self, path: Path) -> Path:
        """A copy that this user can read and run. All copies share one directory."""
        return self._copy_to("programs", Path(path))

    def _copy_to(self, directory: str, path: Path) -> Path:
        copy = self._home / directory / path.name
        copy.parent.mkdir(exist_ok=True)
        copy.parent.chmod(0o755)
        shutil.copyfile(path, copy)
        copy.chmod(0o755)
        return copy
