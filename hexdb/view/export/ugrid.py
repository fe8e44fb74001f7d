"""The whole mesh as netCDF by the UGRID conventions: cells are faces, and corners are nodes."""

import json
import re
import unicodedata
from collections.abc import Sequence
from copy import copy
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np

from hexdb import __version__
from hexdb.db.queries.layers import Layer
from hexdb.errors import import_extra
from hexdb.grid.arrays import Ints, distinct
from hexdb.grid.ids import Kind
from hexdb.storage.scan import Batch, Column
from hexdb.view.export.stream import Stream, unused

_LOCATIONS: dict[Kind, str] = {"cell": "face", "edge": "edge", "corner": "node"}
_RELATIONS: dict[Kind, dict[Kind, tuple[str, str]]] = {
    "cell": {
        "corner": ("cell_corners", "n_max_face_nodes"),
        "edge": ("cell_edges", "n_max_face_nodes"),
        "cell": ("cell_cells", "n_max_face_nodes"),
    },
    "edge": {"corner": ("edge_corners", "two"), "cell": ("edge_cells", "two")},
    "corner": {},
}
_ABSENT = -1
_CHUNK_ROWS = 65_536


def write_ugrid(streams: list[Stream], path: Path) -> None:
    netcdf = import_extra("netCDF4", "netcdf")
    cells, grid = streams[0], streams[0].stored.grid
    ids: dict[Kind, Ints] = {"cell": _ids(cells)}
    if not len(ids["cell"]):
        return
    for stream, around in zip(streams[1:], (grid.cell_edges, grid.cell_corners), strict=True):
        if stream.region is not None:  # a face needs all its edges and nodes, and no others
            stream.region, stream.ids = None, distinct(around(ids["cell"]))
        ids[stream.kind] = _ids(stream)
    try:
        with netcdf.Dataset(path, "w") as dataset:
            mesh = _Mesh(dataset, cells, ids)
            for stream in streams:
                mesh.write_parts(stream)
            for stream in streams:
                for layer in stream.layers:
                    mesh.write_layer(stream, layer)
    except RuntimeError as error:  # how the library reports a full disk
        raise OSError(str(error)) from error


def _ids(stream: Stream) -> Ints:
    return np.concatenate([np.empty(0, np.int64), *copy(stream).id_batches()])


def _cf_words(labels: Sequence[str]) -> list[str]:
    """Distinct words of the characters that CF allows. The attribute `classes` has the labels."""
    words: dict[str, None] = {}
    for code, label in enumerate(labels, 1):
        plain = unicodedata.normalize("NFKD", label).encode("ascii", "ignore").decode()
        word = re.sub(r"[^\w.+@-]", "_", plain)
        words[unused(word if word.strip("_") else f"class_{code}", words)] = None
    return list(words)


class _Mesh:
    """Holds only the IDs in memory: a part's index is its ID's place among them."""

    def __init__(self, dataset: Any, cells: Stream, ids: dict[Kind, Ints]) -> None:
        self._dataset, self._ids, self._grid = dataset, ids, cells.stored.grid
        self._axes = ("x", "y") if self._grid.is_plane else ("lon", "lat")
        dataset.setncatts(
            {
                "Conventions": "CF-1.11 UGRID-1.0",
                "title": cells.stored.name,
                "source": f"hexdb {__version__}, {self._grid!r}",
            }
        )
        dataset.createDimension("n_max_face_nodes", 6)
        dataset.createDimension("two", 2)
        self._topology = dataset.createVariable("mesh", "i4")
        self._topology.setncatts({"cf_role": "mesh_topology", "topology_dimension": np.int32(2)})
        for kind, location in _LOCATIONS.items():
            dataset.createDimension(f"n_{location}", len(ids[kind]))
            self._topology.setncattr(f"{location}_coordinates", self._coordinates(kind))
            if kind != "corner":  # UGRID has no node_dimension
                self._topology.setncattr(f"{location}_dimension", f"n_{location}")
        if self._grid.crs:
            from pyproj import CRS

            dataset.createVariable("crs", "i4").setncatts(CRS(self._grid.crs).to_cf())

    def write_parts(self, stream: Stream) -> None:
        kind = stream.kind
        # The IDs of an edge's cells and corners are in the tables of connectivity.
        columns = [c for c in stream.own_columns() if not c.name.startswith(("cell_", "corner_"))]
        data = {column.name: self._own_variable(kind, column) for column in columns}
        axes = [self._axis(kind, axis) for axis in range(2)]
        links = {other: self._connectivity(kind, other) for other in _RELATIONS[kind]}
        for batch in stream.batches(columns):
            rows = slice(stream.count - len(batch["id"]), stream.count)
            for name, variable in data.items():
                variable[rows] = np.array(batch[name], dtype=variable.dtype)
            axes[0][rows], axes[1][rows] = stream.centers(batch)
            for other, variable in links.items():
                variable[rows] = self._related(kind, other, batch)

    def write_layer(self, stream: Stream, layer: Layer) -> None:
        name = unused(layer.name, [*self._dataset.variables, *self._dataset.dimensions])
        every_time = isinstance(stream.time, str) and stream.time == "all" and any(layer.times)
        times = [time for time in layer.times if time] if every_time else []
        dimensions = (self._time_axis(name, times),) if times else ()
        variable = self._data(stream.kind, name, "f8", dimensions)
        variable.long_name = layer.name
        if layer.value_unit:
            variable.units = layer.value_unit
        if layer.classes:
            variable.flag_values = np.arange(1.0, len(layer.classes) + 1)
            variable.flag_meanings = " ".join(_cf_words(layer.classes))
            variable.classes = json.dumps(layer.classes, ensure_ascii=False)
        for step, time in enumerate(times or [stream.slice_of(layer)]):
            if time and not times:
                variable.time = time.isoformat()
            for batch in stream.batches([stream.layer_column(layer.name, time)]):
                values = np.array(batch[layer.name], dtype=np.float64)
                rows = slice(stream.count - len(values), stream.count)
                variable[(step, rows) if times else rows] = values

    def _related(self, kind: Kind, other: Kind, batch: Batch) -> Ints:
        related = getattr(self._grid, _RELATIONS[kind][other][0])(np.array(batch["id"]))
        if (kind, other) == ("cell", "corner"):  # so that edge k runs from node k to node k + 1
            sides = np.count_nonzero(related, axis=1)[:, None]
            places = np.arange(related.shape[1])
            order = np.where(places < sides, (places - 1) % sides, places)
            related = np.take_along_axis(related, order, axis=1)
        known = self._ids[other]
        found = np.searchsorted(known, related).clip(max=len(known) - 1)
        indexes = np.where(known[found] == related, found, _ABSENT)
        if (kind, other) == ("edge", "cell"):  # readers expect a border's one face first
            return np.where(indexes[:, :1] == _ABSENT, indexes[:, ::-1], indexes)
        return indexes

    def _coordinates(self, kind: Kind) -> str:
        return " ".join(f"{_LOCATIONS[kind]}_{axis}" for axis in self._axes)

    def _variable(
        self,
        kind: Kind,
        name: str,
        type: str,
        before: tuple[str, ...] = (),
        *after: str,
        **options: Any,
    ) -> Any:
        """Chunked along the parts, so that a batch touches little of what is already compressed."""
        chunks = [1] * len(before) + [min(_CHUNK_ROWS, len(self._ids[kind]))]
        variable = self._dataset.createVariable(
            name,
            type,
            (*before, f"n_{_LOCATIONS[kind]}", *after),
            compression="zlib",
            complevel=1,
            chunksizes=chunks + [len(self._dataset.dimensions[name]) for name in after],
            **options,
        )
        variable.set_var_chunk_cache(size=4 << 20)
        return variable

    def _data(self, kind: Kind, name: str, type: str, before: tuple[str, ...] = ()) -> Any:
        is_float = np.dtype(type).kind == "f"
        variable = self._variable(
            kind, name, type, before, fill_value=np.nan if is_float else False
        )
        variable.setncatts(
            {"mesh": "mesh", "location": _LOCATIONS[kind], "coordinates": self._coordinates(kind)}
        )
        if self._grid.crs:
            variable.grid_mapping = "crs"
        return variable

    def _own_variable(self, kind: Kind, column: Column) -> Any:
        name = column.name
        if name == "id" or kind == "corner":
            name = f"{kind}_{name}"
        variable = self._data(kind, name, "int8" if column.type == "bool" else column.type)
        if unit := re.search(r"_(m2?)$", name):
            variable.units = unit[1]
        return variable

    def _axis(self, kind: Kind, axis: int) -> Any:
        variable = self._variable(kind, self._coordinates(kind).split()[axis], "f8")
        if not self._grid.is_plane:
            variable.standard_name = ("longitude", "latitude")[axis]
            variable.units = ("degrees_east", "degrees_north")[axis]
        else:
            meters = self._grid.spacing_m / self._grid.spacing
            variable.standard_name = f"projection_{self._axes[axis]}_coordinate"
            variable.units = "m" if np.isclose(meters, 1) else f"{meters:.12g} m"
        return variable

    def _connectivity(self, kind: Kind, other: Kind) -> Any:
        name = f"{_LOCATIONS[kind]}_{_LOCATIONS[other]}_connectivity"
        type = "i4" if len(self._ids[other]) < 2**31 else "i8"
        width = _RELATIONS[kind][other][1]
        is_complete = (kind, other) == ("edge", "corner")
        fill = False if is_complete else _ABSENT
        variable = self._variable(kind, name, type, (), width, fill_value=fill)
        variable.setncatts({"cf_role": name, "start_index": np.dtype(type).type(0)})
        self._topology.setncattr(name, name)
        return variable

    def _time_axis(self, layer: str, times: list[datetime]) -> str:
        """Layers that have the same times share one."""
        seconds = [time.timestamp() for time in times]
        variables = self._dataset.variables
        if "time" in variables and variables["time"][:].tolist() == seconds:
            return "time"
        name = unused(
            f"{layer}_time" if "time" in variables or layer == "time" else "time", variables
        )
        self._dataset.createDimension(name, len(times))
        axis = self._dataset.createVariable(name, "f8", (name,))
        axis.setncatts({"standard_name": "time", "units": "seconds since 1970-01-01 00:00:00"})
        axis[:] = seconds
        return name
