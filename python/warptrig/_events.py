"""Events as flat arrays with offsets."""

from __future__ import annotations

import enum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _library as lib

_BY_HIT = {**lib.HIT_ARRAYS, "x_mm": "f8", "y_mm": "f8"}


class Reason(enum.IntEnum):
    """The values of `unjudged`. The rings CSV has these names in lower case."""

    JUDGED = 0
    INCOMPLETE = 1
    TOO_LARGE = 2
    TIMED_OUT = 3
    UNSOUND = 4


class Origin(NamedTuple):
    """What events were read with: struct warptrig_origin."""

    settings: bytes
    geometry: bytes
    plugin: bytes
    has_corrected_times: int


def flat_array(name: str, values: ArrayLike, dtype: str, length: int | None = None) -> NDArray[Any]:
    """As the library takes it. It is copied only if it must be, and no whole number changes."""
    if isinstance(values, np.ma.MaskedArray) and values.mask.any():
        raise lib.Error(f"{name} has masked values: take them out, or fill them in")
    array = np.asarray(values)
    if array.ndim != 1 or array.dtype.kind not in "iuf":
        raise lib.Error(f"{name} must be a flat array of numbers, not {array.dtype} of shape {array.shape}")
    if length is not None and len(array) != length:
        raise lib.Error(f"{name} has {len(array)} entries, where {length} are needed")
    if np.dtype(dtype).kind != "f" and len(array) and not np.can_cast(array.dtype, dtype):
        limits = np.iinfo(np.dtype(dtype))
        is_whole = array.dtype.kind != "f" or (array == np.rint(array)).all()
        if not (is_whole and limits.min <= array.min().item() and array.max().item() <= limits.max):
            raise lib.Error(f"{name} must be whole numbers from {limits.min} to {limits.max}")
    return np.require(array, dtype, ["C", "A"])


class Events:
    """Events in the layout of Awkward Array: event i has the hits from offsets[i] up to offsets[i + 1].

    Hits have either a `channel`, or the `x_mm` and `y_mm` of their tube. `hit_time_ns` counts from the
    event's `time_ns` if there is one, and else from anywhere. `event`, `run` and `burst` go to the rings'
    rows. An array that was not given is None.
    """

    offsets: NDArray[np.int64]

    channel: NDArray[np.uint32] | None
    x_mm: NDArray[np.float64] | None
    y_mm: NDArray[np.float64] | None
    hit_time_ns: NDArray[np.float64] | None

    time_ns: NDArray[np.float64] | None
    event: NDArray[np.int64] | None
    unjudged: NDArray[np.uint8] | None
    run: NDArray[np.int32] | None
    burst: NDArray[np.int32] | None

    origin: Origin | None
    lost_data: bool = False
    """The input that they were read from had lost data."""

    def __init__(
        self,
        offsets: ArrayLike,
        channel: ArrayLike | None = None,
        *,
        x_mm: ArrayLike | None = None,
        y_mm: ArrayLike | None = None,
        hit_time_ns: ArrayLike | None = None,
        time_ns: ArrayLike | None = None,
        event: ArrayLike | None = None,
        unjudged: ArrayLike | None = None,
        run: ArrayLike | None = None,
        burst: ArrayLike | None = None,
        origin: Origin | None = None,
    ) -> None:
        if not (channel is not None) == (x_mm is None) == (y_mm is None):
            raise lib.Error("hits need either channel, or x_mm and y_mm")
        self.offsets = flat_array("offsets", offsets, "i8")
        if not len(self.offsets) or self.offsets[0] != 0 or (self.offsets[1:] < self.offsets[:-1]).any():
            raise lib.Error("offsets must begin with 0, and never fall")
        self.origin = origin
        given = dict(channel=channel, x_mm=x_mm, y_mm=y_mm, hit_time_ns=hit_time_ns, time_ns=time_ns,
                     event=event, unjudged=unjudged, run=run, burst=burst)
        for dtypes, length in (_BY_HIT, int(self.offsets[-1])), (lib.EVENT_ARRAYS, len(self)):
            for name, dtype in dtypes.items():
                values = given[name]
                setattr(self, name, None if values is None else flat_array(name, values, dtype, length))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __repr__(self) -> str:
        return f"<warptrig.Events: {len(self)} events, {self.offsets[-1]} hits>"

    def __getitem__(self, which: int | slice | ArrayLike) -> Events:
        """The events that an index, a slice, a mask or an array of indices picks. They keep their numbers."""
        if isinstance(which, (int, np.integer)):
            picked = np.array([range(len(self))[int(which)]])
        else:
            index: Any = which
            picked = np.arange(len(self))[index]
        counts = self.offsets[picked + 1] - self.offsets[picked]
        offsets = np.concatenate([[0], np.cumsum(counts)])
        hits = np.arange(offsets[-1]) + np.repeat(self.offsets[picked] - offsets[:-1], counts)
        arrays = {name: array[hits if name in _BY_HIT else picked] for name, array in self._arrays().items()}
        events = Events(offsets, origin=self.origin, **{"event": picked, **arrays})
        events.lost_data = self.lost_data
        return events

    def _arrays(self) -> dict[str, Any]:
        arrays = {name: getattr(self, name) for name in (*_BY_HIT, *lib.EVENT_ARRAYS)}
        return {name: array for name, array in arrays.items() if array is not None}

    def checked(self) -> Events:
        """The same arrays, checked again: they may have been replaced or changed since."""
        return Events(self.offsets, origin=self.origin, **self._arrays())
