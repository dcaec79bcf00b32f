"""The command line of configure."""

import argparse
import os
from dataclasses import dataclass
from pathlib import Path

from make.debian_packages import PACKAGE_SETS
from make.features import parse_requests
from make.platforms import Table
from make.target import Target

_SANITIZERS = ("address", "undefined", "fuzzer-no-link")


@dataclass(frozen=True)
class Options:
    prefix: Path
    target: Target
    build_directory: Path
    features: dict[str, bool]
    sanitizers: str
    werror: bool
    optimize: bool
    unity: bool
    clang: bool
    toolchain: Path | None
    make_default: bool
    install_packages: str | None


def _target(text: str) -> Target:
    target = Target.parse(text)
    if target is None:
        raise argparse.ArgumentTypeError(f"'{text}' is not OS-CPU, such as linux-x86_64")
    return target


def _sanitizers(text: str) -> str:
    for name in text.split(","):
        if name not in _SANITIZERS:
            raise argparse.ArgumentTypeError(f"'{name}' is not one of {', '.join(_SANITIZERS)}")
    return text


def _directory(text: str) -> Path:
    if not text:
        raise argparse.ArgumentTypeError("the directory's name is empty")
    return Path(os.path.abspath(os.path.expanduser(text)))


def parse_options(arguments: list[str], root: Path, table: Table) -> Options:
    """Exits with status 2 on wrong usage."""
    parser = argparse.ArgumentParser("configure", description="Prepares a build of nfr.", allow_abbrev=False)
    add = parser.add_argument
    add("--prefix", metavar="DIR", type=_directory, default="/usr/local", help="default: %(default)s")
    add(
        "--target", metavar="OS-CPU", type=_target, default=Target.this_machine(), help="default: %(default)s"
    )
    add(
        "--with-features",
        metavar="LIST",
        action="append",
        default=[],
        help=f"turn features on, or off with a leading '-': {','.join(table.features)}",
    )
    add("--build-dir", metavar="DIR", type=_directory, help="default: build/OS-CPU")
    add("--sanitize", metavar="LIST", type=_sanitizers, help=f"any of {','.join(_SANITIZERS)}")
    add("--werror", action="store_true", help="treat warnings as errors; always on when CI=true")
    add("--no-optimize", action="store_true", help="compile faster, for a slower nfr")
    add(
        "--unity",
        action=argparse.BooleanOptionalAction,
        default=True,
        help="compile many files as one; --no-unity is slower once, and rebuilds a changed file in seconds",
    )
    add(
        "--clang", action="store_true", help="compile C++ with Clang where the target allows it; it is faster"
    )
    add(
        "--toolchain",
        metavar="FILE",
        type=_directory,
        help="a CMake toolchain file that names the compiler and the libraries, in place of Debian's",
    )
    add("--no-default", action="store_true", help="leave a plain `make` with the build that it has")
    add(
        "--install-packages",
        nargs="?",
        const="build",
        choices=list(PACKAGE_SETS),
        help="install the missing packages that this work needs; default: build",
    )
    given = parser.parse_args(arguments)
    try:
        features = parse_requests(",".join(given.with_features), table)
    except ValueError as error:
        parser.error(f"--with-features: {error}")
    in_ci = os.environ.get("CI") == "true"
    return Options(
        prefix=given.prefix,
        target=given.target,
        build_directory=given.build_dir or root / "build" / str(given.target),
        features=features,
        sanitizers=given.sanitize or "",
        werror=given.werror or in_ci,
        optimize=not given.no_optimize,
        unity=given.unity,
        clang=given.clang,
        toolchain=given.toolchain,
        make_default=not given.no_default,
        install_packages=given.install_packages,
    )
