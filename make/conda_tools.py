"""The tools that Debian lacks, such as JDK 25, ruff and zig: finding them, and installing them."""

import os
import shutil
from pathlib import Path

from make.errors import run_step


def tools_directory() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "nfr" / "tools"


def find_jdk(version: int) -> Path | None:
    """The directory that holds bin/jfr. $NFR_JDK<version> is taken on trust, so that a wrong one fails."""
    if named := os.environ.get(f"NFR_JDK{version}"):
        return Path(named)
    homes = [tools_directory() / f"jdk{version}", *sorted(Path("/usr/lib/jvm").glob(f"*-{version}-*"))]
    return next((home for home in homes if os.access(home / "bin" / "jfr", os.X_OK)), None)


def ruff_directory() -> Path:
    return tools_directory() / "ruff" / "bin"


def find_zig() -> Path | None:
    found = shutil.which("zig") or shutil.which("zig", path=tools_directory() / "zig" / "bin")
    return Path(found) if found else None


def find_spy(name: str) -> str | None:
    return shutil.which(name) or shutil.which(name, path=tools_directory() / name / "bin")


def find_in_package(package: str, program: str) -> Path | None:
    """For the judges of what nfr pushes and serves."""
    path = tools_directory() / package / "bin" / program
    return path if path.exists() else None


def _has_ruff() -> bool:
    return shutil.which("ruff") is not None or (ruff_directory() / "ruff").exists()


def create(prefix: Path, *packages: str) -> None:
    print(f"Installing {' '.join(packages)} in {prefix}", flush=True)
    options = ["--root-prefix", str(tools_directory() / "micromamba"), "--prefix", str(prefix)]
    run_step(
        f"install {packages[0]}", ["micromamba", "create", "-qy", *options, "-c", "conda-forge", *packages]
    )


def _install(name: str, package: str, without_it: str) -> None:
    if shutil.which("micromamba") is None:
        print(f"{package} comes from conda-forge, and micromamba is not on PATH to install it: {without_it}.")
        return
    create(tools_directory() / name, package)


def install_interpreters(directory: Path) -> list[Path]:
    """The versions of Python and Ruby that Debian 12 lacks. Returns their programs."""
    versions = {"python": "3.9 3.10 3.12 3.13 3.14 3.15", "ruby": "3.2 3.3 3.4 4.0"}
    programs = []
    for language, numbers in versions.items():
        for number in numbers.split():
            prefix = directory / f"{language}{number}"
            if not (prefix / "bin" / language).exists():
                create(prefix, f"{language}={number}")
            programs.append(prefix / "bin" / language)
    return programs


def install(package_set: str, needs_zig: bool) -> None:
    if needs_zig and find_zig() is None:
        _install("zig", "zig=0.15", "this target cannot be built until zig is on PATH")
    for version in (17, 25):
        if package_set not in ("build", "package") and find_jdk(version) is None:
            without_it = f"the tests that need it will skip, unless NFR_JDK{version}=DIR names one"
            _install(f"jdk{version}", f"openjdk={version}", without_it)
    # Debian's Prometheus would be set up as a service.
    for package, program in (("opentelemetry-proto", "python"), ("prometheus", "prometheus")):
        if package_set not in ("build", "package") and find_in_package(package, program) is None:
            _install(package, package, "the tests that need it will skip")
    if package_set == "bench" and not all(map(find_spy, ("py-spy", "rbspy"))):
        for spy in ("py-spy", "rbspy"):
            _install(spy, spy, "the benchmark of interpreters will skip it")
    if package_set == "ci" and not _has_ruff():
        _install("ruff", "ruff", "`make lint` will fail until ruff is on PATH")
