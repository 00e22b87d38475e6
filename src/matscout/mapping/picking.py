"""Which reference areas to measure next."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from itertools import islice

import numpy as np

from matscout.mapping.belief import Belief
from matscout.models.arrays import Floats, Mask

LEADERS = 3  # members whose full covariance is worked out
TWIN_TURNS = (11, 12, 31, 32)  # places in the order of measurement

Worth = Callable[[Floats], Floats]  # from the covariance (r, r) to each area's worth (r,)


def variance_removed(unknown: Mask, costs: Floats) -> Worth:
    """How much measuring an area lowers the variance summed over the whole map, for its cost."""
    counts = unknown.astype(float)

    def worth(covariance: Floats) -> Floats:
        removed: Floats = counts @ np.square(covariance) * twin(covariance) / costs
        return removed

    return worth


def twin(covariance: Floats) -> Floats:
    """Favours the area that is best known already, which lies beside a measured one.

    Areas far apart cannot tell a smooth map with much detail from one that scatters from area to
    area. Two neighbours can, and the stop depends on it.
    """
    return 1 / np.maximum(covariance.diagonal(), 1e-100)


def pick_batch(
    belief: Belief, worths: Iterable[Worth], free: Mask, pending: list[int]
) -> list[int]:
    """One pick for each worth, as if the pending areas and the picks before it were measured."""
    covariance, free = belief.covariance(LEADERS), free.copy()
    picks: list[int] = []
    # Symmetric areas tie, and rounding errors differ between a reopened and an unbroken run.
    tie_break = 1 + 1e-4 * np.linspace(0, 1, len(free))
    waiting = list(pending)
    for worth in islice(worths, int(free.sum())):
        for index in waiting:
            column = covariance[index].copy()
            if column[index] > 0:
                covariance -= np.outer(column, column / column[index])
        waiting = [int(np.where(free, worth(covariance) * tie_break, -np.inf).argmax())]
        free[waiting] = False
        picks += waiting
    return picks
