"""Stock PostgreSQL under pgbench, started by a user without privileges, is recorded whole and unharmed.

Its backends block SIGURG and read it through a signalfd. With one branch, the clients wait for each other's
lock.
"""

import os
import re
import signal
from pathlib import Path

import pytest

from always_on import START, environment
from attached import children_of, cpu_seconds, whole_share
from recorded import Recorded
from recordings import collapsed, hot_methods
from runners import TIMEOUT_SECONDS, wait_until

SECONDS = int(os.environ.get("NFR_PGBENCH_SECONDS", "4"))
INTERVAL_SECONDS = 0.001
STARTS = {
    "record": ["record", "-i", "1ms", "-o", "pg.jfr", "--"],
    "flag": [f"{START}:filename=pg.jfr,method-profiling=max"],
}


@pytest.fixture
def postgresql(unprivileged):
    """Runs one of its programs against a fresh cluster, whose socket lies in the scratch directory."""
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/postgres"))
    if not found:
        pytest.skip("PostgreSQL is not installed: run ./configure --install-packages=test")
    here = unprivileged.directory

    def run(name, *arguments, check=True):
        result = unprivileged.run(
            found[-1].with_name(name), *arguments, env=run.variables, timeout=60 + SECONDS
        )
        assert result.returncode == 0 or not check, result.stderr
        return result

    run.variables = environment(here, PGHOST=here, PGDATA=here / "data", PGDATABASE="postgres", LC_ALL="C")
    run.server = [found[-1], "-k", here, "-c", "listen_addresses=", "-c", "fsync=off", "-c", "autovacuum=off"]
    run("initdb", "--no-sync")
    return run


def cpu_of_tree(pid):
    """Of a process and the children that it has waited for."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return cpu_seconds(pid) + (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")


@pytest.mark.parametrize("start", STARTS)
def test_postgresql_under_pgbench(start, postgresql, unprivileged, record_property):
    here = unprivileged.directory
    command = [unprivileged.path, *STARTS[start], *postgresql.server]
    with unprivileged.started(*command, env=postgresql.variables) as server:
        wait_until(lambda: postgresql("pg_isready", check=False).returncode == 0, "PostgreSQL is ready")
        pid = int((here / "data" / "postmaster.pid").read_text().split()[0])
        try:
            helpers = children_of(pid)
            postgresql("pgbench", "--initialize", "--scale=1")
            report = postgresql("pgbench", "--client=4", f"--time={SECONDS}").stdout
            wait_until(lambda: len(children_of(pid)) <= len(helpers), "the backends have ended")
            used = cpu_of_tree(pid) + cpu_seconds(*children_of(pid))
        finally:
            os.kill(pid, signal.SIGINT)
        messages = server.communicate(timeout=TIMEOUT_SECONDS)[1]
    assert server.returncode == 0, messages
    assert re.search(r"failed transactions: 0 ", report), report

    recorded = Recorded(here / "pg.jfr", None, collapsed(unprivileged, here / "pg.jfr"))
    sampled = recorded.samples * INTERVAL_SECONDS
    record_property("figures", f"{whole_share(recorded):.4f} whole, {sampled:.2f} of {used:.2f} s")
    assert sampled >= 0.95 * used, messages
    assert whole_share(recorded) >= 0.995
    assert recorded.count("ProcSleep") > 0
    titles = [row["process"] for row in hot_methods(unprivileged, here / "pg.jfr", "--by", "process")["rows"]]
    assert sum(bool(re.match(r"postgres: \w+ postgres \[local\]", title)) for title in titles) >= 4, titles
