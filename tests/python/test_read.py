"""Every input of `rings` gives the command's rows."""

import os
import pickle
import struct
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from support import SOURCE, assert_as_command, assert_same, command, ring_count, shell
from support import write_geometry, write_hits

import warptrig


def check(path, flags="", statuses=(0,), shapes=False, **settings):
    events = warptrig.read(path, **settings)
    rings = warptrig.Finder().find(events, shapes=shapes)
    names = " ".join(path) if isinstance(path, list) else path
    assert_as_command(rings, events, f"{names} {flags}", statuses)
    assert ring_count(rings) > 10
    assert events.lost_data == (statuses == (3,))
    return rings


def store(name, flags=""):
    command(f"sim boards --beam kaons --events 3000 --spills 2 --trigger-rate 1MHz -o {name}.pcap {flags}")
    command(f"trigger {name}.pcap --level l1 --set accept7=all: -o {name} {flags}")


@pytest.mark.parametrize("shapes", [False, True])
def test_a_capture_of_the_board_stream(spill, shapes):
    rings = check(spill, shapes=shapes)
    assert len(set(rings["bits"])) > 4


@pytest.mark.parametrize("front_end", ["boards", "tel62", "trb3"])
def test_channel_delays_are_taken_off_once(front_end):
    write_geometry("late.csv", lambda channel: {"t0_ns": channel % 7 * 0.3, "masked": int(channel % 50 == 0)})
    flags = f"--input {front_end} --geometry late.csv"
    command(f"gen --events 3000 -o raw.pcap {flags}")
    settings = dict(input=front_end, geometry="late.csv")
    rings = check("raw.pcap", flags, **settings)
    assert_same(warptrig.Finder(**settings).find(warptrig.read("raw.pcap", **settings)), rings)


@pytest.mark.filterwarnings("ignore::warptrig.DataWarning")
def test_an_hld_file_names_its_own_front_end(data):
    """On a made-up map, as it is not of a RICH."""
    rows = [f"{57344 + i // 64},{i % 64 + 1},0,{i % 16 * 18},{i // 16 * 18}\n" for i in range(256)]
    Path("map.csv").write_text("source,channel,disk,x_mm,y_mm\n" + "".join(rows))
    Path("jpet.ini").write_text("[detector]\ngeometry = map.csv\nboard_sound_share = 0\n[input]\n"
                                "trb3_window_start_ns = -1300\ntrb3_window_ns = 7200\n"
                                "trb3_ignored_errors = 2\n")
    path = f"{data}/frontends/trb3-jpet.hld"
    events = warptrig.read(path, settings="jpet.ini")
    assert len(events.channel) > 300_000
    status = 3 if events.lost_data else 0
    assert_as_command(warptrig.Finder().find(events), events, f"{path} --settings jpet.ini", (status,))


def write_m2egp(path, events):
    with open(path, "wb") as file:
        for number, channels in enumerate(np.split(events.channel, events.offsets[1:-1])):
            by_board = np.bincount(channels // 512, minlength=4)
            file.write(struct.pack("<BIBH4BI", 0, number, len(channels), 0xffff, *by_board, 0))
            file.write(np.sort(channels).astype("<u2").tobytes() + bytes(-2 * len(channels) % 16))


def test_m2egp_compressed_in_several_files_or_under_another_name(events):
    write_m2egp("a1.m2egp", events[:1000])
    write_m2egp("a2.m2egp", events[1000:1500])
    shell("gzip a2.m2egp && cp a1.m2egp events.dat")
    assert check(["a1.m2egp", "a2.m2egp.gz"])["event"][-1] > 1400
    check("events.dat", "--format m2egp", format="m2egp")
    assert warptrig.read(Path("a1.m2egp")).hit_time_ns is None


def test_a_hit_csv_as_people_save_it(events):
    write_hits("hits.csv", events[5:900:3])
    rings = check("hits.csv")
    assert rings["event"][0] == 5
    clean = Path("hits.csv").read_bytes()
    Path("saved.csv").write_bytes(b"\xef\xbb\xbf" + clean.replace(b"\n", b"\r\n") + b"\r\n")
    assert_same(check("saved.csv"), rings)
    check("hits.csv", "--no-hit-times", no_hit_times=True)


@pytest.mark.filterwarnings("ignore::warptrig.DataWarning")
def test_stored_events_bring_their_settings_geometry_and_numbers():
    write_geometry("own.csv", lambda channel: {"masked": int(channel % 3 == 0)})
    store("stored.mep", "--geometry own.csv --set radius_min_mm=120 --set 'bit11=two: rings 2'")
    os.remove("own.csv")
    rings = check("stored.mep")
    assert set(rings["burst"]) == {0, 1} and "two" in rings.bit_names
    assert set(check("stored.mep", "--burst 0:1", run=0, burst=1)["burst"]) == {1}

    events = pickle.loads(pickle.dumps(warptrig.read("stored.mep")))
    other = warptrig.Finder(finder="hough").find(events)
    assert_as_command(other, events, "stored.mep --finder hough")
    assert ring_count(other) != ring_count(rings)
    with pytest.raises(warptrig.Error, match="no such burst"):
        warptrig.read("stored.mep", burst=7)


@pytest.mark.filterwarnings("ignore::warptrig.DataWarning")
def test_files_of_the_first_release():
    path = SOURCE / "tests/fixtures/0.1.0/accepted.mep"
    with pytest.raises(FileNotFoundError, match="names its geometry only as map.csv"):
        warptrig.read(path)
    rows = [f"{c + c // 400 * 112},0,{c % 40 * 18 - 520},{c // 40 * 18 - 370}\n" for c in range(1600)]
    Path("map.csv").write_text("channel,disk,x_mm,y_mm\n" + "".join(rows))
    events = warptrig.read(path)
    assert len(events) == 3
    assert_as_command(warptrig.Finder().find(events), events, path)
    check(str(SOURCE / "tests/fixtures/0.1.0/recording.pcap"))


@pytest.mark.filterwarnings("ignore::warptrig.DataWarning")
@pytest.mark.parametrize("name", ["na62-events.mep", "na62-events.m2egp", "simulated.m2egp"])
def test_outside_data(data, name):
    geometry = f"{data}/rich/channels.csv"
    check(f"{data}/rich/{name}", f"--geometry {geometry}", geometry=geometry)


def test_crowded_events(data):
    geometry, settings = f"{data}/dense/pixels.csv", SOURCE / "examples/dense/dense.ini"
    rings = check(f"{data}/dense/cbm-events.csv", f"--geometry {geometry} --settings {settings}", shapes=True,
                  geometry=geometry, settings=settings)
    assert np.diff(rings.offsets).max() > 15


def test_a_plugin_goes_with_the_events(spill):
    shell(f"cc -O2 -shared -fPIC -I {SOURCE}/include {SOURCE}/examples/kernel.c -o own.so -lm")
    rings = check(spill, "--plugin own.so", plugin="own.so")
    assert ring_count(rings) != ring_count(warptrig.Finder().find(warptrig.read(spill)))


def test_a_loss_is_told_and_its_events_are_unjudged(capfd):
    command("sim boards --events 5000 --set loss_share=0.02 -o lossy.pcap")
    with pytest.warns(warptrig.DataWarning, match="lossy.pcap: frames incomplete"):
        rings = check("lossy.pcap", statuses=(3,))
    unjudged = rings["unjudged"] == warptrig.Reason.INCOMPLETE
    assert unjudged.any() and (rings["bits"][unjudged] == warptrig.UNJUDGED).all()
    with pytest.warns(warptrig.DataWarning):
        lost = [chunk.lost_data for chunk in warptrig.read_chunks("lossy.pcap", 1000)]
    assert lost[-1] and not any(lost[:-1])
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("size", [7000, 17000, None])
def test_chunks_add_up_to_the_file(spill, events, size):
    finder, size = warptrig.Finder(), size or len(events)
    chunks = list(warptrig.read_chunks(spill, size))
    assert list(map(len, chunks)) == [min(size, len(events) - at) for at in range(0, len(events), size)]
    parts = [finder.find(chunk) for chunk in chunks]
    joined = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    assert_same(joined, finder.find(events))


def test_threads_read_at_once(spill, events):
    with ThreadPoolExecutor(4) as pool:
        for other in pool.map(warptrig.read, [spill] * 4):
            np.testing.assert_array_equal(other.channel, events.channel)


def test_a_finder_refuses_events_that_were_read_without_its_channels(spill):
    write_geometry("masked.csv", lambda channel: {"masked": int(channel == 17)})
    write_geometry("whole.csv")
    with pytest.raises(warptrig.Error, match="left out the hits on channel 17"):
        warptrig.Finder(geometry="whole.csv").find(warptrig.read(spill, geometry="masked.csv"))


def test_bad_files_raise_and_name_the_cause(spill, capfd):
    Path("bad.csv").write_text("event,channel\n0,1\n0,x\n")
    Path("empty.m2egp").touch()
    Path("noise.pcap").write_bytes(bytes(range(256)) * 8)
    Path("bad.ini").write_text("[finder]\nradius_min_mm = wide\n")
    shell(f"gzip -c {spill} | head -c 100000 >cut.pcap.gz")
    for path, settings, kind, words in [
        ("absent.pcap", {}, FileNotFoundError, "absent.pcap"),
        (".", {}, IsADirectoryError, "directory"),
        ("bad.csv", {}, warptrig.Error, "bad.csv:3"),
        ("empty.m2egp", {}, warptrig.Error, "holds no RICH events"),
        ("noise.pcap", {}, warptrig.Error, "was taken for a capture"),
        ("cut.pcap.gz", {}, warptrig.Error, "cut short"),
        ([], {}, warptrig.Error, "no input"),
        ([spill, spill], {}, warptrig.Error, "named twice"),
        ("a\0b", {}, warptrig.Error, "NUL"),
        (spill, {"format": "root"}, warptrig.Error, "format"),
        (spill, {"burst": 1}, warptrig.Error, "accepted events"),
        (spill, {"burst": 2**32}, warptrig.Error, "burst must be"),
        (spill, {"run": 1}, warptrig.Error, "give the burst"),
        (spill, {"geometry": "absent.csv"}, FileNotFoundError, "absent.csv"),
        (spill, {"settings": "bad.ini"}, warptrig.Error, "bad.ini:2"),
        (spill, {"radius": 3}, warptrig.Error, "unknown setting 'radius'"),
        (spill, {"geometry": [1]}, TypeError, "geometry"),
    ]:
        with pytest.raises(kind, match=words):
            warptrig.read(path, **settings)
    assert capfd.readouterr() == ("", "")
