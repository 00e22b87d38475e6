"""What the command costs before it does anything, beside importing what it cannot do without."""

from __future__ import annotations

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from measuring import machine, python_seconds, table
from workloads import library, tell

import matscout

REPEATS = 7
NUMERICAL = ("numpy", "pandas", "scipy", "sklearn", "plotly", "pymatgen")
FLOOR = 'python -c "import pandas, scipy.linalg"'
LINES = {
    FLOOR: ("-c", "import pandas, scipy.linalg"),
    "matscout --help": ("-m", "matscout", "--help"),
    "matscout ask lab.scout": ("-m", "matscout", "ask", "lab.scout"),
    "matscout status lab.scout": ("-m", "matscout", "status", "lab.scout"),
    "matscout tell lab.scout 7 0.35": ("-m", "matscout", "tell", "spare.scout", "7", "0.35"),
}


def _imported_by_help() -> list[str]:
    command = [sys.executable, "-X", "importtime", "-m", "matscout", "--help"]
    log = subprocess.run(command, capture_output=True, check=True).stderr.decode()
    modules = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    return [name for name in NUMERICAL if name in modules]


def main(data: Path) -> str:
    areas, truth = library(342)
    with tempfile.TemporaryDirectory() as folder:
        for name in ("lab.scout", "spare.scout"):
            tell(matscout.MapCampaign(areas, Path(folder, name)), truth.sample(20, random_state=0))
        # In turns, so that a busy spell of the machine falls on all of them alike.
        rounds = [
            [python_seconds(*arguments, folder=Path(folder)) for arguments in LINES.values()]
            for _ in range(REPEATS)
        ]
    seconds = dict(zip(LINES, np.median(rounds, axis=0), strict=True))
    rows = [
        {
            "Command": f"`{line}`",
            "CPU s": f"{s:.2f}",
            "Times the first": f"{s / seconds[FLOOR]:.2f}",
        }
        for line, s in seconds.items()
    ]
    return (
        f"{table(rows)}\n\nNumerical libraries that `--help` imports: "
        f"{', '.join(_imported_by_help()) or 'none'}. Medians of {REPEATS}; {machine()}."
    )
