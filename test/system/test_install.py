"""The installed tree and the Debian package, used from outside the checkout."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from recorded import program, record
from runners import Nfr

CONSUMER = """
#include <nfr.h>
#include <nfr_warmup.h>
int main(int argc, char** argv) {
  nfr_init(&argc, argv);
  const nfr_field fields[] = {{"answer", NFR_INT64}};
  const nfr_value values[] = {nfr_int64(42)};
  nfr_commit(nfr_define("consumer.Hello", fields, 1), NFR_NOW, values);
  return 0;
}
"""


def run(*command, **options) -> str:
    result = subprocess.run(command, capture_output=True, text=True, timeout=120, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def need(*programs: str) -> None:
    for name in programs:
        if shutil.which(name) is None:
            pytest.skip(f"{name} is not installed: run ./configure --install-packages=test")


@pytest.fixture(scope="module")
def installed(build, tmp_path_factory) -> Path:
    """It has been moved since it was installed."""
    home = tmp_path_factory.mktemp("installed")
    run("cmake", "--install", build, "--prefix", home / "first")
    return (home / "first").rename(home / "moved")


@pytest.fixture(scope="module")
def package(build, tmp_path_factory) -> Path:
    need("dpkg-deb", "dpkg-shlibdeps", "file")
    home = tmp_path_factory.mktemp("package")
    run("cpack", "--config", build / "CPackConfig.cmake", "-B", home, cwd=home)
    (file,) = home.glob("nfr_*.deb")
    run("dpkg-deb", "--raw-extract", file, home / "unpacked")
    return home / "unpacked"


@pytest.fixture(params=["installed", "package"])
def prefix(request) -> Path:
    root = request.getfixturevalue(request.param)
    return root / "usr" if request.param == "package" else root


def check_consumer(prefix: Path, consumer: Path) -> None:
    assert "[libnfr.so.1]" in run("readelf", "--dynamic", consumer)
    file = consumer.with_name("consumer.jfr")
    variables = os.environ | {"LD_LIBRARY_PATH": str(prefix / "lib"), "TMPDIR": str(consumer.parent)}
    run(consumer, f"-XX:StartFlightRecording:filename={file}", env=variables)
    assert "answer = 42" in run(prefix / "bin/nfr", "print", "--events", "consumer.Hello", file)


def test_it_records_and_reports(prefix, build, tmp_path):
    nfr = Nfr(prefix / "bin/nfr", cwd=tmp_path)
    recorded = record(nfr, tmp_path, "-i1ms", "--", program(build, "deep"), 3, 16, input="0.1\n")
    assert recorded.count("bottom") > 50
    assert f"{prefix}/lib/libnfr.so" in nfr("view", "native-libraries", "--width=300", recorded.file).stdout
    assert nfr("report", recorded.file).returncode == 0
    assert "bottom" in (tmp_path / "test.html").read_text()


def test_a_consumer_with_pkg_config(prefix, tmp_path):
    need("pkg-config")
    variables = os.environ | {"PKG_CONFIG_PATH": str(prefix / "lib/pkgconfig")}
    flags = run("pkg-config", "--cflags", "--libs", "nfr", "nfr_warmup", env=variables).split()
    (tmp_path / "main.c").write_text(CONSUMER)
    run("cc", "-Wall", "-Werror", "-o", "consumer", "main.c", *flags, cwd=tmp_path)
    check_consumer(prefix, tmp_path / "consumer")


def test_a_consumer_with_find_package(prefix, tmp_path):
    (tmp_path / "main.c").write_text(CONSUMER)
    (tmp_path / "CMakeLists.txt").write_text("""
        cmake_minimum_required(VERSION 3.22)
        project(consumer C)
        find_package(nfr 0.1 REQUIRED)
        add_executable(consumer main.c)
        target_link_libraries(consumer PRIVATE nfr::nfr nfr::warmup)
    """)
    run("cmake", "-GNinja", "-Bbuild", f"-DCMAKE_PREFIX_PATH={prefix}", cwd=tmp_path)
    run("cmake", "--build", "build", cwd=tmp_path)
    check_consumer(prefix, tmp_path / "build/consumer")


def test_a_script_that_asks_for_the_plain_name_gets_the_agent(installed, tmp_path):
    script = "import ctypes; ctypes.CDLL('libnfr.so').nfr_now(); print(open('/proc/self/maps').read())"
    maps = record(Nfr(installed / "bin/nfr"), tmp_path, "--", sys.executable, "-c", script).result.stdout
    assert set(re.findall(r"/\S*libnfr\.so\S*", maps)) == {f"{installed}/lib/libnfr.so.1"}


def test_no_file_names_the_prefix_or_the_build(installed, build):
    for file in [*installed.glob("lib/pkgconfig/*"), *installed.glob("lib/cmake/*/*")]:
        assert not re.search(f"{re.escape(str(installed.parent))}|{re.escape(str(build))}", file.read_text())
    for file in [installed / "bin/nfr", *installed.glob("lib/*.so")]:
        assert set(re.findall(r"path: \[(.*)\]", run("readelf", "--dynamic", file))) <= {"$ORIGIN"}


def test_the_package_depends_on_each_library_that_it_links(package):
    control = (package / "DEBIAN/control").read_text()
    depends = {word.split()[0] for word in re.search(r"^Depends: (.*)", control, re.MULTILINE)[1].split(",")}
    for name in re.findall(r"NEEDED.*\[(.*)\]", run("readelf", "--dynamic", package / "usr/bin/nfr")):
        owners = {line.split(":")[0] for line in run("dpkg-query", "--search", f"*/{name}").splitlines()}
        assert owners & depends, name
    assert not [name for name in depends if name.endswith("-dev")]
    assert "libnfr 1 nfr" in (package / "DEBIAN/shlibs").read_text()
    for path in ("man/man1/nfr.1.gz", "zsh/vendor-completions/_nfr", "bash-completion/completions/nfr"):
        assert (package / "usr/share" / path).is_file()


def test_the_man_page_has_every_command_and_option(installed, nfr):
    need("man")
    command = ["man", "--warnings", "--nh", "--nj", "-l", installed / "share/man/man1/nfr.1"]
    page = nfr.run(*command, env=os.environ | {"MANWIDTH": "200", "LC_ALL": "C"})
    assert (page.returncode, page.stderr) == (0, "")
    commands = re.findall(r"^  ([a-z][a-z-]+)  ", nfr("help").stdout, re.MULTILINE)
    assert "record" in commands
    for name in set(commands) - {"help"}:
        assert f"Usage: nfr {name}" in page.stdout
        for option in set(re.findall(r"--[a-z-]+", nfr("help", name).stdout)) - {"--help"}:
            assert option in page.stdout
    for word in ("JFR.dump", "trigger-cpu", "preserve-repository", "NFR_OPTIONS"):
        assert word in page.stdout
