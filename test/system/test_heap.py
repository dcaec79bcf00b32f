"""`--alloc` on programs whose allocations are known."""

import os
import signal
import subprocess
from pathlib import Path

import pytest

from always_on import OPTIONS, START, Launcher, environment, library
from hooked import MB, allocated, events, hooked_library, last_heaps, recorded_with
from recorded import program
from runners import wait_until

BLOCKS = 8192 * 4000
LIBRARIES = Path("/usr/lib") / f"{os.uname().machine}-linux-gnu"
MIMALLOC = "libmimalloc.so.3" if (LIBRARIES / "libmimalloc.so.3").exists() else "libmimalloc.so.2"
ALLOCATORS = ["libjemalloc.so.2", "libtcmalloc_minimal.so.4", MIMALLOC]
# Each bound is five standard deviations or more at the distance that its test samples at.
EVERY_SAMPLE = ("--set", "jdk.ObjectAllocationSample#throttle=off")


def near(expected: dict[str, int], share: float = 0.1):
    return pytest.approx(expected, rel=share)


def scene(nfr, build, directory, name, distance="8k"):
    return recorded_with(nfr, directory, f"--alloc={distance}", "--", program(build, "heap"), name)[0]


def test_bytes_by_site(unprivileged, build):
    heap = unprivileged.copy(program(build, "heap"))
    file = recorded_with(
        unprivileged, unprivileged.directory, "--alloc=32k", *EVERY_SAMPLE, "--", heap, "sites"
    )[0]
    sites = {name: size for name, size in allocated(unprivileged, file).items() if size > MB}
    assert sites == near(
        dict.fromkeys(["small_churn", "large_churn", "aligned_churn", "leak"], 128 * MB), 0.08
    )
    ((summary, live),) = last_heaps(unprivileged, file)
    assert (summary["end"], summary["problem"], live) == ("exit", "", near({"leak": 128 * MB}))
    assert summary["blocks"] == pytest.approx(128 * MB / 4000, rel=0.1)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("threads", {}),
        ("realloc", {"grow_blocks": 2 * BLOCKS}),
        ("mmap", {"map_region": (48 + 16) * MB}),
        ("pool", {"take_from_pool": 32_000_000}),
    ],
)
def test_only_what_is_not_freed_is_live(nfr, build, tmp_path, name, expected):
    ((_, live),) = last_heaps(nfr, scene(nfr, build, tmp_path, name))
    assert live == near(expected)


def test_a_child_frees_only_its_own_copy(nfr, build, tmp_path):
    heaps = {summary["end"]: live for summary, live in last_heaps(nfr, scene(nfr, build, tmp_path, "fork"))}
    assert heaps == {"killed": near({"leak": 32 * MB}), "exit": near({"fill_blocks": BLOCKS})}


def test_a_daemon_takes_over_its_parents_blocks(nfr, build, tmp_path):
    file = tmp_path / "out.jfr"
    flag = f"{START}:alloc=8k,filename={file}"
    assert nfr(flag, program(build, "heap"), "daemon", env=environment(tmp_path)).returncode == 0
    wait_until(lambda: not any(tmp_path.glob("????_??_??_*")), "the recorder has left")
    assert [live for _, live in last_heaps(nfr, file)] == [near({"fill_blocks": BLOCKS})] * 2


def test_an_exec_ends_the_heap(nfr, build, tmp_path):
    (before, _), (after, live) = last_heaps(nfr, scene(nfr, build, tmp_path, "exec"))
    assert (before["end"], after["program"], live) == ("exec", "true", {})


@pytest.mark.parametrize("allocator", ["", *ALLOCATORS])
def test_new_counts_once_with_any_allocator(nfr, build, tmp_path, allocator):
    if allocator and not (LIBRARIES / allocator).exists():
        pytest.skip(f"no {allocator}: run ./configure --install-packages=test")
    # mimalloc ends a program whose new fails.
    arguments = [] if "mimalloc" in allocator else ["throw"]
    command = ["env", f"LD_PRELOAD={allocator}", program(build, "operators"), *arguments]
    file, output, _ = recorded_with(nfr, tmp_path, "--alloc=12k", *EVERY_SAMPLE, "--", *command)
    assert output == "thrown\n" * len(arguments)
    kinds = ["by_new", "by_array_new", "by_nothrow_new", "by_aligned_new", "by_kept_new"]
    assert {name: size for name, size in allocated(nfr, file).items() if size > MB} == near(
        dict.fromkeys(kinds, 32 * MB)
    )
    assert last_heaps(nfr, file)[-1][1] == near({"by_kept_new": 32 * MB})


def test_a_full_ring_loses_no_free(nfr, build, tmp_path):
    file = tmp_path / "out.jfr"
    command = [
        nfr.path,
        "record",
        "--alloc=1k",
        *EVERY_SAMPLE,
        "-o",
        file,
        "--",
        program(build, "heap"),
        "service",
    ]
    with Launcher(nfr, build, tmp_path).start_command(command, {}) as service:
        service.work("f")
        service.process.send_signal(signal.SIGSTOP)
        service.work("cul")
        service.process.send_signal(signal.SIGCONT)
        service.end()
    ((summary, live),) = last_heaps(nfr, file)
    # The leak has been sampled coarsely, since the ring had little room.
    assert "fill_blocks" not in live and "small_churn" not in live
    assert summary["bytes"] < 20 * 32 * MB


def test_the_leak_outlives_its_chunk_and_a_kill(nfr, build, tmp_path):
    file = tmp_path / "out.jfr"
    command = [nfr.path, f"{START}:alloc=8k,maxage=1s,filename={file}", program(build, "heap"), "service"]
    with Launcher(nfr, build, tmp_path).start_command(command, {}) as service:
        service.work("l")

        def has_aged_out():
            service.cmd("JFR.dump", f"filename={tmp_path / 'look.jfr'}")
            return "leak" not in allocated(nfr, tmp_path / "look.jfr")

        wait_until(has_aged_out, "the leak's samples have been dropped")
        assert last_heaps(nfr, tmp_path / "look.jfr")[0][1] == near({"leak": 32 * MB})
        os.kill(service.pid, signal.SIGKILL)
    ((summary, live),) = last_heaps(nfr, file)
    assert (summary["end"], live) == ("killed", near({"leak": 32 * MB}))


def test_off_and_on_while_it_runs(nfr, build, tmp_path):
    command = [nfr.path, f"{OPTIONS}:hooks=true", program(build, "heap"), "service"]
    with Launcher(nfr, build, tmp_path).start_command(command, {}) as service:
        service.work("l")
        service.cmd("JFR.start", "name=a", "alloc=8k")
        assert service.setting("a", "jdk.ObjectAllocationSample") == "enabled=true,bytes=8192,throttle=300/s"
        service.work("f")
        service.cmd("JFR.stop", "name=a", f"filename={tmp_path / 'a.jfr'}")
        service.work("ul")
        service.cmd("JFR.start", "name=b", "alloc=8k")
        service.cmd("JFR.stop", "name=b", f"filename={tmp_path / 'b.jfr'}")
    assert last_heaps(nfr, tmp_path / "a.jfr")[0][1] == near({"fill_blocks": BLOCKS})
    assert last_heaps(nfr, tmp_path / "b.jfr")[0][1] == {}


def test_a_recording_that_asks_for_none_loads_none(nfr, build, tmp_path):
    assert "/lib/nfr/" not in recorded_with(nfr, tmp_path, "--", "cat", "/proc/self/maps")[1]
    with Launcher(nfr, build, tmp_path).start(START) as service:
        assert "hooks=true" in service.cmd("JFR.start", "alloc", status=1)
        refused = nfr("record", "--locks", "-p", service.pid, "-o", tmp_path / "no.jfr")
        assert (refused.returncode, "hooks=true" in refused.stderr) == (1, True)


def test_an_attach_says_how_to_start_the_program(nfr, tmp_path):
    with nfr.started("sleep", "60") as sleeper:
        refused = nfr("record", "--alloc", "-p", sleeper.pid, "-o", tmp_path / "no.jfr")
    assert (refused.returncode, "nfr record --alloc" in refused.stderr) == (1, True)


@pytest.mark.parametrize("has_hooks", [True, False])
def test_started_by_the_variable(nfr, build, tmp_path, has_hooks):
    file = tmp_path / "out.jfr"
    variables = {
        "LD_PRELOAD": (hooked_library if has_hooks else library)(nfr),
        "NFR_OPTIONS": f"{START}:alloc=8k,filename={file}",
    }
    result = nfr.run(program(build, "heap"), "realloc", env=environment(tmp_path, **variables))
    ((summary, live),) = last_heaps(nfr, file)
    assert (str(hooked_library(nfr)) in result.stderr, bool(summary["problem"])) == (not has_hooks,) * 2
    assert live == near({"grow_blocks": 2 * BLOCKS} if has_hooks else {})


@pytest.mark.parametrize(
    ("flags", "cause"), [([], "allocator of its own"), (["-static"], "statically linked")]
)
def test_an_unseen_allocator_is_reported(nfr, tmp_path, flags, cause):
    source = "int main(void) { return 0; }"
    if not flags:
        source += (
            "void* __libc_malloc(unsigned long); void* malloc(unsigned long n) { return __libc_malloc(n); }"
        )
    subprocess.run(["gcc", *flags, "-xc", "-", "-o", tmp_path / "own"], input=source, text=True, check=True)
    file, _, messages = recorded_with(nfr, tmp_path, "--alloc", "--", tmp_path / "own")
    assert cause in messages
    assert cause in events(nfr, file, "nfr.HeapSummary")[-1]["problem"]


def test_the_jdks_settings_and_views(nfr, jdk25, build, tmp_path):
    file = tmp_path / "out.jfr"
    flag = f"{START}:settings={jdk25.home}/lib/jfr/profile.jfc,filename={file}"
    assert nfr(flag, program(build, "heap"), "sites", env=environment(tmp_path)).returncode == 0
    assert "small_churn" in jdk25.jfr("view", "--width", 200, "allocation-by-site", file)
    assert "malloc[96]" in jdk25.jfr("view", "allocation-by-class", file)
