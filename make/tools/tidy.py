"""Runs clang-tidy on all C and C++ code: tidy.py JOBS BUILD_DIRECTORY...

No build may be configured with --no-unity: reading the headers is most of the work, and is then done
once a bundle.
"""

import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from make.compile_units import ROOT, Unit, plan


def check(unit: Unit) -> bool:
    with tempfile.NamedTemporaryFile("w", suffix=unit.sources[0].suffix) as joined:
        joined.writelines(f'#include "{source}"\n' for source in unit.sources)
        joined.flush()
        file = joined.name if len(unit.sources) > 1 else str(unit.sources[0])
        command = [
            "clang-tidy",
            "--quiet",
            f"--config-file={ROOT / '.clang-tidy'}",
            file,
            "--",
            *unit.options,
        ]
        result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode != 0:
        print(result.stdout or result.stderr, flush=True)
    return result.returncode == 0


def main(jobs: str, *builds: str) -> int:
    runs, unchecked = plan([Path(build) for build in builds])
    runs.sort(key=lambda unit: len(unit.sources), reverse=True)
    with ThreadPoolExecutor(int(jobs)) as pool:
        passed = all(list(pool.map(check, runs)))
    for reason, files in unchecked.items():
        if directories := sorted({str(file.parent.relative_to(ROOT)) for file in files}):
            print(f"Not checked, since {reason}: {' '.join(directories)}")
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
