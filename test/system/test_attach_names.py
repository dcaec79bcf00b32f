"""Code gets its right names from outside: other languages, other namespaces, and files that have gone."""

import os
import re
import shutil
import subprocess
import time
from pathlib import Path

import pytest

from attached import (
    Attachment,
    children_of,
    each_source,
    needs_root,
    require,
    runnable,
    running,
    whole_share,
)
from recorded import SOURCES, program, record
from recordings import collapsed


def installed(name):
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


@pytest.fixture(scope="module")
def rust_program(tmp_path_factory):
    built = tmp_path_factory.mktemp("rust") / "mangled"
    flags = ["-O", "-C", "target-feature=+crt-static"]
    subprocess.run([installed("rustc"), *flags, SOURCES / "mangled.rs", "-o", built], check=True)
    return built


@pytest.fixture(scope="module")
def go_program(tmp_path_factory):
    directory = tmp_path_factory.mktemp("go")
    command = [installed("go"), "build", "-ldflags=-s -w", "-o", directory / "hot", SOURCES / "hot.go"]
    subprocess.run(command, check=True, env=os.environ | {"GOCACHE": str(directory / "cache")})
    return directory / "hot"


@each_source
def test_static_rust(source, rust_program, nfr, tmp_path):
    require(nfr, source)
    recorded = record(nfr, tmp_path, "--source", source, "-i", "1ms", "--", rust_program)
    hottest = recorded.leaves().most_common(1)[0][0]
    assert re.search("Grid.*fill", hottest)
    assert {(stack[0], stack[stack.index(hottest) - 1]) for stack in recorded.through(hottest)} == {
        ("_start", "mangled::main")
    }


@pytest.mark.parametrize("source", ["auto", "suspend"])
def test_stripped_go(source, go_program, nfr, tmp_path):
    require(nfr, "suspend")
    recorded = record(nfr, tmp_path, "--source", source, "-i", "2ms", "--", go_program)
    in_leaf = recorded.through("main.leaf")
    assert sum(in_leaf.values()) > 0.8 * recorded.samples
    callers = {(stack[0], stack[stack.index("main.leaf") - 1]) for stack in in_leaf}
    assert callers == {("runtime.goexit", "main.middle")}


@each_source
def test_node(source, nfr, tmp_path):
    with running(nfr, installed("node"), "--perf-basic-prof", SOURCES / "hot.js", cwd=tmp_path) as target:
        try:
            require(nfr, source, target.pid)
            recorded = Attachment(
                nfr, target.pid, tmp_path, "--source", source, "-i", "2ms", "-d", "1s"
            ).wait()
        finally:
            Path(f"/tmp/perf-{target.pid}.map").unlink(missing_ok=True)
    named = {stack: count for stack, count in recorded.stacks.items() if "hotLeaf" in "".join(stack)}
    assert sum(named.values()) > 0.8 * recorded.samples
    assert all(stack[0] == "_start" and "uv_run" in stack for stack in named)
    assert whole_share(recorded) >= 0.99


@each_source
def test_files_replaced_since_the_start(source, unprivileged, build):
    executable = runnable(unprivileged, build, "resident")
    plugin = runnable(unprivileged, build, "libplugin_alpha.so")
    with running(unprivileged, executable) as target:
        require(unprivileged, source, target.pid)
        target.ask("plugin", plugin)
        executable.unlink()
        os.replace(runnable(unprivileged, build, "libplugin_omega.so"), plugin)
        attachment = Attachment(unprivileged, target.pid, unprivileged.directory, "--source", source)
        target.ask("plugin", plugin)
        recorded = attachment.interrupt()
    assert {stack[0] for stack in recorded.through("alpha_work")} == {"_start"}
    assert recorded.count("alpha_work") > 0.8 * recorded.samples
    assert "omega" not in str(recorded.stacks)
    assert all("main" in stack for stack in recorded.through("alpha_work"))


@each_source
def test_library_loaded_later(source, nfr, build, tmp_path, about):
    with running(nfr, program(build, "resident")) as target:
        require(nfr, source, target.pid)
        attachment = Attachment(nfr, target.pid, tmp_path, "--source", source)
        for name in ("alpha", "omega"):
            target.ask("plugin", program(build, f"libplugin_{name}.so"))
        recorded = attachment.interrupt()
    assert [recorded.count(f"{name}_work") for name in ("alpha", "omega")] == [about(32, 6, 0.01)] * 2


@needs_root
@each_source
def test_other_namespaces(source, nfr, build, tmp_path):
    """Outside, the same paths lead to other files."""
    if subprocess.run(["unshare", "--mount", "--pid", "--fork", "true"]).returncode != 0:
        pytest.skip("namespaces cannot be made here")
    shutil.copy(program(build, "split"), tmp_path / "program")
    shutil.copy(program(build, "libplugin_omega.so"), tmp_path / "plugin.so")
    inside = f"""mount --bind {program(build, "resident")} program
        mount --bind {program(build, "libplugin_alpha.so")} plugin.so; exec ./program"""
    isolation = ["unshare", "--mount", "--pid", "--fork", "--kill-child"]
    with running(nfr, *isolation, "sh", "-ec", inside, cwd=tmp_path) as target:
        (pid,) = children_of(target.pid)
        require(nfr, source, pid)
        attachment = Attachment(nfr, pid, tmp_path, "--source", source, "--wall")
        target.ask("plugin", tmp_path / "plugin.so")
        target.ask("child", 0.2)
        time.sleep(0.2)
        recorded = attachment.interrupt()
    assert recorded.count("alpha_work") >= 20
    assert recorded.count("work_in_child") >= 10
    assert not re.search("omega|sixty", str(recorded.stacks))
    assert any("read" in stack and "main" in stack for stack in collapsed(nfr, recorded.file, "--wall"))
