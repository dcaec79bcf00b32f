"""The suite for a port that runs under qemu-user: what needs ptrace, perf events or /proc runs in a guest."""

import signal
from pathlib import Path

from conformance import Suite, judge_chain, judge_waits
from guest import Guest, Machine
from make import toolchain
from make.platforms import Platform
from port_under_test import FailedError, NotRunError, Port, expect, last_words

# The guest's clock counts instructions, so a slow or busy host changes only how long it takes. That also lets
# an interrupt fall on any instruction, not just between translated blocks.
_OWN_CLOCK = ["-icount", "shift=2,sleep=off"]
# Of qemu's CPUs only "max" signs return addresses. It is given the ID register of a real one that does.
_AARCH64_CPU = "max,pauth-impdef=on,sve=off,sme=off,midr=0x411fd401"
_MACHINES = {
    "linux-aarch64": (
        Machine(
            "linux-image-cloud-arm64",
            "qemu-system-arm",
            ["qemu-system-aarch64", "-M", "virt", "-cpu", _AARCH64_CPU, *_OWN_CLOCK],
            "ttyAMA0",
        ),
        "Arm Neoverse V1",
    )
}
_PROGRAMS = ("bin/nfr", "test/port/chain", "test/port/signed_chain", "test/port/busy_polling")


def _is_needed(platform: Platform) -> bool:
    return str(platform.target) in _MACHINES and toolchain.is_cross(platform)


def install(platform: Platform) -> None:
    if _is_needed(platform):
        Guest(platform, _MACHINES[str(platform.target)][0]).install()


def suite(port: Port, platform: Platform) -> Suite:
    return (_SuiteWithGuest if _is_needed(platform) else Suite)(port, platform)


class _SuiteWithGuest(Suite):
    def __init__(self, port: Port, platform: Platform) -> None:
        super().__init__(port, platform)
        machine, self._model = _MACHINES[str(platform.target)]
        programs = {f"bin/{Path(name).name}": port.build / name for name in _PROGRAMS}
        programs["lib/libnfr.so"] = port.build / "lib" / "libnfr.so"
        self._obstacle: Exception | None = None
        try:
            Guest(platform, machine).run(Path(__file__).with_suffix(".sh"), programs, port.scratch)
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
        expect(f" {self._model} (" in doctor, f"in the guest, nfr doctor does not name the {self._model}")
        (event, *_) = self._port.events(self._attached("wall"), "jdk.CPUInformation")
        ours, kernels = (
            next(line.split(":")[1].split() for line in text.splitlines() if line.startswith("Features"))
            for text in (event["description"], self._text("cpuinfo.txt"))
        )
        # A newer kernel may know more.
        expect(ours and ours == kernels[: len(ours)], f"the features are {ours}, the kernel's {kernels}")
        return f"{emulated}; under a real kernel, {self._model} with the kernel's {len(ours)} features"

    def _source(self, source: str) -> str:
        if source == "agent":
            return super()._source(source)
        self._output(f"{source}-launched")
        expect(" paca " in self._text("cpuinfo.txt"), "the guest does not sign return addresses")
        launched = judge_chain(self._port.samples(f"{source}-launched.jfr"))
        attached = judge_chain(self._port.samples(self._attached(f"{source}-attached")))
        shown = f"under a real kernel: launched, with signed returns, {launched}; attached, {attached}"
        if source != "suspend":
            return shown
        output = self._output("polling")
        expect("ok busy_polling" in output, f"busy_polling printed {last_words(output)!r}")
        return f"{shown}; no call fails with EINTR"

    def _wall(self, _: str) -> str:
        samples = self._port.samples(self._attached("wall"), "nfr.WallClockSample")
        return f"under a real kernel, {judge_waits(samples)}"
