"""Comparing a map's stored rows, block by block, with what its grid says they must be."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from hexdb.grid import Grid
from hexdb.grid.arrays import Bools, Geometries, Ints
from hexdb.grid.ids import BLOCK_SHIFT
from hexdb.grid.mesh import Mesh
from hexdb.grid.regions import Selection
from hexdb.grid.strings import Strings
from hexdb.storage.columns import COLUMNS, grid_values
from hexdb.storage.session import Session

Columns = dict[str, NDArray[Any]]

TOLERANCE = 1e-6
"""A share of a length or an area; for geometry, of the spacing. Platforms round differently."""


class _Listed(Selection):
    """The cells that are stored: a region is known by nothing else."""

    def __init__(self, grid: Grid, cells: Ints) -> None:
        super().__init__(grid.surface)
        self._cells = cells

    def blocks(self) -> Ints:
        return np.unique(self._cells >> BLOCK_SHIFT)

    def contains(self, cells: Ints) -> Bools:
        return self._cells.take(np.searchsorted(self._cells, cells), mode="clip") == cells


class Findings:
    """How many parts have each fault, and the first of them."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._examples: dict[str, int] = {}

    def add(self, complaint: str, ids: Ints) -> None:
        if len(ids):
            self._counts[complaint] += len(ids)
            self._examples.setdefault(complaint, int(ids[0]))

    def __iter__(self) -> Iterator[str]:
        for complaint, count in self._counts.items():
            yield f"{complaint}: {count:,}, such as {self._examples[complaint]}."


def compare_with_grid(session: Session, record: Any, grid: Grid) -> Iterator[str]:
    """`record` is the map's row in `hexdb.maps`."""
    stored_cells = _ids(session, "cells", record.name)
    if len(stored_cells) != record.cell_count:
        yield f"The map has {len(stored_cells):,} cells, but was loaded with {record.cell_count:,}."
    selection = Selection(grid.surface) if record.region is None else _Listed(grid, stored_cells)

    findings = Findings()
    expected_ids: dict[str, list[Ints]] = {"cells": [], "edges": [], "corners": []}
    for block in selection.blocks():
        if not len(selection.cells(block)):
            continue
        mesh = Mesh(selection, block)
        for kind in COLUMNS:
            parts, columns = f"{kind}s", grid_values(kind, mesh, record.srid)
            expected = {name: _as_array(values) for name, values in columns.items()}
            expected_ids[parts].append(expected["id"])
            _compare(session, record, grid, parts, expected, findings)
    for parts, ids in expected_ids.items():
        known = np.concatenate([stored_cells[:0], *ids])
        strays = np.setdiff1d(_ids(session, parts, record.name), known, assume_unique=True)
        findings.add(f"{parts.capitalize()} do not belong to the map", strays)
    yield from findings


def _ids(session: Session, parts: str, name: str) -> Ints:
    rows = session.execute(  # in groups, since one value holds at most 1 GB
        f"SELECT string_agg(int8send(id), '') FROM hexdb.{parts}"
        " WHERE map = %s GROUP BY mod(id, 509)",
        (name,),
        binary=True,
    )
    return np.sort(np.frombuffer(b"".join(row[0] for row in rows), ">i8").astype(np.int64))


def _as_array(values: Any) -> NDArray[Any]:
    """A column as it is copied, with Shapely geometry in place of its bytes."""
    if isinstance(values, Strings):
        data, ends = values.buffer.tobytes(), np.cumsum(values.lengths).tolist()
        return shapely.from_wkb([data[a:b] for a, b in zip([0, *ends], ends, strict=False)])
    return shapely.from_wkb(values.tolist()) if values.dtype.kind == "V" else values


def _compare(
    session: Session, record: Any, grid: Grid, parts: str, expected: Columns, findings: Findings
) -> None:
    # In binary, geometry arrives as EWKB.
    rows = session.execute(
        f"SELECT {', '.join(expected)} FROM hexdb.{parts}"
        " WHERE map = %s AND id = ANY (%s::bigint[]) ORDER BY id",
        (record.name, expected["id"].tolist()),
        binary=True,
    ).fetchall()
    stored = dict(zip(expected, zip(*rows, strict=True), strict=False))
    is_there = np.isin(expected["id"], stored.get("id", ()))
    findings.add(f"{parts.capitalize()} are missing", expected["id"][~is_there])

    for name, values in stored.items():
        wanted = expected[name][is_there]
        if wanted.dtype == object:
            is_right = _same_shapes(shapely.from_wkb(values), wanted, grid, record.srid)
        elif wanted.dtype.kind == "f":
            is_right = np.isclose(values, wanted, rtol=TOLERANCE, atol=0)
        else:
            is_right = wanted == values
        wrong = expected["id"][is_there][~is_right]
        findings.add(f"{parts.capitalize()} have the wrong {name}", wrong)


def _same_shapes(stored: Geometries, wanted: Geometries, grid: Grid, srid: int) -> Bools:
    spacing = np.degrees(grid.spacing_m / grid.radius_m) if grid.radius_m else grid.spacing
    is_same = shapely.equals_exact(stored, wanted, TOLERANCE * spacing)
    # A side that is just at the limit may have got one vertex more on another platform.
    doubtful = np.flatnonzero(~is_same)
    a, b = stored[doubtful], wanted[doubtful]
    is_same[doubtful] = (
        (shapely.get_type_id(a) == shapely.get_type_id(b))
        & (shapely.get_num_coordinates(a) != shapely.get_num_coordinates(b))
        & shapely.is_valid(a)
        & (shapely.hausdorff_distance(a, b) <= 0.002 * spacing)
    )
    return is_same & (shapely.get_srid(stored) == srid)
