"""The system tests that are marked `quiet`, because their bounds hold only on an idle machine."""

import os
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

from bench import Bench
from results import Table

_ROOT = Path(__file__).resolve().parents[2]


def measure(bench: Bench) -> Table:
    report = bench.scratch / "accuracy.xml"
    options = ["-m", "quiet", "-o", "junit_family=legacy", f"--junitxml={report}"]
    result = subprocess.run(
        [sys.executable, "-m", "pytest", *options],
        cwd=_ROOT,
        env=os.environ | {"NFR_BUILD": str(bench.build)},
        capture_output=True,
        text=True,
    )
    # 1 means that a test has failed.
    if result.returncode not in (0, 1) or not report.exists():
        raise RuntimeError(f"pytest ended with status {result.returncode}:\n{result.stdout}{result.stderr}")
    table = Table("Accuracy on an idle machine", ["test", "measured", "verdict"])
    for case in ElementTree.parse(report).iter("testcase"):
        figures = "; ".join(each.attrib["value"] for each in case.iter("property"))
        problems = [*case.iter("failure"), *case.iter("error")]
        for problem in problems:
            table.note(f"`{case.attrib['name']}`: {problem.attrib['message'].splitlines()[0][:200]}")
        skipped = case.find("skipped")
        verdict = table.judge(not problems) if skipped is None else table.skip(skipped.attrib["message"])
        table.add(f"`{case.attrib['name']}`", figures, verdict)
    return table
