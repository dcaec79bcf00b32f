"""The JDK's `jfr` tool, the independent reader of recordings."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

# Most runs are over before the optimising compiler or a parallel collector could pay off.
_QUICK_START = ["-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC"]
# Otherwise the locale decides, and a name outside ASCII may come out as question marks.
_UTF8 = ["-J-Dfile.encoding=UTF-8", "-J-Dstdout.encoding=UTF-8"]


@dataclass(frozen=True)
class Jdk:
    version: int
    home: Path

    def jfr(self, *arguments: object) -> str:
        """The standard output of a `jfr` command, which must succeed."""
        command = [str(self.home / "bin" / "jfr"), *_QUICK_START, *_UTF8, *map(str, arguments)]
        result = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace", timeout=120)
        assert result.returncode == 0, f"{' '.join(command)}\n{result.stdout[-2000:]}{result.stderr}"
        return result.stdout

    def events(self, file: Path, *types: str, stack_depth: int = 2048) -> list[dict[str, Any]]:
        """The events of these types, or of all, each as {"type", "values"}."""
        selection = ["--events", ",".join(types)] if types else []
        text = self.jfr("print", "--json", "--stack-depth", stack_depth, *selection, file)
        return json.loads(text)["recording"]["events"]
