"""Up to four figures as one, for a first look in a notebook."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import plotly.graph_objects as go

from matscout.views.panel import Panel
from matscout.views.theme import INK, new_figure, text

WIDTH, ROW_HEIGHT = 1040, 480
_COLUMNS = ((0.0, 0.37), (0.56, 0.93))  # the gap holds a colour bar and the next axis' title
_ABOVE, _BELOW = 85, 65  # pixels in each row for its title and legend, and for its x axis


def overview(panels: Sequence[Panel]) -> go.Figure:
    if len(panels) == 1:
        return panels[0].figure()
    height = (len(panels) + 1) // 2 * ROW_HEIGHT
    traces: list[dict[str, Any]] = []
    layout: dict[str, Any] = {"annotations": [], "shapes": []}
    for place, panel in enumerate(panels):
        top = 1 - (place // 2 * ROW_HEIGHT + _ABOVE) / height
        box = _COLUMNS[place % 2], (top - (ROW_HEIGHT - _ABOVE - _BELOW) / height, top)
        suffix = str(place + 1) if place else ""
        figure = panel.figure().to_dict()
        traces += [_move_trace(trace, suffix) for trace in figure["data"]]
        _move_layout(figure["layout"], layout, suffix, *box)
        heading = {"text": f"<b>{text(panel.title)}</b>", "font": {"size": 15, "color": INK}}
        corner = {"xref": "paper", "yref": "paper", "x": box[0][0], "y": top, "yshift": 48}
        layout["annotations"].append(heading | corner | {"xanchor": "left", "yanchor": "bottom"})
    frame = {"width": WIDTH, "height": height, "margin": {"t": 0, "b": 0, "autoexpand": False}}
    return go.Figure(traces, layout | frame | {"template": new_figure().layout.template})


def _move_trace(trace: dict[str, Any], suffix: str) -> dict[str, Any]:
    for part in (trace, trace.get("marker", {})):
        if "coloraxis" in part:
            part["coloraxis"] += suffix
    if trace["type"] == "scatterternary":
        return trace | {"subplot": f"ternary{suffix}", "legend": f"legend{suffix}"}
    return trace | {"xaxis": f"x{suffix}", "yaxis": f"y{suffix}", "legend": f"legend{suffix}"}


def _move_layout(
    own: dict[str, Any],
    layout: dict[str, Any],
    suffix: str,
    across: tuple[float, float],
    down: tuple[float, float],
) -> None:
    """Copy one figure's axes, legend, colour bar and notes into its box of the whole."""
    layout[f"xaxis{suffix}"] = own["xaxis"] | {"domain": across, "anchor": f"y{suffix}"}
    layout[f"yaxis{suffix}"] = own["yaxis"] | {"domain": down, "anchor": f"x{suffix}"}
    if "scaleanchor" in own["yaxis"]:
        layout[f"yaxis{suffix}"]["scaleanchor"] += suffix
    if "ternary" in own:
        layout[f"ternary{suffix}"] = own["ternary"] | {"domain": {"x": across, "y": down}}
    above = {"orientation": "h", "x": across[0], "y": down[1] + 0.005, "yanchor": "bottom"}
    layout[f"legend{suffix}"] = own.get("legend", {}) | above | {"font": {"size": 11}}
    if "coloraxis" in own:
        beside = {"x": across[1], "y": down[0], "yanchor": "bottom", "len": down[1] - down[0]}
        bar = own["coloraxis"].get("colorbar", {}) | beside
        layout[f"coloraxis{suffix}"] = own["coloraxis"] | {"colorbar": bar}
    for kind in ("annotations", "shapes"):
        for item in own.get(kind, []):
            for axis in "xy":
                reference = item.get(f"{axis}ref", axis)
                relative = " domain" if reference == "paper" or "domain" in reference else ""
                item[f"{axis}ref"] = f"{axis}{suffix}{relative}"
            layout[kind].append(item)
