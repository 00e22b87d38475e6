"""The CPU time of each feature, in Python and through the command, on small and large inputs."""

from __future__ import annotations

import contextlib
import logging
import shutil
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from measuring import cpu_seconds, machine, python_seconds, table
from workloads import fine_space, library, perovskites

import matscout
from matscout import files
from matscout.discovery.replay import replay as replay_pool
from matscout.files.spaces import read_space
from matscout.mapping.replay import replay as replay_map
from matscout.studies.executor import Executor
from matscout.studies.screening import screen_space
from matscout.studies.study import run_study
from matscout.views.report import write_report

# A label, the work in Python, and the command that does the same.
Feature = tuple[str, Callable[[], object], str]

# Rows and results of the small and of the large input.
SIZES = {
    "Map": ((342, 20), (100_000, 100)),
    "Curves": ((342, 20), (2_000, 100)),
    "Discovery": ((1_000, 30), (60_000, 200)),
}
CHANNELS = 1000


def _open():
    return matscout.open("lab.scout")


def _on_a_campaign(key: object) -> Iterator[Feature]:
    yield (
        "Import results",
        lambda: files.import_results(_open(), "told.csv"),
        "tell lab.scout --file told.csv",
    )
    yield "Ask", lambda: _open().ask(), "ask lab.scout"
    yield "Ask for 20", lambda: _open().ask(20), "ask lab.scout -n 20"
    yield "Status", lambda: _open().status(), "status lab.scout"
    yield "Export CSV", lambda: files.export(_open(), "out.csv"), "export lab.scout -o out.csv"
    yield "Export xlsx", lambda: files.export(_open(), "out.xlsx"), "export lab.scout -o out.xlsx"
    yield "Report", lambda: write_report(_open(), "out.html"), "report lab.scout"
    yield "Tell", lambda: _open().tell(key, 1.5), f"tell lab.scout {key} 1.5"
    yield "Retract", lambda: _open().retract(key), f"retract lab.scout {key}"


def _write_areas(count: int) -> tuple[pd.DataFrame, pd.Series]:
    areas, truth = library(count)
    areas.rename(columns={"x": "x (mm)", "y": "y (mm)"}).to_csv("areas.csv", index_label="id")
    return areas, truth


def _replay_scan() -> object:
    scan = files.read_library("scan.csv", "areas.csv")
    return replay_map(scan.areas, scan.results, **scan.settings, budget=30)


_REPLAY = ("Replay", _replay_scan, "map replay scan.csv --areas areas.csv --budget 30")


def _map(count: int, told: int) -> Iterator[Feature]:
    _, truth = _write_areas(count)
    truth.to_csv("scan.csv", index_label="id")
    truth.sample(told, random_state=0).to_csv("told.csv", index_label="id")
    yield "Inspect the areas", lambda: files.inspect("areas.csv"), "inspect areas.csv"
    yield (
        "New",
        lambda: matscout.MapCampaign(matscout.read_areas("areas.csv"), "lab.scout"),
        "map new lab.scout areas.csv",
    )
    yield from _on_a_campaign(7)
    yield _REPLAY


def _curves(count: int, told: int) -> Iterator[Feature]:
    areas, truth = _write_areas(count)
    angles = np.linspace(20, 69.95, CHANNELS).round(2)
    peaks = 35 + 10 * (truth / truth.max()).to_numpy()[:, None]
    curves = pd.DataFrame(100 / (1 + (angles - peaks) ** 2), areas.index, angles).round(3)
    curves.to_csv("scan.csv", index_label="id")
    curves.sample(told, random_state=0).to_csv("told.csv", index_label="id")
    matscout.MapCampaign(areas, "lab.scout", channels=angles)
    yield from (f for f in _on_a_campaign(7) if f[0] in ("Import results", "Ask", "Report"))
    yield (
        "Export the curves",
        lambda: files.export(_open(), "out.csv", curves=True),
        "export lab.scout --curves -o out.csv",
    )
    yield _REPLAY


def _discovery(count: int, told: int) -> Iterator[Feature]:
    candidates, truth = perovskites(fine_space(0.02, 0.01), count)
    candidates.to_csv("candidates.csv", index=False)
    pool = candidates.assign(value=truth, outcome=np.where(truth.isna(), "failed", "made"))
    pool.to_csv("pool.csv", index=False)
    pool.sample(told, random_state=0).to_csv("told.csv", index=False)
    study = "seeds = 2\nlimit = 3\n[[pool]]\nresults = 'pool.csv'\n"
    Path("study.toml").write_text(study, encoding="utf-8")
    yield (
        "New",
        lambda: matscout.DiscoveryCampaign(files.read_candidates("candidates.csv"), "lab.scout"),
        "discover new lab.scout candidates.csv",
    )
    yield from _on_a_campaign(7)
    yield (
        "Replay, 3 rounds",
        lambda: replay_pool(*files.read_pool("pool.csv"), limit=3),
        "discover replay pool.csv --limit 3",
    )
    yield (
        "Study of 4 such replays",
        lambda: run_study("study.toml", executor=Executor(jobs=1)),
        "study study.toml --jobs 1",
    )
    yield (
        "Screen the preset space",
        lambda: screen_space(_open(), read_space("bi-pbtio3"), executor=Executor(jobs=1)),
        "screen lab.scout bi-pbtio3 --jobs 1",
    )


def _time(features: Iterator[Feature]) -> dict[str, tuple[float, float]]:
    """Each side has a folder of its own, which starts as the first feature's inputs."""
    seconds = {}
    with tempfile.TemporaryDirectory() as root:
        python, command = Path(root, "python"), Path(root, "command")
        python.mkdir()
        with contextlib.chdir(python):
            for label, work, line in features:
                if not command.exists():
                    shutil.copytree(python, command)
                typed = python_seconds("-m", "matscout", *line.split(), folder=command)
                seconds[label] = (cpu_seconds(work), typed)
    return seconds


def main(data: Path) -> str:
    logging.getLogger("matscout").setLevel(logging.ERROR)
    rows = []
    for (workflow, sizes), features in zip(SIZES.items(), (_map, _curves, _discovery), strict=True):
        small, large = (_time(features(*size)) for size in sizes)
        columns = ("Small, Python", "Small, command", "Large, Python", "Large, command")
        rows += [
            {"Workflow": workflow, "Feature": label}
            | {
                name: f"{s:.2f}"
                for name, s in zip(columns, small[label] + large[label], strict=True)
            }
            for label in small
        ]
    inputs = "; ".join(
        f"{name.lower()} {small:,} and {large:,} rows, with {few} and {many} results"
        for name, ((small, few), (large, many)) in SIZES.items()
    )
    return (
        f"{table(rows)}\n\nSmall and large: {inputs}. A curve has {CHANNELS:,} points. {machine()}."
    )
