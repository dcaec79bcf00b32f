"""Names from debuginfod. Debian's server runs in a network namespace, and the faulty ones on loopback."""

import contextlib
import http.server
import os
import pty
import socket
import sys
import threading

import pytest

from named_code import NAMES, build_id_of, recorded_app, run_in, strip_app
from recordings import collapsed

# Runs its arguments once the server has scanned the folder.
WITH_SERVER = """
import os, subprocess, sys, time, urllib.request
subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
# It would pass each question on to the servers in its environment, and so to itself.
server = subprocess.Popen(["debuginfod", "-p", "8002", "-d", "index.sqlite", "-F", "debug"],
                          env={"PATH": os.environ["PATH"]},
                          stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
try:
    for _ in range(500):
        try:
            urllib.request.urlopen(f"http://127.0.0.1:8002/buildid/{sys.argv[1]}/debuginfo")
            break
        except OSError:
            time.sleep(0.1)
    sys.exit(subprocess.run(sys.argv[2:]).returncode)
finally:
    server.kill()
"""


@pytest.fixture(scope="module")
def file(nfr, tmp_path_factory):
    directory = tmp_path_factory.mktemp("served")
    run_in(directory, "gcc", "-O2", "-g", "-o", "app", NAMES / "stir.c")
    strip_app(directory)
    recorded = recorded_app(nfr, directory)
    (directory / "app").rename(directory / "stripped")
    return recorded.file


def environment(url, tmp_path, **more):
    own = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    return own | {"DEBUGINFOD_URLS": url, "DEBUGINFOD_CACHE_PATH": str(tmp_path / "cache")} | more


@contextlib.contextmanager
def answering(status, body):
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(status)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@pytest.fixture
def silent():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield listener, f"http://127.0.0.1:{listener.getsockname()[1]}"


def has_names(nfr, recording):
    return any(stack[-3:] == ("outer", "leaf", "stir") for stack in collapsed(nfr, recording))


def test_debians_server_serves_symbolize_and_annotate(nfr, file, tmp_path):
    run_in(".", "debuginfod", "--version")
    if nfr.run("unshare", "-rn", "ip", "link", "set", "lo", "up").returncode != 0:
        pytest.skip("this user cannot make a network namespace")
    script = '"$0" symbolize -o "$1" test.jfr && "$0" annotate "$1" outer'
    inside = [sys.executable, "-c", WITH_SERVER, build_id_of(file.parent / "stripped"), "sh", "-c", script]
    result = nfr.run(
        "unshare",
        "-rn",
        *inside,
        nfr.path,
        tmp_path / "named.jfr",
        cwd=file.parent,
        env=environment("http://127.0.0.1:8002", tmp_path),
    )
    assert (result.returncode, result.stderr) == (0, "")
    assert has_names(nfr, tmp_path / "named.jfr")
    assert "stir.c:8" in result.stdout


def test_a_server_without_the_build_costs_only_names(nfr, file, tmp_path):
    with answering(404, b"not found") as url:
        result = nfr("symbolize", "-o", tmp_path / "named.jfr", file, env=environment(url, tmp_path))
    assert (result.returncode, result.stderr) == (0, "")
    assert collapsed(nfr, tmp_path / "named.jfr") == collapsed(nfr, file)


def test_another_build_is_refused_and_not_kept(nfr, file, tmp_path):
    run_in(tmp_path, "gcc", "-O1", "-g", "-o", "other", NAMES / "stir.c")
    named = tmp_path / "named.jfr"
    with answering(200, (tmp_path / "other").read_bytes()) as url:
        result = nfr("symbolize", "-o", named, file, env=environment(url, tmp_path))
    assert result.returncode == 0
    assert "what debuginfod sent is refused: it is of another build" in result.stderr
    assert collapsed(nfr, named) == collapsed(nfr, file)
    with answering(200, (file.parent / "debug/app").read_bytes()) as url:
        nfr("symbolize", "-o", named, file, env=environment(url, tmp_path))
    assert has_names(nfr, named)


def test_a_silent_server_is_given_up_with_progress_on_a_terminal(nfr, file, silent, tmp_path):
    named = tmp_path / "named.jfr"
    ours, theirs = pty.openpty()
    result = nfr(
        "symbolize",
        "-o",
        named,
        file,
        stderr=theirs,
        env=environment(silent[1], tmp_path, DEBUGINFOD_TIMEOUT="1"),
    )
    shown = os.read(ours, 1 << 16).decode()
    os.close(ours)
    os.close(theirs)
    assert result.returncode == 0
    assert "asking debuginfod for build" in shown
    assert "debuginfod has sent nothing for 1" in shown
    assert collapsed(nfr, named) == collapsed(nfr, file)
    # The silence is not remembered as an answer.
    with answering(200, (file.parent / "debug/app").read_bytes()) as url:
        nfr("symbolize", "-o", named, file, env=environment(url, tmp_path))
    assert has_names(nfr, named)


def test_a_recorder_asks_no_server(nfr, file, silent, tmp_path):
    listener, url = silent
    result = nfr(
        "record", "-o", tmp_path / "out.jfr", "--", file.parent / "stripped", env=environment(url, tmp_path)
    )
    assert result.returncode == 0
    listener.setblocking(False)
    with pytest.raises(BlockingIOError):
        listener.accept()
