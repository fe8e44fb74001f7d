from datetime import UTC, datetime

import numpy as np
import pytest

from hexdb.grid.strings import pack
from hexdb.storage.copy import copy_rows, encode, points


def test_every_type_comes_back_as_it_went(connect):
    connection = connect()
    connection.execute(
        "CREATE TABLE t (a smallint, b integer, c bigint, d real, e float8, f boolean,"
        " g timestamptz, h text, i bytea, j geometry, k bigint, l integer, m real)"
    )
    columns = {
        "a": np.int16([-2, 0, 32767]),
        "b": np.ma.array(np.int32([1, 2, 3]), mask=[False, True, False]),
        "c": np.int64([[2**53, 0], [-1, 0], [8, 0]])[:, 0],
        "d": np.float32([np.nan, 0.5, np.inf]),
        "e": np.array([0.1, np.nan, np.nan], ">f8"),
        "f": np.array([True, False, True]),
        "g": np.array(["1999-12-31T23:59:59", "NaT", "2024-02-29"], "datetime64[s]"),
        "h": "Zürich",
        "i": pack([b"", None, b"\0\xff"]),
        "j": points(np.array([1.0, 2, 3]), np.array([-4.0, 5, 6]), 4326),
        "k": np.int64(7),
        "l": None,
        "m": np.float32("nan"),
    }
    copy_rows(connection, "mine.t", columns)

    rows = connection.execute("SELECT a, b, c, d, e, f, g, h, i, ST_AsEWKT(j), k, l, m FROM t")
    assert list(zip(*rows, strict=True)) == [
        (-2, 0, 32767),
        (1, None, 3),
        (2**53, -1, 8),
        (None, 0.5, np.inf),
        (0.1, None, None),
        (True, False, True),
        (datetime(1999, 12, 31, 23, 59, 59, tzinfo=UTC), None, datetime(2024, 2, 29, tzinfo=UTC)),
        ("Zürich",) * 3,
        (b"", None, b"\0\xff"),
        ("SRID=4326;POINT(1 -4)", "SRID=4326;POINT(2 5)", "SRID=4326;POINT(3 6)"),
        (7,) * 3,
        (None,) * 3,
        (None,) * 3,
    ]


@pytest.mark.parametrize("count", [0, 1, 500])
def test_random_rows_equal_those_that_the_server_would_send(connect, count):
    random = np.random.default_rng(count)
    blobs = [random.bytes(size) if size >= 0 else None for size in random.integers(-1, 9, count)]
    heights = np.where(random.random(count) < 0.3, np.nan, random.random(count))
    statement = (
        "COPY (SELECT i, b, nullif(h, 'NaN') FROM unnest(%s::int8[], %s::bytea[], %s::float8[])"
    )
    with (
        connect().cursor() as cursor,
        cursor.copy(
            f"{statement} t (i, b, h)) TO STDOUT (FORMAT binary)",
            (list(range(count)), blobs, heights.tolist()),
        ) as copy,
    ):
        sent = b"".join(map(bytes, copy))
    assert encode([np.arange(count), pack(blobs), heights]).tobytes() == sent[19:-2]


def test_columns_that_do_not_fit_are_refused():
    with pytest.raises(ValueError, match="one length"):
        encode([np.arange(2), np.arange(3)])
    with pytest.raises(TypeError, match="object"):
        encode([np.array([None, 1])])
