import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.sparse.linalg import spsolve

from matscout.stand.settings import FilmSettings
from matscout.stand.sheet import correction_factor, per_ohm

UNBOUNDED = math.pi / math.log(2)


def factor(point=(0, 0), **film):
    return correction_factor(FilmSettings(**{"pin_pitch": 1} | film), point)[0]


@given(st.floats(3.01, 1e4))
def test_the_centre_of_a_disc_follows_the_closed_form(diameter):
    q = diameter**2
    closed = math.pi / (math.log(2) + math.log((q + 3) / (q - 3)))
    assert factor(diameter=diameter) == pytest.approx(closed)


@pytest.mark.parametrize(("angle", "share"), [(0, 0.8594), (90, 0.8929)])
def test_a_millimetre_from_the_rim(angle, share):
    found = factor((49, 0), diameter=100, pin_pitch=0.5, pin_angle_deg=angle)
    assert found / UNBOUNDED == pytest.approx(share, abs=1e-4)


def test_a_straight_edge_halves_the_factor():
    assert factor((0, 500), size=(1000, 1000)) == pytest.approx(UNBOUNDED / 2, rel=1e-4)


def test_a_long_strip_is_a_wire():
    assert factor(size=(5000, 0.2)) == pytest.approx(0.2)


@pytest.mark.parametrize("centre", [(0, 0), (1.5, 1.25), (-2, -0.5)])
def test_a_rectangle_agrees_with_a_grid_of_resistors(centre):
    per_mm, width, height = 12, 8 + 1 / 12, 4 + 1 / 12
    columns, rows = round(width * per_mm), round(height * per_mm)

    def chain(size):
        steps = sparse.diags_array([-1.0, 1.0], offsets=[0, 1], shape=(size - 1, size))
        return steps.T @ steps

    conductance = sparse.kronsum(chain(columns), chain(rows)).tolil()
    conductance[0, 0] += 1  # earths one node
    row = rows // 2 + round(centre[1] * per_mm)
    a, m, n, b = (
        row * columns + columns // 2 + round((centre[0] + offset) * per_mm)
        for offset in (-1.5, -0.5, 0.5, 1.5)
    )
    current = np.zeros(rows * columns)
    current[[a, b]] = 1, -1
    volts = spsolve(conductance.tocsc(), current)
    assert factor(centre, size=(width, height)) == pytest.approx(1 / (volts[m] - volts[n]), 3e-3)


@given(st.floats(-2, 2), st.floats(-4, 4), st.floats(0, 360))
def test_turning_film_and_pins_together_changes_nothing(x, y, angle):
    upright = factor((x, y), size=(8, 13), pin_angle_deg=angle)
    assert factor((-y, x), size=(13, 8), pin_angle_deg=angle + 90) == pytest.approx(upright)


def test_a_pin_off_the_film_has_no_factor():
    assert math.isnan(factor((49, 0), diameter=100))
    assert factor((99, 50), diameter=100, centre=(50, 50), pin_angle_deg=90) > 0


def test_one_ohm_per_square_on_100_nm_is_ten_micro_ohm_centimetres():
    film = FilmSettings(quantity="resistivity", pin_pitch=0.5, diameter=1e5, thickness_nm=100)
    assert per_ohm(film, (0, 0), 100) / UNBOUNDED == pytest.approx([10])
