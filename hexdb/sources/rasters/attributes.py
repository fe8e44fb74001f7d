"""What a variable's CF attributes say of time, and of no data beyond its fill value."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from hexdb.grid.arrays import Floats

_NO_UNIT = ("", "1", "-", "none", "n/a", "na", "unitless", "dimensionless")
_OF_TIME = {"t", "time", "times", "date", "day", "month", "year"}
_OF_CLASSES = ("class", "categor", "flag", "code", "index", "mask", "type", "level")


def numbers_in(attribute: Any) -> Floats:
    """An array may be text: GDAL's {1,2}, or ncdump's 1b, 2b. Other text gives no numbers."""
    if isinstance(attribute, str):
        attribute = re.sub(r"(?<=\d)U?[bBsSf]\b|[][{},]", " ", attribute).split()
    try:
        return np.array([] if attribute is None else attribute, dtype=np.float64).ravel()
    except (TypeError, ValueError):
        return np.empty(0)


def is_time_axis(name: str, attributes: Mapping[str, Any]) -> bool:
    """Whether an axis runs through time, though its unit may be none that can be read."""
    declared = (str(attributes.get(key, "")).lower() for key in ("axis", "standard_name"))
    return bool({name.lower(), *declared} & _OF_TIME)


def flags_of_a_quantity(attributes: Mapping[str, Any], scale: float, offset: float) -> Floats:
    """Stored values that stand for land, cloud and the like. Flags that are classes are data."""
    unit = str(attributes.get("units", "")).strip().lower()
    has_unit = unit not in _NO_UNIT and not any(word in unit for word in _OF_CLASSES)
    is_fraction = str(attributes.get("standard_name", "")).endswith("_fraction")
    is_quantity = has_unit or is_fraction or scale != 1
    flags = numbers_in(attributes.get("flag_values") if is_quantity else None)
    is_unpacked = scale != 1 and (flags % 1).any()
    return np.round((flags - offset) / scale) if is_unpacked else flags


def possible_flags(attributes: Mapping[str, Any]) -> tuple[float, ...]:
    """Classes, or the flags of a quantity with no unit: only its values can tell. Not bits."""
    listed = None if "flag_masks" in attributes else attributes.get("flag_values")
    return tuple(numbers_in(listed).tolist())
