"""Workbooks as people save them."""

from datetime import date

import openpyxl
import pytest

from hexdb.errors import InputError
from hexdb.grid import Grid
from hexdb.sources.tables.headings import Field
from tests.terrain.helpers import vector_layer

GRID = Grid(5000)
HEADER, ZUG, LIMA = ["lon", "lat", "people"], [8.52, 47.17, 31000], [-77.04, -12.05, 1200.5]
EXPECTED = {GRID.cell_at(*row[:2]): row[2] for row in (ZUG, LIMA)}


@pytest.fixture
def read(tmp_path):
    def read(sheets, merged=None, **request):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for name, rows in (sheets if isinstance(sheets, dict) else {"Data": sheets}).items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        if merged:
            sheet.merge_cells(merged)
        book.save(tmp_path / "a.xlsx")
        return vector_layer(tmp_path / "a.xlsx", GRID, fields=(Field("people"),), **request)

    return read


SAVED = {
    "title": [["Towns, by lat and lon"], ["Exported", date(2024, 3, 1)], [], HEADER, ZUG, LIMA],
    "numbers as text": [HEADER, ["8.52", "47.17", "31000"], [" -77.04", "-12.05", "1,200.5"]],
    "commas as text": [HEADER, ["8,52", 47.17, "31.000"], [-77.04, "-12,05", "1.200,5"]],
    "margins": [[], *([None, *row] for row in (HEADER, ZUG, [], LIMA))],
    "headings": [["Longitude (°)", " LAT ", "People\n(2024)"], ZUG, LIMA],
    "notes on another sheet": {"Notes": [["Read me"]], "Empty": [], "Data": [HEADER, ZUG, LIMA]},
    "header repeated": [HEADER, ZUG, HEADER, LIMA, ["# end"]],
}


@pytest.mark.parametrize("sheets", SAVED.values(), ids=SAVED)
def test_a_workbook_as_saved(read, sheets):
    layer = read(sheets)
    assert (layer.values, layer.bad) == (EXPECTED, [])


def test_a_total_and_an_error_are_left_out_by_their_rows(read):
    layer = read([["Title"], HEADER, ZUG, LIMA, [1, 1, "#DIV/0!"], ["Total", None, 32200.5]])
    assert layer.values == EXPECTED
    assert [row.number for row in layer.bad][-1] == 6


def test_what_a_workbook_leaves_open_is_named(read):
    sheets = {"2023": [HEADER, ZUG], "2024": [HEADER, LIMA]}
    with pytest.raises(InputError, match=r"several tables.*--variable.*2023, 2024"):
        read(sheets)
    assert read(sheets, table="2023,2024").values == EXPECTED
    with pytest.raises(InputError, match="rows 2 to 3 share one merged cell of 'people'"):
        read([HEADER, ZUG, LIMA], merged="C2:C3")
    with pytest.raises(InputError, match=r"formula.*never been calculated"):
        read([HEADER, ZUG, [*LIMA[:2], "=1200+0.5"]])
