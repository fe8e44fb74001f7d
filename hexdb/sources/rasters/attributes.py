"""What a variable's CF attributes say of time, and of no data beyond its fill value."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from hexdb.grid.arrays import Floats

_NO_UNIT = ("", "1", "-", "none", "n/a", "na", "unitless", "dimensionless")
_OF_TIME = {"t", "time", "times", "date", "day", "month", "year"}
_OF_CLASSES = ("class", "categor", "flag", "code", "index", "mask", "type", "level")


def numbers_in(attribute: Any) -> Floats:
    """GDAL gives an array as the text {1,2}. What holds no numbers gives none."""
    if isinstance(attribute, str):
        attribute = attribute.strip("{}[] ").replace(",", " ").split()
    try:
        return np.array([] if attribute is None else attribute, dtype=np.float64).ravel()
    except (TypeError, ValueError):
        return np.empty(0)


def is_time_axis(name: str, attributes: Mapping[str, Any]) -> bool:
    """Whether an axis runs through time, though its unit may be none that can be read."""
    declared = (str(attributes.get(key, "")).lower() for key in ("axis", "standard_name"))
    return bool({name.lower(), *declared} & _OF_TIME)


def flags_of_a_quantity(attributes: Mapping[str, Any], scale: float) -> Floats:
    """Stored values that stand for land, cloud and the like. Flags that are classes are data."""
    unit = str(attributes.get("units", "")).strip().lower()
    has_unit = unit not in _NO_UNIT and not any(word in unit for word in _OF_CLASSES)
    is_fraction = str(attributes.get("standard_name", "")).endswith("_fraction")
    is_quantity = has_unit or is_fraction or scale != 1
    return numbers_in(attributes.get("flag_values") if is_quantity else None)
