"""One map's field as a layer of another."""

import numpy as np
import pytest
import shapely

import hexdb
from hexdb import Grid, InputError, NotFoundError

FIJI = shapely.box(7e5, 8.1e6, 9e5, 8.2e6)


@pytest.fixture
def open_map(load, tx):
    return lambda grid, **options: hexdb.connect(tx).map(load(grid, **options).name)


def test_a_sum_is_kept_and_lands_on_its_own_ground(globe, open_map):
    other = open_map(Grid(5, shape="octahedron"))
    report = other.ingest("ground", globe, field="area_m2")
    assert (report.stat, report.value_unit) == ("sum", "m2")
    assert report.total == pytest.approx(globe.grid.area_m2(globe.grid.cells()).sum(), rel=1e-9)
    cells, values = other.layer_values("ground")
    assert values == pytest.approx(other.grid.area_m2(cells), rel=0.005)


def test_a_layer_is_carried_as_it_was_made(globe, open_map):
    towns = {"lon": [179.9, 0, 8], "lat": [-17, 90, 47], "people": [5, 7, 11]}
    globe.ingest("people", towns, stat="sum", value_unit="persons")
    halves = [shapely.box(-180, 0, 180, 90), shapely.box(-180, -90, 180, 0)]
    globe.ingest("half", halves, values=["north", "south"])
    other = open_map(Grid(3))
    reports = other.ingest_many(globe.name, ["people", "half"])
    assert (reports["people"].total, reports["people"].value_unit) == (pytest.approx(23), "persons")
    assert other.layer("half").classes == ["north", "south"]
    cells, codes = other.layer_values("half")
    lat = other.grid.center(cells)[1]
    assert (codes == 1 + (lat < 0))[np.abs(lat) > 10].all()


def test_between_a_globe_and_a_plane_across_180(globe, open_map):
    plane = open_map(Grid(shape="plane", spacing_m=20_000, crs=32760), region=FIJI)
    cell = globe.cell_at(180, -17)
    globe.ingest("code", [cell, globe.cell_at(0, 0)], values=[3, 4])
    assert (plane.ingest("code", globe).read, set(plane.layer_values("code").values)) == (1, {3})
    assert globe.ingest("ground", plane, field="area_m2").total == pytest.approx(
        plane.grid.area_m2(plane.grid.cells(region=FIJI)).sum()
    )


def test_slices_in_time(globe, open_map):
    other = open_map(Grid(3))
    for day in 1, 2:
        globe.ingest("rain", [globe.cell_at(8, 47)], values=day, stat="sum", time=f"2024-01-0{day}")
    assert other.ingest("rain", globe).total == pytest.approx(2)
    assert other.ingest("first", globe, field="rain", time="2024-01-01").total == pytest.approx(1)
    report = other.ingest("both", globe, field="rain", time="all")
    assert (len(report.times), report.total) == (2, pytest.approx(3))
    with pytest.raises(NotFoundError, match="no slice at"):
        other.ingest("third", globe, field="rain", time="2024-01-03")


def test_on_the_same_grid_values_stay_exact(globe):
    globe.ingest("height", globe, field="elevation_m")
    heights = globe.to_geodataframe(layers="height")
    assert (heights["height"] == heights["elevation_m"]).all()


def test_what_cannot_be_carried(globe, open_map):
    with pytest.raises(NotFoundError, match="no field 'people'"):
        open_map(Grid(3)).ingest("people", globe)
    board = open_map(Grid(shape="plane", side=1), region=hexdb.hexagon(2))
    with pytest.raises(InputError, match="nowhere on Earth"):
        board.ingest("height", globe, field="elevation_m")
    with pytest.raises(InputError, match="not maps"):
        globe.ingest("height", globe, field="elevation_m", crs=3857)


def test_from_the_command_line(alps, load, run):
    source = load(Grid(frequency=8), elevation="etopo5").name
    said = run("ingest", alps.name, "coarse", source, "--field", "elevation_m")
    assert f"Read The map {source}" in said
    alps.drop_layer("coarse")
