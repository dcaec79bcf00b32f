"""A strict stand-in for Pyroscope and for an OpenTelemetry Collector, with their default limits.

It is written from their sources and documents, and has not been compared with the real servers.
"""

import contextlib
import gzip
import http.server
import json
import re
import socket
import ssl
import subprocess
import threading
import time
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from email.message import Message
from pathlib import Path
from typing import Any

from make.conda_tools import find_in_package
from pprof_file import fields_of, varints

MB = 1 << 20
PYROSCOPE_PATH = "/push.v1.PusherService/Push"
OTLP_PATH = "/v1development/profiles"
_DECODE_OTLP = """
import json, sys
from google.protobuf.json_format import MessageToDict
from opentelemetry.proto.collector.profiles.v1development.profiles_service_pb2 import (
    ExportProfilesServiceRequest,
)
for line in sys.stdin:
    request = ExportProfilesServiceRequest.FromString(bytes.fromhex(line))
    size = request.ByteSize()
    request.DiscardUnknownFields()
    assert request.ByteSize() == size, "it has fields that the schema lacks"
    print(json.dumps(MessageToDict(request, preserving_proto_field_name=True)))
"""


@dataclass(frozen=True)
class Row:
    # From the root to the leaf.
    stack: tuple[str, ...]
    values: list[int]
    labels: dict[str, str]


@dataclass(frozen=True)
class Pushed:
    """One profile."""

    id: str
    labels: dict[str, str]
    types: list[str]
    period: int
    time: int
    duration: int
    rows: list[Row]
    build_ids: set[str]
    pprof: bytes = b""

    def total(self, kind: str) -> int:
        return sum(row.values[self.types.index(kind)] for row in self.rows) if kind in self.types else 0


@dataclass(frozen=True)
class Answer:
    """A status of 0 hangs until the client gives up, and a body of None never ends."""

    status: int
    body: bytes | None = b""
    headers: dict[str, str] = field(default_factory=dict)


class RefusalError(Exception):
    pass


def _require(condition: object, why: str, status: int = 400) -> None:
    if not condition:
        raise RefusalError(status, why)


def _check_time(start: int) -> None:
    _require(-3600 < start / 1e9 - time.time() < 600, "the profile is too old or too new")


def _read_pprof(labels: dict[str, str], packed: bytes, identifier: str) -> tuple[Pushed, int]:
    unpacked = gzip.decompress(packed)
    _require(len(unpacked) <= 4 * MB, "the profile is too large")
    profile = fields_of(unpacked)
    strings = [text.decode() for text in profile[6]]
    _require(strings[0] == "", "the first string is not empty")
    mappings, locations, functions = tables = [list(map(fields_of, profile[table])) for table in (3, 4, 5)]
    for table in tables:
        _require([entry[1] for entry in table] == [[at + 1] for at in range(len(table))], "ids out of order")
    _require(all(0 < location[2][0] <= len(mappings) for location in locations), "no such mapping")
    types = [f"{strings[kind[1][0]]}/{strings[kind[2][0]]}" for kind in map(fields_of, profile[1])]
    _require(profile[11] and "-" not in "".join(types), "a bad type")
    _require(len(profile[2]) <= 16000, "too many rows")
    _check_time(sum(profile[9]))
    names = [strings[functions[fields_of(place[4][0])[1][0] - 1][2][0]] for place in locations]
    rows = []
    for sample in map(fields_of, profile[2]):
        stack = tuple(names[number - 1] for number in varints(iter(sample[1][0])))[::-1]
        _require(len(stack) <= 1000, "the stack would lose its leaf")
        tags = {strings[label[1][0]]: strings[label[2][0]] for label in map(fields_of, sample[3])}
        _require(len(labels) + len(tags) <= 30, "too many labels")
        rows.append(Row(stack, list(varints(iter(sample[2][0]))), tags))
        _require(len(rows[-1].values) == len(types), "a row does not match the types")
    builds = {strings[sum(mapping[6])] for mapping in mappings}
    period, start, duration = (sum(profile[number]) for number in (12, 9, 10))
    return Pushed(identifier, labels, types, period, start, duration, rows, builds, packed), len(unpacked)


def _read_push(body: bytes) -> tuple[list[Pushed], int]:
    profiles, size = [], 0
    for series in map(fields_of, fields_of(body)[1]):
        labels = {pair[1][0].decode(): pair[2][0].decode() for pair in map(fields_of, series[1])}
        _require(len(labels) == len(series[1]), "a label is there twice")
        _require(labels.get("__name__") and labels.get("service_name"), "a label is missing")
        _require(all(re.fullmatch(r"[a-zA-Z_]\w*", name) for name in labels), "a bad label name")
        _require(all(len(value.encode()) <= 2048 for value in labels.values()), "a label is too long")
        for sample in map(fields_of, series[2]):
            profile, unpacked = _read_pprof(labels, sample[1][0], sample[2][0].decode())
            profiles.append(profile)
            size += unpacked
    _require(profiles, "no profile")
    return profiles, size


def _read_otlp(request: dict[str, Any]) -> Iterator[Pushed]:
    tables = request["dictionary"]
    _require(len(tables) == 7 and not any(table[0] for table in tables.values()), "entry 0 is not empty")
    strings = tables["string_table"]

    def attributes(holder: dict[str, Any]) -> dict[str, str]:
        found = (tables["attribute_table"][index] for index in holder.get("attribute_indices", []))
        return {strings[each["key_strindex"]]: next(iter(each["value"].values())) for each in found}

    def name(index: int) -> str:
        function = tables["function_table"][tables["location_table"][index]["lines"][0]["function_index"]]
        return str(strings[function["name_strindex"]])

    def row(sample: dict[str, Any]) -> Row:
        stack = tuple(map(name, tables["stack_table"][sample["stack_index"]]["location_indices"]))[::-1]
        _require(len(sample["values"]) == 1 and len(stack) <= 1000, "Pyroscope would refuse the row")
        return Row(stack, [int(sample["values"][0])], attributes(sample))

    builds = {attributes(each).get("process.executable.build_id.gnu", "") for each in tables["mapping_table"]}
    for resource in request["resource_profiles"]:
        labels = {
            each["key"]: next(iter(each["value"].values())) for each in resource["resource"]["attributes"]
        }
        for profile in resource["scope_profiles"][0]["profiles"]:
            kinds = (profile["sample_type"], profile["period_type"])
            types = [f"{strings[kind['type_strindex']]}/{strings[kind['unit_strindex']]}" for kind in kinds]
            period, start, duration = (
                int(profile[key]) for key in ("period", "time_unix_nano", "duration_nano")
            )
            _check_time(start)
            rows = list(map(row, profile["samples"]))
            yield Pushed(
                profile["profile_id"], labels, [" of ".join(types)], period, start, duration, rows, builds
            )


def otlp_decoder() -> Path | None:
    return find_in_package("opentelemetry-proto", "python")


class _Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    server: Any

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        answer = self.server.owner.take(self.path, self.headers, body)
        if answer.status == 0:
            self.rfile.read(1)
            return
        self.send_response(answer.status)
        for name, value in answer.headers.items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(1 << 40 if answer.body is None else len(answer.body)))
        self.end_headers()
        self.wfile.write(answer.body or b"")
        for _ in range(1024 if answer.body is None else 0):
            self.wfile.write(bytes(MB))

    def log_message(self, *_: object) -> None:
        pass


class _Server(http.server.ThreadingHTTPServer):
    owner: "ProfileServer"

    def get_request(self) -> tuple[socket.socket, Any]:
        connection, address = super().get_request()
        if self.owner.tls:
            connection = self.owner.tls.wrap_socket(connection, True, do_handshake_on_connect=False)
        self.owner.connections.append(connection)
        return connection, address

    def handle_error(self, *_: object) -> None:
        """A client may go at any time."""


class ProfileServer:
    def __init__(self, tls: ssl.SSLContext | None = None) -> None:
        self.tls = tls
        self.port = 0
        # The next requests get these, and are not looked at.
        self.script: deque[Answer] = deque()
        self.headers: list[Message] = []
        self.connections: list[socket.socket] = []
        # Of the requests that were wrong in themselves.
        self.faults: list[str] = []
        self._profiles: list[Pushed] = []
        self._otlp_bodies: list[bytes] = []
        self._allowance, self._allowance_at = 2.0 * MB, time.monotonic()
        self._server: _Server | None = None
        self.start()

    @property
    def url(self) -> str:
        return f"{'https' if self.tls else 'http'}://127.0.0.1:{self.port}"

    @property
    def accepted(self) -> int:
        return len(self._profiles) + len(self._otlp_bodies)

    def start(self) -> None:
        self._server = _Server(("127.0.0.1", self.port), _Handler)
        self._server.owner = self
        self.port = self._server.server_address[1]
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def stop(self) -> None:
        """The port stays bound, so that nobody else gets what is sent to it."""
        if self._server is None:
            return
        self._server.shutdown()
        self._server.socket.close()
        self._server = None
        holder = socket.socket()
        self.connections.append(holder)
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", self.port))
        for connection in self.connections:
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RD)

    def close(self) -> None:
        self.stop()
        for connection in self.connections:
            connection.close()

    def take(self, path: str, headers: Message, body: bytes) -> Answer:
        self.headers.append(headers)
        if self.script:
            return self.script.popleft()
        try:
            _require(path in (PYROSCOPE_PATH, OTLP_PATH), "no such path", 404)
            content_type = "application/proto" if path == PYROSCOPE_PATH else "application/x-protobuf"
            _require(headers["Content-Type"] == content_type, "a wrong content type", 415)
            body = gzip.decompress(body) if headers["Content-Encoding"] == "gzip" else body
            _require(len(body) <= 20 * MB, "the body is too large", 413)
            if path == OTLP_PATH:
                self._otlp_bodies.append(body)
            elif not self._take_push(body):
                return Answer(429)
            return Answer(200, headers={"Content-Type": content_type})
        except (RefusalError, LookupError, OSError, ValueError, RuntimeError) as error:
            self.faults.append(repr(error))
            return Answer(error.args[0] if isinstance(error, RefusalError) else 400)

    def _take_push(self, body: bytes) -> bool:
        profiles, size = _read_push(body)
        _require(size <= 2 * MB, "it is larger than a burst, and will never pass", 429)
        now = time.monotonic()
        self._allowance = min(2 * MB, self._allowance + (now - self._allowance_at) * 4 * MB)
        self._allowance_at = now
        if size > self._allowance:
            return False
        self._allowance -= size
        self._profiles += profiles
        return True

    def profiles(self) -> list[Pushed]:
        """All that has been accepted. Nothing may have been wrong, or have come twice."""
        assert self.faults == []
        profiles = list(self._profiles)
        if self._otlp_bodies:
            bodies = "\n".join(body.hex() for body in self._otlp_bodies)
            lines = subprocess.check_output(
                [str(otlp_decoder()), "-c", _DECODE_OTLP], input=bodies, text=True
            )
            profiles += [each for line in lines.splitlines() for each in _read_otlp(json.loads(line))]
        moments = {(str(each.labels), each.types[0], each.time // 10**6) for each in profiles}
        assert len({each.id for each in profiles}) == len(moments) == len(profiles)
        return profiles

    def cpu_nanos(self) -> int:
        return sum(
            each.total("cpu/nanoseconds") + each.total("samples/count of cpu/nanoseconds") * each.period
            for each in self.profiles()
        )
