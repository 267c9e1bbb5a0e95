"""warptrig.h for ctypes, which lets go of the interpreter's lock in every call."""

import ctypes
import errno
import os
import weakref
from ctypes import POINTER, c_char_p, c_int, c_int32, c_size_t, c_uint, c_void_p
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Callable

import numpy as np
from numpy.typing import DTypeLike, NDArray


class Error(ValueError):
    """An input, a setting or an array that warptrig cannot use."""

    __module__ = "warptrig"


class DataWarning(UserWarning):
    """Something was left out of the data, or had been lost before."""

    __module__ = "warptrig"


# The arrays of the two structs, in their order.
HIT_ARRAYS = {"channel": "u4", "hit_time_ns": "f8"}
EVENT_ARRAYS = {"time_ns": "f8", "event": "i8", "unjudged": "u1", "run": "i4", "burst": "i4"}
RING_COLUMNS = {
    "event": "i8", "time_ns": "f8", "x_mm": "f4", "y_mm": "f4", "radius_mm": "f4", "hits": "i4",
    "rms_mm": "f4", "ring_time_ns": "f8", "unjudged": "u1", "bits": "u2",
}
SHAPE_COLUMNS = {
    "ellipse_x_mm": "f4", "ellipse_y_mm": "f4", "major_mm": "f4", "minor_mm": "f4", "tilt_deg": "f4",
    "own_hits": "i4",
}


def _fields(kind: Any, *names: str) -> list[tuple[str, Any]]:
    return [(name, kind) for name in names]


class EventsStruct(ctypes.Structure):
    _fields_ = [
        *_fields(c_size_t, "count", "hit_count"),
        *_fields(c_void_p, "offsets", *HIT_ARRAYS, *EVENT_ARRAYS),
    ]


class RowsStruct(ctypes.Structure):
    _fields_ = [
        *_fields(c_size_t, "is_done", "count", "unknown_hits", "untimely_hits"),
        *_fields(c_void_p, "first_row", *RING_COLUMNS, *SHAPE_COLUMNS),
        ("own_hit_count", c_size_t),
        ("own_hit", c_void_p),
    ]


class InputStruct(ctypes.Structure):
    _fields_ = [
        ("paths", POINTER(c_char_p)),
        ("path_count", c_size_t),
        ("format", c_char_p),
        *_fields(c_int32, "run", "burst"),
    ]


class OriginStruct(ctypes.Structure):
    _fields_ = [*_fields(c_char_p, "settings", "geometry", "plugin"), ("has_corrected_times", c_int)]


def _location() -> str:
    """pip puts the library beside this file, and Debian's package among the system's."""
    own = Path(__file__).with_name("libwarptrig.so")
    return os.environ.get("WARPTRIG_LIBRARY") or (str(own) if own.exists() else "libwarptrig.so.1")


try:
    _shared = ctypes.CDLL(_location())
except OSError as failure:
    raise ImportError(f"libwarptrig does not load: {failure}. WARPTRIG_LIBRARY may name its file") from None

_SYSTEM_ERRORS = {
    errno.ENOENT, errno.EACCES, errno.EPERM, errno.EISDIR, errno.ENOTDIR, errno.EIO, errno.EMFILE, errno.EINTR
}


def _raise_failure(status: int, *_: object) -> int:
    if status >= 0:
        return status
    message = os.fsdecode(_error())
    if -status == errno.ENOMEM:
        raise MemoryError(message)
    raise OSError(-status, message) if -status in _SYSTEM_ERRORS else Error(message)


def _function(name: str, result: Any, *arguments: Any) -> Callable[..., Any]:
    function: Any = _shared["warptrig_" + name]
    function.restype = result
    function.argtypes = arguments
    if result is c_int:
        function.errcheck = _raise_failure
    typed: Callable[..., Any] = function
    return typed


_version = _function("version", c_char_p)
_error = _function("error", c_char_p)
config_new = _function("config_new", c_void_p)
config_free = _function("config_free", None, c_void_p)
config_read = _function("config_read", c_int, c_void_p, c_char_p)
config_set = _function("config_set", c_int, c_void_p, c_char_p, c_char_p)
config_plugin = _function("config_plugin", c_int, c_void_p, c_char_p)
finder_open_for = _function("finder_open_for", c_int, c_void_p, c_void_p, POINTER(OriginStruct))
finder_close = _function("finder_close", None, c_void_p)
finder_backend = _function("finder_backend", c_char_p, c_void_p)
finder_device = _function("finder_device", c_char_p, c_void_p)
bit_name = _function("bit_name", c_char_p, c_void_p, c_uint)
channels = _function("channels", c_int, c_void_p, c_size_t, c_void_p, c_void_p, c_void_p, POINTER(c_size_t))
positions = _function("positions", c_int, c_void_p, c_size_t, c_void_p, c_void_p, c_void_p)
rows_open = _function("rows_open", c_int, c_void_p, c_void_p, POINTER(EventsStruct), c_uint, c_int)
rows_find = _function("rows_find", c_int, c_void_p)
rows_close = _function("rows_close", None, c_void_p)
reader_open = _function("reader_open", c_int, c_void_p, c_void_p, POINTER(InputStruct))
reader_next = _function("reader_next", c_int, c_void_p, c_size_t, POINTER(EventsStruct))
reader_remarks = _function("reader_remarks", c_char_p, c_void_p, POINTER(c_int))
reader_origin = _function("reader_origin", POINTER(OriginStruct), c_void_p)
reader_close = _function("reader_close", None, c_void_p)


def version() -> str:
    return os.fsdecode(_version())


class Handle:
    """One of the library's objects, which is closed with the last reference to it, or by close()."""

    def __init__(self, pointer: c_void_p, close: Callable[[c_void_p], None]) -> None:
        self._as_parameter_ = pointer
        self.close = weakref.finalize(self, close, pointer)
        self.close.atexit = False  # a daemon thread may still be using it

    @classmethod
    def open(cls, open_: Callable[..., int], close: Callable[[c_void_p], None], *arguments: Any) -> "Handle":
        handle = cls(c_void_p(), close)
        open_(ctypes.byref(handle._as_parameter_), *arguments)
        return handle

    def struct(self, layout: type[ctypes.Structure]) -> Any:
        return ctypes.cast(self._as_parameter_, POINTER(layout)).contents

    def view(self, address: int, count: int, dtype: DTypeLike) -> NDArray[Any]:
        """An array over the object's memory, which keeps the object open."""
        layout = {"version": 3, "data": (address, False), "shape": (count,), "typestr": np.dtype(dtype).str}
        return np.asarray(SimpleNamespace(__array_interface__=layout, owner=self))
