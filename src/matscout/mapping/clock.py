"""How long the published stand takes, fitted to the timestamps of its recordings."""

from __future__ import annotations

import numpy as np
import pandas as pd

READING_SECONDS, TOUCHDOWN_SECONDS = 0.187, 0.42
MOVE_SECONDS, SECONDS_PER_MM = 0.23, 0.025
BRIEF_VISIT_SECONDS = MOVE_SECONDS + 1.3 * (
    TOUCHDOWN_SECONDS + READING_SECONDS
)  # few need a second
FULL_VISIT_SECONDS = MOVE_SECONDS + 3 * (TOUCHDOWN_SECONDS + 10 * READING_SECONDS)


def stand_seconds(route: pd.DataFrame) -> float:
    """For these areas in this order, with 3 x 10 readings at each."""
    travel = np.hypot(*np.diff(route[["x", "y"]].to_numpy(), axis=0).T).sum()
    return float(len(route) * FULL_VISIT_SECONDS + SECONDS_PER_MM * travel)
