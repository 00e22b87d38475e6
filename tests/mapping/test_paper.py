import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist

from matscout import MapCampaign
from matscout.mapping.replay import replay, true_r2
from matscout.mapping.simulate import simulate_library

AREAS, TRUTH = simulate_library("smooth", 1)


@pytest.mark.parametrize("kernel", ["matern52", "matern32", "se", "rq"])
def test_nine_even_starts_then_the_greatest_variance(mapped, kernel):
    starts = MapCampaign(AREAS, method="paper").ask(9)
    assert pdist(starts[["x", "y"]]).min() > 20
    campaign = mapped(AREAS, TRUTH, 16, method="paper", kernel=kernel)
    predicted = campaign.predict()
    assert predicted.order[starts.index].tolist() == list(range(1, 10))
    assert campaign.ask().index[0] == (predicted.upper - predicted.lower).idxmax()
    assert true_r2(campaign, TRUTH) > 0.8


def test_the_dynamic_stop_comes_at_fifty_areas_at_the_earliest_and_claims_nothing():
    status = replay(AREAS, TRUTH, method="paper").campaign.status()
    assert (status.measured, status.done, status.target_met) == (50, True, False)


def test_a_rise_in_variance_restarts_the_count(mapped):
    campaign = mapped(AREAS, TRUTH, 49, method="paper")
    area = campaign.ask().index[0]
    campaign.tell(area, TRUTH[area] + 3 * TRUTH.std())
    assert not campaign.status().done


def test_the_substrate_can_be_left_out(mapped):
    film = AREAS.copy()
    elements = ["Ag", "Au", "Pd"]
    film[elements] = 100 * film[elements].div(film[elements].sum(axis=1), axis=0)
    silicon = 50 + np.random.default_rng(0).normal(0, 5, len(film))
    diluted = film.assign(
        Si=silicon, **{name: film[name] * (1 - silicon / 100) for name in elements}
    )
    plain, without, with_it = (
        mapped(areas, TRUTH, 9, method="paper", **options).predict().value
        for areas, options in (
            (film, {}),
            (diluted, {"substrate": ["Si"], "use_substrate": False}),
            (diluted, {"substrate": ["Si"]}),
        )
    )
    np.testing.assert_allclose(without, plain, rtol=1e-3)
    assert not np.allclose(with_it, plain, rtol=1e-3)


@pytest.mark.parametrize("source", ["simulated", "recorded"])
def test_short_circuits_break_the_plain_model_but_not_per_area_variance(request, source):
    rng = np.random.default_rng(0)
    areas, readings = AREAS, TRUTH.to_numpy()[:, None, None] * rng.normal(1, 1e-3, (342, 3, 10))
    if source == "recorded":
        folder = request.getfixturevalue("shared_data") / "recordings/10402"
        areas = AREAS[["x", "y"]].join(pd.read_csv(folder / "edx.csv", index_col=0))
        readings = pd.read_csv(folder / "resistance.csv").R.to_numpy().reshape(-1, 3, 10)
    truth, r2 = pd.Series(readings.mean((1, 2)), areas.index), {}
    for noise in ("fitted", "per-area"):
        campaign = MapCampaign(areas, method="paper", noise=noise)
        for step in range(25):
            area = campaign.ask().index[0]
            short = rng.uniform(0.8e6, 1.2e6) * (step in (10, 14, 18))
            campaign.tell(area, readings[area - 1] + [[short], [0], [0]])
        r2[noise] = true_r2(campaign, truth)
    assert r2["fitted"] < 0
    assert r2["per-area"] > 0.95
