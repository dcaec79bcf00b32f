"""The suite for a port that runs under qemu-user: what needs ptrace, perf events or /proc runs in a guest."""

import signal
from dataclasses import dataclass
from pathlib import Path

from conformance import Suite, judge_chain, judge_signals, judge_waits
from guest import Guest, Machine
from make import toolchain
from make.platforms import Platform
from port_under_test import FailedError, NotRunError, Port, expect, last_words

# The guest's clock counts instructions, so a slow or busy host changes only how long it takes. That also lets
# an interrupt fall on any instruction, not just between translated blocks.
OWN_CLOCK = ["-icount", "shift=2,sleep=off"]
# Of qemu's CPUs only "max" signs return addresses. It is given the ID register of a real one that does.
_AARCH64_CPU = "max,pauth-impdef=on,sve=off,sme=off,midr=0x411fd401"


@dataclass(frozen=True)
class _RealKernel:
    machine: Machine
    # As `nfr doctor` must name the processor.
    model: str
    page_size: int = 4096


_KERNELS = {
    "linux-aarch64": _RealKernel(
        Machine(
            "linux-image-cloud-arm64",
            "qemu-system-arm",
            ["qemu-system-aarch64", "-M", "virt", "-cpu", _AARCH64_CPU],
            "ttyAMA0",
        ),
        "Arm Neoverse V1",
    ),
    "linux-arm": _RealKernel(
        Machine(
            "linux-image-armmp",
            "qemu-system-arm",
            ["qemu-system-arm", "-M", "virt,highmem=off", "-cpu", "cortex-a15"],
            "ttyAMA0",
        ),
        "Arm Cortex-A15",
    ),
    "linux-ppc64le": _RealKernel(
        Machine(
            "linux-image-powerpc64le",
            "qemu-system-ppc",
            ["qemu-system-ppc64", "-M", "pseries,x-vof=on", "-cpu", "power9"],
            "hvc0",
        ),
        "POWER9",
        65536,
    ),
    "linux-s390x": _RealKernel(
        Machine("linux-image-s390x", "qemu-system-misc", ["qemu-system-s390x"], "ttysclp0"), "IBM z15"
    ),
    "linux-riscv64": _RealKernel(
        Machine(
            "linux-image-riscv64",
            "qemu-system-misc",
            ["qemu-system-riscv64", "-M", "virt"],
            "ttyS0",
            "riscv64",
            "trixie",
        ),
        "RISC-V rv64imafdch",
    ),
}
_PROGRAMS = ("chain", "signed_chain", "signalled", "eventful", "busy_polling")


def is_needed(platform: Platform) -> bool:
    return str(platform.target) in _KERNELS and toolchain.is_cross(platform)


def guest_of(platform: Platform) -> Guest:
    return Guest(platform, _KERNELS[str(platform.target)].machine)


def nfr_in_guest(port: Port) -> dict[str, Path]:
    return {
        "bin/nfr": port.build / "bin/nfr",
        **dict.fromkeys(("lib/libnfr.so", "lib/libnfr.so.1"), port.build / "lib/libnfr.so"),
    }


def suite(port: Port, platform: Platform, boots: bool) -> Suite:
    return _SuiteWithGuest(port, platform, boots) if is_needed(platform) else Suite(port, platform)


def _features_in(text: str) -> list[str]:
    lines = [line for line in text.splitlines() if line.lower().startswith("features")]
    return lines[0].split(":")[1].split() if lines else []


class _SuiteWithGuest(Suite):
    def __init__(self, port: Port, platform: Platform, boots: bool) -> None:
        super().__init__(port, platform)
        self._kernel = _KERNELS[str(platform.target)]
        built = (port.build / "test/port" / name for name in _PROGRAMS)
        programs = nfr_in_guest(port) | {f"bin/{file.name}": file for file in built if file.exists()}
        self._obstacle: Exception | None = None if boots else NotRunError("its kernel is not among KERNELS")
        try:
            if boots:
                guest_of(platform).run(Path(__file__).with_suffix(".sh"), programs, port.scratch, OWN_CLOCK)
        except (FailedError, NotRunError) as obstacle:
            self._obstacle = obstacle

    def _text(self, file: str) -> str:
        if self._obstacle:
            raise self._obstacle
        return (self._port.scratch / file).read_text(errors="replace")

    def _output(self, step: str) -> str:
        status, output = int(self._text(f"{step}.status")), self._text(f"{step}.log")
        expect(status == 0, f"in the guest, {step} has status {status}: {last_words(output)}")
        return output

    def _attached(self, step: str) -> str:
        """The name of its recording."""
        self._output(step)
        status = int(self._text(f"{step}.ended"))
        expect(status == 128 + signal.SIGKILL, f"in the guest, the process has ended with {status}")
        return f"{step}.jfr"

    def _cpu_information(self, name: str) -> str:
        emulated = super()._cpu_information(name)
        if isinstance(self._obstacle, NotRunError):
            return emulated
        doctor = self._output("doctor")
        model = self._kernel.model
        expect(
            f" {model} (" in doctor,
            f"in the guest, nfr doctor does not name the {model}: {last_words(doctor[:300])}",
        )
        pages = int(self._text("page-size.txt").split()[1]) * 1024
        expect(pages == self._kernel.page_size, f"the guest has pages of {pages} bytes")
        shown = f"{emulated}; under a real kernel, {model} with pages of {pages // 1024} KB"
        (event, *_) = self._port.events(self._attached("wall"), "jdk.CPUInformation")
        ours, kernels = _features_in(event["description"]), _features_in(self._text("cpuinfo.txt"))
        # A newer kernel may know more, and not every kernel lists them.
        expect(
            not kernels or (ours and set(ours) <= set(kernels)),
            f"the features are {ours}, the kernel's {kernels}",
        )
        return shown + (f" and the kernel's {len(ours)} features" if kernels else "")

    def _source(self, source: str) -> str:
        if source == "agent":
            emulated = super()._source(source)
            if isinstance(self._obstacle, NotRunError):
                return emulated
        self._output(f"{source}-launched")
        is_signed = self._target.cpu == "aarch64"
        expect(
            not is_signed or " paca " in self._text("cpuinfo.txt"), "the guest does not sign return addresses"
        )
        launched = judge_chain(self._port.samples(f"{source}-launched.jfr"))
        if source == "agent":
            return f"{emulated}; under a real kernel, {launched}"
        attached = judge_chain(self._port.samples(self._attached(f"{source}-attached")))
        how = "launched, with signed returns" if is_signed else "launched"
        shown = f"under a real kernel: {how}, {launched}; attached, {attached}"
        if source != "suspend":
            return shown
        output = self._output("polling")
        expect("ok busy_polling" in output, f"busy_polling printed {last_words(output)!r}")
        return f"{shown}; no call fails with EINTR"

    # qemu-user has handlers return to code that is in no file.
    def _signal_frames(self, _: str) -> str:
        shown = []
        for source in ("agent", "kernel"):
            self._output(f"{source}-signalled")
            shown.append(f"{source}, {judge_signals(self._port.samples(f'{source}-signalled.jfr'))}")
        return f"under a real kernel: {'; '.join(shown)}"

    # Under qemu-user, /proc does not show the program's code, by which an event's stack is unwound.
    def _events(self, _: str) -> str:
        self._output("events")
        shown = f"under a real kernel, {self._judge_events()}"
        if self._target.cpu != "aarch64":
            return shown
        traced = self._text("usdt.txt")
        expect('text="text" number=9' in traced, f"the kernel's tracer gives {last_words(traced)!r}")
        notes = self._port.run(["readelf", "--notes", "probe.so"])[0]
        expect("Arguments: -8@[x0, 0] -8@[x0, 8]" in notes, f"readelf gives {last_words(notes)!r}")
        return f"{shown}, and a USDT probe is traced"

    def _wall(self, _: str) -> str:
        samples = self._port.samples(self._attached("wall"), "nfr.WallClockSample")
        return f"under a real kernel, {judge_waits(samples)}"
