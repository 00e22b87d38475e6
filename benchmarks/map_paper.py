"""The first paper's own studies, on the recorded libraries: its stop, its kernels, and shorts."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import pandas as pd
from libraries import step
from measuring import table

from matscout import MapCampaign
from matscout.files import read_library
from matscout.mapping.replay import replay, true_r2

KERNELS = ("se", "rq", "matern32", "matern52")
AREAS = 30
SHORTED_STEPS = (10, 15, 20)


def r2_after(areas: pd.DataFrame, scan: pd.Series, shorts: bool, **options: str) -> float:
    campaign, rng = MapCampaign(areas, **options), np.random.default_rng(0)
    for count in range(AREAS):
        short = rng.uniform(0.8e6, 1.2e6) * (shorts and count in SHORTED_STEPS)
        step(campaign, scan.map(lambda readings, s=short: np.add(readings, [[s], [0], [0]])))
    return true_r2(campaign, scan.map(np.mean))


def main(data: Path) -> str:
    stops, kernels, shorts = [], [], []
    for folder in sorted((data / "recordings").iterdir()):
        library = read_library(folder / "resistance.csv", folder / "edx.csv")
        areas, scan = library.areas, pd.Series(dict(library.results))
        paper, auto = (replay(areas, scan, method=method) for method in ("paper", "auto"))
        below = paper.true_r2_by_step[paper.true_r2_by_step < 0.9]
        stops.append(
            {
                "Library": folder.name,
                "`paper` stays above R² 0.9 from": int(below.index.max()) + 1,
                "Its rule stops at": paper.campaign.status().measured,
                "R² there": f"{paper.r2:.4f}",
                "`auto` stops at": auto.campaign.status().measured,
                "R² there ": f"{auto.r2:.4f}",
            }
        )
        kernels.append({k: r2_after(areas, scan, False, method="paper", kernel=k) for k in KERNELS})
        shorts.append(
            {
                "`paper`, one fitted noise": r2_after(
                    areas, scan, True, method="paper", noise="fitted"
                ),
                "`paper`, per-area variance": r2_after(areas, scan, True, method="paper"),
                "`auto`": r2_after(areas, scan, True),
            }
        )

    def across(heading: str, rows: list[dict]) -> str:
        columns = pd.DataFrame(rows).items()
        return table(
            [
                {heading: name, "Median R²": _r2(r2.median()), "Lowest R²": _r2(r2.min())}
                for name, r2 in columns
            ]
        )

    return "\n\n".join(
        [
            table(stops),
            across(f"Kernel, after {AREAS} areas", kernels),
            across(f"Three shorted touchdowns in {AREAS} areas", shorts),
        ]
    )


def _r2(value: float) -> str:
    return f"{value:.4f}" if value > -1 else f"{value:.0e}"
