"""Parquet and GeoParquet: one file, or a folder of them."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import shapely

from hexdb.errors import import_extra
from hexdb.grid.definition import LONLAT
from hexdb.sources.files import Source
from hexdb.sources.tables.columns import as_column
from hexdb.sources.tables.frames import from_frame, make_table
from hexdb.sources.tables.headings import Request
from hexdb.sources.tables.table import BATCH_FEATURES, BATCH_ROWS, Table
from hexdb.sources.tables.vector_files import DAMAGED


def read_parquet(source: Source, request: Request) -> Iterator[Table]:
    arrow, parquet = import_extra("pyarrow", "files"), import_extra("pyarrow.parquet", "files")
    try:
        count = 0
        for table in _read(parquet.ParquetDataset(source.path), source, request):
            numbers, count = table.numbers + count, count + len(table.numbers)
            yield replace(
                table, name=source.name, record=source.describe(), numbers=numbers, is_file=True
            )
    except (arrow.ArrowException, OSError) as error:
        raise source.unreadable(error, DAMAGED) from error


def _read(dataset: Any, source: Source, request: Request) -> Iterator[Table]:
    geo = json.loads((dataset.schema.metadata or {}).get(b"geo", b"{}"))
    shape = geo.get("primary_column")
    headings = [name for name in dataset.schema.names if name != shape]
    picked = request.pick(headings, source.name, located=bool(shape))
    names = [*dict.fromkeys(headings[place] for place in picked.values()), *filter(None, [shape])]
    described = geo["columns"][shape] if shape else {}
    if described.get("encoding", "WKB") != "WKB":  # GeoArrow's nested lists
        frame = import_extra("geopandas", "files").read_parquet(source.path, names)
        yield from_frame(frame, request)
        return
    for batch in _batches(dataset, names, BATCH_FEATURES if shape else BATCH_ROWS):
        yield make_table(
            source.name,
            {},
            {role: (headings[p], as_column(batch[headings[p]])) for role, p in picked.items()},
            shapely.from_wkb(as_column(batch[shape]), on_invalid="fix") if shape else None,
            described.get("crs", LONLAT) if shape else None,
        )


def _batches(dataset: Any, names: list[str], size: int) -> Iterator[Any]:
    """A row group at a time, as Arrow would otherwise read far ahead. There is always one."""
    yield dataset.schema.empty_table()
    for file in dataset.fragments:
        for group in file.split_by_row_group():
            yield from group.to_batches(dataset.schema, names, batch_size=size, use_threads=False)
