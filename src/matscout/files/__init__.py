"""Users' files: instrument exports and spreadsheets in, sheets and exports out."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from matscout.files.options import MAX_BYTES

if TYPE_CHECKING:
    from matscout.files.areas import read_areas
    from matscout.files.curves import read_curves
    from matscout.files.exports import export, write_sheet
    from matscout.files.imports import import_results
    from matscout.files.inspection import inspect
    from matscout.files.ledger import retract
    from matscout.files.library import read_library
    from matscout.files.results import read_results
    from matscout.files.samples import read_candidates, read_pool
    from matscout.files.typed import tell_typed

__all__ = [
    "MAX_BYTES",
    "export",
    "import_results",
    "inspect",
    "read_areas",
    "read_candidates",
    "read_curves",
    "read_library",
    "read_pool",
    "read_results",
    "retract",
    "tell_typed",
    "write_sheet",
]

# Each loads on first use, so that a command pays only for the readers that it needs.
_HOMES = {
    "export": "exports",
    "import_results": "imports",
    "inspect": "inspection",
    "read_areas": "areas",
    "read_candidates": "samples",
    "read_curves": "curves",
    "read_library": "library",
    "read_pool": "samples",
    "read_results": "results",
    "retract": "ledger",
    "tell_typed": "typed",
    "write_sheet": "exports",
}


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
