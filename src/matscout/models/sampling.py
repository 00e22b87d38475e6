"""Members drawn from a prior and moved towards those that explain the results.

A member is a vector of standard normal draws, which a prior turns into length scales and weights.
This is sequential Monte Carlo: no optimiser runs, so none can fail or overfit ten results.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from matscout.models.arrays import Floats, Integers
from matscout.models.covariance import Members

# Length scales and weights are learnt from at most this many results; all of them then predict.
LEARN_FROM = 200
MANY = 80  # results from which members differ little, so that fewer of them will do
_MOST_ENTRIES = 5e6  # of all members' whiteners together, unless one alone has more


@dataclass(frozen=True)
class Prior:
    size: int
    members: Callable[[Floats], Members]  # from (m, size) standard normal draws


def sample(
    log_evidence: Callable[[Floats], Floats],
    draws: Floats,
    rng: np.random.Generator,
    rounds: int,
    keep: int,
) -> tuple[Floats, Floats]:
    """At most `keep` distinct draws from the posterior and their weights, from prior `draws`."""
    scores, power = log_evidence(draws), 0.0
    for _ in range(rounds):
        step = _affordable_step(scores, 1 - power)
        power += step
        survivors = _resample(step * scores, len(draws), rng)
        draws, scores = draws[survivors], scores[survivors]
        # This move leaves the prior unchanged, so the evidence alone decides on acceptance.
        stride = rng.uniform(0.2, 0.9, (len(draws), 1)) * (rng.random(draws.shape) < 0.5)
        moved = np.sqrt(1 - stride**2) * draws + stride * rng.standard_normal(draws.shape)
        moved_scores = log_evidence(moved)
        accept = np.log(rng.random(len(draws))) < power * (moved_scores - scores)
        draws = np.where(accept[:, None], moved, draws)
        scores = np.where(accept, moved_scores, scores)
    step = _affordable_step(scores, 1 - power, share=0.25)
    kept, counts = np.unique(_resample(step * scores, keep, rng), return_counts=True)
    return draws[kept], counts / keep


def members_to_keep(results: int) -> int:
    """Many members matter while results are few, and that is also when they are cheap."""
    return int(
        min(np.clip(1200 // max(results, 1), 8, 32), max(_MOST_ENTRIES // (results**2 + 1), 1))
    )


def heaviest(weights: Floats, results: int) -> tuple[Integers, Floats]:
    """The few members that can give a quick first opinion, and their weights."""
    members = np.argsort(-weights, kind="stable")[: max(200 // max(results, 1), 1)]
    return members, weights[members] / weights[members].sum()


def learning_rows(count: int, rng: np.random.Generator) -> Integers:
    return np.arange(count) if count <= LEARN_FROM else rng.permutation(count)[:LEARN_FROM]


def _affordable_step(scores: Floats, most: float, share: float = 0.4) -> float:
    """The greatest power of the evidence that leaves an effective `share` of members in play."""
    steps = most * 0.7 ** np.arange(24)
    weights = np.exp(steps[:, None] * (scores - scores.max()))
    effective = weights.sum(axis=1) ** 2 / (weights**2).sum(axis=1)
    return float(steps[min((effective < share * len(scores)).sum(), len(steps) - 1)])


def _resample(scores: Floats, count: int, rng: np.random.Generator) -> Integers:
    cumulative = np.exp(scores - scores.max()).cumsum()
    return np.searchsorted(cumulative / cumulative[-1], (np.arange(count) + rng.random()) / count)
