"""GRBL 1.1 and Marlin, in millimetres and machine coordinates."""

from __future__ import annotations

import random
import re
import time
from collections.abc import Iterator
from contextlib import suppress

from matscout.errors import MatscoutError
from matscout.stand.drivers.instrument import expect
from matscout.stand.drivers.links import Glitch, Silence
from matscout.stand.drivers.stage import NUMBER, Position, Stage

_GRBL_ERRORS = {5: "homing is off, $22=0", 8: "not idle", 9: "locked", 20: "unsupported code"}
_GRBL_POLL_SECONDS = 0.2  # its manual allows five reports a second


def parse_grbl_status(reply: str) -> tuple[str, Position]:
    found = expect(rf"<(\w+)(?::\d)?\|MPos:({NUMBER}),({NUMBER}),({NUMBER})(?:[,|][^<>]*)?>", reply)
    return found[1], (float(found[2]), float(found[3]), float(found[4]))


def parse_marlin_position(reply: str) -> Position:
    # The count of steps that follows proves that z was not cut short.
    found = expect(rf"X: ?({NUMBER}) Y: ?({NUMBER}) Z: ?({NUMBER}) (?:.* )?Count .*", reply)
    return float(found[1]), float(found[2]), float(found[3])


class _GcodeStage(Stage):
    BAUD = 115200
    END = "\n"

    def _is_reply(self, line: str) -> bool:
        """Deal with what the controller says of its own accord, which may come at any time."""
        raise NotImplementedError

    def _replies(self, timeout: float | None = None) -> Iterator[str]:
        return filter(self._is_reply, super()._replies(timeout))

    def _command(self, line: str, timeout: float | None = None) -> list[str]:
        """Send a line, and return what comes before its "ok"."""
        self._link.write(line)
        return list(iter(self._replies(timeout).__next__, "ok"))

    def _restarted(self) -> Glitch:
        self.lost = "its controller restarted"
        return Glitch(self.lost)

    def _words(self, target: Position, sideways: bool) -> str:
        x, y, z = target
        if sideways:
            return f"G1 X{x:.3f} Y{y:.3f} F{60 * self.settings.speed_mm_s:.1f}"
        return f"G1 Z{z:.3f} F{60 * self.settings.z_speed_mm_s:.1f}"


class Grbl(_GcodeStage):
    _reset_asked = False
    _deaf = False  # while homing and after a limit alarm, it hears nothing but a reset

    def _is_reply(self, line: str) -> bool:
        if line.startswith("Grbl "):
            if not self._reset_asked:
                raise self._restarted()
            return True
        if alarm := re.fullmatch(r"ALARM:(\d{1,2})", line, re.ASCII):
            self.lost = self.lost or f"alarm {alarm[1]}"
            if self._reset_asked:
                return False
            self._deaf = True
            if alarm[1] in ("1", "2"):
                raise self._limit_switch()
            raise MatscoutError(f"{self.name} raised alarm {alarm[1]}. See GRBL's manual.")
        if error := re.fullmatch(r"error:(\d{1,2})", line, re.ASCII):
            raise Glitch(f"error {error[1]}: {_GRBL_ERRORS.get(int(error[1]), 'see its manual')}")
        return not line.startswith("[MSG:")

    def _synchronise(self) -> None:
        # A reset empties every buffer, but loses the position unless the motors have stopped.
        if not self._deaf:
            self._hold()
        self._reset_asked = True
        self._port.send("\x18")
        next(line for line in self._replies() if line.startswith("Grbl "))
        with suppress(Silence):
            list(self._replies(self._timeout / 20))
        self._reset_asked = self._deaf = False

    def _hold(self) -> None:
        self._port.send("!")
        deadline = time.monotonic() + self.settings.move_timeout_s
        # Silence means an alarm from before this run. By then any motion has been held, too.
        with suppress(Silence):
            while time.monotonic() < deadline:
                self._port.send("?")
                report = next(line for line in self._replies() if line.startswith("<"))
                if re.match(r"<(Idle|Alarm|Hold:0|Door:[01]|Check|Sleep)\|", report):
                    return
                time.sleep(min(_GRBL_POLL_SECONDS, self._timeout / 10))

    def _identify(self) -> str:
        lines = self._command("$$")
        for name, wanted, cure in (("$13", "0", "$13=0"), ("$10", "[13]", "$10=1")):
            if not any(re.fullmatch(rf"\{name}={wanted}", line) for line in lines):
                raise Glitch(f"it must report machine positions in mm: set {cure}")
        return "GRBL " + expect(r"\[VER:(1\.[^\]]*)\].*", "".join(self._command("$I")))[1]

    def _position(self) -> Position:
        self._port.send("?")
        state, position = parse_grbl_status(next(self._replies()))
        if state == "Alarm":
            self.lost = self.lost or "it is locked until it is homed"
        elif state != "Idle":
            raise Glitch(f"it is in the state {state}")
        return position

    def _drive(self, target: Position, sideways: bool) -> None:
        self._command(f"G21 G90 G94 G53 {self._words(target, sideways)}")
        # A move's "ok" means that it is queued. That of a dwell comes when the motion has ended.
        self._command("G4 P0.01", self.settings.move_timeout_s)

    def _home(self, axes: str) -> None:
        # Its one cycle homes z, and then x and y.
        if axes == "z":
            self._deaf = True
            self._command("$H", self.settings.move_timeout_s)
            self._deaf = False

    def _unlock(self) -> None:
        self._command("$X")


class Marlin(_GcodeStage):
    _waiting = False  # for the end of a move, until which it answers nothing else

    def _is_reply(self, line: str) -> bool:
        if line == "start":
            raise self._restarted()
        if "endstops hit" in line:
            raise self._limit_switch()
        if line.startswith(("Error:", "echo:Unknown command")):
            raise Glitch(f"it says {line[:60]!r}")
        return not line.startswith(("echo:", "busy:", "//", "T:", "wait"))

    def _replies(self, timeout: float | None = None) -> Iterator[str]:
        # Some builds add their buffers' state to each "ok".
        return (re.sub(r"^ok( [NPB]\d+)+$", "ok", line) for line in super()._replies(timeout))

    def _synchronise(self) -> None:
        # Its quick stop loses the position, so a move under way is left to finish.
        echo = f"matscout{random.randrange(10**9)}"
        timeout = self.settings.move_timeout_s if self._waiting else None
        self._waiting = False
        self._link.write(f"M118 {echo}")
        next(line for line in self._replies(timeout) if line == echo)
        expect("ok", next(self._replies()))
        self._wait_for("M400")

    def _wait_for(self, line: str) -> None:
        self._waiting = True
        self._command(line, self.settings.move_timeout_s)
        self._waiting = False

    def _identify(self) -> str:
        reply = " ".join(self._command("M115"))
        return expect(r"FIRMWARE_NAME:(Marlin.*?)(?: SOURCE_CODE_URL.*)?", reply)[1]

    def _prepare(self) -> None:
        # Millimetres, absolute, and motors that stay powered, since an idle z could drop.
        for line in ("G21", "G90", "M18 S0"):
            self._command(line)

    def _position(self) -> Position:
        return parse_marlin_position("".join(self._command("M114")))

    def _drive(self, target: Position, sideways: bool) -> None:
        self._command(self._words(target, sideways))
        self._wait_for("M400")

    def _home(self, axes: str) -> None:
        self._wait_for(f"G28 {' '.join(axes.upper())}")
