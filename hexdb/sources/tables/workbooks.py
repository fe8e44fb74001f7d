"""Workbooks of Excel and LibreOffice. A sheet's header is found as a CSV file's is."""

import re
import zipfile
from collections.abc import Iterator
from typing import Any

import numpy as np

from hexdb.errors import InputError, import_extra
from hexdb.sources.files import Source
from hexdb.sources.tables import header
from hexdb.sources.tables.headings import Request, choose_tables
from hexdb.sources.tables.table import Table

# Under t="str", an empty result is an empty text.
_NO_RESULT = re.compile(
    rb'<c r="(\w+)"(?![^>]*t="str")[^>]*><f\b[^>]*>[^<]*(?:</f>)?(?:<v ?/>|<v></v>)?</c>'
)


def read_workbook(source: Source, request: Request) -> Iterator[Table]:
    calamine = import_extra("python_calamine", "files")
    try:
        with source.path.open("rb") as file, calamine.load_workbook(file) as book:
            names = [
                sheet.name
                for sheet in book.sheets_metadata
                if sheet.typ == calamine.SheetTypeEnum.WorkSheet
            ]
            if request.table is not None:
                names = choose_tables(names, names, request.table, source.name)
            merged = _tells_merged_cells(source)
            sheets = {
                name: book.get_sheet_by_name(name, load_merged_cells=merged) for name in names
            }
    except (calamine.CalamineError, OSError) as error:
        hint = "Check that the file is whole, has no password, and is a workbook."
        raise source.unreadable(error, hint) from None

    heads = {name: _head(sheet) for name, sheet in sheets.items()}
    starts = {name: _find_header(head, request) for name, head in heads.items()}
    found = {name: start for name, start in starts.items() if start is not None}
    if not found or (request.table is not None and len(found) < len(starts)):
        rows = (row for name, head in heads.items() if name not in found for row in head)
        raise header.no_header(source.name, rows, request)
    for name in choose_tables(list(found), list(found), request.table, source.name):
        headings = heads[name][found[name]]
        yield from _read_sheet(sheets[name], found[name], headings, source, request).batches()


def _tells_merged_cells(source: Source) -> bool:
    """The library reads those of Excel's formats only."""
    return not source.has_suffix(".ods")


def _head(sheet: Any) -> list[list[str]]:
    rows = sheet.to_python(skip_empty_area=False, nrows=header.HEAD_ROWS)
    return [header.trimmed(list(map(_text, row))) for row in rows]


def _text(cell: Any) -> str:
    """A heading such as 2020 is held as a float."""
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def _find_header(head: list[list[str]], request: Request) -> int | None:
    start = header.find_header(head, request)
    return header.find_lone_header(head, request) if start is None else start


def _read_sheet(
    sheet: Any, start: int, headings: list[str], source: Source, request: Request
) -> Table:
    picked = request.pick(headings, source.name, located=False)
    rows = enumerate(sheet.to_python(skip_empty_area=False), 1)
    kept = {number: row for number, row in rows if number > start + 1 and _is_data(row, headings)}
    merged = sheet.merged_cell_ranges if _tells_merged_cells(source) else []
    for (top, left), (bottom, _) in merged:
        if left in picked.values() and top + 1 in kept and bottom + 1 in kept and bottom > top:
            raise InputError(
                f"In {source.name}, rows {top + 1} to {bottom + 1} share one merged cell of "
                f"{headings[left]!r}, which could be the value of each or of all.",
                "Unmerge it, and fill in each row.",
            )
    blanks = {
        f"{_letters(place)}{number}"
        for place in picked.values()
        for number, row in kept.items()
        if row[place] == ""
    }
    if blanks and (cell := min(blanks.intersection(_uncalculated(source)), default=None)):
        raise InputError(
            f"In {source.name}, the formula in {cell} has never been calculated.",
            "Open the workbook in a spreadsheet program, and save it.",
        )
    return Table(
        name=source.name,
        record={**source.describe(), "table": sheet.name},
        unit="row",
        numbers=np.fromiter(kept, np.int64),
        headings={role: headings[place] for role, place in picked.items()},
        columns={
            role: np.fromiter((row[place] for row in kept.values()), object)
            for role, place in picked.items()
        },
        is_file=True,
    )


def _letters(place: int) -> str:
    return (_letters(place // 26 - 1) if place >= 26 else "") + chr(ord("A") + place % 26)


def _uncalculated(source: Source) -> Iterator[str]:
    """Programs write formulas with no result, which the library reads as blanks."""
    if zipfile.is_zipfile(source.path):
        with zipfile.ZipFile(source.path) as archive:
            for name in archive.namelist():
                if name.startswith("xl/worksheets/"):
                    yield from map(bytes.decode, _NO_RESULT.findall(archive.read(name)))


def _is_data(row: list[Any], headings: list[str]) -> bool:
    texts = header.trimmed(list(map(_text, row)))
    is_remark = len(texts) == 1 and header.REMARK.match(texts[0])
    return bool(texts) and texts != headings and not is_remark
