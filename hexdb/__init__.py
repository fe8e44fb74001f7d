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

__version__ = "0.1.0"

if TYPE_CHECKING:
    from hexdb import func, orm, sixfold
    from hexdb.api import Database, Map, connect
    from hexdb.db.results import Route
    from hexdb.grid import Board, Grid, hexagon, parallelogram, rectangle
else:
    # Each name loads its module on first use, so a Grid needs no database library.
    _HOMES = {
        "Database": "hexdb.api",
        "Map": "hexdb.api",
        "connect": "hexdb.api",
        "Route": "hexdb.db.results",
        "Board": "hexdb.grid",
        "Grid": "hexdb.grid",
        "hexagon": "hexdb.grid",
        "parallelogram": "hexdb.grid",
        "rectangle": "hexdb.grid",
    }

    def __getattr__(name):
        if name in _HOMES:
            return getattr(import_module(_HOMES[name]), name)
        if name in __all__:
            return import_module(f"hexdb.{name}")
        raise AttributeError(f"module 'hexdb' has no attribute {name!r}")

    def __dir__():
        return __all__


__all__ = [
    "Board",
    "ConflictError",
    "Database",
    "DatabaseError",
    "Grid",
    "HexdbError",
    "HexdbWarning",
    "InputError",
    "Map",
    "MissingExtraError",
    "NotFoundError",
    "Route",
    "connect",
    "func",
    "hexagon",
    "orm",
    "parallelogram",
    "rectangle",
    "sixfold",
]
