"""The programs of test/hosts under the portable agent, on this machine's kernel."""

from hosts_in_guest import SKIPPED, host_names
from make.platforms import Platform
from port_under_test import TIMEOUT_SECONDS, Port, last_words

# These make calls of Linux's own, which that agent does not wrap.
_BEYOND_POSIX = (
    "exec_ways",
    "io_uring_wait",
    "masked_waits",
    "raw_signal_calls",
    "seccomp_no_signals",
    "seccomp_sandbox",
    "seccomp_then_children",
)


def suits(platform: Platform) -> bool:
    return platform.target.os == "posix"


def check(port: Port, _: Platform) -> tuple[str, list[str]]:
    """What it has shown, and the problems."""
    hosts = [name for name in host_names() if name not in _BEYOND_POSIX]
    skipped, problems = [], []
    for name in hosts:
        host = port.build / "test/hosts" / name
        with port.started(port.nfr("record", "-i", "4ms", "-o", "host.jfr", "--", host)) as recorder:
            output = "".join(recorder.communicate(timeout=TIMEOUT_SECONDS))
        if recorder.returncode == SKIPPED:
            skipped.append(f"{name} ({output.splitlines()[0]})")
        elif recorder.returncode != 0 or f"ok {name}\n" not in output:
            problems.append(f"the host {name} has status {recorder.returncode}: {last_words(output)}")
    shown = f"{len(hosts) - len(skipped)} have run; beyond POSIX: {', '.join(_BEYOND_POSIX)}"
    return f"{shown}; skipped: {', '.join(skipped) or 'none'}", problems
