"""The two contests, which Matscout and its peers go through in the same way.

The peers' environment imports this too, so it needs nothing but NumPy.
"""

from __future__ import annotations

import time
from typing import Protocol

import numpy as np

AREAS = 40
MOST_EXPERIMENTS = 100


class Learner(Protocol):
    def choose(self, rows: list[int], values: np.ndarray) -> int:
        """Learn from the rows tried so far (NaN is a failure), and name an untried one."""

    def predict(self) -> np.ndarray:
        """A value for every row, from what the last `choose` learnt."""


def follow_map(learner: Learner, truth: np.ndarray, start: list[int]) -> dict:
    """R² by number of areas measured, and the CPU time of learning and choosing."""
    rows, r2, seconds = list(start), {}, 0.0
    while len(rows) <= AREAS:
        before = time.process_time()
        chosen = learner.choose(rows, truth[rows])
        seconds += time.process_time() - before
        if len(rows) >= 2:
            error = truth - learner.predict()
            error[rows] = 0
            r2[str(len(rows))] = float(1 - np.mean(error**2) / truth.var())
        rows.append(chosen)
    return {"r2": r2, "seconds": seconds, "steps": len(rows) - len(start)}


def follow_pool(learner: Learner, truth: np.ndarray, start: list[int]) -> dict:
    """Experiments until one of the best 2% of the pool is made."""
    good = np.sort(truth[~np.isnan(truth)])[-round(0.02 * len(truth))]
    rows, before = list(start), time.process_time()
    while len(rows) < len(start) + MOST_EXPERIMENTS and not truth[rows[-1]] >= good:
        rows.append(learner.choose(rows, truth[rows]))
    steps = len(rows) - len(start)
    failures = int(np.isnan(truth[rows[len(start) :]]).sum())
    return {"failures": failures, "seconds": time.process_time() - before, "steps": steps}


CONTESTS = {"map": follow_map, "pool": follow_pool}
