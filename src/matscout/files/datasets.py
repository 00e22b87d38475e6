"""Public measurements on which to try both workflows, pinned to a commit and a checksum."""

from __future__ import annotations

import logging
import re
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

import pandas as pd

from matscout.chemistry.periodic import CHARGES
from matscout.errors import MatscoutError

TIMEOUT = 20  # seconds


@dataclass(frozen=True)
class Source:
    url: str
    sha256: str
    credit: str

    @property
    def file(self) -> str:
        return self.url.rpartition("/")[2]


_GITHUB = "https://raw.githubusercontent.com"
_PEROVSKITES = f"{_GITHUB}/anhender/mse_ML_datasets/216f7ead6d0519a013511c763c3af62d279ff1a0"
_PYIRON = f"{_GITHUB}/pyiron/pyiron_experimental/1714dd8b6b74552289211d485f748fa4a0ad928a"
_BALACHANDRAN = (
    "Perovskite data: compiled by Balachandran, Kowalski, Sehirlioglu and Lookman, "
    "Nat. Commun. 9, 1668 (2018); from anhender/mse_ML_datasets (MIT licence)."
)

SOURCES = {
    "formability": Source(
        f"{_PEROVSKITES}/raw_data/Bala_classification_dataset.csv",
        "1b9f46a7a0387575018224a8b0c37015da8dc1755b6540fd11138d4fb4797c60",
        _BALACHANDRAN,
    ),
    "curie": Source(
        f"{_PEROVSKITES}/raw_data/Bala_regression_dataset.csv",
        "6eedb40c32bda3fe354cc81342f3a25184f0b2087dc09c77b66709a5b68e6059",
        _BALACHANDRAN,
    ),
    "library": Source(
        f"{_PYIRON}/notebooks/Ir-Pd-Pt-Rh-Ru_dataset.csv",
        "bede77b0fb7d6b24ad7d0aa12c9720ac991ae239d98485272b8d94dc8539afba",
        "Ir-Pd-Pt-Rh-Ru library: measured at Ruhr University Bochum; "
        "from pyiron/pyiron_experimental (BSD 3-Clause licence).",
    ),
}


def fetch(name: str, folder: str | Path | None = None) -> Path:
    """A file of `SOURCES`, from `folder` or one just below it, or else downloaded into it.

    Without a folder, the user's cache is used.
    """
    import pooch

    if name not in SOURCES:
        raise MatscoutError(f"There is no data set {name}. Choose from {', '.join(SOURCES)}.")
    source = SOURCES[name]
    home = Path(pooch.os_cache("matscout") if folder is None else folder)
    copies = [
        path for path in (home / source.file, *home.glob(f"*/{source.file}")) if path.exists()
    ]
    for path in copies:
        if pooch.file_hash(path) == source.sha256:
            return path
    # A damaged copy in the cache is ours to replace; one in the user's folder is not.
    if copies and folder is not None:
        raise MatscoutError(
            f"{copies[0]} is not the published file (its checksum differs).\n"
            f"Replace it with {source.url}, saved as it is."
        )
    logging.getLogger("matscout").warning("Downloading %s to %s", source.file, home)
    pooch.get_logger().setLevel(logging.WARNING)
    try:
        download = pooch.HTTPDownloader(timeout=TIMEOUT)
        return Path(pooch.retrieve(source.url, source.sha256, source.file, home, None, download))
    except (OSError, ValueError) as error:
        cause = "could not be downloaded" if isinstance(error, OSError) else "arrived altered"
        raise MatscoutError(
            f"{source.file} {cause}. On a computer that is online, get {source.url}\n"
            f"and put it in {home}"
        ) from error


def fetch_all(folder: str | Path | None = None) -> list[Path]:
    """Every file. Offline, the error lists all that are missing, to be fetched in one trip."""
    paths, errors = [], []
    for name in SOURCES:
        try:
            paths.append(fetch(name, folder))
        except MatscoutError as error:
            errors.append(str(error))
    if errors:
        raise MatscoutError("\n".join(errors))
    return paths


def library(folder: str | Path | None = None) -> Path:
    """The Ir-Pd-Pt-Rh-Ru library: position, composition and resistance of 342 areas."""
    return fetch("library", folder)


# The rows after these were added in the course of the paper's experiments.
_INITIAL_OUTCOMES, _INITIAL_TEMPERATURES = 171, 117
# The regression file gives no share for the B cations. Charge fixes it, except in these systems.
_ASSUMED_SHARES = {("Ga", "Sc"): 0.25, ("Sc", "Fe"): 0.5, ("Sc", "In"): 0.5}


def perovskites(folder: str | Path | None = None) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The paper's outcomes (formula, outcome, initial) and Tc in K (formula, value, initial).

    `initial` marks the 167 and 117 samples that the paper started from.
    """
    tried = pd.read_csv(fetch("formability", folder), encoding="utf-8")
    tried["x"] = tried["x(BiMe1Me2)O3"]
    # The Compound column has slips, so the formula comes from the columns of cations.
    tried["formula"] = [
        _formula(row["x"], [(row[f"Me{i}"], round(row[f"frac-Me{i}"], 3)) for i in (1, 2, 3)])
        for row in tried.to_dict("records")
    ]
    tried = tried[tried.x > 0].drop_duplicates("formula")
    outcomes = pd.DataFrame(
        {
            "formula": tried.formula,
            "outcome": tried.Formability.map({"Yes": "made", "No": "failed"}),
            "initial": tried.index < _INITIAL_OUTCOMES,
        }
    )
    measured = pd.read_csv(fetch("curie", folder), encoding="utf-8")
    initial, later = measured.index < _INITIAL_TEMPERATURES, tried[~outcomes.initial]
    formulas = [
        _assumed_formula(row) if early else _matched_formula(row, later)
        for row, early in zip(measured.to_dict("records"), initial, strict=True)
    ]
    temperatures = pd.DataFrame(
        {"formula": formulas, "value": measured.Ferroelectric_Tc_in_Kelvin, "initial": initial}
    )
    return outcomes.reset_index(drop=True), temperatures


def _assumed_formula(row: dict[Any, Any]) -> str:
    cations = tuple(re.findall("[A-Z][a-z]?", row["Compound"].removesuffix("O3-PT"))[1:])
    first, last = CHARGES[cations[0]][0], CHARGES[cations[-1]][0]
    share = Fraction(last - 3, last - first) if first != last else _ASSUMED_SHARES.get(cations, 1)
    return _formula(row["xBi(Me1Me2)O3"], [(cations[0], share), (cations[-1], 1 - share)])


def _matched_formula(row: dict[Any, Any], later: pd.DataFrame) -> str:
    """A later sample is in both files, with the same tolerance factor and x to two decimals."""
    same = (later.Tolerance_Factor - row["Tolerance_Factor"]).abs() < 1e-6
    return str(later.formula[(later.x[same] - row["xBi(Me1Me2)O3"]).abs().idxmin()])


def _formula(x: float, shares: list[tuple[str, Any]]) -> str:
    site = {symbol: sum(n for e, n in shares if e == symbol) for symbol, share in shares if share}
    texts = [f"{e}{n}" if isinstance(n, Fraction) else f"{e}{n:g}" for e, n in site.items()]
    guest = f"Bi({''.join(texts)})O3" if len(site) > 1 else f"Bi{min(site)}O3"
    return {0.0: "PbTiO3", 1.0: guest}.get(x, f"{x:g}{guest}-{1 - x:g}PbTiO3")
