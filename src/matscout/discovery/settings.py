"""What a user chooses for a discovery campaign, and the checks on it."""

from __future__ import annotations

from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Any

from matscout.discovery.goals import Property
from matscout.errors import MatscoutError

MAX_CANDIDATES = 1_000_000
MAX_FEATURES = 200
MAX_SAMPLES = 5_000
MAX_PICKS = 500  # in one `ask`

# Columns that the campaign's own tables put beside the properties.
_TAKEN = {
    *("value", "lower", "upper", "p_success", "score", "nearest", "new_elements", "reason"),
    *("label", "outcome", "purity", "history", "candidate", "order", "best", "note"),
    *("system", "x", "y", "key", "measured"),
}
_CHOICES = {"method": ("auto", "paper"), "ranking": ("improvement", "exploitation")}


@dataclass(frozen=True)
class DiscoverySettings:
    properties: tuple[Property, ...]
    features: list[str]
    boundary: bool = False
    method: str = "auto"
    seed: int = 0
    budget: int | None = None
    purity_threshold: float = 95.0
    host: str | None = None
    constants: dict[str, Any] | None = None
    ranking: str = "improvement"
    screen: bool = True
    metadata: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def from_stored(cls, stored: dict[str, Any]) -> DiscoverySettings:
        properties = tuple(Property(**fields) for fields in stored["properties"])
        return cls(**{**stored, "properties": properties})

    @property
    def name(self) -> str:
        return self.properties[0].name

    @property
    def unit(self) -> str:
        return self.properties[0].unit

    def describe(self) -> str:
        if self.boundary:
            return "learn where samples form"
        return "; ".join(f"{wanted.name} {wanted.describe()}" for wanted in self.properties)

    def position(self, name: str | None) -> int:
        """Of the property with that name; the first without one."""
        names = [wanted.name for wanted in self.properties]
        if name is not None and name not in names:
            raise MatscoutError(f"There is no property {name} here. Use {' or '.join(names)}.")
        return 0 if name is None else names.index(name)

    def columns(self, position: int) -> tuple[str, str, str]:
        """What a property's prediction and its interval are called in a table."""
        name = self.properties[position].name
        return (name, f"{name}_lower", f"{name}_upper") if position else ("value", "lower", "upper")

    def __post_init__(self) -> None:
        for option, choices in _CHOICES.items():
            if (given := getattr(self, option)) not in choices:
                raise MatscoutError(f"{option} is {' or '.join(choices)}, not {given!r}.")
        if not isinstance(self.seed, Integral) or self.seed < 0:
            raise MatscoutError(f"seed is a whole number from 0 up, not {self.seed}.")
        if self.budget is not None and (not isinstance(self.budget, Integral) or self.budget < 1):
            raise MatscoutError(f"budget is a whole number from 1 up, not {self.budget}.")
        if not isinstance(self.purity_threshold, Real) or not 1 < self.purity_threshold <= 100:
            raise MatscoutError(
                f"purity_threshold is in percent, such as 95: not {self.purity_threshold}."
            )
        if taken := [wanted.name for wanted in self.properties[1:] if wanted.name in _TAKEN]:
            raise MatscoutError(f"Results have their own column {taken[0]}. Rename that property.")
        simple = len(self.properties) == 1 and self.properties[0].goal != "range"
        if self.method == "paper" and (self.boundary or not simple):
            raise MatscoutError(
                "The paper's method takes one property, with max, min or a target. Use method auto."
            )
        if self.method != "paper" and (self.ranking != "improvement" or not self.screen):
            raise MatscoutError("ranking and screen are options of method paper. Leave them out.")
