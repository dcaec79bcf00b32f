"""The suspend source lets a call end that begins anew after each stop."""

import pytest

from attached import require
from recorded import program, record

UNAVAILABLE = 77


@pytest.mark.parametrize(("call", "interval"), [("bpf", "5ms"), ("poll", "100us")])
def test_a_call_that_restarts_from_nothing_ends(call, interval, nfr, build, tmp_path):
    require(nfr, "suspend")
    alone = nfr.run(program(build, "restarts"), call)
    if alone.returncode == UNAVAILABLE:
        pytest.skip(f"this user lacks the rights or the descriptors for a long {call}")
    recorded = record(
        nfr, tmp_path, "--source", "suspend", "-i", interval, "--", program(build, "restarts"), call
    )
    assert recorded.usage[1] < 5 * float(alone.stdout.split()[1]) + 0.1
    assert recorded.count("afterwards") > 0.5 * recorded.samples
