"""A figure that applies to a campaign, with its words. It is drawn only when wanted."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import plotly.graph_objects as go

from matscout.views.theme import MARGIN, RED


@dataclass(frozen=True)
class Panel:
    name: str
    title: str
    caption: str
    draw: Callable[[], go.Figure]
    wide: bool = False
    simulated: bool = False

    def figure(self) -> go.Figure:
        return label_simulated(self.draw()) if self.simulated else self.draw()


def label_simulated(figure: go.Figure, below: int = 38) -> go.Figure:
    """In the figure's own corner, so that the label follows it into a talk or a paper."""
    corner = {"xref": "paper", "yref": "paper", "x": 0, "y": 0, "xanchor": "left", "yanchor": "top"}
    outwards = {"xshift": -(figure.layout.margin.l or MARGIN["l"]), "yshift": -below}
    font = {"size": 11, "color": RED}
    return figure.add_annotation(text="Simulated data", font=font, **corner, **outwards)
