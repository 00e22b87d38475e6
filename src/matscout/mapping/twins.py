"""When to measure right beside a measured area.

Areas far apart cannot tell a smooth map with much detail from one that scatters from area to
area. Neighbours can, and the stop depends on it.
"""

from __future__ import annotations

import numpy as np

from matscout.mapping.layout import Layout
from matscout.models.arrays import Integers, Mask
from matscout.models.kernels import squared_distances

# From this place in the order of measurement on, this many areas should have a measured neighbour.
WANTED = {11: 3, 31: 5}
CLOSE = 0.12  # of the library's radius, where its areas are closer than that
RIM = 0.1  # neighbours at the rim differ for reasons of their own


def twin_candidates(
    layout: Layout, measured: Integers, pending: list[int], candidates: Integers, last_turn: int
) -> Mask:
    """The candidates that would do, if a twin is due by `last_turn`."""
    wanted = max((count for turn, count in WANTED.items() if turn <= last_turn), default=0)
    inner = measured[layout.depth[measured] > RIM]
    reach = max(CLOSE, 1.2 * layout.pitch)

    def neighbours(rows: Integers) -> Integers:
        squares = squared_distances(layout.places[rows], layout.places[inner])
        counts: Integers = (squares < reach**2).sum(1)
        return counts

    # One at a time, so that a batch stays spread out.
    if (
        np.count_nonzero(neighbours(inner) > 1) >= wanted
        or neighbours(np.array(pending, int)).any()
    ):
        return np.zeros(len(candidates), bool)
    return (neighbours(candidates) > 0) & (layout.depth[candidates] > RIM)
