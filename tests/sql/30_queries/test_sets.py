"""cover, outline, edges_of and cells_of in SQL."""

import numpy as np
import pyproj
import pytest
import shapely
from shapely import LineString, Point, Polygon, box

from hexdb import Grid, HexdbWarning, InputError, hexagon
from tests.sql.grids import BOARD, RECURSIVE, board, europe

GRID = Grid(16)
MODES = "center", "overlap", "within"
GEOMETRIES = {
    "a box 180° wide": box(-100.1, -40.3, 79.9, 50.2),
    "a polar cap": box(-180, 61.3, 180, 90),
    "across 180°": box(150.3, -30.1, 215.2, 20.4),
    "a ring": Point(20, 10).buffer(45).difference(Point(22, 11).buffer(20)),
    "smaller than a cell": Point(8.54, 47.37).buffer(0.01),
    "a sliver": Polygon([(-170, -80), (170, 80), (170, 80.001)]),
    "a point": Point(8.54, 47.37),
    "a pole": Point(0, -90),
    "a line": LineString([(-73.8, 40.4), (3.9, 52.05), (3.9, -20)]),
    "a collection": shapely.GeometryCollection([Point(100, 5), box(-30.1, -30.1, 0.1, 0.1)]),
    "nothing": Polygon(),
}


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("name", GEOMETRIES)
def test_cover_equals_pythons(load, name, mode):
    for grid in GRID, RECURSIVE[3]:
        found = load(grid).cover(GEOMETRIES[name], mode=mode)
        assert np.array_equal(found, grid.cover(GEOMETRIES[name], mode=mode))


@pytest.mark.parametrize("mode", MODES)
def test_the_whole_map_covers_every_cell(load, mode):
    assert np.array_equal(load(GRID).cover(box(-180, -90, 180, 90), mode=mode), GRID.cells())


def test_cover_on_a_board_and_in_a_region(load):
    assert len(board(load).cover(Point(0, 0).buffer(1000))) == 331
    found = board(load).cover("LINESTRING(0 0, 0 5)", mode="overlap")
    assert set(found) == set(BOARD.cell_from_axial(0, [0, 1, 2, 3]))
    assert len(europe(load).cover(box(100, -40, 150, 0), mode="overlap")) == 0


@pytest.mark.parametrize(
    ("srid", "shape"),
    [
        (3031, box(1e5, -3e6, 4e6, 3e6)),
        (3031, box(-3e6, -2e6, 4e6, 3e6)),
        (3413, box(-4e6, -4e6, 3e6, 3e6).difference(Point(1e5, 0).buffer(1e6))),
        (3832, box(1e6, -4e6, 6e6, 2e6).difference(Point(3.3e6, 0).buffer(1e6))),
        (3857, box(-20037508.342789244, -5e6, 20037508.342789244, 5e6)),
    ],
    ids=["beside a pole", "over a pole", "around a pole", "across 180°", "around the world"],
)
def test_a_polygon_covers_what_it_does_in_its_own_srid(load, srid, shape):
    to_srid = pyproj.Transformer.from_crs(4326, srid, always_xy=True)
    expected = GRID.cells()[
        shapely.intersects_xy(shape, *to_srid.transform(*GRID.center(GRID.cells())))
    ]
    assert len(expected) > 50
    assert np.array_equal(load(GRID).cover(shapely.set_srid(shape, srid)), expected)


def test_a_zigzag_gains_only_the_vertices_that_it_needs(load, sql):
    teeth = [(n * 4e6 / 1500, 3e6 + n % 2 * 2e6) for n in range(1501)]
    shape = shapely.set_srid(Polygon([*teeth, (4e6, 0), (0, 0)]), 3857)
    to_srid = pyproj.Transformer.from_crs(4326, 3857, always_xy=True)
    is_inside = shapely.intersects_xy(shape, *to_srid.transform(*GRID.center(GRID.cells())))
    assert np.array_equal(load(GRID).cover(shape), GRID.cells()[is_inside])
    count = "SELECT ST_NPoints(hexdb._on_map(%s, %s::geometry))"
    [(vertices,)] = sql(count, load(GRID).name, shapely.to_wkb(shape, include_srid=True))
    assert vertices < 10 * len(teeth)


def plane(load, srid, lon, lat, side):
    origin = pyproj.Transformer.from_crs(4326, srid, always_xy=True).transform(lon, lat)
    return load(Grid(shape="plane", side=side, crs=srid, origin=origin), region=hexagon(5))


@pytest.mark.parametrize(
    ("srid", "lon", "lat", "side"),
    [
        (32760, 180, -16.5, 1e4),
        (3031, 0, -90, 2e5),
        (3413, 0, 90, 1e5),
        (3035, 10, 52, 1e5),
        (2263, -74, 40.7, 500),
        (3857, 0, 0, 2e6),
    ],
)
def test_a_plane_is_covered_by_geometry_of_any_size(load, srid, lon, lat, side):
    stored = plane(load, srid, lon, lat, side)
    cells = stored.grid.cells(region=hexagon(5))
    world = shapely.set_srid(box(-180, -90, 180, 90), 4326)
    for mode in MODES:
        assert np.array_equal(stored.cover(world, mode=mode), cells)
    x, y = pyproj.Transformer.from_crs(srid, 4326, always_xy=True).transform(
        *stored.grid.center(cells)
    )
    west = shapely.set_srid(box(-179.99, -90, -0.01, 90), 4326)
    is_clear = abs(y) < 90  # of the pole, which has every longitude
    found = np.isin(cells, stored.cover(west))
    assert np.array_equal(found[is_clear], ((x > -179.99) & (x < -0.01))[is_clear])


def test_a_plane_is_covered_by_nothing_on_the_far_side(load):
    europe = plane(load, 3035, 10, 52, 1e5)
    assert not len(europe.cover(shapely.set_srid(box(-175, -57, -164, -46), 4326)))
    fiji = plane(load, 32760, 180, -16.5, 1e4)
    assert not len(fiji.cover(shapely.set_srid(box(86, -1, 88, 1), 4326)))
    with pytest.raises(InputError, match="swapped"):
        fiji.cover(shapely.set_srid(box(-17, 179, -16, 180), 4326))
    assert len(fiji.cover(shapely.set_srid(box(-2.004e7, -1e7, 2.004e7, 1e7), 3857))) == 91


def test_a_geometry_that_a_world_map_tears_is_refused(load):
    with pytest.raises(InputError, match="crosses the edge of the map's projection"):
        plane(load, 3857, 0, 0, 2e6).cover(shapely.set_srid(box(170, 0, 190, 20), 4326))


def test_a_projected_line_crosses_180_the_short_way(load):
    line = shapely.set_srid(LineString([(2e6, 1e5), (5e6, 1e5)]), 3832)
    (west, east), (lat, _) = pyproj.Transformer.from_crs(3832, 4326, always_xy=True).transform(
        *line.xy
    )
    expected = GRID.cover(LineString([(west, lat), (east + 360, lat)]), mode="overlap")
    assert np.array_equal(load(GRID).cover(line, mode="overlap"), expected)


def test_an_invalid_polygon_is_repaired_with_a_warning(load):
    bow_tie = Polygon([(0, 0), (40, 30), (40, 0), (0, 30)])
    with pytest.warns(HexdbWarning, match="Repaired.*Self-intersection"):
        found = load(GRID).cover(bow_tie)
    assert np.array_equal(found, GRID.cover(shapely.make_valid(bow_tie)))


@pytest.mark.parametrize("wkt", ["LINESTRING (1 1, 1 1)", "POLYGON ((1 1, 30 9, 1 1, 1 1))"])
def test_a_collapsed_shape_still_touches_its_cells(load, wkt):
    with pytest.warns(HexdbWarning, match="Repaired"):
        found = load(GRID).cover(wkt, mode="overlap")
    assert set(GRID.cell_at(*shapely.get_coordinates(shapely.from_wkt(wkt)).T)) <= set(found)


@pytest.mark.parametrize(
    ("geometry", "mode", "words"),
    [
        (box(0, 0, 1, 1), "inside", "no mode named 'inside'"),
        (box(20, -160, 22, -150), "center", "swapped"),
        (box(9e5, 6e6, 1e6, 6.1e6), "center", "SRID"),
        (box(0, 0, 1e6, 1), "center", "SRID"),
        (LineString([(0, 0), (np.inf, 1)]), "overlap", "not a finite number"),
        ("MULTIPOINT(0 0, NaN 1, 2 2)", "overlap", "not a finite number"),
        (shapely.set_srid(box(0, 0, 1e17, 1), 3857), "center", "no place in SRID 3857"),
    ],
)
def test_cover_refuses(load, geometry, mode, words):
    with pytest.raises(InputError, match=words):
        load(GRID).cover(geometry, mode=mode)


@pytest.mark.parametrize("place", [(0, 90), (180, 0), (11.2, 58.3), (-179, -80)])
def test_outline_and_cover_undo_each_other(load, place):
    cells = np.union1d(*(GRID.ring(GRID.cell_at(*place), k) for k in (0, 2)))
    outline = load(GRID).outline(cells)
    assert outline.geom_type == "MultiPolygon"
    assert outline.is_valid
    assert outline.symmetric_difference(GRID.outline(cells)).area < 1e-9
    assert np.array_equal(load(GRID).cover(outline), cells)


def test_the_outline_of_all_and_of_nothing(load):
    assert load(GRID).outline(GRID.cells()).equals(box(-180, -90, 180, 90))
    assert load(GRID).outline([]) == shapely.MultiPolygon()


def test_edges_of_and_cells_of(load):
    stored = load(GRID)
    cells = [row.cell for row in GRID.disk(GRID.odd_cells()[3], 3)] * 2
    for rule in "either", "both", "one":
        edges = stored.edges_of(cells, rule=rule)
        assert np.array_equal(edges, GRID.edges_of(cells, rule=rule))
        for how in "any", "all":
            assert np.array_equal(stored.cells_of(edges, rule=how), GRID.cells_of(edges, rule=how))
    assert len(stored.edges_of(cells, rule="one")) == 35
    assert len(stored.edges_of([])) == len(stored.cells_of([])) == 0


def test_sets_hold_stored_parts_only(load):
    stored = board(load)
    beyond = [row.cell for row in BOARD.disk(BOARD.cell_at(0, 0), 12)]
    rim = stored.edges_of(beyond, rule="one")
    assert len(rim) == 6 * 21
    assert np.array_equal(stored.cells_of(rim), BOARD.ring(BOARD.cell_at(0, 0), 10))


def test_sets_refuse_the_wrong_kind_and_rule(load):
    stored, cell = load(GRID), GRID.cell_at(0, 0)
    for call in stored.outline, stored.edges_of:
        with pytest.raises(InputError, match="is an edge, not a cell"):
            call([cell, cell + 1])
    with pytest.raises(InputError, match="is a cell, not an edge"):
        stored.cells_of([cell])
    with pytest.raises(InputError, match="either, both, one"):
        stored.edges_of([cell], rule="all")
