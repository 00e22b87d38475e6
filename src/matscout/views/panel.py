"""A figure that applies to a campaign, with its words. It is drawn only when wanted."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import plotly.graph_objects as go

from matscout.views.theme import RED


@dataclass(frozen=True)
class Panel:
    name: str
    title: str
    caption: str
    draw: Callable[[], go.Figure]
    wide: bool = False
    simulated: bool = False

    def figure(self) -> go.Figure:
        figure = self.draw()
        if self.simulated:
            # In the figure itself, so that the label follows it into a talk or a paper.
            figure.add_annotation(
                text="Simulated data",
                font={"size": 11, "color": RED},
                xref="paper",
                yref="paper",
                x=1,
                y=0,
                xanchor="right",
                yanchor="top",
                yshift=-38,
            )
        return figure
