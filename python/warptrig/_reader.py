"""The events of any input of `warptrig rings`."""

from __future__ import annotations

import io
import operator
import os
import sys
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from ctypes import c_char_p, c_int
from typing import Any

import numpy as np

from . import _library as lib
from ._events import Events, Origin
from ._settings import Path, Setting, configure, encode, to_texts

_DTYPES = {"offsets": "i8", **lib.HIT_ARRAYS, **lib.EVENT_ARRAYS}


def _number_or_any(name: str, number: int | None) -> int:
    if number is not None and not 0 <= operator.index(number) < 2**31:
        raise lib.Error(f"{name} must be from 0 to {2**31 - 1}, not {number}")
    return -1 if number is None else number


class _Reader:
    def __init__(
        self, path: Path | Iterable[Path], format: str | None, run: int | None, burst: int | None,
        settings: Mapping[str, Setting],
    ) -> None:
        if isinstance(path, io.IOBase):
            raise TypeError("give the file's name, and not an open file")
        paths = [path] if isinstance(path, (str, bytes, os.PathLike)) else list(path)
        names = [encode("a file's name", os.fsdecode(name)) for name in paths]
        described = lib.InputStruct(
            (c_char_p * len(names))(*names), len(names), None if format is None else encode("format", format),
            _number_or_any("run", run), _number_or_any("burst", burst))
        config = configure(to_texts(settings))
        self._handle = lib.Handle.open(lib.reader_open, lib.reader_close, config, described)
        origin = lib.reader_origin(self._handle).contents
        self._origin = Origin(*(getattr(origin, name) for name in Origin._fields))
        self._next = lib.EventsStruct()
        self._look_ahead(1)

    @property
    def has_ended(self) -> bool:
        return not self._next.count

    def _look_ahead(self, most: int) -> None:
        lib.reader_next(self._handle, most, self._next)

    def take(self, most: int) -> Events:
        """Reads one event further, so that the last events are known as such, and can tell of any loss."""
        stores: defaultdict[str, bytearray] = defaultdict(bytearray, offsets=bytearray(8))
        count = hit_count = 0
        while count < most and not self.has_ended:
            piece = self._next
            for name, dtype in _DTYPES.items():
                length = piece.hit_count if name in lib.HIT_ARRAYS else piece.count + (name == "offsets")
                if address := getattr(piece, name):
                    array = self._handle.view(address, length, dtype)
                    stores[name] += (array[1:] + hit_count if name == "offsets" else array).data
            count += piece.count
            hit_count += piece.hit_count
            self._look_ahead(max(most - count, 1))
        arrays: dict[str, Any] = {name: np.frombuffer(store, _DTYPES[name]) for name, store in stores.items()}
        events = Events(origin=self._origin, **arrays)
        if self.has_ended:
            has_loss = c_int()
            remarks = os.fsdecode(lib.reader_remarks(self._handle, has_loss)).rstrip()
            events.lost_data = bool(has_loss.value)
            self._handle.close()
            if remarks or events.lost_data:
                warnings.warn(remarks or "the input has lost data", lib.DataWarning, stacklevel=3)
        return events


def read(
    path: Path | Iterable[Path], *, format: str | None = None, run: int | None = None,
    burst: int | None = None, **settings: Setting,
) -> Events:
    """All events of a file, or of several that are one stream, as `warptrig rings` reads them.

    `format` overrides the name's ending. `burst`, with or without `run`, chooses among stored events. The
    other keywords are `settings` (a file), `plugin`, and any key of the settings, such as `geometry`. They go
    on top of what is stored with the input. Whatever was left out or lost gives a DataWarning.
    """
    return _Reader(path, format, run, burst, settings).take(sys.maxsize)


def read_chunks(
    path: Path | Iterable[Path], size: int = 1_000_000, *, format: str | None = None, run: int | None = None,
    burst: int | None = None, **settings: Setting,
) -> Iterator[Events]:
    """As read(), `size` events at a time. The last chunk brings the warning and `lost_data`."""
    if operator.index(size) < 1:
        raise lib.Error(f"a chunk holds at least one event, not {size}")
    reader = _Reader(path, format, run, burst, settings)
    while not reader.has_ended:
        yield reader.take(min(size, sys.maxsize))
