"""What the benchmarks share: Markdown tables, means, time, memory and the machine's description."""

from __future__ import annotations

import os
import platform
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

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


def cpu_seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def python_seconds(*arguments: object, folder: Path) -> float:
    """The CPU time of a new Python process. Windows keeps none for children, so there: elapsed."""

    def clock() -> float:
        return time.perf_counter() if sys.platform == "win32" else sum(os.times()[2:4])

    start = clock()
    done = subprocess.run([sys.executable, *map(str, arguments)], cwd=folder, capture_output=True)
    if done.returncode:
        raise RuntimeError(done.stderr.decode(errors="replace"))
    return clock() - start


def in_fresh_process(function: Callable, *arguments: object) -> object:
    """So that its peak memory is its own."""
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


def peak_megabytes() -> float:
    """The most memory that this process has held so far."""
    if sys.platform == "win32":
        return psutil.Process().memory_info().peak_wset / 2**20
    if sys.platform == "linux":
        # Linux's ru_maxrss starts at the size of the parent process.
        status = Path("/proc/self/status").read_text(encoding="utf-8")
        return int(status.partition("VmHWM:")[2].split()[0]) / 2**10
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def machine() -> str:
    return (
        f"{platform.system()} on {platform.machine()} with {os.cpu_count()} cores, "
        f"Python {platform.python_version()}"
    )
