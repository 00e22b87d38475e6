"""Element data from pymatgen, which is imported only when some is asked for."""

from __future__ import annotations

import math
import warnings
from collections.abc import Iterable
from functools import cache

import numpy as np
import pandas as pd

from matscout.chemistry.formula import is_formula, parse_formula
from matscout.chemistry.periodic import CHARGES, SYMBOLS

__all__ = ["SYMBOLS", "element_data", "shannon_radius", "symbol_features"]

_PROPERTIES = {
    "number": "Z",
    "group": "group",
    "row": "row",
    "electronegativity": "X",
    "radius": "atomic_radius_calculated",
    "mendeleev": "mendeleev_no",
    "ionization_energy": "ionization_energy",
    "electron_affinity": "electron_affinity",
}
_COORDINATIONS = {
    numeral: number
    for number, numeral in enumerate(
        ["II", "III", "IV", "V", "VI", "VII", "VIII", "IX", "X", "XI", "XII"], 2
    )
}
# Labels such as A, B, C or S1, S2, S3 happen to spell elements, and mean nothing by it.
_SHARE_OF_FORMULAS = 0.7


def element_data(symbols: Iterable[str]) -> pd.DataFrame:
    """Symbols x properties, with NaN for what is not known."""
    index = list(symbols)
    return pd.DataFrame([_properties(symbol) for symbol in index], index, list(_PROPERTIES), float)


@cache
def _properties(symbol: str) -> list[float]:
    from pymatgen.core.periodic_table import Element

    with warnings.catch_warnings(action="ignore"):  # it warns of every value that it lacks
        values = [getattr(Element(symbol), name) for name in _PROPERTIES.values()]
    return [math.nan if value is None else float(value) for value in values]


@cache
def shannon_radius(symbol: str, coordination: int, charge: int | None = None) -> float:
    """In Å, at the usual charge unless one is given, and high spin.

    Shannon lists few ions in twelve-fold coordination. For the rest, the straight line through the
    coordinations that he does list is extended, as is usual for tolerance factors.
    """
    from pymatgen.core.periodic_table import Element

    charge = charge or CHARGES.get(symbol, (0,))[0]
    listed = {
        _COORDINATIONS[numeral]: max(spin["ionic_radius"] for spin in spins.values())
        for numeral, spins in Element(symbol)
        .data.get("Shannon radii", {})
        .get(str(charge), {})
        .items()
        if numeral in _COORDINATIONS
    }
    if coordination in listed or len(listed) < 2:
        return float(listed.get(coordination, math.nan))
    return float(np.polyval(np.polyfit(list(listed), list(listed.values()), 1), coordination))


def symbol_features(column: pd.Series) -> pd.DataFrame | None:
    """Element data for a column of categories such as Pb, Sn, Ge or NH4, H3S; else None.

    A formula gets the mean over its atoms and their count. A category that is no formula gets the
    others' mean, which says nothing about it.
    """
    names = [name for name in column.dropna().unique() if isinstance(name, str)]
    formulas = {name: parse_formula(name).amounts for name in names if is_formula(name)}
    kinds = {frozenset(amounts) for amounts in formulas.values()}
    if len(kinds) < 2 or len(formulas) < _SHARE_OF_FORMULAS * len(names):
        return None
    if all(len(name) == 1 for name in names) and len(formulas) < len(names):
        return None
    amounts = pd.DataFrame.from_dict(formulas, orient="index").fillna(0.0)
    data = element_data(amounts.columns)
    atoms = amounts.sum(axis=1)
    features = (amounts @ data.fillna(data.mean())).div(atoms, axis=0).assign(atoms=atoms)
    features = features.loc[:, features.nunique() > 1]
    return features.reindex(column.to_numpy()).fillna(features.mean()).set_axis(column.index)
