"""Reads a file of events, finds their rings, and says what the trigger menu makes of them.

    warptrig gen -o spill.pcap
    python3 rings.py spill.pcap [GEOMETRY.csv]
"""

import sys
from typing import Optional

import numpy as np

import warptrig


def main(path: str, geometry: Optional[str] = None) -> None:
    events = warptrig.read(path, geometry=geometry)
    finder = warptrig.Finder()
    rings = finder.find(events)

    radius_mm = rings["radius_mm"][rings["hits"] > 0]  # an event without a ring has a row too
    print(f"{len(events)} events have {len(radius_mm)} rings, found on {finder.device}")
    for count, edge_mm in zip(*np.histogram(radius_mm, bins=range(90, 220, 20))):
        print(f"  {edge_mm} to {edge_mm + 20} mm: {count}")

    bits = rings["bits"][rings.offsets[:-1]]  # of each event's first row
    for name, mask in {**rings.bit_names, "unjudged": warptrig.UNJUDGED}.items():
        print(f"{name}: {np.count_nonzero(bits & mask)} events")


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    try:
        main(*sys.argv[1:])
    except (warptrig.Error, OSError) as error:
        sys.exit(str(error))
