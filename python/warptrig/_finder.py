"""From events to the columns of their rings."""

from __future__ import annotations

import functools
import operator
import os
import warnings
from ctypes import c_size_t
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _library as lib
from ._events import Events, Origin
from ._settings import Setting, configure, to_texts

UNJUDGED = 1 << 13
"""The only one of the `bits` of an event that could not be judged. A trigger keeps such an event."""

_THREADS_MAX = 256
_MENU_BITS = range(4, 12)
_FINDERS_KEPT = 3


class Rings(dict[str, NDArray[Any]]):
    """The columns of the rings CSV: a row for each ring, and one with NaN for an event without any."""

    offsets: NDArray[np.int64]
    """Event i has the rows from offsets[i] up to offsets[i + 1]."""

    bit_names: dict[str, int]
    """The menu's lines, each with its mask for the column `bits`."""

    hit_offsets: NDArray[np.int64] | None = None
    hit_index: NDArray[np.int64] | None = None
    """With shapes, row i owns the events' hits hit_index[hit_offsets[i]:hit_offsets[i + 1]]."""


def _open(config: lib.Handle, origin: Origin | None) -> lib.Handle:
    described = None if origin is None else lib.OriginStruct(*origin)
    return lib.Handle.open(lib.finder_open_for, lib.finder_close, config, described)


def _warn(count: int, what: str) -> None:
    if count:
        warnings.warn(f"{count} hits {what}", lib.DataWarning, stacklevel=3)


def _find_rows(finder: lib.Handle, events: Events, threads: int, shapes: bool) -> tuple[lib.Handle, Any]:
    arrays = {name: getattr(events, name) for name in ("offsets", *lib.HIT_ARRAYS, *lib.EVENT_ARRAYS)}
    addresses = {name: array.ctypes.data for name, array in arrays.items() if array is not None}
    described = lib.EventsStruct(len(events), len(arrays["channel"]), **addresses)
    handle = lib.Handle.open(lib.rows_open, lib.rows_close, finder, described, threads, shapes)
    try:
        rows = handle.struct(lib.RowsStruct)
        while not rows.is_done:  # in steps, so that Ctrl-C gets through
            lib.rows_find(handle)
    except BaseException:
        handle.close()  # while the finder is still there
        raise
    return handle, rows


def _columns(handle: lib.Handle, rows: Any, events: Events, shapes: bool) -> Rings:
    dtypes = lib.RING_COLUMNS | (lib.SHAPE_COLUMNS if shapes else {})
    rings = Rings({name: handle.view(getattr(rows, name), rows.count, kind) for name, kind in dtypes.items()})
    rings["bits"] = rings.pop("bits")  # in the CSV's place
    rings.offsets = handle.view(rows.first_row, len(events) + 1, "i8")
    for name, numbers in ("run", events.run), ("burst", events.burst):
        if numbers is not None:
            rings[name] = np.repeat(numbers, np.diff(rings.offsets))
    if shapes:
        rings.hit_offsets = np.concatenate([[0], np.cumsum(rings["own_hits"], dtype="i8")])
        rings.hit_index = handle.view(rows.own_hit, rows.own_hit_count, "i8")
    return rings


class Finder:
    """One algorithm and one menu, on one back end. Any number of threads may share it.

    The keywords are `settings` (a file), `plugin`, and any key of the settings, such as `geometry`, `finder`
    or `backend`. For events from read(), they go on top of the settings and geometry that those were read
    with. `threads` search at once: by default, one for each core that the process may use.
    """

    def __init__(self, *, threads: int | None = None, **settings: Setting) -> None:
        if threads is not None and not 1 <= operator.index(threads) <= _THREADS_MAX:
            raise lib.Error(f"threads must be from 1 to {_THREADS_MAX}, not {threads}")
        self.__setstate__((threads, to_texts(settings)))

    def __getstate__(self) -> tuple[int | None, dict[str, bytes]]:
        return self._threads, self._texts

    def __setstate__(self, state: tuple[int | None, dict[str, bytes]]) -> None:
        self._threads, self._texts = state
        config = configure(self._texts)
        self._own = _open(config, None)
        self._open_for = functools.lru_cache(_FINDERS_KEPT)(functools.partial(_open, config))

    def __repr__(self) -> str:
        return f"<warptrig.Finder on {self.backend} ({self.device})>"

    @property
    def backend(self) -> str:
        """Either "cuda" or "cpu"."""
        return os.fsdecode(lib.finder_backend(self._own))

    @property
    def device(self) -> str:
        """The GPU's name, or the CPU's vector instructions."""
        return os.fsdecode(lib.finder_device(self._own))

    def _prepare(self, events: Events) -> tuple[lib.Handle, Events]:
        if not isinstance(events, Events):
            raise TypeError(f"events come from warptrig.read() or warptrig.Events(), not as {type(events)}")
        return self._own if events.origin is None else self._open_for(events.origin), events.checked()

    def find(self, events: Events, *, shapes: bool = False) -> Rings:
        """The events' rings and trigger bits. `shapes` adds each ring's ellipse and its own hits.

        Hits that had to be left out or moved give a DataWarning.
        """
        finder, events = self._prepare(events)
        moved = c_size_t()
        if events.x_mm is not None and events.y_mm is not None:
            events.channel = np.empty(len(events.x_mm), np.uint32)
            lib.channels(finder, len(events.channel), events.x_mm.ctypes.data, events.y_mm.ctypes.data,
                         events.channel.ctypes.data, moved)
        threads = self._threads or min(len(os.sched_getaffinity(0)), _THREADS_MAX)
        handle, rows = _find_rows(finder, events, threads, bool(shapes))
        rings = _columns(handle, rows, events, shapes)
        names = {bit: lib.bit_name(finder, bit) for bit in _MENU_BITS}
        rings.bit_names = {os.fsdecode(name): 1 << bit for bit, name in names.items() if name}
        _warn(moved.value, "lie off their tubes' centres, and were moved there: is the geometry theirs?")
        _warn(rows.unknown_hits, "were left out, as the geometry has no such tube: is it theirs?")
        _warn(rows.untimely_hits, "were left out as too far in time from the rest of their event")
        return rings

    def positions(self, events: Events) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Each hit's x_mm and y_mm; NaN for a channel that the geometry lacks."""
        finder, events = self._prepare(events)
        if events.x_mm is not None and events.y_mm is not None:
            return events.x_mm, events.y_mm
        assert events.channel is not None
        x_mm, y_mm = np.empty((2, len(events.channel)))
        lib.positions(finder, len(x_mm), events.channel.ctypes.data, x_mm.ctypes.data, y_mm.ctypes.data)
        return x_mm, y_mm
