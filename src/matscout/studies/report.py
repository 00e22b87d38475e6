"""A study as one HTML page."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import cycle
from pathlib import Path

import pandas as pd
import plotly.graph_objects as go

from matscout.studies.plan import Plan
from matscout.studies.summary import for_people
from matscout.views.page import Block, Chart, Fact, Table, Text, write_page
from matscout.views.theme import (
    CATEGORIES,
    METHOD_COLOURS,
    MUTED,
    dot,
    new_figure,
    shorten,
    text,
)

_MOST_REFUSALS = 20
_LIBRARY_METHOD = (
    "Each run replays a finished scan: the campaign sees only the areas that it asks for, and "
    "stops by its own rule. True R² compares its map with the whole scan. A claim is false where "
    "the campaign said that it had met its target R² and the true R² is lower. The paper's method "
    "has no target, and so claims nothing."
)
_POOL_METHOD = (
    "Each run replays a pool of finished experiments: the campaign sees only those that it asks "
    "for, until it makes one of the best or reaches the limit. A run that reaches the limit counts "
    "as that many experiments, so where some found nothing, the true mean is higher and no gain "
    "is given. With the same seed, every method starts from the same samples."
)


def write_study_report(
    path: Path,
    plan: Plan,
    runs: pd.DataFrame,
    summary: pd.DataFrame,
    by_case: pd.DataFrame,
    refused: list[str],
) -> None:
    libraries = plan.kind == "library"
    blocks: list[Block] = [
        Fact("Libraries" if libraries else "Pools", f"{len(plan.cases):,}"),
        Fact("Methods", str(len(summary))),
        Fact("Seeds", f"{runs['seed'].nunique():,}"),
        Fact("Runs", f"{len(runs):,}", f"and {len(refused):,} refused" if refused else ""),
    ]
    if refused:
        lead = "These runs are in no figure, so the methods are not compared on the same cases."
        blocks.append(Text("Refused runs", "\n\n".join([lead, *refused[:_MOST_REFUSALS]])))
    blocks += [
        Table("By method", for_people(summary), "Targets, claims and finds are counted in runs."),
        *(_library_charts(runs) if libraries else _pool_charts(runs)),
        Table(f"By {plan.kind}", for_people(by_case)),
        Text("Method", _LIBRARY_METHOD if libraries else _POOL_METHOD),
    ]
    banner = f"Simulated data: {', '.join(plan.simulated)}" if plan.simulated else ""
    write_page(path, plan.name, blocks, subtitle="A study of replays", banner=banner)


def _library_charts(runs: pd.DataFrame) -> Iterator[Chart]:
    figure = new_figure("Areas measured", "True R²")
    for name, colour, symbol, group in _methods(runs):
        figure.add_scatter(
            x=group["measured"],
            y=group["r2"],
            name=name,
            mode="markers",
            marker=dot(colour, symbol=symbol),
            text=group["library"].map(text),
            hovertemplate="%{text}<br>%{x} areas, R² %{y:.3f}",
        )
    for target in runs["target_r2"].dropna().unique():
        figure.add_hline(target, line={"color": MUTED, "dash": "dash", "width": 1})
    figure.update_xaxes(rangemode="tozero")
    caption = "A point a run; the top left is best. A dashed line is a target."
    yield Chart("Accuracy for the effort", figure, caption)
    yield Chart("Areas measured", _by_case(runs, "library", "measured", "Areas"), "A point a run.")


def _pool_charts(runs: pd.DataFrame) -> Iterator[Chart]:
    figure = new_figure("Experiments", "Runs that have found a top result")
    for name, colour, _, group in _methods(runs):
        counts = group.loc[group["found"], "experiments"].value_counts().sort_index()
        shares = [0, *(counts.cumsum() / len(group))]
        figure.add_scatter(
            x=[0, *counts.index, runs["experiments"].max()],
            y=[*shares, shares[-1]],
            name=name,
            mode="lines",
            line={"color": colour, "shape": "hv"},
        )
    figure.update_yaxes(range=[0, 1.02], tickformat=".0%")
    yield Chart("How soon a top result turns up", figure, "Over all pools and seeds.")
    spread = _by_case(runs, "pool", "experiments", "Experiments")
    yield Chart("Experiments made", spread, "A point a run, which may have ended at the limit.")


def _by_case(runs: pd.DataFrame, kind: str, column: str, title: str) -> go.Figure:
    figure, cases = new_figure(title), list(runs[kind].unique())
    places = {case: place for place, case in enumerate(cases)}
    count = runs["method"].nunique()
    for number, (name, colour, symbol, group) in enumerate(_methods(runs)):
        figure.add_scatter(
            x=group[column],
            y=group[kind].map(places) + 0.5 * ((number + 0.5) / count - 0.5),
            name=name,
            mode="markers",
            marker=dot(colour, symbol=symbol) | {"opacity": 0.8},
            hovertemplate="%{x}",
        )
    labels = [text(shorten(case, 30)) for case in cases]
    figure.update_yaxes(
        tickvals=list(places.values()), ticktext=labels, range=[len(cases) - 0.5, -0.5]
    )
    figure.update_xaxes(rangemode="tozero")
    return figure.update_layout(height=max(figure.layout.height, 100 + 24 * len(cases)))


def _methods(runs: pd.DataFrame) -> Iterator[tuple[str, str, str, pd.DataFrame]]:
    """Each method's label, colour, symbol and runs. Variants take the colours that are left."""
    taken = {METHOD_COLOURS.get(name) for name in runs["method"]}
    spare = cycle(colour for colour in CATEGORIES if colour not in taken)
    symbols = cycle(("circle", "diamond", "square", "triangle-up", "cross"))
    for name, group in runs.groupby("method", sort=False):
        yield text(name), METHOD_COLOURS.get(str(name)) or next(spare), next(symbols), group
