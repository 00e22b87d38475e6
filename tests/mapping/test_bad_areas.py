import math

import numpy as np
import pytest

from matscout import MapCampaign
from matscout.mapping.replay import replay, true_r2
from matscout.mapping.simulate import simulate_library

AREAS, TRUTH = simulate_library("smooth", 1)


@pytest.mark.parametrize("turn", [0, 3, 12])
@pytest.mark.parametrize("fault", [1e6, -1e6, 9.9e37, math.inf, 25.0, math.nan])
def test_one_bad_area_does_not_bend_the_map(measure, fault, turn):
    campaign = MapCampaign(AREAS)
    if turn:
        measure(campaign, TRUTH, turn)
    area = campaign.ask().index[0]
    campaign.tell(area, fault)
    measure(campaign, TRUTH)
    status, predicted = campaign.status(), campaign.predict()
    assert (status.target_met, status.scale, status.out_of_range) == (True, "linear", 0)
    assert predicted.flag[area] == ("skipped" if math.isnan(fault) else "bad")
    assert predicted.value.notna().all()
    assert true_r2(campaign, TRUTH) > 0.95
    np.testing.assert_equal(campaign.log().data.iloc[turn]["readings"], [[fault]])


def test_a_milder_defect_keeps_its_value_and_spares_its_neighbours(mapped):
    campaign = mapped(AREAS, TRUTH, 35)
    area = next(key for key in range(170, 180) if not campaign.predict().measured[key])
    campaign.tell(area, TRUTH[area] + 2 * TRUTH.std())
    predicted = campaign.predict()
    assert (predicted.flag[area], predicted.value[area]) == (
        "outlier",
        TRUTH[area] + 2 * TRUTH.std(),
    )
    assert abs(predicted.value[area + 1] - TRUTH[area + 1]) < 0.1 * TRUTH.std()


def test_shorted_touchdowns_change_nothing(mapped):
    shorted = TRUTH.map(lambda value: [[1.1e6] * 3, [value] * 3, [-0.9e6] * 3])
    clean, campaign = mapped(AREAS, TRUTH), mapped(AREAS, shorted)
    np.testing.assert_allclose(campaign.predict().value, clean.predict().value, rtol=1e-6)
    assert campaign.status().flagged == campaign.status().measured


@pytest.mark.parametrize("seed", range(5))
def test_an_insulating_region_is_never_filled_in(seed):
    areas, truth = simulate_library("insulating", seed)
    result = replay(areas, truth)
    predicted, insulating = result.campaign.predict(), np.isinf(truth)
    assert predicted.value[insulating].isna().all()
    assert (predicted.flag[insulating] == "out of range").all()
    assert predicted.value[~insulating].notna().mean() > 0.85
    assert "Out of range" in result.campaign.status().reason
    assert result.r2 > 0.95


def test_a_short_inside_an_insulating_region_is_out_of_range(measure):
    areas, truth = simulate_library("insulating", 1)
    inner = (
        (areas[np.isinf(truth)][["x", "y"]].pipe(lambda p: p - p.mean()) ** 2).sum(axis=1).idxmin()
    )
    campaign = MapCampaign(areas)
    campaign.tell(inner, [[math.inf], [1e6]])
    measure(campaign, truth)
    assert campaign.predict().value[np.isinf(truth)].isna().all()


def test_a_library_that_is_all_over_range_ends_without_a_claim(mapped):
    campaign = mapped(AREAS, TRUTH * math.inf)
    status = campaign.status()
    assert (status.target_met, status.out_of_range) == (False, 342)
    assert status.measured < 40


def test_a_region_of_huge_values_is_real(mapped):
    truth = TRUTH.where(AREAS.x < 25, TRUTH * 1e4)
    campaign = mapped(AREAS, truth, budget=80)
    assert campaign.status().scale == "log"
    assert "bad" not in set(campaign.predict().flag)
    assert true_r2(campaign, truth) > 0.9


def test_skipped_areas_are_predicted_and_excluded_ones_are_not(measure):
    left = AREAS.index[AREAS.x < -20]
    campaign = MapCampaign(AREAS, exclude=left)
    skipped = campaign.ask().index[0]
    campaign.skip(skipped)
    assert not {skipped, *left} & set(measure(campaign, TRUTH))
    predicted = campaign.predict()
    assert predicted.index[predicted.value.isna()].equals(left)
    campaign.retract(left[0])
    assert campaign.predict().value[left[0]] > 0
