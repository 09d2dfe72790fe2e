"""The Python side of relay.cpp, whose library is the first argument of the program."""

import ctypes
import sys

import pyarrow as pa

library = ctypes.CDLL(sys.argv.pop(1))
library.relay.restype = ctypes.c_char_p
pointer_of = ctypes.pythonapi.PyCapsule_GetPointer
pointer_of.restype, pointer_of.argtypes = ctypes.c_void_p, [ctypes.py_object, ctypes.c_char_p]

NUMBERS = ["compression", "level", "group_rows", "morsel_size", "threads"]


class Request(ctypes.Structure):
    _fields_ = [
        ("rows", ctypes.c_char_p),
        ("stream", ctypes.c_void_p),
        ("location", ctypes.c_char_p),
        ("out", ctypes.c_void_p),
        *[(name, ctypes.c_char_p) for name in ("to", "rejects", "rounded")],
        *[(name, ctypes.c_int64) for name in NUMBERS],
    ]


class Refused(Exception):
    pass


def call(source, rows, **options):
    if hasattr(source, "__arrow_c_stream__"):
        capsule = source.__arrow_c_stream__()
        options["stream"] = pointer_of(capsule, b"arrow_array_stream")
    else:
        options["location"] = source
    asked = {
        name: value if isinstance(value, int) else str(value).encode()
        for name, value in options.items()
    }
    if message := library.relay(ctypes.byref(Request(rows.encode(), **asked))):
        raise Refused(message.decode(errors="replace"))


def stream(source, rows="untyped", **options):
    """The rows of a location, or of anything that has an Arrow stream, as a lazy reader."""
    out = (ctypes.c_void_p * 5)()
    call(source, rows, out=ctypes.addressof(out), **options)
    return pa.RecordBatchReader._import_from_c(ctypes.addressof(out))


def read(source, rows="untyped", **options):
    table = stream(source, rows, **options).read_all()
    table.validate(full=True)
    return table


def write(source, to, rows="untyped", **options):
    call(source, rows, to=to, **options)
    return to
