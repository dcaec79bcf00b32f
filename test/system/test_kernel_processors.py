"""The kernel source sees a thread on every processor, and is fair to one that is short or moves about."""

import os
import subprocess

import pytest

from attached import require, runnable
from recorded import ask_for_work, program, record
from recordings import collapsed

PROCESSORS = sorted(os.sched_getaffinity(0))
ONLINE = "/sys/devices/system/cpu/online"
pytestmark = pytest.mark.skipif(len(PROCESSORS) < 2, reason="it needs two processors")


@pytest.mark.parametrize(("workers", "lead_in"), [("threads", 0), ("processes", 0), ("threads", 0.8)])
def test_short_and_migrating_workers_get_their_share(workers, lead_in, unprivileged, build, about):
    """After the lead-in, the recorder takes a round to learn that there are such workers."""
    require(unprivileged, "kernel")
    command = [runnable(unprivileged, build, "migrate"), workers, lead_in, *PROCESSORS[:2]]
    recorded = record(unprivileged, unprivileged.directory, "--source", "kernel", "--", *command)
    for function in ("stays", "migrates", "brief"):
        assert recorded.count(function) == about(36, 14, 0.01), function


def contained(mounts):
    """A prefix that runs a command on the first processor, with those files in place of the system's."""
    script = " && ".join(f"mount --bind {file} {place}" for place, file in mounts.items())
    prefix = (
        "unshare",
        "-rm",
        "sh",
        "-c",
        f'{script} && exec "$@"',
        "sh",
        "taskset",
        "-c",
        str(PROCESSORS[0]),
    )
    if subprocess.run([*prefix, "true"], capture_output=True).returncode != 0:
        pytest.skip("this user may not mount in a namespace of its own")
    return prefix


def test_a_processor_that_sysfs_hides_and_one_that_it_invents(nfr, build, tmp_path, about):
    require(nfr, "kernel")
    online, file = tmp_path / "online", tmp_path / "out.jfr"
    online.write_text(f"{PROCESSORS[0]},9000\n")
    options = ["record", "--source", "kernel", "-o", file, "--", "taskset", "-c", PROCESSORS[1]]
    result = nfr.run(
        *contained({ONLINE: online}), nfr.path, *options, program(build, "deep"), 1, 16, input="0.4\n"
    )
    assert result.returncode == 0, result.stderr
    assert sum(collapsed(nfr, file).values()) == about(40, 8, 0.01)


def test_a_processor_that_comes_online_later(nfr, build, tmp_path):
    require(nfr, "kernel")
    online, file = tmp_path / "online", tmp_path / "out.jfr"
    online.write_text(f"{PROCESSORS[0]}\n")
    prefix = contained({ONLINE: online, "/proc/interrupts": "/dev/null"})
    options = ["record", "--source", "kernel", "-o", file, "--", "taskset", "-c", PROCESSORS[1]]
    recorder = nfr.popen(*options, program(build, "deep"), 1, 16, prefix=prefix, stdin=subprocess.PIPE)
    ask_for_work(recorder, 0.3)
    online.write_text(f"{PROCESSORS[0]},{PROCESSORS[1]}\n")
    ask_for_work(recorder, 1.8)
    messages = recorder.communicate()[1]
    assert sum(collapsed(nfr, file).values()) >= 40
    assert "unsampled" in messages
