"""The control socket: who may use it, and what cannot harm it."""

import contextlib
import os
import socket
import stat
import subprocess

import pytest

from always_on import OPTIONS, START, WAYS, Launcher, environment, sockets
from recorded import read_line
from runners import NOBODY, TIMEOUT_SECONDS, wait_until

CHECK = b"1\0jcmd\0JFR.check\0\0\0"
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as two users")


@pytest.fixture
def launcher(nfr, build, tmp_path):
    return Launcher(nfr, build, tmp_path)


@pytest.fixture
def service(launcher):
    with launcher.start(START) as started:
        yield started


def connect(pid: int) -> socket.socket:
    client = socket.socket(socket.AF_UNIX)
    client.settimeout(TIMEOUT_SECONDS)
    client.connect(str(sockets(pid)[1]))
    return client


@pytest.mark.parametrize("way", WAYS)
def test_socket_is_private_and_lasts_as_long_as_the_program(way, launcher):
    with launcher.start(START, way=way) as service:
        assert [path.lstat().st_mode for path in sockets(service.pid)] == [stat.S_IFSOCK | 0o600] * 2
    wait_until(lambda: not any(path.exists() for path in sockets(service.pid)), "the sockets are gone")


def test_socket_is_there_before_the_program_runs(nfr, tmp_path):
    result = nfr(START, "sh", "-c", "test -S /tmp/.java_pid$$", env=environment(tmp_path))
    assert result.returncode == 0, result.stderr


@needs_root
def test_another_user_is_refused(service, unprivileged):
    result = unprivileged("cmd", service.pid, "JFR.stop", "name=1")
    assert result.returncode == 1 and "belongs to user 0" in result.stderr
    # The recorder does not rely on the mode alone.
    sockets(service.pid)[1].chmod(0o666)
    os.seteuid(NOBODY)
    try:
        client = connect(service.pid)
    finally:
        os.seteuid(0)
    reply = b""
    with client, contextlib.suppress(ConnectionError):
        client.sendall(CHECK)
        reply = client.recv(100)
    assert reply == b""
    assert "(running)" in service.cmd("JFR.check")


@needs_root
def test_root_may_command_but_lends_no_rights(unprivileged, nfr, build, tmp_path):
    with Launcher(unprivileged, build, unprivileged.directory).start(START) as service:
        assert nfr("cmd", service.pid, "JFR.dump", "filename=own.jfr").returncode == 0
        assert (unprivileged.directory / "own.jfr").stat().st_uid == NOBODY
        assert nfr("cmd", service.pid, "JFR.dump", f"filename={tmp_path}/out.jfr").returncode == 1


def test_link_at_the_sockets_name_is_not_followed(launcher, tmp_path):
    victim = tmp_path / "victim"
    victim.write_text("precious")
    script = 'for name in nfr java; do ln -s "$PWD/victim" /tmp/.${name}_pid$$; done; exec "$@"'
    with launcher.start_command(["sh", "-c", script, "sh", launcher.linked, START], {}) as service:
        assert all(stat.S_ISSOCK(path.lstat().st_mode) for path in sockets(service.pid))
        assert "(running)" in service.cmd("JFR.check")
    assert victim.read_text() == "precious"


def test_link_at_a_dumps_path_is_not_followed(service, nfr, tmp_path):
    victim = tmp_path / "victim"
    victim.write_text("precious")
    (tmp_path / "out.jfr").symlink_to(victim)
    result = nfr("cmd", service.pid, "JFR.dump", "filename=out.jfr")
    assert victim.read_bytes() == b"precious"
    assert (result.returncode == 0) != (tmp_path / "out.jfr").is_symlink(), result.stderr


def test_socket_comes_back_after_a_cleaner(launcher):
    # Without a recording, nothing else wakes the recorder.
    with launcher.start(f"{OPTIONS}:stackdepth=64") as service:
        names = sockets(service.pid)
        (own,) = names[0].parent.glob(f".nfr_recorder{service.process.pid}_*")
        assert own.samefile(names[0])
        for path in (own, *names):
            path.unlink()
        wait_until(lambda: all(path.is_socket() for path in names), "the sockets are back")
        assert "No available recordings" in service.cmd("JFR.check")


def test_bad_clients_block_nobody(service):
    with contextlib.ExitStack() as stack:
        for _ in range(100):
            stack.enter_context(connect(service.pid))
        slow, oversized, wrong, deaf = (stack.enter_context(connect(service.pid)) for _ in range(4))
        slow.sendall(CHECK[:9])
        with contextlib.suppress(ConnectionError):
            oversized.sendall(b"1\0jcmd\0" + b"x" * 1_000_000)
        wrong.sendall(b"GET / HTTP/1.1\r\n\r\n")
        deaf.sendall(CHECK)
        deaf.close()
        assert "(running)" in service.cmd("JFR.check")
        assert oversized.recv(100) == b"-1\nThe request is too long.\n"
        assert wrong.recv(100) == b"101\n"
        # It is still waited for, so the command above did not wait for its time to run out.
        slow.sendall(CHECK[9:])
        assert slow.recv(100).startswith(b"0\nRecording 1:")


@pytest.mark.parametrize("wrapper", [[], ["sh", "-c", 'read go; exec "$@"', "sh"]], ids=["direct", "script"])
def test_real_jvm_keeps_its_own_jcmd(wrapper, nfr, jdk17, tmp_path):
    (tmp_path / "Idle.java").write_text(
        "class Idle { public static void main(String[] a) throws Exception {"
        " System.out.println(ProcessHandle.current().pid()); System.in.readAllBytes(); } }"
    )
    java = [
        jdk17.home / "bin" / "java",
        "-XX:TieredStopAtLevel=1",
        "-XX:+UseSerialGC",
        tmp_path / "Idle.java",
    ]
    process = nfr.popen(START, *wrapper, *java, stdin=subprocess.PIPE, env=environment(tmp_path))
    try:
        os.write(process.stdin.fileno(), b"\n")
        pid = int(read_line(process.stdout))
        # A running JVM catches the SIGQUIT that asks it for its socket.
        result = nfr.run(jdk17.home / "bin" / "jcmd", "-J-XX:TieredStopAtLevel=1", pid, "VM.version")
        assert "JDK 17" in result.stdout, result.stdout + result.stderr
        assert "(running)" in nfr("cmd", pid, "JFR.check").stdout
    finally:
        process.communicate(timeout=TIMEOUT_SECONDS)
