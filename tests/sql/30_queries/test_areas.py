"""cover_ranges, cover_shares and zonal_stats in SQL."""

import json
from datetime import datetime

import numpy as np
import pytest
import shapely
from shapely import box
from sqlalchemy import select

import hexdb
from hexdb import Grid, InputError, NotFoundError, func
from tests.areas import ZONES, true_area_m2
from tests.sql.grids import BOARD, RECURSIVE, board, europe, literal

GRID = Grid(16)
MODES = "center", "overlap", "within"
LINE = shapely.LineString([(-73.8, 40.4), (3.9, 52.05)])


def cells_in(ranges, cells):
    return cells[np.searchsorted(ranges.ravel(), cells, "right") % 2 == 1].tolist()


@pytest.mark.parametrize("mode", MODES)
def test_ranges_hold_the_cells_of_cover(load, mode):
    shapes = ZONES["ring"], ZONES["across_180"], ZONES["cap"], LINE, shapely.Polygon()
    for stored in load(GRID), load(RECURSIVE[3]), europe(load):
        for shape in shapes[: 5 if stored.grid == GRID else 1]:
            ranges = stored.cover_ranges(shape, mode=mode)
            assert cells_in(ranges, stored.grid.cells()) == stored.cover(shape, mode=mode).tolist()


@pytest.mark.parametrize(
    ("grid", "shape"),
    [
        (Grid(1), ZONES["ring"]),
        (Grid(7), box(-180, -90, 180, 90)),
        (Grid(5, shape="tetrahedron"), ZONES["ring"]),
        (Grid(2**23), ZONES["garden"]),
        (BOARD, box(-9.1, -7.3, 8.2, 11.4)),
    ],
    ids=["one", "world", "tetrahedron", "finest", "board"],
)
def test_a_grid_needs_no_map(sql, grid, shape):
    own = f"{literal(grid)}, %s::geometry"
    found = sql(f"SELECT * FROM hexdb.cover_shares({own})", shape.wkb_hex)
    cells, shares = grid.cover_shares(shape)
    assert [row.cell for row in found] == cells.tolist()
    assert [row.share for row in found] == pytest.approx(shares, abs=0.002)
    found = sql(
        f"SELECT lower(r), upper(r) FROM unnest(hexdb.cover_ranges({own})) r", shape.wkb_hex
    )
    assert cells_in(np.array(found), cells) == grid.cover(shape).tolist()
    for mode in MODES:
        found = sql(f"SELECT hexdb.cover({own}, %s) AS cell", shape.wkb_hex, mode)
        assert [row.cell for row in found] == grid.cover(shape, mode=mode).tolist()


@pytest.mark.parametrize("frequency", [1, 16])
def test_a_zone_has_its_area_on_the_ellipsoid(load, tx, frequency):
    name = load(Grid(frequency)).name
    for zone, shape in ZONES.items():
        found = tx.execute(select(func.zonal_stats(name, shape, "area_m2"))).one()
        assert (found.area_m2, found.sum) == pytest.approx([true_area_m2(shape)] * 2, 0.003), zone


def test_statistics_by_hand(load, tx):
    stored = hexdb.connect(tx).map(board(load).name)
    whole, half, blank = BOARD.cell_from_axial([0, 0, 0], [0, 1, -1])
    stored.ingest("depth", [whole, half], values=[10, 40], time="2024-01-01")
    stored.ingest("depth", [whole], values=[7], time="2024-02-01")
    zone = BOARD.outline([whole, half, blank]) & box(-9, -9, 9, 3**0.5)

    def stats(shape, **options):
        return tx.execute(select(func.zonal_stats(stored.name, shape, "depth", **options))).one()

    area = BOARD.area_m2(whole)
    assert stats(zone, as_of=datetime(2024, 1, 15)) == pytest.approx(
        (2.5 * area, 30, 20, 10, 40, 10)
    )
    assert stats(zone) == pytest.approx((2.5 * area, 7, 7, 7, 7, 7))
    for nothing in box(900, 900, 901, 901), shapely.Point(0, 0), shapely.Polygon():
        assert stats(nothing) == (0, None, None, None, None, None)


@pytest.mark.parametrize("place", [(8, 47), (180, 0), (0, 90)])
def test_the_outline_of_cells_covers_those_wholly_and_no_others(load, place):
    stored = load(GRID)
    disk = sorted(row.cell for row in GRID.disk(GRID.cell_at(*place), 1))
    cells, shares = stored.cover_shares(stored.outline(disk))
    assert (cells.tolist(), set(shares)) == (disk, {1})


def test_a_continent_costs_little_on_a_small_fine_map(load):
    grid, region = Grid(spacing_m=2), box(179.9999, -17, 180.0001, -16.9999)
    stored, cells = load(grid, region=region), grid.cells(region=region)
    found = stored.cover_shares(box(100, -60, 260, 60))
    assert (found.cell.tolist(), set(found.share)) == (cells.tolist(), {1})
    assert np.diff(stored.cover_ranges(box(100, -60, 260, 60))).sum() == 8 * len(cells)


def test_a_join_to_ranges_uses_a_b_tree(tx):
    run = tx.exec_driver_sql
    run(
        "CREATE TEMP TABLE pings AS SELECT hexdb.cell_at(hexdb.make_grid(64), lon, lat) AS cell"
        " FROM generate_series(-178, 180, 4) lon, generate_series(-88, 88, 2) lat;"
        "CREATE INDEX ON pings (cell); ANALYZE pings"
    )
    ranges = "hexdb.cover_ranges(hexdb.make_grid(64), ST_MakeEnvelope(0, 0, 20, 20, 4326))"
    join = (
        f"SELECT count(*) FROM unnest({ranges}) r"
        " JOIN pings p ON p.cell >= lower(r) AND p.cell < upper(r)"
    )
    plan = json.dumps(run(f"EXPLAIN (FORMAT JSON) {join}").scalar())
    assert "pings_cell_idx" in plan
    assert "Seq Scan" not in plan
    tested = run(f"SELECT count(*) FROM pings WHERE cell <@ (SELECT {ranges})").scalar()
    assert run(join).scalar() == tested > 40


def test_what_is_refused(load, db):
    stored = load(GRID)
    with pytest.raises(NotFoundError, match="no field 'height'") as caught:
        stored._rows("zonal_stats", LINE, "height")
    assert "elevation_m" in caught.value.hint
    with pytest.raises(InputError, match="mode"):
        stored.cover_ranges(LINE, mode="inside")
    query = select(func.cover_ranges(func.make_grid(2**23), ZONES["ring"]))
    with pytest.raises(InputError, match="limit of 1,000,000"), db.link.transaction() as connection:
        connection.execute(query)
