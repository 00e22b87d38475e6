"""Simulated stage controllers.

A move does not end by itself: it ends when the host has waited for it in the way that its dialect
provides. So a driver that does not wait is caught, however fast or slow the computer is.
"""

from __future__ import annotations

import re
from typing import ClassVar

import numpy as np

from matscout.models.arrays import Floats
from matscout.stand.simulator.bench import LOWEST_Z, Bench

_NUMBER = r"[+-]?\d+(?:\.\d*)?"


class _Controller:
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


class _Text(_Controller):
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
        elif not all(re.fullmatch(_NUMBER, number) for number in numbers):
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


def _words(line: str) -> tuple[list[str], dict[str, float]] | None:
    """A line's G and M codes, and its other words; None if it has anything else."""
    line = line.upper().replace(" ", "")
    if not re.fullmatch(rf"([A-Z]{_NUMBER})*", line):
        return None
    words = re.findall(rf"([A-Z])({_NUMBER})", line)
    codes = [f"{letter}{float(number):g}" for letter, number in words if letter in "GM"]
    return codes, {letter.lower(): float(number) for letter, number in words if letter not in "GM"}


class Grbl(_Controller):
    ends = "\r\n"
    instant = "?!~\x18"
    _BANNER = "\r\nGrbl 1.1h ['$' for help]\r\n"
    _CODES = frozenset({"G0", "G1", "G4", "G21", "G53", "G90", "G94"})

    def __init__(self, bench: Bench) -> None:
        super().__init__(bench)
        self._locked = self._deaf = self._held = False
        self._feed = 0.0

    def answer(self, command: str) -> str:
        if self.bench.strikes("restart"):
            self._restart()
            self._locked, self._deaf, self._held = True, False, False
            return self._BANNER
        if command == "\x18":
            lost = self.moving and not self._held
            self._halt()
            self._locked |= lost
            self._deaf, self._held, self._feed = False, False, 0.0
            locked = "[MSG:'$H'|'$X' to unlock]\r\n" * self._locked
            return "ALARM:3\r\n" * lost + self._BANNER + locked
        if self._deaf:
            return ""
        if command == "?":
            state = "Hold:0" if self._held else "Run" if self.moving else "Idle"
            place = ",".join(f"{value:.3f}" for value in self._position)
            return f"<{'Alarm' if self._locked else state}|MPos:{place}|FS:0,0>\r\n"
        if command in ("!", "~"):
            self._held = command == "!" and not self._locked
            return ""
        reply = self._system(command) if command.startswith("$") else self._gcode(command)
        if isinstance(reply, int):
            self.errors.append(f"{command}: error {reply}")
            return f"error:{reply}\r\n"
        return reply if self._deaf or self._held else f"{reply}ok\r\n"

    def _system(self, command: str) -> str | int:
        if self.moving or self._held:
            return 8
        if command in ("$H", "$X"):
            self._home("zxy" if command == "$H" else "")
            self._locked = False
            return ""
        replies = {
            "$$": "$10=1\r\n$13=0\r\n$20=0\r\n$21=1\r\n$22=1\r\n",
            "$I": "[VER:1.1h.20190825:simulated]\r\n[OPT:V,15,128]\r\n",
        }
        return replies.get(command, 3)

    def _gcode(self, command: str) -> str | int:
        if not (parsed := _words(command)):
            return 2
        codes, words = parsed
        if self._locked and command:
            return 9
        if not self._CODES.issuperset(codes):
            return 20
        self._feed = words.get("f", self._feed)
        if "G1" in codes and not self._feed:
            return 22
        if "G0" in codes or "G1" in codes:
            self._enqueue(words)
        if "G4" in codes and not self._held and not self._finish():
            self._locked = self._deaf = True
            return "ALARM:1\r\n[MSG:Reset to continue]\r\n"
        return ""


class Marlin(_Controller):
    ends = "\r\n"

    def answer(self, command: str) -> str:
        if self.bench.strikes("restart"):
            self._restart()
            return "start\necho:Marlin 2.1.2\n"
        return f"{self._carry_out(command)}ok\n" if command else ""

    def _carry_out(self, command: str) -> str:
        code, _, rest = command.partition(" ")
        if code == "M118":
            return f"{rest}\n"
        if code == "M115":
            return "FIRMWARE_NAME:Marlin 2.1.2 (simulated) SOURCE_CODE_URL:none\nCap:EEPROM:0\n"
        if code == "M114":
            # The commanded position, which the motors may not have reached yet.
            x, y, z = self._queue[-1] - self._origin if self._queue else self._position
            return f"X:{x:.2f} Y:{y:.2f} Z:{z:.2f} E:0.00 Count X:0 Y:0 Z:0\n"
        if code in ("M400", "G28"):
            busy = "echo:busy: processing\n" * self.moving
            if not self._finish():
                return f"{busy}echo:endstops hit:  X:{self._position[0]:.2f}\n"
            if code == "G28":
                self._home("".join(rest.lower().split()) or "xyz")
            return busy
        if code in ("G0", "G1") and (parsed := _words(rest)):
            # Software endstops clip a move and say nothing.
            lowest = dict(zip("xyz", self._lowest, strict=True))
            self._enqueue({a: max(v, lowest[a]) for a, v in parsed[1].items() if a in lowest})
        elif code not in ("G21", "G90", "M18"):
            self.errors.append(f"{command}: unknown")
            return f'echo:Unknown command: "{command}"\n'
        return ""


STAGES: dict[str, type[_Text | Grbl | Marlin]] = {
    "uhl": Uhl,
    "lstep": Lstep,
    "tango": Tango,
    "grbl": Grbl,
    "marlin": Marlin,
}
