"""Unpacks the tarballs of `make dist` in trees that hold nothing but a C library, and records there."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT))

from make import sysroot  # noqa: E402
from make.dist.kit import GLIBC, Kit  # noqa: E402

DEBIAN = {"Debian 11": "bullseye", "Debian 13": "trixie"}


def output_of(*command: str | Path) -> str:
    result = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert result.returncode == 0, f"{command}: {result.stderr}"
    return result.stdout


def unpack(kit: Kit, into: Path) -> None:
    """With a program that is built for the oldest glibc."""
    into.mkdir()
    tarball = max(ROOT.glob(f"build/dist/nfr-*-linux-{kit.cpu}.tar.gz"), key=lambda x: x.stat().st_mtime)
    output_of("tar", "-xf", tarball, "-C", into, "--strip-components=1")
    output_of(kit.tool("gcc"), "-O2", "-g", "-pthread", "-o", into / "split", ROOT / "test/programs/split.c")


def assert_is_named_profile(collapsed: str) -> None:
    counts = {line.rpartition(" ")[0]: int(line.rpartition(" ")[2]) for line in collapsed.splitlines()}
    assert sum(count for stack, count in counts.items() if "main;" in stack and "sixty" in stack) >= 40, (
        counts
    )


def try_in(tree: Path, unpacked: Path) -> None:
    """As a user without privileges."""
    mounts = [
        "--bind",
        str(tree),
        "/",
        "--bind",
        str(unpacked),
        "/somewhere",
        "--proc",
        "/proc",
        "--dev",
        "/dev",
    ]
    isolation = ["--unshare-user", "--unshare-pid", "--uid", "1000", "--clearenv", "--tmpfs", "/tmp"]
    nfr = ["bwrap", *mounts, *isolation, "--chdir", "/somewhere", "/somewhere/bin/nfr"]
    starts = (
        ["record", "-o", "test.jfr", "--"],
        ["record", "--alloc", "--locks", "--io", "--wall", "-o", "test.jfr", "--"],
        ["-XX:StartFlightRecording:settings=profile,filename=test.jfr"],
    )
    for start in starts:
        output_of(*nfr, *start, "./split", "1")
        assert_is_named_profile(output_of(*nfr, "export", "test.jfr"))
    assert "split.c:" in output_of(*nfr, "view", "hot-methods", "--by", "line", "test.jfr")
    assert "sixty" in output_of(*nfr, "annotate", "test.jfr", "sixty")


def main() -> None:
    native, arm = Kit("x86_64"), Kit("aarch64")
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        unpack(native, scratch / "x86_64")
        trees = {f"glibc {GLIBC}": scratch / "old"}
        shutil.copytree(native.old_system / "lib64", scratch / "old/lib64", symlinks=True)
        for title, suite in DEBIAN.items():
            trees[title] = scratch / suite
            sysroot.unpack("amd64", ["libc6"], trees[title], suite)
            for link in (trees[title] / "lib", trees[title] / "lib64"):
                if not link.exists():
                    link.symlink_to(f"usr/{link.name}")
        for title, tree in trees.items():
            try_in(tree, scratch / "x86_64")
            print(f"x86_64 on {title}: passes", flush=True)

        unpack(arm, scratch / "aarch64")
        qemu = ["qemu-aarch64", "-L", str(arm.old_system)]
        nfr, file = [*qemu, f"{scratch}/aarch64/bin/nfr"], scratch / "x86_64/test.jfr"
        assert_is_named_profile(output_of(*nfr, "export", file))
        assert "agent" in output_of(*nfr, "doctor")
        print(f"aarch64 on glibc {GLIBC}, under qemu-user: starts and reads")


if __name__ == "__main__":
    main()
