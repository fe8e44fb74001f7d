"""A map's parts, or the results of a query, as a GeoDataFrame."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import shapely
from sqlalchemy import Connection, Executable, text

from hexdb.db.queries.arguments import Region
from hexdb.db.queries.layers import LayerQueries, parse_kind
from hexdb.db.results import CellCosts, Route
from hexdb.errors import InputError, import_extra
from hexdb.grid.ids import SLOT_KINDS, Kind, slot_of
from hexdb.sources.tables.queries import Query, decode_shapes, shape_types
from hexdb.sources.times import Time
from hexdb.view.export.stream import Stream, choose_layers, choose_region, snapshot

if TYPE_CHECKING:
    from geopandas import GeoDataFrame

_ID_COLUMNS = ("cell", "edge", "corner", "part", "id")


def to_geodataframe(
    stored: LayerQueries,
    rows: Iterable[object] | Route | CellCosts | str | Executable | None = None,
    *,
    kind: str | None = None,
    layers: str | Sequence[str] | None = None,
    time: Time | None = None,
    region: Region | None = None,
) -> "GeoDataFrame":
    """The map's parts with their layers, chosen as for `export`; or the `rows` of a query.

    `rows` is what a method of the map returned, an array of IDs, SQL, or an SQLAlchemy `select`.
    Rows that have geometry keep it. Others get the geometry, terrain and layers of the part in
    their column `cell`, `edge`, `corner`, `part` or `id`; `kind` says which, if they have several.
    """
    geopandas = import_extra("geopandas", "files")
    wanted = None if kind is None else parse_kind(kind)
    if rows is not None and region is not None:
        raise InputError("A region goes with a whole map, not with rows.", "Leave one out.")
    with snapshot(stored) as (connection, stored):
        if rows is None:
            chosen = choose_layers(stored, layers, [wanted or "cell"], time)
            area = choose_region(stored, region)
            return _parts(Stream(connection, stored, wanted or "cell", chosen, time, area))

        frame = _tabulate(rows, connection)
        shapes = [
            name for name in frame if frame[name].dtype == object and _has_shapes(frame[name])
        ]
        if shapes or "geom" in frame:
            name = "geom" if "geom" in frame else shapes[0]
            srid = shapely.get_srid(frame[name].to_numpy(object)).max(initial=0)
            # The SRID of a map in a custom system is known to its database alone.
            crs = stored.grid.crs if srid in (0, stored.srid) else int(srid)
            return geopandas.GeoDataFrame(frame, geometry=name, crs=crs)

        key = _id_column(list(frame), wanted)
        frame[key] = frame[key].astype("Int64")
        ids = np.unique(frame[key].dropna().to_numpy(np.int64))
        ids = ids[ids > 0]  # a path ends with the edge −1, and arrays are padded with 0
        found = _kind_of(stored, ids, wanted)
        chosen = choose_layers(stored, layers, [found], time)
        parts = _parts(Stream(connection, stored, found, chosen, time, ids=ids)).set_index("id")
    parts = parts.rename(columns={name: f"{name}_{found}" for name in frame})
    joined = frame.join(parts, on=key)
    return geopandas.GeoDataFrame(joined, geometry="geometry", crs=parts.crs)


def _parts(stream: Stream) -> Any:
    geopandas, pandas = import_extra("geopandas", "files"), import_extra("pandas", "files")
    columns = [*stream.columns(), stream.wkb()]
    types = {c.name: object if c.type in ("string", "binary") else c.type for c in columns}
    empty: dict[str, Sequence[Any]] = dict.fromkeys(types, ())
    pieces = [
        {name: np.array(batch[name], dtype=type) for name, type in types.items()}
        for batches in ([empty], stream.batches(columns))
        for batch in batches
    ]
    frame = pandas.DataFrame(
        {name: np.concatenate([p.pop(name) for p in pieces]) for name in types}
    )
    frame["geometry"] = shapely.from_wkb(np.fromiter(map(bytes, frame["geometry"]), object))
    return geopandas.GeoDataFrame(frame, geometry="geometry", crs=stream.stored.grid.crs)


def _tabulate(rows: Any, connection: Connection) -> Any:
    pandas = import_extra("pandas", "files")
    if isinstance(rows, str | Executable):
        # SQL is taken as it stands, with no placeholders.
        query = text(rows.replace(":", r"\:")) if isinstance(rows, str) else rows
        result: Any = connection.execute(query)
        types = shape_types(Query(query, connection), result)
        frame = pandas.DataFrame(result.all(), columns=list(result.keys()))
        if not frame.columns.is_unique:
            raise InputError("Two columns of the query have one name.", "Rename one with AS.")
        for name in frame:
            frame[name] = _decoded(connection, frame[name], types.pop(0))
        return frame
    if isinstance(rows, CellCosts):
        return pandas.DataFrame(rows.arrays())
    if isinstance(rows, Route):
        rows = [rows]
    if hasattr(rows, "_asdict"):  # one row, or a row of arrays
        return pandas.DataFrame({name: np.ravel(column) for name, column in rows._asdict().items()})
    frame = pandas.DataFrame(rows if hasattr(rows, "__len__") else list(rows))
    if list(frame) in ([], [0]):
        return pandas.DataFrame({"id": frame.get(0, [])})
    return frame.copy()


def _decoded(connection: Connection, column: Any, shape_type: str | None) -> Any:
    if shape_type or any(hasattr(item, "as_ewkb") for item in column.dropna()[:1]):
        return decode_shapes(connection, column.to_numpy(object, na_value=None), shape_type)
    return column


def _has_shapes(column: Any) -> bool:
    return bool(shapely.is_geometry(column.dropna()[:1].to_numpy(object)).any())


def _id_column(names: list[str], kind: Kind | None) -> str:
    for name in (kind, *_ID_COLUMNS):
        if name is not None and name in names:
            return name
    raise InputError(
        f"These rows have neither geometry nor IDs: their columns are {names}.",
        f"Name the column of IDs one of: {', '.join(_ID_COLUMNS)}.",
    )


def _kind_of(stored: LayerQueries, ids: Any, wanted: Kind | None) -> Kind:
    stored.grid.part_kind(ids)  # refuses what is no ID of this grid
    kinds = {SLOT_KINDS[slot] for slot in np.unique(slot_of(ids))} | {wanted} - {None}
    if len(kinds) > 1:
        raise InputError(
            f"These IDs and options mix {'s and '.join(sorted(map(str, kinds)))}s.",
            "Make a frame for each kind of part.",
        )
    return next(iter(kinds), None) or "cell"
