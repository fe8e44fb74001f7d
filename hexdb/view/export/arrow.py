"""GeoParquet and GeoPackage, both written from Arrow batches."""

import json
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import shapely

from hexdb.errors import import_extra
from hexdb.storage.scan import Column
from hexdb.view.export.stream import GEOMETRY_TYPES, Stream

_BOX = ("xmin", "ymin", "xmax", "ymax")


def _schema(columns: list[Column]) -> Any:
    arrow = import_extra("pyarrow", "files")
    return arrow.schema([(column.name, arrow.type_for_alias(column.type)) for column in columns])


def _record_batches(stream: Stream, columns: list[Column]) -> Iterator[Any]:
    arrow, schema = import_extra("pyarrow", "files"), _schema(columns)
    return (arrow.record_batch(batch, schema=schema) for batch in stream.batches(columns))


def write_geoparquet(stream: Stream, path: Path) -> None:
    """With a box for each row. IDs follow a space-filling curve, so readers can skip row groups."""
    arrow, parquet = import_extra("pyarrow", "files"), import_extra("pyarrow.parquet", "files")
    columns = [*stream.columns(), stream.wkb()]
    box_field = arrow.field("bbox", arrow.struct([(name, arrow.float64()) for name in _BOX]))
    schema = _schema(columns).append(box_field).with_metadata({"geo": json.dumps(_geo(stream))})
    with parquet.ParquetWriter(path, schema, compression="zstd") as writer:
        for batch in _record_batches(stream, columns):
            shapes = shapely.from_wkb(batch["geometry"].to_numpy(zero_copy_only=False))
            boxes = arrow.StructArray.from_arrays(list(shapely.bounds(shapes).T), _BOX)
            writer.write_batch(arrow.record_batch([*batch.columns, boxes], schema=schema))


def _geo(stream: Stream) -> dict[str, Any]:
    from pyproj import CRS

    crs = stream.crs
    column = {
        "encoding": "WKB",
        "geometry_types": [GEOMETRY_TYPES[stream.kind]],
        "crs": crs and CRS(crs).to_json_dict(),
        "covering": {"bbox": {name: ["bbox", name] for name in _BOX}},
    }
    return {"version": "1.1.0", "primary_column": "geometry", "columns": {"geometry": column}}


def write_geopackage(streams: list[Stream], path: Path) -> None:
    """One table for each kind of part, named as the map's views are."""
    for stream in streams:
        _write_table(stream, path)


def _write_table(stream: Stream, path: Path) -> None:
    arrow, pyogrio = import_extra("pyarrow", "files"), import_extra("pyogrio", "files")
    columns = [*stream.columns(), stream.wkb()]
    failures: list[BaseException] = []

    def batches() -> Iterator[Any]:
        try:
            yield from _record_batches(stream, columns)
        except (Exception, KeyboardInterrupt) as error:  # GDAL would keep only that it failed
            failures.append(error)

    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "'crs' was not provided")  # a board has none
            warnings.filterwarnings("ignore", ".*(file|filename) extension")
            pyogrio.write_arrow(
                arrow.RecordBatchReader.from_batches(_schema(columns), batches()),
                path,
                layer=f"{stream.stored.name}_{stream.kind}s",
                driver="GPKG",
                geometry_name="geometry",
                geometry_type=GEOMETRY_TYPES[stream.kind],
                crs=stream.crs,
                dataset_options={"VERSION": "1.2"},  # older GDAL warns of anything newer
            )
    except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError) as error:
        raise OSError(str(error)) from error
    if failures:
        raise failures[0]
