"""Made-up recordings of a program with a leak, a contended lock and a slow disk."""

from made_up import Frame, MadeUp

MB = 1 << 20
MAIN = Frame("main", file="/src/app.cpp", line=90)
LEAK = [MAIN, Frame("remember", file="/src/cache.cpp", line=12), Frame("std::vector<int>::push_back")]
CACHE = [MAIN, Frame("load", file="/src/cache.cpp", line=30), Frame("xmalloc")]
WORK = [MAIN, Frame("render", file="/src/page.cpp", line=7)]
WAITER = [MAIN, Frame("lookup", file="/src/cache.cpp", line=50), Frame("pthread_mutex_lock", "libc.so.6")]
HOLDER = [MAIN, Frame("rebuild", file="/src/cache.cpp", line=70), Frame("pthread_mutex_unlock", "libc.so.6")]
SYNC = [MAIN, Frame("commit", file="/src/log.cpp", line=5), Frame("fdatasync", "libc.so.6")]


def leaking(seconds: int = 60, first_snapshot: int = 10) -> MadeUp:
    """It leaks 1 MB a second, beside a cache of 300 MB and a working set of 500 MB."""
    made = MadeUp(seconds)
    for now in range(first_snapshot, seconds + 1, 10):
        rows = [(LEAK, now // 2, 0, now / 2), (LEAK, now // 2, now / 2, now)]
        made.heap(now, [*rows, (CACHE, 300, now - 2, now), (WORK, 500, 0, 1)])
    for second in range(seconds):
        for stack, name, weight in ((LEAK, "malloc[1024]", MB), (WORK, "mmap[1048576]", 9 * MB)):
            origin = made.thread("main", 100), made.stack(stack)
            made.event("jdk.ObjectAllocationSample", second + 0.5, *origin, made.named_class(name), weight)
    return made


def contended(name: str = "cache_lock") -> MadeUp:
    """Two workers wait for 3 s in whole waits, and for 1 s in sampled ones."""
    made = MadeUp().setting("jdk.JavaMonitorEnter", "threshold", "10 ms")
    holder, lock = made.thread("janitor", 103), made.named_class(name)
    for worker, start, end in ((101, 1, 3), (102, 2, 3)):
        origin = made.thread("worker", worker), made.stack(WAITER)
        made.span("jdk.JavaMonitorEnter", start, end, *origin, lock, holder, 0x4040)
    for number in range(100):
        origin, start = (made.thread("worker", 101), made.stack(WAITER)), 5 + number / 50
        made.span("jdk.JavaMonitorEnter", start, start + 0.01, *origin, lock, 0, 0x4040)
    return made.event("nfr.LockHeld", 3, holder, made.stack(HOLDER), lock, 0x4040, 4 * 10**9)


def slow_disk() -> MadeUp:
    """A hundred syncs of 20 ms and one of a second, two reads, and a slow peer."""
    made = MadeUp().setting("jdk.FileForce", "threshold", "10 ms")
    origin = made.thread("main", 100), made.stack(SYNC)
    for number in range(100):
        made.span("jdk.FileForce", number / 20, number / 20 + 0.02, *origin, "/data/wal", 0)
    made.span("jdk.FileForce", 6, 7, *origin, "/data/wal", 0).span(
        "jdk.FileForce", 7, 7.1, *origin, "/data", 1
    )
    for start in (8, 8.5):
        made.span("jdk.FileRead", start, start + 0.25, *origin, "/data/wal", 4096)
    return made.span("jdk.SocketRead", 9, 9.2, *origin, "", "::1", 5432, 10)
