"""From wafer coordinates to the stage's: a rotation, perhaps a mirror, and a shift."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from matscout.errors import MatscoutError

Point: TypeAlias = tuple[float, float]

MAX_MISFIT = 0.5  # mm between a reference and where the fit puts it
MIN_SPREAD = 2.0  # mm that references must lie from their centre, or from their line, to count


@dataclass(frozen=True)
class Alignment:
    """With points as complex numbers: stage = turn * (wafer, or its conjugate) + shift."""

    turn: complex
    shift: complex
    mirrored: bool
    misfit: float

    @classmethod
    def fit(cls, wafer: Sequence[Point], stage: Sequence[Point], mirrored: bool | None) -> Self:
        """The least-squares fit. It never stretches, so a slip in a number shows as a misfit."""
        on_wafer, on_stage = np.array(wafer, float), np.array(stage, float)
        along, across = np.linalg.svd(on_wafer - on_wafer.mean(axis=0), compute_uv=False)
        if along < MIN_SPREAD:
            raise MatscoutError("the references lie too close together. Choose points far apart")
        if mirrored is None and across < MIN_SPREAD:
            raise MatscoutError(
                "references on one line cannot show a mirror. Add a third point, or set mirrored"
            )
        fits = [
            cls._fit(on_wafer @ [1, 1j], on_stage @ [1, 1j], choice)
            for choice in ((False, True) if mirrored is None else (mirrored,))
        ]
        best = min(fits, key=lambda fit: fit.misfit)
        if not best.misfit <= MAX_MISFIT:
            raise MatscoutError(
                f"the references disagree by {best.misfit:.3g} mm (at most {MAX_MISFIT}). "
                "Check their numbers, that all are in mm, and mirrored"
            )
        return best

    @classmethod
    def _fit(
        cls, wafer: NDArray[np.complex128], stage: NDArray[np.complex128], mirrored: bool
    ) -> Self:
        if mirrored:
            wafer = wafer.conj()
        turn = np.exp(1j * np.angle(np.vdot(wafer - wafer.mean(), stage - stage.mean())))
        shift = stage.mean() - turn * wafer.mean()
        misfit = np.abs(turn * wafer + shift - stage).max()
        return cls(complex(turn), complex(shift), mirrored, float(misfit))

    @property
    def degrees(self) -> float:
        return float(np.angle(self.turn, deg=True))

    def to_stage(self, points: ArrayLike) -> NDArray[np.float64]:
        """One (x, y), or rows of them."""
        wafer = np.asarray(points, float) @ [1, -1j if self.mirrored else 1j]
        stage = self.turn * wafer + self.shift
        return np.stack([stage.real, stage.imag], axis=-1)
