import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def plane():
    """A grid of two settings, and a hill with its top of 15 at a = 0.7, b = 0.3."""
    a, b = (axis.ravel().round(1) for axis in np.mgrid[0:1:11j, 0:1:11j])
    hill = 5 + 10 * np.exp(-((a - 0.7) ** 2 + (b - 0.3) ** 2) / 0.15)
    return pd.DataFrame({"a": a, "b": b}), pd.Series(hill)


@pytest.fixture
def solutions():
    """Four lines from PbTiO3 with made-up slopes and solubility limits. NaN does not form."""
    lines = {"Fe": (300, 0.7), "Sc": (-100, 0.4), "Ga": (20, 0.3), "Mn": (-200, 0.6)}
    rows = [
        (f"{x}Bi{cation}O3-{round(1 - x, 1)}PbTiO3", 765 + slope * x if x <= limit else np.nan)
        for cation, (slope, limit) in lines.items()
        for x in (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8)
    ]
    candidates = pd.DataFrame(rows, columns=["formula", "value"])
    return candidates, candidates.pop("value")


@pytest.fixture
def tell():
    def tell(campaign, truth, keys):
        for key in keys:
            if np.isnan(truth[key]):
                campaign.tell(key, outcome="failed")
            else:
                campaign.tell(key, truth[key])
        return campaign

    return tell


@pytest.fixture
def follow(tell):
    def follow(campaign, truth, steps):
        picks = []
        for _ in range(steps):
            picks.append(campaign.ask().index[0])
            tell(campaign, truth, picks[-1:])
        return picks

    return follow
