"""Formulas as people write them: a compound, or a solid solution of several end members."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache

from matscout.chemistry.members import NUMBER, Member, adding_up, parse_member, read_number
from matscout.errors import MatscoutError

MAX_LENGTH = 300

Mixture = tuple[tuple[float, Member], ...]

_ADDITIVES = {"KF", "KI", "KOH"}
_PLAIN = re.compile(r"[A-Za-z0-9./()-]*")
_SPELLINGS = str.maketrans(
    dict(zip("₀₁₂₃₄₅₆₇₈₉", "0123456789", strict=True))
    | {chr(code + 0xFEE0): chr(code) for code in range(0x21, 0x7F)}  # East Asian full width
    | dict.fromkeys("‐‑‒–—―−+＋", "-")
    | dict.fromkeys("[{［", "(")
    | dict.fromkeys("]}］", ")")
    | dict.fromkeys("•∙⋅*×", "·")
    | dict.fromkeys("⁄∕", "/")
    | dict.fromkeys("\u00ad\u200b\ufeff$", "")
    # The spaces keep 1½ from becoming 11/2.
    | {"½": " 1/2 ", "⅓": " 1/3 ", "⅔": " 2/3 ", "¼": " 1/4 ", "¾": " 3/4 "}
)
_TIDYING = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"(?<=[0-9]),(?=[0-9])", "."),
        (r"\s+", ""),
        (r"(?:mol\.?|at\.?)?%", "%"),
        (r"(^|[-(])([0-9./]+%?)·", r"\1\2"),  # 0.2*BiFeO3
        (rf"(^|-)\(({NUMBER}%?)\)·?", r"\1\2"),  # (0.2)BiFeO3
    )
]
# Fe_{0.5}, Fe_0.5, and the unmeasured share of vacancies in O3-δ
_MARKUP = re.compile(r"_\(([^()]*)\)|_|[-±]\s*(?:δ|delta)")
_RAISED_POINT = re.compile(r"(?<![0-9.])0·[0-9]")
_SPLIT_NUMBER = re.compile(r"[0-9.]\s+[0-9.]")
_LEADING = re.compile(rf"({NUMBER})(%?)(.*)")
_TRAILING = re.compile(rf"\((.*)\)({NUMBER})")


@dataclass(frozen=True, eq=False)
class Formula:
    """End members with their fractions, which add up to 1."""

    members: Mixture

    @cached_property
    def amounts(self) -> dict[str, float]:
        amounts: dict[str, float] = {}
        for fraction, member in self.members:
            for symbol, amount in member.amounts.items():
                amounts[symbol] = amounts.get(symbol, 0.0) + fraction * amount
        return amounts

    @cached_property
    def identity(self) -> str:
        """The same text for every spelling of one composition."""
        total = sum(self.amounts.values())
        return identity_of(
            (symbol, int(amount / total * IDENTITY_PARTS + IDENTITY_OFFSET))
            for symbol, amount in sorted(self.amounts.items())
        )


# Compositions are compared in parts per hundred million atoms. Rounding at an odd offset, which no
# typed decimal lands on, keeps the order of floating-point sums from deciding a tie.
IDENTITY_PARTS, IDENTITY_OFFSET = 1e8, 0.4876543211


def identity_of(parts: Iterable[tuple[str, int]]) -> str:
    return " ".join([f"{symbol}{part}" for symbol, part in parts if part])


@lru_cache(maxsize=4096)
def parse_formula(text: str) -> Formula:
    """Read `0.2Bi(Fe0.12Co0.88)O3-0.8PT`, `BaTiO₃` and the like."""
    return Formula(read_members(text))


def is_formula(text: object) -> bool:
    try:
        return isinstance(text, str) and bool(parse_formula(text))
    except MatscoutError:
        return False


def fraction_text(share: Fraction) -> str:
    """A decimal where that reads back exactly, and a ratio otherwise."""
    decimal = f"{float(share):.6f}".rstrip("0").rstrip(".")
    exact = Fraction(decimal) == share and read_number(decimal) == float(share)
    return decimal if exact else str(share)


def read_members(text: object) -> Mixture:
    if not isinstance(text, str) or not text.strip():
        raise MatscoutError("The formula is missing. Write one, such as BaTiO3.")
    if len(text) > MAX_LENGTH:
        raise MatscoutError(f"A formula has at most {MAX_LENGTH} characters, not {len(text):,}.")
    try:
        return _read_mixture(text if _PLAIN.fullmatch(text) and "(0" not in text else _tidy(text))
    except MatscoutError as error:
        message = f"{text.strip()} cannot be read: {error}"
        raise MatscoutError("".join(c if c.isprintable() else " " for c in message)) from None


def _tidy(text: str) -> str:
    text = _MARKUP.sub(r" \1 ", text.translate(_SPELLINGS))
    # Some journals raise the decimal point, as in Ba0·5Sr0·5TiO3. Elsewhere it joins a hydrate.
    if _RAISED_POINT.search(text):
        text = re.sub(r"(?<=[0-9])·(?=[0-9])", ".", text)
    if _SPLIT_NUMBER.search(text):
        raise MatscoutError("two numbers follow each other. Put a dash between end members.")
    if re.search(r"wt\.?\s*%", text):
        raise MatscoutError("it has a share by weight. Convert that to a mole fraction.")
    for pattern, replacement in _TIDYING:
        text = pattern.sub(replacement, text)
    return text


def _read_mixture(text: str) -> Mixture:
    if "1-x" in text or "1-y" in text:
        raise MatscoutError("x or y has no value. Write the numbers in their place.")
    if "-" not in text and text[:1].isalpha():
        return ((1.0, parse_member(text)),)
    terms = [_read_term(term) for term in _split_terms(text)]
    if len(terms) == 1 and terms[0][0] in (None, 1):
        return terms[0][1]
    members = [member for _, mixture in terms for _, member in mixture]
    perovskites = [bool(member.a_site) for member in members]
    for member in members:
        # Next to a perovskite, BCN is far likelier a lab's shorthand than boron carbonitride.
        capitals = member.text.isalpha() and member.text[1:].isupper()
        if any(perovskites) and capitals and member.text not in _ADDITIVES:
            raise MatscoutError(
                f"{member.text} is not a known abbreviation. Write its formula out."
            )
    fractions = _fractions([share for share, _ in terms], all(perovskites))
    return tuple(
        (fraction * share, member)
        for fraction, (_, mixture) in zip(fractions, terms, strict=True)
        for share, member in mixture
        if fraction
    )


def _split_terms(text: str) -> list[str]:
    terms: list[str] = []
    depth = 0
    for piece in text.split("-"):
        if depth > 0:
            terms[-1] += f"-{piece}"
        else:
            terms.append(piece)
        depth += piece.count("(") - piece.count(")")
    return terms


@lru_cache(maxsize=4096)
def _read_term(text: str) -> tuple[float | None, Mixture]:
    """An end member, or a mixture in brackets, with the share written before or after it."""
    share = None
    if leading := _LEADING.fullmatch(text):
        share, text = read_number(leading[1]) / (100 if leading[2] else 1), leading[3]
    elif (trailing := _TRAILING.fullmatch(text)) and _is_enclosed(f"({trailing[1]})"):
        share, text = read_number(trailing[2]), f"({trailing[1]})"
    if text[:1].isdigit() or text[:1] == ".":
        raise MatscoutError(f"the number before {text} is not complete. Correct it.")
    if _is_enclosed(text) and ("-" in text or text[1:-1].isalpha()):
        return share, _read_mixture(text[1:-1])
    return share, ((1.0, parse_member(text)),)


def _is_enclosed(text: str) -> bool:
    """Whether the first bracket closes at the very end."""
    if text[:1] != "(" or text[-1] != ")":
        return False
    depth = 0
    for character in text[:-1]:
        depth += (character == "(") - (character == ")")
        if not depth:
            return False
    return True


def _fractions(shares: list[float | None], perovskites: bool) -> list[float]:
    given = [share for share in shares if share is not None]
    total = 100 if max(given, default=0) > 1 else 1
    if len(given) < len(shares):
        # PMN-0.3PT leaves the rest to PMN, but in Ti-6Al-4V the numbers are weights,
        # and KNN-1BT could be either 1% or all of it.
        if len(shares) - len(given) > 1 or not perovskites or sum(given) == total:
            raise MatscoutError("a fraction is missing. Give each, as in 0.3BiFeO3-0.7PbTiO3.")
        rest = max(total - sum(given), 0)
        given = [rest if share is None else share for share in shares]
    fractions = adding_up([share / total for share in given], 1)
    if fractions is None:
        raise MatscoutError(f"its fractions add up to {sum(given):.4g}, not 1. Correct them.")
    return fractions
