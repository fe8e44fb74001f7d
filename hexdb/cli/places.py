"""Places on the command line, and the options that routing commands share."""

import math
import re
from typing import TYPE_CHECKING, Annotated

import typer

from hexdb.errors import InputError

if TYPE_CHECKING:
    from shapely import Point

NEGATIVE_NUMBERS = {"ignore_unknown_options": True}
"""Context settings under which -73.8,40.4 is an argument, and no cluster of short options."""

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


def refuse_option(text: str) -> None:
    """Under NEGATIVE_NUMBERS, a mistyped option arrives as an argument."""
    if re.match(r"--?[A-Za-z]", text):
        raise InputError(f"There is no option {text}.", "Add --help to see those there are.")
