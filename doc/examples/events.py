"""Events from Python, through ctypes: events.py [LIBNFR]. Each function that is decorated gets a type."""

import ctypes
import functools
import inspect
import sys
import time
from collections.abc import Callable
from typing import Any

INT64, DOUBLE, BOOL, STRING = 1, 3, 4, 5
KINDS = {int: INT64, float: DOUBLE, bool: BOOL, str: STRING}


class Field(ctypes.Structure):
    _fields_ = [("name", ctypes.c_char_p), ("kind", ctypes.c_int)]


class Content(ctypes.Union):
    _fields_ = [("integer", ctypes.c_int64), ("real", ctypes.c_double), ("text", ctypes.c_char_p)]


class Value(ctypes.Structure):
    _fields_ = [("content", Content), ("length", ctypes.c_uint32), ("kind", ctypes.c_uint32)]


nfr = ctypes.CDLL(sys.argv[1] if len(sys.argv) > 1 else "libnfr.so")
nfr.nfr_define.restype = ctypes.c_void_p
nfr.nfr_define.argtypes = [ctypes.c_char_p, ctypes.POINTER(Field), ctypes.c_size_t]
nfr.nfr_error.restype = ctypes.c_char_p
nfr.nfr_enabled.argtypes = nfr.nfr_begin.argtypes = [ctypes.c_void_p]
nfr.nfr_begin.restype = ctypes.c_uint64
nfr.nfr_commit.argtypes = [ctypes.c_void_p, ctypes.c_uint64, ctypes.POINTER(Value)]


def value_of(argument: object) -> Value:
    if isinstance(argument, int):
        return Value(Content(integer=argument), 0, INT64)
    if isinstance(argument, float):
        return Value(Content(real=argument), 0, DOUBLE)
    text = str(argument).encode(errors="replace")
    return Value(Content(text=text), len(text), STRING)


def recorded(function: Callable[..., Any]) -> Callable[..., Any]:
    """Each call becomes an event, with a field for each parameter."""
    signature = inspect.signature(function)
    fields = [
        Field(name.encode(), KINDS.get(each.annotation, STRING))
        for name, each in signature.parameters.items()
    ]
    event = nfr.nfr_define(
        f"python.{function.__name__}".encode(), (Field * len(fields))(*fields), len(fields)
    )
    if event is None:
        raise ValueError(nfr.nfr_error().decode())

    @functools.wraps(function)
    def call(*arguments: object, **keywords: object) -> Any:
        given = signature.bind(*arguments, **keywords)
        start = nfr.nfr_begin(event)
        try:
            return function(*arguments, **keywords)
        finally:
            if nfr.nfr_enabled(event):
                given.apply_defaults()
                values = [value_of(argument) for argument in given.arguments.values()]
                nfr.nfr_commit(event, start, (Value * len(values))(*values))

    return call


@recorded
def fetch(url: str, attempt: int, patience: float = 0.01) -> None:
    time.sleep(patience * attempt)


for number in range(1, 4):
    fetch("/größe", number)
