"""The Debian packages that each kind of work needs: finding which are missing, and installing those."""

import os
import platform
import shutil
import subprocess
from pathlib import Path

from make.errors import ConfigureError, run_step

# The features and the cross targets add theirs, from platforms.toml.
_BUILD = "g++ make cmake ninja-build python3 libfmt-dev libcli11-dev robin-map-dev libprotozero-dev"
_PACKAGE = "dpkg-dev file"
_TEST = f"""{_PACKAGE} libgtest-dev libgmock-dev python3-pytest python3-pytest-xdist openjdk-17-jdk-headless
    sqlite3 xz-utils redis-server redis-tools nginx-light wrk binutils rustc jattach golang-go nodejs
    chromium-headless-shell firefox-esr bpftrace dwz pkgconf man-db bash-completion zsh postgresql qemu-user
    valgrind clang lld mold openssl llvm debuginfod iproute2 libjemalloc2 libtcmalloc-minimal4 libmimalloc2.0
    libpython3.11 ruby gunicorn python3-flask puma"""
_CI = "libclang-rt-dev clang-format clang-tidy mypy"
_BENCH = "linux-perf libgoogle-perftools-dev libbenchmark-dev liblttng-ust-dev lttng-tools heaptrack"

PACKAGE_SETS = {
    "build": _BUILD.split(),
    "package": f"{_BUILD} {_PACKAGE}".split(),
    "test": f"{_BUILD} {_TEST}".split(),
    "ci": f"{_BUILD} {_TEST} {_CI}".split(),
    "bench": f"{_BUILD} {_TEST} {_BENCH}".split(),
    "stress": f"{_BUILD} {_TEST} libpython3.11-testsuite".split(),
}

# Packages that are not needed when this program is there, wherever it came from.
_REPLACED_BY_PROGRAM = {
    "rustc": "rustc",
    "golang-go": "go",
    "nodejs": "node",
    "chromium-headless-shell": "chromium",
    "nginx-light": "/usr/sbin/nginx",
}
# What Debian 13 has in their place. Its tests take JDK 17 from conda-forge, if they can.
_IN_DEBIAN_13 = {
    "openjdk-17-jdk-headless": "openjdk-25-jdk-headless",
    "binutils": "binutils-gold",
    "libtcmalloc-minimal4": "libtcmalloc-minimal4t64",
    "libmimalloc2.0": "libmimalloc3",
    "libpython3.11": "libpython3.13",
    "libpython3.11-testsuite": "libpython3.13-testsuite",
}
_SERVICES = {"nginx-light": "nginx", "postgresql": "postgresql", "redis-server": "redis-server"}


def can_query() -> bool:
    return shutil.which("dpkg-query") is not None


def _installed(packages: list[str]) -> set[str]:
    # The status is 1 whenever one name is unknown, so only the listing counts.
    listing = subprocess.run(
        ["dpkg-query", "--show", "--showformat=${Package} ${db:Status-Status}\n", *packages],
        capture_output=True,
        text=True,
        check=False,
    ).stdout
    return {line.split()[0] for line in listing.splitlines() if line.endswith(" installed")}


def _is_replaced(package: str) -> bool:
    return package in _REPLACED_BY_PROGRAM and shutil.which(_REPLACED_BY_PROGRAM[package]) is not None


def missing(package_set: str, extra: list[str]) -> list[str]:
    """Empty on a system without dpkg, where CMake names what it cannot find."""
    if not can_query():
        return []
    packages = list(dict.fromkeys(PACKAGE_SETS[package_set] + extra))
    if platform.freedesktop_os_release().get("VERSION_CODENAME") == "trixie":
        packages = [_IN_DEBIAN_13.get(package, package) for package in packages]
    installed = _installed(packages)
    return [package for package in packages if package not in installed and not _is_replaced(package)]


def install(package_set: str, extra: list[str]) -> None:
    if not can_query():
        names = " ".join(PACKAGE_SETS[package_set] + extra)
        raise ConfigureError(f"--install-packages needs apt. Install this system's equivalents of: {names}")
    packages = missing(package_set, extra)
    if not packages:
        return
    print(f"Installing {' '.join(packages)}", flush=True)
    script = Path(__file__).parent / "tools" / "install_debian_packages.sh"
    as_root = [] if os.geteuid() == 0 else ["sudo"]
    run_step("install the packages", [*as_root, "sh", str(script), *packages])
    if services := " ".join(_SERVICES[package] for package in packages if package in _SERVICES):
        print(f"Debian starts these at boot unless you run: sudo systemctl disable {services}")
