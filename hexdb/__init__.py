"""A hexagonal grid of the real planet in PostGIS."""

from importlib import import_module
from typing import TYPE_CHECKING

from hexdb.errors import (
    ConflictError,
    DatabaseError,
    HexdbError,
    HexdbWarning,
    InputError,
    MissingExtraError,
    NotFoundError,
)

__version__ = "0.2.0"

if TYPE_CHECKING:
    from hexdb import func, orm, sixfold
    from hexdb.api import Database, Map, connect
    from hexdb.db.queries.layers import Layer, LayerValues
    from hexdb.db.results import (
        Band,
        Bands,
        CellCosts,
        CellRow,
        Corridor,
        CorridorCell,
        CostSurface,
        Journey,
        MapInfo,
        MarkRow,
        Member,
        PgrEdge,
        Profile,
        ProfileIndex,
        ProfileRow,
        RoadRow,
        Route,
        SurfaceCell,
        TravelEntry,
        Trip,
    )
    from hexdb.grid import (
        Board,
        CellShare,
        DiskCell,
        Grid,
        Neighbor,
        PathStep,
        Reached,
        geodesic,
        hexagon,
        parallelogram,
        rectangle,
    )
    from hexdb.ingest.options import LayerOptions
    from hexdb.ingest.report import IngestReport
    from hexdb.load import LoadReport
    from hexdb.view.export import ExportReport
else:
    # Each name loads its module on first use, so a Grid needs no database library.
    _NAMES = {
        "hexdb.api": "Database Map connect",
        "hexdb.db.queries.layers": "Layer LayerValues",
        "hexdb.db.results": (
            "Band Bands CellCosts CellRow Corridor CorridorCell CostSurface Journey MapInfo MarkRow"
            " Member PgrEdge Profile ProfileIndex ProfileRow RoadRow Route SurfaceCell TravelEntry"
            " Trip"
        ),
        "hexdb.grid": (
            "Board CellShare DiskCell Grid Neighbor PathStep Reached geodesic hexagon"
            " parallelogram rectangle"
        ),
        "hexdb.ingest.options": "LayerOptions",
        "hexdb.ingest.report": "IngestReport",
        "hexdb.load": "LoadReport",
        "hexdb.view.export": "ExportReport",
    }

    def __getattr__(name):
        for module, names in _NAMES.items():
            if name in names.split():
                return getattr(import_module(module), name)
        if name in __all__:
            return import_module(f"hexdb.{name}")
        raise AttributeError(f"module 'hexdb' has no attribute {name!r}")

    def __dir__():
        return __all__


__all__ = [
    "Band",
    "Bands",
    "Board",
    "CellCosts",
    "CellRow",
    "CellShare",
    "ConflictError",
    "Corridor",
    "CorridorCell",
    "CostSurface",
    "Database",
    "DatabaseError",
    "DiskCell",
    "ExportReport",
    "Grid",
    "HexdbError",
    "HexdbWarning",
    "IngestReport",
    "InputError",
    "Journey",
    "Layer",
    "LayerOptions",
    "LayerValues",
    "LoadReport",
    "Map",
    "MapInfo",
    "MarkRow",
    "Member",
    "MissingExtraError",
    "Neighbor",
    "NotFoundError",
    "PathStep",
    "PgrEdge",
    "Profile",
    "ProfileIndex",
    "ProfileRow",
    "Reached",
    "RoadRow",
    "Route",
    "SurfaceCell",
    "TravelEntry",
    "Trip",
    "connect",
    "func",
    "geodesic",
    "hexagon",
    "orm",
    "parallelogram",
    "rectangle",
    "sixfold",
]
