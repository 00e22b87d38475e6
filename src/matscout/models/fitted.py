"""One zero-mean Gaussian process, with its parameters fitted by maximum marginal likelihood."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_solve, cholesky, solve_triangular

from matscout.models.arrays import Floats
from matscout.models.kernels import Kernel, correlation, slope, squared_distances

JITTER = 1e-6
_SCALE_BOUNDS, _AMPLITUDE_BOUNDS = (1e-2, 1e3), (1e-3, 1e4)
_NOISE_BOUNDS, _ALPHA_BOUNDS = (JITTER, 1e1), (1e-2, 1e3)


@dataclass(frozen=True)
class FittedProcess:
    """`parameters` are logarithms: amplitude, noise, the rational quadratic's alpha, lengths."""

    kernel: Kernel
    inputs: Floats  # (n, inputs)
    values: Floats  # (n,)
    variances: Floats | None  # (n,) known noise; None uses the fitted one
    parameters: Floats

    @classmethod
    def fit(
        cls, kernel: Kernel, inputs: Floats, values: Floats, variances: Floats | None
    ) -> FittedProcess:
        from scipy.optimize import minimize

        def loss(parameters: Floats) -> tuple[float, Floats]:
            evidence, gradient = cls(kernel, inputs, values, variances, parameters).log_evidence()
            return -evidence, -gradient

        width = inputs.shape[1]
        bounds = [_AMPLITUDE_BOUNDS, _NOISE_BOUNDS, _ALPHA_BOUNDS, *[_SCALE_BOUNDS] * width]
        start = np.log([1.0, 0.01, 1.0, *[1.0] * width])
        best = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=np.log(bounds).tolist())
        return cls(kernel, inputs, values, variances, best.x)

    @property
    def noise(self) -> float:
        """The variance of a further measurement about the true value."""
        known = self.variances
        return float(np.exp(self.parameters[1]) if known is None else np.median(known))

    def log_evidence(self) -> tuple[float, Floats]:
        """The log marginal likelihood, and its gradient."""
        amplitude, noise, alpha = np.exp(self.parameters[:3])
        scaled = self.inputs / np.exp(self.parameters[3:])
        squares = squared_distances(scaled, scaled)
        signal = amplitude * correlation(self.kernel, squares, alpha)
        factor = self._factor(signal)
        precision = cho_solve((factor, True), np.eye(len(factor)))
        weights = precision @ self.values
        evidence = -0.5 * (self.values @ weights + len(factor) * np.log(2 * np.pi))

        sensitivity = 0.5 * (np.outer(weights, weights) - precision)
        by_square = sensitivity * amplitude * slope(self.kernel, squares, alpha)
        gradient = np.zeros_like(self.parameters)
        gradient[0] = (sensitivity * signal).sum()
        if self.variances is None:
            gradient[1] = noise * np.trace(sensitivity)
        if self.kernel == "rq":
            ratio = squares / (2 * alpha)
            gradient[2] = (
                alpha * (sensitivity * signal * (ratio / (1 + ratio) - np.log1p(ratio))).sum()
            )
        gradient[3:] = -4 * (by_square.sum(1) @ scaled**2 - (scaled * (by_square @ scaled)).sum(0))
        return float(evidence - np.log(np.diag(factor)).sum()), gradient

    def predict(self, points: Floats) -> tuple[Floats, Floats]:
        """Mean and variance of the true value."""
        factor = self._factor(self._covariance(self.inputs))
        explained = solve_triangular(factor, self._covariance(points), lower=True)
        means = solve_triangular(factor, self.values, lower=True) @ explained
        return means, np.maximum(np.exp(self.parameters[0]) - (explained**2).sum(0), 0)

    def _covariance(self, points: Floats) -> Floats:
        amplitude, _, alpha = np.exp(self.parameters[:3]).tolist()
        lengths = np.exp(self.parameters[3:])
        squares = squared_distances(self.inputs / lengths, points / lengths)
        return float(amplitude) * correlation(self.kernel, squares, alpha)

    def _factor(self, signal: Floats) -> Floats:
        noise = np.full(len(signal), self.noise) if self.variances is None else self.variances
        return cholesky(signal + np.diag(noise + JITTER), lower=True)
