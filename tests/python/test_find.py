"""Rings in the user's own arrays."""

import gc
import os
import pickle
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import assert_as_command, assert_same, python, ring_count, write_geometry, write_hits

import warptrig


@pytest.fixture(scope="module")
def finder():
    return warptrig.Finder(backend="cpu")


def circle(finder, x_mm, y_mm, radius_mm):
    """The channels of one disk that lie on it."""
    channels = np.r_[0:488, 512:1000]
    x, y = finder.positions(warptrig.Events([0, len(channels)], channels))
    return channels[abs(np.hypot(x - x_mm, y - y_mm) - radius_mm) < 2]


def test_a_known_ring_with_its_bits_and_its_hits(finder):
    ring = circle(finder, -130, 10, 150)
    hits = warptrig.Events([0, 0, len(ring) + 1], [*circle(finder, -130, 10, 18)[:1], *ring], event=[7, 9])
    rings = warptrig.Finder(bit4="slow: radius_mm 140..160").find(hits, shapes=True)
    assert rings["event"].tolist() == [7, 9] and rings["hits"].tolist() == [0, len(ring)]
    assert np.isnan(rings["radius_mm"][0])
    assert [rings[name][1] for name in ("x_mm", "y_mm", "radius_mm")] == pytest.approx([-130, 10, 150], abs=2)
    assert (rings["bits"] & (15 | rings.bit_names["slow"])).tolist() == [1, 2 | 16]
    assert rings.hit_offsets.tolist() == [0, 0, len(ring)]
    assert rings.hit_index.tolist() == list(range(1, len(ring) + 1))


@pytest.mark.parametrize("flags, settings", [("", {}), ("--no-hit-times", {"no_hit_times": True})])
def test_arrays_are_taken_as_a_hit_csv_is(events, flags, settings):
    """With times from anywhere, strays in time, and channels that are masked or unknown."""
    some, random = events[:3000], np.random.default_rng(1)
    times = some.hit_time_ns + np.repeat(random.uniform(-1e9, 1e12, len(some)), np.diff(some.offsets))
    times += random.choice([0, 80, -50], len(times), p=[0.96, 0.02, 0.02])
    channels = np.where(random.random(len(times)) < 0.01, 500, some.channel)
    own = warptrig.Events(some.offsets, channels, hit_time_ns=times)
    write_geometry("masked.csv", lambda channel: {"masked": int(channel % 40 == 0)})
    write_hits("hits.csv", own)
    with pytest.warns(warptrig.DataWarning) as told:
        rings = warptrig.Finder(geometry="masked.csv", **settings).find(own, shapes=True)
    assert str(told[0].message).startswith(f"{np.sum(channels == 500)} hits were left out")
    assert len(told) == (1 if settings else 2)
    assert (rings["unjudged"] == warptrig.Reason.TOO_LARGE).any() == (not settings)
    assert_as_command(rings, own, f"hits.csv --geometry masked.csv {flags}", (0, 3))


def test_a_stray_on_a_rings_own_channel_is_not_given_as_its_hit(finder):
    ring = circle(finder, -130, 10, 150)
    own = warptrig.Events([0, len(ring) + 1], [ring[0], *ring], hit_time_ns=[90] + [0] * len(ring))
    with pytest.warns(warptrig.DataWarning, match="1 hits were left out as too far in time"):
        assert finder.find(own, shapes=True).hit_index.tolist() == list(range(1, len(ring) + 1))


def test_positions_give_the_rings_of_their_channels(finder, events):
    x_mm, y_mm = finder.positions(events)
    for digits in 10, 1:
        by_place = warptrig.Events(events.offsets, hit_time_ns=events.hit_time_ns, time_ns=events.time_ns,
                                   x_mm=x_mm.round(digits), y_mm=y_mm.round(digits).astype("f4"))
        assert_same(finder.find(by_place), finder.find(events))


def test_points_off_the_tubes_are_told_of(finder):
    angle = np.linspace(0, 2 * np.pi, 20, endpoint=False)
    x_mm, y_mm = [*(-150 + 160 * np.cos(angle)), 5000, np.nan], [*(160 * np.sin(angle)), 0, np.inf]
    with pytest.warns(warptrig.DataWarning) as told:
        rings = finder.find(warptrig.Events([0, 22], x_mm=x_mm, y_mm=y_mm))
    assert "were moved" in str(told[0].message) and "2 hits were left out" in str(told[1].message)
    assert rings["radius_mm"] == pytest.approx([160], abs=4)


def test_any_type_and_stride_of_numbers(finder, events):
    some = events[:500]
    wanted = finder.find(warptrig.Events(some.offsets, some.channel))
    for channels in some.channel.astype(">i2"), some.channel.astype(float), np.repeat(some.channel, 2)[::2]:
        assert_same(finder.find(warptrig.Events(some.offsets.astype("u4"), channels)), wanted)


def test_picked_events_keep_their_rings(finder, events):
    rings, picked = finder.find(events), np.diff(events.offsets) > 30
    rows = np.repeat(picked, np.diff(rings.offsets))
    assert_same(finder.find(events[picked]), {name: column[rows] for name, column in rings.items()})
    assert events[-1].event.tolist() == [len(events) - 1]


def test_no_events_and_too_many_hits(finder):
    assert all(len(column) == 0 for column in finder.find(warptrig.Events([0], []), shapes=True).values())
    rings = finder.find(warptrig.Events([0, 9000], np.arange(9000) % 400), shapes=True)
    assert rings["unjudged"].tolist() == [warptrig.Reason.TOO_LARGE]
    assert rings["bits"].tolist() == [warptrig.UNJUDGED]


def test_threads_change_nothing(finder, events):
    """Events of many rings make the columns grow while other threads write them."""
    many = np.flatnonzero(np.diff(finder.find(events).offsets) > 2)
    events = events[np.resize(many, 20000)]
    wanted = warptrig.Finder(backend="cpu", threads=1).find(events, shapes=True)
    rings = warptrig.Finder(backend="cpu", threads=7).find(events, shapes=True)
    assert_same(rings, wanted)
    np.testing.assert_array_equal(rings.hit_index, wanted.hit_index)
    wanted = finder.find(events)
    with ThreadPoolExecutor(4) as pool:
        for rings in pool.map(finder.find, [events] * 4):
            assert_same(rings, wanted)


def test_another_thread_runs_during_a_search(finder, events):
    """The interpreter never switches by itself here, so this thread goes on only if the lock is let go."""
    searching, order = threading.Event(), []
    own = warptrig.Events([0, 400], np.arange(400))[[0] * 200]  # too few for NumPy to let go of it
    own = warptrig.Events(own.offsets, own.channel)
    worker = threading.Thread(target=lambda: (searching.set(), finder.find(own), order.append("found")))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        worker.start()
        searching.wait()
        order.append("ran")
        worker.join()
    finally:
        sys.setswitchinterval(interval)
    assert order == ["ran", "found"]


def test_columns_outlive_all_else_and_everything_pickles(finder, events):
    rings = finder.find(events, shapes=True)
    copy = pickle.loads(pickle.dumps(rings))
    assert_same(copy, rings)
    assert copy.bit_names == rings.bit_names and len(copy.hit_index) == copy.hit_offsets[-1]
    radii = pickle.loads(pickle.dumps(finder)).find(events[:])["radius_mm"][1:]
    gc.collect()
    finder.find(events[::-1])
    np.testing.assert_array_equal(radii, rings["radius_mm"][1:])


@pytest.mark.parametrize("arrays, words", [
    (dict(offsets=[], channel=[]), "begin with 0"),
    (dict(offsets=[1, 3], channel=[1, 2, 3]), "begin with 0"),
    (dict(offsets=[0, 3, 2], channel=[1, 2]), "never fall"),
    (dict(offsets=[0, 2], channel=[1, 2, 3]), "channel has 3 entries, where 2"),
    (dict(offsets=[0, 1], channel=[-1]), "whole numbers from 0"),
    (dict(offsets=[0, 1], channel=[2**32 + 5]), "whole numbers from 0"),
    (dict(offsets=[0, 1], channel=[1.5]), "whole numbers"),
    (dict(offsets=[0, 1], channel=[np.nan]), "whole numbers"),
    (dict(offsets=[0, 1], channel=["1"]), "array of numbers"),
    (dict(offsets=[0, 2], channel=[[1, 2]]), "flat array"),
    (dict(offsets=[0, 1], channel=np.ma.array([1], mask=[True])), "masked"),
    (dict(offsets=[0, 1]), "either channel"),
    (dict(offsets=[0, 1], x_mm=[1]), "either channel"),
    (dict(offsets=[0, 1], channel=[1], x_mm=[1], y_mm=[1]), "either channel"),
    (dict(offsets=[0, 2], channel=[1, 2], time_ns=[1, 2]), "time_ns has 2 entries, where 1"),
    (dict(offsets=[0, 0, 2], channel=[1, 2], hit_time_ns=[1, np.nan]), "index 1 has a time of nan"),
    (dict(offsets=[0, 2], channel=[1, 2], hit_time_ns=[1e300, 1e300]), "has a time of 1e"),
    (dict(offsets=[0, 1], channel=[1], time_ns=[np.inf]), "has a time of inf"),
    (dict(offsets=[0, 1], channel=[1], unjudged=[9]), "reason 9"),
])
def test_bad_arrays_raise(finder, arrays, words):
    with pytest.raises(warptrig.Error, match=words):
        finder.find(warptrig.Events(**arrays))


def test_arrays_that_were_changed_are_checked_again(finder, events):
    some = events[:10]
    some.channel = some.channel[:5]
    with pytest.raises(warptrig.Error, match="channel has 5 entries"):
        finder.find(some)
    with pytest.raises(TypeError, match="warptrig.read"):
        finder.find("spill.pcap")


@pytest.mark.parametrize("settings, words", [
    ({"finder": "best"}, "no finder"),
    ({"backend": "tpu"}, "backend"),
    ({"radius_min_mm": 500}, "must be below"),
    ({"bit4": "x: colour 3"}, "colour"),
    ({"plugin": "absent.so"}, "absent.so"),
    ({"threads": 0}, "threads"),
])
def test_bad_settings_raise(settings, words):
    with pytest.raises(warptrig.Error, match=words):
        warptrig.Finder(**settings)


@pytest.mark.skipif("LD_PRELOAD" in os.environ, reason="a sanitizer needs all of the address space")
def test_a_lack_of_memory_raises(spill, events):
    """Each limit fails at a later place, until one is enough."""
    out = python("-c", f"""if 1:
        import resource, warptrig
        for room in range(0, 1 << 30, 1 << 19):
            used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
            resource.setrlimit(resource.RLIMIT_AS, (used + room, -1))
            try:
                print(len(warptrig.Finder(backend="cpu").find(warptrig.read("{spill}")).offsets))
                break
            except MemoryError as error:
                print(error)
            finally:
                resource.setrlimit(resource.RLIMIT_AS, (-1, -1))
        """).splitlines()
    assert "out of memory" in out and int(out[-1]) == len(events) + 1


@pytest.mark.parametrize("name", ["multi", "fit", "hough"])
def test_the_gpu_gives_the_cpus_rings(events, name):
    gpu = warptrig.Finder(finder=name)
    if gpu.backend != "cuda":
        pytest.skip("no GPU")
    many = events[np.arange(100_000) % len(events)]
    wanted = warptrig.Finder(finder=name, backend="cpu").find(many, shapes=True)
    with ThreadPoolExecutor(3) as pool:
        for rings in pool.map(lambda _: gpu.find(many, shapes=True), range(3)):
            assert_same(rings, wanted)
            np.testing.assert_array_equal(rings.hit_index, wanted.hit_index)
    assert ring_count(wanted) > 50_000
