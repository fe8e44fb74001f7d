import psycopg
import pytest

import hexdb
from hexdb.db.names import check_name

REFUSED = {
    "Earth": "earth",
    "my map": "my_map",
    "Zürich-Süd": "zurich_sud",
    "2024": "map_2024",
    "地球": "map",
    "": "map",
    "earth\n": "earth",
    "_earth": "earth",
    "a'; DROP TABLE hexdb.maps; --": "a_drop_table_hexdb_maps",
    'a" %s :b %(c)s \\': "a_s_b_c_s",
    "x" * 200: "x" * 40,
}


@pytest.mark.parametrize(("name", "suggestion"), REFUSED.items(), ids=range(len(REFUSED)))
def test_python_and_sql_refuse_a_name_with_the_same_suggestion(sql, name, suggestion):
    with pytest.raises(hexdb.InputError, match=f"such as '{suggestion}'") as in_python:
        check_name("map", name)
    with pytest.raises(psycopg.errors.InvalidParameterValue) as in_sql:
        sql("SELECT hexdb._check_name('map', %s)", name)
    assert in_sql.value.diag.message_hint == in_python.value.hint
    assert sql("SELECT hexdb._check_name('map', %s)", suggestion) == [(suggestion,)]
    assert check_name("map", suggestion) == suggestion
