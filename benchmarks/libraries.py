"""The full scans that the mapping benchmarks replay, and a campaign stepped through one."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from matscout import MapCampaign


def real_maps(data: Path, pattern: str = "*") -> Iterator[tuple[str, pd.DataFrame, pd.Series]]:
    for path in sorted((data / "maps").glob(f"{pattern}.csv")):
        areas = pd.read_csv(path)
        yield path.stem, areas.drop(columns="value"), areas.value


def step(campaign: MapCampaign, results: pd.Series | pd.DataFrame) -> object:
    area = campaign.ask().index[0]
    campaign.tell(area, results.loc[area])
    return area
