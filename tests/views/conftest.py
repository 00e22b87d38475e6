import shutil

import pytest

from matscout import MapCampaign
from matscout.mapping.replay import replay
from matscout.mapping.simulate import simulate_library, simulate_spectra

OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


@pytest.fixture(scope="session")
def measure():
    """A map with results for areas spread over the table, without asking a model for them."""

    def build(areas, truth, count=12, **options):
        campaign = MapCampaign(areas, **options)
        for key in areas.sample(count, random_state=0).index:
            campaign.tell(key, truth.loc[key])
        return campaign

    return build


@pytest.fixture(scope="session")
def library():
    return simulate_library("smooth", 0)


@pytest.fixture(scope="session")
def replayed(library):
    return replay(*library, name="resistance", unit="Ω", budget=14, metadata={"simulated": True})


@pytest.fixture(scope="session")
def curves(measure):
    areas, patterns = simulate_spectra(0)
    patterns = patterns.iloc[:, ::10]
    names = {"name": "intensity", "unit": "counts", "channel_name": "2θ", "channel_unit": "°"}
    return measure(areas, patterns, channels=patterns.columns, **names), patterns


@pytest.fixture(scope="session")
def trace():
    """The one trace of a figure with that name."""

    def find(figure, name):
        (found,) = [trace for trace in figure.data if trace.name == name]
        return found

    return find


@pytest.fixture(scope="session")
def chromium():
    if not (path := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    return path


@pytest.fixture
def browser_page(chromium):
    playwright = pytest.importorskip("playwright.sync_api")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium, args=OFFLINE)
        yield browser.new_page(viewport={"width": 1280, "height": 900})
        browser.close()
