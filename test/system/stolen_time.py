"""The kernel source's timers also run while a hypervisor has taken the processor, and CPU clocks do not."""

import os
from pathlib import Path

import pytest


def stolen_seconds() -> float:
    return int(Path("/proc/stat").read_text().split(maxsplit=9)[8]) / os.sysconf("SC_CLK_TCK")


class SampleBounds:
    """As pytest.approx. The upper bound alone grows, by the samples that fit in the time stolen so far."""

    def __init__(self) -> None:
        self._stolen_before = stolen_seconds()

    def __call__(self, expected: float, tolerance: float, interval: float):
        extra = (stolen_seconds() - self._stolen_before) / interval
        return pytest.approx(expected + extra / 2, abs=tolerance + extra / 2)
