"""The default method."""

from __future__ import annotations

import numpy as np

from matscout.mapping.ensemble import Q, checkpoint, choose_members, condition, gram
from matscout.mapping.members import Family
from matscout.mapping.status import Verdict
from matscout.models.posterior import mixture

A = dict(top=6, between=1.0, own=1.0)


class AutoMethod:
    def __init__(self, layout, settings):
        self.layout, self.settings, self.family = layout, settings, Family(layout)
        self._key = self._survey = None

    def _fit(self, survey):
        if survey is self._survey:
            return
        self._survey = survey
        rows, values = survey.rows, survey.values
        if not len(rows):
            rows, values = self.layout.order[:1], np.zeros((1, 1))
        n = len(rows); c = checkpoint(n)
        known = np.zeros(n)
        key = (rows[:c].tobytes(), values[:c].tobytes())
        if key != self._key:
            self._key = key
            self.draws, self.offset = choose_members(self.family, rows[:c], values[:c], known[:c], self.settings.seed)
            self.ref = self.layout.order[:1000]
            self.refsites = self.family.sites(self.draws, self.ref)
            self.cross, self.full = {}, {}
        self.sites = self.family.sites(self.draws, rows)
        for i, row in enumerate(rows):
            if row not in self.cross:
                self.cross[row] = self.sites.at(slice(i, i + 1)).covariance(self.refsites)[:, 0]
        self.cond = condition(gram(self.sites, known), values, Q["outrounds"])
        s = Q["temper"] * self.cond.scores * (n > 3) + self.offset
        self.w = np.exp(s - s.max()); self.w /= self.w.sum()
        self.post = self.cond.posterior
        self.means, self.expl, self.doubt = self.post.project(np.stack([self.cross[r] for r in rows], 1))
        self.amp = self.post.amplitude.sum(1) if n > 3 else np.ones(len(self.w))
        self.var = self.amp[:, None] * (self.refsites.variance - np.einsum("mnq,mnq->mq", self.expl, self.expl) + self.doubt**2)
        self.noise = self.amp[:, None] * self.refsites.scatter
        self.mean = np.tensordot(self.w, self.means, 1)

    def predict(self, survey, rows):
        self._fit(survey)
        out = []
        for chunk in np.array_split(rows, len(rows) // 2000 + 1):
            sites = self.family.sites(self.draws, chunk)
            means, var = self.post.predict(self.sites.covariance(sites), sites.variance + sites.scatter)
            out.append(mixture(self.w, means, var[:, :, None] * self.post.amplitude[:, None]))
        return np.vstack([o[0] for o in out]), 2.3 * np.sqrt(np.vstack([o[1] for o in out]))

    def outliers(self, survey):
        self._fit(survey)
        return survey.rows[self.w @ (self.cond.defects > 0) > 0.8]

    def pick(self, survey, available, pending, count, near):
        self._fit(survey)
        top = np.argsort(-self.w)[: A["top"]]
        w = self.w[top] / self.w[top].sum() * self.amp[top]
        cov = 0
        for m, wm in zip(top, w):
            if m not in self.full:
                s = self.refsites.of([m]); self.full[m] = s.covariance(s)[0]
            cov = cov + wm * self.full[m]
        e = (self.expl[top] * np.sqrt(w)[:, None, None]).reshape(-1, len(self.ref))
        d = np.vstack([self.doubt[top] * np.sqrt(w)[:, None], A["between"] * (np.sqrt(self.w)[:, None] * (self.means - self.mean)[:, :, 0])])
        cov = cov - e.T @ e + d.T @ d
        cov[np.diag_indices(len(cov))] += self.w @ self.noise
        unknown = survey.unknown[self.ref].astype(float)
        free = available[self.ref]
        picks, waiting = [], [i for r in pending for i in np.flatnonzero(self.ref == r)]
        while len(picks) < count and free.any():
            if waiting:
                i = waiting.pop()
            else:
                i = np.where(free, unknown @ cov**2 / (np.diag(cov) + 1e-300), -1).argmax()
                picks.append(int(self.ref[i])); free[i] = False
                if len(picks) == count: break
            cov = cov - np.outer(cov[i], cov[i]) / cov[i, i]
        return picks

    def judge(self, survey):
        if len(survey.rows) < 5:
            return Verdict("Too few areas are measured to judge the map.")
        self._fit(survey)
        unknown = survey.unknown[self.ref]
        if not unknown.any():
            return Verdict("")
        err = (self.w @ (self.var + self.noise + ((self.means - self.mean) ** 2).sum(2)))[unknown].sum() / len(self.ref)
        e = float(err / (self.mean.var(0).sum() + err))
        met = 2.5 * e < 1 - self.settings.target_r2 and len(survey.rows) > 11
        return Verdict("The target is met." if met else "More areas are needed.", met, met, 1 - e, 1 - 2.5 * e, 0.05, 0.99)
