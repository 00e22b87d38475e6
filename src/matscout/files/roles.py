"""What each column of a library's file is for."""

from __future__ import annotations

import re
from pathlib import Path

import numpy as np

from matscout.files.columns import Column, Table, listed
from matscout.files.composition import find_elements
from matscout.files.headings import plain
from matscout.files.numbers import is_number
from matscout.files.options import Options
from matscout.files.table import read_table
from matscout.files.units import conversion
from matscout.models.arrays import Mask

_BY_HEADING = (
    "x",
    "y",
    "id",
    "touchdown",
    "time",
    "note",
    "unit",
    "variance",
    "deviation",
    "ignore",
)
_RESISTANCE = re.compile(r"r ?(s|sh|sq|sheet)?|(sheet )?res(istance|istivity)?|rho|ρ|widerstand")
_CONDITION = re.compile(
    r"[iuv]|(source )?(current|voltage)|t|temp|temperature|humidity|rh|range|nplc"
    r"|(live |real )?time|lt|status|flag|order|lower|upper|.*\b(density|factor)"
)


def read_map_table(path: str | Path, options: Options, name: str = "") -> Table:
    """A column that is headed `name` is the result, whatever else that word may mean."""
    table = read_table(path, options)
    named = [c for c in table.columns if name and name in (c.text, c.heading.name) and not c.role]
    if named and not table.having("value"):
        for column in named:
            column.role, column.stated = "value", True
            column.unit = "" if column.text == name else column.unit
    assign_roles(table)
    return table


def assign_roles(table: Table) -> None:
    stated = {column.role for column in table.columns}
    for column in table.columns:
        if not column.role and column.heading.role in set(_BY_HEADING) - stated:
            column.role = column.heading.role
    find_elements(table)
    _settle_positions(table)
    _settle_id(table)
    if table.named("matscout_version") and table.named("retracted"):
        table.leave_out(~measured_rows(table), "no standing result")


def _settle_positions(table: Table) -> None:
    for role in ("x", "y"):
        columns = table.having(role)
        labelled = [column for column in columns if column.unit]
        for column in columns:
            if len(labelled) == 1 and not column.unit:
                column.role = ""  # a column or row number beside the real position
        if len({tuple(column.cells) for column in table.having(role)}) > 1:
            raise table.error(
                f"{listed(columns)} could each be the {role} position. Name one, as with "
                f"{table.options.flag('role')} {columns[0].number}={role}."
            )
    if not table.having("x"):
        for column in table.having("y"):
            column.role = ""


def _settle_id(table: Table) -> None:
    columns = table.having("id")
    if columns:
        best = max(columns, key=lambda c: (plain(c.text) in ("area", "key"), len(set(c.cells))))
        for column in columns:
            column.role = "id" if column is best and any(column.cells) else ""
        return
    # Whatever it is called, a first column of names or whole numbers tells the rows apart.
    first = table.columns[0]
    if (
        first.role
        or first.heading.role
        or first.unit
        or not all(first.cells)
        or is_number(first.text)
    ):
        return
    if _RESISTANCE.fullmatch(plain(first.text)) or len(table.columns) == 1:
        return
    whole = all(cell.removesuffix(".0").isdecimal() and len(cell) < 9 for cell in first.cells)
    numbers = {int(float(cell)) for cell in first.cells} if whole else set()
    counts = whole and max(numbers) - min(numbers) + 1 == len(numbers) > 1
    if counts or not first.text or (not table.having("x") and (whole or not first.is_numeric)):
        first.role = "id"


def measured_rows(table: Table, name: str = "") -> Mask:
    """An export says which of its values are predictions. They must never pass for results."""
    for column in table.named(f"{name} source") or table.named("source"):
        if "predicted" in column.cells or table.named("matscout_version"):
            return np.asarray(np.array(column.cells, str) == "measured")
    return np.ones(len(table.rows), bool)


def find_value(table: Table, name: str = "") -> list[Column]:
    """The column with the result, or several that hold repeated readings. Marks them."""
    if stated := table.having("value"):
        return stated
    free = [
        column
        for column in table.columns
        if not column.role and column.text and (column.is_numeric or not column.sample)
    ]
    free = [c for c in free if not c.heading.signal or not c.heading.element]
    groups: dict[str, list[Column]] = {}
    for column in free:
        groups.setdefault(_stem(column), []).append(column)
    results = {
        stem: columns
        for stem, columns in groups.items()
        if any(any(column.cells) for column in columns)
        and not _CONDITION.fullmatch(stem)
        and not columns[0].heading.signal
    }
    for found in (
        [stem for stem in groups if name and (stem == plain(name) or groups[stem][0].text == name)],
        [stem for stem in groups if re.fullmatch(r"values?|results?|readings?", stem)],
        [stem for stem in results if _is_resistance(stem, groups[stem][0])],
        list(results),
        [] if ohms_law(table) else list(groups),
    ):
        if len(found) > 1:
            raise table.error(
                f"the result could be {listed(groups[stem][0] for stem in found)}. "
                f"Name its column with {table.options.flag('value')}."
            )
        if found:
            return _chosen(table, groups[found[0]], [c[0] for c in results.values()])
    return []


def _chosen(table: Table, columns: list[Column], rivals: list[Column]) -> list[Column]:
    for column in columns:
        column.role = "value"
    if others := [column for column in rivals if not column.role]:
        flag = table.options.flag("value")
        table.note(f"The result is {listed(columns)}, not {listed(others)} ({flag}).")
    return columns


def ohms_law(table: Table) -> tuple[Column, Column] | None:
    """Voltage and current, where the file has both."""
    found = [
        next((c for c in table.columns if not c.role and plain(c.heading.name) in names), None)
        for names in (("v", "u", "voltage"), ("i", "current"))
    ]
    return (found[0], found[1]) if found[0] and found[1] else None


def _stem(column: Column) -> str:
    """R1, R2 and R3 are repeats of R. From 30 up a number is rather a condition, as in R300."""
    return re.sub(r"(?<=[^\d ]) ?#? ?[12]?\d$", "", plain(column.heading.name))


def _is_resistance(stem: str, column: Column) -> bool:
    ohms = any(conversion(column.unit, unit) for unit in ("Ω", "Ω/sq", "Ω m"))
    return ohms or (bool(_RESISTANCE.fullmatch(stem)) and not conversion(column.unit, "mm"))
