"""Headless Firefox, driven through its Marionette protocol on loopback."""

import contextlib
import json
import os
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

_TIMEOUT_SECONDS = 60
# No name resolves, so that nothing can leave the machine.
_PREFERENCES = {"marionette.port": 0, "network.dns.disabled": True, "network.proxy.type": 0}


class Firefox:
    """It has the few methods of Browser that the pages' main path needs."""

    def __init__(self, connection: socket.socket) -> None:
        self._stream = connection.makefile("rwb")
        self._receive()
        self.call("NewSession")
        self.call("SetWindowRect", width=1280, height=1600)

    def _receive(self) -> Any:
        length = b"".join(iter(lambda: self._stream.read(1).strip(b":"), b""))
        return json.loads(self._stream.read(int(length)))

    def call(self, command: str, **parameters: Any) -> Any:
        message = json.dumps([0, 1, f"WebDriver:{command}", parameters]).encode()
        self._stream.write(b"%d:%s" % (len(message), message))
        self._stream.flush()
        _, _, error, result = self._receive()
        assert error is None, error
        return result

    def open(self, page: Path, address: str = "") -> None:
        # Marionette waits for no page whose address ends like the last one's, from # on.
        self.call("Navigate", url="about:blank")
        self.call("Navigate", url=page.resolve().as_uri() + address)

    def evaluate(self, expression: str) -> Any:
        return self.call("ExecuteScript", script="return eval(arguments[0])", args=[expression])["value"]

    def texts(self, selector: str) -> list[str]:
        return list(
            self.evaluate(f"[...document.querySelectorAll({selector!r})].map(each => each.textContent)")
        )

    def bounds(self, selector: str) -> dict[str, float]:
        element = f"document.querySelector({selector!r})"
        self.evaluate(f"{element}.scrollIntoView({{block: 'nearest'}})")
        return dict(self.evaluate(f"{element}.getBoundingClientRect().toJSON()"))

    def _point(self, *steps: dict[str, Any]) -> None:
        self.call("PerformActions", actions=[{"type": "pointer", "id": "mouse", "actions": steps}])

    def hover(self, x: float, y: float) -> None:
        # Where the mouse is already, it would not move.
        self._point(*({"type": "pointerMove", "x": round(x) + step, "y": round(y)} for step in (1, 0)))

    def drag(self, x: float, y: float, to_x: float) -> None:
        self.hover(x, y)
        move = {"type": "pointerMove", "x": round(to_x), "y": round(y)}
        self._point({"type": "pointerDown", "button": 0}, move, {"type": "pointerUp", "button": 0})

    def click_at(self, x: float, y: float) -> None:
        self.drag(x, y, x)


@contextlib.contextmanager
def started_firefox(program: str) -> Iterator[Firefox]:
    with tempfile.TemporaryDirectory(prefix="nfr-firefox-", ignore_cleanup_errors=True) as name:
        profile = Path(name)
        lines = [f"user_pref({json.dumps(key)}, {json.dumps(value)});" for key, value in _PREFERENCES.items()]
        (profile / "user.js").write_text("\n".join(lines))
        command = [program, "--headless", "--marionette", "--no-remote", "--profile", name]
        process = subprocess.Popen(
            command,
            env={"HOME": name, "PATH": os.defpath},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        try:
            port, deadline = profile / "MarionetteActivePort", time.monotonic() + _TIMEOUT_SECONDS
            while not (port.exists() and port.read_text()):
                assert process.poll() is None, "Firefox has ended"
                assert time.monotonic() < deadline, "Firefox does not answer"
                time.sleep(0.05)
            with socket.create_connection(
                ("127.0.0.1", int(port.read_text())), _TIMEOUT_SECONDS
            ) as connection:
                yield Firefox(connection)
        finally:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()
