"""Geometry with some of its columns, from anything that an ingest reads."""

import geopandas
import numpy as np
import pytest
import shapely

from hexdb.errors import HexdbWarning, InputError
from hexdb.sources import read_features

LINES = shapely.linestrings([[(0, 0), (1, 1)], [(2, 2), (3, 3)]])
ROADS = geopandas.GeoDataFrame(
    {"Name": ["High Street", None, None], "speed": ["50", "1", "7,5"]},
    geometry=[LINES[0], None, LINES[1]],
    crs=4326,
)


def test_columns_stay_with_their_geometry(tmp_path, tx):
    ROADS.to_file(tmp_path / "roads.gpkg")
    ROADS.to_csv(tmp_path / "roads.csv", index=False)
    query = """
        SELECT name, speed, ST_GeomFromText(wkt, 4326) FROM (VALUES
            ('High Street', 50, 'LINESTRING(0 0, 1 1)'), (NULL, 1, NULL),
            (NULL, 7.5, 'LINESTRING(2 2, 3 3)')) road (name, speed, wkt)"""
    for source in ROADS, iter([ROADS[:1], ROADS[1:]]), *sorted(tmp_path.iterdir()), query:
        with pytest.warns(HexdbWarning, match="left out 1"):
            found = read_features(
                source, 4326, fields=["speed"], optional_fields=["name", "toll"], connection=tx
            )
        assert shapely.equals(found.geometries, LINES).all()
        assert (list(found.columns), found.positions.tolist()) == (["speed", "name"], [0, 2])
        assert found.texts("name") == ["High Street", None]
        np.testing.assert_array_equal(found.numbers("speed"), [50, 7.5])


def test_a_missing_column_is_named():
    assert read_features(LINES, optional_fields=["name", "toll"]).columns == {}
    for source in LINES, ROADS[:1]:
        with pytest.raises(InputError, match="no column 'toll'"):
            read_features(source, fields=["toll"])
    with pytest.raises(InputError, match="'High Street', which is not a number"):
        read_features(ROADS[:1], fields=["name"]).numbers("name")
