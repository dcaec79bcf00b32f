"""Builds the relocatable tarballs in build/dist: python3 -m make.dist JOBS [CPU...]"""

import re
import shutil
import sys
from pathlib import Path

from make.configuration import ROOT
from make.dist import bundle
from make.dist.kit import ARCHITECTURES, Kit
from make.errors import ConfigureError, run_step


def build_tarball(kit: Kit, jobs: str) -> Path:
    build = ROOT / "build/dist" / kit.cpu
    options = [f"--target=linux-{kit.cpu}", f"--toolchain={kit.provide()}", f"--build-dir={build}"]
    run_step("configure", [str(ROOT / "configure"), *options, "--no-default"])
    run_step("build", ["cmake", "--build", str(build), "--parallel", jobs])
    version = re.findall(r"^CMAKE_PROJECT_VERSION:\w+=(.+)", (build / "CMakeCache.txt").read_text(), re.M)[0]
    tree = build / f"nfr-{version}"
    shutil.rmtree(tree, ignore_errors=True)
    run_step("install", ["cmake", "--install", str(build), "--strip", "--prefix", str(tree)])
    bundle.add_libraries(kit, tree)
    tarball = build.parent / f"{tree.name}-linux-{kit.cpu}.tar.gz"
    ownership = ["--owner=0", "--group=0", "--mode=go=u,go-w"]
    run_step("pack", ["tar", "-czf", str(tarball), *ownership, "-C", str(build), tree.name])
    return tarball


def main(jobs: str, *cpus: str) -> int:
    try:
        for cpu in cpus or ARCHITECTURES:
            if cpu not in ARCHITECTURES:
                raise ConfigureError(f"there is no tarball for {cpu}, only for {' and '.join(ARCHITECTURES)}.")
            print(f"Wrote {build_tarball(Kit(cpu), jobs)}")
    except (ConfigureError, OSError) as error:
        print(f"make dist: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
