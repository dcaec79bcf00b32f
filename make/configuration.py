"""The steps of configure: packages, features, CMake, the Makefile's settings, the summary."""

import sys
from pathlib import Path

from make import conda_tools, debian_packages, features, sysroot, toolchain
from make.errors import ConfigureError, run_step
from make.features import Choice
from make.options import Options, parse_options
from make.platforms import Platform, Table, read_table
from make.target import Target

ROOT = Path(__file__).resolve().parent.parent


def _port_directories(platform: Platform) -> list[str]:
    """None where there is no compiler for the target: this machine's then builds the stubs."""
    if platform.target == Target.this_machine() or toolchain.is_cross(platform):
        return platform.port_directories(ROOT)
    if (ROOT / f"src/os_cpu/{platform.target.os}_{platform.target.cpu}").is_dir():
        raise ConfigureError(f"there is no toolchain for {platform.target}. Name one in make/platforms.toml.")
    return []


def _provide(options: Options, table: Table, platform: Platform) -> list[Choice]:
    """The packages, and so the features."""
    choices = features.choose(table, platform, options.features, lambda _: None)
    if options.toolchain is not None:
        return choices
    wanted = [choice.feature for choice in choices if choice.is_on]
    is_cross = toolchain.is_cross(platform)
    libraries = [name for feature in wanted for name in feature.packages if name.endswith("-dev")]
    extra = toolchain.debian_packages(platform) if is_cross else libraries
    if options.install_packages is not None:
        debian_packages.install(options.install_packages, extra)
        conda_tools.install(options.install_packages, needs_zig=is_cross and bool(platform.zig))
        if is_cross:
            sysroot.install(platform, wanted)
    if missing := " ".join(debian_packages.missing("build", [] if is_cross else extra)):
        raise ConfigureError(
            f"these packages are missing: {missing}\n"
            f"Run `./configure --install-packages`, or `sudo apt-get install {missing}`."
        )
    if not is_cross:
        return choices
    return features.choose(table, platform, options.features, lambda x: sysroot.obstacle(platform, x))


def _run_cmake(options: Options, platform: Platform, directories: list[str], choices: list[Choice]) -> None:
    variables: dict[str, object] = {
        "CMAKE_BUILD_TYPE": "Release" if options.optimize else "None",
        "CMAKE_INSTALL_PREFIX": options.prefix,
        "Python3_EXECUTABLE": sys.executable,
        "NFR_TARGET": platform.target,
        "NFR_OS": platform.target.os if directories else "stub",
        "NFR_CPU": platform.target.cpu if directories else "stub",
        "NFR_PORT_DIRECTORIES": ";".join(directories),
        "NFR_LACKS_AGENT": "ON" if platform.system.no_agent else "OFF",
        "NFR_FLAGS": ";".join(platform.flags),
        "NFR_LIBRARIES": ";".join(platform.libraries),
        "NFR_FEATURES_ON": ";".join(choice.feature.name for choice in choices if choice.is_on),
        "NFR_FEATURES_OFF": ";".join(choice.feature.name for choice in choices if not choice.is_on),
        "NFR_SANITIZE": options.sanitizers,
        "NFR_WERROR": "ON" if options.werror else "OFF",
        "NFR_UNITY": "ON" if options.unity else "OFF",
    }
    if options.toolchain is not None:
        variables["CMAKE_TOOLCHAIN_FILE"] = options.toolchain
    elif toolchain.is_cross(platform):
        variables["CMAKE_TOOLCHAIN_FILE"] = toolchain.write_toolchain_file(
            platform, options.build_directory, options.clang
        )
    elif options.clang:
        variables["CMAKE_CXX_COMPILER"] = toolchain.find_clang()
    command = ["cmake", "-G", "Ninja", "--log-level=WARNING", "--no-warn-unused-cli"]
    command += ["-S", str(ROOT), "-B", str(options.build_directory)]
    run_step("configure the build", command + [f"-D{name}={value}" for name, value in variables.items()])


def _write_make_settings(build_directory: Path) -> None:
    # Relative where it can be, so that the checkout's own path may hold any character.
    build = build_directory.relative_to(ROOT) if build_directory.is_relative_to(ROOT) else build_directory
    settings = {"BUILD": build, "PYTHON": sys.executable, "RUFF_DIRECTORY": conda_tools.ruff_directory()}
    (ROOT / "build").mkdir(exist_ok=True)
    (ROOT / "build" / "settings.mk").write_text(
        "".join(f"{name} := {value}\n" for name, value in settings.items())
    )


def _print_summary(
    options: Options, platform: Platform, directories: list[str], choices: list[Choice]
) -> None:
    note = " (links only: it has never been run)" if platform.links_only else ""
    rows = [
        ("target", f"{options.target}{note}"),
        ("port", ", ".join(directories) or "none: built on the stubs, with this machine's compiler"),
        ("build in", str(options.build_directory)),
        ("install in", str(options.prefix)),
        ("sanitizers", options.sanitizers or "none"),
        ("warnings", "are errors" if options.werror else "are shown"),
    ]
    for choice in choices:
        without = "" if choice.is_on else f"; no {choice.feature.gives.removeprefix('the ')}"
        rows.append((choice.feature.name, f"{'on ' if choice.is_on else 'off'} ({choice.why}{without})"))
    if missing := " ".join(debian_packages.missing("test", [])):
        rows.append(("tests need", f"{missing} (./configure --install-packages=test)"))
    for name, value in rows:
        print(f"  {name:<11} {value}")
    print("Now run `make`." if options.make_default else f"Now run `make BUILD={options.build_directory}`.")


def main(arguments: list[str]) -> int:
    try:
        table = read_table()
        options = parse_options(arguments, ROOT, table)
        platform = table.platform(options.target)
        directories = _port_directories(platform)
        choices = _provide(options, table, platform)
        _run_cmake(options, platform, directories, choices)
        if options.make_default:
            _write_make_settings(options.build_directory)
    except (ConfigureError, OSError) as error:
        print(f"configure: {error}", file=sys.stderr)
        return 1
    _print_summary(options, platform, directories, choices)
    return 0
