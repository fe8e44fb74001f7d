"""Tables of H3 cells as layers, against the h3 library's own look-up."""

from functools import partial

import h3
import numpy as np
import pandas
import polars
import pyarrow
import pytest
import shapely

from hexdb import HexdbWarning, InputError
from hexdb.sources import h3_cells
from hexdb.sources.shapes import wrap
from tests.areas import true_area_m2
from tests.grid.grids import random_points

ZURICH = h3.latlng_to_cell(47.37, 8.54, 5)


@pytest.mark.parametrize("resolution", [0, 1])
def test_the_polygons_tile_the_globe_as_h3_does(resolution):
    cells = h3_cells.near(resolution, lambda lon, _: 0 * lon)
    assert len(cells) == h3.get_num_cells(resolution)
    shapes = np.array(list(map(wrap, h3_cells.polygons(cells))))
    assert shapely.is_valid(shapes).all()
    assert shapely.area(shapes).sum() == pytest.approx(360 * 180, rel=1e-12)
    lon, lat = random_points(2000)
    point, found = shapely.STRtree(shapes).query(shapely.points(lon, lat), "within")
    expected = [h3.latlng_to_cell(lat[k], lon[k], resolution) for k in point]
    assert (np.array(h3_cells.names(cells[found])) == expected).mean() > 0.998


@pytest.mark.parametrize("place", [(180, 0), (-180, 65), (0, 90), (0, -90), (10.536, 64.7)])
def test_cells_keep_their_sum_and_smear_nowhere(globe, place):
    cells = [h3.latlng_to_cell(place[1], place[0], resolution) for resolution in (1, 4, 15)]
    report = globe.ingest("n", {"hex": cells, "n": [1, 10, 100]}, h3_field="hex", stat="sum")
    assert report.total == pytest.approx(111, rel=1e-7)
    assert globe.grid.steps(globe.layer_values("n").parts, globe.cell_at(*place)).max() <= 1


def test_a_cell_over_a_pole_has_its_area():
    cell = h3.latlng_to_cell(90, 0, 2)
    [shape] = h3_cells.polygons(np.array([h3.str_to_int(cell)]))
    flattened = (6399.59 / 6371.007) ** 2  # H3 measures on a sphere
    assert true_area_m2(shape) == pytest.approx(h3.cell_area(cell, "m^2") * flattened, rel=1e-3)


def test_every_way_to_write_an_id(globe, tmp_path):
    number = h3.str_to_int(ZURICH)
    spelled = [ZURICH, ZURICH.upper(), f" 0x{ZURICH}", f"0{ZURICH}", str(number)]
    (tmp_path / "a.csv").write_text("n;H3 index\n" + "".join(f"1;{text}\n" for text in spelled))
    pandas.DataFrame({"h3_index": np.full(5, number, np.uint64), "n": 1}).to_parquet(
        tmp_path / "a.parquet"
    )
    for source in tmp_path / "a.csv", tmp_path / "a.parquet", {"h3index": [number], "n": [5]}:
        globe.ingest("n", source, h3_field="h3_index", stat="sum")
        cells, values = globe.layer_values("n")
        assert (cells.tolist(), values.tolist()) == (
            [globe.cell_at(8.54, 47.37)],
            [pytest.approx(5)],
        )


@pytest.mark.parametrize(
    ("bad", "remedy"),
    [
        ("Zürich", "15 hex digits"),
        ("8.54,47.37,5", "15 hex digits"),
        (h3.origin_to_directed_edges(ZURICH)[0], "not of an edge"),
        ("5.99534E+17", "spreadsheet"),
        ("599533142671359000", "spreadsheet"),
        ("599,533,142,671,359,999", "spreadsheet"),
    ],
)
def test_a_bad_id_says_what_would_work(globe, bad, remedy):
    with pytest.raises(InputError, match=r"row 2 has .* which is no H3 cell") as caught:
        globe.ingest("n", {"hex": [ZURICH, bad], "n": [1, 2]}, h3_field="hex")
    assert remedy in caught.value.hint


@pytest.mark.parametrize(
    "column", [partial(pandas.array, dtype="Int64"), pyarrow.array, polars.Series]
)
def test_integer_ids_stay_exact_beside_a_missing_one(globe, column):
    table = {"hex": column([None, h3.str_to_int(ZURICH)]), "n": [1, 2]}
    with pytest.warns(HexdbWarning, match="row 1: it has no hex"):
        assert globe.ingest("n", table, h3_field="hex").total == 2


def test_a_row_with_no_id_and_a_table_with_no_such_column(globe):
    with pytest.warns(HexdbWarning, match="row 1: it has no hex"):
        assert globe.ingest("n", {"hex": [None, ZURICH], "n": [1, 2]}, h3_field="hex").total == 2
    with pytest.raises(InputError, match="no single column 'cell'"):
        globe.ingest("n", {"hex": [ZURICH], "n": [1]}, h3_field="cell")
