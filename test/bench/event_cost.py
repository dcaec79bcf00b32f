"""What an application event costs, beside LTTng-UST and a JDK custom event."""

import contextlib
import json
import os
import re
import shutil
import signal
import statistics
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from bench import Bench, Command, run, shared_module
from results import Table, UnavailableError, fraction

_ROUNDS = 15


def medians(bench: Bench, prefix: Command, names: str) -> tuple[dict[str, float], str]:
    """Nanoseconds an event by benchmark, and the messages."""
    options = [f"--benchmark_filter={names}", f"--benchmark_repetitions={_ROUNDS}", "--benchmark_format=json"]
    result = run([*prefix, bench.helper("event_speed"), *options])
    rows = json.loads(result.stdout)["benchmarks"]
    return {
        row["name"].split("/")[0]: row["real_time"] for row in rows if row.get("aggregate_name") == "median"
    }, result.stderr


@contextlib.contextmanager
def lttng_session(bench: Bench) -> Iterator[Command]:
    """Gives the prefix that traces a program. The daemon is ours alone, and has no kernel tracer."""
    if shutil.which("lttng-sessiond") is None:
        raise UnavailableError("lttng-tools is not installed")
    home = bench.scratch / "lttng"
    home.mkdir()
    prefix = ["env", f"LTTNG_HOME={home}"]
    if os.geteuid() == 0:
        # Root's daemon would be the whole machine's.
        bench.scratch.chmod(0o755)
        shutil.chown(home, "nobody")
        prefix += ["setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"]
    daemon = subprocess.Popen([*prefix, "lttng-sessiond", "--no-kernel", "--quiet"], start_new_session=True)
    lttng = [*prefix, "lttng", "--no-sessiond"]
    try:
        time.sleep(1)
        run([*lttng, "create", "bench", f"--output={home}/trace"])
        run([*lttng, "enable-channel", "--userspace", "--subbuf-size=4M", "--num-subbuf=8", "big"])
        run([*lttng, "enable-event", "--userspace", "--channel=big", "bench:*"])
        run([*lttng, "start"])
        yield prefix
        stopped = run([*lttng, "stop"])
        if (
            "discarded" in stopped.stdout + stopped.stderr
            or sum(file.stat().st_size for file in home.rglob("big_*")) < 10**7
        ):
            raise RuntimeError("LTTng has not kept every event")
    finally:
        os.killpg(daemon.pid, signal.SIGTERM)
        daemon.wait()


def lttng_cost(bench: Bench) -> float:
    with lttng_session(bench) as prefix:
        times, _ = medians(bench, prefix, "lttng")
    return times["lttng"]


def jdk_costs(bench: Bench) -> list[float]:
    jdk = shared_module("make.conda_tools").find_jdk(25)
    if jdk is None:
        raise UnavailableError("JDK 25 is not installed")
    file = bench.scratch / "events.jfr"
    flags = [f"-XX:StartFlightRecording:filename={file}", "-XX:FlightRecorderOptions:memorysize=100m"]
    output = run([jdk / "bin/java", *flags, Path(__file__).with_name("EventSpeed.java"), str(_ROUNDS)]).stdout
    if not re.search(r"jdk\.DataLoss +0 ", run([bench.nfr, "summary", file]).stdout):
        raise RuntimeError("the JDK has not kept every event")
    return [
        statistics.median(map(float, column))
        for column in zip(*re.findall(r"burst (\S+) (\S+)", output), strict=True)
    ]


def measure(bench: Bench) -> Table:
    table = Table("An application event", ["figure", "measured", "target", "verdict"])
    if not bench.helper("event_speed").exists():
        table.add(table.skip("Google Benchmark was missing when the build was configured"))
        return table
    record: Command = [bench.nfr, "record", "-o", bench.scratch / "events.jfr", "--"]
    off, _ = medians(bench, [], "empty|nfr")
    on, messages = medians(bench, record, "nfr")
    if " events, 0 lost" not in messages:
        raise RuntimeError(f"nfr has not kept every event: {messages}")
    over = max(off["nfr_instant"], off["nfr_with_duration"]) - off["empty"]
    table.add("off, over an empty loop", f"{over:.2f} ns", "≤ 1 ns", table.judge(over <= 1))

    def compare(label: str, ours: float, theirs: float, target: int) -> None:
        figure = f"{fraction(ours, theirs)} ({ours:.1f} to {theirs:.0f} ns)"
        table.add(label, figure, f"≤ 1/{target}", table.judge(ours <= theirs / target))

    try:
        instant, with_duration = jdk_costs(bench)
        compare("on, to the JDK's", on["nfr_instant"], instant, 3)
        compare("on with a duration, to the JDK's", on["nfr_with_duration"], with_duration, 3)
    except UnavailableError as reason:
        table.add("on, to the JDK's", table.skip(reason))
    try:
        compare("on, to LTTng-UST's", on["nfr_instant"], lttng_cost(bench), 5)
    except UnavailableError as reason:
        table.add("on, to LTTng-UST's", table.skip(reason))
    summary = run([*record, bench.build / "test/programs/emit", "threads", "8", "1250000", "125000"]).stderr
    kept = re.findall(r"[\d,]+ events, [\d,]+ lost", summary)[0]
    table.add(
        "8 threads at a million a second", kept, "none lost", table.judge(kept == "10,000,000 events, 0 lost")
    )
    return table
