"""How time and memory grow with the areas or candidates, and with the results."""

from __future__ import annotations

import tempfile
from pathlib import Path

from measuring import cpu_seconds, in_fresh_process, machine, peak_megabytes, table
from workloads import fine_space, library, perovskites, tell

import matscout

STEPS = 5
SIZES = [(1_000, 100), (10_000, 100), (100_000, 100), (10_000, 300), (10_000, 1000), (10_000, 3000)]


def _measure(mapping: bool, rows: int, results: int) -> dict:
    inputs, truth = library(rows) if mapping else perovskites(fine_space(0.02, 0.01), rows)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "lab.scout")
        kind = matscout.MapCampaign if mapping else matscout.DiscoveryCampaign
        tell(kind(inputs, path), truth.sample(results - STEPS, random_state=0))
        campaign = None

        def reopen() -> None:
            nonlocal campaign
            campaign = matscout.open(path)
            campaign.ask()

        def step() -> None:
            tell(campaign, truth[campaign.ask().index])
            campaign.ask()

        return {
            "Workflow": "Map" if mapping else "Discovery",
            "Areas or candidates": rows,
            "Results": results,
            "Reopen and ask, s": f"{cpu_seconds(reopen):.2f}",
            "Tell and ask, s": f"{sum(cpu_seconds(step) for _ in range(STEPS)) / STEPS:.3f}",
            "Predict all, s": f"{cpu_seconds(campaign.predict):.2f}",
            "Peak MB": peak_megabytes(),
        }


def main(data: Path) -> str:
    rows = [in_fresh_process(_measure, kind, *size) for kind in (True, False) for size in SIZES]
    return f"{table(rows)}\n\n{machine()}."
