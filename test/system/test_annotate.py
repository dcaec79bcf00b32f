"""`nfr annotate`, held against binutils."""

import json
import re
import shutil

import pytest

from made_up import MadeUp
from recorded import SOURCES, record
from recordings import hot_methods


def compile_split(nfr, binary, *flags):
    assert nfr.run("gcc", "-O2", "-g", *flags, "-o", binary, SOURCES / "split.c").returncode == 0
    return binary


@pytest.fixture(scope="module")
def binary(nfr, tmp_path_factory):
    return compile_split(nfr, tmp_path_factory.mktemp("annotate") / "split")


@pytest.fixture(scope="module")
def file(nfr, binary):
    return record(nfr, binary.parent, "-i", "2ms", "--", binary, 0.5).file


def annotate(nfr, *arguments):
    result = nfr("annotate", "--json", *arguments)
    assert (result.returncode, result.stderr) == (0, "")
    return json.loads(result.stdout)["functions"]


def test_instructions_and_lines_are_those_of_binutils(nfr, binary, file):
    (function,) = annotate(nfr, file, "sixty")
    instructions = function["instructions"]
    dump = nfr.run("objdump", "--disassemble=sixty", "--no-show-raw-insn", binary).stdout
    assert [each["address"] for each in instructions] == [
        int(x, 16) for x in re.findall(r"^ +(\w+):\t", dump, re.MULTILINE)
    ]
    hottest = max(instructions, key=lambda each: each["samples"])
    assert (
        nfr.run("addr2line", "-e", binary, hex(hottest["address"])).stdout.split()[0]
        == f"{hottest['file']}:{hottest['line']}"
    )
    text = nfr("annotate", file, "sixty").stdout
    assert re.search(rf"spin\.h:{hottest['line']}  for \(int i = 0; i < limit", text)
    assert re.search(rf"^ +{hottest['samples']} +[\d.]+% +{hottest['address']:x}  ", text, re.MULTILINE)
    assert "without samples)" in nfr("annotate", "--context", "1", file, "sixty").stdout


def test_an_inlined_function_shows_in_each_that_holds_it(nfr, file):
    functions = annotate(nfr, file, "count_to")
    assert [function["function"] for function in functions] == ["sixty", "ten"]


def test_the_samples_add_up_to_the_views(nfr, file):
    own = sum(row["self"] for row in hot_methods(nfr, file)["rows"] if row["module"] == "split")
    result = json.loads(nfr("annotate", "--json", file, "*").stdout)
    functions = [function for function in result["functions"] if function["module"] == "split"]
    assert sum(each["samples"] for function in functions for each in function["instructions"]) == own


def test_another_build_is_refused_and_a_copy_is_taken(nfr, binary, tmp_path):
    moving = shutil.copy(binary, tmp_path / "split")
    file = record(nfr, tmp_path, "--", moving, 0.2).file
    compile_split(nfr, moving, "-O1")
    result = nfr("annotate", file, "sixty")
    assert (result.returncode, result.stdout) == (1, "")
    assert re.search(r"its build id is \w{40}, and the recorded split had \w{40}", result.stderr)
    assert annotate(nfr, "--binary", binary, file, "sixty")
    moving.unlink()
    assert "--binary names a copy" in nfr("annotate", file, "sixty").stderr


def test_a_stripped_program_without_a_build_id(nfr, tmp_path):
    file = record(
        nfr, tmp_path, "--", compile_split(nfr, tmp_path / "bare", "-s", "-Wl,--build-id=none"), 0.2
    ).file
    name = next(row["function"] for row in hot_methods(nfr, file)["rows"] if row["module"] == "bare")
    result = nfr("annotate", file, name)
    assert (result.returncode, "has no build id" in result.stderr) == (0, True)
    assert f" {name.removeprefix('bare+0x')}  " in result.stdout


def test_what_cannot_be_annotated_says_why(nfr, file, tmp_path):
    foreign = MadeUp().samples(["main"], 1).write(tmp_path / "foreign.jfr")
    for source, name, message in (
        (file, "sixtty", "did you mean 'sixty'"),
        (file, "_start", "no sample was taken in '_start' itself"),
        (foreign, "main", "has no addresses"),
    ):
        result = nfr("annotate", source, name)
        assert (result.returncode, message in result.stderr) == (2, True), result.stderr
