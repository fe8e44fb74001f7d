"""Putting a layer's values on a stored map, in one transaction."""

import dataclasses
import warnings
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any

import numpy as np

from hexdb.db.names import check_name
from hexdb.db.queries.base import MapBase
from hexdb.db.queries.layers import Time, parse_kind, parse_time
from hexdb.errors import HexdbWarning, InputError
from hexdb.grid.arrays import Floats, Ints
from hexdb.grid.ids import Kind
from hexdb.ingest.opening import LayerSource, Reading, open_source
from hexdb.progress import Progress, reporting
from hexdb.sources.tables.table import BadRow
from hexdb.storage.layers import SliceStore


@dataclass
class IngestReport:
    """What an ingest read and stored. Rows go by their line, feature or row number."""

    map: str
    layer: str
    kind: Kind
    time: datetime | None
    source: str
    stat: str
    field: str | None = None
    stored: int = 0
    """The parts that got a value."""
    minimum: float | None = None
    maximum: float | None = None
    total: float = 0.0
    classes: list[str] | None = None
    unit: str | None = None
    """What `read` counts: line, feature or row; None for rasters."""
    read: int | None = None
    blank: int = 0
    """The rows that had a place but no value."""
    outside: list[int] = dataclasses.field(default_factory=list)
    bad: list[BadRow] = dataclasses.field(default_factory=list)
    refreshed: list[str] = dataclasses.field(default_factory=list)
    """The profiles whose costs were computed anew."""

    def as_json(self) -> dict[str, Any]:
        bad = [row._asdict() for row in self.bad]
        return {**asdict(self), "time": self.time and self.time.isoformat(), "bad": bad}


def ingest(
    stored: MapBase,
    name: str,
    source: Any,
    *,
    values: Any = None,
    stat: str | None = None,
    field: str | None = None,
    time: Time | None = None,
    kind: str | None = None,
    crs: Any = None,
    variable: str | int | None = None,
    x_field: str | None = None,
    y_field: str | None = None,
    lat_first: bool = False,
    decimal: str | None = None,
    encoding: str | None = None,
    replace: bool = False,
    strict: bool = False,
    allow_empty: bool = False,
    progress: Progress | bool | None = None,
) -> IngestReport:
    """Give a layer its values at one `time`, or its timeless ones, in place of any it had there.

    `source` is rasters, a vector file, a table with coordinates, a (Geo)DataFrame, or part IDs or
    Shapely geometries with their `values`. `replace` first drops the layer's other slices.
    Bad rows are left out and reported; with `strict` they fail the ingest. So does a source that
    gives no part a value, unless `allow_empty`. `progress` is True for a bar, or a function.
    """
    check_name("layer", name)
    moment = None if time is None else parse_time(time)
    wanted = None if kind is None else parse_kind(kind)
    reading = Reading(stat, field, crs, variable, x_field, y_field, lat_first, decimal, encoding)
    stored = MapBase(stored.link, stored.name)  # it may have been replaced since it was opened

    with stored.link.transaction() as connection, reporting(progress) as report_progress:
        store = SliceStore(connection, stored.name, name, moment, alone=replace)
        opened = open_source(
            source, values, reading, stored.grid, name, wanted, store.layer, moment
        )
        store.prepare(opened.kind, opened.classes)
        report = IngestReport(stored.name, name, opened.kind, moment, opened.name, opened.stat)
        _count_rows(report, opened)
        if strict and report.bad:
            raise InputError(
                f"{opened.name} has bad rows ({len(report.bad):,}); {_first_bad(report)}.",
                "Mend them, or leave out --strict (strict= in Python) to go on without them.",
            )
        blocks = store.blocks(opened.known_parts, report_progress)
        store.write(_sampled(opened, blocks, report))
        _count_rows(report, opened)
        if not report.stored and not allow_empty:
            raise _nothing_stored(report)
        report.refreshed = store.finish(opened.sources, opened.options, report.stored)
    _warn_of_losses(report, is_hidden=store.is_hidden)
    return report


def _sampled(
    source: LayerSource, blocks: Iterator[Ints], report: IngestReport
) -> Iterator[tuple[Ints, Floats]]:
    """The parts that get a value, with their values, which the report tallies."""
    lowest, highest = np.inf, -np.inf
    for parts in blocks:
        values = source.sample(parts)
        if np.isinf(values).any():
            raise InputError(
                f"The {source.stat} of {source.name} is infinite somewhere.",
                "Mark stand-ins for missing data as blank, or as nodata.",
            )
        known = ~np.isnan(values)
        if known.any():
            lowest, highest = min(lowest, values[known].min()), max(highest, values[known].max())
            report.minimum, report.maximum = float(lowest), float(highest)
            report.stored += int(known.sum())
            report.total += float(values[known].sum())
            yield parts[known], values[known]


def _count_rows(report: IngestReport, source: LayerSource) -> None:
    if (rows := source.rows) is not None:
        report.field, report.classes = rows.table.headings.get("value"), rows.classes
        report.unit, report.read = rows.table.unit, len(rows.table.numbers) + len(rows.table.bad)
        report.blank, report.outside = rows.blank_count, rows.outside.tolist()
        report.bad = rows.sieve.bad


def _first_bad(report: IngestReport) -> str:
    return f"{report.unit} {report.bad[0].number}: {report.bad[0].reason}"


def _nothing_stored(report: IngestReport) -> InputError:
    hint = "If an empty slice is meant, give --allow-empty (allow_empty=True in Python)."
    if report.read is None:
        cause = "has no data over the map"
    elif report.outside:
        cause = f"has {len(report.outside):,} {report.unit}(s) that all lie outside the map"
        hint = f"Check their coordinates (--crs, --lat-first) or IDs. {hint}"
    elif report.bad:
        cause, hint = (
            f"has no usable {report.unit}; {_first_bad(report)}",
            "Mend it, and try again.",
        )
    elif report.blank:
        cause = f"has no value in the column {report.field!r}"
    else:
        cause = "has no rows"
    return InputError(f"{report.source} {cause}. Nothing was changed.", hint)


def _warn_of_losses(report: IngestReport, *, is_hidden: bool) -> None:
    if report.bad:
        warnings.warn(
            f"{report.source}: left out {len(report.bad):,} bad {report.unit}(s); "
            f"the first is {_first_bad(report)}.",
            HexdbWarning,
            stacklevel=3,
        )
    if is_hidden and report.time is None:
        warnings.warn(
            f"The layer {report.layer!r} has slices in time, and views and profiles go on reading "
            "the latest. To drop those, give --replace (replace=True in Python).",
            HexdbWarning,
            stacklevel=3,
        )
