import pytest

from matscout import MapCampaign


@pytest.fixture
def measure():
    """Follow a campaign's own picks until it is done, or for a number of steps."""

    def run(campaign, truth, steps=None):
        picks = []
        while len(picks) < steps if steps else not campaign.status().done:
            picks.append(campaign.ask().index[0])
            campaign.tell(picks[-1], truth.loc[picks[-1]])
        return picks

    return run


@pytest.fixture
def mapped(measure):
    def run(areas, truth, steps=None, **options):
        campaign = MapCampaign(areas, **options)
        measure(campaign, truth, steps)
        return campaign

    return run
