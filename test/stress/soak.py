"""nginx under the always-on recorder and under load, while it is reloaded, dumped and attached to.

The status is 1 if a request fails, memory or descriptors grow, or a file cannot be read.
"""

import argparse
import contextlib
import gzip
import http.client
import itertools
import os
import re
import shutil
import signal
import socket
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

_LOOPBACK = "127.0.0.1"
_CLIENTS = 4
_PAGE = " ".join(str(number**3) for number in range(3000))
_ATTACHES = ("--source kernel", "--source suspend", "--source kernel --wall", "--source auto")
_GROWTH_ALLOWED = {"kB": 1024, "descriptors": 0}


class Load:
    """Each request has a connection of its own. A reload closes idle ones, which wrk counts as errors."""

    def __init__(self, port: int, rate: float) -> None:
        self.outcomes: Counter[str] = Counter()
        self._port, self._pause = port, _CLIENTS / rate
        self._lock, self._is_over = threading.Lock(), threading.Event()
        self._clients = [threading.Thread(target=self._ask) for _ in range(_CLIENTS)]
        for client in self._clients:
            client.start()

    def close(self) -> None:
        self._is_over.set()
        for client in self._clients:
            client.join()

    def _ask(self) -> None:
        headers = {"Accept-Encoding": "gzip", "Connection": "close"}
        while not self._is_over.wait(self._pause):
            with contextlib.closing(http.client.HTTPConnection(_LOOPBACK, self._port, timeout=30)) as server:
                try:
                    server.request("GET", "/", headers=headers)
                    reply = server.getresponse()
                    outcome = "served" if gzip.decompress(reply.read()).decode() == _PAGE else "wrong"
                except (OSError, EOFError, http.client.HTTPException) as error:
                    outcome = repr(error)
            with self._lock:
                self.outcomes[outcome] += 1


@contextlib.contextmanager
def _recorded_nginx(nfr: Path, directory: Path, port: int) -> Iterator[tuple[int, int]]:
    """The ids of the recorder and the master. Under root, the workers become nobody."""
    directory.chmod(0o755)
    (directory / "index.html").write_text(_PAGE)
    paths = " ".join(f"{kind}_temp_path t;" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (directory / "nginx.conf").write_text(f"""
        daemon off; worker_processes 2; pid nginx.pid; error_log errors.log warn;
        events {{}}
        http {{
          access_log off; gzip on; gzip_comp_level 9; {paths}
          server {{ listen {_LOOPBACK}:{port}; root .; }}
        }}
    """)
    flags = [
        "-XX:FlightRecorderOptions:repository=repository",
        "-XX:StartFlightRecording:maxage=2m,filename=end.jfr,method-profiling=max",
    ]
    nginx = shutil.which("nginx") or "/usr/sbin/nginx"
    command = [str(nfr), *flags, nginx, "-p", str(directory), "-c", "nginx.conf", "-e", "errors.log"]
    with subprocess.Popen(command, cwd=directory, stdin=subprocess.DEVNULL) as recorder:
        try:
            pid_file = directory / "nginx.pid"
            while not (pid_file.exists() and pid_file.read_text().endswith("\n")):
                if recorder.poll() is not None:
                    raise RuntimeError("nginx did not start")
                time.sleep(0.1)
            yield recorder.pid, int(pid_file.read_text())
        finally:
            recorder.terminate()


def _usage(pid: int) -> dict[str, int]:
    status = Path(f"/proc/{pid}/status").read_text()
    own = sum(map(int, re.findall(r"^Rss(?:Anon|Shmem):\s*(\d+)", status, re.MULTILINE)))
    return {"kB": own, "descriptors": len(os.listdir(f"/proc/{pid}/fd"))}


def _faults_in(nfr: Path, file: Path) -> list[str]:
    """Both readers must take it, and it must hold the workers' samples and no loss."""
    ours = subprocess.run([nfr, "view", "hot-methods", "--limit=0", file], capture_output=True, text=True)
    theirs = subprocess.run(["jfr", "print", "--events", "DataLoss", file], capture_output=True, text=True)
    if ours.returncode or theirs.returncode or theirs.stdout.strip() or "deflate" not in ours.stdout:
        return [f"{file.name}: {ours.stdout[:500]}{ours.stderr}{theirs.stdout[:500]}{theirs.stderr}"]
    return []


def _round(nfr: Path, directory: Path, master: int, attach: list[str]) -> list[str]:
    """The reload falls into the attachment."""
    attached, dump = directory / "attached.jfr", directory / "dump.jfr"
    record = [str(nfr), "record", "-p", str(master), "-d", "5s", "-i", "1ms", "-o", str(attached), *attach]
    with subprocess.Popen(record, stderr=subprocess.PIPE, text=True) as attachment:
        time.sleep(2)
        os.kill(master, signal.SIGHUP)
        messages = attachment.communicate()[1]
    dumped = subprocess.run([nfr, "cmd", str(master), "JFR.dump", f"filename={dump}"], capture_output=True)
    if attachment.returncode or dumped.returncode:
        return [f"{attach}: {messages}{dumped.stderr.decode()}"]
    return _faults_in(nfr, attached) + _faults_in(nfr, dump)


def _growth(name: str, readings: list[dict[str, int]]) -> list[str]:
    """The first third is for warming up. The second is compared with the last."""
    faults = []
    third = max(len(readings) // 3, 1)
    for unit, allowed in _GROWTH_ALLOWED.items():
        values = [reading[unit] for reading in readings]
        early, late = (statistics.median(part or values) for part in (values[third:-third], values[-third:]))
        print(f"{name}: {early:,.0f} {unit} in the middle, {late:,.0f} at the end, {max(values):,} at most")
        if late > early + allowed:
            faults.append(f"{name} has grown from {early:,.0f} to {late:,.0f} {unit}")
    return faults


def _soak(nfr: Path, directory: Path, seconds: float, rate: float) -> list[str]:
    with socket.socket() as probe:
        probe.bind((_LOOPBACK, 0))
        port = probe.getsockname()[1]
    faults: list[str] = []
    readings: dict[str, list[dict[str, int]]] = {"the recorder": [], "nginx's master": []}
    with _recorded_nginx(nfr, directory, port) as pids, contextlib.closing(Load(port, rate)) as load:
        end = time.monotonic() + seconds
        for attach in itertools.takewhile(lambda _: time.monotonic() < end, itertools.cycle(_ATTACHES)):
            faults += _round(nfr, directory, pids[1], attach.split())
            time.sleep(10)
            for pid, series in zip(pids, readings.values(), strict=True):
                series.append(_usage(pid))
    rounds = len(readings["the recorder"])
    print(f"{load.outcomes['served']:,} requests served; {rounds} reloads, attaches and dumps each")
    faults += [
        f"{count} requests: {outcome}" for outcome, count in load.outcomes.items() if outcome != "served"
    ]
    faults += (directory / "errors.log").read_text().splitlines() + _faults_in(nfr, directory / "end.jfr")
    return faults + [fault for name, series in readings.items() for fault in _growth(name, series)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True, metavar="DIR", help="the build directory")
    parser.add_argument("--seconds", type=float, default=1800, help="default: %(default)s")
    parser.add_argument(
        "--rate", type=float, default=400, help="requests a second at most; default: %(default)s"
    )
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="nfr-soak-") as scratch:
        faults = _soak(options.build.resolve() / "bin/nfr", Path(scratch), options.seconds, options.rate)
    print(*faults, f"{len(faults)} faults.", sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
