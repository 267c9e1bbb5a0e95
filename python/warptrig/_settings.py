"""Keyword arguments, as the library's configuration."""

import os
from collections.abc import Mapping
from ctypes import c_void_p
from typing import Union

import numpy as np

from . import _library as lib

Path = Union[str, os.PathLike[str]]
Setting = Union[Path, bool, int, float, None]

_FILES = ("settings", "plugin", "geometry")


def encode(what: str, value: object) -> bytes:
    if not isinstance(value, (str, os.PathLike, int, float, np.number, np.bool_)):
        raise TypeError(f"{what} must be text, a path, a number or a bool, not {type(value).__name__}")
    text = os.fsencode(value if isinstance(value, os.PathLike) else str(value))
    if b"\0" in text:
        raise lib.Error(f"{what} holds a NUL character")
    return text


def to_texts(settings: Mapping[str, Setting]) -> dict[str, bytes]:
    """Leaves out None. Files get absolute names, as they may be read again from another folder."""
    texts = {key: encode(key, value) for key, value in settings.items() if value is not None}
    return {key: os.path.abspath(text) if key in _FILES and text else text for key, text in texts.items()}


def configure(texts: Mapping[str, bytes]) -> lib.Handle:
    """The settings file comes first, so that the other keys override it."""
    pointer = c_void_p(lib.config_new())
    if not pointer:
        raise MemoryError("no room for a configuration")
    config = lib.Handle(pointer, lib.config_free)
    if "settings" in texts:
        lib.config_read(config, texts["settings"])
    for key, text in texts.items():
        if key == "plugin":
            lib.config_plugin(config, text)
        elif key != "settings":
            lib.config_set(config, encode("a setting's name", key), text)
    return config
