"""The compiler for a platform, and how its programs are run here."""

import contextlib
import shlex
import shutil
import subprocess
import sysconfig
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from subprocess import DEVNULL

from make import conda_tools, sysroot
from make.errors import ConfigureError
from make.platforms import Platform
from make.target import Target


def is_cross(platform: Platform) -> bool:
    return platform.target != Target.this_machine() and bool(platform.triple or platform.zig)


def debian_packages(platform: Platform) -> list[str]:
    """For the compiler and the runner."""
    if not is_cross(platform):
        return []
    # This machine's own compiler has no package under its triple.
    is_own = platform.triple == sysconfig.get_config_var("MULTIARCH")
    is_packaged = "-linux-gnu" in platform.triple and not is_own
    compiler = [f"g++-{platform.triple.replace('_', '-')}"] if is_packaged else []
    return compiler + platform.packages


def runner(platform: Platform) -> list[str]:
    """The words that go before one of its programs."""
    if not is_cross(platform):
        return []
    libraries = ":".join(map(str, sysroot.library_directories(platform)))
    names = {"triple": platform.triple, "libraries": libraries, "tools": conda_tools.tools_directory()}
    return [word.format(**names) for word in platform.runner]


def _run_quietly(platform: Platform, commands: list[list[str]]) -> None:
    for command in commands:
        words = []
        for word in command:
            is_runner = word == "{runner}"
            words += runner(platform) if is_runner else [word.format(tools=conda_tools.tools_directory())]
        # A server that it leaves behind must not hold our streams. A failure shows in the runs themselves.
        with contextlib.suppress(OSError):
            subprocess.run(words, stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL, check=False)


@contextlib.contextmanager
def runner_ready(platform: Platform) -> Iterator[None]:
    """Starts what the runner needs beside it, and ends that afterwards."""
    try:
        _run_quietly(platform, platform.before_runs if is_cross(platform) else [])
        yield
    finally:
        _run_quietly(platform, platform.after_runs if is_cross(platform) else [])


@dataclass(frozen=True)
class _Tools:
    c: str
    cxx: str
    others: dict[str, str]


def find_clang() -> str:
    path = shutil.which("clang++")
    if path is None:
        raise ConfigureError("--clang needs clang++ on PATH. Run `./configure --install-packages=ci`.")
    return path


def _clang_for_mingw(gxx: str) -> dict[str, str]:
    """Clang would pick either thread model, and GNU's ar and ld take minutes over so many sections."""
    library = subprocess.run([gxx, "-print-libgcc-file-name"], capture_output=True, text=True).stdout
    home = Path(library.strip()).parent
    headers = [home / "include/c++", *(home / "include/c++").glob("*-mingw32")]
    options = ["-Qunused-arguments", "-nostdinc++", "-fuse-ld=lld", f"-L{home}", "-pthread"]
    # The static libstdc++ 12 has its own copy of an operator that is inline in C++20.
    options.append("-Wl,--allow-multiple-definition")
    return {
        "CMAKE_CXX_FLAGS_INIT": " ".join([*options, *(f"-isystem{x}" for x in headers)]),
        "CMAKE_AR": shutil.which("llvm-ar") or "llvm-ar",
        "CMAKE_RANLIB": shutil.which("llvm-ranlib") or "llvm-ranlib",
    }


def _find_gnu(platform: Platform, clang: bool) -> _Tools:
    # Of mingw's two thread models, only one has std::thread.
    found = [
        shutil.which(f"{platform.triple}-{name}-posix") or shutil.which(f"{platform.triple}-{name}")
        for name in ("gcc", "g++")
    ]
    if found[0] is None or found[1] is None:
        raise ConfigureError(
            f"there is no toolchain for {platform.target}: {platform.triple}-g++ is not on PATH.\n"
            f"Run `./configure --target={platform.target} --install-packages`."
        )
    if clang and not platform.needs_gcc:
        # It finds GCC's headers and libraries by the triple.
        others = {"CMAKE_CXX_COMPILER_TARGET": platform.triple}
        if platform.target.os == "windows":
            others |= _clang_for_mingw(found[1])
        return _Tools(found[0], find_clang(), others)
    return _Tools(found[0], found[1], {})


def _wrap_zig(platform: Platform, directory: Path) -> _Tools:
    zig = conda_tools.find_zig()
    if zig is None:
        raise ConfigureError(
            f"there is no toolchain for {platform.target}: zig is not on PATH.\n"
            f"With micromamba there, run `./configure --target={platform.target} --install-packages`."
        )

    def script(name: str, *options: str) -> str:
        path = directory / f"zig-{name}"
        _write_if_changed(path, f'#!/bin/sh\nexec {shlex.join([str(zig), name, *options])} "$@"\n')
        path.chmod(0o755)
        return str(path)

    # Left alone, zig links musl statically, and puts traps for undefined behaviour into unoptimised code.
    linkage = ["-dynamic"] if platform.target.libc == "musl" else []
    target = ("-target", platform.zig, *linkage, "-fno-sanitize=undefined")
    others = {"CMAKE_AR": script("ar"), "CMAKE_RANLIB": script("ranlib"), "NFR_USES_ZIG": "ON"}
    return _Tools(script("cc", *target), script("c++", *target), others)


def _write_if_changed(path: Path, text: str) -> None:
    if not path.exists() or path.read_text() != text:
        path.write_text(text)


def write_toolchain_file(platform: Platform, build_directory: Path, clang: bool) -> Path:
    directory = build_directory / "toolchain"
    directory.mkdir(parents=True, exist_ok=True)
    tools = _wrap_zig(platform, directory) if platform.zig else _find_gnu(platform, clang)
    variables = {
        "CMAKE_SYSTEM_NAME": platform.system.name,
        "CMAKE_SYSTEM_PROCESSOR": platform.target.cpu,
        "CMAKE_C_COMPILER": tools.c,
        "CMAKE_CXX_COMPILER": tools.cxx,
        **tools.others,
        "CMAKE_FIND_ROOT_PATH": str(sysroot.directory(platform)),
        "CMAKE_FIND_ROOT_PATH_MODE_PROGRAM": "NEVER",
        "CMAKE_FIND_ROOT_PATH_MODE_LIBRARY": "ONLY",
        "CMAKE_FIND_ROOT_PATH_MODE_INCLUDE": "ONLY",
        "NFR_SYSROOT_LIBRARIES": ";".join(map(str, sysroot.library_directories(platform))),
    }
    lines = [f'set({name} "{value}" CACHE STRING "")\n' for name, value in variables.items()]
    _write_if_changed(directory / "toolchain.cmake", "".join(lines))
    return directory / "toolchain.cmake"
