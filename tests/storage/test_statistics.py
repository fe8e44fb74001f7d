import hexdb
from tests.databases import query

COUNTED = "SELECT reltuples FROM pg_class WHERE oid = 'hexdb.cells'::regclass"


def test_a_load_analyzes_all_maps_only_if_it_changes_them_by_a_tenth(fresh_url):
    with hexdb.connect(fresh_url) as db:
        for name, frequency, counted in ("first", 8, 642), ("tiny", 1, 642), ("more", 3, 746):
            db.load(name, hexdb.Grid(frequency))
            assert query(fresh_url, COUNTED) == [(counted,)]
