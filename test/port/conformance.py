"""The suite that every port runs unchanged. Each capability is passed, not implemented or failed."""

import re
import subprocess
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from itertools import dropwhile

import cpuinfo_captures
import program_database
from make.configuration import ROOT
from make.platforms import Platform
from port_under_test import (
    TIMEOUT_SECONDS,
    FailedError,
    LackingError,
    NotRunError,
    Port,
    Sample,
    expect,
    last_words,
)

PASSED, NOT_IMPLEMENTED, FAILED, NOT_RUN = "passed", "not implemented", "failed", "not run"
# `nfr doctor` tries these within its own process.
_BY_DOCTOR = ("cpu-information", "cpu-performance", "machine", "top-frame", "unwinding", "crash-protection")
_SOURCES = ("agent", "kernel", "suspend")
CAPABILITIES = (
    "recording",
    *_BY_DOCTOR,
    *_SOURCES,
    "wild-stack",
    "signal-frames",
    "wall",
    "events",
    "crash",
    "commands",
)

_CHAIN = ("worker", "outer", "middle", "inner", "leaf")
_FEWEST_SAMPLES = 100


@dataclass(frozen=True)
class Outcome:
    verdict: str
    detail: str = ""


def _has_right_chain(sample: Sample) -> bool:
    """Frames of the chain must be a start of it, in order, and called from nothing but its first."""
    if "worker" not in sample.functions:
        return not sample.truncated and not set(sample.functions) & set(_CHAIN)
    below = sample.functions[sample.functions.index("worker") :]
    known = tuple(name for name in below if name in _CHAIN)
    return known == below[: len(known)] == _CHAIN[: len(known)]


def judge_chain(samples: list[Sample]) -> str:
    # In an emulator the loader takes several samples' time, and its truncated stacks are no wrong chains.
    samples = list(dropwhile(lambda sample: not set(sample.functions) & {"main", *_CHAIN}, samples))
    samples = [sample for sample in samples if "[system time]" not in sample.functions]
    expect(len(samples) >= _FEWEST_SAMPLES, f"only {len(samples)} samples")
    wrong = Counter(";".join(sample.functions) for sample in samples if not _has_right_chain(sample))
    right = 1 - wrong.total() / len(samples)
    expect(right >= 0.99, f"{right:.1%} of the chains are right; wrong are {wrong.most_common(3)}")
    in_leaf = sum("leaf" in sample.functions for sample in samples) / len(samples)
    expect(in_leaf > 0.2, f"only {in_leaf:.0%} of the samples are in the leaf")
    whole = sum(not sample.truncated for sample in samples) / len(samples)
    return f"of {len(samples)} samples {right:.1%} have the right chain, {whole:.1%} reach the root"


def judge_waits(samples: list[Sample]) -> str:
    stacks = [sample.functions for sample in samples]
    expect(any("waiting" in stack and "main" in stack for stack in stacks), f"the waits are {stacks[:3]}")
    return "a waiting thread has its stack"


def judge_signals(samples: list[Sample]) -> str:
    handled = [sample for sample in samples if "in_handler" in sample.functions]
    for handler in ("plain_handler", "informed_handler"):
        stacks = Counter(sample.functions for sample in handled if handler in sample.functions)
        expect(stacks.total() >= _FEWEST_SAMPLES / 4, f"only {stacks.total()} samples are in {handler}")
        # A leaf has its caller in a register, which only the signal's frame holds.
        right = sum(count for stack, count in stacks.items() if "main;outer;leaf;" in ";".join(stack))
        wrong = sum(count for stack, count in stacks.items() if "main;outer;" not in ";".join(stack))
        expect(
            right > stacks.total() / 2 and wrong <= stacks.total() / 10,
            f"the stacks of {handler} are {stacks.most_common(3)}",
        )
    whole = sum(not sample.truncated for sample in handled) / len(handled)
    expect(whole >= 0.99, f"only {whole:.1%} of the handlers' stacks reach the root")
    return f"of {len(handled)} samples in handlers {whole:.1%} reach the root"


class Suite:
    def __init__(self, port: Port, platform: Platform) -> None:
        self._port = port
        self._target = platform.target
        self._not_run = platform.not_run
        self._finds_events = any(
            (ROOT / "src" / directory / "event_memory_finder.cpp").exists()
            for directory in platform.port_directories(ROOT)
        )
        self._doctor = port.run(port.nfr("doctor"), check=False)

    def run(self) -> dict[str, Outcome]:
        checks: dict[str, Callable[[str], str]] = {
            "recording": self._recording,
            **dict.fromkeys(_BY_DOCTOR, self._by_doctor),
            "cpu-information": self._cpu_information,
            **dict.fromkeys(_SOURCES, self._source),
            "wild-stack": self._wild_stack,
            "signal-frames": self._signal_frames,
            "wall": self._wall,
            "events": self._events,
            "crash": self._crash,
            "commands": self._commands,
        }
        return {name: self._outcome(checks[name], name) for name in CAPABILITIES}

    @staticmethod
    def _outcome(check: Callable[[str], str], name: str) -> Outcome:
        try:
            return Outcome(PASSED, check(name))
        except LackingError:
            return Outcome(NOT_IMPLEMENTED)
        except NotRunError as reason:
            return Outcome(NOT_RUN, str(reason))
        except (FailedError, subprocess.TimeoutExpired) as failure:
            return Outcome(FAILED, str(failure))

    def _row(self, name: str) -> tuple[str, str]:
        output, messages = self._doctor
        row = re.search(rf"^{name} +(not implemented|\w+) *(.*)", output, re.MULTILINE)
        if row is None:
            raise FailedError(f"nfr doctor says nothing of it: {last_words(messages)}")
        if row[1] in (NOT_IMPLEMENTED, "lacking"):
            raise LackingError
        return row[1], row[2].strip()

    def _by_doctor(self, name: str) -> str:
        verdict, detail = self._row(name)
        expect(verdict == PASSED, detail)
        return detail

    def _cpu_information(self, name: str) -> str:
        return "; ".join([self._by_doctor(name), *cpuinfo_captures.check(self._port, self._target)])

    def _require(self, source: str, capability: str) -> None:
        works, reason = self._row(source)
        if capability in self._not_run or works == "no":
            raise NotRunError(self._not_run.get(capability, reason))

    def _sampling_source(self) -> str:
        for source in ("agent", "suspend"):
            try:
                self._require(source, source)
            except LackingError:
                continue
            return source
        raise LackingError

    def _recording(self, _: str) -> str:
        """Even the stubs write a file. It must mean the same on a machine of any byte order."""
        port = self._port
        output, _ = port.run(port.nfr("record", "-o", "any.jfr", "--", port.launchable("chain"), 0.1))
        expect(output.startswith("ready "), f"the program printed {output!r}")
        (program,) = port.events("any.jfr", "jdk.JVMInformation")
        expect("chain" in program["javaArguments"], f"the JDK reads the command {program['javaArguments']!r}")
        expect(port.events("any.jfr", "jdk.Shutdown"), "the JDK finds no end of the program")
        if port.native_nfr is None:
            return "the JDK reads it" if port.jdk else "nfr reads it; no JDK is here to try"
        port.run(
            [str(port.native_nfr), "record", "-i", "1ms", "-o", "native.jfr", "--", *self._native_work()]
        )
        for file in ("any.jfr", "native.jfr"):
            for command in ("summary", "export"):
                theirs, ours = (
                    port.run(x)[0] for x in (port.nfr(command, file), [str(port.native_nfr), command, file])
                )
                expect(theirs == ours, f"`nfr {command}` of {file} differs from this machine's")
        return "the JDK reads it, and it and this machine's nfr read each other's files alike"

    @staticmethod
    def _native_work() -> list[str]:
        return ["sh", "-c", "i=0; while [ $i -lt 50000 ]; do i=$((i + 1)); done"]

    def _source(self, source: str) -> str:
        self._require(source, source)
        port = self._port
        options = ["--source", source, "-i", "2ms"]
        port.run(port.nfr("record", *options, "-o", "launched.jfr", "--", port.launchable("chain"), 1.3))
        launched = judge_chain(port.samples("launched.jfr"))
        if source == "agent":
            return launched + self._annotate() + self._name_afterwards()
        with port.started([*port.program("chain"), "30"]) as target:
            port.run(
                port.nfr("record", *options, "-o", "attached.jfr", "-d", "2500ms", "-p", self._id_of(target))
            )
            expect(target.poll() is None, f"the process has ended with {target.returncode}")
        shown = f"launched, {launched}; attached, {judge_chain(port.samples('attached.jfr'))}"
        return f"{shown}; {program_database.check(port)}" if self._target.os == "windows" else shown

    def _name_afterwards(self) -> str:
        """This machine's nfr must read the debug data of the port's CPU."""
        port = self._port
        if port.native_nfr is None:
            return ""
        whole, stripped = port.build / "test/port/chain", port.build / "test/port/stripped_chain"
        port.run(["llvm-objcopy", "--strip-all", str(whole), str(stripped)])
        port.run(port.nfr("record", "-i", "2ms", "-o", "bare.jfr", "--", port.launchable(stripped.name), 0.5))
        stripped.unlink()
        port.run(
            [str(port.native_nfr), "symbolize", "--debug-dir", str(whole), "-o", "named.jfr", "bare.jfr"]
        )
        judge_chain([sample for sample in port.samples("named.jfr") if "worker" in sample.functions])
        frames = (
            event["stackTrace"]["frames"][0] for event in port.events("named.jfr", "jdk.ExecutionSample")
        )
        expect(
            any(frame["method"]["name"] == "leaf" and frame["lineNumber"] > 0 for frame in frames),
            "the leaf has no line",
        )
        return "; this machine names a stripped copy afterwards"

    @staticmethod
    def _id_of(program: "subprocess.Popen[str]") -> int:
        """The id by which the port knows it, which under wine is not this machine's."""
        assert program.stdout is not None
        words = program.stdout.readline().split()
        expect(len(words) == 2 and words[0] == "ready", "the program has not started")
        return int(words[1])

    def _wild_stack(self, _: str) -> str:
        port = self._port
        options = ["--source", self._sampling_source(), "-i", "2ms", "-o", "wild.jfr"]
        output, _ = port.run(port.nfr("record", *options, "--", port.launchable("wild_stack")))
        expect(output.strip() == "ok", f"the program printed {output!r}")
        samples = port.samples("wild.jfr")
        for function in ("below_hole", "without_stack"):
            cut = sum(function in sample.functions and sample.truncated for sample in samples)
            expect(cut > 0, f"no truncated sample stands for the time in {function}")
        later = [sample for sample in samples if "afterwards" in sample.functions]
        expect(later and all("victim" in sample.functions for sample in later), "sampling does not go on")
        return (
            f"{sum(sample.truncated for sample in samples)} samples are counted as truncated, and it goes on"
        )

    def _signal_frames(self, capability: str) -> str:
        self._require("agent", capability)
        port = self._port
        port.run(
            port.nfr("record", "-i", "2ms", "-o", "signalled.jfr", "--", port.launchable("signalled"), 0.5)
        )
        return judge_signals(port.samples("signalled.jfr"))

    def _events(self, capability: str) -> str:
        self._require("agent", capability)
        if not self._finds_events:
            raise LackingError
        port = self._port
        options = ["--set", "port.Step#stackTrace=true", "-o", "events.jfr"]
        port.run(port.nfr("record", *options, "--", port.launchable("eventful"), "events"))
        return self._judge_events()

    def _judge_events(self) -> str:
        port = self._port
        values = [(event["text"], event["number"]) for event in port.events("events.jfr", "port.Step")]
        expect(sorted(values) == [("text", number) for number in range(10)], f"the events are {values}")
        for sample in port.samples("events.jfr", "port.Step"):
            is_right = "main;serve;handle" in ";".join(sample.functions) and not sample.truncated
            expect(is_right, f"an event has the stack {sample}")
        return "ten events have their values and their whole stacks"

    def _crash(self, capability: str) -> str:
        self._require("agent", capability)
        port = self._port
        port.run(
            port.nfr("record", "-o", "crash.jfr", "--", port.launchable("eventful"), "crash"), check=False
        )
        crashes = port.samples("crash.jfr", "nfr.Crash")
        ends = [(crash.functions[-4:], crash.truncated) for crash in crashes]
        expect(ends == [(("main", "serve", "handle", "fault"), False)], f"the crashes are {crashes}")
        return "a fault in a leaf has its whole stack"

    def _annotate(self) -> str:
        port = self._port
        listing, messages = port.run(port.nfr("annotate", "launched.jfr", "leaf"), check=False)
        if "capstone" in messages:
            return ""
        sampled = re.findall(r"^ +[\d,]+ +[\d.]+% +\w+  (.)", listing, re.MULTILINE)
        expect(
            sampled and all(map(str.isalpha, sampled)),
            f"nfr annotate gives {last_words(listing + messages)!r}",
        )
        return "; nfr annotate lists the leaf"

    def _wall(self, capability: str) -> str:
        self._require("proc", capability)
        port = self._port
        with port.started([*port.program("chain"), "0"]) as target:
            options = ["--source", "proc", "--wall", "-d", "1s", "-o", "wall.jfr"]
            port.run(port.nfr("record", *options, "-p", self._id_of(target)))
        return judge_waits(port.samples("wall.jfr", "nfr.WallClockSample"))

    def _commands(self, _: str) -> str:
        port = self._port
        self._sampling_source()
        flag = "-XX:StartFlightRecording:name=kept,method-profiling=max"
        with port.started(port.nfr(flag, port.launchable("chain"), 1)) as recorder:
            process = self._id_of(recorder)
            for _attempt in range(50):
                listing, messages = port.run(port.nfr("cmd", process, "JFR.check"), check=False)
                if "not implemented" in messages:
                    raise LackingError
                if "name=kept" in listing:
                    break
            expect("name=kept" in listing, f"JFR.check: {last_words(messages)}")
            port.run(port.nfr("cmd", process, "JFR.start", "name=second"))
            port.run(port.nfr("cmd", process, "JFR.stop", "name=kept", "filename=dump.jfr"))
            _, messages = recorder.communicate(timeout=TIMEOUT_SECONDS)
            expect(recorder.returncode == 0, f"status {recorder.returncode}: {last_words(messages)}")
        names = {event["name"] for event in port.events("dump.jfr", "jdk.ActiveRecording")}
        expect(names == {"kept", "second"}, f"the dump names the recordings {names}")
        return "JFR.check, JFR.start and JFR.stop" + self._start_without_recorder()

    def _start_without_recorder(self) -> str:
        try:
            self._require("suspend", "suspend")
        except (LackingError, NotRunError):
            return ""
        port = self._port
        with port.started([*port.program("chain"), "30"]) as target:
            process = self._id_of(target)
            start = port.nfr("cmd", process, "JFR.start", "name=late", "source=suspend")
            status, text = port.run_detaching([*start, "maxage=never"])
            expect(status != 0 and "maxage" in text, f"a wrong JFR.start gives {status}: {last_words(text)}")
            status, text = port.run_detaching([*start, "method-profiling=max"])
            expect(status == 0 and "Started" in text, f"JFR.start gives {status}: {last_words(text)}")
            time.sleep(1)
            port.run(port.nfr("cmd", process, "JFR.stop", "name=late", "filename=late.jfr"))
            expect(target.poll() is None, f"the process has ended with {target.returncode}")
        samples = port.samples("late.jfr")
        expect(any("worker" in sample.functions for sample in samples), f"its samples are {samples[:3]}")
        return "; JFR.start attaches to a process without a recorder"
