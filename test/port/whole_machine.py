"""Tries --all, `nfr top` and `nfr daemon` on a machine of their own: Debian's kernel in qemu-system."""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT))

from guest import Guest, Machine  # noqa: E402
from make.platforms import read_table  # noqa: E402
from make.target import Target  # noqa: E402
from port_under_test import FailedError, NotRunError, expect  # noqa: E402

_MACHINE = Machine("linux-image-cloud-amd64", "qemu-system-x86", ["qemu-system-x86_64", "-smp", "2"], "ttyS0")
_HOT_GROUP = "/system.slice/hot.service"


def _script() -> str:
    unit = (ROOT / "make/install/nfr.service").read_text()
    names = re.findall(r"CAP_(\w+)", re.findall(r"^CapabilityBoundingSet=.*", unit, re.MULTILINE)[0])
    granted = ",".join(f"+{name.lower()}" for name in names)
    return Path(__file__).with_suffix(".sh").read_text().replace("@CAPABILITIES@", granted)


def _judge_recording(nfr: Path, file: Path, hot: int) -> str:
    def first_row(*options: str) -> Any:
        """Emulated on a busy machine, the recorder's own start can take longer than the hot process runs."""
        view = json.loads(subprocess.check_output([nfr, "view", "hot-methods", "--json", *options, file]))
        return next(row for row in view["rows"] if row.get("process") != "nfr")

    hottest = first_row("--by", "process")
    expect((hottest["process"], hottest["pid"]) == ("wander", hot), f"the hottest process is {hottest}")
    group = first_row("--by", "cgroup", "--process", str(hot))
    expect((group["cgroup"], group["self"]) == (_HOT_GROUP, hottest["self"]), f"its cgroup is {group}")
    lines = subprocess.check_output([nfr, "export", "--unit", "hot", file], text=True).splitlines()
    whole = r"_start;.*;main;(?:(?:(?:left|right);){10}(?:even|odd)|clock_gettime)(?:;.*)? (\d+)"
    named = sum(int(match[1]) for line in lines if (match := re.fullmatch(whole, line)))
    expect(named >= 0.95 * hottest["self"], f"only {named} of {hottest['self']} stacks are whole and named")
    return f"{named} of the hot process's {hottest['self']} stacks are whole and named"


def _judge(nfr: Path, results: Path) -> None:
    def text(name: str) -> str:
        return (results / name).read_text().strip()

    hot = int(text("hot.pid"))
    expect(int(text("processes")) >= 200, f"the guest had only {text('processes')} processes")
    expect((results / "all.jfr").exists(), text("all.log"))
    print(f"nfr record --all: {_judge_recording(nfr, results / 'all.jfr', hot)}")
    top = json.loads(text("top.json"))
    first = top["processes"][0]
    expect(top["verdict"] == "one-hot", f"nfr top says: {top['explanation']}")
    expect((first["pid"], first["unit"]) == (hot, "hot.service"), f"nfr top ranks {first} first")
    print("nfr top: it ranks the hot process first")
    expect("CAP_SYS_ADMIN" in text("refused.log"), f"a user without rights is told: {text('refused.log')}")
    print(f"without rights: {text('refused.log')}")
    expect(text("daemon.status") == "0" and (results / "daemon.jfr").exists(), text("daemon.log"))
    print(f"nfr daemon --all, not as root: {_judge_recording(nfr, results / 'daemon.jfr', hot)}")
    expect(not text("stranger.out") and text("stranger.log"), "the daemon has answered another user")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True, metavar="DIR", help="the build directory")
    parser.add_argument("--install-packages", action="store_true", help="fetch qemu and the kernel")
    options = parser.parse_args()
    if str(Target.this_machine()) != "linux-x86_64":
        parser.error("the guest is linux-x86_64, so this machine must be too")
    guest = Guest(read_table().platform(Target.this_machine()), _MACHINE)
    if options.install_packages:
        guest.install()
    nfr = options.build / "bin/nfr"
    programs = {
        "bin/nfr": nfr,
        "hosts/wander": options.build / "test/programs/wander",
        "hosts/setpriv": Path("/usr/bin/setpriv"),
    }
    with tempfile.TemporaryDirectory(prefix="nfr-machine-") as directory:
        results = Path(directory)
        (results / "script").write_text(_script())
        try:
            guest.run(results / "script", programs, results, [])
            _judge(nfr, results)
        except (FailedError, NotRunError) as error:
            print(f"{error}\n0 passed, 1 failed")
            return 1
    print("1 passed, 0 failed")
    return 0


if __name__ == "__main__":
    sys.exit(main())
