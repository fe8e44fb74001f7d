"""hexdb's public SQL objects, as PostgreSQL's catalog describes them."""

import json
import re
from dataclasses import dataclass

import psycopg

INTERNAL = "Internal:"

FUNCTIONS = r"""
SELECT proname, pg_get_function_arguments(p.oid), pg_get_function_result(p.oid),
       CASE provolatile WHEN 'i' THEN 'immutable' WHEN 's' THEN 'stable' ELSE 'volatile' END,
       obj_description(p.oid, 'pg_proc')
FROM pg_proc p
WHERE pronamespace = 'hexdb'::regnamespace AND proname !~ '^_'
ORDER BY proname, p.oid
"""

RELATIONS = r"""
SELECT relname, relkind <> 'c',
       coalesce(obj_description(c.oid, 'pg_class'), obj_description(reltype, 'pg_type')),
       (SELECT json_agg(json_build_array(attname, format_type(atttypid, atttypmod),
                                         col_description(c.oid, attnum)) ORDER BY attnum)
        FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped)
FROM pg_class c
WHERE relnamespace = 'hexdb'::regnamespace AND relkind IN ('r', 'p', 'c')
  AND NOT relispartition AND relname !~ '^_' AND relname <> 'schema_revision'
ORDER BY c.oid
"""


@dataclass(frozen=True)
class Function:
    name: str
    arguments: str
    result: str
    volatility: str
    comment: str | None

    @property
    def signature(self) -> str:
        return f"{self.name}({self.arguments}) → {self.result}"


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    comment: str | None


@dataclass(frozen=True)
class Relation:
    """A table, or a row type."""

    name: str
    is_table: bool
    comment: str | None
    columns: list[Column]

    @property
    def public_columns(self) -> list[Column]:
        return [column for column in self.columns if not is_internal(column.comment)]


def functions(url: str) -> list[Function]:
    return [
        Function(name, _plain(arguments), _plain(result), volatility, _description(comment))
        for name, arguments, result, volatility, comment in query(url, FUNCTIONS)
    ]


def _description(comment: str | None) -> str | None:
    """A tile function's comment is TileJSON."""
    return json.loads(comment)["description"] if comment and comment[0] == "{" else comment


def relations(url: str) -> list[Relation]:
    return [
        Relation(name, is_table, comment, [Column(a, _plain(b), c) for a, b, c in columns])
        for name, is_table, comment, columns in query(url, RELATIONS)
        if not is_internal(comment)
    ]


def is_internal(comment: str | None) -> bool:
    return (comment or "").startswith(INTERNAL)


def query(url: str, statement: str) -> list[tuple]:
    with psycopg.connect(url) as connection:
        connection.execute(
            "SELECT set_config('search_path', 'hexdb, ' || extnamespace::regnamespace, true)"
            " FROM pg_extension WHERE extname = 'postgis'"
        )
        return connection.execute(statement).fetchall()


def _plain(sql: str) -> str:
    """Shorten what PostgreSQL prints, into what a person would write."""
    sql = sql.replace("double precision", "float8").replace(
        "timestamp with time zone", "timestamptz"
    )
    return re.sub(r"::[\w\[\]]+", "", sql).replace(" DEFAULT ", " = ")
