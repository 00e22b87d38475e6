"""Matscout beside scikit-learn, gpCAM, BoTorch and BayBE, on the same maps and pools."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
from measuring import geomean, machine, table
from peer_protocol import AREAS, CONTESTS, MOST_EXPERIMENTS
from peer_runs import STARTS, Case, Peers, map_cases, pool_cases

import matscout

OURS = "Matscout"
MAP_PEERS = ("scikit-learn", "gpCAM", "BoTorch", "BoTorch, integrated variance", "BayBE")
POOL_PEERS = ("scikit-learn", "BoTorch", "BayBE")
COUNTS = (20, AREAS)


@dataclass
class Ours:
    """The default method. On a map, a step also works out the accuracy, which no peer does."""

    case: Case
    told: set[int] = field(default_factory=set)
    campaign: matscout.MapCampaign | matscout.DiscoveryCampaign | None = None

    def choose(self, rows: list[int], values: np.ndarray) -> int:
        mapping = self.case.contest == "map"
        if self.campaign is None:
            kind = matscout.MapCampaign if mapping else matscout.DiscoveryCampaign
            self.campaign = kind(self.case.table, seed=self.case.seed)
        for row, value in zip(rows, values, strict=True):
            if row not in self.told:
                self.told.add(row)
                if np.isnan(value):
                    self.campaign.tell(row, outcome="failed")
                else:
                    self.campaign.tell(row, value)
        if mapping:
            self.campaign.status()
        return int(self.campaign.ask().index[0])

    def predict(self) -> np.ndarray:
        return self.campaign.predict()["value"].to_numpy()


def _results(cases: list[Case], names: tuple[str, ...], peers: Peers) -> pd.DataFrame:
    rows = []
    for case in cases:
        # Matscout chooses its own first areas, as it does for a user.
        start = [] if case.contest == "map" else case.start
        results = {OURS: CONTESTS[case.contest](Ours(case), case.truth, start)}
        results |= {name: peers.result(name, case) for name in names}
        rows += [{"package": name, "case": case.name, **found} for name, found in results.items()]
    return pd.DataFrame(rows).assign(step=lambda frame: frame["seconds"] / frame["steps"])


def _map_tables(results: pd.DataFrame) -> str:
    errors = {
        count: results.assign(error=[1 - r2[str(count)] for r2 in results["r2"]]).pivot(
            index="case", columns="package", values="error"
        )
        for count in COUNTS
    }
    resistance = errors[AREAS].index.str.endswith("_resistance")
    steps = results.groupby("package")["step"].median()
    rows = []
    for name in (OURS, *MAP_PEERS):
        row = {"Package": name}
        for label, chosen in (("Resistance", resistance), ("Other", ~resistance)):
            for count, error in errors.items():
                ours, theirs = (geomean(error.loc[chosen, package]) for package in (OURS, name))
                row[f"{label}, {count} areas"] = _beside(theirs, ours, "#.3g", name)
        curves = results.loc[results["package"] == name].set_index("case")["r2"]
        row["Areas to R² 0.95"] = _areas_needed(curves[errors[AREAS].index[resistance]])
        rows.append(
            row | {"CPU ms a step": _beside(1000 * steps[name], 1000 * steps[OURS], ".1f", name)}
        )

    both = np.sqrt(errors[COUNTS[0]] * errors[COUNTS[1]])
    ratios = both[list(MAP_PEERS)].div(both[OURS], axis=0)
    losses = [
        {
            "Map": case,
            "Best peer on it": ratios.loc[case].idxmin(),
            "Its error over ours": f"{ratio:.2f}",
            "Peers ahead of us": f"{(ratios.loc[case] < 1).sum()} of {len(MAP_PEERS)}",
        }
        for case, ratio in ratios.min(axis=1).sort_values().items()
        if ratio < 1
    ]
    return (
        f"Map error (1 − R²) on {resistance.sum()} resistance maps and {(~resistance).sum()} "
        f"others, with each peer's multiple of ours in brackets:\n\n{table(rows)}\n\n"
        f"Some peer has the lower error, over both counts, on {len(losses)} of the {len(ratios)} "
        f"maps:\n\n{table(losses) if losses else ''}"
    )


def _beside(theirs: float, ours: float, pattern: str, name: str) -> str:
    return f"{theirs:{pattern}}" + ("" if name == OURS else f" ({theirs / ours:.2f}x)")


def _areas_needed(curves: pd.Series) -> str:
    """The median count from which R² stays at 0.95 or more."""
    needed = [
        max(
            (int(count) + 1 for count, r2 in curve.items() if not r2 >= 0.95),
            default=min(map(int, curve)),
        )
        for curve in curves
    ]
    median = np.median(needed)
    return f"{median:g}" if median <= AREAS else f"over {AREAS}"


def _pool_table(results: pd.DataFrame) -> str:
    counts = results.groupby(["package", "case"])["steps"]
    means, errors = counts.mean().unstack(), counts.sem().unstack()
    steps = results.groupby("package")["step"].median()
    rows = [
        {
            "Package": name,
            **{pool: f"{means.at[name, pool]:.1f} ± {errors.at[name, pool]:.1f}" for pool in means},
            "Geometric mean": _beside(
                geomean(means.loc[name]), geomean(means.loc[OURS]), ".1f", name
            ),
            "CPU ms a step": _beside(1000 * steps[name], 1000 * steps[OURS], ".1f", name),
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
    with Peers() as peers:
        maps = _results(list(map_cases(data)), MAP_PEERS, peers)
        pools = _results(list(pool_cases(data)), POOL_PEERS, peers)
    versions = ", ".join(f"{name} {number}" for name, number in peers.versions.items())
    return f"{_map_tables(maps)}\n\n{_pool_table(pools)}\n\nMeasured with {versions}; {machine()}."
