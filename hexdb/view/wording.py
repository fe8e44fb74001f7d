"""Lengths, costs and times, rounded as people read them."""

from datetime import UTC, datetime

_SECONDS = {"s": 1, "min": 60, "h": 3600}
_LARGER_UNITS = {"m": [("km", 1000)], "s": [("h", 3600), ("min", 60)], "min": [("h", 60)]}


def length(meters: float) -> str:
    if meters < 1000:
        return f"{meters:.3g} m"
    return f"{meters / 1000:.3g} km" if meters < 1e5 else f"{meters / 1000:,.0f} km"


def duration(seconds: float) -> str:
    """To the second below an hour, and to the minute from there."""
    if seconds < 59.5:
        return f"{seconds:.3g} s"
    if seconds < 3599.5:
        large, small, units = *divmod(round(seconds), 60), ("min", "s")
    else:
        large, small, units = *divmod(round(seconds / 60), 60), ("h", "min")
    return f"{large:,} {units[0]}" + (f" {small} {units[1]}" if small else "")


def cost(value: float, unit: str | None) -> str:
    if unit == "m":
        return length(value)
    if unit in _SECONDS and value < float("inf"):
        return duration(value * _SECONDS[unit])
    return (f"{value:,.0f}" if value >= 1e5 else f"{value:,.6g}") + (f" {unit}" if unit else "")


def handy_unit(most: float, unit: str | None) -> tuple[str | None, float]:
    """The unit for a scale of costs up to `most`, and its size in their own."""
    larger = _LARGER_UNITS.get(unit or "", [])
    return next(((name, size) for name, size in larger if most >= 3 * size), (unit, 1))


def moment(time: datetime) -> str:
    return f"{time.astimezone(UTC):%Y-%m-%d %H:%M:%S}".removesuffix(":00") + " UTC"
