"""A real `matscout serve` on loopback, and a visitor in headless Chromium."""

import json
import os
import shutil
import subprocess
import sys
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect, sync_playwright

PATIENCE = 120_000  # ms; only a failing test waits this long
OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]


@contextmanager
def running_server(target, *options):
    command = [sys.executable, "-m", "matscout", "serve", str(target), "--port", "0"]
    environment = {name: value for name, value in os.environ.items() if name != "MATSCOUT_TOKEN"}
    errors = target.parent / f"{target.name}-errors.txt"
    with errors.open("wb") as stderr:
        process = subprocess.Popen(
            [*command, "--no-browser", "--json", *options],
            stdout=subprocess.PIPE,
            stderr=stderr,
            env=environment,
        )
    try:
        line = process.stdout.readline()
        assert line, errors.read_text(errors="replace")
        found = json.loads(line)
        yield SimpleNamespace(url=found["url"], folder=Path(found["folder"]), errors=errors)
    finally:
        process.kill()
        process.communicate()


@pytest.fixture(scope="session")
def serve():
    return running_server


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with running_server(tmp_path_factory.mktemp("served")) as running:
        yield running


@pytest.fixture(scope="module")
def browser():
    """Per module: while Playwright runs it owns the event loop, which other tests need."""
    if not (chromium := shutil.which("chromium")):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("chromium is not on PATH")
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=OFFLINE)


class Visitor:
    """Does what a person does, by the words that a person sees."""

    def __init__(self, page, server):
        self.page, self.server = page, server

    def open(self, campaign):
        self.page.goto(f"{self.server.url}/campaign?{urlencode({'name': campaign.path.name})}")

    def go(self, path):
        self.page.goto(self.server.url + path)
        self.page.wait_for_function("window.did_handshake")

    def field(self, label):
        return self.page.get_by_label(label, exact=True).filter(visible=True).last

    def fill(self, fields):
        for label, text in fields.items():
            self.field(label).fill(str(text))

    def choose(self, label, option):
        self.field(label).press("Enter")
        self.page.get_by_role("option", name=option).first.click()
        expect(self.page.get_by_role("option")).to_have_count(0)

    def click(self, name):
        self.page.get_by_role("button", name=name).first.click()

    def upload(self, label, files):
        self.page.locator(".drop", has_text=label).locator("input").set_input_files(files)

    def download(self, button, item=None):
        with self.page.expect_download() as started:
            self.click(button)
            if item:
                self.page.get_by_text(item).click()
        path = self.server.folder.parent / started.value.suggested_filename
        started.value.save_as(path)
        return path

    def sees(self, text, within="body"):
        expect(self.page.locator(within).first).to_contain_text(text)

    def sees_figure(self, name):
        figure = self.page.locator(f"[data-figure={name}]")
        expect(figure.locator(".main-svg").first).to_be_visible()
        return figure

    def create(self, name):
        self.fill({"Campaign name": name})
        self.click("Create the campaign")
        self.page.wait_for_url("**/campaign?*")
        return self.server.folder / f"{name}.scout"


@pytest.fixture
def visitor(browser, server):
    """Every test also checks that nothing broke and that nothing came from another host."""
    faults = []

    def check_host(request):
        if not request.url.startswith((server.url, "data:", "blob:")):
            faults.append(request.url)

    with browser.new_context(viewport={"width": 1366, "height": 768}) as context:
        context.set_default_timeout(PATIENCE)
        page = context.new_page()
        page.on("request", check_host)
        page.on("pageerror", faults.append)
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        yield Visitor(page, server)
    # NiceGUI also asks Plotly to resize a figure that is just being removed, to no harm.
    assert [fault for fault in faults if "displayed plot div" not in str(fault)] == []
    assert "Traceback" not in server.errors.read_text(errors="replace")


@pytest.fixture
def other_site(tmp_path):
    """A page with another origin, also on loopback."""
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as site:
        threading.Thread(target=site.serve_forever).start()
        yield f"http://127.0.0.1:{site.server_port}"
        site.shutdown()
