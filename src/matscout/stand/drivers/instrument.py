"""What every driver shares: bounded retries, and getting back in step after a failure."""

from __future__ import annotations

import re
import time
from collections.abc import Callable, Iterator
from typing import TypeVar

from matscout.errors import MatscoutError
from matscout.stand.drivers.links import Glitch, Link, Silence

ATTEMPTS = 4

_Result = TypeVar("_Result")


def expect(pattern: str, reply: str) -> re.Match[str]:
    """Match a whole reply. Anything looser would let a damaged number through."""
    if found := re.fullmatch(pattern, reply, re.ASCII):
        return found
    raise Glitch(f"unreadable reply {reply[:60]!r}")


class Instrument:
    def __init__(self, name: str, link: Link, timeout: float) -> None:
        self.name, self._link, self._timeout = name, link, timeout
        self._in_step = False
        self._prepared = False

    def _synchronise(self) -> None:
        """End what is under way, and discard every reply to an earlier command."""
        raise NotImplementedError

    def _attempt(self, action: Callable[[], _Result]) -> _Result:
        """Do something that is safe to repeat."""
        for attempt in range(ATTEMPTS):
            try:
                if not self._in_step:
                    self._prepared = False
                    self._synchronise()
                # Whatever cuts the action short, Ctrl-C included, may leave a reply on its way.
                self._in_step = False
                result = action()
                self._in_step = True
                return result
            except Glitch as glitch:
                cause = glitch
                if not isinstance(glitch, Silence) and attempt < ATTEMPTS - 1:
                    # A port that has just vanished takes a moment to come back.
                    time.sleep(attempt * self._timeout / 20)
        raise MatscoutError(
            f"{self.name} failed {ATTEMPTS} times in a row ({cause}). "
            "Check its power, cable and settings."
        ) from cause

    def _replies(self, timeout: float | None = None) -> Iterator[str]:
        """Lines as they come, within one deadline, so that endless chatter also times out."""
        deadline = time.monotonic() + (timeout or self._timeout)
        while (left := deadline - time.monotonic()) > 0:
            if line := self._link.read(left):
                yield line
        raise Silence

    def _query(self, *lines: str, timeout: float | None = None) -> str:
        self._link.write(*lines)
        return next(self._replies(timeout))

    def close(self) -> None:
        self._in_step = False
        self._link.close()
