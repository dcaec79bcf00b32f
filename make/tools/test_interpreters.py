"""Runs the tests of interpreters on every version of Python and Ruby, with 100,000 samples."""

import os
import sys
from pathlib import Path

from make.conda_tools import install_interpreters

if __name__ == "__main__":
    programs = [
        "/usr/bin/python3",
        "/usr/bin/ruby",
        *map(str, install_interpreters(Path(sys.argv[1]).resolve())),
    ]
    os.environ.update(NFR_INTERPRETERS=" ".join(programs), NFR_PAIR_SAMPLES="100000")
    os.execvp("make", ["make", "system-test", "TESTS=test/system/test_interpreters.py"])
