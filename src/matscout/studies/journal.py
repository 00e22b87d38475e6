"""The finished runs of a study, a line of JSON each, from which an interrupted study resumes."""

from __future__ import annotations

import json
from contextlib import suppress
from pathlib import Path

from matscout.errors import MatscoutError
from matscout.studies.runs import Row


class Journal:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.rows: dict[str, Row] = {}
        self._append("")  # a folder that cannot be written to is found before the work, not after
        for line in path.read_bytes().splitlines():
            # A line that was cut short is a run to do again.
            with suppress(ValueError, TypeError):
                key, row = json.loads(line)
                self.rows[key] = dict(row)

    def add(self, key: str, row: Row) -> None:
        # The line break comes first, to part this line from one that was cut short.
        self._append("\n" + json.dumps([key, row]))
        self.rows[key] = row

    def _append(self, text: str) -> None:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self.path.open("a", encoding="utf-8") as file:
                file.write(text)
        except OSError as error:
            raise MatscoutError(
                f"{self.path} cannot be written ({error.strerror}). Make room there, or choose "
                "another folder with --output."
            ) from error
