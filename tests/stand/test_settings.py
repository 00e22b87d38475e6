import cmath
import re
import tomllib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import matscout.stand
from matscout import MatscoutError
from matscout.stand.alignment import Alignment
from matscout.stand.settings import FilmSettings, MeterSettings, StageSettings, template

ANSWERS = {
    "model": "2400",
    "address": '"nowhere"',
    "max_current_mA": "10",
    "dialect": '"tango"',
    "x_limits": "[0, 120]",
    "y_limits": "[120, 0]",
    "z_limits": "[0, 20]",
    "up": '"+z"',
    "travel_z": "8",
    "contact_z": "5.5",
    "home": "false",
    "references": """[{wafer=[-40, 0], stage=[20, 60]}, {wafer=[40, 0], stage=[100, 60]},
        {wafer=[0, 40], stage=[60, 20]}]""",
}
CORNERS = [(-40.0, 0.0), (40.0, 0.0), (0.0, 40.0)]


@pytest.fixture
def filled_in(tmp_path):
    def load(extra="", encoding="utf-8", **changes):
        answers = ANSWERS | changes
        text = re.sub(
            r"^# (\w+) = \?$",
            lambda line: f"{line[1]} = {answers[line[1]]}" if answers[line[1]] else "",
            template().replace('quantity = "resistance"', extra),
            flags=re.MULTILINE,
        )
        (tmp_path / "stand.toml").write_text(text, encoding=encoding)
        return matscout.stand.connect(tmp_path / "stand.toml").settings

    return load


def test_the_template_names_no_address_and_no_height_and_shows_the_true_defaults():
    given = tomllib.loads(template())
    for name, model in (("meter", MeterSettings), ("stage", StageSettings), ("film", FilmSettings)):
        assert given[name] == {key: model.model_fields[key].default for key in given[name]}
        assert all(f"{key} = " in template() for key in model.model_fields)
    assert not {"address", "contact_z"} & (given["meter"].keys() | given["stage"].keys())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_template_works_once_it_is_filled_in(filled_in, encoding):
    settings = filled_in(encoding=encoding)
    assert settings.wafer.alignment().to_stage((10, 10)) == pytest.approx([70, 50])
    assert settings.stage.reaches([(70, 50), (70, 121)]).tolist() == [True, False]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"contact_z": ""}, "contact_z"),
        ({"home": ""}, "home"),
        ({"contact_z": "-1"}, "outside z_limits"),
        ({"contact_z": "nan"}, "contact_z"),
        ({"contact_z": "true"}, "contact_z"),
        ({"travel_z": "5.5", "contact_z": "8"}, "swapped"),
        ({"up": '"-z"'}, "swapped"),
        ({"max_current_mA": "5000"}, "max_current_mA"),
        ({"address": '"hwgrep://USB"'}, "search the ports"),
        ({"references": "[{wafer=[0,0],stage=[9,9]}, {wafer=[9,0],stage=[18,9]}]"}, "mirror"),
        ({"extra": 'quantity = "sheet resistance"'}, "pin_pitch"),
        ({"extra": "pin_pich = 1"}, "pin_pich"),
    ],
)
def test_unsafe_or_incomplete_settings_are_refused(filled_in, changes, message):
    with pytest.raises(MatscoutError, match=message):
        filled_in(**changes)


@given(st.floats(-3.14, 3.14), st.floats(-500, 500), st.booleans())
def test_three_references_recover_any_mounting(angle, shift, mirrored):
    def mount(x, y):
        place = cmath.rect(1, angle) * complex(x, -y if mirrored else y) + complex(shift, 7)
        return place.real, place.imag

    stage = [mount(*point) for point in CORNERS]
    for fit in (
        Alignment.fit(CORNERS, stage, None),
        Alignment.fit(CORNERS[:2], stage[:2], mirrored),
    ):
        assert fit.mirrored == mirrored
        assert fit.to_stage((3, -17)) == pytest.approx(mount(3, -17), abs=1e-6)


@pytest.mark.parametrize("stage", [np.array(CORNERS) * 1000, [(-40, 0), (40, 0), (0, 43)]])
def test_references_in_another_unit_or_with_a_slip_are_refused(stage):
    with pytest.raises(MatscoutError, match="disagree"):
        Alignment.fit(CORNERS, stage, None)
