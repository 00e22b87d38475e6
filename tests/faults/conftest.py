import pandas as pd
import pytest

import matscout


@pytest.fixture
def new_campaign(tmp_path):
    """Makes lab.scout in the test's folder, with the keys 1 to 100."""

    def make(kind="map"):
        places = pd.MultiIndex.from_product([range(0, 50, 5)] * 2, names=["x", "y"])
        table = places.to_frame(index=False).astype(float).set_axis(range(1, 101))
        if kind == "map":
            return matscout.MapCampaign(table, tmp_path / "lab.scout")
        return matscout.DiscoveryCampaign(
            table.set_axis(["a", "b"], axis=1), tmp_path / "lab.scout"
        )

    return make
