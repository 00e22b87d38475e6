"""Where a map stops, and whether the accuracy that it claims there is true."""

from __future__ import annotations

from pathlib import Path

import pandas as pd
from libraries import real_maps
from measuring import table

from matscout.mapping.replay import replay
from matscout.mapping.simulate import simulate_library

TARGETS = (0.9, 0.95, 0.99)
# Other seeds than those on which the stop's allowances were set.
REAL_SEEDS, SIMULATED_SEEDS = range(100, 103), range(100, 112)
BUDGET = 150


def runs(group: str, areas: pd.DataFrame, truth: pd.Series, seed: int) -> list[dict]:
    rows = []
    for target in TARGETS:
        result = replay(areas, truth, target_r2=target, seed=seed, budget=BUDGET)
        status, rest = result.campaign.status(), result.campaign.predict().query("not measured")
        rows.append(
            {
                "group": group,
                "target": target,
                "areas": status.measured,
                "claimed": status.target_met,
                "excess": (1 - result.r2) / (1 - target),
                "coverage": truth[rest.index].between(rest.lower, rest.upper).mean(),
            }
        )
    return rows


def summary(group: str, part: pd.DataFrame) -> dict:
    claims = part[part.claimed]
    return {
        "Libraries": group,
        "Runs": len(part),
        "Claims": len(claims),
        "True": f"{(claims.excess <= 1).mean():.0%}" if len(claims) else "",
        "Worst error / allowed": claims.excess.max(),
        "95% intervals cover": f"{part.coverage.mean():.0%}",
        **{f"Areas at {t}": f"{part.areas[part.target == t].median():.0f}" for t in TARGETS},
    }


def main(data: Path) -> str:
    rows = []
    for name, areas, truth in real_maps(data):
        group = "Real: resistance" if name.endswith("_resistance") else "Real: other properties"
        rows += [row for seed in REAL_SEEDS for row in runs(group, areas, truth, seed)]
    everything = [summary("**All real**", pd.DataFrame(rows))]
    for kind in ("smooth", "decades", "boundary", "defects", "noisy"):
        for seed in SIMULATED_SEEDS:
            rows += runs(f"Simulated: {kind}", *simulate_library(kind, seed), seed)
    groups = pd.DataFrame(rows).groupby("group", sort=False)
    return table(everything + [summary(group, part) for group, part in groups])
