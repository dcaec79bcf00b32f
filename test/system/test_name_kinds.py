"""Code gets its right name however the compiler, the linker or the packager has left it."""

import platform

import pytest

from attached import require
from named_code import NAMES, recorded_app, run_in, share_ending_in
from recordings import hot_methods

on_x86_64 = pytest.mark.skipif(
    platform.machine() != "x86_64", reason="the program has x86-64 code of its own"
)


@on_x86_64
def test_assembly_without_a_size_is_one_function(nfr, tmp_path):
    run_in(tmp_path, "gcc", "-O2", "-o", "app", NAMES / "blend_caller.c", NAMES / "blend.s")
    assert share_ending_in(recorded_app(nfr, tmp_path), "filter", "blend_row") > 0.8


@on_x86_64
@pytest.mark.parametrize(
    "flags",
    [["-fuse-ld=bfd"], ["-fcf-protection", "-Wl,-z,ibtplt"], ["-fuse-ld=lld"], ["-fuse-ld=mold"]],
    ids=["ld", "ld with IBT", "lld", "mold"],
)
def test_stubs_are_named_after_their_targets(flags, nfr, tmp_path):
    for linker in {"-fuse-ld=lld": ["ld.lld"], "-fuse-ld=mold": ["mold"]}.get(flags[0], []):
        run_in(tmp_path, linker, "--version")
    run_in(tmp_path, "gcc", "-O2", "-fPIC", "-shared", "-o", "libtiny.so", NAMES / "tiny.c")
    run_in(
        tmp_path,
        "gcc",
        "-O2",
        *flags,
        "-o",
        "app",
        NAMES / "tiny_caller.c",
        "libtiny.so",
        "-Wl,-rpath,$ORIGIN",
    )
    leaves = recorded_app(nfr, tmp_path).leaves()
    assert {name for name in leaves if name.endswith("@plt")} & {"tiny@plt", "wee@plt"}
    assert not any(name.startswith("app+") or name == "_init" for name in leaves)


def test_inlined_functions_keep_their_scope_with_gcc(nfr, tmp_path):
    run_in(tmp_path, "g++", "-O2", "-g", "-o", "app", NAMES / "scopes.cpp")
    recorded = recorded_app(nfr, tmp_path)
    for name in ("Reader", "Writer"):
        assert share_ending_in(recorded, "main", f"(anonymous namespace)::{name}::run") > 0.2


def test_a_folded_function_goes_with_its_own_inlined_callee(nfr, tmp_path):
    run_in(tmp_path, "ld.lld", "--version")
    folding = ["-ffunction-sections", "-fuse-ld=lld", "-Wl,--icf=all"]
    run_in(tmp_path, "clang", "-O2", "-g", *folding, "-o", "app", NAMES / "folded.c")
    recorded = recorded_app(nfr, tmp_path)
    pairs = [("checksum_pages", "mix_pages"), ("hash", "mix_keys")]
    assert max(share_ending_in(recorded, *pair) for pair in pairs) > 0.8


@pytest.mark.parametrize("source", ["agent", "kernel"])
def test_a_library_has_one_name_under_every_source(source, nfr, tmp_path):
    require(nfr, source)
    library = ["-fPIC", "-shared", "-Wl,-soname,libtiny.so.1", "-o", "libtiny.so.1.2.3"]
    run_in(tmp_path, "gcc", "-O2", *library, NAMES / "tiny.c")
    (tmp_path / "libtiny.so.1").symlink_to("libtiny.so.1.2.3")
    run_in(tmp_path, "gcc", "-O2", "-o", "app", NAMES / "tiny_caller.c", "libtiny.so.1", "-Wl,-rpath,$ORIGIN")
    rows = hot_methods(nfr, recorded_app(nfr, tmp_path, "--source", source).file)["rows"]
    assert {row["module"] for row in rows if row["function"] in ("tiny", "wee")} == {"libtiny.so.1"}


def test_a_reloaded_plugin_has_its_new_names(nfr, tmp_path):
    for build in ("old", "new"):
        plugin = ["-shared", "-fPIC", f"-DBUILD={build}_build", "-o", f"{build}.so"]
        run_in(tmp_path, "gcc", "-O2", "-g", *plugin, NAMES / "plugin.c")
    run_in(tmp_path, "gcc", "-o", "app", NAMES / "reloading_host.c", "-ldl")
    recorded = recorded_app(nfr, tmp_path)
    assert min(recorded.count("old_build"), recorded.count("new_build")) > 0.25 * recorded.samples


@on_x86_64
def test_a_perf_map_that_is_written_anew(nfr, tmp_path):
    run_in(tmp_path, "gcc", "-O2", "-o", "app", NAMES / "rewritten_map.c")
    recorded = recorded_app(nfr, tmp_path)
    assert min(recorded.count("gen_first"), recorded.count("gen_second")) > 0.2 * recorded.samples


@pytest.mark.parametrize("method", ["zlib", "zlib-gnu", "zstd"])
def test_compressed_debug_sections(method, nfr, tmp_path):
    if method not in run_in(tmp_path, "objcopy", "--help"):
        pytest.skip(f"this binutils cannot compress with {method}")
    run_in(tmp_path, "gcc", "-O2", "-g", "-o", "app", NAMES / "chain.c")
    run_in(tmp_path, "objcopy", f"--compress-debug-sections={method}", "app")
    assert share_ending_in(recorded_app(nfr, tmp_path), "main", "outer", "leaf", "stir") > 0.8


def test_symbols_that_are_packed_into_a_stripped_program(nfr, tmp_path):
    run_in(tmp_path, "gcc", "-O2", "-o", "app", NAMES / "chain.c")
    run_in(tmp_path, "objcopy", "--only-keep-debug", "app", "mini")
    run_in(tmp_path, "xz", "mini")
    run_in(tmp_path, "objcopy", "--strip-all", "--add-section", ".gnu_debugdata=mini.xz", "app")
    assert share_ending_in(recorded_app(nfr, tmp_path), "main", "outer", "leaf") > 0.8


@on_x86_64
@pytest.mark.parametrize("source", ["agent", "kernel"])
def test_jitdump_names_code_even_when_it_is_written_late(source, nfr, tmp_path):
    require(nfr, source)
    run_in(tmp_path, "gcc", "-O2", "-o", "app", NAMES / "jit_dumper.c")
    recorded = recorded_app(nfr, tmp_path, "--source", source)
    assert share_ending_in(recorded, "written at once") > 0.25
    assert share_ending_in(recorded, "written at the end") > 0.55
    assert "[unknown]" not in recorded.leaves()
