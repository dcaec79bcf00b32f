"""Other people's tests, and programs with runtimes of their own. Each gives results that can be compared."""

import hashlib
import re
import shutil
import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path
from xml.etree import ElementTree

ROOT = Path(__file__).resolve().parents[2]
_PROGRAMS = Path(__file__).resolve().parent / "programs"
_PYTHON = "/usr/bin/python3"

Command = Sequence[str | Path]
# Runs a command in a directory, alone or recorded.
Launch = Callable[[Command, Path], subprocess.CompletedProcess[str]]
Results = dict[str, str]


class UnavailableError(Exception):
    """The message names what is not installed."""


def _require(*programs: str) -> None:
    for program in programs:
        if shutil.which(program) is None:
            raise UnavailableError(f"{program} is not installed")


def _output(result: subprocess.CompletedProcess[str]) -> Results:
    lines = {f"line {number}": line for number, line in enumerate(result.stdout.splitlines(), 1)}
    return lines | {"status": str(result.returncode), "messages": result.stderr}


def _cpython(launch: Launch, directory: Path) -> Results:
    if subprocess.run([_PYTHON, "-c", "import test.test_signal"], capture_output=True).returncode != 0:
        raise UnavailableError("libpython3.11-testsuite is not installed")
    modules = """signal threading thread threadsignals subprocess os posix select selectors poll epoll
        faulthandler fork1 wait4 resource pty"""
    report = directory / "report.xml"
    results = {}
    for module in modules.split():
        report.unlink(missing_ok=True)
        command: Command = [_PYTHON, "-I", "-m", "test", "--junit-xml", report, f"test_{module}"]
        results[module] = f"status {launch(command, directory).returncode}"
        for case in ElementTree.parse(report).iter("testcase") if report.exists() else ():
            verdicts = [child.tag for child in case if not child.tag.startswith("system-")]
            results[case.attrib.get("name", module)] = " ".join(verdicts) or "passed"
    return results


def _own_build(launch: Launch, directory: Path) -> Results:
    build = directory / "build"
    shutil.rmtree(build, ignore_errors=True)
    options = ["--no-default", "--no-optimize", f"--build-dir={build}"]
    results = {"configure": str(launch([ROOT / "configure", *options], ROOT).returncode)}
    results["make"] = str(launch(["make", f"BUILD={build}", "JOBS=4"], ROOT).returncode)
    for file in [*build.glob("bin/*"), *build.glob("lib/**/*.so*"), *build.rglob("*.o")]:
        results[str(file.relative_to(build))] = hashlib.sha256(file.read_bytes()).hexdigest()
    return results


def _bash(launch: Launch, directory: Path) -> Results:
    return _output(launch(["bash", _PROGRAMS / "shell.bash"], directory))


def _go(launch: Launch, directory: Path) -> Results:
    """Tests of the standard library. Only a program that the system's linker has made can load the agent."""
    _require("go")
    sources = Path(subprocess.check_output(["go", "env", "GOROOT"], text=True).strip(), "src")
    results = {}
    for package in ("os/signal", "os/exec", "sync", "runtime/pprof"):
        for linker in ("internal", "external"):
            program = directory / f"{Path(package).name}.{linker}"
            if not program.exists():
                build = ["go", "test", "-c", "-vet=off", f"-ldflags=-linkmode={linker}", "-o", str(program)]
                subprocess.run([*build, package], check=True, cwd=directory)
            result = launch([program, "-test.v", "-test.short"], sources / package)
            results[program.name] = f"status {result.returncode}"
            for verdict, name in re.findall(r"^--- (\w+): (\S+)", result.stdout, re.MULTILINE):
                results[f"{program.name} {name}"] = verdict
    return results


def _jvm(launch: Launch, directory: Path) -> Results:
    """With -Xcheck:jni it complains of any change to its signal handlers."""
    _require("java")
    return _output(launch(["java", "-Xcheck:jni", "-Xmx256m", _PROGRAMS / "Busy.java"], directory))


def _node(launch: Launch, directory: Path) -> Results:
    _require("node")
    return _output(launch(["node", _PROGRAMS / "busy.js"], directory))


def _asan(launch: Launch, directory: Path) -> Results:
    program = directory / "sanitized"
    if not program.exists():
        flags = ["-fsanitize=address", "-O1", "-g", "-w", "-pthread"]
        subprocess.run(["g++", *flags, "-o", program, _PROGRAMS / "sanitized.cpp"], check=True)
    results = {}
    for mistake in ("none", "overflow", "freed", "leak", "null", "recursion"):
        result = launch([program, mistake], directory)
        # Where a recursion ends, within its function, differs from run to run.
        summary = re.findall(r"SUMMARY: (\S+ \S+).* in (.*)", result.stderr) or result.stderr
        results[mistake] = f"{result.returncode} {result.stdout!r} {summary}"
    return results


SUITES: dict[str, Callable[[Launch, Path], Results]] = {
    "cpython": _cpython,
    "build": _own_build,
    "bash": _bash,
    "go": _go,
    "jvm": _jvm,
    "node": _node,
    "asan": _asan,
}
