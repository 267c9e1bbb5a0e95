"""Cherenkov ring finding on a GPU or the CPU, from NumPy arrays to NumPy arrays.

    events = warptrig.read("spill.pcap", geometry="channels.csv")
    rings = warptrig.Finder().find(events)
    print(rings["radius_mm"])
"""

from ._events import Events, Reason
from ._finder import UNJUDGED, Finder, Rings
from ._library import DataWarning, Error, version
from ._reader import read, read_chunks

__version__: str = version()
__all__ = ["UNJUDGED", "DataWarning", "Error", "Events", "Finder", "Reason", "Rings", "read", "read_chunks"]
