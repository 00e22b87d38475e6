"""Resistance at a current that suits the area, since one library can span many decades."""

from __future__ import annotations

import math
from statistics import median

from matscout.stand.drivers.meters import Meter, Reading

MIN_AMPERES = 1e-8  # below this the source's own offset would be over 5% of the current
FIRST_AMPERES = 1e-5  # too little to harm a film about which nothing is known yet
WANTED_VOLTS = 0.1  # far above the meter's noise, and little heat
WEAK_VOLTS = 0.01  # thermal voltages of some microvolts begin to matter
_STEP_DOWN, _MAX_STEP_UP = 100, 10_000
_MAX_TRIES = 8


class Ohmmeter:
    def __init__(self, meter: Meter) -> None:
        self._meter, self._settings = meter, meter.settings
        self._limit = self._settings.max_current_mA / 1000
        self._wanted = min(WANTED_VOLTS, self._settings.max_voltage_V / 4)
        self._amperes = min(FIRST_AMPERES, self._limit)

    def measure(self, count: int, raw: list[Reading]) -> list[float]:
        """V/I in ohms, infinite where over range. Every reading is added to `raw` as it comes."""
        amperes, forward = self._in_range(count, raw)
        if not any(reading.in_range for reading in forward):
            return [math.inf] * count
        weak = median(abs(reading.volts) for reading in forward) < WEAK_VOLTS
        if self._settings.reverse_current == "never" or (
            self._settings.reverse_current == "auto" and not weak
        ):
            return [r.volts / r.amperes if r.in_range else math.inf for r in forward]
        backward = self._meter.read(-amperes, count)
        raw += backward
        # A thermal voltage keeps its sign when the current turns round, and so drops out.
        return [
            (one.volts - other.volts) / (one.amperes - other.amperes)
            if one.in_range and other.in_range
            else math.inf
            for one, other in zip(forward, backward, strict=True)
        ]

    def _in_range(self, count: int, raw: list[Reading]) -> tuple[float, list[Reading]]:
        """The last area's current usually suits. If not, single readings find another."""
        better, ceiling = self._amperes, self._limit
        for tries in range(_MAX_TRIES):
            amperes = better
            readings = self._meter.read(amperes, 1 if tries else count)
            raw += readings
            if not all(reading.in_range for reading in readings):
                if amperes <= MIN_AMPERES:
                    break
                ceiling, better = amperes / 2, max(amperes / _STEP_DOWN, MIN_AMPERES)
                continue
            volts = median(abs(reading.volts) for reading in readings)
            step = self._wanted / max(volts, self._wanted / _MAX_STEP_UP)
            better = min(max(float(f"{amperes * step:.0e}"), MIN_AMPERES), ceiling)
            if step < 10 or better < 2 * amperes:
                self._amperes = better if step < 1 / 3 else amperes
                break
        if len(readings) < count and readings[0].in_range:
            rest = self._meter.read(amperes, count - 1)
            raw += rest
            readings = readings + rest
        return amperes, readings
