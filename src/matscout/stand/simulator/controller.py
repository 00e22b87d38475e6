"""What all simulated stage controllers share.

A move does not end by itself: it ends when the host has waited for it in the way that its dialect
provides. So a driver that does not wait is caught, however fast or slow the computer is.
"""

from __future__ import annotations

from typing import ClassVar

import numpy as np

from matscout.models.arrays import Floats
from matscout.stand.simulator.bench import LOWEST_Z, Bench

NUMBER = r"[+-]?\d+(?:\.\d*)?"


class Controller:
    ends: ClassVar[str]  # characters that end a command
    instant: ClassVar[str] = ""  # characters that act by themselves

    def __init__(self, bench: Bench) -> None:
        self.bench = bench
        self.errors: list[str] = []  # every command that it has refused
        self._queue: list[Floats] = []
        self._origin = np.zeros(3)  # where its own zero lies
        self._lowest = np.array([-bench.span, -bench.span, LOWEST_Z])

    def answer(self, command: str) -> str:
        raise NotImplementedError

    @property
    def moving(self) -> bool:
        return bool(self._queue)

    @property
    def _position(self) -> Floats:
        position: Floats = self.bench.position - self._origin
        return position

    def _enqueue(self, axes: dict[str, float]) -> None:
        start = self._queue[-1] - self._origin if self._queue else self._position
        target = [axes.get(axis, now) for axis, now in zip("xyz", start, strict=True)]
        self._queue.append(target + self._origin)

    def _finish(self) -> bool:
        """Carry out the queue. False if a limit switch has ended it."""
        while self._queue:
            target = self._queue[0]
            if self.bench.strikes("limit"):
                self._halt()
                return False
            self.bench.move(np.clip(target, self._lowest, 0))
            self._queue.pop(0)
            if not np.allclose(self.bench.position, target):
                self._queue = []
                return False
        return True

    def _halt(self) -> None:
        if self._queue:
            self.bench.move(np.clip((self.bench.position + self._queue[0]) / 2, self._lowest, 0))
        self._queue = []

    def _home(self, axes: str) -> None:
        for axis in axes:
            index = "xyz".index(axis)
            self.bench.move(np.where(np.arange(3) == index, 0, self.bench.position))
            self._origin[index] = 0

    def _restart(self) -> None:
        self._halt()
        self._origin = self.bench.position.copy()
