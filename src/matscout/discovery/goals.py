"""What is wanted of each property. This is the only place that knows which way is better."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from matscout.errors import MatscoutError
from matscout.models.arrays import Floats, Mask

BOUNDARY = "boundary"
MAX_PROPERTIES = 8


@dataclass(frozen=True)
class Property:
    name: str = "value"
    unit: str = ""
    goal: str = "max"  # or "min", "target", "range"
    target: float | None = None
    low: float | None = None
    high: float | None = None

    @property
    def window(self) -> tuple[float, float]:
        return (
            -math.inf if self.low is None else self.low,
            math.inf if self.high is None else self.high,
        )

    @property
    def sought(self) -> tuple[float, float]:
        """The least and the greatest value that meets the goal in full."""
        if self.goal == "range":
            return self.window
        aim = {"max": math.inf, "min": -math.inf}.get(self.goal, self.target or 0.0)
        return aim, aim

    def merit(self, values: Floats) -> Floats:
        """Higher is better. Everything inside a range has merit 0."""
        if self.goal == "range":
            return -np.abs(values - np.clip(values, *self.window))
        if self.target is not None:
            closeness: Floats = -np.abs(values - self.target)
            return closeness
        return values if self.goal == "max" else -values

    def at_least(self, merit: Floats) -> tuple[Floats, Floats]:
        """The least and the greatest value with that merit or more."""
        if self.target is not None:
            return self.target + merit, self.target - merit
        endless = np.full_like(merit, np.inf)
        return (merit, endless) if self.goal == "max" else (-endless, -merit)

    def show(self, value: float) -> str:
        digits = f"{value:.0f}" if 1000 <= abs(value) < 1e6 else f"{value:.4g}"
        return f"{digits} {self.unit}".strip()

    def describe(self) -> str:
        if self.target is not None:
            return f"close to {self.show(self.target)}"
        if self.low is not None and self.high is not None:
            return f"from {self.low:g} to {self.show(self.high)}"
        if self.low is not None:
            return f"at least {self.show(self.low)}"
        if self.high is not None:
            return f"at most {self.show(self.high)}"
        return f"as {'high' if self.goal == 'max' else 'low'} as possible"


def read_goal(goal: Any, name: str, unit: str | Mapping[str, str]) -> tuple[list[Property], bool]:
    """The properties, and whether the aim is to learn where samples form."""
    if isinstance(goal, str) and "=" in goal:
        goal = [goal]
    if (
        isinstance(goal, list | tuple)
        and goal
        and all(isinstance(g, str) and "=" in g for g in goal)
    ):
        pairs = [text.rpartition("=")[::2] for text in goal]
        goal = {label.strip(): aim for label, aim in pairs}
        if len(goal) < len(pairs):
            raise MatscoutError("A property has two goals. Give one each; a range is LOW..HIGH.")
    elif isinstance(goal, list) and len(goal) == 1:
        goal = goal[0]
    boundary = isinstance(goal, str) and goal.strip().lower() == BOUNDARY
    aims = goal if isinstance(goal, Mapping) else {name: "max" if boundary else goal}
    if not 1 <= len(aims) <= MAX_PROPERTIES or not all(str(label).strip() for label in aims):
        raise MatscoutError(f"A campaign has from 1 to {MAX_PROPERTIES} properties, each named.")
    units = unit if isinstance(unit, Mapping) else {next(iter(aims)): unit}
    if stray := [label for label in units if label not in aims]:
        raise MatscoutError(f"There is a unit for {stray[0]}, but no goal. Check its spelling.")
    return [_property(str(n), str(units.get(n, "")), aim) for n, aim in aims.items()], boundary


def _property(name: str, unit: str, aim: Any) -> Property:
    given = aim
    if isinstance(aim, str):
        aim = aim.strip().lower()
        if aim in ("max", "min"):
            return Property(name, unit, aim)
        if ".." in aim:
            aim = [end.strip() or None for end in aim.split("..")]
    try:
        if not isinstance(aim, list | tuple):
            if math.isfinite(target := float(aim)):
                return Property(name, unit, "target", target)
        else:
            low, high = (
                None if end is None or math.isinf(float(end)) else float(end) for end in aim
            )
            ranged = Property(name, unit, "range", None, low, high)
            if ranged.window[0] < ranged.window[1] and (low, high) != (None, None):
                return ranged
    except (TypeError, ValueError):
        pass
    raise MatscoutError(
        f"The goal for {name} is max, min, a target value, a range such as 1.02..1.06 (low end "
        f"first), or {BOUNDARY} on its own: not {given!r}."
    )


def merits(properties: tuple[Property, ...], values: Floats) -> tuple[Floats, Mask]:
    """From samples x properties: merits of those to optimise, and who is inside every range."""
    each = np.column_stack([p.merit(v) for p, v in zip(properties, values.T, strict=True)])
    ranged = np.array([p.goal == "range" for p in properties])
    return each[:, ~ranged], np.asarray((each[:, ranged] == 0).all(axis=1))


def on_front(properties: tuple[Property, ...], values: Floats) -> Mask:
    """Samples inside every range that no other such sample beats on all other properties."""
    merit, front = merits(properties, values)
    front &= np.isfinite(merit).all(axis=1)
    for row in np.flatnonzero(front):
        if front[row]:
            front &= ~((merit <= merit[row]).all(axis=1) & (merit < merit[row]).any(axis=1))
    return front
