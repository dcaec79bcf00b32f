"""A program under the always-on recorder, with all that it writes in one directory."""

import contextlib
import os
import select
import signal
import subprocess
from collections.abc import Sequence
from pathlib import Path

from recorded import Event, of_type, program
from runners import TIMEOUT_SECONDS, Nfr, wait_until

FAST = "jdk.ExecutionSample#period=1ms"


def start_flag(options: str = "") -> str:
    return "-XX:StartFlightRecording" + (f":{options}" if options else "")


def environment(directory: Path, **more: object) -> dict[str, str]:
    (directory / "tmp").mkdir(parents=True, exist_ok=True)
    return (
        os.environ | {"TMPDIR": str(directory / "tmp")} | {name: str(value) for name, value in more.items()}
    )


def churn(build: Path) -> list[Path]:
    return [program(build, name) for name in ("churn", "libplugin_alpha.so", "libplugin_omega.so")]


def chunk_sizes(repositories: Path) -> dict[str, int]:
    sizes = {}
    for file in sorted(repositories.glob("*/*.jfr")):
        with contextlib.suppress(FileNotFoundError):
            sizes[file.name] = file.stat().st_size
    return sizes


def _recorder_with(variable: str, other_than: int) -> int | None:
    """It has left the family, and is known by the directory that it was given."""
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            is_nfr = int(process.name) != other_than and (process / "exe").readlink().name == "nfr"
            if is_nfr and variable.encode() in (process / "environ").read_bytes().split(b"\0"):
                return int(process.name)
    return None


def _program_under(recorder: int) -> int:
    children = Path(f"/proc/{recorder}/task/{recorder}/children").read_text().split()
    (child,) = (pid for pid in children if Path(f"/proc/{pid}/exe").readlink().name != "nfr")
    return int(child)


class Service:
    """The program must print a line once it runs, and exit at the end of its input."""

    def __init__(
        self,
        nfr: Nfr,
        directory: Path,
        flags: Sequence[str],
        command: Sequence[object],
        *,
        by_variable: bool = False,
        wrapper: Sequence[object] = (),
        **variables: object,
    ) -> None:
        self._nfr = nfr
        self._handles: dict[int, int] = {}
        self.directory = directory
        self.repositories = directory / "tmp"
        if by_variable:
            variables |= {
                "NFR_OPTIONS": " ".join(flags),
                "LD_PRELOAD": nfr.path.parent.parent / "lib" / "libnfr.so",
            }
        self._words = [
            str(word) for word in (command if by_variable else [*wrapper, nfr.path, *flags, *command])
        ]
        self._environment = environment(directory, **variables)
        self._by_variable = by_variable

    def __enter__(self) -> "Service":
        with (self.directory / "out").open("w") as out, (self.directory / "err").open("w") as err:
            self.process = subprocess.Popen(
                self._words,
                stdin=subprocess.PIPE,
                stdout=out,
                stderr=err,
                cwd=self.directory,
                env=self._environment,
                start_new_session=True,
            )
        try:
            wait_until(lambda: self.lines() or self.process.poll() is not None, "the program to start")
            assert self.process.returncode is None, self.messages()
            started = self.process.pid
            if self._by_variable:
                self.pid, self.recorder = started, _recorder_with(f"TMPDIR={self.repositories}", started)
            else:
                self.pid, self.recorder = _program_under(started), started
            # A handle cannot come to mean another process.
            self._handles = {pid: os.pidfd_open(pid) for pid in (self.pid, self.recorder)}
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.process.stdin.close()
        for pid, handle in self._handles.items():
            self.kill(pid)
            select.select([handle], [], [], TIMEOUT_SECONDS)
            os.close(handle)
        self.process.kill()
        self.process.wait()
        # Removes the sockets of a killed recorder.
        self._nfr("list")

    def kill(self, pid: int, number: int = signal.SIGKILL) -> None:
        with contextlib.suppress(ProcessLookupError):
            signal.pidfd_send_signal(self._handles[pid], number)

    def finish(self) -> int:
        """Lets the program end, waits for it and the recorder, and returns the status."""
        self.process.stdin.close()
        for handle in self._handles.values():
            assert select.select([handle], [], [], TIMEOUT_SECONDS)[0], "a process does not end"
        return self.process.wait()

    def lines(self) -> list[str]:
        return (self.directory / "out").read_text().split("\n")[:-1]

    def messages(self) -> str:
        return (self.directory / "err").read_text()

    def wait_for_lines(self, more: int) -> None:
        goal = len(self.lines()) + more
        wait_until(lambda: len(self.lines()) >= goal, "the program to go on")

    def attempt(self, *words: object) -> subprocess.CompletedProcess:
        return self._nfr("cmd", self.pid, *words, cwd=self.directory)

    def command(self, *words: object) -> str:
        result = self.attempt(*words)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    def dump(self, name: str, *words: str) -> Path:
        self.command("JFR.dump", f"filename={self.directory / name}", *words)
        return self.directory / name


def shim(directory: Path, name: str) -> Path:
    library, source = directory / f"{name}.so", Path(__file__).parent / "shims" / f"{name}.c"
    subprocess.run(
        [os.environ.get("CC", "cc"), "-shared", "-fPIC", "-o", library, source, "-ldl"], check=True
    )
    return library


def failing(directory: Path, call: str, after: int = 0) -> dict[str, object]:
    """The variables that make this call fail in nfr while `directory`/marker exists."""
    settings = {"FAIL_CALL": call, "FAIL_AFTER": after, "FAIL_MARKER": directory / "marker"}
    return {"LD_PRELOAD": shim(directory, "failing_calls"), **settings}


def thread_numbers(events: list[Event]) -> list[int]:
    """Of the threads of the program `churn`, in order, with any repeats."""
    names = (event["thread"]["osName"] for event in of_type(events, "jdk.ThreadEnd"))
    return sorted(int(name[1:]) for name in names if name[0] == "n")
