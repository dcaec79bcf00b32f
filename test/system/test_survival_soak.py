"""Disk and memory stay bounded under churn. $NFR_SOAK_SECONDS sets the length."""

import os
import re
import time
from pathlib import Path
from statistics import median

from survival import FAST, Service, chunk_sizes, churn, start_flag

MEGABYTE = 1 << 20
SECONDS = float(os.environ.get("NFR_SOAK_SECONDS", "3"))
MAX_SIZE = 20 * MEGABYTE if SECONDS >= 600 else max(256 << 10, int(SECONDS / 600 * 20) * MEGABYTE)
WRAPS = 3


def resident(pid: int, field: str = "VmRSS") -> int:
    return int(re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) << 10


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def test_disk_and_memory_stay_bounded(nfr, build, jdk25, tmp_path):
    chunks, disk, memory = {}, [], []
    # A source that covers for the short threads would add its rings at some moment, which is no growth.
    flag = start_flag(f"source=agent,maxsize={MAX_SIZE},filename=end.jfr,{FAST}")
    with Service(nfr, tmp_path, [flag], churn(build)) as service:
        start = time.monotonic()
        while (elapsed := time.monotonic() - start) < SECONDS or sum(chunks.values()) < WRAPS * MAX_SIZE:
            assert elapsed < 2 * SECONDS + 60, f"only {sum(chunks.values())} bytes were written"
            sizes = chunk_sizes(service.repositories)
            chunks |= sizes
            disk.append(sum(sizes.values()))
            memory.append(resident(service.recorder))
            time.sleep(0.1)
        peak = resident(service.recorder, "VmHWM")
        loads = [cpu_seconds(pid) / elapsed for pid in (service.pid, service.recorder)]
        assert service.finish() == 0, service.messages()

    quarters = [median(memory[len(memory) * i // 4 : len(memory) * (i + 1) // 4]) for i in range(4)]
    print(
        f"\n{elapsed:.0f} s, {len(service.lines())} threads, {sum(chunks.values()) / MEGABYTE:.1f} MB in "
        f"{len(chunks)} chunks of up to {max(chunks.values()) / MEGABYTE:.2f} MB\n"
        f"disk: at most {max(disk) / MEGABYTE:.2f} MB with a maxsize of {MAX_SIZE / MEGABYTE:.2f} MB\n"
        f"recorder's memory by quarter: {[round(size / MEGABYTE, 1) for size in quarters]} MB, "
        f"peak {peak / MEGABYTE:.1f} MB\nCPU: program {loads[0]:.0%}, recorder {loads[1]:.0%}"
    )
    assert max(disk) <= MAX_SIZE + 2 * max(chunks.values())
    assert max(chunks.values()) <= MAX_SIZE, "chunks as large as this make the bound meaningless"
    assert peak < 50 * MEGABYTE
    assert quarters[3] <= quarters[1] + 2 * MEGABYTE
    assert "jdk.ExecutionSample" in jdk25.jfr("summary", tmp_path / "end.jfr")
    assert not list(service.repositories.iterdir())
