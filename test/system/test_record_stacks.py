"""Stacks reach their thread's root, or say that they do not."""

import shutil
import struct
import subprocess
from collections import Counter
from pathlib import Path

import pytest

import workloads
from recorded import functions, of_type, program, record
from recordings import collapsed

TRUNCATED = "[truncated]"


def entry_point(executable):
    """The name of the first function of a stripped executable."""
    path = Path(shutil.which(executable) or f"/usr/sbin/{executable}").resolve()
    with path.open("rb") as file:
        (address,) = struct.unpack_from("<Q", file.read(32), 24)
    return f"{path.name}+{address:#x}"


@pytest.fixture(scope="module")
def thread_root(nfr, build, tmp_path_factory):
    """Where libc starts a thread. Its name depends on whether libc's debug files are installed."""
    recorded = record(nfr, tmp_path_factory.mktemp("threads"), "--", program(build, "threads"))
    (root,) = {stack[0] for stack in recorded.through("worker")}
    assert "clone" in root or root.startswith("libc.so.6+")
    return root


@pytest.mark.parametrize("name", workloads.WORKLOADS)
def test_stock_programs(unprivileged, jdk17, thread_root, name):
    if missing := workloads.WORKLOADS[name].missing():
        pytest.skip(f"not installed: {', '.join(missing)}")
    file = unprivileged.directory / "stock.jfr"
    prefix = [unprivileged.path, "record", "-i", "1ms", "-o", file, "--"]
    owner = unprivileged.directory.stat()
    identity = {"user": owner.st_uid, "group": owner.st_gid}
    result = workloads.run(name, prefix, unprivileged.directory, 2, **identity)
    assert result.returncode == 0, result.stderr

    executables = [workloads.WORKLOADS[name].programs[0]]
    if name == "cc1plus":
        executables += ["as", subprocess.check_output(["g++", "-print-prog-name=cc1plus"], text=True).strip()]
    real = {"_start", "_dl_start_user", thread_root, *map(entry_point, executables)}
    roots = Counter()
    for stack, count in collapsed(unprivileged, file).items():
        roots[stack[0]] += count
    share = sum(roots[root] for root in real) / roots.total()
    print(f"{name}: {share:.2%} of {roots.total()} samples, {dict(roots)}")
    assert roots.total() >= 400
    assert share >= 0.995

    if name == "nginx":
        events = jdk17.events(file, "jdk.ExecutionSample", "jdk.ProcessStart", stack_depth=1)
        master, *workers = of_type(events, "jdk.ProcessStart")
        counts = Counter(e["sampledThread"]["osProcessId"] for e in of_type(events, "jdk.ExecutionSample"))
        assert [worker["parentPid"] for worker in workers] == [master["pid"]] * 2
        assert all(counts[worker["pid"]] >= 20 for worker in workers), counts


@pytest.mark.parametrize(
    ("options", "frames", "frame_bytes"),
    [([], 1000, 16), ([], 50, 10_240), ([], 1000, 512), (["--stackdepth", 6000], 5000, 16)],
    ids=["1000 frames", "500 KB", "both", "a raised limit"],
)
def test_a_deep_stack_is_whole(nfr, build, tmp_path, options, frames, frame_bytes):
    recorded = record(
        nfr, tmp_path, *options, "--", program(build, "deep"), frames, frame_bytes, input="0.15"
    )
    assert recorded.count("bottom") >= 10
    for stack in recorded.through("bottom"):
        assert stack[0] == "_start"
        assert stack[stack.index("main") + 1 : stack.index("bottom")] == ("descend",) * frames


@pytest.mark.parametrize(
    ("options", "depth"), [([], 1024), (["--stackdepth", 20], 20)], ids=["default", "20"]
)
def test_a_stack_past_the_limit_is_marked(nfr, jdk17, build, tmp_path, options, depth):
    recorded = record(nfr, tmp_path, *options, "--", program(build, "deep"), 1100, 16, input="0.06")
    samples = of_type(jdk17.events(recorded.file, "jdk.ExecutionSample"), "jdk.ExecutionSample")
    deep = [sample for sample in samples if "bottom" in functions(sample)]
    assert {(len(functions(sample)), sample["stackTrace"]["truncated"]) for sample in deep} == {(depth, True)}
    assert {stack[0] for stack in recorded.through("bottom")} == {TRUNCATED}
    assert " truncated" in recorded.result.stderr


def test_a_stack_that_just_fits_is_not_marked(nfr, build, tmp_path):
    def stack_with(*options):
        recorded = record(nfr, tmp_path, *options, "--", program(build, "deep"), 10, 16, input="0.08")
        (stack,) = (stack for stack in recorded.stacks if stack[-1] == "bottom")
        return stack

    whole = stack_with()
    assert stack_with("--stackdepth", len(whole)) == whole
    assert stack_with("--stackdepth", len(whole) - 1) == (TRUNCATED, *whole[1:])


def test_a_handler_on_an_alternate_stack_is_charged_to_the_code_it_interrupted(nfr, build, tmp_path):
    """A documented limit: a second signal frame may not fit on that stack."""
    recorded = record(nfr, tmp_path, "--", program(build, "in_handler"), "alternate")
    assert recorded.count("interrupted") >= 0.9 * recorded.samples
    assert all(stack[0] == "_start" and "handler" not in stack for stack in recorded.through("interrupted"))


def test_through_a_signal_handler(nfr, build, tmp_path):
    recorded = record(nfr, tmp_path, "--", program(build, "in_handler"))
    for stack in recorded.through("handler"):
        assert stack[0] == "_start", stack
        assert stack.index("main") + 1 == stack.index("interrupted") < stack.index("handler")


def test_through_the_vdso(nfr, jdk17, build, tmp_path):
    recorded = record(nfr, tmp_path, "--", program(build, "clock_reader"))
    samples = of_type(jdk17.events(recorded.file, "jdk.ExecutionSample"), "jdk.ExecutionSample")
    inside = [e for e in samples if "vdso" in e["stackTrace"]["frames"][0]["method"]["type"]["name"]]
    assert len(inside) > len(samples) / 2
    for stack in map(functions, inside):
        assert stack[0] == "_start"
        assert any("clock_gettime" in function for function in stack[stack.index("main") :])
