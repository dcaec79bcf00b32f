"""Debian's kernel for any CPU, booted in qemu-system to run one script."""

import base64
import io
import re
import shutil
import subprocess
import tarfile
import tempfile
from dataclasses import dataclass
from pathlib import Path

from make import debian_packages, sysroot
from make.conda_tools import tools_directory
from make.platforms import Platform
from port_under_test import FailedError, NotRunError, expect, last_words

_TIMEOUT_SECONDS = 1800
# The console is the one device that needs no module, so the results leave through it.
_INIT = """#!/bin/busybox sh
/bin/busybox --install -s /bin
export PATH=/bin
mkdir -p /proc /sys /dev /tmp /results
chmod 1777 /tmp
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
cd /results
sh /script </dev/null
dmesg -n 1
echo "<results>"
tar cz . | base64
echo "</results>"
reboot -f
"""


@dataclass(frozen=True)
class Machine:
    # Debian's packages: the one that depends on the current kernel, and the emulator's.
    kernel: str
    package: str
    emulator: list[str]
    console: str
    # Debian's, where the platform has no architecture in this machine's release.
    architecture: str = ""
    suite: str = ""


@dataclass(frozen=True)
class Guest:
    platform: Platform
    machine: Machine

    @property
    def _kept(self) -> Path:
        return tools_directory() / "kernels" / self.machine.kernel

    def install(self) -> None:
        debian_packages.install("build", [self.machine.package, "cpio"])
        if (self._kept / "kernel").exists():
            return
        # The package that holds the kernel has its version in its name. Each suite may offer one.
        images = f"?reverse-depends(?exact-name({self.machine.kernel}))"
        with tempfile.TemporaryDirectory() as directory:
            root = Path(directory)
            architecture = self.machine.architecture or self.platform.debian
            sysroot.unpack(architecture, ["busybox-static", images], root, self.machine.suite)
            newest = max(root.glob("boot/vmlinu*"), key=lambda x: list(map(int, re.findall(r"\d+", x.name))))
            self._kept.mkdir(parents=True, exist_ok=True)
            shutil.copy(next(root.glob("**/bin/busybox")), self._kept)
            shutil.copy(newest, self._kept / "partial")
            (self._kept / "partial").rename(self._kept / "kernel")

    def run(
        self,
        script: Path,
        programs: dict[str, Path],
        results: Path,
        options: list[str],
        tree: Path | None = None,
    ) -> None:
        """`programs` is by path in the guest, and `tree` is laid over its root.

        What the script leaves in its directory comes to `results`.
        """
        tools = all(map(shutil.which, (self.machine.emulator[0], "cpio")))
        if not tools or not (self._kept / "kernel").exists():
            raise NotRunError(
                f"it needs {self.machine.package}, cpio and {self.machine.kernel}; INSTALL=yes fetches them"
            )
        with tempfile.TemporaryDirectory(prefix="nfr-guest-") as directory:
            root, initrd = Path(directory) / "root", Path(directory) / "initrd"
            self._populate(root, script, programs)
            if tree:
                shutil.copytree(tree, root, symlinks=True, dirs_exist_ok=True)
            names = "".join(f"{path.relative_to(root)}\n" for path in sorted(root.rglob("*")))
            pack = ["cpio", "--create", "--format=newc", "--owner=0:0", "--quiet", "-O", str(initrd)]
            subprocess.run(pack, input=names, text=True, cwd=root, check=True)
            console = self._boot(initrd, options)
        archive = re.search("<results>(.*)</results>", console, re.DOTALL)
        if archive is None:
            raise FailedError(f"the guest has not finished: {last_words(console)}")
        with tarfile.open(fileobj=io.BytesIO(base64.b64decode(archive[1]))) as files:
            for member in files:
                if member.isfile() and (content := files.extractfile(member)):
                    (results / Path(member.name).name).write_bytes(content.read())

    def _populate(self, root: Path, script: Path, programs: dict[str, Path]) -> None:
        for name in ("bin", "lib", "hosts"):
            (root / name).mkdir(parents=True)
        # Some CPUs' programs name their loader there.
        (root / "lib64").symlink_to("lib")
        (root / "init").write_text(_INIT)
        (root / "init").chmod(0o755)
        shutil.copy(script, root / "script")
        shutil.copy(self._kept / "busybox", root / "bin")
        for name, program in programs.items():
            strip = [f"{self.platform.triple}-strip", "--strip-debug", "-o", str(root / name), str(program)]
            subprocess.run(strip, check=True)
            self._copy_libraries(program, root / "lib")

    def _copy_libraries(self, file: Path, into: Path) -> None:
        places = [Path("/usr", self.platform.triple, "lib"), *sysroot.library_directories(self.platform)]
        places += [Path("/usr/lib", self.platform.triple), Path("/lib", self.platform.triple)]
        dynamic = subprocess.check_output([f"{self.platform.triple}-readelf", "--dynamic", file], text=True)
        # The C library loads the last by itself, to cancel a thread.
        for name in [*re.findall(r"\(NEEDED\).*\[(.+)\]", dynamic), "libgcc_s.so.1"]:
            if not (into / name).exists():
                found = [place / name for place in places if (place / name).exists()]
                expect(found, f"{file.name} needs {name}, which is not here")
                shutil.copy(found[0], into / name)
                self._copy_libraries(found[0], into)

    def _boot(self, initrd: Path, options: list[str]) -> str:
        command = [*self.machine.emulator, *options, "-m", "512", "-nodefaults", "-nic", "none", "-no-reboot"]
        command += ["-display", "none", "-serial", "stdio", "-kernel", str(self._kept / "kernel")]
        command += ["-initrd", str(initrd), "-append", f"console={self.machine.console} quiet panic=-1"]
        try:
            console = subprocess.run(
                command,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                timeout=_TIMEOUT_SECONDS,
            ).stdout
        except subprocess.TimeoutExpired as expired:
            console = (expired.stdout or b"") + f" (ended after {_TIMEOUT_SECONDS} s)".encode()
        return console.decode(errors="replace")
