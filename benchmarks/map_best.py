"""Measurements until an area within 2% of the value range from the best one is found."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import pandas as pd
from libraries import real_maps, step
from measuring import table

from matscout import MapCampaign

SEEDS = range(3)
LIMIT = 80


def search(areas: pd.DataFrame, truth: pd.Series, goal: str, seed: int) -> dict:
    good = (truth - truth.agg(goal)).abs() <= 0.02 * np.ptp(truth)
    campaign, found, stopped = MapCampaign(areas, goal=goal, seed=seed), np.inf, np.inf
    for count in range(1, LIMIT + 1):
        if good[step(campaign, truth)]:
            found = min(found, count)
        if stopped > count and campaign.status().target_met:
            stopped = count
        if max(found, stopped) <= count:
            break
    return {"found": found, "stopped": stopped, "random": (len(good) + 1) / (good.sum() + 1)}


def main(data: Path) -> str:
    rows = []
    for goal in ("max", "min"):
        runs = pd.DataFrame(
            search(areas, truth, goal, seed)
            for _, areas, truth in real_maps(data)
            for seed in SEEDS
        )
        stops = runs[runs.stopped <= LIMIT]
        rows.append(
            {
                "Goal": goal,
                "Found after (median)": runs.found.median(),
                "At random": runs.random.median(),
                "Stops after (median)": runs.stopped.median(),
                f"Stopped within {LIMIT}": f"{len(stops)} of {len(runs)}",
                "Rightly": f"{(stops.found <= stops.stopped).mean():.0%}",
            }
        )
    return table(rows)
