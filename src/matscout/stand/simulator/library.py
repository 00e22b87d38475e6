"""The wafer on a simulated stand: a finished scan, or a made-up library."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import pandas as pd

from matscout.errors import MatscoutError
from matscout.files import read_library
from matscout.mapping.simulate import simulate_library


def load_library(
    scan: Path | None, areas: Path | None, grid: str | None, kind: str, seed: int
) -> tuple[pd.DataFrame, Any]:
    """The areas, and each one's resistance or recorded readings in ohms."""
    if scan is None:
        if areas:
            raise MatscoutError("--areas belongs to a finished scan. Name that scan as well.")
        return simulate_library(kind, seed, grid or "wafer342")
    library = read_library(scan, areas, grid=grid, unit="Ω")
    if library.settings.get("channels") is not None:
        raise MatscoutError(f"{scan} holds curves, and a four-point probe reads resistances.")
    return library.areas, library.results
