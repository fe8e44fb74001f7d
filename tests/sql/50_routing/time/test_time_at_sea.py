"""Searches with a departure, among coasts and on the globe."""

import numpy as np
import pytest
import shapely

import hexdb
from tests.sql.ground import FIELD, apart_m, opened
from tests.sql.shores import Chart, archipelago
from tests.sql.weather import at, hours_of, put
from tests.terrain.helpers import north_up, pixel_centers

BOARD = north_up(-450, 450, 5)
RIVER = shapely.LineString([(20, -210), (30, -60), (-40, -45), (35, -20), (-10, 60), (10, 210)])


def charted(load, tx, path, mask):
    chart = Chart(path, mask, BOARD)
    stored = opened(load, tx, FIELD, water=chart.path, region=chart.path, crs="none")
    return chart, stored, stored.cover(shapely.box(-999, -999, 999, 999))


def sail(stored, cells, slices):
    """A ship that makes so many meters an hour."""
    put(stored, "speed", cells, {h: np.broadcast_to(v, len(cells)) for h, v in slices.items()})
    options = {"passable": "to_cell.speed > 0", "base": "ship", "unit": "h", "replace": True}
    stored.create_profile("sail", "1 / to_cell.speed", timed=True, **options)


def test_a_voyage_among_islands_takes_what_its_line_does(load, tx, tmp_path):
    mask = np.pad(archipelago(5, water=0.6)[24:-24, 24:-24], 24)
    chart, stored, cells = charted(load, tx, tmp_path / "mask.tif", mask)
    start, *ends = map(chart.place, np.random.default_rng(1).choice(chart.main_pixels(1, 24), 9))
    lengths = np.array([stored.travel(start, end, profile="ship").length_m for end in ends])

    sail(stored, cells, {0: 100, 2: 50, 3: 100})
    voyages = [stored.travel(start, end, profile="sail", depart_at=at(0)) for end in ends]
    assert max(chart.pixels_astray(voyage.geom, 1) for voyage in voyages) <= 1.5
    assert [voyage.length_m for voyage in voyages] == pytest.approx(lengths, rel=0.01)
    made = np.interp([voyage.length_m for voyage in voyages], [0, 200, 250, 9950], [0, 2, 3, 100])
    assert [voyage.cost for voyage in voyages] == pytest.approx(made, rel=1e-3)

    x, y = FIELD.center(cells)
    sail(stored, cells, dict.fromkeys([0, 2, 3], np.where(x + y > 100, 100 + x / 10, 100)))
    timed = [stored.travel(start, end, profile="sail", depart_at=at(0)).cost for end in ends]
    plain = [stored.travel(start, end, profile="sail").cost for end in ends]
    assert timed == pytest.approx(plain, rel=0.025)


def test_a_frozen_river_is_waited_for_though_the_lattice_has_none(load, tx, tmp_path):
    bays = [(55, -220, 110, 100), (15, 60, 60, 140), (-120, -90, -60, 220)]
    seas = shapely.box(*np.transpose([(-450, -450, 450, -200), (-450, 200, 450, 450), *bays]))
    mask = shapely.contains_xy(
        shapely.union_all([*seas, RIVER.buffer(5)]), *pixel_centers(BOARD, (180, 180))
    )
    chart, stored, cells = charted(load, tx, tmp_path / "mask.tif", mask.astype(np.uint8))
    ends, ice = ((20, -300), (10, 300)), np.equal(cells, FIELD.cell_at(0, 0))
    assert stored.route(*ends, profile="ship").status == "unreachable"
    sail(stored, cells, {0: np.where(ice, 0, 100), 12: 100, 30: np.where(ice, 0, 100)})
    assert stored.check() == []

    hours = stored.travel(*ends, profile="ship").length_m / 100
    voyages = [stored.travel(*ends, profile="sail", depart_at=at(h)) for h in (0, 7, 9, 10, 11, 20)]
    arrivals = [hours_of(voyage.arrive_at) for voyage in voyages]
    assert max(chart.pixels_astray(voyage.geom, 1) for voyage in voyages) <= 1
    assert arrivals[0] == pytest.approx(arrivals[1]) == pytest.approx(12 + hours - 2.3, abs=0.7)
    assert arrivals[-2:] == pytest.approx([11 + hours, 20 + hours], abs=0.1)
    assert np.diff(arrivals).min() > -0.1
    assert stored.travel(*ends, profile="sail", depart_at=at(29)).status == "unreachable"
    band = stored.isochrones(ends[0], 11, profile="sail", depart_at=at(0))[0]
    assert shapely.contains_xy(band.geom, [20, 10], [-150, 300]).tolist() == [True, False]


@pytest.mark.parametrize("ends", [((150, 10), (-140, -20)), ((10, 60), (-170, 55))])
def test_across_180_degrees_and_over_a_pole(load, tx, ends):
    stored = opened(load, tx, hexdb.Grid(frequency=9))
    put(stored, "speed", stored.grid.cells(), {0: [8e5] * 812, 5: [4e5] * 812})
    stored.create_profile("fly", "edge.distance_m / to_cell.speed", unit="h", timed=True)
    flight = stored.travel(*ends, profile="fly", depart_at=at(1))
    assert flight.length_m == pytest.approx(apart_m(*ends), rel=0.005)
    assert flight.cost == pytest.approx(4 + (flight.length_m - 32e5) / 4e5)
