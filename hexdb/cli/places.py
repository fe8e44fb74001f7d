"""Places and shapes on the command line."""

import math
import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple

import typer

from hexdb.errors import InputError

if TYPE_CHECKING:
    from shapely import Point
    from shapely.geometry.base import BaseGeometry

NEGATIVE_NUMBERS = {"ignore_unknown_options": True}
"""Context settings under which -73.8,40.4 is an argument, and no cluster of short options."""

_PLACE = re.compile(r"\(?[-+−\d.e]+ ?,")

Srid = Annotated[
    int | None,
    typer.Option(
        help="The SRID of the coordinates given. By default the map's: degrees, but on a plane.",
        show_default=False,
    ),
]


def read_place(text: str, srid: int | None) -> "Point":
    import shapely

    refuse_option(text)
    try:
        x, y = map(float, text.replace("−", "-").strip("() ").split(","))
    except ValueError:
        x = y = math.nan
    if not math.isfinite(x + y):
        raise InputError(
            f"{text!r} is not a place.", "Write it as LON,LAT with no space, such as -73.8,40.4."
        )
    return shapely.set_srid(shapely.Point(x, y), srid or 0)


class Where(NamedTuple):
    """A geometry, or the name of a file with the system to assume for it."""

    given: "BaseGeometry | str"
    crs: str | None


def read_where(words: list[str], srid: int | None, *, as_line: bool = False) -> Where:
    """LON,LAT points, which may also be joined by colons; or WKT; or a file."""
    import shapely

    from hexdb.db.queries.arguments import as_geometry
    from hexdb.db.queries.shapes import is_source

    for word in words:
        refuse_option(word)
    text = " ".join(words)
    if _PLACE.match(text) and not Path(text[:255]).exists():
        points = [read_place(place, srid).coords[0] for word in words for place in word.split(":")]
        shape = as_geometry(points) if as_line else shapely.MultiPoint(points)
    elif is_source(text):
        return Where(text, f"EPSG:{srid}" if srid else None)
    else:
        shape = as_geometry(text)
    return Where(shapely.set_srid(shape, srid) if srid else shape, None)


def refuse_option(text: str) -> None:
    """Under NEGATIVE_NUMBERS, a mistyped option arrives as an argument."""
    if re.match(r"--?[A-Za-z]", text):
        raise InputError(f"There is no option {text}.", "Add --help to see those there are.")
