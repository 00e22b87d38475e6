"""The command, the page's server and a run, each a process, write to one campaign at once."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from threading import Event

import pytest

import matscout

COMMANDS = """
from matscout.cli import app
for number in range(30):
    note = f"command {number}"
    app(["tell", "lab.scout", "1", "1.0", "--note", note], standalone_mode=False)
"""


class Probe:
    def __init__(self):
        self.taken = []

    def move_to(self, x, y):
        self.value = 1 + x / 50 + y / 100

    def touch(self, readings):
        self.taken.append([self.value + 1e-6 * len(self.taken)] * readings)
        return self.taken[-1]


@pytest.fixture
def campaign(new_campaign):
    return new_campaign()


@pytest.fixture
def page(campaign):
    pytest.importorskip("nicegui")
    httpx = pytest.importorskip("httpx")
    options = ["--host", "127.0.0.1", "--port", "0", "--no-browser", "--json"]
    serve = [sys.executable, "-m", "matscout", "serve", campaign.path, *options]
    with subprocess.Popen(serve, cwd=campaign.path.parent, stdout=subprocess.PIPE) as server:
        try:
            url = json.loads(server.stdout.readline())["url"]
            with httpx.Client(base_url=url, timeout=120, trust_env=False) as client:
                yield client
        finally:
            server.kill()


def test_three_writers_at_once_lose_nothing(campaign, page):
    finished, told_by_page, probe = Event(), {}, Probe()

    def use_the_page():
        for number in count():
            result = {"key": 1, "value": 1.0, "note": f"page {number}"}
            answer = page.post("/api/tell", json=result).raise_for_status().json()
            told_by_page[result["note"]] = answer["entry"]
            if finished.wait(0.02):
                return

    def others_write(_status):
        """Holds the run back for both others, so that the three overlap on any machine."""
        seen = campaign.revision
        while commands.poll() is None and not browser.done():
            if {e.note[:4] for e in campaign.entries()[seen:]} >= {"page", "comm"}:
                return
            finished.wait(0.005)

    page.get("/api/status").raise_for_status()
    script, folder = [sys.executable, "-c", COMMANDS], campaign.path.parent
    with (
        subprocess.Popen(script, cwd=folder, stdout=subprocess.PIPE) as commands,
        ThreadPoolExecutor(1) as thread,
    ):
        commands.stdout.readline()
        browser = thread.submit(use_the_page)
        try:
            matscout.run(campaign, probe, check_wafer=False, on_step=others_write)
            commands.communicate()
        finally:
            finished.set()
        browser.result()
    assert commands.returncode == 0

    results = [e for e in matscout.open(campaign.path).entries() if e.action == "result"]
    assert {e.note: e.number for e in results if e.note.startswith("page")} == told_by_page
    typed = [e for e in results if e.note.startswith("command")]
    assert [e.note for e in typed] == [f"command {number}" for number in range(30)]
    touched = [e for e in results if not e.note]
    assert [row for e in touched for row in e.data["readings"]] == probe.taken
    during = {e.note[:4] for e in results if touched[0].number < e.number < touched[-1].number}
    assert during >= {"page", "comm"}
    assert page.get("/api/status").json()["measured"] == len({e.key for e in results})
