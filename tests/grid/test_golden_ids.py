"""IDs are a stored format. If this fails, mend the code: the table never changes."""

import csv
from functools import cache
from pathlib import Path

from hexdb.grid import Grid


@cache
def grid_of(shape, projection, frequency):
    if shape == "plane":
        return Grid(shape=shape, side=1)
    return Grid(int(frequency), shape=shape, projection=projection)


def test_ids_never_change():
    with Path(__file__).with_name("golden_ids.csv").open() as file:
        _, *rows = csv.reader(file)
    assert len({tuple(row[:2]) for row in rows}) == 13
    for row in rows:
        grid = grid_of(*row[:3])
        cell = grid.cell_at(float(row[3]), float(row[4]))
        firsts = [of(cell)[0] for of in (grid.cell_cells, grid.cell_edges, grid.cell_corners)]
        assert [cell, *firsts] == list(map(int, row[5:])), row


def test_ids_are_laid_out_as_documented():
    # The second diamond starts at 90°E on the equator, with x running south and y north.
    grid = Grid(8, shape="octahedron", projection="midpoint", radius_m=1)
    assert grid.cell_at(90, 0) == 2 << 9
    assert grid.cell_at(90, -3 * 90 / 8) == 2 << 9 | 0b000101 << 3
    assert grid.cell_at(90, 2 * 90 / 8) == 2 << 9 | 0b001000 << 3
    assert grid.cell_at([0, 0], [90, -90]).tolist() == [5 << 9, 6 << 9]
    # In base −2, −1 is 11 and 2 is 110.
    assert Grid(shape="plane", side=1).cell_from_axial(-3, 2) == 32768 + (0b101101 << 3)
