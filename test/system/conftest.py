"""The fixtures of the system tests, which run the build that $NFR_BUILD names."""

import os
import shutil
import signal
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pytest

from browser import Browser, find_chromium, started_browser
from jdk_tool import Jdk
from make.conda_tools import find_jdk
from own_cgroup import Cgroup, NoCgroupError, own_cgroup
from runners import Nfr, UnprivilegedNfr
from stolen_time import SampleBounds


@pytest.fixture(scope="session", autouse=True)
def _default_signals() -> None:
    """A background job, or nohup, ignores these, and every program that a test starts would inherit that."""
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


@pytest.fixture(scope="session")
def build() -> Path:
    directory = os.environ.get("NFR_BUILD")
    if not directory or not Path(directory).is_dir():
        pytest.fail("NFR_BUILD must name a build directory; `make test` sets it", pytrace=False)
    return Path(directory).resolve()


@pytest.fixture(scope="session")
def nfr(build: Path) -> Iterator[Nfr]:
    runner = Nfr(build / "bin" / "nfr")
    yield runner
    runner.end_background_processes()


@pytest.fixture
def unprivileged(build: Path) -> Iterator[UnprivilegedNfr]:
    # Not under tmp_path, which only its owner may enter.
    home = Path(tempfile.mkdtemp(prefix="nfr-test-"))
    runner = UnprivilegedNfr(build, home)
    yield runner
    runner.end_background_processes()
    shutil.rmtree(home)


@pytest.fixture
def cgroup() -> Iterator[Cgroup]:
    try:
        with own_cgroup() as group:
            yield group
    except NoCgroupError as error:
        pytest.skip(str(error))


@pytest.fixture
def about() -> SampleBounds:
    return SampleBounds()


@pytest.fixture(scope="module")
def _chromium() -> Iterator[Browser]:
    program = find_chromium()
    if program is None:
        pytest.skip("no Chromium: run ./configure --install-packages=test")
    with started_browser(program) as started:
        yield started


@pytest.fixture
def browser(_chromium: Browser) -> Iterator[Browser]:
    """No page may log, throw or ask for anything."""
    _chromium.problems.clear()
    yield _chromium
    _chromium.evaluate("0")
    assert _chromium.problems == []


def _jdk(version: int) -> Jdk:
    home = find_jdk(version)
    if home is None:
        pytest.skip(f"no JDK {version}: run ./configure --install-packages=test, or set NFR_JDK{version}=DIR")
    return Jdk(version, home)


@pytest.fixture(scope="session")
def jdk17() -> Jdk:
    return _jdk(17)


@pytest.fixture(scope="session")
def jdk25() -> Jdk:
    return _jdk(25)


@pytest.fixture(scope="session", params=[17, 25], ids="jdk{}".format)
def jdk(request: pytest.FixtureRequest) -> Jdk:
    return _jdk(request.param)
