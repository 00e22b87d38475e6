import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import matscout
from matscout import MapCampaign, MatscoutError
from matscout.stand import control


def wait_for(path, state):
    deadline = time.monotonic() + 60
    while control.state(path) != state:
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_a_run_pauses_resumes_and_stops_between_areas(library, plain_probe, tmp_path):
    path = tmp_path / "a.scout"
    campaign, requests = MapCampaign(library[0], path), {2: "pause", 4: "stop"}

    def steer(status):
        if action := requests.get(status.measured):
            control.request(path, action)
            assert control.state(path) == {"pause": "pausing", "stop": "stopping"}[action]

    with ThreadPoolExecutor() as pool:
        running = pool.submit(matscout.run, campaign, plain_probe(*library), on_step=steer)
        wait_for(path, "paused")
        measured = matscout.open(path).status().measured
        control.request(path, "resume")
    assert measured == 2 and running.result().stopped and running.result().areas == 4
    assert control.state(path) == "idle"
    with pytest.raises(MatscoutError, match="No run is live"):
        control.request(path, "stop")


@pytest.mark.parametrize("name", ["a.scout", None])
def test_a_second_run_is_refused_before_it_touches_the_stand(library, plain_probe, tmp_path, name):
    campaign, second = (
        MapCampaign(library[0], name and tmp_path / name, budget=1),
        plain_probe(*library),
    )
    second.park = lambda: pytest.fail("the second run moved the stand")

    def start_another(_):
        with pytest.raises(MatscoutError, match="Another run"):
            matscout.run(matscout.open(campaign.path) if name else campaign, second)

    assert matscout.run(campaign, plain_probe(*library), on_step=start_another).areas == 1


def test_a_killed_run_leaves_no_lock_and_no_request(tmp_path):
    path = tmp_path / "a.scout"
    code = (
        "import sys; from matscout.stand.control import Control\nwith Control(sys.argv[1]): input()"
    )
    with subprocess.Popen([sys.executable, "-c", code, path], stdin=subprocess.PIPE) as run:
        wait_for(path, "running")
        control.request(path, "stop")
        run.kill()
    wait_for(path, "idle")
    with control.Control(path) as again:
        assert control.state(path) == "running" and not again.must_wait()
