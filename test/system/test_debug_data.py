"""Debug data as build systems and distributions ship it, and what nfr says when it cannot be read."""

import os
import shutil

import pytest

from named_code import (
    NAMES,
    build_id_of,
    differences_from_llvm,
    pprof_locations,
    recorded_app,
    run_in,
    share_ending_in,
)
from pages import hovered, page_of
from recorded import record

STIR = NAMES / "stir.c"
WHOLE_STACK = ("main", "outer", "leaf", "stir")


def build_split(directory, compiler, version, source=STIR):
    """Another unit comes first, so that no piece of the second lies at the start of its section."""
    flags = ["-O2", f"-gdwarf-{version}", "-gsplit-dwarf"]
    run_in(directory, compiler, *flags, "-x", "c", "-c", "-o", "first.o", NAMES / "tiny.c")
    run_in(directory, compiler, *flags, "-c", "-o", "second.o", source)
    run_in(directory, compiler, "-o", "app", "first.o", "second.o")


def pack(directory, packer):
    run_in(directory, packer, "-o", "app.dwp", "first.dwo", "second.dwo")
    for part in directory.glob("*.dwo"):
        part.unlink()


@pytest.mark.parametrize(("compiler", "version", "packer"), [("g++", 4, "dwp"), ("clang++", 5, "llvm-dwp")])
def test_a_package_gives_what_llvm_reads_in_it(compiler, version, packer, nfr, tmp_path):
    build_split(tmp_path, compiler, version, NAMES / "inventory.cpp")
    pack(tmp_path, packer)
    locations = pprof_locations(nfr, recorded_app(nfr, tmp_path).file, "app")
    assert sum(len(frames) > 2 for frames in locations.values()) > 10
    assert differences_from_llvm(locations, tmp_path / "app") == {}


@pytest.mark.parametrize(("compiler", "version"), [("gcc", 4), ("gcc", 5), ("clang", 4), ("clang", 5)])
def test_loose_split_files_give_inlined_frames(compiler, version, nfr, tmp_path):
    build_split(tmp_path, compiler, version)
    assert share_ending_in(recorded_app(nfr, tmp_path), *WHOLE_STACK) > 0.8


def test_rusts_package(nfr, tmp_path):
    if int(run_in(tmp_path, "rustc", "--version").split(".")[1]) < 65:
        pytest.skip("rustc packs split debug data from 1.65 on")
    run_in(tmp_path, "rustc", "-O", "-g", "-Csplit-debuginfo=packed", "-o", "app", NAMES / "inventory.rs")
    assert (tmp_path / "app.dwp").exists()
    locations = pprof_locations(nfr, recorded_app(nfr, tmp_path).file, "app")
    assert any(len(frames) > 2 and frames[-1][0] == "inventory::count" for frames in locations.values())
    assert differences_from_llvm(locations, tmp_path / "app") == {}


def test_a_missing_package_is_reported_and_can_come_later(nfr, tmp_path):
    build_split(tmp_path, "gcc", 4)
    pack(tmp_path, "dwp")
    (tmp_path / "debug").mkdir()
    shutil.move(tmp_path / "app.dwp", tmp_path / "debug")
    recorded = recorded_app(nfr, tmp_path)
    assert "neither second.dwo nor app.dwp" in recorded.result.stderr
    assert share_ending_in(recorded, "main", "outer") > 0.8
    named = nfr("symbolize", "--debug-dir", tmp_path / "debug", "-o", "-", recorded.file, text=False).stdout
    assert (
        b"main;outer;leaf;stir "
        in nfr("export", "--format", "collapsed", "-", input=named, text=False).stdout
    )


def test_a_package_of_another_build_is_refused(nfr, tmp_path):
    build_split(tmp_path, "gcc", 4, NAMES / "tiny_caller.c")
    pack(tmp_path, "dwp")
    build_split(tmp_path, "gcc", 4)
    (tmp_path / "second.dwo").unlink()
    recorded = recorded_app(nfr, tmp_path)
    assert "app.dwp is refused: it is of another build" in recorded.result.stderr
    assert share_ending_in(recorded, "main", "outer") > 0.8


def build_with_dwz(directory, *options):
    (directory / "shared").mkdir()
    for name in ("app", "other"):
        run_in(directory, "gcc", "-O2", "-g", "-o", name, STIR)
    run_in(directory, "dwz", "-m", "shared/common.debug", *options, "app", "other")


@pytest.mark.parametrize("naming", ["relative", "absolute", "elsewhere"])
def test_dwz_with_any_path(naming, nfr, tmp_path):
    names = {"absolute": tmp_path / "shared/common.debug", "elsewhere": "/no/such/common.debug"}
    build_with_dwz(tmp_path, *(["-M", names[naming]] if naming in names else ["-r"]))
    options = ["--debug-dir", tmp_path / "shared"] if naming == "elsewhere" else []
    recorded = record(nfr, tmp_path, "-i", "1ms", *options, "--", tmp_path / "app", cwd="/")
    assert share_ending_in(recorded, *WHOLE_STACK) > 0.8


def test_a_missing_shared_part_is_reported(nfr, tmp_path):
    build_with_dwz(tmp_path)
    shutil.rmtree(tmp_path / "shared")
    recorded = recorded_app(nfr, tmp_path)
    assert "shared/common.debug, is missing" in recorded.result.stderr
    assert "shared/common.debug, is missing" in nfr("view", "hot-methods", recorded.file).stdout
    assert share_ending_in(recorded, "main", "outer") > 0.8


def test_damaged_debug_data_is_reported(nfr, tmp_path):
    run_in(tmp_path, "gcc", "-O2", "-g", "-gz", "-o", "app", STIR)
    content = (tmp_path / "app").read_bytes()
    table = run_in(tmp_path, "readelf", "-SW", "app").split(".debug_info")[1].split()
    middle = int(table[2], 16) + 40
    (tmp_path / "app").write_bytes(content[:middle] + b"\xff" * 16 + content[middle + 16 :])
    recorded = recorded_app(nfr, tmp_path)
    assert "compressed section .debug_info is damaged" in recorded.result.stderr
    assert share_ending_in(recorded, "main", "outer") > 0.8


def test_a_debug_file_that_is_cut_off_is_reported(nfr, tmp_path):
    run_in(tmp_path, "gcc", "-O2", "-g", "-o", "app", STIR)
    build_id = build_id_of(tmp_path / "app")
    debug = tmp_path / "debug/.build-id" / build_id[:2] / f"{build_id[2:]}.debug"
    debug.parent.mkdir(parents=True)
    run_in(tmp_path, "objcopy", "--only-keep-debug", "app", debug)
    run_in(tmp_path, "strip", "app")
    os.truncate(debug, 2000)
    messages = recorded_app(nfr, tmp_path, "--debug-dir", tmp_path / "debug").result.stderr
    assert f"{debug} is refused: it is cut off" in messages


def test_a_crash_and_a_tooltip_show_the_source_file(nfr, browser, tmp_path):
    run_in(tmp_path, "gcc", "-O2", "-g", "-o", "app", STIR)
    crashed = record(nfr, tmp_path, "-i", "1ms", "--", "./app", "crash", cwd=tmp_path, status=-11)
    lines = STIR.read_text().splitlines()
    fault, loop = (next(n for n, line in enumerate(lines, 1) if text in line) for text in ("words[", "63641"))
    for command, page in (("report", "report.html"), ("flame", "flame.svg")):
        assert nfr(command, "-o", tmp_path / page, crashed.file).returncode == 0
    assert f'title="main in {STIR}">main at {STIR.name}:{fault} ' in (tmp_path / "report.html").read_text()
    assert f", at {STIR}:{loop}</title>" in (tmp_path / "flame.svg").read_text()
    browser.open(page_of(nfr, "flame", crashed.file))
    assert hovered(browser, 0.5, len(max(crashed.stacks, key=crashed.stacks.get)))[0] == "stir"
    assert f"{STIR}:{loop}" in browser.texts(".tip div")
