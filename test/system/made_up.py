"""Recordings with threads, times and circumstances that no real program could be relied on to give."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from small_chunks import encode, metadata, record, with_header

_LONG, _STRING, _TIMESTAMP, _TIMESPAN, _GROUP, _THREAD, _CLASS, _METHOD, _FRAME, _STACK = range(2, 12)
_LOADER, _PACKAGE, _FRAME_TYPE = range(12, 15)
_POOLED = {"constantPool": "true"}
_TIME = ("startTime", _LONG, {"annotation": {"class": _TIMESTAMP, "value": "TICKS"}})
_DURATION = ("duration", _LONG, {"annotation": {"class": _TIMESPAN, "value": "TICKS"}})


def _fields(**types: int) -> list[tuple[str, int, dict[str, str]]]:
    return [(name, of, _POOLED if of >= _THREAD else {}) for name, of in types.items()]


_VALUES = {
    _LONG: ("long", []),
    _STRING: ("java.lang.String", []),
    _TIMESTAMP: ("jdk.jfr.Timestamp", _fields(value=_STRING)),
    _TIMESPAN: ("jdk.jfr.Timespan", _fields(value=_STRING)),
    _GROUP: ("jdk.types.ThreadGroup", _fields(name=_STRING)),
    _THREAD: ("java.lang.Thread", _fields(osName=_STRING, osThreadId=_LONG, group=_GROUP, osProcessId=_LONG)),
    _LOADER: ("jdk.types.ClassLoader", _fields(name=_STRING)),
    _PACKAGE: ("jdk.types.Package", _fields(name=_STRING)),
    _CLASS: ("java.lang.Class", _fields(name=_STRING, package=_PACKAGE, classLoader=_LOADER)),
    _METHOD: ("jdk.types.Method", _fields(type=_CLASS, name=_STRING, hidden=_LONG)),
    _FRAME_TYPE: ("jdk.types.FrameType", _fields(description=_STRING)),
    _FRAME: (
        "jdk.types.StackFrame",
        _fields(method=_METHOD, lineNumber=_LONG, bytecodeIndex=_LONG, type=_FRAME_TYPE),
    ),
    _STACK: ("jdk.types.StackTrace", [("frames", _FRAME, {"dimension": "1"})]),
}
_ORIGIN = _fields(eventThread=_THREAD, stackTrace=_STACK)
_EVENTS = {
    "jdk.ExecutionSample": _fields(sampledThread=_THREAD, stackTrace=_STACK),
    "jdk.ActiveSetting": _fields(id=_LONG, name=_STRING, value=_STRING),
    "nfr.UnsampledCPU": _fields(cpuTime=_LONG),
    "jdk.JVMInformation": _fields(javaArguments=_STRING, jvmStartTime=_LONG, pid=_LONG),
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
    "nfr.WallClockSample": [_DURATION, *_ORIGIN, *_fields(state=_STRING)],
    "profiler.WallClockSample": [*_ORIGIN, *_fields(samples=_LONG)],
    "jdk.ObjectAllocationSample": [*_ORIGIN, *_fields(objectClass=_CLASS, weight=_LONG)],
    "nfr.HeapSummary": _fields(
        eventThread=_THREAD, program=_STRING, tracked=_LONG, sampleBytes=_LONG, end=_STRING, problem=_STRING
    ),
    "nfr.LiveHeap": [
        *_ORIGIN,
        *_fields(bytes=_LONG, blocks=_LONG, samples=_LONG, oldest=_LONG, youngest=_LONG),
    ],
    "jdk.JavaMonitorEnter": [
        _DURATION,
        *_ORIGIN,
        *_fields(monitorClass=_CLASS, previousOwner=_THREAD, address=_LONG),
    ],
    "nfr.LockHeld": [*_ORIGIN, *_fields(monitorClass=_CLASS, address=_LONG, waited=_LONG)],
    "jdk.ThreadPark": [_DURATION, *_ORIGIN],
    "jdk.FileRead": [_DURATION, *_ORIGIN, *_fields(path=_STRING, bytesRead=_LONG)],
    "jdk.FileForce": [_DURATION, *_ORIGIN, *_fields(path=_STRING, metaData=_LONG)],
    "jdk.SocketRead": [
        _DURATION,
        *_ORIGIN,
        *_fields(host=_STRING, address=_STRING, port=_LONG, bytesRead=_LONG),
    ],
}
_IDS = {name: number for number, name in enumerate(_EVENTS, 20)}


class Frame(NamedTuple):
    """For an interpreted function, the module is its source file."""

    name: str
    module: str = "app"
    file: str = ""
    line: int = 0
    language: str = ""
    is_hidden: bool = False


class MadeUp:
    """One chunk that passes for nfr's. A frame may be `name` or `module|name`. Times are in seconds."""

    def __init__(
        self, seconds: float = 10, interval: str = "10 ms", is_own: bool = True, start: int = 0
    ) -> None:
        self._seconds, self._start = seconds, start
        self._keys: dict[tuple[object, ...], int] = {}
        self._frames: dict[str | Frame, bytes] = {}
        types = _VALUES | {_IDS[name]: (name, [_TIME, *fields]) for name, fields in _EVENTS.items()}
        if not is_own:
            del types[_IDS["nfr.UnsampledCPU"]]
        self._records = [metadata(types, _IDS.values())]
        self.setting("jdk.ExecutionSample", "period", interval)

    def _constant(self, of: int, *values: object) -> int:
        if (of, *values) not in self._keys:
            key = self._keys[of, *values] = len(self._keys) + 1
            self._records.append(record(1, 0, 0, 0, 0, 1, of, 1, key, *values))
        return self._keys[of, *values]

    def thread(self, name: str, number: int, process: str = "app", pid: int = 100) -> int:
        return self._constant(_THREAD, name, number, f"{process} (pid {pid})", pid)

    def named_class(self, name: str, file: str = "", loader: str = "") -> int:
        return self._constant(_CLASS, name, self._constant(_PACKAGE, file), self._constant(_LOADER, loader))

    def _frame(self, frame: str | Frame) -> tuple[int, ...]:
        if isinstance(frame, str):
            module, _, name = frame.rpartition("|")
            frame = Frame(name, module or "app")
        owner = self.named_class(frame.module, frame.file, frame.language)
        kind = "Interpreted" if frame.language else "JIT compiled" if frame.module == "jit" else "Native"
        method = self._constant(_METHOD, owner, frame.name, int(frame.is_hidden))
        return method, frame.line, 0, self._constant(_FRAME_TYPE, kind)

    def stack(self, frames: Sequence[str | Frame]) -> int:
        """Root first."""
        for frame in reversed(frames):
            if frame not in self._frames:
                self._frames[frame] = encode(*self._frame(frame))
        return self._constant(_STACK, len(frames), b"".join(map(self._frames.__getitem__, reversed(frames))))

    def setting(self, event: str, name: str, value: str) -> "MadeUp":
        return self.event("jdk.ActiveSetting", 0, _IDS[event], name, value)

    def event(self, name: str, time: float, *values: object) -> "MadeUp":
        self._records.append(record(_IDS[name], round(time * 1e9), *values))
        return self

    def span(self, name: str, start: float, end: float, *values: object) -> "MadeUp":
        return self.event(name, start, round(end * 1e9) - round(start * 1e9), *values)

    def samples(
        self, frames: Sequence[str | Frame], count: int, thread: int = 0, start: float = 0, end: float = 0
    ) -> "MadeUp":
        """Spread evenly, by default over all of the recording."""
        thread, stack = thread or self.thread("main", 100), self.stack(frames)
        for number in range(count):
            time = start + ((end or self._seconds) - start) * (number + 0.5) / count
            self.event("jdk.ExecutionSample", time, thread, stack)
        return self

    def wall(
        self, frames: Sequence[str | Frame], thread: int, start: float, end: float, state: str = "sleeping"
    ) -> "MadeUp":
        self.setting("nfr.WallClockSample", "period", "20 ms")
        return self.span("nfr.WallClockSample", start, end, thread, self.stack(frames), state)

    def heap(
        self,
        time: float,
        rows: Sequence[tuple[Sequence[str | Frame], int, float, float]],
        pid: int = 100,
        end: str = "",
        problem: str = "",
    ) -> "MadeUp":
        """A row is a stack, its megabytes in blocks of 1 kB, and the ages of its youngest and oldest."""
        thread = self.thread("main", pid, pid=pid)
        self.event("nfr.HeapSummary", time, thread, "app", round(time * 1e9), 1 << 19, end, problem)
        for frames, megabytes, youngest, oldest in rows:
            amounts = (
                megabytes << 20,
                megabytes << 10,
                2 * megabytes,
                round(oldest * 1e9),
                round(youngest * 1e9),
            )
            self.event("nfr.LiveHeap", time, thread, self.stack(frames), *amounts)
        return self

    def write(self, file: Path) -> Path:
        file.write_bytes(
            with_header(b"".join(self._records), round(self._seconds * 1e9), self._start * 10**9)
        )
        return file
