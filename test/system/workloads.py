"""Six stock programs at work, for the tests and the benchmarks to record."""

import contextlib
import math
import os
import random
import re
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from attached import children_of, cpu_seconds

_LOOPBACK = "127.0.0.1"
_PID_FILE = "server.pid"


@dataclass(frozen=True)
class Job:
    """A command whose inputs are ready. A server comes with the command that loads it."""

    command: list[str]
    load: list[str] | None = None


@dataclass(frozen=True)
class Workload:
    programs: tuple[str, ...]
    prepare: Callable[[Path, float], Job]

    def missing(self) -> list[str]:
        """Those of its programs that are not installed."""
        return [program for program in self.programs if not os.path.isabs(_find(program))]


def run(
    name: str, prefix: list[str], directory: Path, seconds: float, **popen_kwargs: Any
) -> subprocess.CompletedProcess[str]:
    """Runs `prefix` + the workload's command in `directory`, for roughly `seconds` of CPU.

    The keywords go to Popen. If they name a user, `directory` becomes that user's. The status is not checked.
    """
    directory = directory.resolve()
    directory.mkdir(parents=True, exist_ok=True)
    (directory / _PID_FILE).unlink(missing_ok=True)
    job = WORKLOADS[name].prepare(directory, seconds)
    if popen_kwargs.get("user") is not None:
        for path in (directory, *directory.iterdir()):
            shutil.chown(path, popen_kwargs["user"], popen_kwargs.get("group"))
    command = [*map(str, prefix), *job.command]
    timeout = 60 + 20 * seconds
    # Files, because nobody would read a pipe while the load runs.
    with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        options: dict[str, Any] = {
            "cwd": directory,
            "stdin": subprocess.DEVNULL,
            "stdout": stdout,
            "stderr": stderr,
        }
        options |= popen_kwargs
        options["start_new_session"] = True
        process = subprocess.Popen(command, **options)
        try:
            if job.load:
                _serve(process, directory, job.load, seconds, timeout)
            piped_out, piped_err = process.communicate(timeout=timeout)
        except BaseException:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
            raise
        return subprocess.CompletedProcess(
            command, process.returncode, piped_out or _text(stdout), piped_err or _text(stderr)
        )


def is_listening(directory: Path) -> bool:
    """Each server writes this file once it listens, so the load cannot reach another owner of the port."""
    pid_file = directory / _PID_FILE
    return pid_file.exists() and pid_file.read_text().endswith("\n")


def put_load(command: list[str], timeout: float = 90) -> None:
    """No request may fail."""
    result = subprocess.run(command, capture_output=True, text=True, timeout=timeout)
    report = result.stdout + result.stderr
    assert result.returncode == 0 and re.search("requests in|requests per second", report), report
    assert not re.search("error|Non-2xx", report, re.IGNORECASE), report


def _serve(
    process: subprocess.Popen[str], directory: Path, load: list[str], seconds: float, timeout: float
) -> None:
    deadline = time.monotonic() + timeout
    while not is_listening(directory):
        if process.poll() is not None:
            return
        if time.monotonic() > deadline:
            raise TimeoutError(f"{process.args!r} did not begin to listen")
        time.sleep(0.02)
    server = int((directory / _PID_FILE).read_text())
    # wrk goes by the clock, so on a busy machine one run of it gives the server too little to do.
    while True:
        subprocess.run(load, stdin=subprocess.DEVNULL, capture_output=True, timeout=timeout, check=True)
        if cpu_seconds(server, *children_of(server)) >= seconds / 2 or time.monotonic() > deadline:
            break
    os.kill(server, signal.SIGTERM)


def _text(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read().decode(errors="replace")


def _find(program: str) -> str:
    # Debian keeps nginx in /usr/sbin, which is not on an ordinary user's PATH.
    return shutil.which(program) or shutil.which(Path(program).name, path="/usr/sbin") or Path(program).name


def _free_port() -> int:
    with socket.socket() as probe:
        probe.bind((_LOOPBACK, 0))
        return int(probe.getsockname()[1])


def _prose(size: int) -> str:
    """Compresses about as well as real text, and is the same every time."""
    generator = random.Random(1)
    words = ["".join(generator.choices("etaoinshrdlucm", k=generator.randint(2, 9))) for _ in range(4000)]
    return " ".join(generator.choices(words, k=size // 6))[:size]


def _sqlite3(_directory: Path, seconds: float) -> Job:
    one_round = """
        CREATE TABLE t AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 60000)
          SELECT i, i * 7919 % 1009 AS k, printf('%x-%d', i * 2654435761, i) AS name FROM n;
        CREATE INDEX by_name ON t(name);
        SELECT count(*), sum(n) FROM (SELECT k, count(DISTINCT substr(name, 1, 4)) AS n FROM t GROUP BY k);
        SELECT count(*) FROM t a JOIN t b USING (name) WHERE a.name LIKE '%a%1';
        DROP TABLE t;
    """
    return Job([_find("sqlite3"), ":memory:", *[one_round] * math.ceil(seconds * 6)])


def _xz(directory: Path, seconds: float) -> Job:
    block = 500_000
    (directory / "prose.txt").write_text(_prose(block) * max(2, round(seconds * 5)))
    return Job([_find("xz"), "-T2", f"--block-size={block}", "--keep", "--force", "prose.txt"])


def _python3(directory: Path, seconds: float) -> Job:
    (directory / "work.py").write_text(f"""
import json, re, time, zlib

def fib(n):
    return n if n < 2 else fib(n - 1) + fib(n - 2)

while time.process_time() < {seconds}:
    text = json.dumps([{{"id": i, "name": f"item{{i * i}}"}} for i in range(5000)])
    sorted(json.loads(text), key=lambda row: row["name"])
    re.sub(r"item(\\d+)", lambda match: match[1][::-1], text)
    zlib.compress(text.encode())
    fib(22)
""")
    return Job(["/usr/bin/python3", "-I", "work.py"])


def _redis(directory: Path, seconds: float) -> Job:
    port = str(_free_port())
    server = ["--bind", _LOOPBACK, "--port", port, "--save", "", "--pidfile", str(directory / _PID_FILE)]
    load = ["-h", _LOOPBACK, "-p", port, "-q", "-P", "16", "-r", "100000", "-t", "set,get,lpush,sadd,zadd"]
    requests = str(math.ceil(seconds * 100_000))
    return Job([_find("redis-server"), *server], [_find("redis-benchmark"), *load, "-n", requests])


def _nginx(directory: Path, seconds: float) -> Job:
    port = _free_port()
    (directory / "index.html").write_text(_prose(30_000))
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    temporary_paths = " ".join(f"{kind}_temp_path .;" for kind in kinds)
    # Under root, workers would become nobody and could not read the directory. Others ignore the directive.
    user = "user root;" if os.geteuid() == 0 else ""
    # With reuseport the kernel deals the connections to both workers.
    (directory / "nginx.conf").write_text(f"""
        {user} daemon off; worker_processes 2; pid {_PID_FILE}; error_log stderr error;
        events {{}}
        http {{
          access_log off; gzip on; {temporary_paths}
          server {{ listen {_LOOPBACK}:{port} reuseport; root .; }}
        }}
    """)
    load = ["-t1", "-c32", f"-d{max(1, round(seconds / 1.5))}s", "-H", "Accept-Encoding: gzip"]
    return Job(
        [_find("nginx"), "-p", str(directory), "-c", "nginx.conf", "-e", "nginx.log"],
        [_find("wrk"), *load, f"http://{_LOOPBACK}:{port}/"],
    )


def _python_server(directory: Path, seconds: float) -> Job:
    port = _free_port()
    (directory / "server.py").write_text(f"""
import http.server, json, os, pathlib, zlib

class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        body = zlib.compress(json.dumps([{{"id": i}} for i in range(500)]).encode())
        self.send_response_only(200)
        self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body)

server = http.server.ThreadingHTTPServer(("{_LOOPBACK}", {port}), Handler)
server.handle_error = lambda *_: None
pathlib.Path("{_PID_FILE}").write_text(f"{{os.getpid()}}\\n")
server.serve_forever()
""")
    load = ["-t1", "-c3", f"-d{max(1, round(seconds))}s", f"http://{_LOOPBACK}:{port}/"]
    return Job(["/usr/bin/python3", "-I", "server.py"], [_find("wrk"), *load])


def _gunicorn(directory: Path, seconds: float) -> Job:
    address = f"{_LOOPBACK}:{_free_port()}"
    (directory / "shop.py").write_text(f"""
import flask, os, pathlib
app = flask.Flask(__name__)

def slow_discount():
    total = 0
    for number in range(50000):
        total += number
    return total

@app.route("/")
def index():
    return {{"price": slow_discount()}}

pathlib.Path("{_PID_FILE}").write_text(f"{{os.getppid()}}\\n")
""")
    load = ["-t1", "-c4", "--timeout", "30s", f"-d{max(1, round(seconds))}s", f"http://{address}/"]
    return Job(
        [_find("gunicorn"), "--workers=2", "--threads=2", f"--bind={address}", "shop:app"],
        [_find("wrk"), *load],
    )


def _puma(directory: Path, seconds: float) -> Job:
    address = f"{_LOOPBACK}:{_free_port()}"
    (directory / "config.ru").write_text("""
        class Shop
          def slow_discount(count = 200_000)
            count -= 1 while count > 0
          end

          def call(_) = [200, {}, [slow_discount.inspect]]
        end
        run Shop.new
    """)
    (directory / "puma.rb").write_text(f"""
        workers 2
        bind "tcp://{address}"
        on_worker_boot {{ File.write("{_PID_FILE}", "#{{Process.ppid}}\\n") }}
    """)
    load = ["-t1", "-c4", "--timeout", "30s", f"-d{max(1, round(seconds))}s", f"http://{address}/"]
    return Job([_find("puma"), "--config", "puma.rb"], [_find("wrk"), *load])


def _cc1plus(directory: Path, seconds: float) -> Job:
    instances = (f"template int work<{n}>(std::vector<Key<{n}>>);" for n in range(math.ceil(seconds * 4)))
    (directory / "unit.cpp").write_text(f"""
        #include <algorithm>
        #include <map>
        #include <vector>
        template <int N> struct Key {{ int value; auto operator<=>(const Key&) const = default; }};
        template <int N> int work(std::vector<Key<N>> keys) {{
          std::stable_sort(keys.begin(), keys.end());
          std::map<Key<N>, int> counts;
          for (const auto& key : keys) counts[key] += N;
          return counts.begin()->second;
        }}
        {" ".join(instances)}
    """)
    return Job([_find("g++"), "-std=c++20", "-O2", "-pipe", "-c", "unit.cpp"])


WORKLOADS: dict[str, Workload] = {
    "sqlite3": Workload(("sqlite3",), _sqlite3),
    "xz": Workload(("xz",), _xz),
    "python3": Workload(("/usr/bin/python3",), _python3),
    "redis": Workload(("redis-server", "redis-benchmark"), _redis),
    "nginx": Workload(("nginx", "wrk"), _nginx),
    "cc1plus": Workload(("g++",), _cc1plus),
}
SERVERS = {
    "nginx": WORKLOADS["nginx"],
    "redis": WORKLOADS["redis"],
    "python3": Workload(("/usr/bin/python3", "wrk"), _python_server),
}
WEB_APPLICATIONS = {
    "gunicorn": Workload(("gunicorn", "wrk"), _gunicorn),
    "puma": Workload(("puma", "wrk"), _puma),
}
