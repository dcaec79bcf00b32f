"""Builds the ports and runs the conformance suite on each that can run here. The status is 1 if one fails."""

import argparse
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT))

import hosts_here  # noqa: E402
import hosts_in_guest  # noqa: E402
import interpreters_in_guest  # noqa: E402
import real_kernel  # noqa: E402
from conformance import CAPABILITIES, FAILED, NOT_IMPLEMENTED, NOT_RUN, PASSED, Outcome  # noqa: E402
from make import debian_packages, toolchain  # noqa: E402
from make.conda_tools import find_jdk  # noqa: E402
from make.errors import ConfigureError  # noqa: E402
from make.platforms import Platform, read_table  # noqa: E402
from make.target import Target  # noqa: E402
from port_under_test import FailedError, NotRunError, Port  # noqa: E402

_LINKS_ONLY = "links only"
_NO_JDK = "no JDK is here to read the recordings. Run ./configure --install-packages=test"
_STUBS = Target("stub", "stub")
_MANUAL = ROOT / "doc" / "platforms.md"


@dataclass
class Report:
    platform: Platform
    # Its real kernel, if it needs one.
    boots: bool
    outcomes: dict[str, Outcome] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)

    def row(self) -> str:
        marks = {PASSED: "yes", NOT_IMPLEMENTED: "–", FAILED: "**failed**"}
        verdicts = [self.outcomes.get(name, Outcome(FAILED)).verdict for name in CAPABILITIES]
        return f"| {self.platform.target} | {' | '.join(marks.get(x, x) for x in verdicts)} |"

    def is_as_anywhere(self) -> bool:
        """False if this machine has kept something from being tried."""
        return all(x.verdict != NOT_RUN or name in self.platform.not_run for name, x in self.outcomes.items())


def _directory(platform: Platform) -> Path:
    """This machine's usual build serves if there is one."""
    usual = ROOT / "build" / str(platform.target)
    is_usual = platform.target == Target.this_machine() and (usual / "bin" / "nfr").exists()
    return usual if is_usual else ROOT / "build" / "ports" / str(platform.target)


def _step(report: Report, *command: object) -> bool:
    result = subprocess.run(
        list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    if result.returncode != 0:
        report.problems.append(f"it cannot be built:\n{result.stdout[-6000:]}")
    return result.returncode == 0


def _configure(report: Report, install: bool, clang: bool) -> None:
    target = report.platform.target
    if _directory(report.platform).parent.name != "ports":
        return
    options = [f"--target={target}", f"--build-dir={_directory(report.platform)}", "--no-default"]
    # Another machine's compiler may know more warnings.
    options += ["--werror"] * (target != Target.this_machine())
    options += ["--no-optimize", *["--install-packages"] * install, *["--clang"] * clang]
    _step(report, sys.executable, ROOT / "configure", *options)
    if install and report.boots:
        try:
            real_kernel.guest_of(report.platform).install()
        except ConfigureError as error:
            report.problems.append(f"its kernel cannot be installed: {error}")


def _hold_to_claims(report: Report) -> None:
    claims = report.platform.claims
    report.problems += [
        f"the table claims '{name}', which is no capability" for name in claims if name not in CAPABILITIES
    ]
    for name, outcome in report.outcomes.items():
        is_claimed = name in claims or name == "recording"
        if outcome.verdict == FAILED:
            report.problems.append(f"{name} has failed")
        elif is_claimed and outcome.verdict == NOT_IMPLEMENTED:
            report.problems.append(f"the table claims {name}, which is not implemented")
        elif not is_claimed and outcome.verdict == PASSED:
            report.problems.append(f"{name} has passed; claim it in make/platforms.toml")


def _check_hosts(report: Report, port: Port, jobs: int) -> list[str]:
    if not _step(report, "cmake", "--build", port.build, "--parallel", jobs, "--target", "nfr_test_hosts"):
        return []
    try:
        shown, problems = (hosts_in_guest if report.boots else hosts_here).check(port, report.platform)
    except (FailedError, NotRunError) as obstacle:
        shown, problems = "", [f"the hosts cannot be run: {obstacle}"]
    report.problems += problems
    return [f"  {'hosts':<17} {FAILED if problems else PASSED:<16} {shown}"]


def _check_interpreters(report: Report, port: Port) -> str:
    try:
        shown, problems = interpreters_in_guest.check(port, report.platform)
    except (FailedError, NotRunError) as obstacle:
        shown, problems = "", [f"the interpreters cannot be run: {obstacle}"]
    report.problems += problems
    return f"  {'interpreters':<17} {FAILED if problems else PASSED:<16} {shown}"


def _build_and_test(
    report: Report, jobs: int, jdk: Path | None, native_nfr: Path | None, with_hosts: bool
) -> None:
    hosts = []
    platform, start = report.platform, time.monotonic()
    build = ["cmake", "--build", _directory(platform), "--parallel", jobs, "--target", "nfr_port_programs"]
    is_built = not report.problems and _step(report, *build)
    if is_built and platform.links_only and toolchain.is_cross(platform):
        for name in CAPABILITIES:
            report.outcomes[name] = Outcome(
                _LINKS_ONLY if name in [*platform.claims, "recording"] else NOT_IMPLEMENTED
            )
    elif is_built:
        with tempfile.TemporaryDirectory(prefix="nfr-port-") as scratch, toolchain.runner_ready(platform):
            port = Port(_directory(platform), toolchain.runner(platform), Path(scratch), jdk, native_nfr)
            report.outcomes = real_kernel.suite(port, platform, report.boots).run()
            if with_hosts and (report.boots or hosts_here.suits(platform)):
                hosts = _check_hosts(report, port, jobs)
            if with_hosts and report.boots and interpreters_in_guest.suits(platform):
                hosts.append(_check_interpreters(report, port))
    _hold_to_claims(report)
    lines = [f"{platform.target} ({time.monotonic() - start:.0f} s)"]
    lines += [f"  {name:<17} {x.verdict:<16} {x.detail}".rstrip() for name, x in report.outcomes.items()]
    print(
        "\n".join([*lines, *hosts, *(f"  FAILED: {problem}" for problem in report.problems), ""]), flush=True
    )


def _print_matrix(reports: list[Report], is_native: bool) -> None:
    print(f"| target | {' | '.join(CAPABILITIES)} |\n{'|---' * (len(CAPABILITIES) + 1)}|")
    for report in reports:
        print(report.row())
    manual = _MANUAL.read_text().splitlines()
    if is_native:
        verdict = "has this row" if reports[0].row() in manual else "has another row, or none"
        print(f"{_MANUAL.relative_to(ROOT)} {verdict}. Send it with this output to confirm the port.")
        return
    for report in reports:
        is_listed = report.platform.target in read_table().platforms
        if is_listed and not report.problems and report.is_as_anywhere() and report.row() not in manual:
            report.problems.append("the manual differs")
            print(f"FAILED: {_MANUAL.relative_to(ROOT)} does not have this row for {report.platform.target}.")


def main() -> int:
    table = read_table()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "targets",
        nargs="*",
        metavar="OS-CPU",
        help="default: all; `runnable` leaves out the rest; `native` is this machine",
    )
    parser.add_argument("--install-packages", action="store_true", help="install what each target needs")
    parser.add_argument("--clang", action="store_true", help="as for configure")
    parser.add_argument("--kernels", nargs="*", metavar="OS-CPU", help="boot only these ports' real kernels")
    parser.add_argument("--hosts", action="store_true", help="also run test/hosts there, and on posix")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument(
        "--native-nfr", type=Path, metavar="FILE", help="this machine's, to exchange files with"
    )
    options = parser.parse_args()
    targets = []
    for word in options.targets or ["all"]:
        if word in ("all", "runnable"):
            targets += [
                x for x, platform in table.platforms.items() if word == "all" or not platform.links_only
            ]
            targets.append(_STUBS)
        elif word == "native":
            targets.append(Target.this_machine())
        else:
            targets.append(
                Target.parse(word) or parser.error(f"'{word}' is not OS-CPU, such as linux-aarch64")
            )
    reports = [
        Report(
            platform,
            real_kernel.is_needed(platform)
            and (options.kernels is None or str(platform.target) in options.kernels),
        )
        for platform in map(table.platform, targets)
    ]
    if options.install_packages and not (find_jdk(17) or find_jdk(25)):
        debian_packages.install("build", ["openjdk-17-jdk-headless"])
    jdk = find_jdk(17) or find_jdk(25)
    is_native = options.targets == ["native"]
    if jdk is None and not is_native:
        parser.error(_NO_JDK)
    native = (
        options.native_nfr.resolve()
        if options.native_nfr and options.native_nfr.exists() and not is_native
        else None
    )
    jobs = max(1, options.jobs // len(reports))
    with ThreadPoolExecutor(options.jobs) as pool:
        runs = []
        # One at a time, as the package manager wants it, while the earlier ones are being built.
        for report in reports:
            _configure(report, options.install_packages, options.clang)
            runs.append(pool.submit(_build_and_test, report, jobs, jdk, native, options.hosts))
        for run in runs:
            run.result()
    _print_matrix(reports, is_native)
    return 1 if any(report.problems for report in reports) else 0


if __name__ == "__main__":
    sys.exit(main())
