"""The options that describe a grid, which `hexdb load` and `hexdb info` share."""

import re
from typing import Annotated, Any

import typer

from hexdb.errors import InputError

METERS = {"m": 1, "km": 1000, "cm": 0.01, "ft": 0.3048, "mi": 1609.344, "nmi": 1852}

Frequency = Annotated[
    int | None,
    typer.Option(help="Steps along an edge of the solid. 128 gives 163,842 cells, 60 km apart."),
]
Spacing = Annotated[
    str | None,
    typer.Option(metavar="LENGTH", help="The distance between centers, such as 30km or 90m."),
]
Shape = Annotated[
    str | None, typer.Option(help="icosahedron (the default), octahedron, tetrahedron or plane.")
]
Projection = Annotated[
    str | None, typer.Option(help="equal_area (the default), gnomonic, midpoint or kinked.")
]
Radius = Annotated[
    str | None,
    typer.Option(metavar="LENGTH", help="The radius of a body other than the Earth: 1737.4km."),
]
Side = Annotated[
    float | None, typer.Option(help="On a plane: a hexagon's side, in the plane's own units.")
]
PlaneCrs = Annotated[
    str | None,
    typer.Option(
        metavar="CRS",
        help="On a plane: its projected system, such as EPSG:32632. With none it is a game board.",
    ),
]
Origin = Annotated[
    str | None, typer.Option(metavar="X,Y", help="On a plane: the center of cell (0, 0).")
]
Region = Annotated[
    str | None,
    typer.Option(
        metavar="FILE|W,S,E,N",
        help="A box, a vector file or a raster's footprint; on a plane also hexagon:10, "
        "rectangle:20x12 or parallelogram:20x12.",
    ),
]


def grid_arguments(
    frequency: int | None,
    spacing: str | None,
    shape: str | None,
    projection: str | None,
    radius: str | None,
    side: float | None,
    plane_crs: str | None,
    origin: str | None,
) -> dict[str, Any]:
    """Those arguments of `Grid` that were given."""
    arguments = {
        "frequency": frequency,
        "spacing_m": None if spacing is None else read_length("--spacing", spacing),
        "shape": shape or ("plane" if plane_crs else None),
        "projection": projection,
        "radius_m": None if radius is None else read_length("--radius", radius),
        "side": side,
        "crs": plane_crs,
        "origin": None if origin is None else _read_origin(origin),
    }
    return {name: value for name, value in arguments.items() if value is not None}


def read_length(option: str, text: str) -> float:
    """Meters. The unit must be given, because a bare 30 is as likely to mean kilometers."""
    match = re.fullmatch(r"\s*(\d+\.?\d*|\.\d+)\s*([a-z]+)\s*", text.lower())
    if not match or match[2] not in METERS:
        raise InputError(
            f"{option} cannot be {text!r}.",
            f"Give a number with its unit ({', '.join(METERS)}), such as 30km or 2.5m.",
        )
    return round(float(match[1]) * METERS[match[2]], 9)


def read_board(text: str | None) -> Any:
    """A board, if the text names one; else the text, which is a box or a file."""
    from hexdb.grid import boards

    shape, colon, size = (text or "").partition(":")
    if not colon or shape not in ("hexagon", "rectangle", "parallelogram"):
        return text
    if not re.fullmatch(r"\d{1,99}" if shape == "hexagon" else r"\d{1,99}x\d{1,99}", size):
        raise InputError(
            f"The region {text!r} has no clear size.",
            "Write it as hexagon:10, rectangle:20x12 or parallelogram:20x12.",
        )
    return getattr(boards, shape)(*map(int, size.split("x")))


def format_length(meters: float) -> str:
    return f"{meters / 1000:,.4g} km" if 1000 <= meters < 9_999_500 else f"{_plain(meters)} m"


def format_area(square_meters: float) -> str:
    is_large = square_meters >= 1e6
    return f"{_plain(square_meters / 1e6)} km²" if is_large else f"{_plain(square_meters)} m²"


def _plain(number: float) -> str:
    return f"{number:,.0f}" if number >= 1000 else f"{number:.4g}"


def _read_origin(text: str) -> tuple[float, float]:
    try:
        x, y = map(float, text.split(","))
    except ValueError:
        raise InputError(
            f"--origin cannot be {text!r}.", "Write it as X,Y, such as 500000,4400000."
        ) from None
    return x, y
