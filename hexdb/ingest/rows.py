"""Tables, features and queries as layers: read once, a batch at a time, for all layers together."""

import contextvars
import os
from array import array
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import Any

import numpy as np

from hexdb.errors import InputError
from hexdb.grid import Grid
from hexdb.grid.arrays import Ints
from hexdb.ingest.options import spelled
from hexdb.ingest.target import Target
from hexdb.progress import Progress
from hexdb.sources.coordinates import parse_crs
from hexdb.sources.notices import one_warning_of_each_kind
from hexdb.sources.tables.headings import Field, Request
from hexdb.sources.tables.reading import is_iterator, read_tables
from hexdb.sources.tables.rows import Batch, Batches, Rows
from hexdb.sources.tables.table import Reread, Table
from hexdb.sources.times import Interval, Period, as_datetime
from hexdb.terrain.parts import MapParts, Pieces
from hexdb.terrain.vectors.layer import FIELDLESS_STATS, STATS, VectorLayer, VectorLayers

_MOST_LISTED = 1_000_000


class RowSource:
    def __init__(self, source: Any, targets: list[Target], grid: Grid, parts: MapParts) -> None:
        self._targets, self._request = targets, _request(targets)
        self._rows = Rows(self._request, grid.crs)
        while True:
            layers = [
                VectorLayer(reader, target.options.stat, target.given_kind, target.report.kind)
                for reader, target in zip(self._rows.fields, targets, strict=True)
            ]
            self._layers = VectorLayers(layers, grid, parts)
            try:
                with one_warning_of_each_kind():
                    table, count = self._read(source)
                break
            except Reread as remedy:
                if is_iterator(source):
                    raise InputError(
                        "A later frame shows that earlier ones were misread, and an iterator "
                        "cannot be read again. Nothing was changed.",
                        str(remedy),
                    ) from None
        for target, layer in zip(targets, layers, strict=True):
            self._describe(target, layer, table, count)

    def pieces(self, progress: Progress) -> Pieces:
        return self._layers.pieces(progress)

    def count_rows(self) -> None:
        """Only after the last piece is it known which rows met no part."""
        for target, layer in zip(self._targets, self._layers.layers, strict=True):
            if layer.outside:
                numbers, layer.outside = np.concatenate(layer.outside), []
                numbers.sort()
                is_few = len(numbers) <= _MOST_LISTED
                target.report.outside = numbers.tolist() if is_few else _compact(numbers)

    def _read(self, source: Any) -> tuple[Table, int]:
        """The last batch, and the number of rows."""
        count = 0
        tables = read_tables(source, self._request, self._targets[0].options.values)
        batches = self._rows.read(tables)
        # A user's iterator or connection may not suit another thread.
        with closing(_ahead(batches) if isinstance(source, str | os.PathLike) else batches) as each:
            for batch in each:
                count += len(batch.table.numbers) + len(batch.table.bad)
                if len(batch.table.numbers):
                    for role, target in enumerate(self._targets):
                        self._check_stat(target, role, batch.table)
                self._layers.add(batch)
        return batch.table, count

    def _check_stat(self, target: Target, role: int, table: Table) -> None:
        stat, field = target.options.stat, self._request.fields[role]
        if role not in table.columns and stat not in (None, *FIELDLESS_STATS):
            raise InputError(
                f"{table.name} has no values to take the {stat} of.", "Give them with values=."
            )
        if field.wanted == "numbers" and self._rows.fields[role].holds_text:
            is_old = field.as_text and not target.options.as_text
            holder = (
                "The layer" if is_old else f"The column {table.headings[role]!r} of {table.name}"
            )
            raise InputError(
                f"{holder} holds classes of text, which have no {stat}.",
                "Give --stat mode (stat= in Python) for each part's most common class, or "
                + ("--replace to start the layer anew." if is_old else "another --field."),
            )

    def _describe(self, target: Target, layer: VectorLayer, table: Table, count: int) -> None:
        report, options = target.report, target.options
        report.source, report.unit, report.read = table.name, table.unit, count
        report.kind, report.stat, report.field = layer.kind, layer.stat, layer.heading
        report.blank, report.bad = layer.blank, sorted(layer.bad)
        # An empty slice fits any layer.
        report.classes = layer.reader.classes if count else target.existing.classes
        report.value_unit = target.value_unit
        times = map(as_datetime, self._rows.slicer.times) if options.is_series else [target.time]
        target.files = {time: [table.record] for time in times}
        target.recorded = options.recorded(
            stat=layer.stat, field=layer.heading, crs=self._request.crs
        )


def _ahead(batches: Batches) -> Batches:
    """Read the next batch on a second core while this one is laid on the map."""
    context = contextvars.copy_context()

    def read() -> Batch | None:
        return context.run(lambda: next(batches, None))

    with ThreadPoolExecutor(1) as thread:
        try:
            coming = thread.submit(read)
            while batch := coming.result():
                coming = thread.submit(read)
                yield batch
        finally:
            thread.submit(context.run, batches.close)


def _compact(numbers: Ints) -> Any:
    """It reads as a list does, in a fifth of the memory."""
    compact = array("q")
    compact.frombytes(numbers.data.cast("B"))
    return compact


def _request(targets: list[Target]) -> Request:
    options = targets[0].options
    if (options.x_field is None) != (options.y_field is None):
        raise InputError(
            "--x-field and --y-field (x_field= and y_field= in Python) go together.", "Give both."
        )
    if options.h3_field:
        options.refuse(["x_field", "lat_first"], "coordinates, not H3 cells")
    if options.decimal not in (None, ".", ","):
        raise InputError(
            f"{options.decimal!r} is not a decimal mark.", f"Give {spelled('decimal')} '.' or ','."
        )
    if options.period == "all" and not options.time_column:
        raise InputError(
            "A table's times are those of one of its columns.",
            f"Name it with {spelled('time_field')}.",
        )
    period = options.period if isinstance(options.period, Period) else None
    return Request(
        fields=tuple(_field(target, is_alone=len(targets) == 1) for target in targets),
        x=options.x_field,
        y=options.y_field,
        h3=options.h3_field,
        time=options.time_column,
        period=period,
        every=None if options.every is None else Interval.parse(options.every, "every"),
        seeks_dates=period is not None and options.time_field is None,
        allow_empty=options.allow_empty,
        table=options.variable,
        encoding=options.encoding,
        decimal=options.decimal,
        time_format=options.time_format,
        lat_first=options.lat_first,
        crs=parse_crs(options.crs),
    )


def _field(target: Target, *, is_alone: bool) -> Field:
    options, classes = target.options, target.existing.classes
    options.refuse(["select", "min_coverage"], "rasters, not tables or features")
    if options.stat not in (None, *STATS):
        raise InputError(
            f"There is no statistic {options.stat!r}.",
            f"Give {spelled('stat')} one of {', '.join(STATS)}.",
        )
    is_fieldless, name = options.stat in FIELDLESS_STATS, options.field
    if name is None and not (is_alone or is_fieldless):
        name = options.name
    wanted: Any = "presence" if is_fieldless else "classes" if options.stat == "mode" else "numbers"
    return Field(
        name=None if name is None else str(name),
        likely=(options.name, "value"),
        wanted=wanted if options.stat else None,
        as_text=options.as_text or (target.keeps_others and classes is not None),
        known_classes=tuple(classes or options.classes or ()),
    )
