"""Rows that other libraries hold: GDAL's vector formats, Parquet, data frames and arrays."""

import json
import warnings
from collections.abc import Iterator, Mapping, Set
from dataclasses import replace
from typing import Any

import numpy as np
import shapely

from hexdb.errors import InputError, import_extra
from hexdb.grid.definition import LONLAT
from hexdb.sources.coordinates import definition, parse_crs
from hexdb.sources.files import Source
from hexdb.sources.tables.table import Column, Request, Role, Table, blanked

_DAMAGED = "Check that the file is whole, and that its suffix names its format."


def read_with_gdal(
    source: Source, request: Request, sublayer: str | int | None, encoding: str | None
) -> Table:
    pyogrio = import_extra("pyogrio", "files")
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Measured .* geometry types are not supported")
            sublayer = _choose_sublayer(pyogrio.list_layers(source.location), sublayer, source)
            info = pyogrio.read_info(source.location, layer=sublayer, encoding=encoding)
            headings = list(info["fields"])
            picked = request.pick(headings, source.name, located=bool(info["geometry_type"]))
            meta, fids, wkb, arrays = pyogrio.raw.read(
                source.location,
                layer=sublayer,
                encoding=encoding,
                columns=[headings[place] for place in picked.values()],
                force_2d=True,
                return_fids=True,
            )
    except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError, UnicodeError) as error:
        raise source.unreadable(error, _DAMAGED) from None  # the cause may hold a password
    columns = dict(zip(meta["fields"], arrays, strict=True))
    table = _table(
        source.name,
        {**source.describe(), "table": sublayer},
        {role: (headings[place], columns[headings[place]]) for role, place in picked.items()},
        None if wkb is None else shapely.from_wkb(wkb, on_invalid="fix"),
        meta["crs"],
    )
    # A workbook's rows go by the numbers that its user sees, header and empty rows included.
    return replace(table, numbers=fids) if info["driver"] in ("XLSX", "ODS") else table


def _choose_sublayer(listed: Any, wanted: str | int | None, source: Source) -> str:
    names = [str(name) for name, _ in listed]
    # Beside its geometry, a GeoPackage often holds tables of styles.
    candidates = [str(name) for name, geometry in listed if geometry] or names
    if wanted is None and len(candidates) == 1:
        return candidates[0]
    if str(wanted) in names:
        return str(wanted)
    if not names:
        raise InputError(f"{source.name} holds no table.", _DAMAGED)
    raise InputError(
        f"{source.name} holds "
        + ("several tables." if wanted is None else f"no table {wanted!r}."),
        f"Give --variable (variable= in Python) one of: {', '.join(names)}.",
    )


def read_parquet(source: Source, request: Request) -> Table:
    arrow, parquet = import_extra("pyarrow", "files"), import_extra("pyarrow.parquet", "files")
    try:
        schema = parquet.ParquetDataset(source.location).schema
        geo = json.loads((schema.metadata or {}).get(b"geo", b"{}"))
        shape = geo.get("primary_column")
        headings = [name for name in schema.names if name != shape]
        picked = request.pick(headings, source.name, located=bool(shape))
        names = [headings[place] for place in picked.values()]
        if shape:
            geopandas = import_extra("geopandas", "files")
            frame = geopandas.read_parquet(source.location, [shape, *dict.fromkeys(names)])
            return from_frame(frame, request, source)
        table = parquet.read_table(source.location, columns=list(dict.fromkeys(names)))
    except (arrow.ArrowException, OSError) as error:
        raise source.unreadable(error, _DAMAGED) from error
    columns = {role: (name, _column(table[name])) for role, name in zip(picked, names, strict=True)}
    return _table(source.name, source.describe(), columns)


def from_frame(frame: Any, request: Request, source: Source | None = None) -> Table:
    """A table of pandas, GeoPandas, Polars or Arrow, or a dict of columns."""
    kind = type(frame).__name__
    name = source.name if source else f"The {kind}"
    shape = getattr(frame, "active_geometry_name", None)
    if any(getattr(getattr(frame, "index", None), "names", ())):  # as groupby leaves its keys
        frame = frame.reset_index(allow_duplicates=True)
    keys = frame if isinstance(frame, Mapping) else getattr(frame, "column_names", frame.columns)
    keys = [key for key in keys if key != shape]
    picked = request.pick([str(key) for key in keys], name, located=shape is not None)
    return _table(
        name,
        source.describe() if source else {"source": kind},
        {role: (str(keys[place]), _column(frame[keys[place]])) for role, place in picked.items()},
        None if shape is None else np.asarray(frame.geometry, dtype=object),
        None if shape is None else frame.crs,
    )


def from_arrays(places: Any, values: Any) -> Table:
    """Part IDs or Shapely geometries, with a value for each, one for all, or none."""
    crs = getattr(places, "crs", None)
    if isinstance(places, shapely.Geometry):
        places = [places]
    places = _column(list(places) if isinstance(places, Set | Iterator) else places)
    if values is None and places.shape[1:] == (2,):  # pairs, as from zip
        places, values = places.T
    columns: dict[Role, tuple[str, Column]] = {}
    if values is not None:
        values = _column(values)
        columns["value"] = "value", np.repeat(values, len(places)) if values.size == 1 else values
    if places.dtype == object and shapely.is_geometry(places).any():
        return _table("The geometry", {"source": "geometry"}, columns, places, crs)
    return _table("The array of IDs", {"source": "arrays"}, {"part": ("ID", places), **columns})


def _column(given: Any) -> Column:
    if np.ma.isMaskedArray(given):
        return np.atleast_1d(blanked(given.data, np.ma.getmaskarray(given)))
    if hasattr(getattr(given, "type", None), "index_type"):  # Arrow's categories lose their nulls
        given = given.cast(given.type.value_type)
    column = np.atleast_1d(np.asarray(given))
    if column.dtype == object and hasattr(given, "isna"):  # pandas has NA and NaT beside NaN
        return blanked(column, given.isna())
    return column


def _table(
    name: str,
    record: dict[str, Any],
    columns: dict[Role, tuple[str, Column]],
    geometries: Column | None = None,
    crs: Any = None,
) -> Table:
    arrays = [array for _, array in columns.values()] + ([] if geometries is None else [geometries])
    shapes = {array.shape for array in arrays}
    if len(shapes) > 1 or arrays[0].ndim > 1:
        raise InputError(
            f"{name} does not come with one value a row: the arrays' shapes are {sorted(shapes)}.",
            "Give flat arrays of one length; for places, shapely.points(lons, lats).",
        )
    crs = parse_crs(crs)
    if crs and (definition(crs).is_engineering or "undefined" in definition(crs).name.lower()):
        crs = None
    return Table(
        name=name,
        record=record,
        unit="row" if geometries is None else "feature",
        numbers=np.arange(1, len(arrays[0]) + 1),
        headings={role: heading for role, (heading, _) in columns.items()},
        columns={role: array for role, (_, array) in columns.items()},
        geometries=geometries,
        crs=LONLAT if crs and definition(crs).equals(LONLAT, ignore_axis_order=True) else crs,
    )
