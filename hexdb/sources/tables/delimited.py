"""CSV as people save it, with any separator, read a stretch of lines at a time.

In a large file Arrow parses the regular lines, if it is installed, and Python's csv the others.
"""

import csv
import io
from collections import Counter
from collections.abc import Iterable, Iterator
from importlib.util import find_spec
from itertools import chain, islice
from typing import Any, NamedTuple, TextIO

import numpy as np

from hexdb.errors import InputError
from hexdb.sources.files import Source
from hexdb.sources.tables import header
from hexdb.sources.tables.columns import Column
from hexdb.sources.tables.headings import Request, Role
from hexdb.sources.tables.table import BadRow, Table
from hexdb.sources.tables.text import open_text

_SEPARATORS = ",;\t| "
_STRETCH_CHARACTERS = 4 << 20
_WORTH_ARROW_CHARACTERS = 1 << 20
_MAX_FIELD_CHARACTERS = 1 << 30  # a country's outline as WKT is one field


class _Layout(NamedTuple):
    separator: str
    header_line: int
    headings: list[str]
    least_fields: int
    usual_fields: int


def read_delimited(source: Source, request: Request) -> Iterator[Table]:
    csv.field_size_limit(max(csv.field_size_limit(), _MAX_FIELD_CHARACTERS))
    with open_text(source, request.encoding) as file:
        layout = _find_layout(list(islice(file, header.HEAD_ROWS)), request, source)
        file.seek(0)
        yield from _Body(file, layout, source, request).tables()


def _reader(lines: Iterable[str], separator: str) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _split(head: list[str], separator: str) -> list[list[str]]:
    return [next(_reader([line.lstrip("# ")], separator), []) for line in head]


def _find_layout(head: list[str], request: Request, source: Source) -> _Layout:
    """Of the separators that give a header, the one that splits the rows into most fields."""
    layouts: list[_Layout] = []
    for separator in _SEPARATORS:
        if separator == " " and layouts:  # it would split headings of several words
            break
        if (start := header.find_header(_split(head, separator), request)) is not None:
            layouts.append(_layout(head, separator, start))
    if layouts:
        return max(layouts, key=lambda layout: layout.least_fields)
    # A tab splits no shape, as WKT's commas and spaces would.
    if (start := header.find_lone_header(_split(head, "\t"), request)) is not None:
        return _layout(head, "\t", start)
    rows = chain(*(_split(head, mark) for mark in _SEPARATORS[:-1]))
    raise header.no_header(source.name, rows, request)


def _layout(head: list[str], separator: str, start: int) -> _Layout:
    headings = header.trimmed(*_split([head[start]], separator))
    widths = [len(row) for row in _reader(head[start + 1 :], separator) if "".join(row).strip()]
    least = _commonest([min(width, len(headings)) for width in widths]) or len(headings)
    return _Layout(separator, start + 1, headings, least, _commonest(widths))


def _commonest(widths: list[int]) -> int:
    counts = Counter(widths)
    return max(counts, key=lambda width: (counts[width], width), default=0)


class _Body:
    """The lines below the header."""

    def __init__(self, file: TextIO, layout: _Layout, source: Source, request: Request) -> None:
        self._file, self._layout, self._source = file, layout, source
        self._picked = request.pick(layout.headings, source.name, located=False)
        self._least = max(layout.least_fields, max(self._picked.values()) + 1)
        self._encoding = None if request.encoding else file.encoding
        self._lines_read = len(list(islice(file, layout.header_line)))

    def tables(self) -> Iterator[Table]:
        while True:
            text = self._file.read(_STRETCH_CHARACTERS)
            is_last = len(text) < _STRETCH_CHARACTERS
            text += self._file.readline()
            yield from self._by_arrow(text) or [self._by_python(self._all_rows(text))]
            if is_last:
                return

    def _all_rows(self, text: str) -> Iterator[tuple[int, list[str]]]:
        """Each row with its line number. The last may run on into the file, within quotes."""
        lines, start = _lines(text), self._lines_read
        reader = _reader(chain(lines, self._file), self._layout.separator)
        while reader.line_num < len(lines):
            line, row = self._lines_read + 1, next(reader)
            self._lines_read = start + reader.line_num
            if self._lines_read > line:
                self._check_quotes(row, line)
            yield line, row

    def _by_python(self, rows: Iterable[tuple[int, list[str]]]) -> Table:
        """A row with too few or too many fields may be shifted, and so is bad."""
        headings, least = self._layout.headings, self._least
        most, numbers, bad = len(headings), [], []
        texts: dict[int, list[str]] = {place: [] for place in self._picked.values()}
        for line, row in rows:
            if not (least <= len(row) <= most and row[0].strip()):
                if not "".join(row).strip():
                    continue
                if len(row) < least and header.REMARK.match(row[0] or "-"):
                    continue
                if len(row) < least or "".join(row[most:]).strip():
                    bad.append(BadRow(line, f"it has {len(row)} fields, and the header {most}"))
                    continue
            if row[:most] != headings:  # which recur where files were joined
                numbers.append(line)
                for place, column in texts.items():
                    column.append(row[place])
        columns = {role: np.array(texts[place], dtype="T") for role, place in self._picked.items()}
        return self._table(np.array(numbers, dtype=np.int64), columns, bad)

    def _by_arrow(self, text: str) -> list[Table]:
        """The regular lines, and the others if there are any; nothing unless each line is a row."""
        layout = self._layout
        if (
            len(text) < _WORTH_ARROW_CHARACTERS
            or layout.separator == " "
            or layout.usual_fields < self._least
            or ('"' in text and (text.count('"') % 2 or f'{layout.separator} "' in text))
            or not find_spec("pyarrow")
        ):
            return []
        import pyarrow
        from pyarrow import compute

        spare = range(len(layout.headings), layout.usual_fields)  # where all lines end in commas
        table, ragged = _parse(text, layout, {*self._picked.values(), *spare})
        count = len(table or ()) + len(ragged)
        if table is None or ('"' in text and count != _count_lines(text)):
            return []
        first = next(iter(self._picked.values()))
        blank_or_header = pyarrow.array(["", layout.headings[first]])
        is_odd = compute.is_in(compute.ascii_trim_whitespace(table[str(first)]), blank_or_header)
        for place in spare:
            is_odd = compute.or_(is_odd, compute.not_equal(table[str(place)], ""))
        lines, is_odd = np.delete(np.arange(count), ragged), is_odd.to_numpy()
        if is_odd.any():
            table = table.filter(~is_odd)
        start, self._lines_read = self._lines_read + 1, self._lines_read + count
        columns = {role: table[str(place)].combine_chunks() for role, place in self._picked.items()}
        tables = [self._table(start + lines[~is_odd], columns, [])]
        if odd := sorted([*ragged, *lines[is_odd].tolist()]):
            texts = _lines(text)
            rows: Any = ((start + i, next(_reader([texts[i]], layout.separator), [])) for i in odd)
            tables.append(self._by_python(rows))
        return tables

    def _table(self, numbers: Any, columns: dict[Role, Column], bad: list[BadRow]) -> Table:
        return Table(
            name=self._source.name,
            record={**self._source.describe(), "separator": self._layout.separator},
            unit="line",
            numbers=numbers,
            headings={role: self._layout.headings[place] for role, place in self._picked.items()},
            columns=columns,
            bad=bad,
            is_file=True,
            guessed_encoding=self._encoding,
        )

    def _check_quotes(self, row: list[str], line: int) -> None:
        """A stray quote swallows the rows after it, which then look like one long text."""
        separator, least = self._layout.separator, self._layout.least_fields
        if any(
            part.count(separator) >= least - 1 for text in row for part in text.splitlines()[1:]
        ):
            raise InputError(
                f"A quote on line {line} of {self._source.name} is not closed before the next row.",
                'Close it, or write a quote inside quoted text twice ("").',
            )


def _lines(text: str) -> list[str]:
    return io.StringIO(text, newline="").readlines()


def _count_lines(text: str) -> int:
    returns = text.count("\r") - text.count("\r\n") if "\r" in text else 0
    return text.count("\n") + returns + (text[-1] not in "\r\n")


def _parse(text: str, layout: _Layout, places: set[int]) -> tuple[Any, list[int]]:
    """An Arrow table of text, or None; and the rows, from 0, left out for their width."""
    import pyarrow
    from pyarrow import csv as arrow

    ragged = []

    def skip(row: Any) -> str:
        ragged.append(row.number - 1)
        return "skip"

    data, names = text.encode(), list(map(str, range(layout.usual_fields)))
    types = {str(place): pyarrow.string() for place in places}
    try:
        table = arrow.read_csv(
            pyarrow.BufferReader(data),
            arrow.ReadOptions(use_threads=False, block_size=len(data) + 1, column_names=names),
            arrow.ParseOptions(
                delimiter=layout.separator, ignore_empty_lines=False, invalid_row_handler=skip
            ),
            arrow.ConvertOptions(column_types=types, include_columns=list(types), check_utf8=False),
        )
    except pyarrow.ArrowInvalid:
        return None, []
    return table, ragged
