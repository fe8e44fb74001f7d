"""A packed map beside the same map as tables. `pytest --packed` runs the other tests on one."""

import geopandas
import numpy as np
import pandas
import pytest
import shapely
from sqlalchemy import func, select
from sqlalchemy.orm import Session as OrmSession

import hexdb
from hexdb import orm
from hexdb.errors import ConflictError, HexdbError, InputError
from hexdb.storage import layer_blocks, reading
from tests.sql.searching import MAPS, Session, hills

PLACES = {
    "globe": (hexdb.Grid(frequency=5, projection="gnomonic"), {"elevation": hills}),
    # It crosses 180°, and has parts whose IDs come from cells that do not have them.
    "tetrahedron": (
        hexdb.Grid(frequency=18, shape="tetrahedron"),
        {"elevation": hills, "region": shapely.box(60, -60, 215, 30)},
    ),
    "board": (MAPS["board"][0], MAPS["board"][1] | {"region": hexdb.hexagon(7)}),
}
KINDS = "cell", "edge", "corner"


@pytest.fixture(params=PLACES)
def both(request, load, tx):
    """The two maps, each with a layer of every kind."""
    grid, options = PLACES[request.param]
    maps = [
        hexdb.connect(tx).map(load(grid, storage=storage, **options).name)
        for storage in ("tables", "packed")
    ]
    for kind in KINDS:
        ids = ids_of(tx, maps[0], kind)[::2]
        for stored in maps:
            stored.ingest(f"of_{kind}", {id: id % 11 / 7 for id in ids})
    return maps


@pytest.fixture
def packed(load, tx):
    grid, options = PLACES["globe"]
    return hexdb.connect(tx).map(load(grid, storage="packed", **options).name)


def ids_of(tx, stored, kind):
    return sorted(tx.exec_driver_sql(f"SELECT id FROM hexdb_maps.{stored.name}_{kind}s").scalars())


def assert_same_rows(first, second):
    first, second = pandas.DataFrame(first), pandas.DataFrame(second)
    assert len(first)
    assert list(first) == list(second)
    for name in {"geom", "center", "geometry"}.intersection(first):
        shapes = [frame.pop(name).to_numpy() for frame in (first, second)]
        a, b = (shapely.from_wkb(each) if isinstance(each[0], str) else each for each in shapes)
        assert shapely.hausdorff_distance(a, b).max() < 1e-9
    first, second = (frame.drop(columns="map", errors="ignore") for frame in (first, second))
    pandas.testing.assert_frame_equal(first, second, rtol=1e-9, atol=0)


def test_parts_and_values_are_the_same(tx, both):
    area = shapely.union(shapely.box(170, -20, 185, 10), shapely.box(-3, -2, 4, 5))
    for kind in KINDS:
        views = [f"SELECT * FROM hexdb_maps.{stored.name}_{kind}s ORDER BY id" for stored in both]
        assert_same_rows(*(tx.exec_driver_sql(view).all() for view in views))
        assert_same_rows(*(stored.to_geodataframe(kind=kind, region=area) for stored in both))
        ids = np.array([*ids_of(tx, both[0], kind), 0, 7, 2**40])
        asked = np.concatenate([ids, ids + 8, ids + 1])
        fields = [f"of_{kind}", "by_land" if kind == "edge" else "elevation_m"]
        (there, values), found = (reading.values(tx, m.name, kind, fields, asked) for m in both)
        np.testing.assert_equal(found, (there, values))
        assert np.array_equal(there, np.isin(asked, ids[:-3]))
        np.testing.assert_equal(*(stored.layer_values(f"of_{kind}") for stored in both))
        for stored in both:
            first, second = ids[:2].tolist()
            assert stored.layer_value(f"of_{kind}", first) == first % 11 / 7
            assert stored.layer_value(f"of_{kind}", second) is None
            found = stored.layer_value(f"of_{kind}", [first, second, 0])
            np.testing.assert_equal(found, [first % 11 / 7, np.nan, np.nan])
    assert_same_rows(*(stored.cells_touching(area) for stored in both))
    assert [row.id for row in both[1].cells_touching(area)] == both[0].cover(
        area, mode="overlap"
    ).tolist()
    own = {"name", "storage", "loaded_at", "disk_bytes", "region", "terrain", "layers", "profiles"}
    tables, packed = ({k: v for k, v in m.info().items() if k not in own} for m in both)
    assert packed == {
        k: pytest.approx(v, 1e-9) if type(v) is float else v for k, v in tables.items()
    }


def test_costs_are_the_same(tx, both):
    cost = "edge.distance_m * (to_cell.sides + coalesce(from_cell.of_cell, edge.of_edge, 3))"
    cost += " + step.bearing + to_cell.elevation_max_m ^ 2 + edge.corner_a % 5"
    edges = []
    for stored in both:
        stored.create_profile("own", cost, passable="edge.by_land OR NOT to_cell.is_border")
        stored.add_marks(ids_of(tx, both[0], "edge")[::9], "door")
        session = Session(tx, stored.name)
        profiles = "distance", "steps", "ship", "walk", "own"
        edges.append([row for name in profiles for row in session.call("pgr_edges", name)])
        start = ids_of(tx, both[0], "cell")[40]
        for name in "ship", "walk":
            edges[-1] += [
                (r.cell, 0, 0, r.cost, 0) for r in session.call("reach", [start], profile=name)
            ]
    np.testing.assert_allclose(*(sorted(each) for each in edges), rtol=1e-9)


@pytest.mark.parametrize("both", ["globe"], indirect=True)
def test_tiles_are_the_same(tx, both, tmp_path):
    def tile(stored, kind):
        call = tx.exec_driver_sql("SELECT hexdb.map_tile(2, 3, 1, %s, %s)", (stored.name, kind))
        (path := tmp_path / "tile.pbf").write_bytes(call.scalar())
        return geopandas.read_file(path)

    for kind in KINDS:
        assert_same_rows(*(tile(stored, kind) for stored in both))


def test_a_packed_map_has_no_rows_and_says_so(tx, packed):
    cell = packed.cell_at(0, 0)
    packed.create_layer("depth")
    with pytest.raises(InputError, match=r"is packed.*hexdb ingest"):
        Session(tx, packed.name).rows(
            "INSERT INTO hexdb.layer_values VALUES (%s, 'depth', %s, NULL, 1)", packed.name, cell
        )
    with OrmSession(tx) as session:
        count = select(func.count()).select_from(orm.Edge).filter_by(map=packed.name)
        for ask in (
            lambda: session.get(orm.Cell, (packed.name, cell)),
            lambda: session.scalar(count),
            lambda: session.scalar(select(orm.Cell).where(orm.Cell.map.in_(["a", packed.name]))),
        ):
            with pytest.raises(InputError, match=r"is packed.*cells_touching"):
                ask()
    tx.exec_driver_sql("UPDATE hexdb.maps SET cell_count = 1e6 + 1 WHERE name = %s", (packed.name,))
    with pytest.raises(HexdbError, match=r"views show at most 1000000.*hexdb copy"):
        Session(tx, packed.name).rows(f"SELECT FROM hexdb_maps.{packed.name}_cells LIMIT 1")


def test_loads_that_are_refused(db, packed):
    grid, options = PLACES["globe"]
    with pytest.raises(InputError, match=r"--storage packed, it would take about [\d.]+ GB"):
        db.load("huge", hexdb.Grid(frequency=6000), storage="tables")
    with pytest.raises(InputError, match="Choose tables or packed"):
        db.load("odd", grid, storage="Packed")
    with pytest.raises(ConflictError, match=r"stored as packed.*hexdb copy"):
        db.load(packed.name, grid, storage="tables", replace=True, **options)


def test_a_slice_may_come_in_any_pieces(load, tx, monkeypatch):
    """Blocks are written as they fill, and one that was written too soon is taken up again."""
    monkeypatch.setattr(layer_blocks, "_NUMBERS_PER_COPY", 1)
    grid = hexdb.Grid(shape="plane", side=1)
    strip = load(grid, region=hexdb.parallelogram(300, 1), storage="packed")
    stored, cells = hexdb.connect(tx).map(strip.name), np.array(ids_of(tx, strip, "cell"))
    stored.ingest("v", dict.fromkeys(cells.tolist(), 1))
    kept = np.delete(cells, slice(40, 200))[:-70]
    writer = layer_blocks.BlockWriter(tx, stored.name, "v", "cell", {None})
    for piece in np.array_split(kept, 9):
        writer.write(None, piece, piece / 3)
        writer.flush()
    writer.delete_rest(None)
    np.testing.assert_equal(stored.layer_values("v"), (kept, kept / 3))


def test_profiles_follow_the_slices_of_a_layer(packed):
    a = packed.cell_at(0, 0)
    b = packed.cell_cells(a)[0]
    packed.ingest("toll", {a: 1, b: 2}, time="2024-01-01")
    packed.create_profile("paying", "to_cell.toll")
    for time, toll in ("2024-01-01", 3), ("2024-02-01", 4), ("2023-01-01", 4):
        packed.ingest("toll", {a: 1, b: 5 if time < "2024" else toll}, time=time)
        assert packed.shortest_path(a, b, profile="paying")[-1].agg_cost == toll
    assert packed.layer_value("toll", b, at="2024-01-15") == 3
    assert packed.layer_value("toll", [b, a], at="2024-01-15").tolist() == [3, 1]
    packed.drop_layer("toll", time="2024-02-01")
    assert packed.shortest_path(a, b, profile="paying")[-1].agg_cost == 3
    with pytest.raises(InputError, match="cell"):
        packed.layer_value("toll", a + 1)
