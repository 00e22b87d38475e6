"""The prior over maps: a family of Gaussian processes, each named by a vector of normal draws.

A member adds up a smooth field, a rougher and shorter one, a plane, a rim effect and scatter.
Its distances come from position, composition or both, and it may have one sharp boundary.

    m  members        n, q  areas        draws  (m, width), standard normal under the prior
"""

from __future__ import annotations

from dataclasses import dataclass, fields

import numpy as np

from matscout.mapping.layout import Layout
from matscout.models.arrays import Floats, Integers
from matscout.models.kernels import correlation, squared_distances

_SCALARS = 24
P = dict(L=(0.1, 0.5), an=0.3, rough=(-1.5, 1.3), ratio=(0.0, 0.5), noise=(-4.0, 1.5), plane=(-0.7, 1.0),
  rim=(-2.5, 1.0), rimw=(-3.2, 0.5), rimn=(-3.0, 1.0), comp=(-2.2, 1.0), compon=0.0, raw=0.8, step=0.7, tilt=0.6, tilton=0.3,
  posoff=1.0, bowl=(-1.5,1.0), kern="se", stepw=(-2.8,0.6), stepa=(-0.3,0.6), stepn=0.8, rk="matern32")


@dataclass(frozen=True)
class Sites:
    """Areas as each member sees them."""

    coordinates: Floats  # (m, n, e) in length scales
    roughness: Floats  # (m, n) amplitude of the rough field
    terms: Floats  # (m, n, t) features whose coefficients are standard normal
    scatter: Floats  # (m, n) variance of a measurement about the field
    shortness: Floats  # (m, 1) squared ratio of the smooth field's length to the rough one's

    @property
    def variance(self) -> Floats:
        """(m, n), without scatter."""
        variance: Floats = 1 + self.roughness**2 + np.einsum("mnt,mnt->mn", self.terms, self.terms)
        return variance

    def covariance(self, other: Sites) -> Floats:
        """(m, n, q), without scatter."""
        squares = squared_distances(self.coordinates, other.coordinates)
        covariance = correlation(P["rk"], squares * self.shortness[:, :, None])
        covariance *= self.roughness[:, :, None]
        covariance *= other.roughness[:, None]
        covariance += correlation(P["kern"], squares)
        covariance += self.terms @ other.terms.swapaxes(1, 2)
        return covariance

    def of(self, members: Integers) -> Sites:
        return Sites(*(getattr(self, part.name)[members] for part in fields(self)))

    def at(self, areas: Integers | slice) -> Sites:
        per_area = (self.coordinates, self.roughness, self.terms, self.scatter)
        coordinates, roughness, terms, scatter = (part[:, areas] for part in per_area)
        return Sites(coordinates, roughness, terms, scatter, self.shortness)


class Family:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._smooth, self._raw = layout.descriptors(True), layout.descriptors(False)
        if self._raw.shape != self._smooth.shape:
            self._smooth = self._raw
        self.width = _SCALARS + 2 * self._raw.shape[1]

    def sites(self, draws: Floats, rows: Integers) -> Sites:
        layout = self._layout
        (length, s1, s2, rough, ratio, noise, plane, rim, rimw, rimn, compon, raw, step, d1, d2, off,
         stepw, stepa, t1, t2, tilton, posoff, bowl, stepn) = draws[:, :_SCALARS].T[:, :, None]
        relevance, normal = np.split(draws[:, None, _SCALARS:], 2, axis=2)
        def ln(name, z): return np.exp(P[name][0] + P[name][1] * z)
        places, depth = layout.places[rows], layout.depth[rows]
        x, y = places[:, :2].T
        comp = np.where(raw[:, :, None] > P["raw"], self._raw[rows], self._smooth[rows])
        usecomp = (compon > P["compon"]) & bool(comp.shape[2])
        inv = 1 / ln("L", length)
        a, b = P["an"] * s1, P["an"] * s2
        h = np.hypot(a, b) + 1e-9
        c, s = np.cosh(h), np.sinh(h) / h
        only = usecomp & (posoff > P["posoff"])
        k = inv * np.where(only, 0.25, 1)
        u, v = k * ((c + s * a) * x + s * b * y), k * (s * b * x + (c - s * a) * y)
        w = (inv * usecomp * np.where(only, 2.5, 1))[:, :, None] * ln("comp", relevance)
        # boundary
        along = (d1 * x + d2 * y) / np.hypot(d1, d2)
        if comp.shape[2]:
            mix = normal**3
            byc = 0.5 * (comp * mix).sum(2) / np.sqrt((mix**2).sum(2))
            along = np.where(usecomp, byc, along)
        side = (step > P["step"]) * np.tanh((along - 0.45 * off) / ln("stepw", stepw))
        jump = side * ln("stepa", stepa)
        tilt = np.exp((tilton > P["tilton"]) * P["tilt"] * (t1 * x + t2 * y) + P["stepn"] * stepn * side)
        edge = np.exp(-depth / ln("rimw", rimw))
        pl = ln("plane", plane)
        return Sites(
            np.concatenate([np.stack([u, v, 0.5 * jump], 2), inv[:, :, None] * places[:, 2:], w * comp], 2),
            ln("rough", rough) * tilt,
            np.stack([pl * x, pl * y, ln("bowl", bowl) * (x * x + y * y), ln("rim", rim) * edge, jump], 2),
            (ln("noise", noise) * tilt) ** 2 + (ln("rimn", rimn) * edge) ** 2 + 1e-7,
            ln("ratio", ratio) ** 2,
        )
