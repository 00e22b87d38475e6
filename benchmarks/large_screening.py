"""Screening a million and ten million compositions in one process."""

from __future__ import annotations

from pathlib import Path

from measuring import cpu_seconds, in_fresh_process, machine, peak_megabytes, table
from workloads import fine_space, perovskites, tell

import matscout
from matscout.studies.executor import Executor
from matscout.studies.screening import screen_space

SAMPLES = 100


def _measure(x_step: float, y_step: float) -> dict:
    space = fine_space(x_step, y_step)
    candidates, truth = perovskites(space, 2000)
    campaign = matscout.DiscoveryCampaign(candidates)
    tell(campaign, truth.sample(SAMPLES, random_state=0))
    seconds = cpu_seconds(lambda: screen_space(campaign, space, executor=Executor(jobs=1)))
    return {"Compositions": space.count, "CPU s": seconds, "Peak MB": peak_megabytes()}


def main(data: Path) -> str:
    rows = [in_fresh_process(_measure, x_step, 0.001) for x_step in (0.025, 0.0025)]
    return f"{table(rows)}\n\nThe campaign knows {SAMPLES} simulated samples; {machine()}."
