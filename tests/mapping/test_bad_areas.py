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
    assert status.measured < 60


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


def test_low_touchdowns_do_not_outvote_sound_ones(mapped):
    campaign = mapped(AREAS, TRUTH.map(lambda value: [[value / 1000], [value], [value]]))
    assert true_r2(campaign, TRUTH) > 0.95


@pytest.mark.parametrize("factor", [3, -1])
def test_contradictory_touchdowns_are_not_averaged_into_the_map(mapped, factor):
    campaign = mapped(AREAS, TRUTH, 20)
    area = campaign.history().key[2]
    campaign.tell(area, factor * TRUTH[area])
    assert campaign.predict().flag[area] == "bad"
    assert campaign.predict().value[area] == pytest.approx(TRUTH[area], rel=0.15)


def test_zeros_on_a_log_scale_are_not_filled_in(mapped):
    dead = AREAS.y > 30
    predicted = mapped(AREAS, (10 ** (AREAS.x / 22)).mask(dead, 0), scale="log").predict()
    assert predicted.value[dead].isna().all()


@pytest.mark.parametrize(("x", "y", "radius"), [(20, 10, 22), (0, 0, 12)])
def test_a_conducting_island_is_found(mapped, x, y, radius):
    island = np.hypot(AREAS.x - x, AREAS.y - y) < radius
    predicted = mapped(AREAS, TRUTH.where(island, math.inf)).predict()
    assert predicted.value[~island].isna().all()
    assert predicted.value[island].notna().mean() > 0.7


def test_two_shorts_side_by_side_are_no_region(measure):
    campaign = MapCampaign(AREAS)
    campaign.tell(167, 1e6)
    campaign.tell(168, 3e6)
    measure(campaign, TRUTH)
    assert campaign.predict().flag[[167, 168]].tolist() == ["bad", "bad"]
    assert true_r2(campaign, TRUTH) > 0.95


def test_the_first_rows_of_a_scan_claim_nothing():
    campaign = MapCampaign(AREAS[["x", "y"]])
    for area, row in AREAS.head(16).iterrows():
        campaign.tell(area, 10 + row.x / 20 + np.sin(row.y / 30))
    assert not campaign.status().done


def test_bad_repeats_of_a_curve_are_left_out():
    campaign = MapCampaign(AREAS, channels=[0, 1, 4])
    campaign.tell(1, [[1, math.nan, 5], [1, 2, 5], [1e3, 2e3, 5e3], [1, math.inf, 5]])
    assert campaign.predict_curve(1).value.tolist() == [1, 2, 5]
    assert campaign.predict().flag[1] == "bad touchdown"
