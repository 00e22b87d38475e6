"""What the benchmarks share: Markdown tables, means, memory and the machine's description."""

from __future__ import annotations

import os
import platform
import sys

import numpy as np
import pandas as pd
import psutil
from numpy.typing import ArrayLike


def table(rows: list[dict] | pd.DataFrame) -> str:
    """Floats get three significant digits; format a cell as text for anything else."""
    frame = pd.DataFrame(rows, dtype=object)
    lines = [frame.columns, ["---"] * frame.shape[1], *frame.itertuples(index=False)]
    return "\n".join(f"| {' | '.join(map(_cell, line))} |" for line in lines)


def _cell(value: object) -> str:
    if pd.isna(value):
        return ""
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    return f"{value:,}" if type(value) is int else str(value)


def geomean(values: ArrayLike) -> float:
    return float(np.exp(np.mean(np.log(np.asarray(values, float)))))


def peak_megabytes() -> float:
    """The most memory that this process has held so far."""
    if sys.platform == "win32":
        return psutil.Process().memory_info().peak_wset / 2**20
    import resource

    unit = 1 if sys.platform == "darwin" else 2**10
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 2**20


def machine() -> str:
    return (
        f"{platform.system()} on {platform.machine()} with {os.cpu_count()} cores, "
        f"Python {platform.python_version()}"
    )
