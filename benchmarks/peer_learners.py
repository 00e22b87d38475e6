"""The peers, run by the Python of their own environment: one JSON job a line in, one result out.

On a map each picks the area of greatest variance. In a pool each picks by expected improvement
and scores a failure as the worst value seen, since none of them models failure.
"""

from __future__ import annotations

import json
import sys
import warnings
from contextlib import redirect_stdout

import numpy as np
import pandas as pd
import torch
from baybe import Campaign
from baybe.parameters import CategoricalParameter, NumericalDiscreteParameter
from baybe.recommenders import BotorchRecommender
from baybe.searchspace import SearchSpace
from baybe.targets import NumericalTarget
from botorch.acquisition import LogExpectedImprovement
from botorch.fit import fit_gpytorch_mll
from botorch.models import SingleTaskGP
from gpcam import GPOptimizer
from gpytorch.mlls import ExactMarginalLogLikelihood
from peer_protocol import CONTESTS
from scipy.stats import norm
from sklearn.gaussian_process import GaussianProcessRegressor, kernels


class Peer:
    """Hands a model inputs in the unit cube and standardised values, as their manuals advise."""

    def __init__(self, table: pd.DataFrame, contest: str) -> None:
        self.table, self.mapping = table.loc[:, table.nunique() > 1], contest == "map"
        numbers = pd.get_dummies(self.table).astype(float)
        self.inputs = ((numbers - numbers.min()) / (numbers.max() - numbers.min())).to_numpy()

    def choose(self, rows: list[int], values: np.ndarray) -> int:
        values = np.where(np.isnan(values), np.nanmin(values), values)
        self.centre, self.spread = values.mean(), values.std() or 1.0
        merit = self.merit(rows, (values - self.centre) / self.spread)
        merit[rows] = -np.inf
        return int(merit.argmax())

    def predict(self) -> np.ndarray:
        return self.centre + self.spread * self.mean()

    def merit(self, rows: list[int], values: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def mean(self) -> np.ndarray:
        raise NotImplementedError


class ScikitLearn(Peer):
    def merit(self, rows, values):
        shape = kernels.Matern(np.ones(self.inputs.shape[1]), (1e-2, 1e2), nu=2.5)
        self.model = GaussianProcessRegressor(1.0 * shape + kernels.WhiteKernel(0.01))
        self.model.fit(self.inputs[rows], values)
        mean, deviation = self.model.predict(self.inputs, return_std=True)
        if self.mapping:
            return deviation
        z = (mean - values.max()) / np.maximum(deviation, 1e-9)
        return deviation * (norm.pdf(z) + z * norm.cdf(z))

    def mean(self):
        return self.model.predict(self.inputs)


class GpCam(Peer):
    """Its default kernel and training, with a fitted noise and the last step's optimum as start."""

    def __init__(self, table, contest):
        super().__init__(table, contest)
        width = self.inputs.shape[1]
        self.bounds = np.array([[0.01, 100.0], *[[0.05, 20.0]] * width, [1e-5, 1.0]])
        self.optimum = np.array([1.0] * (width + 1) + [0.01])

    def merit(self, rows, values):
        self.model = GPOptimizer(
            self.inputs[rows],
            values,
            init_hyperparameters=self.optimum,
            noise_function=lambda x, hyperparameters: np.full(len(x), hyperparameters[-1]),
        )
        self.model.train(hyperparameter_bounds=self.bounds)
        self.optimum = self.model.hyperparameters
        return self.model.posterior_covariance(self.inputs, variance_only=True)["v(x)"]

    def mean(self):
        return self.model.posterior_mean(self.inputs)["m(x)"]


class BoTorch(Peer):
    model = None

    def merit(self, rows, values):
        self.points, previous = torch.tensor(self.inputs), self.model
        self.model = SingleTaskGP(self.points[rows], torch.tensor(values)[:, None])
        if previous and not self.mapping:
            # With a pool's many features, a fit from scratch takes over a second at each step.
            self.model.load_state_dict(dict(previous.named_parameters()), strict=False)
        fit_gpytorch_mll(ExactMarginalLogLikelihood(self.model.likelihood, self.model))
        with torch.no_grad():
            return self.score(values.max()).numpy().ravel()

    def score(self, best):
        if self.mapping:
            return self.model.posterior(self.points).variance
        return LogExpectedImprovement(self.model, best)(self.points[:, None])

    def mean(self):
        with torch.no_grad():
            return self.model.posterior(self.points).mean.numpy().ravel()


class BoTorchIntegrated(BoTorch):
    """The area that lowers the whole map's variance most, in closed form to spare it time."""

    def score(self, best):
        covariance = self.model.posterior(self.points).distribution.covariance_matrix
        noisy = self.model.posterior(self.points, observation_noise=True).variance.ravel()
        return covariance.square().sum(0) / noisy


class BayBE(Peer):
    """Its own campaign, with its own encoding and scaling of the table."""

    def __init__(self, table, contest):
        super().__init__(table, contest)
        parameters = [
            NumericalDiscreteParameter(name, column.unique())
            if pd.api.types.is_numeric_dtype(column)
            else CategoricalParameter(name, list(column.unique()))
            for name, column in self.table.items()
        ]
        self.space = SearchSpace.from_dataframe(self.table.drop_duplicates(), parameters)
        self.objective = NumericalTarget("value").to_objective()

    def merit(self, rows, values):
        recommender = BotorchRecommender(acquisition_function="PSTD")
        self.campaign = Campaign(self.space, self.objective, recommender)
        self.campaign.add_measurements(self.table.iloc[rows].assign(value=values))
        untried = self.table.drop(index=rows)
        merit = self.campaign.acquisition_values(untried)
        return merit.reindex(self.table.index).to_numpy(copy=True)

    def mean(self):
        return self.campaign.posterior_stats(self.table, ["mean"]).to_numpy().ravel()


LEARNERS = {
    "scikit-learn": ScikitLearn,
    "gpCAM": GpCam,
    "BoTorch": BoTorch,
    "BoTorch, integrated variance": BoTorchIntegrated,
    "BayBE": BayBE,
}


def answer(job: dict) -> dict:
    np.random.seed(0)  # noqa: NPY002 (gpCAM draws from the global generator)
    torch.manual_seed(0)
    learner = LEARNERS[job["learner"]](pd.DataFrame(job["table"]), job["contest"])
    return CONTESTS[job["contest"]](learner, np.array(job["truth"], float), job["start"])


if __name__ == "__main__":
    torch.set_num_threads(1)
    warnings.simplefilter("ignore")
    for line in sys.stdin:
        with redirect_stdout(sys.stderr):
            result = answer(json.loads(line))
        print(json.dumps(result), flush=True)
