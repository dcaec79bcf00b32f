"""configure, the Makefile, the check of the layers, and what the agent links to."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from make.tools.check_layers import read_layers

ROOT = Path(__file__).parents[2]


def run(*command, **options) -> subprocess.CompletedProcess:
    return subprocess.run(command, capture_output=True, text=True, timeout=120, **options)


def check_layers(source: Path) -> subprocess.CompletedProcess:
    return run(sys.executable, ROOT / "make/tools/check_layers.py", source)


def check_one_file(source: Path, name: str, code: str) -> subprocess.CompletedProcess:
    for path, text in {"share/utilities/empty.hpp": "", "os/posix/descriptor.hpp": "", name: code}.items():
        (source / path).parent.mkdir(parents=True, exist_ok=True)
        (source / path).write_text(f"// A first line.\n{text}\n")
    return check_layers(source)


def test_the_source_keeps_to_its_layers():
    result = check_layers(ROOT / "src")
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize(
    ("name", "code", "complaint"),
    [
        ("share/unwind/a.cpp", "#ifdef __linux__", "platform conditional"),
        ("share/unwind/a.cpp", "#  elif A || \\\n defined(_WIN32)", "platform conditional"),
        ("share/unwind/a.cpp", "#if __has_include(<unistd.h>)", "platform conditional"),
        ("share/cli/a.cpp", "#include <unistd.h>", "system header"),
        ("share/runtime/a.hpp", "#include <sys/mman.h>", "system header"),
        ("share/runtime/a.cpp", '#include "posix/descriptor.hpp"', "runtime may not use the port"),
        ("share/symbols/a.cpp", '#include "unwind/walker.hpp"', "symbols may not use unwind"),
        ("share/symbols/a.cpp", "#include <unwind/walker.hpp>", "symbols may not use unwind"),
        ("share/cli/a.cpp", '#include "agent/state.hpp"', "cli may not use agent"),
        ("os/linux/a.cpp", '#include "transport/ring.hpp"', "the port may not use transport"),
        ("share/symbols/a.cpp", '#include "symbols/../unwind/walker.hpp"', "not relative to"),
        ("share/symbols/a.cpp", "#include PLATFORM_HEADER", "not a macro"),
    ],
)
def test_layer_check_refuses(tmp_path, name, code, complaint):
    result = check_one_file(tmp_path, name, code)
    assert result.returncode == 1
    assert f"{name}:2: " in result.stderr
    assert complaint in result.stderr


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("share/jfr/sources/events/a.cpp", '#include "symbols/module.hpp"'),
        ("share/cli/a.cpp", '#include <CLI/CLI.hpp>\n#include <vector>\n#include "jfr/consumer/reader.hpp"'),
        ("share/include/a.h", "#ifdef __cplusplus  // not __linux__"),
        ("share/unwind/a.cpp", "/*\n#include <unistd.h>\n*/"),
        ("cpu/x86_64/a.cpp", '#ifdef __linux__\n#include <cpuid.h>\n#include "posix/descriptor.hpp"'),
    ],
)
def test_layer_check_accepts(tmp_path, name, code):
    result = check_one_file(tmp_path, name, code)
    assert (result.returncode, result.stderr) == (0, "")


def test_layer_check_refuses_a_circle(tmp_path):
    check_one_file(tmp_path, "share/symbols/a.hpp", '#include "symbols/b.hpp"')
    result = check_one_file(tmp_path, "share/symbols/b.hpp", '#include "symbols/a.hpp"')
    assert result.returncode == 1
    assert "a circle of includes" in result.stderr


def test_the_manual_shows_the_layers():
    layout = (ROOT / "doc/architecture.md").read_text().partition("## Layout")[2].partition("## ")[0]
    rows = re.findall(r"^\| `(\S+)` \|.*\|(.*)\|$", layout, re.MULTILINE)
    assert {layer: used.replace(",", "").split() for layer, used in rows} == read_layers()


def test_layer_check_refuses_a_directory_that_it_does_not_know(tmp_path):
    result = check_one_file(tmp_path, "share/extras/a.cpp", "")
    assert result.returncode == 1
    assert "in no layer" in result.stderr


class Checkout:
    """A copy of configure and the Makefile, on a pretended machine whose programs only log their calls."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        shutil.copytree(ROOT / "make", directory / "make")
        for name in ("configure", "Makefile"):
            shutil.copy(ROOT / name, directory)
        (directory / "bin").mkdir()
        (directory / "calls").touch()
        for name in ("cmake", "sudo", "sh"):
            self.add_program(name, f'echo {name} "$@" >>"{directory}/calls"')
        self.lack()

    def lack(self, *packages: str) -> None:
        skip = "|".join(["-*", *packages])
        self.add_program("dpkg-query", f'for p; do case $p in {skip}) ;; *) echo "$p installed";; esac; done')

    def configure(self, *arguments: str, **variables: str) -> subprocess.CompletedProcess:
        environment = {"PATH": str(self.directory / "bin"), "HOME": str(self.directory), **variables}
        return run(sys.executable, self.directory / "configure", *arguments, env=environment)

    def calls(self) -> str:
        return (self.directory / "calls").read_text()

    def add_program(self, name: str, script: str) -> None:
        (self.directory / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
        (self.directory / "bin" / name).chmod(0o755)


@pytest.fixture
def checkout(tmp_path: Path) -> Checkout:
    return Checkout(tmp_path)


@pytest.mark.parametrize(
    ("argument", "complaint"),
    [
        ("--target=linux", "not OS-CPU"),
        ("--sanitize=address,speed", "'speed' is not one of"),
        ("--install-packages=everything", "invalid choice"),
        ("--prefix=", "empty"),
        ("--frobnicate", "unrecognized"),
    ],
)
def test_configure_refuses_wrong_usage(checkout, argument, complaint):
    result = run(checkout.directory / "configure", argument)
    assert result.returncode == 2
    assert complaint in result.stderr


def test_configure_names_missing_packages_and_installs_nothing(checkout):
    checkout.lack("libdw-dev", "wrk")
    result = checkout.configure()
    assert result.returncode == 1
    assert "./configure --install-packages" in result.stderr
    assert "apt-get install libdw-dev`" in result.stderr
    assert checkout.calls() == ""


def test_configure_installs_only_what_is_missing_when_asked(checkout):
    checkout.lack("wrk", "mypy")
    result = checkout.configure("--install-packages=test")
    assert result.returncode == 0, result.stderr
    assert "install_debian_packages.sh wrk\n" in checkout.calls()


def test_configure_builds_an_unknown_target_on_the_stubs(checkout):
    result = checkout.configure("--target=plan9-mips")
    assert result.returncode == 0, result.stderr
    assert "on the stubs" in result.stdout
    assert "-DNFR_OS=stub -DNFR_CPU=stub -DNFR_PORT_DIRECTORIES= " in checkout.calls()
    assert "BUILD := build/plan9-mips\n" in (checkout.directory / "build/settings.mk").read_text()


def test_configure_refuses_a_port_that_it_cannot_compile(checkout):
    (checkout.directory / "src/os_cpu/plan9_mips").mkdir(parents=True)
    result = checkout.configure("--target=plan9-mips")
    assert result.returncode == 1
    assert "no toolchain for plan9-mips" in result.stderr


def test_configure_says_what_is_on_and_off_and_why(checkout):
    checkout.lack("libunwind-dev")
    result = checkout.configure("--with-features=-libunwind,+capstone")
    assert result.returncode == 0, result.stderr
    assert re.search(r"libunwind +off \(--with-features turns it off; no frames", result.stdout)
    assert re.search(r"capstone +on  \(asked for", result.stdout)
    assert re.search(r"jfr +on  \(the default", result.stdout)
    assert "-DNFR_FEATURES_OFF=libunwind " in checkout.calls()


def test_without_jfr_no_library_is_needed(checkout):
    checkout.lack("libunwind-dev", "libdw-dev", "libpugixml-dev")
    assert checkout.configure("--with-features=-jfr").returncode == 0
    assert "-DNFR_FEATURES_ON=zlib " in checkout.calls()


@pytest.mark.parametrize(
    ("arguments", "status", "complaint"),
    [
        (
            ["--target=linux-sparc64", "--with-features=libunwind"],
            1,
            "libunwind is not available for linux-sparc64",
        ),
        (["--target=linux-s390x", "--with-features=pugixml"], 1, "--install-packages fetches them"),
        (["--with-features=-jfr,capstone"], 1, "only jfr has a use for it"),
        (["--with-features=-libunwnd"], 2, "did you mean 'libunwind'"),
    ],
)
def test_configure_refuses_a_feature(checkout, arguments, status, complaint):
    result = checkout.configure(*arguments)
    assert (result.returncode, checkout.calls()) == (status, "")
    assert complaint in result.stderr


def test_the_generator_lays_out_a_port_that_configure_takes(checkout):
    shutil.copytree(ROOT / "src", checkout.directory / "src")
    generate = [
        sys.executable,
        checkout.directory / "make/tools/new_port.py",
        "linux-vax",
        "--triple",
        "vax-linux-gnu",
    ]
    made = run(*generate, "--qemu", "vax")
    assert "src/os_cpu/linux_vax/top_frame.cpp\n" in made.stdout, made.stderr
    assert "vax-linux-gnu-g++ is not on PATH" in checkout.configure("--target=linux-vax").stderr
    for name in ("gcc", "g++"):
        checkout.add_program(f"vax-linux-gnu-{name}", "")
    assert "os_cpu/linux_vax, cpu/vax, os/linux, os/posix" in checkout.configure("--target=linux-vax").stdout
    assert "already" in run(*generate).stderr


def test_a_new_system_keeps_what_its_family_has(checkout):
    shutil.copytree(ROOT / "src", checkout.directory / "src")
    generate = [
        sys.executable,
        checkout.directory / "make/tools/new_port.py",
        "openbsd-x86_64",
        "--zig",
        "x86_64-openbsd",
    ]
    assert "needs --family" in run(*generate).stderr
    made = run(*generate, "--family", "bsd", "--name", "OpenBSD")
    stubs = {Path(line).name for line in made.stdout.splitlines() if line.startswith("src/")}
    assert stubs == {"machine.cpp", "cpu_topology.cpp", "cpu_performance.cpp", "top_frame.cpp"}, made.stderr
    checkout.add_program("zig", "")
    directories = "os_cpu/openbsd_x86_64, cpu/x86_64, cpu/x86_family, os/openbsd, os/bsd_family, os/posix"
    assert directories in checkout.configure("--target=openbsd-x86_64").stdout


def test_the_guide_names_every_port_file():
    named = set(re.findall(r"`(?:agent/)?(\w+)(?:\.cpp)?`", (ROOT / "doc/porting.md").read_text()))
    assert {stub.stem for stub in ROOT.glob("src/share/runtime/*/*.cpp")} - named == set()


@pytest.mark.parametrize(("ci", "werror"), [("true", "ON"), ("", "OFF")])
def test_warnings_are_errors_in_ci(checkout, ci, werror):
    checkout.configure(CI=ci)
    assert f"-DNFR_WERROR={werror}" in checkout.calls()


def test_make_asks_for_configure(checkout):
    result = run("make", cwd=checkout.directory, env={"PATH": os.environ["PATH"]})
    assert result.returncode != 0
    assert "Run ./configure first" in result.stderr


def test_the_build_is_configured_without_the_libraries_of_the_tests(tmp_path):
    hidden = tmp_path / "hidden.cmake"
    hidden.write_text("".join(f"set(CMAKE_DISABLE_FIND_PACKAGE_{p} ON)\n" for p in ("GTest", "benchmark")))
    options = ["--no-default", f"--build-dir={tmp_path / 'build'}"]
    variables = {**os.environ, "CMAKE_TOOLCHAIN_FILE": str(hidden)}
    result = run(sys.executable, ROOT / "configure", *options, env=variables)
    assert result.returncode == 0, result.stderr
    for target in ("nfr_unit_tests", "nfr_fuzzers"):
        assert (
            "GoogleTest is missing" in run("ninja", "-C", tmp_path / "build", "-t", "commands", target).stdout
        )


def exported_names(library: Path | str) -> set[str]:
    listing = run("nm", "--dynamic", "--defined-only", library, check=True).stdout
    return {line.split()[-1].partition("@")[0] for line in listing.splitlines()}


def test_agent_needs_libc_alone(build):
    dynamic_section = run("readelf", "--dynamic", build / "lib/libnfr.so", check=True).stdout
    assert re.findall(r"\(NEEDED\).*\[(.+)\]", dynamic_section) == ["libc.so.6"]


def test_agent_exports_only_its_api_and_what_it_wraps(build):
    agent = build / "lib/libnfr.so"
    libc = re.search(r"libc\.so\.6 => (\S+)", run("ldd", agent, check=True).stdout)[1]
    own = exported_names(agent) - exported_names(libc)
    of_newer_glibc = [
        "GLIBC_2.34",
        "GLIBC_2.35",
        "GLIBC_2.39",
        "epoll_pwait2",
        "execveat",
        "pidfd_spawn",
        "pidfd_spawnp",
    ]
    assert {name for name in own if not name.startswith("nfr_")} <= {
        "__asan_default_options",
        *of_newer_glibc,
    }
