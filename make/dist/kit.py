"""What a tarball is built with: conda-forge's compiler, which targets an old glibc, and Debian 11's libraries."""

import re
from dataclasses import dataclass
from pathlib import Path

from make import conda_tools, sysroot
from make.errors import run_step
from make.target import Target

GLIBC = "2.28"
# conda-forge's name and Debian's.
ARCHITECTURES = {"x86_64": ("64", "amd64"), "aarch64": ("aarch64", "arm64")}
_OLD_RELEASE = "bullseye"
_OLD_PACKAGES = """libdw1 libdw-dev libelf1 libelf-dev libdeflate0 libdeflate-dev liblzma5 liblzma-dev libzstd1
    libzstd-dev zlib1g zlib1g-dev libbz2-1.0 libcapstone4 libcapstone-dev libpugixml1v5 libpugixml-dev libunwind8
    libunwind-dev libgcc-s1 libstdc++6 gcc-10-base"""
# Of this machine's release, for its newer headers and demanglers.
_NEW_PACKAGES = "libiberty-dev linux-libc-dev libdebuginfod-dev libcurl4-openssl-dev libmicrohttpd-dev"
_DEMANGLERS = ("cplus_demangle_v3_callback", "rust_demangle_callback")


@dataclass(frozen=True)
class Kit:
    cpu: str

    @property
    def directory(self) -> Path:
        return conda_tools.tools_directory() / "dist" / self.cpu

    @property
    def debian(self) -> Path:
        return self.directory / "debian"

    @property
    def library_directories(self) -> list[Path]:
        return [self.debian / f"{prefix}lib/{self.cpu}-linux-gnu" for prefix in ("usr/", "")]

    @property
    def old_system(self) -> Path:
        """A tree with nothing but that glibc."""
        return self.directory / f"compiler/{self.cpu}-conda-linux-gnu/sysroot"

    def tool(self, name: str) -> str:
        return str(self.directory / f"compiler/bin/{self.cpu}-conda-linux-gnu-{name}")

    def provide(self) -> Path:
        """Installs it unless it is there. Returns its toolchain file."""
        file = self.directory / "toolchain.cmake"
        if file.exists():
            return file
        conda, debian = ARCHITECTURES[self.cpu]
        compiler = (f"gxx_impl_linux-{conda}=15", f"sysroot_linux-{conda}={GLIBC}")
        conda_tools.create(self.directory / "compiler", *compiler)
        # Or every file that it links would search the compiler's own directory.
        for specs in self.directory.glob("compiler/lib/gcc/*/*/*specs"):
            text = re.sub(r"-rpath /\S+?/lib\b(?![\w/])", "", specs.read_text())
            specs.unlink()
            specs.write_text(text)
        sysroot.unpack(debian, _OLD_PACKAGES.split(), self.debian, _OLD_RELEASE)
        sysroot.unpack(debian, _NEW_PACKAGES.split(), self.debian)
        for link in self.library_directories[0].glob("*.so"):
            if link.is_symlink() and (target := link.readlink()).is_absolute():
                link.unlink()
                link.symlink_to(self.debian / target.relative_to("/"))
        self._make_libiberty_shared()
        file.write_text(self._toolchain())
        return file

    def _make_libiberty_shared(self) -> None:
        """Its licence wants users to be able to replace it."""
        archive = self.library_directories[0] / "libiberty.a"
        options = ["-shared", "-Wl,-soname,libiberty.so", *(f"-Wl,-u,{name}" for name in _DEMANGLERS)]
        shared = archive.with_suffix(".so")
        run_step("link libiberty", [self.tool("gcc"), *options, "-o", str(shared), str(archive)])
        archive.unlink()

    def _toolchain(self) -> str:
        headers = f"-isystem {self.debian}/usr/include -isystem {self.debian}/usr/include/{self.cpu}-linux-gnu"
        variables = {
            "CMAKE_C_COMPILER": self.tool("gcc"),
            "CMAKE_CXX_COMPILER": self.tool("g++"),
            "CMAKE_C_FLAGS_INIT": headers,
            "CMAKE_CXX_FLAGS_INIT": headers,
            # The old release's libstdc++ is too old for this compiler.
            "CMAKE_SHARED_LINKER_FLAGS_INIT": "-static-libstdc++ -Wl,--enable-new-dtags",
            # Without new tags, the run path also serves the libraries' own needs.
            "CMAKE_EXE_LINKER_FLAGS_INIT": "-static-libstdc++ -Wl,--disable-new-dtags",
            "CMAKE_INSTALL_RPATH": "$ORIGIN/../lib/nfr/bundled",
            "CMAKE_FIND_ROOT_PATH": str(self.debian),
            "CMAKE_FIND_ROOT_PATH_MODE_PROGRAM": "NEVER",
            "CMAKE_FIND_ROOT_PATH_MODE_LIBRARY": "ONLY",
            "CMAKE_FIND_ROOT_PATH_MODE_INCLUDE": "ONLY",
            "NFR_SYSROOT_LIBRARIES": ";".join(map(str, self.library_directories)),
        }
        if self.cpu != Target.this_machine().cpu:
            variables |= {"CMAKE_SYSTEM_NAME": "Linux", "CMAKE_SYSTEM_PROCESSOR": self.cpu}
        return "".join(f'set({name} "{value}" CACHE STRING "")\n' for name, value in variables.items())
