"""Learning where perovskites form: the goal "boundary" against labels drawn at random."""

from pathlib import Path

import numpy as np
import pandas as pd
from measuring import table

from matscout import DiscoveryCampaign, datasets
from matscout.discovery.screening import screen_chunk

SPLITS, TESTED = 30, 40


def accuracies(outcomes: pd.DataFrame, seed: int, chosen: bool) -> list[dict]:
    """After 20, 40 and, at random, 80 labels: on held-out samples, and on all that were offered."""
    shuffled = outcomes.sample(frac=1, random_state=seed)
    tested, offered = shuffled[:TESTED], shuffled[TESTED:]
    campaign = DiscoveryCampaign(offered[["formula"]], goal="boundary", seed=seed)
    rows = []
    for count in range(1, 41 if chosen else 81):
        key = campaign.ask().index[0] if chosen else offered.index[count - 1]
        campaign.tell(key, outcome=offered.outcome[key])
        if count in (20, 40, 80):
            unseen = screen_chunk(campaign.screener(), tested[["formula"]], keep=TESTED).p_success
            seen = campaign.predict()
            called = seen.outcome.where(
                seen.outcome != "", np.where(seen.p_success > 0.5, "made", "failed")
            )
            rows.append(
                {
                    "Picks": "boundary" if chosen else "random",
                    "Labels": count,
                    "Held-out samples": (
                        (unseen > 0.5) == (tested.outcome[unseen.index] == "made")
                    ).mean(),
                    "All candidates": (called == offered.outcome).mean(),
                }
            )
    return rows


def main(data: Path) -> str:
    outcomes = datasets.perovskites(data)[0].query("initial").drop_duplicates("formula")
    rows = [
        row
        for chosen in (False, True)
        for seed in range(SPLITS)
        for row in accuracies(outcomes, seed, chosen)
    ]
    groups = pd.DataFrame(rows).groupby(["Picks", "Labels"], sort=False)
    return table(groups.agg(lambda s: f"{100 * s.mean():.1f} ± {100 * s.sem():.1f}%").reset_index())
