"""What a release stored still opens, and a program that was written against it still runs.

Each folder of test/released is one release: its files, its answers about them, its headers and a client.
A later answer may have more keys, but none may be gone or changed.
"""

import json
import re
import shutil
from pathlib import Path

import pytest

from always_on import START, environment, library

RELEASES = sorted(path.parent for path in (Path(__file__).parents[1] / "released").glob("*/answers.json"))
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)


def saved(release, part):
    return json.loads((release / "answers.json").read_text())[part]


def without_new_keys(new, old):
    if isinstance(new, dict) and isinstance(old, dict):
        return {key: without_new_keys(new[key], old[key]) for key in new if key in old}
    if isinstance(new, list) and isinstance(old, list) and len(new) == len(old):
        return list(map(without_new_keys, new, old))
    return new


@pytest.mark.parametrize(
    ("release", "question"),
    [(release, question) for release in RELEASES for question in saved(release, "answers")],
    ids=lambda value: getattr(value, "name", value),
)
def test_an_answer_about_its_files_stays(release, question, nfr):
    old = saved(release, "answers")[question]
    result = nfr(*question.split(), cwd=release, env={"TZ": "UTC"})
    output = json.loads(result.stdout) if "--json" in question and result.stdout else result.stdout
    assert without_new_keys([result.returncode, output], old) == old


@each_release
def test_no_option_is_gone(release, nfr):
    for command, options in saved(release, "options").items():
        assert set(options) <= set(re.findall(r"(?<![\w-])--[a-z][a-z-]+", nfr("help", command).stdout)), (
            command
        )


@each_release
def test_its_client_records_and_replays(release, nfr, tmp_path):
    libraries = library(nfr).parent
    shutil.copyfile(release / "warm.jfr", tmp_path / "warm.jfr")
    (tmp_path / "warm.jfr").chmod(0o600)
    link = [libraries / "libnfr.so.1", libraries / "libnfr_warmup.so.1", f"-Wl,-rpath,{libraries}"]
    built = nfr.run("gcc", f"-I{release}/include", release / "client.c", *link, "-o", tmp_path / "client")
    assert built.returncode == 0, built.stderr
    result = nfr.run(
        "./client", f"{START}:filename=c.jfr", "warm.jfr", cwd=tmp_path, env=environment(tmp_path)
    )
    assert "replayed 80" in result.stdout, result.stderr
    assert re.search(r"http\.Request +80 ", nfr("summary", tmp_path / "c.jfr").stdout)
