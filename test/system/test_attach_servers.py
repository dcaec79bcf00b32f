"""Attaching to stock servers under load gives whole stacks and all their CPU time, and no request fails."""

import contextlib
import os
import signal
import subprocess
import time
from collections import Counter

import pytest

import workloads
from attached import Attachment, children_of, cpu_seconds, each_source, require, whole_share
from recorded import of_type
from runners import TIMEOUT_SECONDS, wait_until

SECONDS = float(os.environ.get("NFR_LOAD_SECONDS", "1"))


@contextlib.contextmanager
def serving(nfr, name, directory):
    if missing := workloads.SERVERS[name].missing():
        pytest.skip(f"{', '.join(missing)} is not installed")
    job = workloads.SERVERS[name].prepare(directory, SECONDS)
    with nfr.started(*job.command, cwd=directory, stdout=subprocess.DEVNULL) as server:
        wait_until(lambda: workloads.is_listening(directory), f"{name} listens")
        wait_until(lambda: name != "nginx" or len(children_of(server.pid)) == 2, "the workers run")
        yield server.pid, job.load


def put_load(command):
    workloads.put_load(command, TIMEOUT_SECONDS + 5 * SECONDS)


def samples_by_process(jdk, recorded):
    samples = of_type(jdk.events(recorded.file, "jdk.ExecutionSample", stack_depth=1), "jdk.ExecutionSample")
    return Counter(sample["sampledThread"]["osProcessId"] for sample in samples)


@each_source
@pytest.mark.parametrize("user", ["own", "unprivileged"])
@pytest.mark.parametrize("name", workloads.SERVERS)
def test_server_under_load(name, user, source, nfr, unprivileged, jdk17, tmp_path, record_property, about):
    nfr, directory = (nfr, tmp_path) if user == "own" else (unprivileged, unprivileged.directory)
    with serving(nfr, name, directory) as (pid, load):
        require(nfr, source, pid)
        workers = children_of(pid)
        attachment = Attachment(nfr, pid, directory, "--source", source, "-i", "1ms")
        before = cpu_seconds(pid, *workers)
        put_load(load)
        used = cpu_seconds(pid, *workers) - before
        recorded = attachment.interrupt()
    record_property(
        "figures", f"{whole_share(recorded):.4f} whole, {recorded.samples} of {used * 1000:.0f} ms"
    )
    assert whole_share(recorded) >= 0.99
    assert recorded.samples == about(1000 * used, 100 * used + 20, 0.001), recorded.result.stderr
    if workers:
        counts = samples_by_process(jdk17, recorded)
        assert all(counts[worker] > recorded.samples / 20 for worker in workers), counts


@each_source
def test_nginx_across_a_reload(source, nfr, jdk17, tmp_path):
    with serving(nfr, "nginx", tmp_path) as (pid, load):
        require(nfr, source, pid)
        old = children_of(pid)
        attachment = Attachment(nfr, pid, tmp_path, "--source", source)
        put_load(load)
        os.kill(pid, signal.SIGHUP)
        wait_until(
            lambda: len(now := children_of(pid)) == 2 and not set(now) & set(old), "nginx has reloaded"
        )
        new = children_of(pid)
        time.sleep(0.1)
        put_load(load)
        recorded = attachment.interrupt()
    counts = samples_by_process(jdk17, recorded)
    assert all(counts[worker] > 0 for worker in old + new), counts
    assert whole_share(recorded) >= 0.98
