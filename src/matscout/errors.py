"""The one exception for a fault that the user can cure."""

from importlib.util import find_spec


class MatscoutError(ValueError):
    """Its message is one or two plain lines that name the cause and the cure."""


def require_extra(extra: str, *modules: str) -> None:
    """Refuse, with the install command, where an optional dependency is absent."""
    for module in modules:
        if find_spec(module) is None:
            raise MatscoutError(
                f"This needs the extra '{extra}' ({module} is not installed).\n"
                f'In the Matscout folder, run: python -m pip install ".[{extra}]"'
            )
