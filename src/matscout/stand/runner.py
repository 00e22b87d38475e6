"""Carry out the measuring loop on a probe."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress

from matscout.errors import MatscoutError
from matscout.mapping.campaign import MapCampaign
from matscout.mapping.status import MapStatus
from matscout.stand.control import Stopped, control_of
from matscout.stand.loop import Loop, Move, RunResult, Touch
from matscout.stand.probe import ManagedProbe, Probe, Touchdown
from matscout.stand.safety import parked_afterwards, termination_as_interrupt, uninterrupted


def run(
    campaign: MapCampaign,
    probe: Probe,
    *,
    audit: bool = False,
    check_wafer: bool = True,
    on_step: Callable[[MapStatus], object] | None = None,
) -> RunResult:
    """Measure areas until the campaign is done. Each touchdown is saved as soon as it is taken.

    A campaign with results resumes, once two of its areas read as before (`check_wafer`).
    `audit` carries on to a full scan. `on_step` is called after each area. If the probe has a
    `park()`, that is called first and last, however the run ends.
    """
    loop = Loop(campaign, audit, check_wafer, on_step)
    if not isinstance(probe, Probe):
        raise MatscoutError("A probe needs the methods move_to(x, y) and touch(readings).")
    park = getattr(probe, "park", lambda: None)
    # The lock comes first: a run that is refused must not move the stand under the other one.
    with control_of(campaign) as control, termination_as_interrupt():
        stand = probe.start(campaign) if isinstance(probe, ManagedProbe) else {}
        park()
        with parked_afterwards(park), suppress(Stopped):
            for step in loop.steps(stand):
                if isinstance(step, Move):
                    probe.move_to(step.x, step.y)
                elif isinstance(step, Touch):
                    _touch(probe, step)
                else:
                    control.checkpoint()
    return loop.result()


def _touch(probe: Probe, step: Touch) -> None:
    touchdown = None
    try:
        if (values := probe.touch(step.readings)) is None:
            raise MatscoutError(
                "The probe's touch() returned nothing. It must return the readings."
            )
        touchdown = Touchdown(values)
    finally:
        # What was read is kept even if the lift that follows it fails or is interrupted.
        with uninterrupted():
            if taken := (probe.last if isinstance(probe, ManagedProbe) else touchdown):
                step.save(taken)
