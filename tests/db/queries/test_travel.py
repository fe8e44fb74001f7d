"""The searches over the ground in Python: places in; layers, frames, files and pictures out."""

import json

import geopandas
import numpy as np
import pandas as pd
import pytest
import shapely
from matplotlib import colormaps
from pyproj import Geod
from shapely import LineString, Point

import hexdb
from hexdb import HexdbWarning, InputError
from tests.view.test_plot import SMALL, color_at, legend

GRID = hexdb.Grid(shape="plane", side=100, crs="EPSG:32632", origin=(500_000, 5_200_000))
WEST, EAST = (498_500, 5_200_020), (501_500, 5_200_020)
LEVEL_M_S = 6 * np.exp(-3.5 * 0.05) / 3.6


@pytest.fixture
def town(load, tx):
    return hexdb.connect(tx).map(load(GRID, region=hexdb.hexagon(14)).name)


def test_a_journey_plots_and_exports_as_a_route_does(town, tmp_path):
    town.add_road([WEST, EAST], "walk", speed_kmh=36, label="High Street")
    journey = town.travel(WEST, WEST, via=[EAST], profile="walk")
    assert (journey.ok, journey.unit, set(journey.roads)) == (True, "s", {"High Street"})
    assert (journey.cost, journey.length_m) == pytest.approx((600, 6000), rel=0.01)
    assert legend(town.plot(routes=journey, **SMALL)) == ["Road", "Route: 6 km, 10 min"]
    town.export_route(journey, tmp_path / "trip.geojson")
    (written,) = geopandas.read_file(tmp_path / "trip.geojson").itertuples()
    assert (written.unit, written.cost) == ("s", journey.cost)
    assert Geod(ellps="WGS84").geometry_length(written.geometry) == pytest.approx(6000, rel=0.01)
    assert town.to_geodataframe(journey).length.tolist() == pytest.approx([6000], rel=0.01)

    barred = town.travel(WEST, EAST, avoid=[(500_000, 5_190_000), (500_000, 5_210_000)])
    assert (barred.status, barred.cells, barred.roads) == ("unreachable", [], [])


def test_places_are_the_same_in_any_form(town, tmp_path):
    points = geopandas.GeoSeries([Point(WEST), Point(EAST)], crs=GRID.crs)
    degrees = points.to_crs(4326)
    degrees.to_file(tmp_path / "places.gpkg")
    pd.DataFrame({"lon": degrees.x, "lat": degrees.y}).to_csv(tmp_path / "places.csv")
    expected = town.cost_surface([WEST, EAST])
    distances = [
        np.hypot(*np.subtract(GRID.center(expected.cell), [[x], [y]])) for x, y in (WEST, EAST)
    ]
    assert expected.cost == pytest.approx(np.min(distances, axis=0), rel=0.02)
    is_clear = np.abs(np.subtract(*distances)) > 100
    assert (expected.source_index == np.argmin(distances, axis=0) + 1)[is_clear].all()
    for places in (
        np.array([WEST, EAST]),
        iter([Point(WEST), EAST]),
        shapely.MultiPoint([WEST, EAST]).wkt,
        [shapely.set_srid(Point(WEST), 32632), shapely.set_srid(Point(EAST), 32632)],
        shapely.set_srid(shapely.MultiPoint(degrees), 4326),
        degrees,
        degrees.to_frame("geometry"),
        tmp_path / "places.gpkg",
        str(tmp_path / "places.csv"),
    ):
        found = town.cost_surface(places)
        assert found.cost == pytest.approx(expected.cost, abs=0.01)
        assert (found.source_index == expected.source_index)[is_clear].all()


def test_a_bad_row_does_not_renumber_the_others(town):
    places = geopandas.GeoSeries([Point(WEST), None, Point(EAST)], crs=GRID.crs)
    with pytest.warns(HexdbWarning, match="left out 1"):
        assert set(town.cost_surface(places).source_index) == {1, 3}
    with pytest.warns(HexdbWarning, match="left out 1"):
        entries = town.travel_matrix(WEST, places)
    assert [entry[:3] for entry in entries] == [(1, 1, "ok"), (1, 3, "ok")]
    assert entries[1].cost == pytest.approx(3000, rel=0.01)


@pytest.mark.parametrize("places", [[], [1, 2, 3], [(1, 2), "Paris"], None, 7])
def test_what_is_no_place_is_refused(town, places):
    with pytest.raises(InputError, match=r"no places|not a place"):
        town.cost_surface(places)


def test_a_cost_surface_becomes_a_layer_a_frame_and_a_file(town, tmp_path):
    surface = town.cost_surface([WEST, EAST], profile="walk", max_cost=600)
    assert 0 < surface.cost.max() <= 600
    assert next(iter(surface)) == (surface.cell[0], surface.cost[0], surface.source_index[0])
    town.ingest("cost", surface)
    town.ingest("nearest", surface, field="source_index")
    assert [layer.value_unit for layer in town.layers()] == ["s", None]

    for name in "cells.gpkg", "cells.geojson", "cells.parquet", "cells.csv":
        town.export(path := tmp_path / name, rows=surface)
        table = pd.read_parquet(path) if "parquet" in name else geopandas.read_file(path)
        for column, expected in ("id", "cell"), ("cost_", "cost"), ("nearest", "source_index"):
            assert table[column].astype(float).tolist() == pytest.approx(getattr(surface, expected))
    frame = town.to_geodataframe(surface)
    assert frame.cost.tolist() == frame.cost_cell.tolist() == surface.cost.tolist()
    assert frame.contains(
        geopandas.GeoSeries.from_xy(*GRID.center(surface.cell), crs=GRID.crs)
    ).all()
    with pytest.raises(InputError, match="ingest them as a layer"):
        town.export(tmp_path / "cells.nc", rows=surface)


def test_a_corridor_lies_over_the_terrain_with_its_unit(town):
    corridor = town.corridor(WEST, EAST, profile="walk", tolerance=0.1)
    assert corridor.cost.min() == pytest.approx(3000 / LEVEL_M_S, rel=0.01)
    figure, bare = town.plot(layer=corridor, limits=(0, 1e9), **SMALL), town.plot(**SMALL)
    assert color_at(figure, 500_000, 5_200_000).tolist() == list(colormaps["viridis"](0.0))
    assert (color_at(figure, 500_000, 5_201_500) == color_at(bare, 500_000, 5_201_500)).all()
    assert figure.axes[0].child_axes[0].get_ylabel() == "Cost (min)"


def test_isochrones_plot_and_export_with_their_unit(town, tmp_path):
    bands = town.isochrones(WEST, [90, 600], profile="walk")
    town.add_road(LineString([WEST, EAST]), "ship", cost_per_m=1, access="ends", scenario="summer")
    figure = town.plot(bands=bands, places=WEST, **SMALL)
    assert legend(figure) == ["Up to 1 min 30 s", "Up to 10 min"]
    radius = 600 * LEVEL_M_S
    inside, outside = (color_at(figure, WEST[0] + radius + by, WEST[1]) for by in (-30, 30))
    assert (inside != outside).any()
    assert legend(town.plot(scenarios="summer", **SMALL)) == ["Ferry, canal or tunnel"]

    town.export_route(bands, path := tmp_path / "bands.geojson")
    assert [f["properties"]["unit"] for f in json.loads(path.read_text())["features"]] == ["s", "s"]
    written = geopandas.read_file(path).to_crs(GRID.crs)
    assert written.area.tolist() == pytest.approx([band.geom.area for band in bands])
    with pytest.raises(InputError, match="GPX holds only routes"):
        town.export_route(bands, tmp_path / "bands.gpx")
