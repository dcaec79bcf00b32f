"""A program without privileges cannot lead root's recorder to a file that it has no right to itself."""

import ctypes
import os
import shutil
import stat
import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest

from attached import Attachment, needs_root, require, running
from recorded import SOURCES, program, record
from recordings import collapsed
from runners import NOBODY, wait_until
from survival import FAST, Service, start_flag

pytestmark = needs_root

AS_NOBODY = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
PRIVATE, PUBLIC = 0o600, 0o644
each_mode = pytest.mark.parametrize("mode", [PRIVATE, PUBLIC], ids=["private", "public"])


class Places:
    """`theirs` is the program's, and `roots` is one that it may enter but not change."""

    def __init__(self, theirs: Path) -> None:
        self.theirs = theirs
        self.roots = theirs.parent / "roots"
        self.roots.mkdir()
        self.roots.chmod(0o755)
        self._libc = ctypes.CDLL(None)
        self.notices = self._libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)

    def watch(self, file: Path, mode: int) -> None:
        opened = 0x20
        file.chmod(mode)
        assert self._libc.inotify_add_watch(self.notices, bytes(file), opened) >= 0

    def was_opened(self) -> bool:
        try:
            return bool(os.read(self.notices, 4096))
        except BlockingIOError:
            return False

    def plant(self, name: str, target: Path) -> Path:
        link = self.theirs / name
        link.symlink_to(target)
        os.lchown(link, NOBODY, NOBODY)
        return link

    def compile(self, *arguments: object) -> None:
        command = ["gcc", "-O2", "-D_GNU_SOURCE", "-fno-optimize-sibling-calls", *arguments]
        subprocess.run(command, check=True, cwd=self.theirs)


@pytest.fixture
def places(unprivileged) -> Iterator[Places]:
    made = Places(unprivileged.directory)
    yield made
    os.close(made.notices)


def names(stacks) -> set[str]:
    return {function for stack in stacks for function in stack}


def run_as_nobody(nfr, directory: Path, source: str, *command: object) -> set[str]:
    require(nfr, source)
    return names(record(nfr, directory, "-i1ms", "--source", source, "--", *AS_NOBODY, *command).stacks)


@pytest.fixture
def readable_nfr(unprivileged, nfr):
    """Root's, with an agent that the program can load."""
    return type(nfr)(unprivileged.path)


@each_mode
@pytest.mark.parametrize("quick", [[], ["quick"]], ids=["alive", "gone"])
def test_a_module_under_a_false_name(mode, quick, nfr, build, places, tmp_path):
    whole = Path(shutil.copy(program(build, "libplugin_alpha.so"), places.roots))
    stripped = places.theirs / "stripped.so"
    subprocess.run(["objcopy", "--strip-all", whole, stripped], check=True)
    places.watch(whole, mode)
    record(nfr, tmp_path, "-i1ms", "--", program(build, "mislead"), stripped, whole, *quick)
    assert places.was_opened() == (mode == PUBLIC)


@each_mode
@pytest.mark.parametrize("source", ["agent", "kernel", "suspend"])
def test_a_link_to_a_debug_file(mode, source, readable_nfr, places, tmp_path):
    debug = places.roots / "app.debug"
    places.compile("-g", "-o", "app", SOURCES / "inlined.c")
    subprocess.run(["objcopy", "--only-keep-debug", "app", debug], check=True, cwd=places.theirs)
    subprocess.run(["objcopy", "-S", f"--add-gnu-debuglink={debug}", "app"], check=True, cwd=places.theirs)
    places.plant("app.debug", debug)
    places.watch(debug, mode)
    seen = run_as_nobody(readable_nfr, tmp_path, source, places.theirs / "app")
    assert (places.was_opened(), "main" in seen) == (mode == PUBLIC, mode == PUBLIC)


@pytest.mark.parametrize("mode", [PRIVATE, PUBLIC, None], ids=["private", "public", "pipe"])
@pytest.mark.parametrize("kind", ["split", "shared"])
def test_a_file_that_the_dwarf_names(mode, kind, readable_nfr, places, tmp_path):
    other = places.roots / "app.dwo"
    if kind == "split":
        places.compile("-g", "-gsplit-dwarf", "-c", "-o", other.with_suffix(".o"), SOURCES / "inlined.c")
        places.compile("-o", "app", other.with_suffix(".o"))
    else:
        if shutil.which("dwz") is None:
            pytest.skip("dwz is not installed")
        places.compile("-g", "-o", "app", SOURCES / "inlined.c")
        shutil.copy(places.theirs / "app", places.theirs / "twin")
        subprocess.run(["dwz", "-m", other, "app", "twin"], check=True, cwd=places.theirs)
    if mode is None:
        other.unlink()
        os.mkfifo(other)
    places.watch(other, mode or 0o666)
    seen = run_as_nobody(readable_nfr, tmp_path, "agent", places.theirs / "app")
    assert "main" in seen
    assert (places.was_opened(), "middle" in seen) == (mode == PUBLIC, mode == PUBLIC)


def test_a_program_that_its_user_cannot_reach_keeps_its_names(nfr, build, tmp_path):
    """As a server's workers cannot, when root has started it from a private directory."""
    host = shutil.copy(build / "test/hosts/drop_privileges", tmp_path)
    assert "main" in names(record(nfr, tmp_path, "-i1ms", "--", host).stacks)


def test_a_private_list_of_generated_code(nfr, unprivileged, build, places, tmp_path):
    require(nfr, "kernel")
    host = unprivileged.copy(build / "test/hosts/jit_code")
    script = f'echo $$; read go; exec "{host}"'
    with running(unprivileged, "sh", "-c", script) as target:
        listing = Path(f"/tmp/perf-{target.pid}.map")
        listing.write_text("1000 7fffffff0000 secret\n")
        try:
            places.watch(listing, PRIVATE)
            attachment = Attachment(nfr, target.pid, tmp_path, "-i1ms", "--source", "kernel")
            assert target.ask("go") == "ok jit_code"
            assert "[unknown]" in names(attachment.wait().stacks)
            assert not places.was_opened()
        finally:
            listing.unlink()


@pytest.mark.parametrize("name", ["file", "missing", "directory/new.jfr", "device"])
def test_an_output_through_a_planted_link(name, nfr, places):
    victim = places.roots / "victim"
    victim.write_text("kept")
    os.mknod(places.roots / "device", stat.S_IFCHR | 0o600, os.stat("/dev/null").st_rdev)
    targets = {"file": victim, "directory": places.roots}
    first = name.split("/")[0]
    places.plant(first, targets.get(first, places.roots / first))
    result = nfr("record", "-o", places.theirs / name, "--", "true")
    assert result.returncode == 1
    assert f"the symbolic link '{first}' is user {NOBODY}'s" in result.stderr
    assert sorted(file.name for file in places.roots.iterdir()) == ["device", "victim"]
    assert victim.read_text() == "kept"


def test_a_link_to_where_its_user_may_write_is_followed(nfr, places):
    elsewhere = places.theirs / "elsewhere"
    elsewhere.mkdir()
    os.chown(elsewhere, NOBODY, NOBODY)
    assert nfr("record", "-o", places.plant("link", elsewhere) / "a.jfr", "--", "true").returncode == 0
    assert nfr("summary", elsewhere / "a.jfr").returncode == 0
    assert nfr("record", "-o", places.plant("null", Path("/dev/null")), "--", "true").returncode == 0


def test_settings_through_a_planted_link(nfr, places):
    secret = places.roots / "secret"
    secret.write_text("<configuration version='2.0'/>")
    places.watch(secret, PRIVATE)
    result = nfr(start_flag(f"settings={places.plant('my.jfc', secret)}"), "true")
    assert result.returncode == 2
    assert "no right to read" in result.stderr
    assert not places.was_opened()


def test_directories_that_become_links_later(nfr, build, places, tmp_path):
    for name in ("dumps", "chunks"):
        (places.theirs / name).mkdir()
    flags = [
        f"-XX:FlightRecorderOptions:repository={places.theirs}/chunks",
        start_flag(f"filename={places.theirs}/dumps/end.jfr,flush-interval=50ms,{FAST}"),
    ]
    with Service(nfr, tmp_path, flags, [program(build, "churn")]) as service:
        first = sum(collapsed(nfr, service.dump("first.jfr")).values())
        for name in ("dumps", "chunks"):
            (places.theirs / name).rename(places.theirs / f"old {name}")
            places.plant(name, places.roots)
        refused = service.attempt("JFR.dump", f"filename={places.theirs}/dumps/now.jfr")
        assert refused.returncode == 1
        assert "symbolic link 'dumps'" in refused.stderr
        wait_until(lambda: "symbolic link 'chunks'" in service.messages(), "the recorder to complain")
        assert sum(collapsed(nfr, service.dump("second.jfr")).values()) >= first
        service.wait_for_lines(3)
        service.finish()
    assert "symbolic link 'dumps'" in service.messages()
    assert list(places.roots.iterdir()) == []


def test_a_link_into_another_process(nfr, places):
    """Its directory is open to all, but not the way there."""
    hidden = places.roots / "closed" / "open"
    hidden.mkdir(parents=True)
    hidden.chmod(0o777)
    hidden.parent.chmod(0o700)
    with running(nfr, "sh", "-c", "echo $$; read end", cwd=hidden) as other:
        link = places.plant("link", Path(f"/proc/{other.pid}/cwd"))
        assert "symbolic link 'link'" in nfr("record", "-o", link / "a.jfr", "--", "true").stderr
    assert list(hidden.iterdir()) == []


def test_a_module_behind_the_recorders_own_directory(nfr, build, places, tmp_path):
    inner = tmp_path / "inner"
    inner.mkdir()
    whole = Path(shutil.copy(program(build, "libplugin_alpha.so"), inner))
    loaded = shutil.copy(whole, places.theirs)
    places.watch(whole, PUBLIC)
    record(
        nfr,
        tmp_path,
        "-i1ms",
        "--",
        program(build, "mislead"),
        loaded,
        f"/proc/self/cwd/{whole.name}",
        cwd=inner,
    )
    assert not places.was_opened()


def test_a_repository_behind_a_link_of_its_user(nfr, places):
    link = places.plant("link", places.theirs)
    for _ in range(2):
        result = nfr(f"-XX:FlightRecorderOptions:repository={link}/new/chunks", start_flag(), "true")
        assert result.returncode == 0, result.stderr


def test_root_of_a_user_namespace_may_use_the_machines_links(nfr, unprivileged):
    if unprivileged.run("unshare", "-r", "true").returncode != 0:
        pytest.skip("a user namespace is not permitted here")
    result = unprivileged.run(
        "unshare", "-r", unprivileged.path, "record", "-o", "/proc/self/cwd/a.jfr", "true"
    )
    assert result.returncode == 0, result.stderr
    assert nfr("summary", unprivileged.directory / "a.jfr").returncode == 0
