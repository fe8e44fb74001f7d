"""Grids and points for comparing SQL with Python."""

import numpy as np
import shapely

import hexdb
from hexdb import Grid

SHAPES = "icosahedron", "octahedron", "tetrahedron"
CLOSED_FORM = "equal_area", "gnomonic"
FINEST = 2**23

BOARD = Grid(shape="plane", side=1)
IN_FEET = Grid(shape="plane", side=500, crs="EPSG:2263", origin=(990_000, 200_000))
MARS = Grid(7, radius_m=3_389_500)
EUROPE = (-10, 35, 30, 60)


def solids(*frequencies, projections=CLOSED_FORM):
    return [
        Grid(f, shape=s, projection=p) for s in SHAPES for p in projections for f in frequencies
    ]


RECURSIVE = solids(4, projections=("midpoint", "kinked"))


def literal(grid):
    """The same grid in SQL."""
    if not grid.is_plane:
        return (
            f"hexdb.make_grid({grid.frequency}, '{grid.shape}', '{grid.projection}', "
            f"{grid.radius_m})"
        )
    srid = grid.crs.removeprefix("EPSG:") if grid.crs else 0
    return (
        f"hexdb.make_grid(shape => 'plane', side => {grid.side}, srid => {srid}, "
        f"origin_x => {grid.origin[0]}, origin_y => {grid.origin[1]}, "
        f"meters_per_unit => {grid.surface.meters_per_unit})"
    )


def random_points(grid, count, seed=0):
    random = np.random.default_rng(seed)
    if grid.is_plane:
        steps = random.uniform(-1, 1, (2, count)) * 10 ** random.uniform(0, 6.9, count)
        return np.array(grid.origin)[:, None] + grid.side * steps
    return random.uniform(-180, 180, count), np.degrees(np.arcsin(random.uniform(-1, 1, count)))


def telling_cells(grid, count=20):
    """Odd cells and their neighbors, cells on the poles and on ±180°, and a few others."""
    cells = [grid.cell_at(*random_points(grid, count))]
    if grid.is_plane:
        cells.append(grid.cell_from_axial([0, 1, -1], [0, -1, 0]))
    else:
        cells += [grid.odd_cells(), grid.cell_cells(grid.odd_cells()[[0, -1]])]
        poles = grid.cell_at(0, [-90, 90])
        cells += [poles, grid.cell_cells(poles), grid.cell_at(180, [-60, -19.47, 0, 0.3, 45])]
    return np.setdiff1d(np.concatenate(cells, axis=None), 0)


def with_their_parts(grid, cells):
    parts = [cells, grid.cell_edges(cells), grid.cell_corners(cells)]
    return np.setdiff1d(np.concatenate(parts, axis=None), 0)


def hard_points(grid):
    """Random points, and points exactly on centers, sides, corners, poles and ±180°."""
    points = [random_points(grid, 100), grid.center(with_their_parts(grid, telling_cells(grid)))]
    if not grid.is_plane:
        lons, lats = (
            [-180, -90, 0, 1e-281, 11.2, np.nextafter(180, 0), 180, 190, 540],
            [-90, -30, 0, -1e-300, 58, 90],
        )
        points.append(np.reshape(np.meshgrid(lons, lats), (2, -1)))
    return np.concatenate(points, axis=1)


def each(sql, expression, **columns):
    """The value of an expression for each row of some arrays."""
    arrays = [np.asarray(values) for values in columns.values()]
    casts = ", ".join("%s::float8[]" if a.dtype.kind == "f" else "%s::bigint[]" for a in arrays)
    query = f"SELECT {expression} AS value FROM unnest({casts}) AS given ({', '.join(columns)})"
    return [row[0] for row in sql(query, *(array.tolist() for array in arrays))]


def board(load):
    return load(BOARD, region=hexdb.hexagon(10))


def europe(load):
    return load(Grid(32), region=shapely.box(*EUROPE))
