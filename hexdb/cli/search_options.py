"""Options that the searching commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    pass


Profile = Annotated[
    str,
    typer.Option(
        help="How to travel: distance, steps, ship, walk, or one that you added, such as merchant."
    ),
]
Scenarios = Annotated[
    list[str] | None,
    typer.Option("--scenario", help="Also heed this scenario's marks and roads. May be repeated."),
]
MaxSnap = Annotated[
    float | None,
    typer.Option(
        "--max-snap-m",
        help="How far a place may be moved to a cell that the profile can use."
        " By default, three spacings.",
    ),
]
Start = Annotated[str, typer.Argument(metavar="FROM", help="LON,LAT; on a plane, X,Y.")]
End = Annotated[str, typer.Argument(metavar="TO", help="The same.")]
Via = Annotated[
    list[str] | None, typer.Option(metavar="LON,LAT", help="Pass here. May be repeated.")
]
RouteJson = Annotated[
    bool, typer.Option("--json", help="Print the whole row, with its line as GeoJSON.")
]
RouteFile = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Also write it to a .geojson or .gpx file.")
]
Limits = Annotated[
    list[float], typer.Option("--limit", metavar="COST", help="Where a band ends. May be repeated.")
]
Reverse = Annotated[
    bool, typer.Option("--reverse", help="Count the cost of getting to the places.")
]
BandsJson = Annotated[
    bool, typer.Option("--json", help="Print the bands as a GeoJSON feature collection.")
]
BandsFile = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Also write them to a .geojson file.")
]
