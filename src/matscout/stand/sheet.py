"""From V/I to sheet resistance and resistivity, for four pins in a row on a thin film.

Positions are complex numbers from the film's centre. The pins are A, M, N and B in order, with the
current through A and B. An insulating edge acts like images of each current pin, of the same sign.
With g(p, w) the log of the product of the distances from p to w and its images,

    Rs = C V/I,   C = 2 pi / (g(M, B) - g(M, A) + g(N, A) - g(N, B)).
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import ArrayLike, NDArray

from matscout.stand.settings import FilmSettings

Places = NDArray[np.complex128]
Floats = NDArray[np.float64]

UNITS = {"resistance": "Ω", "sheet resistance": "Ω/sq", "resistivity": "µΩ·cm"}
MICRO_OHM_CM_PER_OHM_NM = 0.1

# Rows of images this far off change C by less than one part in a million, even on a square.
_IMAGE_ROWS = 3


def _on_disc(radius: float, p: Places, w: Places) -> Floats:
    product: Floats = np.abs(p - w) * np.abs(radius**2 - p * w.conj())
    return np.log(product)


def _on_rectangle(width: float, height: float, p: Places, w: Places) -> Floats:
    # A whole row of images sums to the log of a sine. Rows that run across the shorter side lie
    # further apart, so few of them are needed.
    if width > height:
        return _on_rectangle(height, width, 1j * p, 1j * w)
    corner = (width + 1j * height) / 2
    p, w = p + corner, w + corner
    total = np.zeros(p.shape)
    for row in range(-_IMAGE_ROWS, _IMAGE_ROWS + 1):
        for image in (w, -w, w.conj(), -w.conj()):
            angle = np.pi * (p - image - 2j * row * height) / (2 * width)
            # log|sin| plus a constant, in a form that cannot overflow on a long strip.
            rise = np.abs(angle.imag)
            total += rise + np.log(np.abs(1 - np.exp(2j * angle.real - 2 * rise)))
    return total


def correction_factor(film: FilmSettings, points: ArrayLike) -> Floats:
    """C for the probe's centre at each (x, y) of the wafer; NaN where a pin is off the film."""
    centres = (np.atleast_2d(np.asarray(points, float)) - film.centre) @ [1, 1j]
    step = (film.pin_pitch or np.nan) * np.exp(1j * np.radians(film.pin_angle_deg))
    pins = centres + step * np.array([[-1.5], [-0.5], [0.5], [1.5]])
    g: Callable[[Places, Places], Floats]
    if film.size:
        width, height = film.size
        inside = (np.abs(pins.real) <= width / 2) & (np.abs(pins.imag) <= height / 2)
        g = partial(_on_rectangle, width, height)
    else:
        radius = (film.diameter or np.nan) / 2
        inside = np.abs(pins) <= radius
        g = partial(_on_disc, radius)
    on_film = inside.all(axis=0)
    a, m, n, b = pins[:, on_film]
    factor = np.full(len(centres), np.nan)
    factor[on_film] = 2 * np.pi / (g(m, b) - g(m, a) + g(n, a) - g(n, b))
    return factor


def per_ohm(film: FilmSettings, points: ArrayLike, thickness_nm: ArrayLike) -> Floats:
    """From V/I at each point to the film's quantity, in its unit; NaN where a pin is off it."""
    if not (film.pin_pitch and (film.diameter or film.size)):  # only resistance goes without them
        return np.ones(len(np.atleast_2d(points)))
    factor = correction_factor(film, points)
    if film.quantity == "resistance":
        factor[~np.isnan(factor)] = 1
    if film.quantity == "resistivity":
        factor *= np.asarray(thickness_nm, float) * MICRO_OHM_CM_PER_OHM_NM
    return factor
