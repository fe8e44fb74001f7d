"""Asking one question of the C kernels and of PL/pgSQL."""

import numpy as np

from hexdb.db import native
from hexdb.db.connection import Link
from tests.sql.grids import FINEST

EXTREMES = [0, 5e-324, 1e-170, 1, -90, 180, 36_000, 36_001, 1e7, 1e17, -1e308, np.inf, np.nan]

# The answer, or the error, as text: one query can then try many bad inputs.
ATTEMPT = """
CREATE FUNCTION pg_temp.attempt(call text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE answer text;
BEGIN
    EXECUTE 'SELECT ' || call INTO answer;
    RETURN answer;
EXCEPTION WHEN OTHERS THEN
    RETURN 'error: ' || SQLERRM;
END $$
"""


def with_and_without(tx, query, *parameters):
    in_c = tx.exec_driver_sql(query, parameters).all()
    native.disable(Link(tx))
    return in_c, tx.exec_driver_sql(query, parameters).all()


def attempts(tx, calls):
    tx.exec_driver_sql(ATTEMPT)
    answers = with_and_without(tx, "SELECT pg_temp.attempt(unnest(%s::text[]))", calls)
    return [[row[0] for row in rows] for rows in answers]


def damaged_grids(count):
    random = np.random.default_rng(0)
    numbers = [f"'{value}'" for value in EXTREMES] + ["NULL"]
    fields = [
        ["'icosahedron'", "'octahedron'", "'tetrahedron'", "'plane'", "'cube'", "''", "NULL"],
        [1, 2, 7, FINEST, FINEST + 1, 0, -1, 2**31 - 1, "NULL"],
        ["'equal_area'", "'gnomonic'", "'kinked'", "repeat('x', 9999)", "NULL"],
        numbers,
        [0, 4326, -1, "NULL"],
        *[numbers] * 4,
    ]
    rows = [", ".join(str(random.choice(field)) for field in fields) for _ in range(count)]
    return [f"ROW({row})::hexdb.grid" for row in rows]
