"""Every frame has its own function's name, and a line where there is debug data."""

import re
import shutil
import subprocess

import pytest

from recorded import SOURCES, Recorded, ask_for_work, of_type, program, record
from recordings import collapsed

INLINED_SOURCE = SOURCES / "inlined.c"


def tool(*command, cwd=None):
    if shutil.which(command[0]) is None:
        pytest.skip(f"{command[0]} is not installed")
    return subprocess.check_output(list(map(str, command)), text=True, cwd=cwd)


def strip_to_debug_file(directory, *flags):
    """Builds `inlined` without symbols, and `inlined.debug`, which it links to."""
    tool("gcc", "-O2", "-g", *flags, INLINED_SOURCE, "-o", "inlined", cwd=directory)
    tool(
        "objcopy", "--only-keep-debug", "--compress-debug-sections", "inlined", "inlined.debug", cwd=directory
    )
    tool("objcopy", "--strip-all", "--add-gnu-debuglink=inlined.debug", "inlined", cwd=directory)
    return directory / "inlined", directory / "inlined.debug"


def place_by_build_id(executable, debug_file, store):
    build_id = re.search(r"Build ID: (\w+)", tool("readelf", "-n", executable))[1]
    place = store / ".build-id" / build_id[:2] / f"{build_id[2:]}.debug"
    place.parent.mkdir(parents=True)
    debug_file.rename(place)


def assert_has_inlined_frames(recorded):
    for stack in recorded.through("outer"):
        assert stack[stack.index("main") :][:4] == ("main", "outer", "middle", "inner")


def test_a_stripped_function_is_one_row_under_no_other_name(nfr, build, tmp_path):
    original = program(build, "neighbours")
    address = int(re.search(r"^(\w+) t hidden$", tool("nm", original), re.MULTILINE)[1], 16)
    tool("strip", original, "-o", tmp_path / "stripped")
    recorded = record(nfr, tmp_path, "-i", "1ms", "--", tmp_path / "stripped")
    hidden = f"stripped+{address:#x}"
    called = {stack[stack.index("main") + 1] for stack in recorded.through("main") if stack[-1] != "main"}
    assert called == {"exported_before", hidden, "exported_after"}
    assert recorded.count(hidden) > recorded.count("exported_before") + recorded.count("exported_after")


def test_cpp_names(nfr, jdk25, build, tmp_path):
    recorded = record(nfr, tmp_path, "--", program(build, "mangled"))
    text = jdk25.jfr("print", "--events", "jdk.ExecutionSample", recorded.file)
    for name in (
        "Grid<double>::fill(double)",
        "Grid<double>::operator()(int, int)",
        "scale(int)",
        "scale(char const*)",
    ):
        assert f"mangled.shapes::{name}" in text
    assert recorded.count("shapes::Grid<double>::fill") >= 3


@pytest.mark.parametrize(
    ("flags", "name"),
    [
        ([], r"<?mangled::shapes::Grid>?::fill"),
        (["-Csymbol-mangling-version=v0"], "<mangled::shapes::Grid>::fill"),
    ],
    ids=["default", "v0"],
)
def test_rust_names(nfr, tmp_path, flags, name):
    tool("rustc", "-O", *flags, SOURCES / "mangled.rs", "-o", tmp_path / "mangled")
    recorded = record(nfr, tmp_path, "-i", "1ms", "--", tmp_path / "mangled")
    ((hottest, _),) = recorded.leaves().most_common(1)
    assert re.fullmatch(name, hottest)
    assert {(stack[0], stack[-2]) for stack in recorded.through(hottest)} == {("_start", "mangled::main")}


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_lines_and_inlined_frames(nfr, jdk17, tmp_path, compiler):
    tool(compiler, "-O2", "-g", INLINED_SOURCE, "-o", tmp_path / "inlined")
    recorded = record(nfr, tmp_path, "--", tmp_path / "inlined")
    lines = {
        text.split()[-1]: n
        for n, text in enumerate(INLINED_SOURCE.read_text().splitlines(), 1)
        if "line of" in text
    }
    seen = {
        (frame["method"]["name"], frame["lineNumber"], frame["type"])
        for sample in of_type(jdk17.events(recorded.file, "jdk.ExecutionSample"), "jdk.ExecutionSample")
        for frame in sample["stackTrace"]["frames"]
        if frame["method"]["name"] in lines
    }
    kinds = {"main": "Native", "outer": "Native", "middle": "Inlined", "inner": "Inlined"}
    assert seen == {(name, lines[name], kind) for name, kind in kinds.items()}
    assert_has_inlined_frames(recorded)


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_a_debug_file_by_its_link(nfr, tmp_path, build_id):
    executable, _ = strip_to_debug_file(tmp_path, f"-Wl,--build-id={build_id}")
    assert_has_inlined_frames(record(nfr, tmp_path, "--", executable))


def test_a_debug_file_by_build_id(nfr, tmp_path):
    executable, debug_file = strip_to_debug_file(tmp_path, "-Wl,--build-id")
    place_by_build_id(executable, debug_file, tmp_path / "store")
    assert_has_inlined_frames(record(nfr, tmp_path, "--debug-dir", tmp_path / "store", "--", executable))


@pytest.mark.parametrize("found_by", ["link", "link without build id", "build id"])
def test_a_stale_debug_file_is_refused(nfr, tmp_path, found_by):
    flag = "-Wl,--build-id=" + ("none" if found_by == "link without build id" else "sha1")
    _, debug_file = strip_to_debug_file(tmp_path, flag, "-Douter=stale_name")
    stale = debug_file.read_bytes()
    executable, _ = strip_to_debug_file(tmp_path, flag, "-fno-ident")
    debug_file.write_bytes(stale)
    if found_by == "build id":
        place_by_build_id(executable, debug_file, tmp_path)
    recorded = record(nfr, tmp_path, "--debug-dir", tmp_path, "--", executable)
    assert recorded.leaves().most_common(1)[0][0].startswith("inlined+0x")
    assert b"stale_name" not in recorded.file.read_bytes()


def test_two_libraries_take_turns_at_one_address(nfr, build, tmp_path):
    plugins = [program(build, f"libplugin_{name}.so") for name in ("alpha", "omega")]
    recorded = record(nfr, tmp_path, "-i", "1ms", "--", program(build, "take_turns"), *plugins)
    assert len(set(recorded.result.stdout.split())) == 1, "the libraries did not share an address"
    for name in ("alpha", "omega"):
        assert all(f"visit_{name}" in stack for stack in recorded.through(f"{name}_work"))
        assert recorded.count(f"{name}_work") > 0.4 * recorded.samples


def test_a_process_that_is_over_at_once(nfr, build, tmp_path):
    recorded = record(nfr, tmp_path, "-i", "1ms", "--", program(build, "deep"), 1, 16, input="0.03")
    assert {stack[0] for stack in recorded.through("bottom")} == {"_start"}


@pytest.mark.parametrize("fate", ["deleted", "replaced"])
def test_a_binary_that_goes_while_it_runs(unprivileged, build, fate):
    executable = unprivileged.copy(program(build, "deep"))
    file = unprivileged.directory / "gone.jfr"
    process = unprivileged.popen("record", "-o", file, "--", executable, 3, 16, stdin=subprocess.PIPE)
    ask_for_work(process, 0)
    executable.unlink()
    if fate == "replaced":
        shutil.copy(program(build, "split"), executable)
    ask_for_work(process, 0.3)
    process.communicate(timeout=60)
    recorded = Recorded(file, process, collapsed(unprivileged, file))
    assert recorded.count("bottom") >= 25
    assert {(stack[0], stack.count("descend")) for stack in recorded.through("bottom")} == {("_start", 3)}
