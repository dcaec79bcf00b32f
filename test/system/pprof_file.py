"""The parts of a pprof profile that `go tool pprof` does not show as they are stored."""

import gzip
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple


class Pprof(NamedTuple):
    totals: dict[str, int]
    default_type: str
    time: int
    duration: int
    # Of the mappings, the locations and the functions.
    ids: list[list[int]]


def varints(data: Iterator[int]) -> Iterator[int]:
    value = shift = 0
    for byte in data:
        value, shift = value | (byte & 127) << shift, shift + 7
        if byte < 128:
            yield value
            value = shift = 0


def fields_of(message: bytes) -> dict[int, list[Any]]:
    data, fields = iter(message), defaultdict[int, list[Any]](list)
    numbers = varints(data)
    for tag in numbers:
        value = next(numbers)
        fields[tag >> 3].append(bytes(next(data) for _ in range(value)) if tag & 7 == 2 else value)
    return fields


def read_pprof(content: bytes) -> Pprof:
    profile = fields_of(gzip.decompress(content))
    strings = [text.decode() for text in profile[6]]
    types = [f"{strings[kind[1][0]]}/{strings[kind[2][0]]}" for kind in map(fields_of, profile[1])]
    values = [list(varints(iter(fields_of(sample)[2][0]))) for sample in profile[2]]
    totals = {name: sum(each[at] for each in values) for at, name in enumerate(types)}
    ids = [[fields_of(entry)[1][0] for entry in profile[table]] for table in (3, 4, 5)]
    return Pprof(totals, strings[sum(profile[14])], sum(profile[9]), sum(profile[10]), ids)
