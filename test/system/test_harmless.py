"""What the hosts cannot check themselves: failures of the recorder, the profile, foreign surroundings."""

import os
import platform
import re
import shutil
import signal
import subprocess

import pytest

from always_on import library
from attached import children_of, status_of
from recorded import ask_for_work, functions, of_type, program, record
from runners import wait_until


def host(build, name):
    return build / "test" / "hosts" / name


def need(tool):
    return shutil.which(tool) or pytest.skip(f"{tool} is not installed")


def test_an_abort_on_a_small_alternate_stack_is_recorded(nfr, build, jdk17, tmp_path):
    file = tmp_path / "crash.jfr"
    result = nfr("record", "-o", file, "--", host(build, "abort_on_small_altstack"), "itself")
    assert result.returncode in (-signal.SIGABRT, 128 + signal.SIGABRT), result.stderr
    (crash,) = of_type(jdk17.events(file, "nfr.Crash", stack_depth=16), "nfr.Crash")
    assert crash["signal"] == "SIGABRT"
    assert functions(crash)[0] == "_start" and functions(crash)[-1] == "crashing_function"


def test_coroutines_stay_whole_under_small_alternate_stacks(nfr, build, tmp_path):
    recorded = record(nfr, tmp_path, "-i", "1ms", "--", host(build, "coroutine_small_altstack"))
    assert recorded.count("coroutine_leaf") >= 0.8 * 18 * 15
    assert all("coroutine_body" in stack for stack in recorded.through("coroutine_leaf"))


def test_sampling_goes_on_after_a_sigurg_of_the_programs_own(nfr, build, tmp_path):
    recorded = record(nfr, tmp_path, "-i", "1ms", "--", host(build, "sigurg_signalfd"))
    assert recorded.count("after_wake_up") >= 0.7 * 3 * 40


def test_a_stopped_recorder_leaves_room_for_the_programs_descriptors(build, unprivileged):
    passing = unprivileged.copy(host(build, "descriptor_passing"))
    recorded = record(unprivileged, unprivileged.directory, "--", passing, "stop the recorder")
    assert recorded.result.stdout == "ok descriptor_passing\n"


def test_a_killed_recorder_leaves_no_timer_and_no_pages(nfr, build, tmp_path):
    command = [
        nfr.path,
        "record",
        "-i",
        "1ms",
        "-o",
        tmp_path / "x.jfr",
        "--",
        program(build, "deep"),
        50,
        4000,
    ]
    with nfr.started(*command, stdin=subprocess.PIPE) as recorder:
        ask_for_work(recorder, 0.05)
        (pid,) = (child for child in children_of(recorder.pid) if status_of(child)["Name"] == "deep")

        def shared_kilobytes():
            return int(status_of(pid)["RssShmem"].split()[0])

        recorder.send_signal(signal.SIGSTOP)
        ask_for_work(recorder, 0.1)
        assert shared_kilobytes() > 1000
        os.kill(recorder.pid, signal.SIGKILL)
        wait_until(lambda: int(status_of(pid)["PPid"]) != recorder.pid, "the recorder has gone")
        # The second round would fill the ring again, were a timer left.
        for _ in range(2):
            ask_for_work(recorder, 0.1)
            assert shared_kilobytes() <= 64


def test_many_libraries_cost_no_samples_and_no_memory(nfr, build, tmp_path):
    plugins = [tmp_path / f"libplugin_{number}.so" for number in range(1, 1501)]
    for plugin in plugins:
        shutil.copyfile(program(build, "libplugin_alpha.so"), plugin)
    recorded = record(nfr, tmp_path, "-i", "1ms", "--", program(build, "many_plugins"), *plugins)
    assert " 0 lost" in recorded.result.stderr
    assert recorded.count("alpha_work") >= 0.9 * 15 * 40
    assert int(recorded.result.stdout.split()[0]) < 4096


@pytest.mark.parametrize("call", range(7))
def test_events_respect_a_sandbox(call, nfr, build, tmp_path):
    command = [program(build, "confined_events"), call]
    assert nfr.run(*command).stdout == "survived\n"
    assert record(nfr, tmp_path, "--", *command).result.stdout == "survived\n"


def test_the_agent_needs_no_more_than_glibc_2_17(nfr):
    needs = nfr.run(need("objdump"), "--private-headers", library(nfr)).stdout
    assert re.findall(r"NEEDED +(\S+)", needs) == ["libc.so.6"]
    versions = re.findall(r"GLIBC_2\.(\d+)", needs.partition("Version References:")[2])
    assert max(map(int, versions)) <= 17


@pytest.mark.parametrize("is_child", [False, True])
def test_a_program_with_too_old_a_loader_is_left_alone(is_child, nfr, tmp_path):
    """The loader is this system's, under the name of an old one."""
    headers = nfr.run(need("readelf"), "--program-headers", "/bin/sh").stdout
    shutil.copy(re.search(r"interpreter: (.*)\]", headers)[1], tmp_path / "ld-2.12.so")
    (tmp_path / "loader").symlink_to("ld-2.12.so")
    source = "extern char nfr_define[] __attribute__((weak)); int main(void) { return nfr_define != 0; }"
    old = tmp_path / "old"
    nfr.run(
        "cc", "-fPIC", "-xc", "-", "-o", old, f"-Wl,--dynamic-linker={tmp_path}/loader", input=source
    ).check_returncode()
    command = ["sh", "-c", f"{old}; exit $?"] if is_child else [old]
    assert nfr("record", "-o", tmp_path / "x.jfr", "--", *command).returncode == 0


def test_valgrind_finds_no_error_of_the_agents(nfr, tmp_path):
    strict = ["--error-exitcode=9", "--leak-check=full", "--errors-for-leak-kinds=all"]
    record(nfr, tmp_path, "--", need("valgrind"), "-q", *strict, "/bin/true")


def test_an_emulator_that_misaligns_the_handlers_stack(nfr, build, tmp_path):
    command = [need(f"qemu-{platform.machine()}"), host(build, "malloc_threads")]
    assert record(nfr, tmp_path, "-i", "1ms", "--", *command).result.stdout == "ok malloc_threads\n"
