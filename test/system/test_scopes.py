"""Recording many processes: several ids, names, and a cgroup. test/port/whole_machine.py tries --all."""

import contextlib
import json
import shutil
import signal
import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest

from always_on import START, Service, environment, sockets, work_in
from attached import needs_root, require, runnable
from own_cgroup import Cgroup
from recorded import program, read_line
from recordings import collapsed, hot_methods
from runners import NOBODY, TIMEOUT_SECONDS, Nfr, UnprivilegedNfr, wait_until

CONTAINER = "3f" * 32
POD = "0a1b2c3d-1111-2222-3333-444455556666"
IN_POD = f"kubepods-pod{POD.replace('-', '_')}.slice/cri-containerd-{CONTAINER}.scope"
AS_NOBODY = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]


def read_until(process: subprocess.Popen, words: str) -> None:
    said = ""
    while words not in said:
        line = read_line(process.stderr)
        assert line, said
        said += line


@contextlib.contextmanager
def recording(nfr: Nfr, file: Path, *arguments: object) -> Iterator[None]:
    recorder = nfr.popen("record", "-o", file, *arguments)
    read_until(recorder, "until Ctrl-C")
    yield
    recorder.send_signal(signal.SIGINT)
    messages = recorder.communicate(timeout=TIMEOUT_SECONDS)[1]
    assert recorder.returncode == 0, messages


@contextlib.contextmanager
def service(nfr: Nfr, *command: object) -> Iterator[Service]:
    with nfr.started(*command, stdin=subprocess.PIPE) as process:
        yield Service(nfr, process)


def shares(nfr: Nfr, file: Path, by: str, *options: str) -> dict[str, int]:
    return {row[by]: row["self"] for row in hot_methods(nfr, file, "--by", by, *options)["rows"]}


def test_several_ids_are_recorded_and_no_other(unprivileged: UnprivilegedNfr, build: Path) -> None:
    require(unprivileged, "kernel")
    path, file = runnable(unprivileged, build, "unlinked"), unprivileged.directory / "two.jfr"
    with contextlib.ExitStack() as stack:
        one, two, other = (stack.enter_context(service(unprivileged, path)) for _ in range(3))
        with recording(unprivileged, file, "-p", f"{one.pid},{two.pid}"):
            for each in (one, two, other):
                each.work("early")
    rows = hot_methods(unprivileged, file, "--by", "process")["rows"]
    assert {row["pid"] for row in rows} == {one.pid, two.pid}


@needs_root
def test_a_name_finds_a_process_that_starts_later(nfr: Nfr, build: Path, tmp_path: Path) -> None:
    require(nfr, "kernel")
    shutil.copy(program(build, "split"), tmp_path / "latecomer")
    script = """mkfifo said; "$0" record --name 'late*' -o named.jfr 2>said & exec 3<said; read -r line <&3
        "$1" 0.1; ./latecomer 0.8; kill $!; wait $!"""
    alone = ["unshare", "--pid", "--fork", "--mount-proc"]
    result = nfr.run(*alone, "sh", "-c", script, nfr.path, program(build, "split"), cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    assert set(shares(nfr, tmp_path / "named.jfr", "process")) == {"latecomer"}


@needs_root
def test_top_alone_ranks_every_process(nfr: Nfr, build: Path) -> None:
    script = 'sleep 60 & "$1" 60 & "$0" top -d 0.6s --json'
    alone = ["unshare", "--pid", "--fork", "--mount-proc"]
    result = nfr.run(*alone, "sh", "-c", script, nfr.path, program(build, "split"))
    names = [row["name"] for row in json.loads(result.stdout)["processes"]]
    assert names[0] == "split"
    assert "sleep" in names


def test_top_tells_where_a_process_runs(nfr: Nfr, build: Path, cgroup: Cgroup) -> None:
    with service(nfr, *cgroup.child("shop.service").command(program(build, "unlinked"))) as idle:
        rows = json.loads(nfr("top", "--cgroup", cgroup.name, "-d", "0.2s", "--json").stdout)["processes"]
    assert [(row["pid"], row["unit"]) for row in rows] == [(idle.pid, "shop.service")]


def test_a_cgroup_shows_processes_that_live_for_a_millisecond(
    nfr: Nfr, cgroup: Cgroup, tmp_path: Path
) -> None:
    file = tmp_path / "short.jfr"
    with recording(nfr, file, "--cgroup", cgroup.name, "-i", "1ms"):
        nfr.run(*cgroup.command("sh", "-c", "for i in $(seq 1000); do /bin/true; done"))
    used = cgroup.cpu_seconds()
    totals = hot_methods(nfr, file)
    sampled = totals["samples"] / 1000
    assert 0.95 * used <= sampled <= 1.02 * used
    by_name = collapsed(nfr, file, "--process", "true")
    assert sum(by_name.values()) > totals["samples"] / 4
    assert any("_dl_start" in stack or "ld-linux" in " ".join(stack) for stack in by_name)


def test_each_process_carries_its_place(nfr: Nfr, build: Path, cgroup: Cgroup, tmp_path: Path) -> None:
    file, path = tmp_path / "places.jfr", program(build, "unlinked")
    unit, pod = cgroup.child("shop.service"), cgroup.child(IN_POD)
    with (
        service(nfr, *unit.command(path)) as in_unit,
        service(nfr, *pod.command("env", "HOSTNAME=cart-7d9f", path)) as in_pod,
        service(nfr, path) as outside,
        recording(nfr, file, "--cgroup", cgroup.directory),
    ):
        in_unit.work("early")
        in_pod.work("late")
        outside.work("early")
    assert set(shares(nfr, file, "cgroup")) == {unit.name, pod.name}
    assert set(shares(nfr, file, "container")) == {CONTAINER, ""}
    assert set(shares(nfr, file, "pod")) == {"cart-7d9f", ""}
    assert {stack[0] for stack in collapsed(nfr, file, "--by", "pod")} == {"cart-7d9f", "[no pod]"}
    picks = {
        ("--unit", "shop"): in_unit,
        ("--cgroup", unit.name): in_unit,
        ("--container", CONTAINER[:12]): in_pod,
        ("--pod", "cart-*"): in_pod,
        ("--pod", POD): in_pod,
    }
    for pick, wanted in picks.items():
        assert [row["pid"] for row in hot_methods(nfr, file, "--by", "process", *pick)["rows"]] == [
            wanted.pid
        ]
    whole = [stack for stack in collapsed(nfr, file) if "late_work" in stack]
    assert whole
    assert all(stack[0] == "_start" for stack in whole)


def test_a_busy_process_gets_its_command_line_and_title(
    nfr: Nfr, build: Path, cgroup: Cgroup, tmp_path: Path
) -> None:
    file = tmp_path / "titles.jfr"
    script = '$0 = "shop: worker"; 1 while (times)[0] < 0.3; $| = 1; print "$$\\n"; <STDIN>'
    with contextlib.ExitStack() as running, recording(nfr, file, "--cgroup", cgroup.name, "-i", "40ms"):
        running.enter_context(service(nfr, *cgroup.command("perl", "-e", script)))
        running.enter_context(service(nfr, *cgroup.command(program(build, "unlinked"), "--argument"))).work(
            "early"
        )
    assert "shop: worker" in shares(nfr, file, "process")
    assert "unlinked --argument" in nfr("print", "--events", "SystemProcess", file).stdout


def test_a_missing_privilege_is_named(unprivileged: UnprivilegedNfr, cgroup: Cgroup) -> None:
    if int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) not in (1, 2):
        pytest.skip("this machine lets every user sample by processor, or none sample at all")
    result = unprivileged("record", "--cgroup", cgroup.name, "-d", "1s")
    assert result.returncode == 1
    assert "CAP_PERFMON" in result.stderr
    assert not list(unprivileged.directory.iterdir())


@pytest.mark.parametrize(
    ("arguments", "status", "complaint"),
    [
        (["record", "--cgroup", "/nfr-no-such-group"], 1, "there is no such group"),
        (["record", "--cgroup", "/nfr-no-such-group", "--wall"], 2, "waits cannot be recorded"),
        (["record", "--cgroup", "/nfr-no-such-group", "--", "true"], 2, "not both"),
        (["record", "-p", "12,x"], 2, "--pid"),
        (["daemon"], 2, "say what to record"),
    ],
)
def test_a_wrong_scope_is_refused(
    nfr: Nfr, tmp_path: Path, arguments: list[str], status: int, complaint: str
) -> None:
    result = nfr(*arguments, cwd=tmp_path)
    assert (result.returncode, complaint in result.stderr) == (status, True), result.stderr


def test_a_daemon_takes_commands_from_its_own_user_alone(
    nfr: Nfr, unprivileged: UnprivilegedNfr, build: Path, cgroup: Cgroup, tmp_path: Path
) -> None:
    last = tmp_path / "last.jfr"
    flag = f"{START}:maxage=1h,filename={last}"
    daemon = nfr.popen("daemon", "--cgroup", cgroup.name, flag, env=environment(tmp_path))
    read_until(daemon, "Started recording")
    path = runnable(unprivileged, build, "unlinked")
    with service(nfr, *cgroup.command(*AS_NOBODY, path)) as worker:
        # A round is worth four samples, and can go without any on a processor that it shares.
        for _ in range(4):
            worker.work("early")
        assert nfr("cmd", daemon.pid, "JFR.dump", f"filename={tmp_path}/now.jfr").returncode == 0
        for _ in range(4):
            worker.work("late")
        assert not any(socket.exists() for socket in sockets(worker.pid))
        refused = unprivileged("cmd", daemon.pid, "JFR.view", "hot-methods")
        assert (refused.returncode, refused.stdout) == (1, "")
    assert "period=52 ms" in nfr("cmd", daemon.pid, "JFR.check", "verbose=true").stdout
    cgroup.remove()
    wait_until(lambda: daemon.poll() is not None, "the daemon's end")
    assert daemon.returncode == 0
    assert work_in(nfr, tmp_path / "now.jfr") == {"early"}
    assert work_in(nfr, last) == {"early", "late"}
    assert last.stat().st_mode & 0o077 == 0
