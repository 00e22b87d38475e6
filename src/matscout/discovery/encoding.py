"""From a table of formulas, numbers and categories to what the models see."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from matscout.chemistry.compositions import TRACE, Compositions, distinct_rows, read_formulas, split
from matscout.chemistry.descriptors import size_descriptors
from matscout.chemistry.elements import element_data, symbol_features
from matscout.discovery.catalogue import Catalogue, tidy
from matscout.models.arrays import Floats, Integers, Mask
from matscout.models.covariance import Points

# What a number is, which decides how a prior treats it.
PLAIN = "plain"  # a column of the user's
SYMBOL = "symbol"  # element data of a category such as "Pb"
AMOUNT = "amount"  # an element's share of the whole formula
X = "x"  # the share of a solid solution that is not its host
GUEST = "guest"  # an element's share of what is mixed into the host
DESCRIPTOR = "descriptor"  # sizes and element data of the guest, or of a formula without a host

_MOST_SYMBOLS = 2_000  # a column with more different entries than this holds no element symbols
_SIZES = ["radius_a", "radius_b", "radius_b_spread", "charge_b_spread"]
_ELEMENT_DATA = ["electronegativity", "mendeleev", "group", "row"]


@dataclass(frozen=True, eq=False)
class Encoder:
    """Scales are those of the candidates, so a feature that the results share does no harm."""

    formula: str | None
    numbers: list[str]
    categories: list[str]
    logged: dict[str, float]  # columns that span decades, with their least value
    symbols: dict[str, pd.DataFrame]  # element data by category
    elements: pd.DataFrame  # element data by element of the formulas
    host: str | None
    constants: dict[str, Any] | None
    varying: Mask  # of the raw numbers; the arrays below are about these alone
    roles: np.ndarray
    centre: Floats
    span: Floats

    @classmethod
    def fit(
        cls,
        catalogue: Catalogue,
        table: pd.DataFrame,
        compositions: Compositions | None,
        host: str | None,
        constants: dict[str, Any] | None,
    ) -> tuple[Encoder, Points]:
        symbols = {}
        for name in catalogue.categories:
            levels = pd.Series(table[name].unique(), table[name].unique())
            if len(levels) <= _MOST_SYMBOLS and (data := symbol_features(levels)) is not None:
                symbols[name] = data
        logged = {n: float(table[n].min()) for n in catalogue.numbers if _spans_decades(table[n])}
        elements = pd.DataFrame()
        if compositions is not None:
            host = host or compositions.host
            elements = element_data(split(compositions.take([0]), host).guest.elements)
            elements = elements[_ELEMENT_DATA]
        nothing = np.zeros(0)
        blank = cls(
            *(catalogue.formula, catalogue.numbers, catalogue.categories, logged, symbols),
            *(elements, host, constants, nothing > 0, nothing, nothing, nothing),
        )
        blocks, codes, reach = blank._raw(table, compositions)
        raw = _side_by_side(blocks)
        roles = np.repeat(list(blocks), [block.shape[1] for block in blocks.values()])
        low, high = np.fmin.reduce(raw), np.fmax.reduce(raw)
        varying = high - low > 1e-9 * np.fmax(np.abs(low), np.abs(high))
        centre, span = (low + high) / 2, high - low
        # Shares of one whole keep their proportions: a trace is not stretched to a main part.
        for role in (AMOUNT, GUEST):
            span[roles == role] = span[roles == role].max(initial=0)
        centre[roles == GUEST] = 0
        encoder = replace(
            blank, varying=varying, roles=roles[varying], centre=centre[varying], span=span[varying]
        )
        return encoder, encoder._points(raw, codes, reach)

    def encode(self, table: pd.DataFrame, compositions: Compositions | None = None) -> Points:
        """Any rows with the candidates' columns. Given `compositions`, no formula is read."""
        table = tidy(table, self.numbers, self.categories)
        if self.formula and compositions is None:
            compositions = read_formulas(table[self.formula].tolist(), table.index.tolist())
        blocks, codes, reach = self._raw(table, compositions)
        return self._points(_side_by_side(blocks), codes, reach)

    @property
    def trend_roles(self) -> list[str]:
        """What each column of `Points.trends` is."""
        plain = [f"{PLAIN} {degree}" for degree in (1, 2, 3) for r in self.roles if r == PLAIN]
        return ["level", X, *plain, *(r for r in self.roles if r not in (PLAIN, X))]

    def _points(self, raw: Floats, codes: Integers, reach: Floats) -> Points:
        numbers = np.nan_to_num((raw[:, self.varying] - self.centre) / self.span).astype(np.float32)
        u = 2 * numbers[:, self.roles == PLAIN]
        of_guest = np.isin(self.roles, (GUEST, DESCRIPTOR))
        others = np.where(of_guest, numbers * reach[:, None], numbers)
        trends = np.column_stack(
            [
                np.ones(len(raw)),
                reach,
                *(u, 1.5 * u**2 - 0.5, 2.5 * u**3 - 1.5 * u),  # Legendre polynomials
                others[:, ~np.isin(self.roles, (PLAIN, X))],
            ]
        )
        return Points(numbers, codes, trends.astype(np.float32), reach)

    def _raw(
        self, table: pd.DataFrame, compositions: Compositions | None
    ) -> tuple[dict[str, Floats], Integers, Floats]:
        plain = table[self.numbers].to_numpy(float, copy=True)
        for name, least in self.logged.items():
            column = self.numbers.index(name)
            plain[:, column] = np.log(np.maximum(plain[:, column], least / 10))
        data = [known.reindex(table[name]).to_numpy(float) for name, known in self.symbols.items()]
        blocks = {PLAIN: plain, SYMBOL: np.hstack([plain[:, :0], *data])}
        codes = [_codes(table[name].to_numpy(object)) for name in self.categories]
        reach = np.ones(len(table))
        if compositions is not None:
            solution = split(replace(compositions, host=None), self.host)
            guest = solution.guest
            blocks[AMOUNT] = self._by_element(compositions.fractions, compositions.elements)
            if self.host:
                reach = solution.x
                blocks[X] = reach[:, None]
                blocks[GUEST] = self._by_element(_metal_shares(guest), guest.elements)
            blocks[DESCRIPTOR] = self._descriptors(guest)
            patterns, pattern_of = distinct_rows((guest.amounts > TRACE) & guest.cations)
            names = ["-".join(np.array(guest.elements)[present]) for present in patterns]
            codes.append(_codes(np.array(names, object))[pattern_of])
        return blocks, np.array(codes, np.uint64).reshape(len(codes), len(table)).T, reach

    def _by_element(self, shares: Floats, elements: tuple[str, ...]) -> Floats:
        """A column for each element of the campaign. Others show in the system alone."""
        by_element = pd.DataFrame(shares, columns=list(elements))
        return by_element.reindex(columns=self.elements.index, fill_value=0.0).to_numpy()

    def _descriptors(self, guest: Compositions) -> Floats:
        shares = self._by_element(_metal_shares(guest), guest.elements)
        data = self.elements.fillna(self.elements.mean()).fillna(0).to_numpy()
        means = shares @ data / np.maximum(shares.sum(axis=1, keepdims=True), TRACE)
        return np.hstack([size_descriptors(guest, self.constants)[_SIZES].to_numpy(), means])


def _side_by_side(blocks: dict[str, Floats]) -> Floats:
    return np.hstack(list(blocks.values()))


def _metal_shares(table: Compositions) -> Floats:
    metals = table.amounts * table.cations
    shares: Floats = metals / np.maximum(metals.sum(axis=1, keepdims=True), TRACE)
    return shares


def _codes(texts: np.ndarray) -> Integers:
    """Hashes need no list of categories, so every chunk of a large space agrees on them."""
    return pd.util.hash_array(texts)


def _spans_decades(column: pd.Series) -> bool:
    """Whether the levels are spread more evenly on a logarithmic scale, like 0.1, 1, 10."""
    levels = column.dropna().unique()
    if len(levels) < 3 or levels.min() <= 0 or levels.max() < 20 * levels.min():
        return False
    low, middle, high = np.percentile(levels, [0, 50, 100])
    on_log = np.log(middle / low) / np.log(high / low)
    return bool(abs(on_log - 0.5) < abs((middle - low) / (high - low) - 0.5))
