"""Headless Chromium, driven through the DevTools protocol on a pipe."""

import base64
import contextlib
import fcntl
import json
import os
import select
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

_TIMEOUT_SECONDS = 60
# No name resolves, so that nothing can leave the machine. Root cannot have the sandbox.
_FLAGS = [
    "--headless",
    "--no-sandbox",
    "--disable-gpu",
    "--remote-debugging-pipe",
    "--disable-background-networking",
]
_FLAGS += ["--disable-dev-shm-usage", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND"]
_KEY_CODES = {
    "Tab": 9,
    "Enter": 13,
    "Escape": 27,
    " ": 32,
    "ArrowLeft": 37,
    "ArrowUp": 38,
    "ArrowRight": 39,
    "ArrowDown": 40,
}


def find_chromium() -> str | None:
    return shutil.which("chromium-headless-shell") or shutil.which("chromium")


class Browser:
    """One tab. `problems` has what its page logged or threw, and each request but that for the page."""

    def __init__(self, commands: int, replies: int) -> None:
        self._commands, self._replies = commands, replies
        self._unread = b""
        self._last_id = 0
        self._session: dict[str, str] = {}
        self._url = ""
        self._is_loaded = False
        self.problems: list[str] = []
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")

    def _receive(self) -> dict[str, Any]:
        while b"\0" not in self._unread:
            assert select.select([self._replies], [], [], _TIMEOUT_SECONDS)[0], "Chromium does not answer"
            more = os.read(self._replies, 1 << 20)
            assert more, "Chromium has ended"
            self._unread += more
        text, _, self._unread = self._unread.partition(b"\0")
        message: dict[str, Any] = json.loads(text)
        event, details = message.get("method"), message.get("params", {})
        self._is_loaded |= event == "Page.loadEventFired"
        is_request = event == "Network.requestWillBeSent" and details["request"]["url"] != self._url
        if is_request or event in ("Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded"):
            self.problems.append(json.dumps(details)[:1000])
        return message

    def call(self, method: str, **parameters: Any) -> Any:
        self._last_id += 1
        message = {"id": self._last_id, "method": method, "params": parameters, **self._session}
        os.write(self._commands, json.dumps(message).encode() + b"\0")
        while (reply := self._receive()).get("id") != self._last_id:
            pass
        assert "error" not in reply, reply
        return reply["result"]

    def open(
        self, page: Path, width: int = 1280, height: int = 1600, scheme: str = "light", address: str = ""
    ) -> None:
        """A narrow window is a phone's, with touch. `address` is the part from # on."""
        is_phone = width < 500
        self.call(
            "Emulation.setDeviceMetricsOverride",
            width=width,
            height=height,
            deviceScaleFactor=1,
            mobile=is_phone,
        )
        self.call("Emulation.setTouchEmulationEnabled", enabled=is_phone)
        self.call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])
        # A change of the address alone would load nothing.
        if self._url == page.resolve().as_uri():
            self._load("about:blank")
        self._load(page.resolve().as_uri(), address)

    def _load(self, url: str, address: str = "") -> None:
        self._url, self._is_loaded = url, False
        self.call("Page.navigate", url=url + address)
        while not self._is_loaded:
            self._receive()

    def evaluate(self, expression: str) -> Any:
        reply = self.call("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def texts(self, selector: str) -> list[str]:
        return list(
            self.evaluate(f"[...document.querySelectorAll({selector!r})].map(each => each.textContent)")
        )

    def bounds(self, selector: str, text: str = "") -> dict[str, float]:
        """Of the first such element that has the text, once it is in view."""
        return dict(
            self.evaluate(f"""{{
            const all = [...document.querySelectorAll({selector!r})];
            const found = all.find(each => each.textContent.includes({json.dumps(text)}));
            found.scrollIntoView({{block: 'nearest'}});
            found.getBoundingClientRect().toJSON();
        }}""")
        )

    def _mouse(self, kind: str, x: float, y: float, button: str = "left") -> None:
        self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, button=button, clickCount=1)

    def hover(self, x: float, y: float) -> None:
        self._mouse("mouseMoved", x, y, "none")

    def drag(self, x: float, y: float, to_x: float) -> None:
        self.hover(x, y)
        self._mouse("mousePressed", x, y)
        self._mouse("mouseMoved", to_x, y)
        self._mouse("mouseReleased", to_x, y)

    def click_at(self, x: float, y: float) -> None:
        self.drag(x, y, x)

    def click(self, selector: str, text: str = "") -> None:
        box = self.bounds(selector, text)
        self.click_at(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)

    def touch(self, x: float, y: float, to_x: float | None = None) -> None:
        """A tap, or a drag to the side."""
        self.call("Input.dispatchTouchEvent", type="touchStart", touchPoints=[{"x": x, "y": y}])
        if to_x is not None:
            self.call("Input.dispatchTouchEvent", type="touchMove", touchPoints=[{"x": to_x, "y": y}])
        self.call("Input.dispatchTouchEvent", type="touchEnd", touchPoints=[])
        self.evaluate("new Promise(requestAnimationFrame)")

    def press(self, *keys: str) -> None:
        for key in keys:
            text = "\r" if key == "Enter" else key if len(key) == 1 else ""
            for kind in ("keyDown", "keyUp"):
                self.call(
                    "Input.dispatchKeyEvent",
                    type=kind,
                    key=key,
                    text=text,
                    windowsVirtualKeyCode=_KEY_CODES.get(key, 0),
                )

    def screenshot(self, file: Path) -> None:
        file.write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))


@contextlib.contextmanager
def started_browser(program: str) -> Iterator[Browser]:
    its_input, commands = os.pipe()
    replies, its_output = os.pipe()
    # Chromium wants them as 3 and 4, so they must first be neither.
    ends = [fcntl.fcntl(end, fcntl.F_DUPFD_CLOEXEC, 10) for end in (its_input, its_output)]
    with tempfile.TemporaryDirectory(prefix="nfr-browser-", ignore_cleanup_errors=True) as profile:
        script = f'exec "$@" 3<&{ends[0]} 4>&{ends[1]}'
        command = ["bash", "-c", script, "bash", program, *_FLAGS, f"--user-data-dir={profile}"]
        process = subprocess.Popen(command, pass_fds=ends, stderr=subprocess.DEVNULL, start_new_session=True)
        for end in (its_input, its_output, *ends):
            os.close(end)
        try:
            yield Browser(commands, replies)
        finally:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()
            os.close(commands)
            os.close(replies)
