import csv
import io
import os
import subprocess
import sys
from pathlib import Path

import numpy as np

import warptrig

SOURCE = Path(__file__).resolve().parents[2]


def shell(line, statuses=(0,)):
    """Our programs carry their sanitizer, and must not get the interpreter's."""
    environment = {key: value for key, value in os.environ.items() if key != "LD_PRELOAD"}
    done = subprocess.run(line, shell=True, env=environment, capture_output=True, text=True)
    assert done.returncode in statuses, done.stderr
    return done.stdout


def command(arguments, statuses=(0,)):
    return shell(f"warptrig {arguments}", statuses)


def python(*arguments):
    done = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def table(text):
    names, *rows = csv.reader(io.StringIO(text))
    return dict(zip(names, zip(*rows)))


def assert_as_command(rings, events, arguments, statuses=(0,)):
    """To the CSV's two decimals, in every column and every row."""
    shapes = "--shapes" if rings.hit_index is not None else ""
    columns = table(command(f"rings {arguments} --bits {shapes}", statuses))
    assert list(rings) == [name for name in columns if name != "channels"]
    for name, got in rings.items():
        if name == "unjudged":
            assert [warptrig.Reason[text.upper() or "JUDGED"] for text in columns[name]] == got.tolist()
        elif got.dtype.kind == "f":
            wanted = [float(text or "nan") for text in columns[name]]
            np.testing.assert_allclose(got, wanted, rtol=1e-15, atol=0.00502, err_msg=name)
        else:
            empty = -1 if name in ("run", "burst") else 0
            assert [int(text or empty) for text in columns[name]] == got.tolist(), name
    if shapes:
        own = np.split(events.channel[rings.hit_index], rings.hit_offsets[1:-1])
        assert tuple(" ".join(map(str, channels)) for channels in own) == columns["channels"]


def assert_same(got, wanted):
    assert list(got) == list(wanted)
    for name in got:
        np.testing.assert_array_equal(got[name], wanted[name], err_msg=name)


def ring_count(rings):
    return np.count_nonzero(rings["hits"])


def write_geometry(path, change=lambda channel: {}):
    """The built-in geometry, with change(channel) laid over each row."""
    command("gen --events 300 -o for-geometry.pcap")
    text = warptrig.read("for-geometry.pcap").origin.geometry.decode()
    rows = list(csv.DictReader(io.StringIO(text)))
    with open(path, "w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(row | change(int(row["channel"])) for row in rows)


def write_hits(path, events):
    times = events.hit_time_ns
    with open(path, "w") as file:
        file.write("event,channel,time_ns\n")
        for index, (first, end) in enumerate(zip(events.offsets, events.offsets[1:])):
            number = index if events.event is None else events.event[index]
            for hit in range(first, end):
                file.write(f"{number},{events.channel[hit]},{'' if times is None else float(times[hit])}\n")
            file.write(f"{number},,\n" if first == end else "")
