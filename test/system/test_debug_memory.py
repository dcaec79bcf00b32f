"""Debug data beyond its budget costs lines, and not the recorder's memory."""

import re
import subprocess

import pytest

from always_on import OFTEN, OPTIONS, START, Launcher, work_in
from attached import status_of
from recorded import read_line
from runners import TIMEOUT_SECONDS

MODULES = 6
BUDGET_MB = 24
# The recorder without debug data takes a few.
OTHER_MB = 12
NOTE = "the debug data does not fit"

MAIN = """
#include <dlfcn.h>
#include <stdio.h>
#include <time.h>
int main(int count, char** paths) {
  for (int i = 1; i < count; i++) {
    void (*work)(void) = (void (*)(void))dlsym(dlopen(paths[i], RTLD_NOW), "work");
    for (clock_t end = clock() + CLOCKS_PER_SEC / 20; clock() < end;) work();
  }
  puts("done");
  fflush(stdout);
  return getchar() != EOF;
}
"""
WORK = "void work(void) { for (volatile int i = 0; i < 1000000; i++) continue; }\n"
# Each makes a module whose lines cost about 12 MB.
BALLAST = {
    "inflated": r".pushsection .debug_str,\"MS\",%progbits,1; .fill 12000000, 1, 65; .byte 0; .popsection",
    "rows": ".text; ballast: .rept 120000; .loc 1 1; .byte 0; .endr",
}


def lines_of(nfr, file, function):
    """For each module, whether its samples in this function have a line."""
    text = nfr("print", "--events", "jdk.ExecutionSample", "--stack-depth", 1, file).stdout
    found = re.findall(rf"^ +(\S+)\.{function}\(\)(.*)", text, re.MULTILINE)
    return {module: bool(re.search(r"line: +[1-9]", rest)) for module, rest in found}


@pytest.mark.parametrize("kind", BALLAST)
def test_modules_beyond_the_budget_keep_their_names(kind, nfr, tmp_path):
    (tmp_path / "main.c").write_text(MAIN)
    (tmp_path / "work.c").write_text(f'{WORK}__asm__("{BALLAST[kind]}");\n')
    compression = ["-gz=zlib"] if kind == "inflated" else []
    for arguments in (
        ["main.c", "-o", "main", "-ldl"],
        ["-g", *compression, "-fno-toplevel-reorder", "-shared", "-fPIC", "work.c", "-o", "0.so"],
    ):
        subprocess.run(["gcc", *arguments], cwd=tmp_path, check=True)
    modules = [tmp_path / f"{number}.so" for number in range(MODULES)]
    for module in modules[1:]:
        module.write_bytes(modules[0].read_bytes())

    flags = [f"{START}:{OFTEN}", f"{OPTIONS}:debugmemory={BUDGET_MB}m,repository={tmp_path}"]
    recorder = nfr.popen(*flags, tmp_path / "main", *modules, stdin=subprocess.PIPE)
    assert read_line(recorder.stdout) == "done\n"
    assert nfr("cmd", recorder.pid, "JFR.dump", f"filename={tmp_path}/out.jfr").returncode == 0
    resident_mb = int(status_of(recorder.pid)["RssAnon"].split()[0]) / 1024
    messages = recorder.communicate(timeout=TIMEOUT_SECONDS)[1]

    assert (recorder.returncode, messages.count(NOTE)) == (0, 1), messages
    has_lines = lines_of(nfr, tmp_path / "out.jfr", "work")
    assert len(has_lines) == MODULES
    assert set(has_lines.values()) == {True, False}
    assert nfr("print", "--events", "nfr.Notice", tmp_path / "out.jfr").stdout.count(NOTE) == 1
    assert resident_mb < BUDGET_MB + OTHER_MB


@pytest.mark.parametrize(("size", "notes"), [("1k", 1), ("0", 0)])
def test_record_takes_the_budget(size, notes, nfr, build, tmp_path):
    service = Launcher(nfr, build, tmp_path).unlinked
    result = nfr("record", "--debug-memory", size, "-i", "1ms", "--", service, cwd=tmp_path, input="early\n")
    assert (result.returncode, result.stderr.count(NOTE)) == (0, notes)
    assert work_in(nfr, tmp_path / "recording.jfr") == {"early"}
    assert set(lines_of(nfr, tmp_path / "recording.jfr", "early_work").values()) <= {False}
