"""push=: what reaches a strict stand-in for Pyroscope and the Collector, and what happens when it cannot."""

import base64
import contextlib
import os
import re
import socket
import ssl
import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest

from always_on import OFTEN, START, Launcher, environment, work_in
from own_cgroup import Cgroup
from profile_server import Answer, ProfileServer, otlp_decoder
from recorded import program, read_line
from recordings import hot_methods
from runners import TIMEOUT_SECONDS, Nfr, UnprivilegedNfr, wait_until

SECRET = "s3cret-of-this-test"
needs_decoder = pytest.mark.skipif(
    otlp_decoder() is None, reason="no opentelemetry-proto: run ./configure --install-packages=test"
)
each_format = pytest.mark.parametrize("kind", ["pyroscope", pytest.param("otlp", marks=needs_decoder)])


@pytest.fixture(autouse=True)
def _own_environment(monkeypatch: pytest.MonkeyPatch) -> None:
    """Nothing may go to a server or a proxy of the user's."""
    for name in [name for name in os.environ if re.match("OTEL_|NFR_PUSH|.*_proxy", name, re.IGNORECASE)]:
        monkeypatch.delenv(name)


@pytest.fixture
def server() -> Iterator[ProfileServer]:
    with contextlib.closing(ProfileServer()) as started:
        yield started


def run(nfr: Nfr, directory: Path, options: str, *command: object, **variables: object) -> str:
    """Returns the messages. The recording is pushed.jfr."""
    flag = f"{START}:filename=pushed.jfr,{options}"
    result = nfr(flag, *command, cwd=directory, env=environment(directory, **variables))
    assert (directory / "pushed.jfr").exists(), result.stderr
    return result.stderr


def cpu_nanos(nfr: Nfr, file: Path) -> int:
    nanos = hot_methods(nfr, file)["time_ns"]
    assert nanos > 0
    return nanos


@each_format
def test_all_arrives_once_through_every_kind_of_failure(
    unprivileged: UnprivilegedNfr, build: Path, server: ProfileServer, kind: str
) -> None:
    file = unprivileged.directory / "all.jfr"
    flag = f"{START}:{OFTEN},filename={file},push={server.url},push-format={kind}"
    flag += ",push-interval=1s,push-timeout=1s"

    def work_until(condition) -> None:
        wait_until(lambda: service.work("early") or condition(), "the next push")

    with Launcher(unprivileged, build, unprivileged.directory).start(flag) as service:
        server.script.append(Answer(429))
        work_until(lambda: server.accepted > 0)
        server.stop()
        work_until(lambda: "The last request failed" in service.cmd("JFR.check"))
        server.script.append(Answer(0))
        server.start()
        work_until(lambda: not server.script)
        wait_until(lambda: " 0 waiting, 0 dropped" in service.cmd("JFR.check"), "the queue to empty")
        service.work("late")
        messages = service.end()[1]
    assert server.cpu_nanos() == cpu_nanos(unprivileged, file)
    assert "answered 429" in messages
    assert "works again" in messages
    assert "did not reach" not in messages


@each_format
def test_every_measure_arrives_with_its_labels(
    nfr: Nfr, build: Path, server: ProfileServer, tmp_path: Path, kind: str
) -> None:
    options = f'{OFTEN},wall=true,alloc=16k,push={server.url}/,push-format={kind},label=env:a "b" é'
    variables = {"OTEL_RESOURCE_ATTRIBUTES": "service.version=1%2C2,env=lost"}
    run(nfr, tmp_path, options, program(build, "heap"), "sites", **variables)
    profiles = server.profiles()
    for option, name in {"--alloc": "alloc_space/bytes", "--live": "inuse_space/bytes"}.items():
        pushed = sum(each.total(name) + each.total(f"{name} of space/bytes") for each in profiles)
        assert pushed == hot_methods(nfr, tmp_path / "pushed.jfr", option)["samples"] > 0
    assert any("wall/nanoseconds" in each.types[-1] for each in profiles)
    build_id = re.findall(r"Build ID: (\w+)", nfr.run("readelf", "-n", program(build, "heap")).stdout)[0]
    assert any(build_id in each.build_ids for each in profiles)
    common = {"env": 'a "b" é'}
    if kind == "pyroscope":
        common |= {"service_name": "heap", "service_version": "1,2", "node": socket.gethostname()}
        assert {each.labels["__name__"] for each in profiles} - {"process_cpu"} == {"memory", "wall"}
        assert not any("pid" in each.labels or row.labels for each in profiles for row in each.rows)
    else:
        common |= {"service.name": "heap", "service.version": "1,2", "host.name": socket.gethostname()}
        assert all(each.labels["process.pid"].isdigit() for each in profiles)
        assert any(row.labels.get("thread.name") == "heap" for each in profiles for row in each.rows)
    assert all(common.items() <= each.labels.items() for each in profiles)


def test_a_deep_stack_keeps_its_leaf(nfr: Nfr, build: Path, server: ProfileServer, tmp_path: Path) -> None:
    flag = f"{START}:{OFTEN},push={server.url}"
    nfr(flag, program(build, "deep"), 1010, 16, input="0.1\n", env=environment(tmp_path))
    deep = [row.stack for each in server.profiles() for row in each.rows if "bottom" in row.stack]
    assert deep
    assert {(stack[0], len(stack)) for stack in deep} == {("[truncated]", 1000)}


@needs_decoder
def test_the_standard_variables_are_obeyed(
    nfr: Nfr, build: Path, server: ProfileServer, tmp_path: Path
) -> None:
    variables = {
        "OTEL_EXPORTER_OTLP_ENDPOINT": server.url,
        "OTEL_EXPORTER_OTLP_HEADERS": f"api-key={SECRET}%3D",
        "OTEL_SERVICE_NAME": "shop",
    }
    options = f"{OFTEN},push-format=otlp,jdk.InitialEnvironmentVariable#enabled=true"
    run(nfr, tmp_path, options, program(build, "split"), 0.1, **variables)
    assert {each.labels["service.name"] for each in server.profiles()} == {"shop"}
    assert (server.headers[0]["api-key"], server.headers[0]["Content-Encoding"]) == (f"{SECRET}=", "gzip")
    recording = (tmp_path / "pushed.jfr").read_bytes()
    assert b"OTEL_EXPORTER_OTLP_HEADERS" in recording
    assert SECRET.encode() not in recording


def test_tls_is_verified_both_ways(nfr: Nfr, build: Path, tmp_path: Path) -> None:
    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
    make += " -subj /CN=test -keyout key -out cert"
    nfr.run(*make.split(), "-addext", "subjectAltName=IP:127.0.0.1", cwd=tmp_path)
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=tmp_path / "cert")
    tls.load_cert_chain(tmp_path / "cert", tmp_path / "key")
    tls.verify_mode = ssl.CERT_REQUIRED
    (tmp_path / "auth").write_text(f"1234:{SECRET}\n")
    with contextlib.closing(ProfileServer(tls)) as server:
        options = f"{OFTEN},push={server.url},push-auth=auth,push-tenant=team,push-cert=cert,push-key=key"
        assert "certificate" in run(nfr, tmp_path, options, program(build, "split"), 0.1)
        assert not server.headers
        run(nfr, tmp_path, f"{options},push-ca=cert", program(build, "split"), 0.1)
        assert server.cpu_nanos() == cpu_nanos(nfr, tmp_path / "pushed.jfr")
    assert (
        server.headers[0]["Authorization"] == "Basic " + base64.b64encode(f"1234:{SECRET}".encode()).decode()
    )
    assert server.headers[0]["X-Scope-OrgID"] == "team"


@pytest.mark.parametrize(
    ("answer", "complaint"),
    [
        (Answer(401, f"bad token {SECRET}".encode()), "answered 401"),
        (Answer(400, None), "answered 400"),
        (Answer(307, headers={"Location": "/elsewhere"}), "answered 307"),
    ],
)
def test_a_refusal_is_told_and_not_repeated(
    nfr: Nfr, build: Path, server: ProfileServer, tmp_path: Path, answer: Answer, complaint: str
) -> None:
    server.script.append(answer)
    options = f"{OFTEN},push={server.url},jdk.InitialEnvironmentVariable#enabled=true"
    messages = run(
        nfr, tmp_path, options, program(build, "split"), 0.1, NFR_PUSH_AUTH=SECRET, NFR_LOG="debug"
    )
    assert re.search(f"1 of 1 window did not reach .*{complaint}", messages)
    assert [headers["Authorization"] for headers in server.headers] == [f"Bearer {SECRET}"]
    assert SECRET not in messages
    assert SECRET.encode() not in (tmp_path / "pushed.jfr").read_bytes()


def test_a_push_goes_on_when_the_program_becomes_a_daemon(
    nfr: Nfr, build: Path, server: ProfileServer, tmp_path: Path
) -> None:
    flag = f"{START}:{OFTEN},filename=all.jfr,push={server.url}"
    with Launcher(nfr, build, tmp_path).start(flag) as service:
        service.work("early")
        assert service.ask("daemon").isdigit()
        service.work("late")
    wait_until(lambda: [each.name for each in tmp_path.iterdir()] == ["all.jfr"], "the recorder's end")
    assert work_in(nfr, tmp_path / "all.jfr") == {"early", "late"}
    assert server.cpu_nanos() == cpu_nanos(nfr, tmp_path / "all.jfr")


def test_a_daemon_names_each_service(
    nfr: Nfr, build: Path, cgroup: Cgroup, server: ProfileServer, tmp_path: Path
) -> None:
    flag = f"{START}:{OFTEN},push={server.url}"
    daemon = nfr.popen("daemon", "--cgroup", cgroup.name, flag, env=environment(tmp_path))
    while "It pushes" not in (line := read_line(daemon.stderr)):
        assert line
    for group in ("shop.service", f"docker-{'ab' * 32}.scope"):
        subprocess.run(
            cgroup.child(group).command(program(build, "split"), 0.1), capture_output=True, check=True
        )
    daemon.terminate()
    daemon.communicate(timeout=TIMEOUT_SECONDS)
    keys = ("service_name", "systemd_unit", "container")
    seen = {
        tuple(map(each.labels.get, keys)) for each in server.profiles() if each.labels["process"] == "split"
    }
    assert {(service, container) for service, _, container in seen} == {("shop", None), ("split", "ab" * 32)}
    assert ("shop", "shop.service", None) in seen


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (f"push=http://me:{SECRET}@SERVER", "push-auth"),
        ("push=SERVER", "must be like http://"),
        ("push-format=otlp", "OTEL_EXPORTER_OTLP_ENDPOINT"),
        ("label=a:b", "label needs push=URL"),
        ("push=http://SERVER,label=__name__:x", "may have only letters"),
        (f"push=http://SERVER,push-auth={SECRET}", "its file cannot be read"),
    ],
)
def test_a_mistake_keeps_the_program_from_starting(
    nfr: Nfr, server: ProfileServer, tmp_path: Path, options: str, complaint: str
) -> None:
    flag = f"{START}:{options.replace('SERVER', f'127.0.0.1:{server.port}')}"
    result = nfr(flag, "echo", "started", cwd=tmp_path, env=environment(tmp_path))
    assert (result.returncode != 0, result.stdout) == (True, "")
    assert complaint in result.stderr
    assert SECRET not in result.stderr
    assert not list(tmp_path.iterdir())


def test_a_recording_that_does_not_ask_has_no_network(nfr: Nfr, build: Path, tmp_path: Path) -> None:
    with Launcher(nfr, build, tmp_path).start(START) as service:
        recorder = Path(f"/proc/{service.process.pid}")
        assert not re.search("libcurl|libmicrohttpd", (recorder / "maps").read_text())
        sockets = re.findall(
            r"socket:\[(\d+)\]", str([os.readlink(each) for each in (recorder / "fd").iterdir()])
        )
        assert sockets
        assert set(sockets) <= set((recorder / "net/unix").read_text().split())
