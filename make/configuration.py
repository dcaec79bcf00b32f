"""The steps of configure: packages, CMake, the Makefile's settings, the summary."""

import sys
from pathlib import Path

from make import conda_tools, debian_packages
from make.errors import ConfigureError, run_step
from make.options import Options, parse_options
from make.target import STUB, Target

ROOT = Path(__file__).resolve().parent.parent


def _choose_port(target: Target) -> Target:
    port = target.port(ROOT)
    if port not in (STUB, Target.this_machine()):
        raise ConfigureError(f"there is no toolchain for {target} on {Target.this_machine()}.")
    return port


def _provide_packages(package_set: str | None) -> None:
    if package_set is not None:
        debian_packages.install(package_set)
        conda_tools.install(package_set)
    if missing := " ".join(debian_packages.missing("build")):
        raise ConfigureError(
            f"these packages are missing: {missing}\n"
            f"Run `./configure --install-packages`, or `sudo apt-get install {missing}`."
        )


def _run_cmake(options: Options, port: Target) -> None:
    variables = {
        "CMAKE_BUILD_TYPE": "Release" if options.optimize else "None",
        "CMAKE_INSTALL_PREFIX": options.prefix,
        "Python3_EXECUTABLE": sys.executable,
        "NFR_OS": port.os,
        "NFR_CPU": port.cpu,
        "NFR_SANITIZE": options.sanitizers,
        "NFR_WERROR": "ON" if options.werror else "OFF",
    }
    command = [
        "cmake",
        "-G",
        "Ninja",
        "--log-level=WARNING",
        "-S",
        str(ROOT),
        "-B",
        str(options.build_directory),
    ]
    run_step("configure the build", command + [f"-D{name}={value}" for name, value in variables.items()])


def _write_make_settings(build_directory: Path) -> None:
    # Relative where it can be, so that the checkout's own path may hold any character.
    build = build_directory.relative_to(ROOT) if build_directory.is_relative_to(ROOT) else build_directory
    settings = {"BUILD": build, "PYTHON": sys.executable, "RUFF_DIRECTORY": conda_tools.ruff_directory()}
    (ROOT / "build").mkdir(exist_ok=True)
    (ROOT / "build" / "settings.mk").write_text(
        "".join(f"{name} := {value}\n" for name, value in settings.items())
    )


def _print_summary(options: Options, port: Target) -> None:
    on_stubs = f" (no {options.target.port_directory}: built on the stubs, with this machine's compiler)"
    missing = " ".join(debian_packages.missing("test"))
    rows = {
        "target": f"{options.target}{on_stubs if port == STUB else ''}",
        "build in": options.build_directory,
        "install in": options.prefix,
        "sanitizers": options.sanitizers or "none",
        "warnings": "are errors" if options.werror else "are shown",
    }
    if missing:
        rows["tests need"] = f"{missing} (./configure --install-packages=test)"
    for name, value in rows.items():
        print(f"  {name:<11} {value}")
    print("Now run `make`.")


def main(arguments: list[str]) -> int:
    options = parse_options(arguments, ROOT)
    try:
        port = _choose_port(options.target)
        _provide_packages(options.install_packages)
        _run_cmake(options, port)
        _write_make_settings(options.build_directory)
    except (ConfigureError, OSError) as error:
        print(f"configure: {error}", file=sys.stderr)
        return 1
    _print_summary(options, port)
    return 0
