"""The unit of a layer's values."""

from dataclasses import replace

from hexdb.sources.notices import warn
from hexdb.sources.rasters.tiles import Tile

CELSIUS, KELVIN = "°C", "K"

_SPELLINGS = {
    CELSIUS: (
        "c",
        "°c",
        "degc",
        "degreec",
        "degreesc",
        "celsius",
        "degreecelsius",
        "degreescelsius",
    ),
    KELVIN: ("k", "kelvin", "kelvins", "degk", "degreek", "degreesk"),
}
_KELVIN_AT_ZERO = {CELSIUS: 273.15, KELVIN: 0.0}


def in_unit(tile: Tile, unit: str | None) -> Tile:
    """Temperatures are converted. Any other unit only names what the values are."""
    if unit is None or tile.unit in (None, unit):
        return replace(tile, unit=unit or tile.unit)
    own, wanted = _temperature(tile.unit or ""), _temperature(unit)
    if own and wanted:
        stored_as = tile.converted_from or tile.unit
        return replace(
            tile,
            unit=unit,
            offset=tile.offset + _KELVIN_AT_ZERO[own] - _KELVIN_AT_ZERO[wanted],
            converted_from=None if _temperature(stored_as or "") == wanted else stored_as,
        )
    warn(f"{tile.source.name} is in {tile.unit!r}; calling it {unit!r} converts no value.")
    return replace(tile, unit=unit)


def _temperature(unit: str) -> str | None:
    plain = unit.lower().replace("_", "").replace(" ", "")
    return next((name for name, spellings in _SPELLINGS.items() if plain in spellings), None)
