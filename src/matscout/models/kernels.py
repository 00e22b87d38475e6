"""Correlation as a function of squared distance, measured in length scales."""

from __future__ import annotations

from typing import Literal, TypeAlias

import numpy as np

from matscout.models.arrays import Floats

Kernel: TypeAlias = Literal["matern32", "matern52", "se", "rq"]


def squared_distances(a: Floats, b: Floats) -> Floats:
    """Between rows: (..., i, inputs) and (..., j, inputs) give (..., i, j)."""
    squares: Floats = (-2 * a) @ np.swapaxes(b, -1, -2)
    squares += np.einsum("...i,...i->...", a, a)[..., :, None]
    squares += np.einsum("...i,...i->...", b, b)[..., None, :]
    return np.abs(squares, out=squares)


def correlation(kernel: Kernel, squares: Floats, alpha: float = 1.0) -> Floats:
    """`alpha` shapes the rational quadratic ("rq"); "se" is the squared exponential."""
    result: Floats
    if kernel in ("se", "rq"):
        result = np.exp(
            -0.5 * squares if kernel == "se" else -alpha * np.log1p(squares / 2 / alpha)
        )
        return result
    # Negated, and then in place, to pass over large arrays as few times as possible.
    minus_r = np.sqrt(squares)
    minus_r *= -np.sqrt(3 if kernel == "matern32" else 5)
    result = np.exp(minus_r)
    if kernel == "matern32":
        result *= np.subtract(1, minus_r, out=minus_r)
    else:
        result *= 1 + minus_r * (minus_r / 3 - 1)
    return result


def slope(kernel: Kernel, squares: Floats, alpha: float = 1.0) -> Floats:
    """The derivative of `correlation` by the squared distance."""
    result: Floats
    if kernel == "se":
        result = -0.5 * np.exp(-0.5 * squares)
    elif kernel == "rq":
        result = -0.5 * np.exp(-(alpha + 1) * np.log1p(squares / (2 * alpha)))
    elif kernel == "matern32":
        result = -1.5 * np.exp(-np.sqrt(3 * squares))
    else:
        r = np.sqrt(5 * squares)
        result = -5 / 6 * (1 + r) * np.exp(-r)
    return result
