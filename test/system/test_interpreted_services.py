"""Stock Python and Ruby web servers under load, and node."""

import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

import workloads
from attached import Attachment, require, running
from recorded import SOURCES, record
from recordings import hot_methods
from runners import TIMEOUT_SECONDS, wait_until

needs_node = pytest.mark.skipif(not shutil.which("node"), reason="node is not installed")


@pytest.mark.parametrize("name", workloads.WEB_APPLICATIONS)
def test_the_slow_function_is_on_top(name, unprivileged):
    application, directory = workloads.WEB_APPLICATIONS[name], unprivileged.directory
    if missing := application.missing():
        pytest.skip(f"{', '.join(missing)} is not installed")
    job = application.prepare(directory, 2)
    options = {"stdout": subprocess.DEVNULL, "env": {"PATH": "/usr/bin", "HOME": str(directory)}}
    recorder = unprivileged.popen("record", "-o", "app.jfr", "--", *job.command, **options)
    wait_until(lambda: workloads.is_listening(directory), f"{name} listens")
    workloads.put_load(job.load)
    os.kill(int((directory / "server.pid").read_text()), signal.SIGTERM)
    messages = recorder.communicate(timeout=TIMEOUT_SECONDS)[1]
    assert "native" not in messages and " 0 lost" in messages, messages
    top = hot_methods(unprivileged, directory / "app.jfr")["rows"][0]
    assert "slow_discount" in json.dumps(top)


@needs_node
def test_node_needs_no_flag_and_leaves_no_file(nfr, tmp_path):
    script = f"require({json.dumps(str(SOURCES / 'hot.js'))});"
    stop = "setInterval(() => process.cpuUsage().user > 7e5 && process.exit(), 10)"
    (tmp_path / "app.js").write_text(script + stop)
    reader, writer = os.pipe()
    with open(reader) as open_input, open(writer):
        recorded = record(nfr, tmp_path, "-i", "2ms", "--", "node", "app.js", cwd=tmp_path, stdin=open_input)
    assert "hotLeaf" in recorded.leaves().most_common(1)[0][0]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["app.js", "test.jfr"]
    assert not Path(f"/tmp/perf-{int(recorded.result.stdout)}.map").exists()


@needs_node
def test_an_attach_to_node_without_a_map_says_what_to_do(nfr, tmp_path):
    with running(nfr, "node", SOURCES / "hot.js") as target:
        require(nfr, "suspend", target.pid)
        recorded = Attachment(nfr, target.pid, tmp_path, "-d", "500ms").wait()
    assert "Start it with `nfr record -- node" in recorded.result.stderr


def test_a_jvm_is_told_of_its_own_recorder(nfr, jdk17, tmp_path):
    (tmp_path / "Hello.java").write_text("class Hello { public static void main(String[] words) {} }")
    recorded = record(nfr, tmp_path, "-i", "2ms", "--", jdk17.home / "bin" / "java", tmp_path / "Hello.java")
    assert "use the JVM's own -XX:StartFlightRecording" in recorded.result.stderr
