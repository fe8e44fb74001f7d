import pytest

import hexdb
from tests.databases import query

COUNTED = "SELECT reltuples FROM pg_class WHERE oid = 'hexdb.cells'::regclass"
ANALYZED_ARRAYS = """
SELECT tablename, attname FROM pg_stats
WHERE schemaname = 'hexdb' AND tablename ~ '_blocks$|^coast_' AND most_common_elems IS NOT NULL
"""


@pytest.mark.tables
def test_a_load_analyzes_all_maps_only_if_it_changes_them_by_a_tenth(fresh_url):
    """The arrays of blocks are never analyzed."""
    with hexdb.connect(fresh_url) as db:
        for name, frequency, counted in ("first", 8, 642), ("tiny", 1, 642), ("more", 3, 746):
            db.load(name, hexdb.Grid(frequency))
            assert query(fresh_url, COUNTED) == [(counted,)]
    query(fresh_url, "ANALYZE hexdb.graph_blocks, hexdb.cost_blocks")
    assert query(fresh_url, ANALYZED_ARRAYS) == []
