"""Recordings with threads, times and circumstances that no real program could be relied on to give."""

from collections.abc import Sequence
from pathlib import Path

from small_chunks import metadata, record, with_header

_LONG, _STRING, _TIMESTAMP, _TIMESPAN, _GROUP, _THREAD, _CLASS, _METHOD, _FRAME, _STACK = range(2, 12)
_POOLED = {"constantPool": "true"}
_TIME = ("startTime", _LONG, {"annotation": {"class": _TIMESTAMP, "value": "TICKS"}})
_DURATION = ("duration", _LONG, {"annotation": {"class": _TIMESPAN, "value": "TICKS"}})


def _fields(**types: int) -> list[tuple[str, int, dict[str, str]]]:
    return [(name, of, _POOLED if of in (_THREAD, _STACK) else {}) for name, of in types.items()]


_VALUES = {
    _LONG: ("long", []),
    _STRING: ("java.lang.String", []),
    _TIMESTAMP: ("jdk.jfr.Timestamp", _fields(value=_STRING)),
    _TIMESPAN: ("jdk.jfr.Timespan", _fields(value=_STRING)),
    _GROUP: ("jdk.types.ThreadGroup", _fields(name=_STRING)),
    _THREAD: ("java.lang.Thread", _fields(osName=_STRING, osThreadId=_LONG, group=_GROUP, osProcessId=_LONG)),
    _CLASS: ("java.lang.Class", _fields(name=_STRING)),
    _METHOD: ("jdk.types.Method", _fields(type=_CLASS, name=_STRING)),
    _FRAME: ("jdk.types.StackFrame", [("method", _METHOD, _POOLED)]),
    _STACK: ("jdk.types.StackTrace", [("frames", _FRAME, {"dimension": "1"})]),
}
_EVENTS = {
    "jdk.ExecutionSample": _fields(sampledThread=_THREAD, stackTrace=_STACK),
    "jdk.ActiveSetting": _fields(id=_LONG, name=_STRING, value=_STRING),
    "nfr.UnsampledCPU": _fields(cpuTime=_LONG),
    "jdk.JVMInformation": _fields(javaArguments=_STRING),
    "jdk.ThreadStart": _fields(thread=_THREAD),
    "jdk.ThreadEnd": _fields(thread=_THREAD),
    "jdk.ProcessStart": _fields(pid=_LONG, parentPid=_LONG),
    "jdk.NativeLibrary": _fields(name=_STRING, buildId=_STRING),
    "jdk.ResidentSetSize": _fields(size=_LONG),
    "jdk.ContainerCPUThrottling": _fields(
        cpuElapsedSlices=_LONG, cpuThrottledSlices=_LONG, cpuThrottledTime=_LONG
    ),
    "nfr.Crash": _fields(eventThread=_THREAD, stackTrace=_STACK, signal=_STRING),
    "http.Request": [_DURATION, *_fields(eventThread=_THREAD, path=_STRING, status=_LONG)],
    "http.Handler": [_DURATION, *_fields(eventThread=_THREAD, name=_STRING)],
    "query_start": _fields(eventThread=_THREAD, id=_LONG, table=_STRING),
    "query_done": _fields(eventThread=_THREAD, id=_LONG),
    "nfr.WallClockSample": [_DURATION, *_fields(eventThread=_THREAD, stackTrace=_STACK)],
}
_IDS = {name: number for number, name in enumerate(_EVENTS, 20)}


class MadeUp:
    """One chunk that passes for nfr's. A frame is `function` or `module|function`. Times are in seconds."""

    def __init__(self, seconds: float = 10, interval: str = "10 ms") -> None:
        self._seconds = seconds
        self._keys: dict[tuple[object, ...], int] = {}
        types = _VALUES | {_IDS[name]: (name, [_TIME, *fields]) for name, fields in _EVENTS.items()}
        self._records = [metadata(types, _IDS.values())]
        self.event("jdk.ActiveSetting", 0, _IDS["jdk.ExecutionSample"], "period", interval)

    def _constant(self, of: int, *values: object) -> int:
        if (of, *values) not in self._keys:
            key = self._keys[of, *values] = len(self._keys) + 1
            self._records.append(record(1, 0, 0, 0, 0, 1, of, 1, key, *values))
        return self._keys[of, *values]

    def thread(self, name: str, number: int, process: str = "app", pid: int = 100) -> int:
        return self._constant(_THREAD, name, number, f"{process} (pid {pid})", pid)

    def stack(self, frames: Sequence[str]) -> int:
        """Root first."""
        parts = [frame.rpartition("|") for frame in reversed(frames)]
        methods = [self._constant(_METHOD, module or "app", name) for module, _, name in parts]
        return self._constant(_STACK, len(methods), *methods)

    def event(self, name: str, time: float, *values: object) -> "MadeUp":
        self._records.append(record(_IDS[name], round(time * 1e9), *values))
        return self

    def span(self, name: str, start: float, end: float, *values: object) -> "MadeUp":
        return self.event(name, start, round(end * 1e9) - round(start * 1e9), *values)

    def samples(
        self, frames: Sequence[str], count: int, thread: int = 0, start: float = 0, end: float = 0
    ) -> "MadeUp":
        """Spread evenly, by default over all of the recording."""
        thread, stack = thread or self.thread("main", 100), self.stack(frames)
        for number in range(count):
            time = start + ((end or self._seconds) - start) * (number + 0.5) / count
            self.event("jdk.ExecutionSample", time, thread, stack)
        return self

    def write(self, file: Path) -> Path:
        file.write_bytes(with_header(b"".join(self._records), round(self._seconds * 1e9)))
        return file
