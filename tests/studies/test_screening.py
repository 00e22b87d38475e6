import json

import pandas as pd
import pytest

import matscout
from matscout import MatscoutError
from matscout.files.spaces import read_space
from matscout.mapping.grids import grid
from matscout.studies.executor import Executor
from matscout.studies.screening import screen_space

SPACE = """
host = "PbTiO3"
[[end_members]]
x = { from = 0.1, to = 0.6, step = 0.1 }
y = { from = 0.2, to = 0.8, step = 0.1 }
a = { Bi = 3 }
b = { Fe = 3, Co = 3, Sc = 3, In = 3 }
b_cations = 2
"""


@pytest.fixture
def space(tmp_path):
    (tmp_path / "space.toml").write_text(SPACE, encoding="utf-8")
    return read_space(tmp_path / "space.toml")


@pytest.fixture
def campaign(space, tmp_path):
    campaign = matscout.DiscoveryCampaign(
        space.candidates(), tmp_path / "tc.scout", name="Tc", unit="K"
    )
    with campaign.batch():
        for key in range(1, space.count, 23):
            campaign.tell(key, 700.0 + key % 90, outcome="made" if key % 4 else "failed")
    return campaign


def test_chunks_agree_with_the_campaign_that_holds_every_candidate(campaign, space):
    best = screen_space(campaign, space, space.count, Executor(jobs=1), chunk=37)
    assert set(best.index) == set(campaign.candidates.index) - set(campaign.samples().index)
    assert best["score"].is_monotonic_decreasing
    assert best["formula"].equals(campaign.candidates.loc[best.index, "formula"])
    columns = ["value", "lower", "upper", "p_success"]
    expected = campaign.predict().loc[best.index, columns]
    assert best[columns].to_numpy() == pytest.approx(expected.to_numpy(), rel=1e-4)
    assert best["score"].iloc[0] == pytest.approx(best.loc[campaign.ask().index[0], "score"])


def test_a_cluster_gives_the_same_list(campaign, space, cluster):
    cluster.add_workers(1)
    local = screen_space(campaign, space, 10, Executor(jobs=1), chunk=50)
    remote = screen_space(campaign, space, 10, Executor(scheduler=cluster.address), chunk=50)
    pd.testing.assert_frame_equal(local, remote, check_exact=True)


def test_the_command_writes_a_list_whose_formulas_can_be_told(campaign, command, tmp_path):
    done = command("screen", "tc.scout", "space.toml", "-n", 3, "-o", "best.csv", "--json")
    printed, written = json.loads(done.stdout), pd.read_csv(tmp_path / "best.csv")
    assert list(written["predicted Tc (K)"]) == pytest.approx([row["value"] for row in printed])
    assert [campaign.resolve(text) for text in written["formula"]] == [r["key"] for r in printed]


def test_what_cannot_screen_is_refused(campaign, space):
    with pytest.raises(MatscoutError, match="from 1 to"):
        screen_space(campaign, space, 0)
    with pytest.raises(MatscoutError, match="discovery campaign"):
        screen_space(matscout.MapCampaign(grid("wafer342")), space)
    plain = matscout.DiscoveryCampaign(pd.DataFrame({"anneal": [500, 600]}))
    plain.tell(0, 1.0)
    with pytest.raises(MatscoutError, match="uses anneal"):
        screen_space(plain, space)
    with pytest.raises(MatscoutError, match="no results"):
        screen_space(matscout.DiscoveryCampaign(space.candidates()), space)


def test_elements_that_are_new_to_the_campaign_rank_alike_in_any_chunks(space):
    tried = {"0.2BiFeO3-0.8PT": 810.0, "0.4BiFeO3-0.6PT": 850.0, "0.3BiScO3-0.7PT": 740.0}
    campaign = matscout.DiscoveryCampaign(pd.DataFrame({"formula": list(tried)}))
    for formula, value in tried.items():
        campaign.tell(formula, value)
    whole, pieces = (
        screen_space(campaign, space, space.count, Executor(jobs=1), chunk).sort_index()
        for chunk in (space.count, 20)
    )
    pd.testing.assert_frame_equal(whole, pieces, rtol=1e-4)
