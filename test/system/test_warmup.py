"""Warm-up by replay."""

import http.client
import os
import random
import re
import stat
from collections import Counter
from urllib.parse import urlsplit

import pytest

from made_up import MadeUp
from recorded import program, read_line, record
from runners import wait_until


class Run:
    def __init__(
        self, nfr, build, file, *kinds, application="test", capture=1, budget=60_000, handler=0, **options
    ):
        result = nfr.run(
            program(build, "warm"), file, application, capture, budget, handler, *kinds, **options
        )
        assert result.returncode == 0, result.stderr
        self.text = result.stdout
        self.replayed = re.findall(r"^replayed (\S+) (\d+) (\d+)$", self.text, re.MULTILINE)
        self.kinds = Counter(kind for kind, _, _ in self.replayed)


@pytest.fixture
def file(nfr, build, tmp_path):
    first = Run(nfr, build, tmp_path / "warm.jfr", "get", 5000, "put", 3)
    assert (first.replayed, "there is none yet" in first.text) == ([], True)
    return tmp_path / "warm.jfr"


def test_a_bounded_even_sample_of_each_kind_is_replayed(nfr, jdk, build, file):
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert len(jdk.events(file, "nfr.WarmupRequest")) == 23
    run = Run(nfr, build, file, handler=20)
    assert run.kinds == {"get": 20, "put": 3}
    assert max(int(number) for _, number, _ in run.replayed) > 1000
    assert len({thread for _, _, thread in run.replayed}) > 1
    assert run.text.splitlines()[-1].endswith("replayed 23 of 23 requests")


def test_replayed_requests_are_not_captured_and_a_short_run_loses_none(nfr, build, file):
    Run(nfr, build, file, "new", 1)
    assert Run(nfr, build, file).kinds == {"get": 20, "put": 3, "new": 1}


def test_the_budget_ends_it(nfr, build, file):
    assert len(Run(nfr, build, file, budget=200, handler=300).replayed) <= 3


def test_capture_is_opt_in_and_one_setting_turns_all_off(nfr, build, file):
    before = file.read_bytes()
    assert len(Run(nfr, build, file, "new", 5, capture=0).replayed) == 23
    assert (
        Run(nfr, build, file, "new", 5, env=os.environ | {"NFR_WARMUP": "off"}).text
        == "ready warm-up is off\n"
    )
    assert (file.read_bytes(), os.listdir(file.parent)) == (before, [file.name])


def test_payloads_are_in_no_ordinary_recording(nfr, build, tmp_path):
    recorded = record(
        nfr,
        tmp_path,
        "--",
        "sh",
        "-c",
        '"$0" warm.jfr test 1 1000 0 "se""cret" 5',
        program(build, "warm"),
        cwd=tmp_path,
    )
    assert b"4\0\xff" in (tmp_path / "warm.jfr").read_bytes()
    assert not re.search(b"4\0\xff|Warmup", recorded.file.read_bytes())


def test_a_damaged_file_gives_only_whole_requests(nfr, build, file):
    whole = file.read_bytes()
    kept = {(kind, number) for kind, number, _ in Run(nfr, build, file).replayed}
    generator = random.Random(1)
    for size in range(0, len(whole), len(whole) // 20):
        damaged = bytearray(whole)
        damaged[-generator.randrange(1, 600)] ^= 1
        for content in (whole[:size], damaged):
            file.write_bytes(content)
            assert {(kind, number) for kind, number, _ in Run(nfr, build, file).replayed} <= kept


def test_a_foreign_file_is_neither_replayed_nor_lost(nfr, build, file):
    assert "another application's" in Run(nfr, build, file, application="other").text
    file.chmod(0o666)
    assert "others may write to it" in Run(nfr, build, file).text
    file.chmod(0o600)
    recording = MadeUp().samples(["main"], 5).write(file).read_bytes()
    assert Run(nfr, build, file, "new", 2).replayed == []
    assert (file.with_suffix(".jfr.old").read_bytes(), Run(nfr, build, file).kinds) == (recording, {"new": 2})


def test_a_pipe_a_directory_or_a_missing_one_does_not_stop_a_start(nfr, build, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for path in (tmp_path / "pipe", tmp_path, tmp_path / "missing" / "warm.jfr"):
        assert "nothing to replay" in Run(nfr, build, path, "get", 2).text
    assert (tmp_path / "pipe").is_fifo()


def test_the_agent_and_the_library_do_not_need_each_other(nfr, build):
    dynamic = nfr.run("readelf", "--dynamic", build / "lib/libnfr_warmup.so").stdout
    assert not re.search(r"NEEDED.*(libnfr|capstone|unwind|libdw)", dynamic)
    exported = nfr.run("nm", "--dynamic", "--defined-only", build / "lib/libnfr_warmup.so").stdout
    assert all(line.split()[-1].startswith("nfr_warmup_") for line in exported.splitlines())


def test_the_example_is_healthy_only_once_its_cache_is_full(nfr, build, tmp_path):
    def get(target):
        connection = http.client.HTTPConnection(urlsplit(address).netloc, timeout=60)
        connection.request("GET", target)
        with connection.getresponse() as response:
            return response.status, response.read()

    file = tmp_path / "shop.jfr"
    targets = [f"/price?{product}" for product in range(60)]
    with nfr.started(program(build, "shop"), 0, file) as server:
        address = read_line(server.stdout).strip()
        assert get("/health")[0] == 200
        assert not any(b"cached" in get(target)[1] for target in targets)
        wait_until(lambda: file.exists() and b"/price?59" in file.read_bytes(), "the requests are saved")
    with nfr.started(program(build, "shop"), 0, file) as server:
        address = read_line(server.stdout).strip()
        assert get("/health")[0] == 503
        wait_until(lambda: get("/health")[0] == 200, "it is healthy")
        assert all(b"cached" in get(target)[1] for target in targets)
