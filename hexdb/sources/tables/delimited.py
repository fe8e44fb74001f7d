"""CSV as people save it: any separator, any encoding, and titles above the header."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from hexdb.errors import InputError
from hexdb.sources.files import Source
from hexdb.sources.tables.table import BadRow, Request, Table, no_location
from hexdb.sources.tables.text import guessed_encoding, open_text

_SEPARATORS = ",;\t| "
_HEAD_LINES = 300  # how far down the header may stand
_BATCH_ROWS = 300  # few enough to be gone before the garbage collector looks at them
_MAX_FIELD_CHARACTERS = 1 << 30  # a country's outline as WKT is one field
_REMARK = re.compile(r"\s*(#|//|```|\x1a|$)")


class _Layout(NamedTuple):
    separator: str
    header_line: int
    headings: list[str]
    least_fields: int


def read_delimited(source: Source, request: Request, encoding: str | None) -> Table:
    csv.field_size_limit(max(csv.field_size_limit(), _MAX_FIELD_CHARACTERS))
    with open_text(source, encoding) as file:
        layout = _find_layout(list(islice(file, _HEAD_LINES)), request, source)
        picked = request.pick(layout.headings, source.name, located=False)
        file.seek(0)
        bad: list[BadRow] = []
        rows = _data_rows(file, layout, max(picked.values()) + 1, bad, source)
        lines = [np.empty(0, dtype=np.int64)]
        batches = {role: [np.empty(0, dtype="T")] for role in picked}
        while batch := list(islice(rows, _BATCH_ROWS)):
            lines.append(np.array([line for line, _ in batch]))
            for role, place in picked.items():
                texts = map(itemgetter(place), map(itemgetter(1), batch))
                batches[role].append(np.array(list(texts), dtype="T"))
    return Table(
        name=source.name,
        record={**source.describe(), "separator": layout.separator},
        unit="line",
        numbers=np.concatenate(lines),
        headings={role: layout.headings[place] for role, place in picked.items()},
        columns={role: np.concatenate(parts) for role, parts in batches.items()},
        bad=bad,
        guessed_encoding=guessed_encoding(file, encoding),
    )


def _reader(lines: Iterable[str], separator: str) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _split(line: str, separator: str) -> list[str]:
    return next(_reader([line], separator), [])


def _find_layout(head: list[str], request: Request, source: Source) -> _Layout:
    """Of the separators that give a header, the one that splits the rows into most fields."""
    layouts: list[_Layout] = []
    for separator in _SEPARATORS:
        if separator == " " and layouts:  # it would split headings of several words
            break
        if header := _find_header(head, separator, request):
            layouts.append(_layout(head, separator, *header))
    if layouts:
        return max(layouts, key=lambda layout: layout.least_fields)
    for start, line in enumerate(head):
        # A lone column of shapes or IDs. No tab will split it, as WKT's commas and spaces would.
        if len(headings := _split(line, "\t")) == 1 and request.locate(headings):
            return _layout(head, "\t", start, headings)

    splits = (_split(line, mark) for line in head for mark in _SEPARATORS[:-1])
    headings = max(splits, key=len, default=[])
    if not "".join(headings).strip():
        raise InputError(f"{source.name} is empty.", "Export or download it again.")
    raise no_location(source.name, headings)


def _find_header(head: list[str], separator: str, request: Request) -> tuple[int, list[str]] | None:
    """The widest line that names the coordinates; of equals, the last one above the data."""
    found, width, has_data = None, 2, False
    for start, line in enumerate(head):
        headings = _split(line.lstrip("# "), separator)
        filled = sum(bool(text.strip()) for text in headings)
        located = request.locate(headings) if filled >= width + has_data else {}
        if located and (found is None or filled > width or "x" in located):
            found, width, has_data = (start, headings), filled, False
        elif found and filled > 1 and any(map(str.isdigit, line)):
            has_data = True
    return found


def _layout(head: list[str], separator: str, start: int, headings: list[str]) -> _Layout:
    while not headings[-1].strip():
        headings.pop()
    below = [row for row in _reader(head[start + 1 :], separator) if "".join(row).strip()]
    widths = Counter(min(len(row), len(headings)) for row in below)
    usual = max(widths, key=lambda width: (widths[width], width), default=len(headings))
    return _Layout(separator, start + 1, [text.strip() for text in headings], usual)


def _data_rows(
    file: Iterable[str], layout: _Layout, needed: int, bad: list[BadRow], source: Source
) -> Iterator[tuple[int, list[str]]]:
    """Each row with its line number. A row with too few or too many fields may be shifted: bad."""
    reader = _reader(islice(file, layout.header_line, None), layout.separator)
    least, most = max(layout.least_fields, needed), len(layout.headings)
    end = layout.header_line
    for row in reader:
        line, end = end + 1, layout.header_line + reader.line_num
        if end > line:
            _check_quotes(row, layout, line, source)
        if row == layout.headings:  # where files were joined
            continue
        if least <= len(row) <= most and row[0].strip():
            yield line, row
        elif not "".join(row).strip() or (len(row) < least and _REMARK.match(row[0] or "-")):
            continue
        elif len(row) < least or "".join(row[most:]).strip():
            bad.append(BadRow(line, f"it has {len(row)} fields, and the header {most}"))
        else:
            yield line, row


def _check_quotes(row: list[str], layout: _Layout, line: int, source: Source) -> None:
    """A stray quote swallows the rows after it, which then look like one long text."""
    for text in row:
        swallowed = text.splitlines()[1:]
        if any(part.count(layout.separator) >= layout.least_fields - 1 for part in swallowed):
            raise InputError(
                f"A quote on line {line} of {source.name} is not closed before the next row.",
                'Close it, or write a quote inside quoted text twice ("").',
            )
