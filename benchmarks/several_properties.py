"""From no data to a stable hybrid perovskite with the right band gap and a light carrier."""

from pathlib import Path

import pandas as pd
from measuring import table

from matscout.discovery.replay import replay

SEEDS = 50
GOAL = {"bandgap": (0.75, 1.75), "m_star": (None, 4)}


def experiments(pool: pd.DataFrame, seeds: range) -> tuple[pd.Series, float]:
    candidates, results = pool.drop(columns=list(GOAL)), pool[list(GOAL)]
    runs = [replay(candidates, results, goal=GOAL, start=0, limit=len(pool), seed=s) for s in seeds]
    return pd.Series([run.experiments for run in runs]), runs[0].random


def main(data: Path) -> str:
    pool = pd.read_csv(data / "synthesis/hybrid_perovskites.csv", encoding="utf-8")
    counts, random = experiments(pool, range(SEEDS))
    return table(
        [
            {
                "Picks": f"`auto`, {SEEDS} seeds",
                "Mean experiments": f"{counts.mean():.1f} ± {counts.sem():.1f}",
                "Median": counts.median(),
                "Most": int(counts.max()),
            },
            {"Picks": "Random (exact)", "Mean experiments": f"{random:.0f}"},
        ]
    )
