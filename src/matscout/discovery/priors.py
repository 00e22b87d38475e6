"""What `method="auto"` believes before any result: the shapes that properties and outcomes take."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from matscout.discovery.encoding import AMOUNT, DESCRIPTOR, GUEST, PLAIN, SYMBOL, Encoder, X
from matscout.models.arrays import Floats
from matscout.models.covariance import Members
from matscout.models.sampling import Prior

K: dict[str, float] = {}


def k(name: str, default: float) -> float:
    return K.get(name, default)


class _Builder:
    """Turns columns of standard normal draws into the parts of members, one after the other."""

    def __init__(self, encoder: Encoder, draws: Floats | None) -> None:
        self.encoder, self.draws, self.used = encoder, draws, 0
        self.count = 1 if draws is None else len(draws)
        self.categories = len(encoder.categories)
        self.trend_roles = np.array(encoder.trend_roles)
        self.trends, self.lean = np.zeros((2, self.count, len(self.trend_roles)))
        self.effects = np.zeros((self.count, self.categories + bool(encoder.formula)))
        self.terms: list[tuple[Floats, Floats, Floats, bool]] = []

    def about(self, median: float, factor: float, columns: int = 1) -> Floats:
        """(m, columns), log-normal: within `factor` of the median two times in three."""
        start, self.used = self.used, self.used + columns
        if self.draws is None:
            return np.full((1, columns), median)
        return median * factor ** self.draws[:, start : self.used].clip(-3, 3)

    def columns(self, role: str) -> int:
        return int((self.encoder.roles == role).sum())

    def trend(self, role: str, variance: Floats | float, mean: Floats | float = 0.0) -> None:
        self.trends[:, self.trend_roles == role] = variance
        self.lean[:, self.trend_roles == role] = mean

    def term(
        self,
        weight: Floats,
        scales: dict[str, Floats],
        categories: Floats | float = 0.0,
        system: Floats | float = 0.0,
        anchored: bool = False,
    ) -> None:
        by_column = np.zeros((self.count, len(self.encoder.roles)))
        for role, scale in scales.items():
            by_column[:, self.encoder.roles == role] = scale
        gaps = np.zeros_like(self.effects)
        gaps[:, : self.categories], gaps[:, self.categories :] = categories, system
        self.terms.append((weight[:, 0], by_column, gaps, anchored))

    def members(self, noise: Floats, doubt: Floats) -> Members:
        weights, scales, gaps, anchored = zip(*self.terms, strict=True)
        return Members(
            *(np.stack(part, axis=1) for part in (weights, scales, gaps)),
            *(self.effects, self.trends, self.lean, noise[:, 0], doubt[:, 0], anchored),
        )


def _general(build: _Builder, amplitude: Floats, p: str = "") -> tuple[dict[str, Floats], Floats]:
    """Each column's own effect, plus a smooth function of all of them."""
    plain, categories = build.columns(PLAIN), build.categories
    inputs = max(plain + categories + 3 * bool(build.encoder.formula), 1)
    # A column that matters does so on its own and with others, so one draw serves both parts.
    relevance = build.about(1, k(p + "rel", 2), plain + categories)
    roughness = build.about(k(p + "rough", 2.5), k(p + "roughf", 1.6)) / np.sqrt(inputs)
    additive = amplitude * build.about(k(p + "add", 0.5), k(p + "addf", 3)) / inputs
    scales = {
        PLAIN: roughness * relevance[:, :plain],
        SYMBOL: roughness * build.about(k(p + "sym", 0.5), 2, build.columns(SYMBOL)),
    }
    gaps = (k(p + "gap", 0.4) * roughness * relevance[:, plain:]) ** 2
    for degree, share in ((1, k(p + "d1", 1)), (2, k(p + "d2", 1)), (3, k(p + "d3", 0.3))):
        build.trend(f"{PLAIN} {degree}", share * additive * relevance[:, :plain] ** 2)
    build.effects[:, :categories] = k(p + "eff", 1) * additive * relevance[:, plain:] ** 2
    build.trend(SYMBOL, additive)
    chemistry = {}
    if build.encoder.formula:
        chemistry[AMOUNT] = build.about(2, 2)
        build.trend(AMOUNT, amplitude * build.about(0.3, 4))
        if not build.encoder.host:
            chemistry[DESCRIPTOR] = build.about(0.5, 2, build.columns(DESCRIPTOR))
            build.trend(DESCRIPTOR, amplitude * build.about(0.3, 4))
            build.effects[:, categories:] = amplitude * build.about(0.1, 4)
    build.term(amplitude, scales | chemistry, gaps)
    return scales, gaps


def _property(build: _Builder) -> Members:
    one = np.ones((build.count, 1))
    if not build.encoder.host:
        _general(build, one)
        return build.members(
            build.about(k("noise", 0.02), k("noisef", 5)) + 1e-4, build.about(0.1, 10)
        )
    others = build.encoder.numbers or build.categories
    conditions, gaps = _general(build, build.about(0.2 if others else k("gen", 0.003), 5))
    descriptors = build.about(k("desc", 0.5), 2, build.columns(DESCRIPTOR))
    guest = {
        X: build.about(k("xs", 1), 2),
        GUEST: build.about(k("gs", 0.7), 2),
        DESCRIPTOR: descriptors,
    }
    build.term(4 * one, guest | conditions, gaps, anchored=True)
    build.term(
        build.about(k("sys", 0.3), 3),
        {X: build.about(k("sxs", 2), 2), GUEST: build.about(1, 2)},
        system=100,
        anchored=True,
    )
    build.trend(X, 4)
    build.trend(GUEST, build.about(k("gl", 2), 3))
    build.trend(DESCRIPTOR, build.about(k("dl", 2), 3) * descriptors**2)
    return build.members(build.about(k("snoise", 0.005), 4) + 1e-4, build.about(0.01, 10))


def _forming(build: _Builder) -> Members:
    unused = np.ones((build.count, 1))
    if not build.encoder.host:
        _general(build, build.about(k("famp", 1.5), 3), "f")
        build.trend("level", 1, 0.3)
        return build.members(unused, unused)
    others = build.encoder.numbers or build.categories
    conditions, gaps = _general(build, build.about(1 if others else k("fgen", 0.1), 3), "f")
    steepness = build.about(k("steep", 12), 1.6)
    limit = k("limit", 0.42)
    build.trend("level", (k("flev", 0.1) * steepness) ** 2, limit * steepness)
    build.trend(X, (k("fx", 0.3) * steepness) ** 2, -steepness)
    descriptors = build.about(k("fdesc", 0.7), 2, build.columns(DESCRIPTOR))
    guest = {
        X: build.about(k("fxs", 0.3), 2),
        GUEST: build.about(k("fgs", 0.7), 2),
        DESCRIPTOR: descriptors,
    }
    build.term(
        (steepness * build.about(k("fw", 0.2), 1.5)) ** 2,
        guest | conditions,
        gaps,
        anchored=bool(k("fanch", 0)),
    )
    build.effects[:, -1:] = (steepness * build.about(k("fsys", 0.05), 2)) ** 2
    return build.members(unused, unused)


def _prior(encoder: Encoder, recipe: Callable[[_Builder], Members]) -> Prior:
    counter = _Builder(encoder, None)
    recipe(counter)
    return Prior(counter.used, lambda draws: recipe(_Builder(encoder, draws)))


def property_prior(encoder: Encoder) -> Prior:
    return _prior(encoder, _property)


def forming_prior(encoder: Encoder) -> Prior:
    return _prior(encoder, _forming)
