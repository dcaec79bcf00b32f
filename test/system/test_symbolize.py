"""`nfr symbolize` gives a recording of stripped code the names that it would have had."""

import json
import re
import shutil
from collections import Counter
from pathlib import Path

import pytest

from named_code import (
    NAMES,
    build_id_of,
    differences_from_llvm,
    pprof_locations,
    recorded_app,
    run_in,
    strip_app,
)
from recorded import functions, record
from recordings import collapsed

BUILDS = {
    "g++": ["g++", "-O2", "-g", NAMES / "inventory.cpp"],
    "clang++": ["clang++", "-O2", "-g", "-fuse-ld=lld", "-Wl,--build-id", NAMES / "inventory.cpp"],
    "rustc": ["rustc", "-O", "-g", NAMES / "inventory.rs"],
}


def symbolized(nfr, file, *options, **keywords):
    named = file.with_name("named.jfr")
    result = nfr("symbolize", *options, "-o", named, file, **keywords)
    assert result.returncode == 0, result.stderr
    return named, result


def leaves_of(nfr, file, *options):
    leaves = Counter()
    for stack, count in collapsed(nfr, file, *options).items():
        # On a busy machine that frame outweighs the function beneath it.
        leaves[stack[-2] if stack[1:][-1:] == ("[waiting for CPU]",) else stack[-1]] += count
    return leaves


@pytest.fixture(scope="module")
def stirred(nfr, tmp_path_factory):
    """A recording of stripped code, whose program is gone."""
    directory = tmp_path_factory.mktemp("stirred")
    run_in(directory, "gcc", "-O2", "-g", "-o", "app", NAMES / "stir.c")
    strip_app(directory)
    options = ["-i", "1ms", "--wall", "--set", "nfr.WallClockSample#period=5ms"]
    recorded = record(nfr, directory, *options, "--", "./app", "crash", cwd=directory, status=-11)
    (directory / "app").unlink()
    return recorded


@pytest.fixture
def file(stirred, tmp_path):
    return Path(shutil.copy(stirred.file, tmp_path))


def test_a_stripped_frame_names_its_module_once_in_every_reader(nfr, jdk17, stirred):
    [(name, _)] = stirred.leaves().most_common(1)
    offset = re.fullmatch(r"app(\+0x[\da-f]+)", name)[1]
    for text in (jdk17.jfr("print", stirred.file), nfr("print", stirred.file).stdout):
        assert (f" app.{offset}()" in text, "app.app" in text) == (True, False)


@pytest.fixture
def whole(stirred):
    return stirred.file.parent / "debug/app"


@pytest.mark.parametrize("compiler", BUILDS)
def test_each_address_gets_what_llvm_symbolizer_says(compiler, nfr, tmp_path):
    run_in(tmp_path, *BUILDS[compiler], "-o", "app")
    strip_app(tmp_path)
    recorded = recorded_app(nfr, tmp_path)
    (tmp_path / "app").unlink()
    named, _ = symbolized(nfr, recorded.file, "--debug-dir", tmp_path / "debug")
    locations = pprof_locations(nfr, named, "app")
    assert locations.keys() == pprof_locations(nfr, recorded.file, "app").keys()
    assert sum(len(frames) > 2 for frames in locations.values()) > 10
    assert differences_from_llvm(locations, tmp_path / "debug/app") == {}


def test_each_sample_keeps_its_own_address(nfr, tmp_path):
    run_in(tmp_path, *BUILDS["g++"], "-o", "app")
    strip_app(tmp_path)
    recorded = recorded_app(nfr, tmp_path, "--source", "agent")
    named, _ = symbolized(nfr, recorded.file, "--debug-dir", tmp_path / "debug")
    by_instruction = Counter()
    for event in json.loads(nfr("print", "--json", "--events", "InstructionSamples", named).stdout)[
        "recording"
    ]["events"]:
        values = event["values"]
        by_instruction[(values["inlined"] or values["function"])["name"]] += values["samples"]
    leaves = leaves_of(nfr, named)
    del leaves["[system time]"]
    assert len(leaves) > 20
    assert leaves == by_instruction


def without_code(value):
    if isinstance(value, dict):
        changed = {"frames", "function", "inlined", "leafPlace"}
        return {key: without_code(part) for key, part in value.items() if key not in changed}
    return value


def test_the_jdk_reads_it_and_all_else_is_kept(nfr, jdk, file, whole):
    named, _ = symbolized(nfr, file, "--debug-dir", whole.parent)

    def events(recording):
        found = jdk.events(recording)
        return found, Counter(
            json.dumps(without_code(event), sort_keys=True)
            for event in found
            if event["type"] != "nfr.CodeAddresses"
        )

    after, rest = events(named)
    assert rest == events(file)[1]
    crash = next(event["values"] for event in after if event["type"] == "nfr.Crash")
    frame = crash["stackTrace"]["frames"][0]
    assert (frame["method"]["name"], frame["lineNumber"]) == ("main", 24)
    assert frame["method"]["type"]["package"]["name"] == str(NAMES / "stir.c")


@pytest.mark.parametrize("layout", ["tree", "folder", "renamed", "debug only", "the file"])
def test_any_layout_of_the_directory(layout, nfr, file, whole, tmp_path):
    build_id = build_id_of(whole)
    places = {"tree": f".build-id/{build_id[:2]}/{build_id[2:]}.debug", "renamed": "a b/c/server-1.2"}
    target = tmp_path / "debug" / places.get(layout, "app")
    target.parent.mkdir(parents=True)
    run_in(
        ".", "objcopy", *(["--only-keep-debug"] if layout in {"tree", "debug only"} else []), whole, target
    )
    named, result = symbolized(
        nfr, file, "--debug-dir", target if layout == "the file" else tmp_path / "debug"
    )
    assert f"Named app from {target}\n" in result.stdout
    assert "  app:" not in result.stdout
    for options in ([], ["--wall"]):
        assert leaves_of(nfr, named, *options).most_common(1)[0][0] == "stir"
    assert "without names" not in nfr("view", "hot-methods", named).stdout


def test_another_build_is_refused_by_name(nfr, file, whole, tmp_path):
    run_in(tmp_path, "gcc", "-O1", "-g", "-o", "app", NAMES / "stir.c")
    named, result = symbolized(nfr, file, "--debug-dir", tmp_path)
    assert (
        f"{tmp_path}/app is refused: it is of another build, {build_id_of(tmp_path / 'app')}" in result.stderr
    )
    assert collapsed(nfr, named) == collapsed(nfr, file)
    unnamed = sum(count for name, count in leaves_of(nfr, file).items() if name.startswith("app+"))
    assert re.search(rf"\n  app: {unnamed} samples, .*{build_id_of(whole)}", result.stdout)


def test_naming_in_steps_or_twice_gives_the_same(nfr, file, whole, tmp_path):
    run_in(tmp_path, "objcopy", "--strip-debug", whole, "symbols")
    first, result = symbolized(nfr, file, "--debug-dir", tmp_path / "symbols")
    assert "functions only" in result.stdout
    assert leaves_of(nfr, first).most_common(1)[0][0] == "outer"
    second = symbolized(nfr, first.rename(tmp_path / "first.jfr"), "--debug-dir", whole)[0].rename(
        tmp_path / "second.jfr"
    )
    third = symbolized(nfr, second)[0].rename(tmp_path / "third.jfr")
    at_once, _ = symbolized(nfr, file, "--debug-dir", whole)
    assert collapsed(nfr, second) == collapsed(nfr, third) == collapsed(nfr, at_once)


def test_two_builds_of_one_name_in_many_chunks(nfr, jdk17, tmp_path):
    for name in ("first", "second"):
        (tmp_path / name).mkdir()
        run_in(tmp_path / name, "gcc", "-O2", "-g", f"-Dstir={name}_stir", "-o", "app", NAMES / "stir.c")
        strip_app(tmp_path / name)
        assert (
            nfr(
                "record",
                "-i",
                "1ms",
                "-o",
                f"{name}.jfr",
                "--",
                "sh",
                "-c",
                "first/app; second/app" if name == "second" else "first/app",
                cwd=tmp_path,
            ).returncode
            == 0
        )
    parts = tmp_path / "parts"
    parts.mkdir()
    for name in ("first", "second"):
        shutil.move(tmp_path / f"{name}.jfr", parts)
    assert nfr("assemble", parts, tmp_path / "all.jfr").returncode == 0
    named, _ = symbolized(nfr, tmp_path / "all.jfr", "--debug-dir", tmp_path)
    leaves = leaves_of(nfr, named)
    assert leaves["first_stir"] > 150
    assert 70 < leaves["second_stir"] < 130
    samples = [event["values"] for event in jdk17.events(named) if event["type"] == "jdk.ExecutionSample"]
    assert Counter(sample["stackTrace"]["frames"][0]["method"]["name"] for sample in samples) == leaves


def test_a_recording_of_the_first_release_gets_its_functions(nfr, jdk17, tmp_path):
    release = Path(__file__).parents[1] / "released/f440b12"
    file = Path(shutil.copy(release / "stripped.jfr", tmp_path))
    named, result = symbolized(nfr, file, "--debug-dir", release)
    assert "functions only" in result.stdout
    stack = ("_start", "__libc_start_main", "__libc_start_call_main", "main", "outer")
    assert collapsed(nfr, named) == {stack: 49}
    assert {functions(event["values"]) for event in jdk17.events(named, "jdk.ExecutionSample")} == {stack}


def test_the_result_says_which_module_lacks_names_and_what_to_do(nfr, stirred, tmp_path):
    advice = r"% of the samples are in code without names \(app \d+%.*\)."
    advice += " To name it: nfr symbolize --debug-dir DIR"
    assert re.search(advice, stirred.result.stderr)
    assert re.search(advice, nfr("view", "hot-methods", stirred.file).stdout)
    assert nfr("report", "-o", tmp_path / "page.html", stirred.file).returncode == 0
    assert re.search(advice, (tmp_path / "page.html").read_text())
    unnamed = json.loads(nfr("view", "hot-methods", "--json", stirred.file).stdout)["losses"]["unnamed"]
    assert unnamed[0]["module"] == "app"
    assert unnamed[0]["samples"] == sum(
        count for name, count in stirred.leaves().items() if name.startswith("app+")
    )


def test_the_advice_names_debians_package(nfr, tmp_path):
    version = run_in(".", "dpkg-query", "--show", "liblzma5").split()[1]
    (tmp_path / "input").write_text("".join(f"{number**3}\n" for number in range(30000)))
    recorded = record(nfr, tmp_path, "-i", "1ms", "--", "/usr/bin/xz", "-9", tmp_path / "input")
    if not any(name.startswith("liblzma.so.5+") for name in recorded.leaves()):
        pytest.skip("liblzma's debug file is installed")
    assert f"apt install liblzma5-dbgsym={version}" in recorded.result.stderr


def test_pprof_can_name_the_addresses_itself(nfr, tmp_path):
    run_in(tmp_path, "gcc", "-O2", "-g", "-o", "app", NAMES / "stir.c")
    strip_app(tmp_path)
    recorded = recorded_app(nfr, tmp_path)
    shutil.copy(tmp_path / "debug/app", tmp_path / "app")
    locations = pprof_locations(nfr, recorded.file, "app", symbolize="local")
    # Go's pprof reads no inlined calls.
    assert ("outer", str(NAMES / "stir.c"), 8) in [frames[-1] for frames in locations.values()]


def test_wrong_usage_loses_nothing(nfr, file, tmp_path):
    before = file.read_bytes()
    for arguments, cause in (
        (["-o", file, file], "is the recording itself"),
        (["--debug-dir", tmp_path / "none", file], "does not exist"),
    ):
        result = nfr("symbolize", *arguments)
        assert (result.returncode, cause in result.stderr) == (2, True)
    assert file.read_bytes() == before
    assert list(tmp_path.iterdir()) == [file]
