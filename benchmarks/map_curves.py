"""Diffraction patterns from a quarter of the areas, beside interpolation between random areas."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import pandas as pd
from libraries import step
from measuring import table
from scipy.interpolate import RBFInterpolator

from matscout import MapCampaign
from matscout.mapping.replay import true_r2

SEEDS = range(10)


def interpolated_r2(places: np.ndarray, curves: np.ndarray, seed: int) -> float:
    known = np.random.default_rng(seed).permutation(len(places))[: len(places) // 4]
    error = RBFInterpolator(places[known], curves[known], kernel="linear")(places) - curves
    return 1 - (error**2).mean() / curves.var(0).mean()


def main(data: Path) -> str:
    rows = []
    for path in sorted((data / "spectra").glob("*.csv")):
        sheet = pd.read_csv(path)
        areas = sheet.filter(regex="^[A-Za-z]")
        curves, ours = sheet.drop(columns=areas.columns), []
        for seed in SEEDS:
            campaign = MapCampaign(areas, channels=curves.columns, seed=seed)
            for _ in range(len(areas) // 4):
                step(campaign, curves)
            ours.append(true_r2(campaign, curves))
        plain = [interpolated_r2(areas.to_numpy()[:, :2], curves.to_numpy(), s) for s in SEEDS]
        rows.append(
            {
                "Library": path.stem,
                "Areas": f"{len(areas) // 4} of {len(areas)}",
                "Mean R²": np.mean(ours),
                "Lowest R²": min(ours),
                "Interpolation, mean R²": np.mean(plain),
            }
        )
    return table(rows)
