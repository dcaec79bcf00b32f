"""Names stay text in every output."""

import gzip
import json
from xml.etree import ElementTree

import pytest

from made_up import MadeUp
from pages import hovered, page_of, table

_NAME = "</script><img src=x onerror='window.ran=1'>]]><!--\"a;b\nc\x1b[31m\udcff&amp;\ufffe${x}"
_SHOWN = _NAME.translate(dict.fromkeys(map(ord, "\n\x1b\udcff"), "?"))


@pytest.fixture
def file(tmp_path):
    made = MadeUp().event("jdk.JVMInformation", 0, _NAME, 0, 100)
    thread = made.thread(_NAME, 101, _NAME)
    made.samples([f"{_NAME}|{_NAME}"], 200, thread).samples(
        [f"{_NAME}|{_NAME}"], 1, made.thread(_NAME, 102, _NAME)
    )
    made.event("nfr.Crash", 9, thread, made.stack([_NAME]), _NAME)
    return made.write(tmp_path / "<b>'&.jfr")


def check_nothing_was_markup(browser):
    assert browser.evaluate("[window.ran, document.querySelectorAll('img, h1 *').length]") == [None, 0]


@pytest.mark.parametrize(("command", "ending"), [("flame", "html"), ("flame", "svg"), ("report", "html")])
def test_in_a_page(nfr, browser, file, command, ending):
    page = page_of(nfr, command, file, "--title", _NAME, ending=ending)
    browser.open(page)
    name, *amounts = hovered(browser, 0.5, 1)
    # XML cannot hold U+FFFE.
    assert (name.replace("\ufffd", "\ufffe"), amounts) == (_SHOWN, [201, 201])
    if command == "report":
        assert table(browser) == [(_SHOWN, 201, 201)]
        assert browser.texts(".lanes label span")[0] == f"{_SHOWN} (101)"
        assert len(browser.texts(".finding")) == 3
    if ending == "svg":
        ElementTree.parse(page)
    check_nothing_was_markup(browser)


def test_in_a_diff(nfr, browser, file, tmp_path):
    result = nfr("diff", "-o", tmp_path / "diff.html", file, file)
    assert (result.returncode, "\x1b" in result.stdout) == (0, False)
    browser.open(tmp_path / "diff.html")
    assert browser.texts("td .link") == [_SHOWN]
    check_nothing_was_markup(browser)
    assert json.loads(nfr("diff", "--json", file, file).stdout)["rows"][0]["function"] == _NAME.replace(
        "\udcff", "\ufffd"
    )


def test_in_the_exports(nfr, file):
    def export(name):
        return nfr("export", "--format", name, file, text=False).stdout

    assert export("collapsed").decode() == _SHOWN.replace(";", ":") + " 201\n"
    assert _SHOWN.encode() in gzip.decompress(export("pprof"))
    whole = _NAME.replace("\udcff", "\ufffd")
    assert json.loads(export("speedscope"))["shared"]["frames"][-1] == {"name": whole, "file": whole}
    assert {event["name"] for event in json.loads(export("trace"))["traceEvents"] if event["ph"] == "B"} == {
        whole
    }
