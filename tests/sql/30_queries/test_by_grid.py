"""What needs only geometry takes a grid as well as a map, and calls by map resolve as they did."""

import pytest
import shapely
from sqlalchemy import Text, select

import hexdb
from hexdb import Grid, func
from tests.sql import sample
from tests.sql.grids import board
from tests.sql.sample import CELL, CORNER, EDGE, FAR_CELL, HERE, SQUARE

AREA = shapely.box(0, 0, 40, 40)
KINDS = {"cell": CELL, "edge": EDGE, "corner": CORNER}
ON_A_GLOBE = [
    *((f"{kind}_{other}s", [part]) for kind, part in KINDS.items() for other in KINDS),
    *((f"{kind}_at", place) for kind in (*KINDS, "part") for place in ([8.5, 47.4], [HERE])),
    ("edge_between", sample.GRID.edge_cells(EDGE)),
    ("steps", [CELL, FAR_CELL]),
    ("line", [CELL, FAR_CELL]),
    ("ring", [CELL, 2]),
    ("edges_of", [[CELL, FAR_CELL], "one"]),
    ("cells_of", [[EDGE]]),
    ("pipe", [EDGE]),
]
ON_A_BOARD = [
    ("cell_from_axial", [1, 0]),
    ("axial", [SQUARE]),
    ("sixfold", [SQUARE]),
    ("part_from_sixfold", [3, 0]),
    ("rotate_part", [SQUARE, 1, sample.PLANE.cell_from_axial(0, 0)]),
]


def answer(tx, call):
    rows = select(getattr(call, "element", call)).subquery()
    return tx.scalars(select(rows.c[0].cast(Text))).all()


def test_a_grid_answers_as_its_map_does(tx, load):
    for stored, calls in (load(sample.GRID), ON_A_GLOBE), (board(load), ON_A_BOARD):
        for name, arguments in calls:
            by_map = answer(tx, getattr(func, name)(stored.name, *arguments))
            assert by_map[0], name
            assert answer(tx, getattr(func, name)(stored.grid, *arguments)) == by_map, name


@pytest.mark.parametrize("place", [(180, 0), (0, 90)])
def test_an_outline_needs_no_map(tx, place):
    grid = Grid(500)
    cells = [row.cell for row in grid.disk(grid.cell_at(*place), 3)]
    outline = shapely.from_wkb(answer(tx, func.outline(grid, cells))[0])
    assert outline.is_valid
    assert len(outline.geoms) == len(grid.outline(cells).geoms)
    assert not any(polygon.interiors for polygon in outline.geoms)
    assert (outline ^ grid.outline(cells)).area < 1e-9 * outline.area


def test_arguments_with_no_type_still_resolve(sql, load):
    name = load(sample.GRID).name
    covered = sorted(sample.GRID.cover(AREA))
    for shape in AREA.wkt, AREA.wkb_hex, AREA.wkb:  # psycopg sends text with no type
        assert [cell for (cell,) in sql("SELECT hexdb.cover(%s, %s)", name, shape)] == covered
    for where in f"'{name}'", f"'{name}'::varchar", "hexdb.make_grid(4)":
        for kind in *KINDS, "part":
            true = [(getattr(sample.GRID, f"{kind}_at")(8.5, 47.4),)]
            assert sql(f"SELECT hexdb.{kind}_at({where}, %s, %s)", "8.5", "47.4") == true
            assert sql(f"SELECT hexdb.{kind}_at({where}, %s)", HERE.wkt) == true
            assert sql(f"SELECT hexdb.{kind}_at({where}, %s)", HERE.wkb) == true
    for function, arguments in ON_A_GLOBE:
        texts = [str(each).replace("[", "{").replace("]", "}") for each in arguments]
        assert sql(f"SELECT hexdb.{function}(%s{', %s' * len(texts)})", name, *texts)[0][0]


def test_a_grid_with_no_srid_of_its_own_is_refused():
    grid = Grid(shape="plane", side=100, crs="+proj=laea +lat_0=12.3 +lon_0=45.6")
    with pytest.raises(hexdb.InputError, match="grid_of"):
        func.cell_at(grid, 0, 0)
