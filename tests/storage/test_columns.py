from hexdb import Grid, orm
from hexdb.storage.columns import COLUMNS, plain_columns

TYPES = {"int2": "int16", "int8": "int64", "float4": "float32", "float8": "float64"}


def test_the_columns_are_those_of_the_tables_the_views_and_the_models(load, sql):
    load("world", Grid(1))
    query = (
        "SELECT column_name, udt_name FROM information_schema.columns"
        " WHERE (table_schema, table_name) = (%s, %s) ORDER BY ordinal_position"
    )
    for kind, columns in COLUMNS.items():
        _, *stored = sql(query, "hexdb", f"{kind}s")
        assert [(name, TYPES.get(type, type)) for name, type in stored] == [c[:2] for c in columns]
        *shown, _ = sql(query, "hexdb_maps", f"world_{kind}s")
        assert [name for name, _ in shown] == [c.name for c in plain_columns(kind)]
        assert getattr(orm, kind.title()).__table__.c.keys()[1:] == [c.name for c in columns]
