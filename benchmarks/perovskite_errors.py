"""Held-out errors of `auto` on the second paper's initial data, refitting for every fold."""

from pathlib import Path

import numpy as np
import pandas as pd
from measuring import table

from matscout import DiscoveryCampaign, datasets


def held_out(samples: pd.DataFrame, by_system: bool) -> pd.DataFrame:
    candidates = samples[["formula"]].drop_duplicates().set_index("formula", drop=False)
    candidates = candidates.rename_axis(None)
    folds = pd.Series(np.random.default_rng(0).permutation(len(candidates)) % 10, candidates.index)
    if by_system:
        folds = DiscoveryCampaign(candidates).layout().system
    parts = []
    for _, tested in samples.groupby(samples.formula.map(folds)):
        campaign = DiscoveryCampaign(candidates)
        with campaign.batch():
            for row in samples.drop(tested.index).to_dict("records"):
                campaign.tell(row["formula"], row.get("value"), outcome=row.get("outcome"))
        parts.append(campaign.predict().loc[tested.formula].set_axis(tested.index))
    return pd.concat(parts).loc[samples.index]


def main(data: Path) -> str:
    formed, curie = (part.query("initial") for part in datasets.perovskites(data))
    made, rows = formed.outcome == "made", []
    for split, by_system in (("A tenth of the samples", False), ("One cation system", True)):
        tc, chance = held_out(curie, by_system), held_out(formed, by_system).p_success
        rows.append(
            {
                "Left out": split,
                "Tc error, K": (tc.value - curie.value).abs().mean(),
                "Inside the 95% interval": f"{curie.value.between(tc.lower, tc.upper).mean():.0%}",
                "Its width, K": (tc.upper - tc.lower).mean(),
                "Outcomes called right": f"{((chance > 0.5) == made).mean():.1%}",
                "Brier score": ((chance - made) ** 2).mean(),
            }
        )
    return table(rows)
