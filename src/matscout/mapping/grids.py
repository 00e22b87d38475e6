"""Standard layouts of measurement areas."""

from __future__ import annotations

import re

import numpy as np
import pandas as pd

from matscout.errors import MatscoutError
from matscout.mapping.settings import MAX_AREAS

_WAFER_PITCH = 4.5
_WAFER_RADIUS = 47.5  # takes in the outermost standard areas (47.0 mm), and no others
_WAFER_FLAT = -42.0  # the wafer's flat cuts off the lowest row

_NUMBER = r"(\d+(?:\.\d+)?)"


def grid(name: str) -> pd.DataFrame:
    """Positions x, y in mm about the centre, keyed from 1 in rows of rising y, then rising x.

    `name` is "wafer342", "disc:DIAMETER:PITCH" or "rect:WIDTHxHEIGHT:PITCH". The sizes are those
    that the areas' centres may fill.
    """
    text = name.lower().replace(" ", "").replace(",", ".")
    if text == "wafer342":
        points = _disc(2 * _WAFER_RADIUS, _WAFER_PITCH).query(f"y > {_WAFER_FLAT}")
    elif match := re.fullmatch(f"dis[ck]:{_NUMBER}:{_NUMBER}", text):
        points = _disc(*map(float, match.groups()))
    elif match := re.fullmatch(f"rect:{_NUMBER}x{_NUMBER}:{_NUMBER}", text):
        points = _rectangle(*map(float, match.groups()))
    else:
        raise MatscoutError(
            f"'{name}' is not a grid. Use wafer342, disc:DIAMETER:PITCH or "
            "rect:WIDTHxHEIGHT:PITCH in mm, such as disc:70:4.5."
        )
    return points.set_axis(pd.RangeIndex(1, len(points) + 1, name="area"))


def _rectangle(width: float, height: float, pitch: float) -> pd.DataFrame:
    if pitch <= 0 or (width / pitch + 1) * (height / pitch + 1) > MAX_AREAS:
        raise MatscoutError(f"A grid has at most {MAX_AREAS:,} areas. Use a larger pitch.")
    steps = [int(size / pitch + 1e-9) for size in (width, height)]
    x, y = np.meshgrid(*((np.arange(count + 1) - count / 2) * pitch for count in steps))
    return pd.DataFrame({"x": x.ravel(), "y": y.ravel()}).round(9)


def _disc(diameter: float, pitch: float) -> pd.DataFrame:
    # An even number of pitches puts an area at the centre.
    side = 2 * pitch * np.floor(diameter / 2 / pitch + 1e-9) if pitch else diameter
    square = _rectangle(side, side, pitch)
    return square[square.x**2 + square.y**2 <= (diameter / 2) ** 2 + 1e-9]
