"""How long reading takes, beside pandas given the same file and told its format."""

import logging
import tempfile
import time
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from measuring import table

from matscout import read_areas, read_results

SIZES = (400, 40_000)


def _seconds(job: Callable[[], object]) -> str:
    return f"{min(timeit.repeat(job, timer=time.process_time, number=1, repeat=3)):.3f}"


def _scan(rows: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    y, x = np.divmod(np.arange(rows), int(rows**0.5))
    amounts = 100 * rng.dirichlet([5] * 4, rows)
    scan = pd.DataFrame(amounts.round(2), columns=["Co", "Ni", "Al", "Cr"])
    return scan.assign(**{"x (mm)": x / 2, "y (mm)": y / 2, "R (Ω)": rng.lognormal(size=rows)})


def main(data: Path) -> str:
    logging.getLogger("matscout").setLevel(logging.ERROR)
    lines = []
    with tempfile.TemporaryDirectory() as folder:
        plain, german, book = (Path(folder, name) for name in ("a.csv", "b.csv", "c.xlsx"))
        parsers = {
            "CSV": (plain, pd.read_csv),
            "Semicolons, decimal commas": (german, partial(pd.read_csv, sep=";", decimal=",")),
            "xlsx": (book, partial(pd.read_excel, engine="calamine")),
        }
        for rows in SIZES:
            scan = _scan(rows)
            scan.to_csv(plain, index=False)
            scan.to_csv(german, index=False, sep=";", decimal=",")
            scan.to_excel(book, index=False)
            for label, (path, parse) in parsers.items():
                jobs = {"`read_areas`": read_areas, "`read_results`": read_results, "pandas": parse}
                times = {name: _seconds(partial(job, path)) for name, job in jobs.items()}
                lines.append({"File of 7 columns": label, "Rows": f"{rows:,}"} | times)
    return table(lines)
