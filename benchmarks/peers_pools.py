"""Experiments to a top result and time a step, beside scikit-learn and BoTorch."""

from __future__ import annotations

from pathlib import Path

import pandas as pd
from measuring import geomean, table
from peer_contest import OURS, beside, compete
from peer_protocol import MOST_EXPERIMENTS
from peer_runs import STARTS, pool_cases

POOL_PEERS = ("scikit-learn", "BoTorch")


def _pool_table(results: pd.DataFrame) -> str:
    counts = results.groupby(["package", "case"])["steps"]
    means, errors = counts.mean().unstack(), counts.sem().unstack()
    steps = results.groupby("package")["step"].median()
    rows = [
        {
            "Package": name,
            **{pool: f"{means.at[name, pool]:.1f} ± {errors.at[name, pool]:.1f}" for pool in means},
            "Geometric mean": beside(
                geomean(means.loc[name]), geomean(means.loc[OURS]), ".1f", name
            ),
            "CPU ms a step": beside(1000 * steps[name], 1000 * steps[OURS], ".1f", name),
        }
        for name in (OURS, *POOL_PEERS)
    ]
    losses = [
        f"{pool} ({', '.join(ahead)})"
        for pool, column in means.items()
        if (ahead := list(column.index[column < column[OURS]]))
    ]
    return (
        f"Experiments (at most {MOST_EXPERIMENTS}) until one of a pool's best 2% is made, as the "
        f"mean and standard error of {STARTS} starts:\n\n{table(rows)}\n\n"
        f"Pools on which a peer needs fewer experiments: {'; '.join(losses) or 'none'}."
    )


def main(data: Path) -> str:
    results, measured_with = compete(pool_cases(data), POOL_PEERS)
    return f"{_pool_table(results)}\n\n{measured_with}"
