"""Simulated GRBL and Marlin controllers."""

from __future__ import annotations

import re

from matscout.stand.simulator.bench import Bench
from matscout.stand.simulator.controller import NUMBER, Controller


def _words(line: str) -> tuple[list[str], dict[str, float]] | None:
    """A line's G and M codes, and its other words; None if it has anything else."""
    line = line.upper().replace(" ", "")
    if not re.fullmatch(rf"([A-Z]{NUMBER})*", line):
        return None
    words = re.findall(rf"([A-Z])({NUMBER})", line)
    codes = [f"{letter}{float(number):g}" for letter, number in words if letter in "GM"]
    return codes, {letter.lower(): float(number) for letter, number in words if letter not in "GM"}


class Grbl(Controller):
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


class Marlin(Controller):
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
