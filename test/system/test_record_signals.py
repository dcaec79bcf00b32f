"""Signals and the terminal's keys reach the program once, as they would without nfr."""

import fcntl
import os
import re
import select
import shlex
import signal
import subprocess
import termios
import time
from pathlib import Path

import pytest

from recorded import program, read_line
from recordings import collapsed
from runners import TIMEOUT_SECONDS

CTRL_C, CTRL_D, CTRL_Z = "\x03", "\x04", "\x1a"


@pytest.mark.parametrize("send", [os.kill, os.killpg], ids=["to nfr", "to the group"])
@pytest.mark.parametrize("name", ["SIGTERM", "SIGINT", "SIGHUP", "SIGUSR1", "SIGWINCH"])
def test_a_signal_arrives_once(nfr, build, tmp_path, name, send):
    process = nfr.popen("record", "--", program(build, "echo_signals"), stdin=subprocess.PIPE, cwd=tmp_path)
    assert read_line(process.stdout).startswith("ready")
    for _ in range(5):
        send(process.pid, signal.Signals[name])
        assert int(read_line(process.stdout)) == signal.Signals[name]
        # nfr relays in order, so a second copy would come before this one.
        os.kill(process.pid, signal.SIGRTMIN)
        assert int(read_line(process.stdout)) == signal.SIGRTMIN
    assert process.communicate(timeout=TIMEOUT_SECONDS)[0] == ""
    assert process.returncode == 0


def test_a_burst_to_the_group_is_not_repeated(nfr, build, tmp_path):
    process = nfr.popen("record", "--", program(build, "echo_signals"), stdin=subprocess.PIPE, cwd=tmp_path)
    assert read_line(process.stdout).startswith("ready")
    for _ in range(20):
        for _ in range(10):
            os.killpg(process.pid, signal.SIGINT)
            assert int(read_line(process.stdout)) == signal.SIGINT
        os.kill(process.pid, signal.SIGRTMIN)
        assert int(read_line(process.stdout)) == signal.SIGRTMIN


@pytest.mark.parametrize("send", [os.kill, os.killpg], ids=["to nfr", "to the group"])
def test_a_fatal_signal_still_saves_the_recording(nfr, build, tmp_path, send):
    process = nfr.popen("record", "--", program(build, "deep"), 1, 16, stdin=subprocess.PIPE, cwd=tmp_path)
    os.write(process.stdin.fileno(), b"0.1\n")
    assert read_line(process.stdout) == "done\n"
    send(process.pid, signal.SIGTERM)
    assert process.wait(TIMEOUT_SECONDS) == -signal.SIGTERM
    assert any("bottom" in stack for stack in collapsed(nfr, tmp_path / "recording.jfr"))


class Terminal:
    """An interactive shell on a terminal of its own."""

    def __init__(self, directory):
        self._master, slave = os.openpty()
        self._unread = ""
        self._shell = subprocess.Popen(
            ["bash", "--norc", "--noediting", "-i"],
            stdin=slave,
            stdout=slave,
            stderr=slave,
            cwd=directory,
            env={"PATH": os.environ["PATH"], "PS1": "prompt> ", "HISTFILE": ""},
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )
        os.close(slave)
        self.expect("prompt> ")

    def type(self, text):
        os.write(self._master, text.encode())

    def expect(self, pattern):
        while not (match := re.search(pattern, self._unread, re.DOTALL)):
            assert select.select([self._master], [], [], TIMEOUT_SECONDS)[0], (
                f"no {pattern} in {self._unread!r}"
            )
            self._unread += os.read(self._master, 4096).decode()
        self._unread = self._unread[match.end() :]
        return match

    def last_status(self):
        self.expect("prompt> ")
        self.type("echo status=$?\n")
        return int(self.expect(r"status=(\d+)\r")[1])

    def close(self):
        os.close(self._master)
        self._shell.wait(TIMEOUT_SECONDS)


@pytest.fixture
def terminal(tmp_path):
    opened = Terminal(tmp_path)
    yield opened
    opened.close()


def record_line(nfr, *command):
    return shlex.join(map(str, [nfr.path, "record", "--", *command])) + "\n"


def status_field(pid, name):
    return re.search(rf"^{name}:\s+(\S+)", Path(f"/proc/{pid}/status").read_text(), re.MULTILINE)[1]


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_ctrl_c_ends_the_program_and_saves_the_recording(nfr, build, terminal):
    terminal.type(record_line(nfr, program(build, "deep"), 1, 16) + "0.1\n")
    terminal.expect("done\r")
    terminal.type(CTRL_C)
    assert int(terminal.expect(r"nfr: wrote recording.jfr: (\d+) samples")[1]) >= 8
    assert terminal.last_status() == 128 + signal.SIGINT


def test_ctrl_c_reaches_a_handler_once(nfr, build, terminal):
    terminal.type(record_line(nfr, program(build, "echo_signals")))
    recorder = int(status_field(terminal.expect(r"ready (\d+)\r")[1], "PPid"))
    terminal.type(CTRL_C)
    terminal.expect(r"02\r\n")
    os.kill(recorder, signal.SIGRTMIN)
    assert int(terminal.expect(r"(\d\d)\r")[1]) == signal.SIGRTMIN
    terminal.type(CTRL_D)
    assert terminal.last_status() == 0


def test_ctrl_z_and_fg(nfr, build, terminal):
    terminal.type(record_line(nfr, "sh", "-c", 'echo pid=$$; exec "$0" 1 16', program(build, "deep")))
    pid = terminal.expect(r"pid=(\d+)\r")[1]
    for _ in range(3):
        terminal.type(CTRL_Z)
        terminal.expect("Stopped")
        assert terminal.last_status() == 128 + signal.SIGTSTP
        assert status_field(pid, "State") == "T"
        terminal.type("fg\n")
        wait_until(lambda: status_field(pid, "State") != "T")
        terminal.type("0.05\n")
        terminal.expect("done\r")
    terminal.type(CTRL_D)
    assert int(terminal.expect(r"nfr: wrote recording.jfr: (\d+) samples")[1]) >= 13
    assert terminal.last_status() == 0


def test_a_background_job_stops_when_it_reads_the_terminal(nfr, build, terminal):
    terminal.type("set -b; " + record_line(nfr, program(build, "deep"), 1, 16).replace("\n", " &\n"))
    terminal.expect("Stopped")
    terminal.type("fg\n0.05\n")
    terminal.expect("done\r")
    terminal.type(CTRL_D)
    terminal.expect("nfr: wrote")
    assert terminal.last_status() == 0
