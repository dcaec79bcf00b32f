"""Copies into an installed tree the libraries that nfr needs beyond glibc, and their licences."""

import re
import shutil
import subprocess
from pathlib import Path

from make import sysroot
from make.dist.kit import GLIBC, Kit
from make.errors import ConfigureError

# A library that is not here stops the build, so that none goes without its licence.
_PACKAGE_OF_LIBRARY = {
    "libbz2": "libbz2-1.0",
    "libcapstone": "libcapstone4",
    "libdeflate": "libdeflate0",
    "libdw": "libdw1",
    "libelf": "libelf1",
    "libgcc_s": "libgcc-s1",
    "libiberty": "libiberty-dev",
    "liblzma": "liblzma5",
    "libpugixml": "libpugixml1v5",
    "libstdc++": "libstdc++6",
    "libunwind": "libunwind8",
    "libunwind-x86_64": "libunwind8",
    "libz": "zlib1g",
    "libzstd": "libzstd1",
}
_COMPILED_IN = ("libfmt-dev", "libcli11-dev", "robin-map-dev", "libprotozero-dev")
_INTRODUCTION = """\
nfr uses the works below. The file of each one's name holds its copyright and licence.

The libraries in lib/nfr/bundled are Debian's builds, except libiberty.so, which holds the
demanglers of Debian's libiberty.a. They are linked dynamically, and you may replace them
with builds of your own. The source of each, with its patches and build scripts, is the
Debian source package named here, at https://snapshot.debian.org/package/NAME/VERSION/.

Parts of GCC's runtime are compiled in under the GCC Runtime Library Exception.

"""


def _needed_by(kit: Kit, file: Path) -> list[str]:
    """Fails if the file asks for a newer glibc, or would search for libraries outside the tree."""
    text = subprocess.check_output([kit.tool("readelf"), "--wide", "--dynamic", "--dyn-syms", file], text=True)
    for minor in re.findall(r"UND \S+@GLIBC_2\.(\d+)", text):
        if int(minor) > int(GLIBC.split(".")[1]):
            raise ConfigureError(f"{file.name} needs glibc 2.{minor}.")
    for paths in re.findall(r"\(R(?:UN)?PATH\).*\[(.*)]", text):
        if not all(path.startswith("$ORIGIN") for path in paths.split(":")):
            raise ConfigureError(f"{file.name} has the run path {paths}.")
    return re.findall(r"\(NEEDED\).*\[(.+)]", text)


def _write_licences(kit: Kit, bundled: set[str], directory: Path) -> None:
    directory.mkdir()
    lines = []
    for package in (*sorted(bundled), *_COMPILED_IN):
        root = kit.debian if package in bundled else Path("/")
        notice = (root / "usr/share/doc" / package / "copyright").read_bytes()
        (directory / package).write_bytes(notice)
        # Debian's notices refer to these texts instead of holding them.
        for text in re.findall(rb"/usr/share/common-licenses/[\w.-]*\w", notice):
            shutil.copy(text.decode(), directory)
        origin = f"source {sysroot.source_package(root, package)}" if package in bundled else "compiled in"
        lines.append(f"{package}: {origin}\n")
    (directory / "README").write_text(_INTRODUCTION + "".join(lines))


def add_libraries(kit: Kit, tree: Path) -> None:
    directory = tree / "lib/nfr/bundled"
    directory.mkdir(parents=True)
    packages = set()
    pending = [tree / "bin/nfr", *tree.glob("lib/**/*.so.1")]
    while pending:
        for name in _needed_by(kit, pending.pop()):
            if (directory / name).exists() or any(kit.old_system.glob(f"lib*/{name}")):
                continue
            if (package := _PACKAGE_OF_LIBRARY.get(name.split(".")[0])) is None:
                raise ConfigureError(f"the licence of {name} is not known.")
            packages.add(package)
            source = next(place / name for place in kit.library_directories if (place / name).exists())
            pending.append(Path(shutil.copy(source, directory)))
    _write_licences(kit, packages, tree / "share/doc/nfr/licenses")
