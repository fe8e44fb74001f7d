"""Stored geometry: valid, watertight, close to the true sides, and in step with look-up."""

import numpy as np
import pytest
import shapely

from hexdb.grid import Grid, hexagon, regions
from hexdb.grid.lattice import BETWEEN
from hexdb.grid.mesh import Mesh
from tests.grid.grids import SOLIDS, globes, name, random_points

WORLD = shapely.box(-180, -90, 180, 90)


def unpack(packed):
    data, lengths = packed
    return shapely.from_wkb([part.tobytes() for part in np.split(data, np.cumsum(lengths)[:-1])])


@pytest.mark.parametrize("grid", globes([1, 2, 3, 4, 5, 12], [1, 2, 8]), ids=name)
def test_cells_tile_the_map(grid):
    shapes = grid.boundary(grid.cells())
    assert shapely.is_valid(shapes).all()
    assert shapely.is_ccw(shapely.get_exterior_ring(shapely.get_parts(shapes))).all()
    assert shapely.area(shapes).sum() == pytest.approx(360 * 180, rel=1e-12)
    assert shapely.coverage_is_valid(shapes)
    assert grid.outline(grid.cells()).equals(WORLD)
    assert shapely.intersects_xy(shapes, *grid.center(grid.cells())).all()


def test_the_default_grid_tiles_the_map_at_every_coarse_frequency():
    for frequency in range(6, 12):
        grid = Grid(frequency)
        shapes = grid.boundary(grid.cells())
        assert shapely.is_valid(shapes).all()
        assert shapely.coverage_union_all(shapes).equals(WORLD)


@pytest.mark.parametrize("grid", globes([1, 3, 8], [4]), ids=name)
def test_sides_stay_within_a_thousandth_of_the_spacing(grid):
    edges = grid.edges()
    along = np.linspace(-1, 1, 23)[:, None] * BETWEEN[grid.lattice.heading(edges) % 3 + 1][:, None]
    true = grid.surface.points(grid.lattice.decode(edges[:, None]).moved(along))
    lines = grid.boundary(edges)
    # No streak across the map, and no point of the true side far from the line.
    assert (np.abs(np.diff(shapely.get_coordinates(shapely.get_parts(lines)[0])[:, 0])) < 180).all()
    for line, points in zip(lines, true.transpose(1, 0, 2), strict=True):
        drawn = grid.surface.from_coordinates(*shapely.get_coordinates(line.segmentize(0.01)).T)
        nearest = drawn[:, np.argmax(points.T @ drawn, axis=1)]
        slack = (1e-3 * grid.spacing_m) ** 2 + (0.005 * 111_200) ** 2
        assert grid.surface.distance_m(points, nearest).max() ** 2 < slack


@pytest.mark.parametrize("grid", globes([7], [8]), ids=name)
def test_look_up_agrees_with_the_polygons(grid):
    lon, lat = random_points(3000)
    shapes = grid.boundary(grid.cells())[grid.index(grid.cell_at(lon, lat))]
    degrees = shapely.distance(shapes, shapely.points(lon, lat)) * np.cos(np.radians(lat))
    assert degrees.max() * 111_000 < 1e-3 * grid.spacing_m


@pytest.mark.parametrize("grid", globes([5, 6], [4]), ids=name)
def test_a_point_on_a_side_or_corner_goes_to_the_lowest_cell(grid):
    edges, corners = grid.edges(), grid.corners()
    assert (grid.cell_at(*grid.center(edges)) == grid.edge_cells(edges).min(axis=1)).all()
    assert (grid.cell_at(*grid.center(corners)) == grid.corner_cells(corners).min(axis=1)).all()
    for pole in (90, -90):
        assert len(set(grid.cell_at(np.arange(-180, 181, 15), pole))) == 1
    lat = np.arange(-90, 91)
    assert (grid.cell_at(180, lat) == grid.cell_at(-180, lat)).all()


@pytest.mark.parametrize("shape", SOLIDS)
@pytest.mark.parametrize("frequency", [1001, 3 * 2**16, 2**23 - 1, 2**23])
def test_fine_cells_at_the_poles_and_the_antimeridian(shape, frequency):
    grid = Grid(frequency, shape=shape)
    for lon, lat in [(0, 90), (0, -90), (180, 0), (180, 33.3), (-180, -71)]:
        cells = [row.cell for row in grid.disk(grid.cell_at(lon, lat), 2)]
        shapes = grid.boundary(cells)
        assert shapely.is_valid(shapes).all()
        assert shapely.coverage_is_valid(shapes)
        assert grid.outline(cells).intersects(shapely.Point(lon, lat))
        assert shapely.area(shapes).max() < 360 * grid.spacing_m / 50_000


@pytest.mark.parametrize("shape", SOLIDS)
def test_a_pipe_runs_from_center_to_center_within_its_two_cells(shape):
    grid = Grid(3, shape=shape)
    cells = grid.edge_cells(grid.edges())
    for pipe, pair in zip(grid.pipe(grid.edges()), cells, strict=True):
        ends = shapely.get_coordinates(pipe)[[0, -1]].T
        found = grid.surface.from_coordinates(*ends)
        np.testing.assert_allclose(found, grid.surface.centers(pair), atol=1e-14)
        assert grid.outline(pair).covers(pipe)


def test_sides_get_extra_points_only_where_needed():
    grid = Grid(512)
    assert shapely.get_num_coordinates(grid.boundary(grid.cell_at(8.54, 47.37))) == 7


@pytest.mark.parametrize(
    ("grid", "region"),
    [
        (Grid(65, shape="tetrahedron"), None),
        (Grid(33, shape="octahedron", projection="gnomonic"), None),
        (Grid(32, shape="tetrahedron", projection="kinked"), None),
        (Grid(300), shapely.box(170, 80, 200, 90)),
        (Grid(shape="plane", side=1), hexagon(25)),
    ],
    ids=["tetrahedron", "octahedron", "kinked", "region", "board"],
)
def test_blocks_hold_every_part_once_with_its_geometry(grid, region):
    selection = regions.select(grid.surface, region)
    meshes = [Mesh(selection, block) for block in selection.blocks()]
    assert len(meshes) > 1
    for kind in ("cells", "edges", "corners"):
        found = np.concatenate([getattr(mesh, kind) for mesh in meshes])
        assert sorted(found) == getattr(grid, kind)(region=region).tolist()

    cells = grid.cells(region=region)
    around = grid.cell_cells(cells)
    on_rim = ((around != 0) & ~np.isin(around, cells)).any(axis=1)
    assert (np.concatenate([mesh.is_border for mesh in meshes]) == on_rim).all()

    shapes = np.concatenate([unpack(mesh.cell_wkb(4326)) for mesh in meshes])
    assert set(shapely.get_srid(shapes)) == {4326}
    assert shapely.equals_exact(shapes, grid.boundary(cells)).all()
    assert shapely.coverage_is_valid(shapes)
    lines = unpack(meshes[0].edge_wkb(4326))
    assert shapely.equals_exact(lines, grid.boundary(meshes[0].edges)).all()
    assert set(shapely.get_srid(lines)) == {4326}
