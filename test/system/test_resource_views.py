"""The views and the measures of memory, locks and slow I/O."""

import json
import re

import pytest

from made_up import MadeUp
from pprof_file import read_pprof
from recorded import SOURCES
from recordings import collapsed, hot_methods
from troubled import CACHE, LEAK, MB, WAITER, contended, leaking, slow_disk


def view(nfr, *arguments):
    result = nfr("view", "--json", *arguments)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


@pytest.mark.parametrize(("first_snapshot", "basis"), [(60, "ages"), (10, "snapshots")])
def test_a_leak_ranks_above_a_cache_and_a_working_set(nfr, tmp_path, first_snapshot, basis):
    file = leaking(60, first_snapshot).write(tmp_path / "made.jfr")
    leak, *rest = view(nfr, "leaks", file)["rows"]
    assert (leak["function"], leak["file"], leak["line"]) == ("remember", "/src/cache.cpp", 12)
    assert (leak["bytes"], leak["blocks"], leak["oldest_ns"]) == (60 * MB, 60 << 10, 60 * 10**9)
    assert (leak["bytes_per_second"], leak["growth_from"]) == (pytest.approx(MB), basis)
    assert [(row["function"], row["bytes_per_second"]) for row in rest] == [("render", 0), ("load", 0)]
    text = nfr("view", "leaks", file).stdout
    assert re.search(
        r"1\.0 MB/s +60\.0 MB +61,440 +60\.00 s +120 +remember +cache.cpp:12\n +← main at app", text
    )


def test_the_live_heap_is_each_processs_last_snapshot(nfr, tmp_path):
    made = MadeUp(60)
    ends = {101: (50, "crash"), 102: (20, "killed"), 103: (20, "off"), 104: (57, "exit")}
    for pid, (time, end) in (ends | {105: (50, "exit"), 106: (59, "exec"), 107: (60, "")}).items():
        made.heap(10, [([f"in{pid}"], 9, 0, 1)], pid).heap(time, [([f"in{pid}"], 1, 0, 1)], pid, end)
    made.heap(10, [(["old"], 9, 0, 1)], 108, "exec").heap(30, [(["new"], 2, 0, 1), ([], 3, 0, 1)], 108)
    file = made.write(tmp_path / "made.jfr")
    kept = {(f"in{pid}",): MB for pid in (*ends, 107)}
    assert collapsed(nfr, file, "--live") == kept | {("new",): 2 * MB, ("[no stack]",): 3 * MB}
    assert collapsed(nfr, file, "--live", "--end", "15s") == {
        (f"in{pid}",): 9 * MB for pid in range(101, 108)
    }
    assert collapsed(nfr, file, "--live", "--end", "52s", "--process", "105") == {("in105",): MB}
    answer = hot_methods(nfr, file, "--live", "--include", "new")
    assert (answer["samples"], answer["filtered_samples"], answer["unit"]) == (2 * MB, 8 * MB, "bytes")
    assert "No snapshot" in nfr("view", "leaks", "--end", "5s", file).stdout
    refused = nfr("view", "leaks", "--thread", "main", file)
    assert (refused.returncode, "which thread allocated" in refused.stderr) == (2, True)


@pytest.mark.parametrize(
    "command",
    [
        "view leaks",
        "view leaks --json",
        "view hot-methods --alloc",
        "view allocation-by-site",
        "export --live",
        "flame -o - --alloc",
        "report -o -",
        "diff --live made.jfr",
    ],
)
def test_an_allocator_that_is_not_seen_is_never_an_empty_profile(nfr, tmp_path, command):
    MadeUp().heap(10, [], problem="it has its own malloc").write(tmp_path / "made.jfr")
    result = nfr(*command.split(), "made.jfr", cwd=tmp_path)
    assert "it has its own malloc" in result.stdout + result.stderr


@pytest.mark.parametrize(("flag", "default"), [("--alloc", "alloc_space"), ("--live", "inuse_space")])
def test_pprof_has_the_four_heap_types(nfr, tmp_path, flag, default):
    file = leaking().write(tmp_path / "made.jfr")
    profile = read_pprof(nfr("export", "--format", "pprof", flag, file, text=False).stdout)
    assert profile.default_type == default
    assert profile.totals == {
        "alloc_objects/count": 60 * (1024 + 9),
        "alloc_space/bytes": 600 * MB,
        "inuse_objects/count": 860 << 10,
        "inuse_space/bytes": 860 * MB,
    }


def test_a_diff_of_live_heaps_finds_what_grew(nfr, tmp_path):
    for name, megabytes in (("before", 50), ("after", 400)):
        MadeUp().heap(10, [(LEAK, megabytes, 0, 9), (CACHE, 300, 9, 10)]).write(tmp_path / name)
    answer = json.loads(nfr("diff", "--json", "--live", "before", "after", cwd=tmp_path).stdout)
    assert (answer["unit"], answer["rows"][0]["verdict"], answer["rows"][0]["after"]) == (
        "bytes",
        "grew",
        400 * MB,
    )


@pytest.mark.parametrize(
    ("symbol", "name"),
    [("cache_lock", "cache_lock"), ("pthread_mutex_t", "pthread_mutex_t in lookup at cache.cpp:50")],
)
def test_a_lock_is_named_with_its_waiters_and_its_holder(nfr, tmp_path, symbol, name):
    file = contended(symbol).write(tmp_path / "made.jfr")
    [lock] = view(nfr, "locks", file)["rows"]
    assert (lock["lock"], lock["waited_ns"], lock["longest_ns"], lock["threads"]) == (name, 4e9, 2e9, 2)
    [waiter], [holder] = lock["waiters"], lock["holders"]
    assert (waiter["function"], [thread["id"] for thread in waiter["threads"]]) == ("lookup", [101, 102])
    assert (holder["function"], holder["line"], holder["threads"][0]["name"]) == ("rebuild", 70, "janitor")
    assert re.search(
        r"rebuild at cache.cpp:70 ← main.*\n +on janitor \(103\)", nfr("view", "locks", file).stdout
    )
    assert view(nfr, "locks", "--thread", "102", file)["rows"][0]["holders"] == [holder]


def test_one_address_in_two_processes_is_two_locks(nfr, tmp_path):
    made = MadeUp()
    for pid in (100, 200):
        origin, owner = (
            (made.thread("a", pid, pid=pid), made.stack(WAITER)),
            made.thread("b", pid + 1, pid=pid),
        )
        made.span("jdk.JavaMonitorEnter", 0, pid / 100, *origin, made.named_class("lock"), owner, 64)
        made.span("jdk.ThreadPark", 3, 9, *origin)
    file = made.write(tmp_path / "made.jfr")
    rows = view(nfr, "locks", file)["rows"]
    assert [(row["waited_ns"], row["holders"][0]["threads"][0]["id"]) for row in rows] == [
        (2e9, 201),
        (1e9, 101),
    ]
    assert "Waits of 12.00 s may be for locks or for work" in nfr("view", "locks", file).stdout


def test_a_whole_wait_is_cut_at_an_events_edge_and_a_sampled_one_is_not(nfr, tmp_path):
    made = contended()
    worker = made.thread("worker", 101)
    made.span("http.Request", 2.5, 4, worker, "/long", 200).span(
        "http.Request", 5, 5.001, worker, "/short", 200
    )
    file = made.write(tmp_path / "made.jfr")
    for path, waited in (("/long", 500e6), ("/short", 10e6)):
        filters = "--during", "http.Request", "--where", f"path={path}"
        assert hot_methods(nfr, file, "--locks", *filters)["samples"] == waited
        assert view(nfr, "locks", *filters, file)["rows"][0]["waited_ns"] == waited


def test_slow_io_by_target_and_call(nfr, tmp_path):
    file = slow_disk().write(tmp_path / "made.jfr")
    keys = "target", "call", "count", "bytes", "total_ns", "p99_ns", "max_ns", "function"
    assert [tuple(row[key] for key in keys) for row in view(nfr, "io", file)["rows"]] == [
        ("/data/wal", "fdatasync", 101, 0, 3e9, 20e6, 1e9, "commit"),
        ("/data/wal", "read", 2, 8192, 500e6, 250e6, 250e6, "commit"),
        ("[::1]:5432", "receive", 1, 10, 200e6, 200e6, 200e6, "commit"),
        ("/data", "fsync", 1, 0, 100e6, 100e6, 100e6, "commit"),
    ]
    assert collapsed(nfr, file, "--io") == {("main", "commit", "fdatasync"): 3.8e9}
    assert "Calls under 10 ms were not recorded" in nfr("view", "io", file).stdout
    assert view(nfr, "socket-reads-by-host", file)["rows"][0]["host"] == "::1"


def test_an_empty_view_says_whether_its_events_were_on(nfr, tmp_path):
    off = MadeUp().write(tmp_path / "off.jfr")
    on = MadeUp().setting("jdk.JavaMonitorEnter", "enabled", "true").write(tmp_path / "on.jfr")
    for name, flag in (("leaks", "--alloc"), ("locks", "--locks"), ("io", "--io")):
        assert f"`nfr record {flag}`" in nfr("view", name, off).stdout
    assert "no thread waited" in nfr("view", "locks", on).stdout


def test_a_jvms_locks_and_files(nfr, jdk25, tmp_path):
    file = tmp_path / "jvm.jfr"
    flag = f"-XX:StartFlightRecording:jdk.FileWrite#threshold=0ms,filename={file}"
    java = [
        jdk25.home / "bin/java",
        "-XX:TieredStopAtLevel=1",
        flag,
        SOURCES / "Contended.java",
        tmp_path / "out",
    ]
    assert nfr.run(*java).returncode == 0
    [lock] = [row for row in view(nfr, "locks", file)["rows"] if row["lock"] == "Contended$Gate"]
    assert (lock["waiters"][0]["function"], lock["holders"][0]["threads"][0]["name"]) == (
        "Contended.enter",
        "main",
    )
    [row] = [
        row for row in view(nfr, "contention-by-class", file)["rows"] if row["lock_class"] == lock["lock"]
    ]
    assert (row["count"], row["total"], row["p90"]) == (1, lock["waited_ns"], lock["waited_ns"])
    [row] = [
        row for row in view(nfr, "file-writes-by-path", file)["rows"] if row["path"] == str(tmp_path / "out")
    ]
    assert (row["writes"], row["total_written"]) == (3, 3000)
