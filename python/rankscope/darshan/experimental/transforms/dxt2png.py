"""One DXT record as a Pillow image. Offsets run downward; reads are orange and writes blue."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._loaded import as_dicts

_WIDTH, _HEIGHT = 720, 240
_COLOURS = {"read": (255, 127, 14), "write": (31, 119, 180)}


def _pixels(starts: Any, ends: Any, count: int) -> list[tuple[int, int]]:
    """The first and last pixel of each range, when all ranges together fill `count` pixels.
    A range gets at least two, so that a short call stays visible."""
    origin = starts.min()
    scale = count / ((ends.max() - origin) or 1)
    first = np.minimum((starts - origin) * scale, count - 1).astype(int)
    last = np.maximum(np.ceil((ends - origin) * scale).astype(int) - 1, first + 1)
    return list(zip(first.tolist(), last.tolist()))


def _draw(rec: Any, by_time: bool) -> Any:
    from PIL import Image, ImageDraw
    calls = sorted((call["start_time"], call["end_time"], call["offset"], call["length"], kind)
                   for kind in _COLOURS for call in as_dicts(rec[f"{kind}_segments"]))
    image = Image.new("RGBA", (_WIDTH, _HEIGHT), "white")
    if calls:
        starts, ends, offsets, lengths, kinds = map(np.array, zip(*calls))
        places = np.arange(len(calls))
        across = _pixels(starts, ends, _WIDTH) if by_time else _pixels(places, places + 1, _WIDTH)
        down = _pixels(np.append(offsets, 0), np.append(np.add(offsets, lengths), 0), _HEIGHT)
        canvas = ImageDraw.Draw(image)
        for (left, right), (top, bottom), kind in zip(across, down, kinds):
            canvas.rectangle((left, top, right, bottom), _COLOURS[kind])
    return image


def segment(rec: Any) -> Any:
    """The calls in their order, all equally wide."""
    return _draw(rec, by_time=False)


def wallclock(rec: Any) -> Any:
    """The calls at their times."""
    return _draw(rec, by_time=True)
