"""The views in hexdb_maps, and layers made in SQL alone."""

import pytest
from sqlalchemy.exc import DataError

import hexdb
from hexdb.errors import ConflictError, InputError, NotFoundError

GRID = hexdb.Grid(frequency=8)
CELL = GRID.cell_at(0, 0)


@pytest.fixture
def globe(load, tx):
    return hexdb.connect(tx).map(load(GRID, elevation="etopo5").name)


@pytest.fixture
def run(tx, globe):
    def run(statement):
        result = tx.exec_driver_sql(
            statement.format(map=globe.name, view=f"hexdb_maps.{globe.name}_cells")
        )
        return result.all() if result.returns_rows else None

    return run


def layer_columns(run):
    query = "SELECT attname FROM pg_attribute WHERE attrelid = '{view}'::regclass ORDER BY attnum"
    names = [name for (name,) in run(query)]
    return names[names.index("geom") + 1 :]


def test_views_are_typed_and_keyed(run, globe):
    assert run(
        "SELECT f_table_name, f_geometry_column, type, srid FROM geometry_columns"
        " WHERE f_table_schema = 'hexdb_maps' AND f_table_name ~ '^{map}_[a-z]+$' ORDER BY 1"
    ) == [
        (f"{globe.name}_cells", "geom", "MULTIPOLYGON", 4326),
        (f"{globe.name}_corners", "geom", "POINT", 4326),
        (f"{globe.name}_edges", "geom", "MULTILINESTRING", 4326),
    ]
    for kind in ("cell", "edge", "corner"):
        count = getattr(GRID, f"{kind}_count")
        query = f"SELECT count(geom), count(DISTINCT id) FROM hexdb_maps.{{map}}_{kind}s"
        assert run(query) == [(count, count)]


@pytest.mark.tables
def test_a_view_costs_only_what_is_asked_of_it(run, globe):
    globe.create_layer("depth")
    run("SET LOCAL enable_seqscan = off")
    plan = str(run("EXPLAIN SELECT id FROM {view} WHERE geom && ST_MakeEnvelope(0, 0, 1, 1, 4326)"))
    assert "Index Cond: ((st_setsrid(st_multi(geom)" in plan
    assert "layer_values" not in plan


@pytest.mark.parametrize("part", [-5, 0, 7, 999999999, 2**63 - 8, CELL + 1, 8 * GRID.cell_count**2])
@pytest.mark.tables
def test_values_on_parts_that_the_map_lacks_are_refused(tx, run, globe, part):
    globe.create_layer("z", value_unit="m")
    insert = "INSERT INTO hexdb.layer_values (map, layer, part, value) VALUES "
    run(f"{insert} ('{{map}}', 'z', {CELL}, 1)")
    for statement in (
        f"{insert} ('{{map}}', 'z', {GRID.cell_at(90, 0)}, 1), ('{{map}}', 'z', {part}, 1)",
        f"UPDATE hexdb.layer_values SET part = {part} WHERE map = '{{map}}'",
    ):
        with pytest.raises(DataError, match=f"has no cell with the ID {part},"), tx.begin_nested():
            run(statement)
    assert (globe.layer_values("z").parts.tolist(), globe.layer("z").value_unit) == ([CELL], "m")


@pytest.mark.tables
def test_values_inserted_by_hand(run, globe):
    run("SELECT hexdb.create_layer('{map}', 'order')")  # a keyword serves as a name
    insert = (
        "INSERT INTO hexdb.layer_values (map, layer, part, time, value) VALUES ('{map}', 'order', "
    )
    for time, value in (("NULL", 1), ("'2024-03-02'", 3), ("'2024-03-01'", 2)):
        run(f"{insert}{CELL}, {time}, {value})")
    assert run('SELECT id, "order" FROM {view} WHERE "order" > 0') == [(CELL, 3)]
    assert len(globe.layer("order").times) == 3
    run(f"{insert}{CELL}, NULL, 5) ON CONFLICT (map, layer, part, time) DO UPDATE SET value = 5")
    assert run("SELECT sum(value) FROM hexdb.layer_values WHERE map = '{map}'") == [(10,)]
    with pytest.raises(Exception, match="layer_values_finite"):
        run(f"{insert}{CELL}, now(), 'NaN')")


@pytest.mark.parametrize(
    "name", ["id", "geom", "center", "elevation_m", "xmin", "lon", "Depth", "a'; --", "é", "n" * 41]
)
def test_names_that_cannot_be_columns(globe, name):
    with pytest.raises(InputError, match="such as"):
        globe.create_layer(name)


def test_names_taken_and_unknown(globe):
    globe.create_layer("elevation_m", kind="edge")
    with pytest.raises(ConflictError, match="already has"):
        globe.create_layer("elevation_m", kind="edge")
    with pytest.raises(NotFoundError, match="Its layers are: elevation_m"):
        globe.drop_layer("depth")
    with pytest.raises(InputError, match="cell, edge or corner"):
        globe.create_layer("depth", kind="face")


def test_users_views_and_grants_outlive_changes_of_layers(run, globe):
    globe.ingest("wind", {CELL: 1})
    globe.ingest("rain", {CELL: 2})
    run("GRANT SELECT ON {view} TO pg_monitor WITH GRANT OPTION")
    run("GRANT SELECT (rain) ON {view} TO PUBLIC")
    run("GRANT SELECT (wind) ON {view} TO pg_signal_backend")
    rights = (
        "SELECT relacl::text, attacl::text FROM pg_class c JOIN pg_attribute ON attrelid = c.oid"
        " WHERE c.oid = '{view}'::regclass AND attname = 'rain'"
    )
    granted = run(rights)
    run("CREATE TEMP VIEW wet AS SELECT id, rain FROM {view} WHERE rain > 0")

    globe.create_layer("snow")
    with pytest.raises(ConflictError, match=r"view .*wet"):
        globe.drop_layer("rain")
    globe.drop_layer("wind")
    assert layer_columns(run) == ["_unused_1", "rain", "snow"]
    globe.ingest("hail", {CELL: 3})
    assert layer_columns(run) == ["hail", "rain", "snow"]
    assert run("SELECT has_column_privilege('pg_signal_backend', '{view}', 'hail', 'SELECT')") == [
        (False,)
    ]
    assert run("SELECT id, wet.rain, hail FROM wet JOIN {view} USING (id)") == [(CELL, 2, 3)]

    run("DROP VIEW wet")
    run("ALTER DEFAULT PRIVILEGES IN SCHEMA hexdb_maps GRANT SELECT ON TABLES TO PUBLIC")
    globe.drop_layer("hail")
    assert layer_columns(run) == ["rain", "snow"]
    assert run(rights) == granted


@pytest.mark.superuser
@pytest.mark.tables
def test_the_right_to_read_a_view_is_enough(run, globe):
    globe.ingest("rain", {CELL: 2}, time="2024")
    run("GRANT USAGE ON SCHEMA hexdb_maps TO pg_monitor; GRANT SELECT ON {view} TO pg_monitor")
    run("SET LOCAL ROLE pg_monitor")
    assert run("SELECT sum(rain) FROM {view}") == [(2,)]
