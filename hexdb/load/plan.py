"""What a load is to store, settled and checked before the database is touched."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from hexdb.db.connection import Link
from hexdb.db.info import format_bytes
from hexdb.errors import InputError
from hexdb.grid import Board, Grid
from hexdb.grid.arguments import whole_number
from hexdb.grid.ids import BLOCK_SHIFT
from hexdb.grid.lattice import PlaneLattice
from hexdb.grid.regions import Selection, select
from hexdb.grid.sphere import EARTH_RADIUS_M
from hexdb.storage.maps import Storage
from hexdb.storage.session import log
from hexdb.storage.summary import BYTES_PER_CELL
from hexdb.terrain.regions import read_region
from hexdb.terrain.sampling import Terrain

GLOBE_FREQUENCY = 128

# Below this much work, starting processes costs more time than they save.
_SMALL_LOAD_CELLS = 250_000
_PIXELS_PER_CELL_OF_WORK = 60


@dataclass(frozen=True)
class Plan:
    grid: Grid
    selection: Selection
    terrain: Terrain
    storage: Storage

    @property
    def is_small(self) -> bool:
        pixels = self.terrain.pixels_a_cell(self.grid)
        return self.selection.estimate * (1 + pixels / _PIXELS_PER_CELL_OF_WORK) < _SMALL_LOAD_CELLS

    def batches(self) -> list[list[int]]:
        """The blocks that are written together.

        Where pixels are few, a third of a block's time is the fixed cost of its calls. Squares of
        four share that. Where they are many, four would only take more memory.
        """
        is_light = self.terrain.pixels_a_cell(self.grid) < _PIXELS_PER_CELL_OF_WORK
        size, blocks = 4 if is_light else 1, self.selection.blocks().tolist()
        first = PlaneLattice.FIRST_ID >> BLOCK_SHIFT if self.grid.is_plane else 0
        return [list(batch) for _, batch in groupby(blocks, lambda block: (block - first) // size)]

    def layout(self) -> dict[str, Any]:
        """The columns of `hexdb.maps` that, with the SRID, say which parts are stored and where."""
        grid = self.grid
        origin_x, origin_y = grid.origin or (None, None)
        return {
            "shape": grid.shape,
            "frequency": grid.frequency,
            "projection": grid.projection,
            "radius_m": grid.radius_m,
            "side": grid.side,
            "origin_x": origin_x,
            "origin_y": origin_y,
            "region": _as_stored(self.selection.describe()),
        }

    def details(self) -> dict[str, Any]:
        """The other columns that are known before the load."""
        grid = self.grid
        return {
            "storage": self.storage,
            "crs": grid.crs,
            "spacing_m": grid.spacing_m,
            "meters_per_unit": getattr(grid.surface, "meters_per_unit", None),
            "terrain": _as_stored(self.terrain.describe()),
        }


def choose_storage(link: Link, name: str, asked: Storage | None) -> Storage:
    """By default that of the map which has this name, or else $HEXDB_STORAGE, or else tables."""
    chosen = asked
    if chosen is None:
        with link.transaction() as connection:
            query = "SELECT storage FROM hexdb.maps WHERE name = %s"
            chosen = connection.exec_driver_sql(query, (name,)).scalar()
    wanted = (os.environ.get("HEXDB_STORAGE") or "tables") if chosen is None else chosen
    for storage in BYTES_PER_CELL:
        if storage == wanted:
            return storage
    raise InputError(f"A map cannot be stored as {wanted!r}.", "Choose tables or packed.")


def make_plan(
    grid: Grid | Mapping[str, Any] | None,
    terrain: Terrain,
    region: Any,
    storage: Storage,
    max_cells: int,
) -> Plan:
    """`grid` may be the arguments of one, with or without a size."""
    if grid is None or isinstance(grid, Mapping):
        grid = _choose_grid(grid or {}, terrain, has_region=region is not None)
    elif not isinstance(grid, Grid):
        raise InputError(
            f"A map needs a grid, not {grid!r}.", "Give one such as hexdb.Grid(frequency=128)."
        )
    max_cells = whole_number("limit max_cells", max_cells)
    terrain.check(grid)
    if grid.radius_m not in (None, EARTH_RADIUS_M) and terrain.assumes_a_sea:
        log.info("All below 0 m is taken as water. For a dry body, give --water none.")
    if region is None:
        selection = select(grid.surface, terrain.footprint(grid.crs))
    else:
        given = terrain.describe()
        selection = select_region(grid, region, source_crs=given["crs"], variable=given["variable"])
    check_size(selection, storage, max_cells)
    return Plan(grid, selection, terrain, storage)


def check_size(selection: Selection, storage: Storage, max_cells: int) -> None:
    cells = selection.estimate
    if cells <= max_cells:
        return
    hint = "Widen the spacing, shrink the region, or raise --max-cells (max_cells= in Python)."
    if storage == "tables":
        packed = format_bytes(cells * BYTES_PER_CELL["packed"])
        hint += f" With --storage packed, it would take about {packed}."
    raise InputError(
        f"This map would have about {cells:,.0f} cells, and take about "
        f"{format_bytes(cells * BYTES_PER_CELL[storage])}: "
        f"more than the limit of {max_cells:,} cells.",
        hint,
    )


def select_region(grid: Grid, region: Any, **reading: Any) -> Selection:
    """The cells of a board, a box, a file or a geometry."""
    is_board = isinstance(region, Board)
    return select(grid.surface, region if is_board else read_region(region, grid.crs, **reading))


def _choose_grid(options: Mapping[str, Any], terrain: Terrain, *, has_region: bool) -> Grid:
    options = {name: value for name, value in options.items() if value is not None}
    if options.keys() & {"frequency", "spacing_m", "side"}:
        return Grid(**options)
    is_plane = options.get("shape") == "plane"
    if is_plane and "crs" not in options:
        return Grid(**options, side=1)
    if not (is_plane or has_region or terrain.footprint() is not None):
        log.info("No spacing was given: using frequency %d.", GLOBE_FREQUENCY)
        return Grid(**options, frequency=GLOBE_FREQUENCY)
    if terrain.pixel_m is None:
        raise InputError(
            "With no elevation raster, there is no pixel size to choose a spacing by.",
            "Give --spacing, such as 500m (a Grid with spacing_m= in Python).",
        )
    spacing_m = float(f"{terrain.pixel_m:.2g}")
    log.info("No spacing was given: using %s m, about the size of a pixel.", f"{spacing_m:,.10g}")
    return Grid(**options, spacing_m=spacing_m)


def _as_stored(description: Any) -> Any:
    """As it comes back from jsonb, so that the two compare equal."""
    return json.loads(json.dumps(description))
