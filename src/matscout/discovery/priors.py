"""What `method="auto"` believes before any result: the shapes that properties and outcomes take.

Numbers span 1 over the candidates. A property's variances are relative to each other, since its
amplitude is integrated out; those of the outcome are in units of the classifier's noise.
"""

from __future__ import annotations

import numpy as np

from matscout.discovery.encoding import PLAIN, SYMBOL
from matscout.discovery.formulas import AMOUNT, DESCRIPTOR, GUEST, STRAIN, X
from matscout.discovery.recipe import Recipe
from matscout.models.arrays import Floats
from matscout.models.covariance import Members

K: dict[str, float] = {}


def k(name: str, default: float) -> float:
    return K.get(name, default)


_LEAST_NOISE = 1e-4  # keeps repeats and near neighbours from making a covariance singular
_UNRELATED = 100.0  # a squared distance at which nothing is shared


def property_prior(recipe: Recipe) -> Members:
    about = recipe.about
    if not recipe.encoder.has_host:
        _any_table(recipe, about(1, 1))
        return recipe.members(
            about(k("noise", 0.02), k("noisef", 5)) + _LEAST_NOISE, doubt=about(0.1, 10)
        )
    # The host's value, plus x times a function of x and the guest: a line from the host that bends.
    conditions, gaps = _any_table(recipe, about(0.2 if _has_conditions(recipe) else 0.003, 5))
    relevance = about(1, k("descf", 2), recipe.columns(DESCRIPTOR))
    guest = {X: about(1, 2), GUEST: about(k("gs", 0.3), 2), DESCRIPTOR: k("desc", 0.8) * relevance}
    recipe.term(k("main", 4), guest | conditions, gaps, anchored=True)
    within_system = {X: about(2, 2), GUEST: about(1, 2)}
    recipe.term(about(k("sys", 0.2), 3), within_system, system_gap=_UNRELATED, anchored=True)
    recipe.trend("x", k("xv", 4))
    recipe.trend("x guest", about(k("gl", 2), 3))
    for name in ("x descriptor", "x² descriptor"):
        recipe.trend(name, about(k("dl", 20), 3) * relevance**2)
    return recipe.members(about(0.005, 4) + _LEAST_NOISE, doubt=about(0.01, 10))


def forming_prior(recipe: Recipe) -> Members:
    about = recipe.about
    if not recipe.encoder.has_host:
        _any_table(recipe, about(k("famp", 1.5), 3), "f")
        recipe.trend("level", 1, mean=0.3)
        return recipe.members()
    # A solid solution forms up to a limit of x. Everything here is a shift of that limit's
    # logarithm, which starts near x = 0.45 and falls as the guest fits the host less well.
    conditions, gaps = _any_table(recipe, about(1 if _has_conditions(recipe) else 0.1, 3), "f")
    steepness = about(k("steep", 5), 1.6)
    recipe.trend("log x", (0.25 * steepness) ** 2, mean=-steepness)
    recipe.trend("level", (0.25 * steepness) ** 2, mean=k("limit", -0.15) * steepness)
    recipe.trend("strain", (k("fda", 0.25) * steepness) ** 2, mean=-k("lean", 0.5) * steepness)
    guest = {
        X: about(0.3, 2),
        GUEST: about(k("fgs", 0.5), 2),
        DESCRIPTOR: about(k("fdesc", 0.4), 2, recipe.columns(DESCRIPTOR)),
        STRAIN: about(k("fst", 0.7), 2, recipe.columns(STRAIN)),
    }
    recipe.term((about(k("fw", 0.25), 1.5) * steepness) ** 2, guest | conditions, gaps)
    recipe.system_effect((about(k("fsys", 0.35), k("fsysf", 1.5)) * steepness) ** 2)
    return recipe.members()


def _has_conditions(recipe: Recipe) -> bool:
    return bool(recipe.columns(PLAIN) or recipe.categories)


def _any_table(recipe: Recipe, amplitude: Floats, p: str = "") -> tuple[dict[str, Floats], Floats]:
    """Each column's own effect, plus a smooth function of them all.

    Returns the scales and gaps of the columns besides the formula.
    """
    about, plain = recipe.about, recipe.columns(PLAIN)
    has_formula = bool(recipe.encoder.reader.formula)
    inputs = max(plain + recipe.categories + 3 * has_formula, 1)
    # A column that matters does so on its own and with others, so one draw serves both parts.
    relevance = about(1, k(p + "rel", 2), plain + recipe.categories)
    of_numbers, of_categories = relevance[:, :plain], relevance[:, plain:]
    roughness = about(k(p + "rough", 2.5), k(p + "roughf", 1.6)) / np.sqrt(inputs)
    own = amplitude * about(k(p + "add", 0.5), k(p + "addf", 3)) / inputs
    for name, share in (
        ("linear", k(p + "d1", 1)),
        ("quadratic", k(p + "d2", 1)),
        ("cubic", k(p + "d3", 0.3)),
    ):
        recipe.trend(name, share * own * of_numbers**2)
    recipe.category_effects(k(p + "eff", 1) * own * of_categories**2)
    recipe.trend("symbol", k(p + "syml", 1) * own)
    scales = {
        PLAIN: roughness * of_numbers,
        SYMBOL: roughness * about(k(p + "sym", 0.5), 2, recipe.columns(SYMBOL)),
    }
    gaps = (k(p + "gap", 0.4) * roughness * of_categories) ** 2
    chemistry = {AMOUNT: about(2, 2)} if has_formula else {}
    if has_formula and not recipe.encoder.has_host:
        chemistry[DESCRIPTOR] = about(0.5, 2, recipe.columns(DESCRIPTOR))
        for name in ("amount", "descriptor"):
            recipe.trend(name, amplitude * about(0.3, 4))
        recipe.system_effect(amplitude * about(0.1, 4))
    recipe.term(amplitude, scales | chemistry, gaps)
    return scales, gaps
