"""A join is right or refused."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from matscout import MapCampaign, MatscoutError, read_areas
from matscout.files import import_results, read_library
from matscout.mapping.grids import grid

ELEMENTS = ["Co", "Ni", "Al"]


def assert_joined(areas, wafer):
    pd.testing.assert_frame_equal(areas[list(wafer)], wafer, check_index_type=False)


@given(
    offset=st.tuples(st.floats(-1, 1), st.floats(-1, 1)),
    corner=st.sampled_from([(0, 0), (49.5, 45), (50, 50), (-120, 33)]),
    scale=st.sampled_from([1, 1000]),
    seed=st.integers(0, 99),
)
def test_by_position_at_any_origin(tmp_path_factory, offset, corner, scale, seed):
    scan = grid("wafer342").assign(Co=np.arange(342) / 10, Ni=100 - np.arange(342) / 10)
    jitter = np.random.default_rng(seed).uniform(-0.1, 0.1, (342, 2))
    scan[["x", "y"]] = (scan[["x", "y"]] + (jitter + offset + corner)) * scale
    path = tmp_path_factory.mktemp("scan") / "edx.csv"
    scan.sample(frac=1, random_state=seed).to_csv(path, index=False)
    assert read_areas(path, grid="wafer342")["Co"].tolist() == scan["Co"].tolist()


def test_by_id_in_any_order_with_gaps(saved, wafer):
    path = saved(wafer[ELEMENTS].drop(index=7).sample(frac=1, random_state=0).reset_index())
    wafer.loc[7, ELEMENTS] = np.nan
    assert_joined(areas := read_areas(path, grid="wafer342"), wafer)
    assert "1 of the 342 areas have no composition" in areas.attrs["notes"][0]
    assert len(MapCampaign(areas).ask()) == 1


@pytest.mark.parametrize("ids", [None, range(342), [f"Spectrum {n}" for n in range(5, 347)]])
def test_by_order_when_the_counts_agree(saved, wafer, ids):
    table = wafer[ELEMENTS] if ids is None else wafer[ELEMENTS].assign(Index=ids)
    assert_joined(areas := read_areas(saved(table), grid="wafer342"), wafer)
    assert "by their order" in areas.attrs["notes"][0]
    with pytest.raises(MatscoutError):
        read_areas(saved(table[:-1]), grid="wafer342")


def test_a_longer_series_of_ids_is_another_scan(saved):
    table = pd.DataFrame({"Index": range(1, 421), "Co": 40, "Ni": 60})
    with pytest.raises(MatscoutError, match="no area 343"):
        read_areas(saved(table), grid="wafer342")


def test_a_snaking_scan_is_not_joined_by_order(saved, wafer):
    snake = wafer.assign(along=wafer.x * (-1) ** (wafer.y / 4.5).round()).sort_values(
        ["y", "along"]
    )
    with pytest.raises(MatscoutError, match="another order"):
        read_areas(saved(snake[ELEMENTS]), grid="wafer342")


def test_ids_and_positions_that_disagree(saved, wafer):
    table = wafer.reset_index()
    table.loc[[4, 200], "area"] = 201, 5
    with pytest.raises(MatscoutError, match=r"row 6: area 201 .*--join"):
        read_areas(saved(table), grid="wafer342")
    assert_joined(read_areas(saved(table), grid="wafer342", join="position"), wafer)


@pytest.mark.parametrize("corner", [0, 50])
@pytest.mark.parametrize(
    ("seen", "setting"),
    [
        (lambda x, y: (y, -x), {"rotate": 90}),
        (lambda x, y: (-x, -y), {"rotate": 180}),
        (lambda x, y: (x, -y), {"mirror": "y"}),
        (lambda x, y: (-y, -x), {"mirror": "x", "rotate": 90}),
    ],
)
def test_a_turned_wafer_is_noticed_and_the_setting_kept(saved, wafer, seen, setting, corner):
    x, y = seen(wafer.x, wafer.y)
    path = saved(wafer.assign(x=x + corner, y=y + corner))
    with pytest.raises(MatscoutError, match="fit the areas only with"):
        read_areas(path, grid="wafer342")
    assert_joined(areas := read_areas(path, grid="wafer342", **setting), wafer)
    assert MapCampaign(areas).settings.metadata.items() >= setting.items()


def test_a_mirror_applies_to_a_file_without_positions(saved, wafer):
    areas = read_areas(saved(wafer[ELEMENTS]), grid="wafer342", mirror="x")
    assert areas.loc[1, "Co"] == wafer.query("x == 22.5 and y == -40.5")["Co"].item()


def test_a_shift_by_one_pitch_is_not_guessed(saved):
    square = grid("rect:40x40:4").assign(Co=40, Ni=60)
    with pytest.raises(MatscoutError, match=r"--origin"):
        read_areas(saved(square.assign(y=square.y + 4)), grid="rect:40x40:4")


def test_other_positions_are_refused(saved, wafer):
    with pytest.raises(MatscoutError, match="--position-unit"):
        read_areas(saved(wafer.assign(x=wafer.x / 10, y=wafer.y / 10)), grid="wafer342")


def test_part_of_a_scan_from_a_corner_is_not_put_on_the_wrong_areas(saved, wafer):
    campaign = MapCampaign(wafer)
    corner = pd.DataFrame({"x": wafer.x + 49.5, "y": wafer.y + 45, "R": wafer.index + 0.5})
    for table in (corner[:5], corner[:5].reset_index()):
        with pytest.raises(MatscoutError, match=r"--origin|--join"):
            import_results(campaign, saved(table))
    import_results(campaign, saved(corner[:5]), origin=(49.5, 45))
    import_results(campaign, saved(corner.loc[[300, 200]]))
    assert campaign.predict().query("measured")["value"].to_dict() == {
        key: key + 0.5 for key in (1, 2, 3, 4, 5, 200, 300)
    }


def test_ids_that_only_count_the_rows_give_way_to_positions(saved, wafer):
    table = wafer.loc[[300, 20, 150], ["x", "y"]].assign(No=[1, 2, 3], R=[3.0, 2.0, 1.5])
    import_results(campaign := MapCampaign(wafer), saved(table))
    assert campaign.history()["key"].tolist() == [300, 20, 150]


def test_ids_are_not_trusted_after_the_areas_were_renumbered(saved, wafer):
    inner = wafer.query("x**2 + y**2 < 900").reset_index(drop=True)
    areas = read_areas(saved(inner.assign(Spot=inner.index + 1)), grid="wafer342")
    with pytest.raises(MatscoutError, match="could mean either"):
        import_results(MapCampaign(areas), saved("Spot,R\n5,1.5\n", "r.csv"))


def test_by_composition_where_there_is_nothing_else(saved, wafer):
    shuffled = wafer[ELEMENTS].assign(value=wafer.index * 1.0).sample(frac=1, random_state=0)
    import_results(campaign := MapCampaign(wafer[ELEMENTS]), saved(shuffled))
    assert all(e.data["readings"] == [[e.key]] for e in campaign.entries() if e.key)


def test_a_row_counter_beside_compositions_is_not_taken_for_keys(saved, wafer):
    table = wafer.loc[[300, 20], ELEMENTS].assign(No=[1, 2], value=[3.0, 2.0])
    with pytest.raises(MatscoutError, match="row 2: area 1 has another composition"):
        import_results(MapCampaign(wafer), saved(table))
    assert import_results(MapCampaign(wafer), saved(table), roles={"No": "ignore"}).keys == [
        300,
        20,
    ]


def test_a_library_keeps_areas_that_lack_a_composition(saved, wafer):
    scan = saved(wafer[["x", "y"]].assign(R=wafer.Co).drop(index=9), "scan.csv")
    edx = wafer.drop(index=200).assign(x=lambda t: t.x + 0.8)[::-1]
    library = read_library(scan, saved(edx))
    assert len(library.areas) == 341 and library.areas["Co"].isna().sum() == 1
    assert all(library.results[key] == [[co]] for key, co in library.areas["Co"].dropna().items())


def test_a_real_recording(shared_data):
    folder = shared_data / "recordings/10374"
    library = read_library(folder / "resistance.csv", folder / "edx.csv")
    published = pd.read_csv(shared_data / "maps/rub_10374_resistance.csv")
    readings = np.array(list(library.results.values()))
    assert readings.shape == (342, 3, 10)
    np.testing.assert_allclose(readings.mean(axis=(1, 2)), published.pop("value"), rtol=1e-6)
    np.testing.assert_allclose(library.areas[list(published)], published)
