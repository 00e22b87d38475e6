"""Simulated Uhl, LSTEP and TANGO controllers."""

from __future__ import annotations

import re
from typing import ClassVar

from matscout.stand.simulator.bench import Bench
from matscout.stand.simulator.controller import NUMBER, Controller


class _Text(Controller):
    ends = "\r"
    GREETINGS: ClassVar[dict[str, str]]
    POLLED: ClassVar[bool] = True

    def __init__(self, bench: Bench) -> None:
        super().__init__(bench)
        self._power_on()

    def _power_on(self) -> None:
        self._error, self._joystick, self._announces, self._polled = 0, True, True, False
        self._per_mm = 1.0

    def answer(self, command: str) -> str:
        if self.bench.strikes("restart"):
            self._restart()
            self._power_on()
            return ""
        word, *arguments = command.lower().split() or [""]
        reply = self._ask(word, arguments) if word.startswith("?") else self._do(word, arguments)
        if isinstance(reply, int):
            self._error = reply
            if reply:
                self.errors.append(f"{command}: error {reply}")
            return f"ERR {reply}\r" if reply and self._announces else ""
        return f"{reply}\r"

    def _ask(self, word: str, arguments: list[str]) -> str | int:
        if word == "?pos" and "".join(arguments) in ("", "x", "y", "z"):
            axes = dict(zip("xyz", self._position * self._per_mm, strict=True))
            return " ".join(f"{axes[axis]:.4f}" for axis in "".join(arguments) or "xyz")
        if word == "?statusaxis" and self.POLLED:
            self._polled = self.moving and not self._polled
            return "MMM-.-" if self._polled else f"{self._ending()}-"
        fixed = {"?err": self._error, "?joy": int(self._joystick), "?det": 48, "?status": "OK..."}
        answer = (fixed | self.GREETINGS).get(word)
        return 4 if answer is None else str(answer)

    def _ending(self) -> str:
        return "@@@-." if self._finish() else "S@@-."

    def _do(self, word: str, arguments: list[str]) -> str | int:
        if word == "a":
            self._halt()
        elif word == "!autostatus" and self.POLLED and arguments in (["0"], ["1"]):
            self._announces = arguments == ["1"]
        elif word == "!dim" and len(arguments) == 3 and set(arguments) in ({"1"}, {"2"}):
            self._per_mm = 1000.0 if arguments[0] == "1" else 1.0
        elif word == "!joy" and len(arguments) == 1:
            was_on, self._joystick = self._joystick, arguments != ["0"]
            if was_on and not self._joystick and self._announces:
                return "@@@-."
        elif word in ("!moa", "!cal"):
            return 11 if self._joystick else self._move(word, arguments)
        else:
            return 4 if word.startswith("!") else 7
        return 0

    def _move(self, word: str, arguments: list[str]) -> str | int:
        if self.moving:
            return 2
        named = arguments[:1] in (["x"], ["y"], ["z"])
        axes, numbers = (arguments[0], arguments[1:]) if named else ("xyz", arguments)
        if word == "!cal":
            self._home(axes)
        elif not 1 <= len(numbers) <= len(axes):
            return 6
        elif not all(re.fullmatch(NUMBER, number) for number in numbers):
            return 5
        else:
            self._enqueue({a: float(n) / self._per_mm for a, n in zip(axes, numbers, strict=False)})
        return self._ending() if self._announces else 0


class Uhl(_Text):
    GREETINGS: ClassVar[dict[str, str]] = {}
    POLLED = False


class Lstep(_Text):
    GREETINGS: ClassVar[dict[str, str]] = {"?ver": "Vers:LS44.simulated"}


class Tango(_Text):
    GREETINGS: ClassVar[dict[str, str]] = {"?version": "TANGO-DT-S, Version 1.60, simulated"}
