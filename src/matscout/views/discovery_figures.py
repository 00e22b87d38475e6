"""What to make next, how the search is going, and how far its models can be trusted."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from matscout.discovery.goals import Property
from matscout.views import marks
from matscout.views.discovery_view import DiscoveryView
from matscout.views.quantity import Quantity, span
from matscout.views.theme import (
    BLUE,
    FAINT,
    GREEN,
    INK,
    MUTED,
    ORANGE,
    RED,
    chance,
    dot,
    new_figure,
    shorten,
    text,
)

# The same marks in every figure. Shape alone tells them apart.
MADE, FAILED = dot(INK, 9), dot(RED, 11, "x")
CLOUD = {"color": "#9dbfd9", "size": 4}
PERCENT = {"tickformat": ".0%", "range": [-0.04, 1.04]}
_WINDOW = "rgba(0,158,115,0.12)"


def add_picks(figure: go.Figure, view: DiscoveryView, x: pd.Series[Any], y: pd.Series[Any]) -> None:
    """Those of the recommendations that `x` holds, numbered."""
    picks = view.picks[view.picks.index.isin(x.index)]
    if len(picks):
        figure.add_scatter(
            x=x.loc[picks.index],
            y=y.loc[picks.index],
            mode="markers+text",
            marker=dot(ORANGE, 17, edge=INK),
            text=[str(rank + 1) for rank in view.picks.index.get_indexer(picks.index)],
            textfont={"size": 10, "color": INK, "weight": "bold"},
            name="recommended",
            cliponaxis=False,
            **view.describe_predicted(picks),
        )


def add_tried(figure: go.Figure, view: DiscoveryView, x: pd.Series[Any], y: pd.Series[Any]) -> None:
    """Those of the samples that `x` holds, by their outcome."""
    samples = view.samples[view.samples.index.isin(x.index)]
    for outcome, name, marker in (
        ("made", "made", MADE),
        ("unknown", "measured only", dot(INK, 9, "diamond")),
        ("failed", "failed", FAILED),
    ):
        rows = samples[samples["outcome"] == outcome]
        if len(rows):
            points = {"x": x.loc[rows.index], "y": y.loc[rows.index], "mode": "markers"}
            figure.add_scatter(marker=marker, name=name, **points, **view.describe_tried(rows))


def _add_goal(figure: go.Figure, wanted: Property, axis: str, shown: tuple[float, float]) -> None:
    """A target as a line and a range as a stripe, on the x or the y axis."""
    other = "y" if axis == "x" else "x"
    whole = {f"{other}ref": f"{other} domain", f"{other}0": 0, f"{other}1": 1, "layer": "below"}
    if wanted.target is not None:
        line = {"color": GREEN, "width": 1.5, "dash": "dash"}
        ends = {f"{axis}0": wanted.target, f"{axis}1": wanted.target}
        figure.add_shape(type="line", line=line, **ends, **whole)
    elif wanted.goal == "range":
        low, high = span(shown, wanted.window)
        margin = 0.05 * (high - low)
        start, end = np.clip(wanted.window, low - margin, high + margin)
        ends = {f"{axis}0": start, f"{axis}1": end}
        figure.add_shape(type="rect", fillcolor=_WINDOW, line_width=0, **ends, **whole)


def recommendations(view: DiscoveryView) -> go.Figure:
    """A row each: the prediction with its interval, or the chance where that is all there is."""
    picks, settings = view.picks, view.campaign.settings
    valued = picks["value"].notna().any() and not settings.boundary
    figure = new_figure(view.quantity.title("Predicted") if valued else view.chance_name)
    rows = np.arange(len(picks))
    for row, pick in enumerate(picks.to_dict("records")):
        about = f"{view.chance_name.lower()}: {chance(pick['p_success'])}"
        heading = f"<b>{row + 1}.</b> {text(shorten(pick['label'], 70))}"
        for words, shift, colour in ((heading, 31, INK), (text(about), 15, MUTED)):
            place = {"xref": "paper", "x": 0.005, "xanchor": "left", "y": row, "yshift": shift}
            figure.add_annotation(text=words, font_color=colour, bgcolor="white", **place)
    figure.add_scatter(
        x=picks["value" if valued else "p_success"],
        y=rows,
        error_x=marks.error_bars(picks, "value", ORANGE) | {"thickness": 3} if valued else None,
        mode="markers",
        marker=dot(ORANGE, 12, edge=INK),
        name="predicted, with 95% interval",
        showlegend=bool(valued),
        **view.describe_predicted(picks),
    )
    reach = [max(len(picks), 3) - 0.7, -0.75]
    if valued:
        _add_goal(figure, settings.properties[0], "x", span(picks[["lower", "upper"]]))
        if (best := view.status.best_value) is not None:
            line = {"color": INK, "width": 1, "dash": "dot"}
            figure.add_scatter(x=[best] * 2, y=reach, mode="lines", line=line, name="best measured")
    return figure.update_layout(
        xaxis={} if valued else PERCENT, yaxis={"visible": False, "range": reach}, margin_l=20
    )


def _add_cloud(
    figure: go.Figure, view: DiscoveryView, x: pd.Series[Any], y: pd.Series[Any]
) -> None:
    rows = marks.thin(x, y)
    figure.add_scatter(
        x=x.iloc[rows],
        y=y.iloc[rows],
        mode="markers",
        marker=CLOUD | {"size": 4 if len(rows) > 300 else 7},
        name="untried, as predicted",
        **view.describe_predicted(view.untried.iloc[rows]),
    )


def chances(view: DiscoveryView) -> go.Figure:
    untried = view.untried
    figure = new_figure(view.chance_name, view.quantity.title("Predicted"))
    _add_cloud(figure, view, untried["p_success"], untried["value"])
    if (best := view.status.best_value) is not None:
        line = {"color": INK, "width": 1, "dash": "dot"}
        figure.add_scatter(x=[0, 1], y=[best] * 2, mode="lines", line=line, name="best measured")
    _add_goal(figure, view.campaign.settings.properties[0], "y", span(untried["value"]))
    add_picks(figure, view, view.picks["p_success"], view.picks["value"])
    return figure.update_layout(xaxis=PERCENT, showlegend=True)


def best(view: DiscoveryView) -> go.Figure:
    """The history stands at zero, and this campaign's experiments follow it."""
    samples = view.samples.reset_index(names="key")
    samples["value"] = samples["value"].where(samples["outcome"] != "failed")
    steps = (~samples["history"]).cumsum()
    rows = samples.set_index(steps)
    earlier, tried = rows[rows["history"]], rows[~rows["history"]]
    record = rows["best"].groupby(level=0).last()
    figure = marks.best_so_far(record, tried, view.quantity, "Experiments")
    if earlier["value"].notna().any():
        figure.add_scatter(
            x=np.zeros(len(earlier)),
            y=earlier["value"],
            mode="markers",
            marker=dot(FAINT, 7),
            name="history",
            **view.describe_tried(earlier.set_index("key")),
        )
    low, high = span(samples["value"])
    failed = tried[tried["outcome"] == "failed"]
    if len(failed):
        figure.add_scatter(
            x=failed.index,
            y=np.full(len(failed), low - 0.08 * (high - low)),
            mode="markers",
            marker=FAILED,
            name="failed (no value)",
            **view.describe_tried(failed.set_index("key")),
        )
    wanted = view.campaign.settings.properties[0]
    _add_goal(figure, wanted, "y", (low, high))
    if view.replay is not None and len(view.campaign.settings.properties) == 1:
        pool = view.replay.truth.iloc[:, 0].dropna().to_numpy(dtype=float)
        if wanted.goal != "range" and len(pool):
            marks.add_level(figure, pool[wanted.merit(pool).argmax()], len(tried), "best of all")
    return figure


def tested_values(view: DiscoveryView) -> pd.DataFrame:
    return view.held_out.dropna(subset=["value", "predicted"]).reset_index(names="key")


def tested_outcomes(view: DiscoveryView) -> pd.DataFrame:
    return view.held_out.dropna(subset=["made", "p_success"])


def parity(view: DiscoveryView) -> go.Figure:
    return marks.parity(tested_values(view), view.quantity)


def forming(view: DiscoveryView) -> go.Figure:
    """How often samples were given each chance, with the failures counted downwards."""
    tested, edges = tested_outcomes(view), np.linspace(0, 1, 11)
    figure = new_figure(f"{view.chance_name}, with the sample held out", "Samples")
    most = 1
    for made, name, colour, sign in ((1, "made", BLUE, 1), (0, "failed", RED, -1)):
        counts = np.histogram(tested["p_success"][tested["made"] == made], edges)[0]
        most = max(most, counts.max())
        figure.add_bar(
            x=edges[:-1] + 0.05,
            y=sign * counts,
            text=[str(count or "") for count in counts],
            textposition="outside",
            marker_color=colour,
            name=f"{name} ({counts.sum():,})",
            hoverinfo="skip",
        )
    figure.add_vline(0.5, line={"color": MUTED, "width": 1, "dash": "dot"})
    counted = {"showticklabels": False, "ticks": "", "showgrid": False, "zeroline": True}
    counted |= {"title_text": "← failed   Samples   made →", "zerolinecolor": FAINT}
    return figure.update_layout(
        barmode="overlay",
        bargap=0.08,
        xaxis=PERCENT,
        yaxis=counted | {"range": [-1.15 * most, 1.15 * most]},
    )


def front(view: DiscoveryView, first: int, second: int) -> go.Figure:
    """Two of the properties against each other."""
    properties = view.campaign.settings.properties
    pair = properties[first], properties[second]
    columns = ["value" if wanted is properties[0] else wanted.name for wanted in pair]
    quantities = [Quantity(wanted.name, wanted.unit) for wanted in pair]
    figure = new_figure(*(quantity.title() for quantity in quantities))
    x, y = (view.campaign.predict(wanted.name)["value"].loc[view.untried.index] for wanted in pair)
    _add_cloud(figure, view, x, y)
    found = view.samples[view.samples["outcome"] != "failed"].dropna(subset=columns)
    leading = found[found.index.isin(view.campaign.front().index)].sort_values(columns[0])
    traded = len(properties) == 2 and all(wanted.goal in ("max", "min") for wanted in pair)
    name = "meets every range" if all(p.goal == "range" for p in properties) else "front"
    for rows, style in (
        (found.drop(leading.index), {"name": "measured", "marker": MADE}),
        (leading, {"name": name, "marker": dot(GREEN, 15, "star", INK), "line_color": GREEN}),
    ):
        cards = (
            [
                row["label"],
                *(f"{q.name} {q.amount(row[c])}" for q, c in zip(quantities, columns, strict=True)),
            ]
            for row in rows.to_dict("records")
        )
        mode = "lines+markers" if rows is leading and traded else "markers"
        figure.add_scatter(
            x=rows[columns[0]],
            y=rows[columns[1]],
            mode=mode,
            **style,
            **marks.hover(rows.index, cards),
        )
    add_picks(figure, view, x, y)
    _add_goal(figure, pair[0], "x", span(x, found[columns[0]]))
    _add_goal(figure, pair[1], "y", span(y, found[columns[1]]))
    return figure.update_layout(showlegend=True)
