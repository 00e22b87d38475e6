"""The fields in which a discovery campaign's goal is stated."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from nicegui import ui

from matscout.discovery.goals import BOUNDARY
from matscout.errors import MatscoutError
from matscout.web.widgets import box, button, choice, field, number_in, shown_for

_PURPOSES = {"best": "Find the best material", BOUNDARY: "Learn where it forms"}
_AIMS = {
    "max": "As high as possible",
    "min": "As low as possible",
    "target": "Close to a value",
    "range": "Within a range",
}


class _Property:
    def __init__(self, purpose: ui.select, on_change: Callable[[], Any]) -> None:
        with box("line wrap property") as self.row:
            self.name = field(ui.input("Property", placeholder="Such as Tc"))
            self.unit = field(ui.input("Unit")).classes("short")
            self._aim = choice("Wanted", _AIMS)
            self._target, self._low, self._high = (
                field(ui.input(label)).classes("short") for label in ("Value", "From", "To")
            )
        shown_for(self._aim, purpose, "best")
        shown_for(self._target, self._aim, "target")
        shown_for(self._low, self._aim, "range")
        shown_for(self._high, self._aim, "range")
        for element in (self.name, self.unit, self._target, self._low, self._high):
            element.on("blur", on_change, args=[])

    def aim(self) -> object:
        if self._aim.value == "range":
            return number_in(self._low), number_in(self._high)
        return number_in(self._target) if self._aim.value == "target" else self._aim.value


class Goals:
    def __init__(self, on_change: Callable[[], Any]) -> None:
        self._on_change = on_change
        with box("fields"):
            self._purpose = choice("Aim", _PURPOSES)
            self.budget = field(ui.input("Budget in experiments", placeholder="No limit"))
        self._properties = [_Property(self._purpose, on_change)]
        with box("stack") as further:
            self._further = box("stack")
            with box("line"):
                button("Add a property", self._add, icon="add", look="flat dense")
        shown_for(further, self._purpose, "best")

    def _add(self) -> None:
        with self._further:
            added = _Property(self._purpose, self._on_change)
        self._properties.append(added)

        def remove() -> None:
            self._properties.remove(added)
            added.row.delete()

        with added.row:
            button("", remove, icon="close", look="flat dense").props("aria-label=Remove")

    def options(self) -> dict[str, Any]:
        """As DiscoveryCampaign takes them. An empty name or unit is left to the history file."""
        first, boundary = self._properties[0], self._purpose.value == BOUNDARY
        if boundary or len(self._properties) == 1:
            labels = {"name": first.name.value.strip(), "unit": first.unit.value.strip()}
            given = {option: text for option, text in labels.items() if text}
            return {"goal": BOUNDARY if boundary else first.aim(), **given}
        named = {wanted.name.value.strip(): wanted for wanted in self._properties}
        if "" in named or len(named) < len(self._properties):
            raise MatscoutError("Give each property a name of its own.")
        return {
            "goal": {name: wanted.aim() for name, wanted in named.items()},
            "unit": {name: wanted.unit.value.strip() for name, wanted in named.items()},
        }
