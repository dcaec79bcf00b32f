"""listen=: the real `go tool pprof` and Prometheus scrape a service, and the listener keeps its bounds."""

import base64
import contextlib
import gzip
import http.client
import json
import re
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from always_on import OFTEN, START, Launcher, Service, environment, work_in
from make.conda_tools import find_in_package
from own_cgroup import Cgroup
from pprof_file import read_pprof
from recorded import read_line
from runners import TIMEOUT_SECONDS, Nfr, UnprivilegedNfr, wait_until

TOKEN = "token-of-this-test"
BEARER = {"Authorization": f"Bearer {TOKEN}"}


@pytest.fixture(autouse=True)
def _own_environment(monkeypatch: pytest.MonkeyPatch) -> None:
    for name in ("NFR_LISTEN_TOKEN", "http_proxy", "HTTP_PROXY"):
        monkeypatch.delenv(name, raising=False)


def port_of(service: Service) -> int:
    return int(re.findall(r"listens on http://127.0.0.1:(\d+)", service.cmd("JFR.check"))[0])


def get(
    port: int, path: str, headers: dict[str, str] | None = None, method: str = "GET"
) -> tuple[int, bytes]:
    with contextlib.closing(
        http.client.HTTPConnection("127.0.0.1", port, timeout=TIMEOUT_SECONDS)
    ) as connection:
        connection.request(method, path, headers=headers or {})
        response = connection.getresponse()
        return response.status, response.read()


@pytest.fixture(scope="module")
def open_service(nfr: Nfr, build: Path, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Service]:
    with Launcher(nfr, build, tmp_path_factory.mktemp("pull")).start(f"{START}:{OFTEN},listen=0") as service:
        yield service


def test_pprof_and_prometheus_scrape_while_others_hog_the_listener(
    nfr: Nfr, unprivileged: UnprivilegedNfr, build: Path, tmp_path: Path
) -> None:
    go, prometheus = shutil.which("go"), find_in_package("prometheus", "prometheus")
    if go is None or prometheus is None:
        pytest.skip("no Go or no Prometheus: run ./configure --install-packages=test")
    (unprivileged.directory / "token").write_text(TOKEN + "\n")
    flag = f"{START}:{OFTEN},listen=localhost:0,listen-token=token"
    with contextlib.ExitStack() as stack:
        service = stack.enter_context(Launcher(unprivileged, build, unprivileged.directory).start(flag))
        port = port_of(service)
        job = {"job_name": "nfr", "scrape_interval": "200ms", "bearer_token": TOKEN}
        job["static_configs"] = [{"targets": [f"127.0.0.1:{port}"]}]
        (tmp_path / "config").write_text(json.dumps({"scrape_configs": [job]}))
        options = ["--config.file=config", "--web.listen-address=127.0.0.1:0"]
        scraper = stack.enter_context(nfr.started(prometheus, *options, cwd=tmp_path))
        while "Server is ready" not in (line := read_line(scraper.stderr)):
            assert line
        listing = nfr.run("ss", "-Hltnp").stdout
        scrapers_port = int(re.findall(rf"127.0.0.1:(\d+) .*pid={scraper.pid},", listing)[0])
        hog = stack.enter_context(socket.create_connection(("127.0.0.1", port), TIMEOUT_SECONDS))
        hog.sendall(b"GET /metrics HTTP/1.1\r\nX: ")

        url = f"http://any:{TOKEN}@127.0.0.1:{port}/debug/pprof/profile?seconds=2"
        command = [go, "tool", "pprof", "-top", url]
        with ThreadPoolExecutor() as pool:
            calls = [
                pool.submit(nfr.run, *command, env=environment(tmp_path, PPROF_TMPDIR=tmp_path)) for _ in "ab"
            ]
            while not all(call.done() for call in calls):
                service.work("early")
        for result in (call.result() for call in calls):
            assert re.search(r"Duration: 2s.*flat.*\n[^\n]*early_work\n", result.stdout, re.DOTALL), (
                result.stderr
            )

        def query(name: str) -> float:
            found = json.loads(get(scrapers_port, f"/api/v1/query?query={name}")[1])["data"]["result"]
            return float(found[0]["value"][1]) if found else -1

        wait_until(lambda: query("nfr_samples_total") > 0, "a scrape")
        assert (query("up"), query("nfr_lost_samples_total")) == (1, 0)
        assert query("process_resident_memory_bytes") > 1e6

        def is_cut_off() -> bool:
            try:
                hog.sendall(b"x")
            except ConnectionError:
                return True
            return False

        wait_until(is_cut_off, "the end of a request that never ends")


def test_the_past_comes_from_the_history(nfr: Nfr, open_service: Service, tmp_path: Path) -> None:
    def now() -> str:
        nanos = time.time_ns()
        return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(nanos // 10**9)) + f".{nanos % 10**9:09}Z"

    port, begin = port_of(open_service), now()
    open_service.work("early")
    end = now()
    open_service.work("late")
    status, body = get(port, f"/debug/pprof/profile?begin={begin}&end={end}")
    assert status == 200
    text = str(gzip.decompress(body))
    assert ("early_work" in text, "late_work" in text) == (True, False)
    assert read_pprof(get(port, f"/debug/pprof/profile?begin={begin}&end={end}&process=none")[1]).totals == {
        "samples/count": 0,
        "cpu/nanoseconds": 0,
    }
    (tmp_path / "all.jfr").write_bytes(get(port, "/recording.jfr")[1])
    assert work_in(nfr, tmp_path / "all.jfr") == {"early", "late"}


@pytest.mark.parametrize(
    ("path", "options", "status", "words"),
    [
        ("/", {}, 200, "/debug/pprof/heap"),
        ("/debug/pprof/goroutine", {}, 404, "/debug/pprof/profile"),
        ("/debug/pprof/heap", {}, 404, "alloc=true"),
        ("/debug/pprof/allocs", {}, 400, "needs seconds"),
        ("/debug/pprof/profile?seconds=301", {}, 400, "300 at most"),
        ("/debug/pprof/profile?begin=-2h&end=-1h", {}, 404, "nothing of that time"),
        ("/debug/pprof/profile?begin=yesterday", {}, 400, "begin: "),
        ("/recording.jfr?process=x", {}, 400, "unknown parameter"),
        ("/metrics", {"method": "POST"}, 405, "only reads"),
        ("/metrics", {"headers": {"Host": "rebound.test"}}, 403, "only to localhost"),
        ("/metrics", {"headers": {"X": "x" * 33000}}, 431, ""),
    ],
)
def test_what_it_cannot_serve_is_explained(
    open_service: Service, path: str, options: dict, status: int, words: str
) -> None:
    answer = get(port_of(open_service), path, **options)
    assert (answer[0], words in answer[1].decode()) == (status, True), answer


def test_callers_that_have_gone_make_room(open_service: Service) -> None:
    port, past = port_of(open_service), "/debug/pprof/profile?begin=-2h&end=-1h"
    with contextlib.ExitStack() as stack:
        for _ in range(20):
            caller = stack.enter_context(socket.create_connection(("127.0.0.1", port)))
            caller.sendall(b"GET /debug/pprof/profile?seconds=300 HTTP/1.0\r\n\r\n")
        wait_until(lambda: get(port, past)[0] == 429, "a full listener")
        for _ in range(30):
            stack.enter_context(socket.create_connection(("127.0.0.1", port)))
        open_service.work("early")
        assert len(list(Path(f"/proc/{open_service.process.pid}/fd").iterdir())) < 16 + 30 + 14
    wait_until(lambda: get(port, past)[0] == 404, "room")


def test_the_heap_is_what_is_live_now(nfr: Nfr, tmp_path: Path) -> None:
    script = (
        "import sys; kept = bytearray(64 << 20); bytearray(200 << 20); print(flush=True); sys.stdin.read()"
    )
    command = [nfr.path, f"{START}:alloc=true,listen=0", "/usr/bin/python3", "-Ic", script]
    with nfr.started(
        *command, stdin=subprocess.PIPE, env=environment(tmp_path, NFR_LISTEN_TOKEN=TOKEN)
    ) as process:
        read_line(process.stdout)
        port = int(re.findall(r":(\d+), for callers", nfr("cmd", process.pid, "JFR.check").stdout)[0])
        wrong = {"Authorization": "Basic " + base64.b64encode(f"x:{TOKEN}{TOKEN}".encode()).decode()}
        assert [get(port, "/debug/pprof/heap", headers)[0] for headers in ({}, wrong)] == [401, 401]
        totals = read_pprof(get(port, "/debug/pprof/heap", BEARER)[1]).totals
        assert set(totals) == {"inuse_objects/count", "inuse_space/bytes"}
        assert 60 << 20 < totals["inuse_space/bytes"] < 90 << 20
        totals = read_pprof(get(port, "/debug/pprof/heap?begin=-1m", BEARER)[1]).totals
        assert totals["alloc_space/bytes"] > 240 << 20
        process.communicate(timeout=TIMEOUT_SECONDS)


def test_it_comes_and_goes_with_its_recording(open_service: Service) -> None:
    assert "in use" in open_service.cmd("JFR.start", f"listen={port_of(open_service)}", status=1)
    port = int(re.findall(r"127.0.0.1:(\d+)", open_service.cmd("JFR.start", "name=brief", "listen=0"))[0])
    with socket.create_connection(("127.0.0.1", port), TIMEOUT_SECONDS) as caller:
        caller.sendall(b"GET /debug/pprof/profile HTTP/1.0\r\n\r\n")
        assert get(port, "/metrics")[0] == 200
        open_service.cmd("JFR.stop", "name=brief")
        assert b" 503 " in caller.recv(100)
    assert f"127.0.0.1:{port} " not in open_service.nfr.run("ss", "-Hltn").stdout


def test_it_needs_a_token_beyond_loopback(nfr: Nfr, tmp_path: Path) -> None:
    alone = ["unshare", "--map-root-user", "--net"]
    if nfr.run(*alone, "true").returncode != 0:
        pytest.skip("this user may not make a network namespace")
    result = nfr.run(*alone, nfr.path, f"{START}:listen=0.0.0.0:0", "true", env=environment(tmp_path))
    assert result.returncode == 1
    assert "beyond loopback, so it needs a token" in result.stderr


def test_a_daemon_needs_a_token_even_on_loopback(nfr: Nfr, cgroup: Cgroup, tmp_path: Path) -> None:
    result = nfr("daemon", "--cgroup", cgroup.name, f"{START}:listen=0", env=environment(tmp_path))
    assert result.returncode == 1
    assert "every user's stacks" in result.stderr
