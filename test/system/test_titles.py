"""A process that gives itself a title goes by the latest."""

import json

from attached import Attachment, require, running
from recorded import program
from recordings import collapsed, hot_methods


def test_a_title_is_read_again_and_names_the_process(nfr, build, tmp_path):
    require(nfr, "kernel")
    with running(nfr, program(build, "titled"), "x" * 60) as target:
        target.ask("pool: starting")
        attachment = Attachment(nfr, target.pid, tmp_path, "-i", "1ms", "--source", "kernel")
        target.ask("pool: alice SELECT")
        recorded = attachment.interrupt()
        [row] = json.loads(nfr("top", "--json", "-d", "200ms", target.pid).stdout)["processes"]
        assert (row["name"], row["title"]) == ("titled", "pool: alice SELECT")
        assert " pool: alice SELECT " in nfr("top", "-d", "200ms", target.pid).stdout
    file = recorded.file
    [row] = hot_methods(nfr, file, "--by", "process")["rows"]
    assert (row["process"], row["self"]) == ("pool: alice SELECT", recorded.samples)
    roots = {stack[0] for stack in collapsed(nfr, file, "--by", "process")}
    assert roots == {f"pool: alice SELECT (pid {target.pid})"}
    for pattern, samples in (("titled", recorded.samples), ("*alice*", recorded.samples), ("*bob*", 0)):
        assert hot_methods(nfr, file, "--process", pattern)["samples"] == samples
    scrubbed = tmp_path / "scrubbed.jfr"
    nfr("scrub", "--exclude-events", "JVMInformation,ProcessStart,SystemProcess", file, scrubbed)
    assert (b"alice" in file.read_bytes(), b"alice" in scrubbed.read_bytes()) == (True, False)
