"""Files in, values per part out: elevation, water, layers and regions. Knows no database."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hexdb.terrain.raster_layers import RasterLayer
    from hexdb.terrain.sampling import Sampled, Terrain

__all__ = ["RasterLayer", "Sampled", "Terrain"]

_MODULES = {"RasterLayer": "raster_layers", "Sampled": "sampling", "Terrain": "sampling"}


def __getattr__(name: str) -> Any:
    """Import on first use: GDAL and PROJ take a noticeable time to load."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
