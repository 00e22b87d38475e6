"""Every charge-neutral ABX3 that some cations can make."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from fractions import Fraction
from functools import lru_cache
from itertools import combinations, product
from math import comb

from matscout.chemistry.definition import PARTS, EndMember, Shares
from matscout.chemistry.formula import fraction_text, parse_formula
from matscout.chemistry.periodic import ANIONS, CHARGES
from matscout.errors import MatscoutError

MAX_CATION_SETS = 100_000
MAX_TRIALS = 2_000_000

# Solving for a share divides by a difference of charges, at most 6, and stays a whole number.
_FINER = 60
_WHOLE = PARTS * _FINER

Ion = tuple[int, str]
Ions = tuple[Ion, ...]
Filling = tuple[int, ...]


def alternatives(member: EndMember, exclude: Collection[str]) -> list[str]:
    """The formulas that one term of the mixture can be."""
    if member.formula:
        for text in member.formula:
            _check_charges(text)
        return [
            text
            for text in dict.fromkeys(member.formula)
            if parse_formula(text).amounts.keys().isdisjoint(exclude)
        ]
    needed, grid = -3 * ANIONS[member.anion], [share * _FINER for share in member.y.grid() if share]
    sets = [
        (a, b)
        for a, b in _cation_sets(member, exclude)
        if a[0][0] + b[0][0] <= needed <= a[-1][0] + b[-1][0]
    ]
    if sum(_trials(a, b, len(grid)) for a, b in sets) > MAX_TRIALS:
        raise MatscoutError(
            f"An end member has over {MAX_TRIALS:,} ways to share its sites. "
            "Take a larger step in y, or fewer cations."
        )
    texts = (
        f"{_site_text(a, on_a)}{_site_text(b, on_b)}{member.anion}3"
        for a, b in sets
        for on_a, on_b in sorted(set(_neutral_fillings(a, b, needed, grid, member.y)))
    )
    return list(dict.fromkeys(texts))


def _check_charges(text: str) -> None:
    for _, compound in parse_formula(text).members:
        cations = [*compound.a_site.items(), *compound.b_site.items()]
        if cations and all(symbol in CHARGES for symbol, _ in cations):
            needed = -sum(ANIONS.get(e, 0) * amount for e, amount in compound.amounts.items())
            least, most = (sum(end(CHARGES[e]) * n for e, n in cations) for end in (min, max))
            if not least - 1e-6 <= needed <= most + 1e-6:
                raise MatscoutError(
                    f"{compound.text} is not charge neutral with its elements' common charges. "
                    "Correct it, or give its cations with their charges under a and b."
                )


def _cation_sets(member: EndMember, exclude: Collection[str]) -> Iterator[tuple[Ions, Ions]]:
    """Each choice of ions for the two sites, in order of charge."""
    sites = [
        (sorted({(q, e) for e, qs in cations.items() if e not in exclude for q in qs}), set(counts))
        for cations, counts in ((member.a, member.a_cations), (member.b, member.b_cations))
    ]
    on_a, on_b = (sum(comb(len(ions), count) for count in counts) for ions, counts in sites)
    if max(on_a, on_b, on_a * on_b) > MAX_CATION_SETS:
        raise MatscoutError(
            f"An end member has over {MAX_CATION_SETS:,} choices of cations. List fewer."
        )
    a_sets, b_sets = (
        [chosen for count in sorted(counts) for chosen in combinations(ions, count)]
        for ions, counts in sites
    )
    for a, b in product(a_sets, b_sets):
        if len({symbol for _, symbol in a + b}) == len(a + b):
            yield a, b


def _is_mixed(ions: Ions) -> bool:
    return ions[0][0] != ions[-1][0]


def _trials(a: Ions, b: Ions, steps: int) -> int:
    free = len(a) + len(b) - 2 - (_is_mixed(a) or _is_mixed(b))
    return int(len(a) * len(b) * steps**free)


def _neutral_fillings(
    a: Ions, b: Ions, needed: int, grid: list[int], y: Shares
) -> Iterator[tuple[Filling, Filling]]:
    if _is_mixed(b):
        for on_a in _fillings(a, grid):
            for on_b in _solved(b, needed * _WHOLE - _charge(a, on_a), grid, y):
                yield on_a, on_b
    elif _is_mixed(a):
        yield from product(_solved(a, (needed - b[0][0]) * _WHOLE, grid, y), _fillings(b, grid))
    else:
        yield from product(_fillings(a, grid), _fillings(b, grid))


def _charge(ions: Ions, shares: Filling) -> int:
    return sum(charge * share for (charge, _), share in zip(ions, shares, strict=True))


def _fillings(ions: Ions, grid: list[int]) -> Iterator[Filling]:
    """All but one ion take a share from the grid, and any one of them takes the rest."""
    for shares in product(grid, repeat=len(ions) - 1):
        if (rest := _WHOLE - sum(shares)) > 0:
            for last in range(len(ions)):
                yield (*shares[:last], rest, *shares[last:])


def _solved(ions: Ions, charge: int, grid: list[int], y: Shares) -> Iterator[Filling]:
    """The lowest and the highest charge take the shares that neutrality leaves them."""
    (low, _), *between, (high, _) = ions
    for shares in product(grid, repeat=len(between)):
        rest = _WHOLE - sum(shares)
        last = (charge - _charge(tuple(between), shares) - low * rest) // (high - low)
        if 0 < last < rest and (y.admits(last / _FINER) or y.admits((rest - last) / _FINER)):
            yield (rest - last, *shares, last)


def _site_text(ions: Ions, shares: Filling) -> str:
    if len(ions) == 1:
        return ions[0][1]
    parts = [symbol + _share_text(share) for (_, symbol), share in zip(ions, shares, strict=True)]
    return f"({''.join(parts)})"


@lru_cache(maxsize=PARTS)
def _share_text(share: int) -> str:
    return fraction_text(Fraction(share, _WHOLE))
