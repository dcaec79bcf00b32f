"""Another architecture's Debian libraries, unpacked for one user. The system's packages are left alone."""

import shutil
import subprocess
import tempfile
from pathlib import Path

from make.conda_tools import tools_directory
from make.errors import ConfigureError, run_step
from make.platforms import Feature, Platform


def directory(platform: Platform) -> Path:
    return tools_directory() / "sysroot" / (platform.debian or "none")


def library_directories(platform: Platform) -> list[Path]:
    root = directory(platform)
    return sorted([*root.glob("usr/lib/*-linux-*"), *root.glob("lib/*-linux-*")])


def _stamp(platform: Platform, package: str) -> Path:
    return directory(platform) / ".unpacked" / package


def obstacle(platform: Platform, feature: Feature) -> str | None:
    if feature.native_only:
        return "only a build on the target itself has its library"
    if all(_stamp(platform, package).exists() for package in feature.packages):
        return None
    if not platform.debian:
        return "there is no such library for it here"
    return f"its {platform.debian} libraries are not here; --install-packages fetches them"


def _source_of(suite: str) -> str:
    """Another release of Debian, from the mirror that this machine uses."""
    listing = ["apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI)"]
    mirrors = subprocess.run(listing, capture_output=True, text=True, check=True).stdout.split()
    mirror = next((each for each in mirrors if each.rstrip("/").endswith("/debian")), None)
    if mirror is None:
        raise ConfigureError(f"apt has no mirror of Debian, from which {suite} could be fetched.")
    return f"deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] {mirror} {suite} main\n"


def _apt_get(architecture: str, suite: str, *arguments: str) -> list[str]:
    state = tools_directory() / "sysroot" / f"{architecture}{suite}.apt"
    for name in ("lists/partial", "cache"):
        (state / name).mkdir(parents=True, exist_ok=True)
    (state / "status").touch()
    options: dict[str, object] = {
        "Dir::State::Lists": state / "lists",
        "Dir::State::status": state / "status",
        "Dir::Cache": state / "cache",
        "APT::Architecture": architecture,
        "APT::Architectures": architecture,
        "APT::Sandbox::User": "root",
    }
    if suite:
        (state / "sources.list").write_text(_source_of(suite))
        options |= {"Dir::Etc::SourceList": state / "sources.list", "Dir::Etc::SourceParts": state / "cache"}
    return ["apt-get", "-qq", *(f"-o{name}={value}" for name, value in options.items()), *arguments]


def unpack(architecture: str, packages: list[str], into: Path, suite: str = "") -> None:
    """Without their dependencies. `suite` is for another release than this machine's."""
    print(f"Fetching for {architecture}: {' '.join(packages)}", flush=True)
    run_step(f"list the {architecture} packages", _apt_get(architecture, suite, "update"))
    into.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as downloads:
        run_step("fetch the packages", _apt_get(architecture, suite, "download", *packages), Path(downloads))
        for file in Path(downloads).glob("*.deb"):
            subprocess.run(["dpkg-deb", "--extract", file, into], check=True)
            listing = ["dpkg-deb", "--show", "--showformat=${source:Package} ${source:Version}", str(file)]
            (into / ".sources").mkdir(exist_ok=True)
            (into / ".sources" / file.name.split("_")[0]).write_bytes(subprocess.check_output(listing))


def source_package(root: Path, package: str) -> str:
    """The name and version of the source of a package that was unpacked there."""
    return (root / ".sources" / package).read_text()


def install(platform: Platform, features: list[Feature]) -> None:
    wanted = sorted(
        {package for feature in features if not feature.native_only for package in feature.packages}
    )
    missing = [package for package in wanted if not _stamp(platform, package).exists()]
    if not missing or not platform.debian or shutil.which("apt-get") is None:
        return
    unpack(platform.debian, missing, directory(platform))
    for package in missing:
        _stamp(platform, package).parent.mkdir(exist_ok=True)
        _stamp(platform, package).touch()
