"""What `ask` and `tell` cost over HTTP, beyond the same calls in Python."""

from __future__ import annotations

import json
import math
import shutil
import subprocess
import sys
import time
from http.client import HTTPConnection
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

from measuring import machine, table

import matscout
from matscout.discovery.simulate import simulate_discovery
from matscout.mapping.simulate import simulate_library

STEPS, WARM_UP = 40, 2


def _problems(folder: Path):
    for grid in ("wafer342", "rect:99x99:1"):
        areas, truth = simulate_library(grid=grid)
        campaign = matscout.MapCampaign(areas, folder / f"map{len(areas)}.scout")
        yield f"Map, {len(areas):,} areas", campaign, truth
    problem = simulate_discovery()
    campaign = matscout.DiscoveryCampaign(problem.candidates, folder / "discovery.scout")
    yield f"Discovery, {len(problem.candidates):,} candidates", campaign, problem.truth


def _request(address: str, method: str, path: str, body: dict | None = None):
    """A new connection each time, as the simplest clients make."""
    connection = HTTPConnection(address)
    connection.request(
        method, path, body and json.dumps(body), {"Content-Type": "application/json"}
    )
    reply = connection.getresponse()
    answer = json.load(reply)
    connection.close()
    if reply.status != 200:
        raise RuntimeError(answer)
    return answer


def _timed(work, *arguments, **options):
    start = time.perf_counter()
    result = work(*arguments, **options)
    return result, 1000 * (time.perf_counter() - start)


def _compare(address: str, campaign, truth) -> dict[str, list[tuple[float, float]]]:
    """Two copies of a campaign take the same steps in turn, one directly and one through HTTP."""
    twin = campaign.path.with_stem(f"{campaign.path.stem}-served")
    shutil.copy(campaign.path, twin)
    query, times = f"?campaign={twin.name}", {"ask": [], "tell": []}
    for _ in range(WARM_UP + STEPS):
        picks, direct = _timed(campaign.ask)
        [pick], served = _timed(_request, address, "GET", f"/api/ask{query}")
        if pick["key"] != picks.index[0]:
            raise RuntimeError("The two copies have parted, so their times do not compare.")
        times["ask"].append((direct, served))
        key, failed = pick["key"], math.isnan(truth[pick["key"]])
        value, outcome = (None, {"outcome": "failed"}) if failed else (truth[key], {})
        _, direct = _timed(campaign.tell, key, value, **outcome)
        body = {"key": key, "value": value, **outcome}
        _, served = _timed(_request, address, "POST", f"/api/tell{query}", body)
        times["tell"].append((direct, served))
    return {call: pairs[WARM_UP:] for call, pairs in times.items()}


def main(data: Path) -> str:
    rows = []
    with TemporaryDirectory() as folder:
        command = ["-m", "matscout", "serve", folder, "--port", "0", "--no-browser", "--json"]
        server = subprocess.Popen([sys.executable, *command], stdout=subprocess.PIPE)
        try:
            address = urlsplit(json.loads(server.stdout.readline())["url"]).netloc
            for label, campaign, truth in _problems(Path(folder)):
                for call, pairs in _compare(address, campaign, truth).items():
                    rows.append(
                        {
                            "Campaign": label,
                            "Call": f"`{call}`",
                            "Python (ms)": median(direct for direct, _ in pairs),
                            "HTTP (ms)": median(served for _, served in pairs),
                            "Added (ms)": median(served - direct for direct, served in pairs),
                        }
                    )
        finally:
            server.terminate()
            server.communicate()
    return f"{table(rows)}\n\nMeasured under {machine()}."
