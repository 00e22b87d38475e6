"""Choosing the members that explain the results, and conditioning them on those results."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from matscout.mapping.members import Family, Sites
from matscout.models.arrays import Floats, Integers
from matscout.models.posterior import Posterior, mixture

Q = dict(pool=384, keep=32, rounds=2, temper=0.8, out=0.03, outv=0.5, outrounds=2, mut=0.25, selrobust=1, kids=128)


def checkpoint(count: int) -> int:
    """The number of results from which members were last chosen."""
    reached = 0
    while (following := reached + min(max(reached // 2, 4), 128)) <= count:
        reached = following
    return reached


@dataclass(frozen=True)
class Conditioned:
    posterior: Posterior
    scores: Floats  # (m,) log evidence
    defects: Floats  # (m, n) variance added to results that a member takes for a defect


def condition(covariance: Floats, values: Floats, rounds: int) -> Conditioned:
    """Fit, and let each member set aside the results that it can best explain as lone defects."""
    posterior = Posterior.fit(covariance, values)
    members, count = covariance.shape[:2]
    defects, cost = np.zeros((members, count)), np.zeros(members)
    odds = np.log(Q["out"])
    for _ in range(rounds if count > 7 and values.shape[1] == 1 else 0):
        residuals, variances = posterior.leave_one_out()
        total = posterior.amplitude * posterior.freedom
        share = np.minimum(residuals[:, :, 0] ** 2 / variances / total, 1 - 1e-9)
        rest = total * (1 - share) / posterior.freedom
        extra = (Q["outv"] * values.var() + 0.5 * residuals[:, :, 0] ** 2) / rest
        kept = variances / (variances + extra)
        gain = 0.5 * np.log(kept) - 0.5 * posterior.freedom * np.log1p(-share * (1 - kept)) + odds
        found = (gain > 0) & (gain >= 0.5 * gain.max(1, keepdims=True)) & (defects == 0)
        changed = np.flatnonzero(found.any(1))
        if not len(changed):
            break
        defects += found * extra
        cost += found.sum(1) * odds
        whitener = posterior.whitener
        whitener[changed] = Posterior.fit(
            covariance[changed] + defects[changed, :, None] * np.eye(count), values
        ).whitener
        posterior = Posterior(whitener, values)
    return Conditioned(posterior, posterior.log_evidence + cost, defects)


def gram(sites: Sites, known: Floats, covariance: Floats | None = None) -> Floats:
    covariance = sites.covariance(sites) if covariance is None else covariance
    diagonal = np.arange(covariance.shape[1])
    covariance[:, diagonal, diagonal] += sites.scatter + known
    return covariance


def choose_members(family: Family, rows: Integers, values: Floats, known: Floats, seed: int):
    rng = np.random.default_rng([seed, len(rows)])
    if len(rows) < 4:
        return rng.standard_normal((Q["keep"], family.width)), np.zeros(Q["keep"])
    rows, values, known = rows[:200], values[:200], known[:200]
    def score(draws):
        return Q["temper"] * condition(gram(family.sites(draws, rows), known), values, Q["selrobust"]).scores
    draws = rng.standard_normal((Q["pool"], family.width))
    scores = score(draws)
    for _ in range(Q["rounds"]):
        t = 1.0
        while True:
            w = np.exp(t * (scores - scores.max())); w /= w.sum()
            if 1 / (w @ w) > 6: break
            t *= 0.7
        parents = np.searchsorted(np.cumsum(w), (np.arange(Q["kids"]) + 0.5) / Q["kids"])
        base = draws[parents]
        fresh = rng.standard_normal(base.shape)
        kids = np.where(rng.random(base.shape) < Q["mut"], fresh, 0.98 * base + 0.2 * fresh)
        draws, scores = np.vstack([draws, kids]), np.append(scores, score(kids))
    # Priority sampling: an unbiased subset without repeats.
    priority = scores - np.log(rng.random(len(scores)))
    order = np.argsort(-priority)
    best, threshold = order[: Q["keep"]], priority[order[Q["keep"]]]
    return draws[best], np.maximum(threshold - scores[best], 0)
