"""Where cells lie, against published figures, DGGAL and pyproj."""

import subprocess
import sys

import numpy as np
import pyproj
import pytest
import shapely

from hexdb.grid import Grid, sphere
from hexdb.grid.lattice import Position
from tests.grid.grids import globes, name, random_points

WGS84 = pyproj.Geod(ellps="WGS84")


@pytest.mark.parametrize(
    ("shape", "projection", "frequency", "least", "most"),
    [
        ("icosahedron", "equal_area", 512, -9.3, 8.6),
        ("icosahedron", "gnomonic", 512, -25.7, 9.8),
        ("icosahedron", "midpoint", 512, -8.1, 9.8),
        ("icosahedron", "kinked", 512, -9.9, 10.3),
        ("octahedron", "equal_area", 512, -19.6, 20.0),
        ("octahedron", "midpoint", 512, -17.5, 28.6),
        ("octahedron", "kinked", 512, -28.9, 50.8),
        ("octahedron", "kinked", 8, -17.5, 18.6),
    ],
)
def test_spread_of_spacing(shape, projection, frequency, least, most):
    found = Grid(frequency, shape=shape, projection=projection).summary()
    percent = 100 * (np.array([found.min_spacing_m, found.max_spacing_m]) / found.spacing_m - 1)
    assert percent == pytest.approx([least, most], abs=0.051)


@pytest.mark.parametrize(
    ("shape", "projection", "ratio"),
    [
        ("icosahedron", "gnomonic", 1.989),
        ("icosahedron", "midpoint", 1.301),
        ("octahedron", "midpoint", 2.106),
    ],
)
def test_ratio_of_the_largest_lattice_triangle_to_the_smallest(shape, projection, ratio):
    grid = Grid(512, shape=shape, projection=projection, radius_m=1)
    # Both lie on the line from a vertex to the middle of a face.
    steps = np.arange(171)
    corners = grid.lattice.encode(Position(0 * steps, 12 * steps + 4, 6 * steps + 2))
    ball = pyproj.Geod(a=1e6, b=1e6)
    triangles = zip(*grid.center(grid.corner_cells(corners)), strict=True)
    areas = [abs(ball.polygon_area_perimeter(*points)[0]) for points in triangles]
    assert max(areas) / min(areas) == pytest.approx(ratio, abs=0.0006)


@pytest.mark.parametrize("grid", globes([1, 7], [8]), ids=name)
def test_summary_sees_every_shape_of_cell(grid):
    found, cells = grid.summary(), grid.cells()
    distances = grid.neighbors(cells).distance_m
    areas = grid.area_m2(cells)
    assert areas.sum() == pytest.approx(4 * np.pi * grid.radius_m**2, rel=1e-12)
    areas = areas[grid.sides(cells) == grid.sides(cells).max()]
    assert (found.min_spacing_m, found.max_spacing_m, found.min_area_m2, found.max_area_m2) == (
        pytest.approx((np.nanmin(distances), np.nanmax(distances), areas.min(), areas.max()))
    )


@pytest.mark.parametrize("grid", globes([2**20], [64]), ids=name)
def test_no_line_is_stretched_past_the_solids_bound(grid):
    at = grid.surface.locate(grid.surface.from_coordinates(*random_points(4000)))
    near_vertex = Position(at.diamond, at.x / 1e3, at.y / 1e3)
    turn = np.random.default_rng(1).uniform(0, 2 * np.pi, 4000)
    nudge = 1e-3 * np.column_stack(
        [np.cos(turn) + np.sin(turn) / 3**0.5, np.sin(turn) * 2 / 3**0.5]
    )
    for start in (at, near_vertex):
        ends = grid.surface.points(start), grid.surface.points(start.moved(6 * nudge))
        stretch = grid.surface.distance_m(*ends) / (1e-3 * grid.spacing_m)
        assert stretch.max() < 0.97 * grid.lattice.solid.max_stretch


@pytest.mark.parametrize("k", [0, 1, 2, 3])
def test_centers_are_dggals(k):
    # DGGAL's runtime is not safe to unload, so it gets a process of its own.
    script = f"""if True:
        import os, dggal
        app = dggal.Application(appGlobals=globals()); dggal.pydggal_setup(app)
        system = dggal.IVEA3H()
        for zone in system.listZones({2 * k}, dggal.wholeWorld):
            center = system.getZoneWGS84Centroid(zone)
            print(float(center.lon), float(center.lat), flush=True)
        os._exit(0)"""
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout
    lon, lat = np.array(printed.split(), float).reshape(-1, 2).T
    grid = Grid(3**k)
    cells = grid.cell_at(lon, lat)
    assert sorted(cells) == grid.cells().tolist()
    assert WGS84.inv(lon, lat, *grid.center(cells))[2].max() < 1e-6


def test_authalic_latitude_is_projs():
    lat = np.linspace(-90, 90, 721)
    cylinder = pyproj.Proj(proj="cea", ellps="WGS84")
    points = sphere.to_vectors(0 * lat, lat, authalic=True)
    np.testing.assert_allclose(
        points[2], cylinder(0 * lat, lat)[1] / cylinder(0, 90)[1], atol=1e-14
    )
    np.testing.assert_allclose(sphere.to_degrees(points, authalic=True)[1], lat, atol=1e-13)


@pytest.mark.parametrize("grid", globes([6], [8]), ids=name)
def test_areas_are_pyprojs(grid):
    shapes = shapely.segmentize(grid.boundary(grid.cells()), 0.5)
    areas, perimeters = np.array([WGS84.geometry_area_perimeter(shape) for shape in shapes]).T
    allowed = 1e-3 * grid.spacing_m * perimeters  # a stored side may stray that far
    assert (np.abs(areas - grid.area_m2(grid.cells())) < allowed).all()
    if grid.projection in ("equal_area", "kinked"):
        hexagon = 4 * np.pi * grid.radius_m**2 / (grid.cell_count - 2)
        np.testing.assert_allclose(areas, hexagon * grid.sides(grid.cells()) / 6, rtol=3e-3)


@pytest.mark.parametrize(
    ("shape", "frequency"), [("icosahedron", 1024), ("octahedron", 512), ("tetrahedron", 64)]
)
def test_kinked_cells_have_equal_areas_with_great_circle_sides(shape, frequency):
    grid = Grid(frequency, shape=shape, projection="kinked", radius_m=1e6)
    cells = grid.cell_at(*random_points(200))
    cells = cells[grid.sides(cells) == 6]
    ring = np.stack([grid.cell_edges(cells), grid.cell_corners(cells)], axis=2).reshape(-1, 12)
    ball = pyproj.Geod(a=1e6, b=1e6)
    areas = [
        ball.polygon_area_perimeter(*points)[0] for points in zip(*grid.center(ring), strict=True)
    ]
    np.testing.assert_allclose(areas, 4e12 * np.pi / (grid.cell_count - 2), rtol=1e-9)
    assert shapely.is_valid(grid.boundary(cells)).all()


def test_the_kink_at_a_faces_center_never_straightens():
    kinks = []
    for frequency in (256, 512):
        grid = Grid(frequency, shape="octahedron", projection="kinked", radius_m=1)
        corner = grid.corner_at(45, np.degrees(np.arctan(0.5**0.5)))
        edge = grid.corner_edges(corner)[0]
        ends = grid.surface.centers(np.array(grid.edge_cells(edge)))
        bearings = grid.surface.bearing(grid.surface.centers(np.array([edge])), ends)
        kinks.append(abs(180 - abs(bearings[0] - bearings[1])))
    assert sorted(kinks) == pytest.approx([15.0, 19.4], abs=0.06)


@pytest.mark.parametrize("projection", ["midpoint", "kinked"])
def test_the_octahedron_follows_the_graticule(projection):
    grid = Grid(16, shape="octahedron", projection=projection)
    square, pole = grid.cell_at(0, 0), grid.cell_at(0, 90)
    assert grid.cell_count == 6 + 4**5 - 4
    assert grid.steps(square, pole) == 16
    assert {row.compass for row in grid.neighbors(square)} == set("NESW")
    assert [row.compass for row in grid.neighbors(pole)] == ["S"] * 4
    lon, lat = grid.center(grid.line(square, grid.cell_at(90, 0)))
    np.testing.assert_allclose(
        np.radians([np.diff(lon), lat[1:]]).T - [np.pi / 32, 0], 0, atol=1e-14
    )


def test_another_body_is_a_sphere():
    moon = Grid(10, radius_m=1_737_400)
    a, b = moon.cell_at([10, -120], [50, -30])
    bearing, _, meters = pyproj.Geod(a=1_737_400, b=1_737_400).inv(*moon.center(a), *moon.center(b))
    assert moon.distance_m(a, b) == pytest.approx(meters, rel=1e-12)
    assert moon.surface.bearing(*moon.surface.centers(np.array([a, b])).T) == pytest.approx(
        bearing % 360
    )
