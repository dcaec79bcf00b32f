"""The programs of test/hosts under a port's real kernel: each must do under every source as it does alone."""

from pathlib import Path

import real_kernel
from make.platforms import Platform
from port_under_test import Port, last_words

SKIPPED = 77
_SOURCES = ("agent", "kernel", "suspend")
# test/system/test_hosts.py says why.
_BEYOND_THE_AGENT = ("raw_signal_calls", "seccomp_no_signals")
# Its signal frame has lost the descriptor of the wait that a sample has cut short. doc/limits.md tells of it.
_BEYOND_THE_AGENT_ON = {"aarch64": ("io_uring_wait",)}
_OPENED_BY_HOSTS = ("libresolv.so.2", "libanl.so.1", "libutil.so.1", "libBrokenLocale.so.1")


def host_names() -> list[str]:
    return sorted(source.stem for source in (Path(__file__).parents[1] / "hosts").glob("*.c*"))


def check(port: Port, platform: Platform) -> tuple[str, list[str]]:
    """What it has shown, and the problems."""
    hosts = host_names()
    programs = real_kernel.nfr_in_guest(port) | {
        f"hosts/{name}": port.build / "test/hosts" / name for name in hosts
    }
    programs |= {f"lib/{name}": Path("/usr", platform.triple, "lib", name) for name in _OPENED_BY_HOSTS}
    real_kernel.guest_of(platform).run(Path(__file__).with_suffix(".sh"), programs, port.scratch, [])

    def outcome(name: str, way: str) -> tuple[int, str]:
        status, log = (port.scratch / f"{name}.{way}.{kind}" for kind in ("status", "log"))
        return int(status.read_text()), log.read_text(errors="replace")

    beyond = (*_BEYOND_THE_AGENT, *_BEYOND_THE_AGENT_ON.get(platform.target.cpu, ()))
    skipped, problems = [], []
    for name in hosts:
        status, output = outcome(name, "alone")
        if status == SKIPPED:
            skipped.append(f"{name} ({output.strip()})")
            continue
        for way in ("alone", *_SOURCES[name in beyond :]):
            status, output = outcome(name, way)
            if status != 0 or f"ok {name}\n" not in output.replace("\r", ""):
                problems.append(f"the host {name}, {way}, has status {status}: {last_words(output)}")
    shown = f"{len(hosts) - len(skipped)} have run; beyond the agent: {', '.join(beyond)}"
    return f"{shown}; skipped: {', '.join(skipped) or 'none'}", problems
