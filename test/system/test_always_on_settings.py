"""Settings: built in, from .jfc files as they are found in the wild, and given wrongly."""

from pathlib import Path

import pytest

from always_on import OPTIONS, Launcher

CORPUS = Path(__file__).resolve().parents[3] / "shared" / "corpus"
SMALL = """<?xml version="1.0" encoding="UTF-8"?>
<configuration version="2.0" label="Größe">
  <event name="jdk.ExecutionSample">
    <setting name="enabled">true</setting>
    <setting name="period">7 ms</setting>
  </event>
</configuration>
"""
SAVED = {
    "bom": SMALL.encode("utf-8-sig"),
    "utf-16": SMALL.replace("UTF-8", "UTF-16").encode("utf-16"),
    "utf-16-be": ("\ufeff" + SMALL).encode("utf-16-be"),
    "latin-1": SMALL.replace("UTF-8", "ISO-8859-1").encode("latin-1"),
    "crlf": SMALL.replace("\n", "\r\n").encode(),
    "comments": SMALL.replace("7 ms", "<!-- was 20 -->7 ms")
    .replace("<event", "<!-- <event> --><event")
    .encode(),
    "spaces": SMALL.replace("7 ms", "\n\t 7  ms \n").replace(">true<", "> true <").encode(),
    "no-break-space": SMALL.replace("7 ms", "7\u00a0ms").encode(),
    "blank-first-line": ("\n" + SMALL).encode(),
}


@pytest.fixture(scope="module")
def service(nfr, build, tmp_path_factory):
    with Launcher(nfr, build, tmp_path_factory.mktemp("settings")).start(
        f"{OPTIONS}:stackdepth=64"
    ) as started:
        yield started


def sampling(service, *options: str) -> str:
    """The period of the samples that a recording with these options takes, or "off"."""
    service.cmd("JFR.start", "name=probe", *options)
    setting = service.setting("probe")
    service.cmd("JFR.stop", "name=probe")
    return "off" if setting.startswith("enabled=false") else setting.removeprefix("enabled=true,period=")


def check_method_profiling(service, settings: object, usual: str) -> None:
    assert sampling(service, f"settings={settings}") == usual
    for level, period in {"high": "10 ms", "max": "1 ms", "off": "off"}.items():
        assert sampling(service, f"settings={settings}", f"method-profiling={level}") == period


@pytest.mark.parametrize(("name", "usual"), [("default", "20 ms"), ("profile", "10 ms")])
def test_built_in_settings(name, usual, service):
    check_method_profiling(service, name, usual)


@pytest.mark.parametrize(("name", "usual"), [("default", "20 ms"), ("profile", "10 ms")])
def test_settings_of_the_jdk(name, usual, service, jdk):
    home = (jdk.home / "bin" / "jfr").resolve().parents[1]
    check_method_profiling(service, home / "lib" / "jfr" / f"{name}.jfc", usual)


def test_settings_of_the_corpus(service):
    files = sorted(CORPUS.glob("*.jfc"))
    if not files:
        pytest.skip("no .jfc files in ../shared/corpus, which is not part of the repository")
    for file in files:
        text = file.read_text()
        samples = "ExecutionSample" in text or "execution_sample" in text
        assert sampling(service, f"settings={file}") == ("20 ms" if samples else "off"), file
        if "method-sampling-interval" in text:
            assert sampling(service, f"settings={file}", "method-sampling-interval=maximum") == "10 ms", file
            assert sampling(service, f"settings={file}", "method-sampling-interval=off") == "off", file


@pytest.mark.parametrize("form", SAVED)
def test_file_as_an_editor_saves_it(form, service, tmp_path):
    (tmp_path / "my settings.jfc").write_bytes(SAVED[form])
    assert sampling(service, f"settings={tmp_path}/my settings.jfc") == "7 ms"


def test_event_settings_override_the_file(service):
    assert sampling(service, "jdk.ExecutionSample#period=3ms", "settings=profile") == "3 ms"
    assert sampling(service, "settings=none") == "off"
    assert (
        sampling(service, "settings=none", "+jdk.ExecutionSample#enabled=true", "ExecutionSample#period=4ms")
        == "4 ms"
    )
    assert sampling(service, "jdk.GarbageCollection#enabled=true") == "20 ms"


@pytest.mark.parametrize(
    ("option", "words"),
    [
        ("filname=a.jfr", ["'filname'", "'filename'"]),
        ("maxage=10", ["maxage", "'10'"]),
        ("duration=5parsecs", ["duration", "parsecs"]),
        ("maxsize=5xb", ["maxsize", "xb"]),
        ("maxsize=99999999999999999999g", ["maxsize"]),
        ("delay=-1s", ["delay"]),
        ("disk=ture", ["disk", "ture"]),
        ("name=12", ["name", "number"]),
        ("settings=profil", ["'profil'", "'profile'"]),
        ("settings=/dev/zero", ["/dev/zero", "regular file"]),
        ("method-profiling=hihg", ["'hihg'", "'high'"]),
        ("method-profilng=high", ["'method-profilng'", "'method-profiling'"]),
        ("jdk.ExecutionSampel#period=5ms", ["'jdk.ExecutionSample'"]),
        ("jdk.CPULoad#perod=5s", ["'perod'", "'period'"]),
        ("stackdepth=9", ["stackdepth", OPTIONS]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_wrong_option_names_itself(option, words, service):
    complaint = service.cmd("JFR.start", option, status=2)
    assert all(word in complaint for word in words), complaint


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize(
    ("right", "wrong", "words"),
    [
        ("7 ms", "7 parsecs", ["line 5", "parsecs"]),
        (">true<", ">ture<", ["line 4", "ture"]),
        ("</event>", "</evnt>", ["line 6", "XML"]),
        ("event", "evnt", ["line 3", "'event'"]),
        ('"period"', '"peroid"', ["line 5", "'period'"]),
        ("ExecutionSample", "ExecutionSampel", ["line 4", "'jdk.ExecutionSample'"]),
    ],
    ids=["unit", "boolean", "xml", "element", "setting", "event"],
)
def test_wrong_file_names_itself_and_the_line(right, wrong, words, encoding, service, tmp_path):
    (tmp_path / "wrong.jfc").write_text(SMALL.replace(right, wrong), encoding=encoding)
    complaint = service.cmd("JFR.start", f"settings={tmp_path}/wrong.jfc", status=2)
    assert all(word in complaint for word in ["wrong.jfc", *words]), complaint
