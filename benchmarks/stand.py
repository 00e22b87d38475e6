"""Instrument time for the recorded libraries, with the real drivers on the simulated stand."""

from __future__ import annotations

import tomllib
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd

import matscout
from matscout.files import read_library
from matscout.mapping.replay import true_r2
from matscout.stand.four_point import FourPointProbe
from matscout.stand.settings import StandSettings
from matscout.stand.simulator.bench import Bench
from matscout.stand.simulator.server import SimulatedStand

SEEDS = range(3)
SHORTS = {"short": 0.02}


def run_once(areas: pd.DataFrame, results: dict, method: str, seed: int) -> dict[str, float]:
    bench = Bench(areas, results, SHORTS, seed)
    campaign = matscout.MapCampaign(areas, method=method, seed=seed)
    with SimulatedStand(bench, "tango") as stand:
        settings = StandSettings.model_validate(tomllib.loads(stand.settings()))
        with FourPointProbe(settings) as probe:
            result = matscout.run(campaign, probe)
    truth = pd.Series({key: np.mean(readings) for key, readings in results.items()})
    return {
        "areas": result.areas,
        "touchdowns": result.touchdowns,
        "seconds": bench.seconds,
        "r2": true_r2(campaign, truth),
    }


def main(data: Path) -> str:
    lines = [
        "| Library | `auto`: areas | touchdowns | s | lowest R² | `paper`: areas | s | lowest R² |",
        "| --- |" + " ---: |" * 7,
    ]
    ours, theirs, true = [], [], []
    for folder in sorted((data / "recordings").iterdir()):
        library = read_library(folder / "resistance.csv", folder / "edx.csv")
        runs, papers = (
            pd.DataFrame(run_once(library.areas, library.results, method, seed) for seed in SEEDS)
            for method in ("auto", "paper")
        )
        auto, paper = runs.median(), papers.median()
        true += (runs["r2"] >= 0.95).tolist()
        ours.append(auto["seconds"])
        theirs.append(paper["seconds"])
        lines.append(
            f"| {folder.name} | {auto['areas']:.0f} | {auto['touchdowns']:.0f} "
            f"| {auto['seconds']:.0f} | {runs['r2'].min():.3f} "
            f"| {paper['areas']:.0f} | {paper['seconds']:.0f} | {papers['r2'].min():.3f} |"
        )
    lines.append(
        f"\nThe median library takes {median(ours):.0f} s against {median(theirs):.0f} s, "
        f"which is {median(theirs) / median(ours):.1f} times less. "
        f"{sum(true)} of the {len(true)} `auto` runs reached the target."
    )
    return "\n".join(lines)
