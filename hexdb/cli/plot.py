"""`hexdb plot`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hexdb.cli.console import open_database, say
from hexdb.cli.options import Database, MapName
from hexdb.cli.places import read_place, read_where
from hexdb.cli.search_options import Profile, Scenarios
from hexdb.errors import InputError

if TYPE_CHECKING:
    from shapely import Point

    from hexdb.db.results import Band


def plot(
    map_name: MapName,
    out: Annotated[Path, typer.Argument(metavar="OUT", help="A .png, .jpg, .pdf or .svg file.")],
    view: Annotated[
        str | None, typer.Option(help="world, globe or region. By default, the whole map.")
    ] = None,
    center: Annotated[
        str | None, typer.Option(metavar="LON,LAT", help="The middle of a world or globe view.")
    ] = None,
    region: Annotated[
        str | None, typer.Option(metavar="FILE|W,S,E,N", help="Show just this area.")
    ] = None,
    layer: Annotated[str | None, typer.Option(help="Color by this layer, not by terrain.")] = None,
    as_of: Annotated[
        str | None, typer.Option(metavar="TIME", help="Its slice in force then, not the latest.")
    ] = None,
    colormap: Annotated[str | None, typer.Option(help="A Matplotlib colormap, for it.")] = None,
    limits: Annotated[
        tuple[float, float] | None,
        typer.Option(metavar="LOW HIGH", help="The ends of the layer's scale."),
    ] = None,
    journeys: Annotated[
        list[str] | None,
        typer.Option(
            "--travel", metavar="LON,LAT:LON,LAT", help="Draw a journey. May be repeated."
        ),
    ] = None,
    places: Annotated[
        str | None,
        typer.Option("--isochrones", metavar="FILE|LON,LAT", help="Draw isochrones from these."),
    ] = None,
    routes: Annotated[
        list[str] | None,
        typer.Option("--route", metavar="LON,LAT:LON,LAT", help="Draw a route. May be repeated."),
    ] = None,
    sources: Annotated[
        list[str] | None,
        typer.Option("--reach", metavar="LON,LAT", help="Draw bands from here. May be repeated."),
    ] = None,
    costs: Annotated[
        list[float] | None,
        typer.Option("--limit", metavar="COST", help="Where a band ends. May be repeated."),
    ] = None,
    profile: Profile = "distance",
    smooth: Annotated[bool, typer.Option("--smooth", help="Routes run at any angle.")] = False,
    scenarios: Scenarios = None,
    marks: Annotated[bool, typer.Option(help="Draw walls, doors and blocked cells.")] = True,
    roads: Annotated[bool, typer.Option(help="Draw roads.")] = True,
    title: Annotated[str | None, typer.Option(help="A title above the map.")] = None,
    width_px: Annotated[int, typer.Option(help="The width of the map itself.")] = 1600,
    database: Database = None,
) -> None:
    """Draw a map: shaded relief or a layer, with journeys, isochrones, roads and walls."""
    from hexdb.view.plot import plot

    if bool(sources) + bool(places) != bool(costs):
        raise InputError(
            "--limit goes with one of --isochrones and --reach.",
            "Try --isochrones 4,52 --limit 500000.",
        )
    middle = None if center is None else read_place(center, None).coords[0]
    over_ground, on_lattice = _waypoints(journeys), _waypoints(routes)

    stored = open_database(database).map(map_name)
    found = [
        stored.route(first, last, via=via, profile=profile, smooth=smooth, scenarios=scenarios)
        for first, *via, last in on_lattice
    ] + [
        stored.travel(first, last, via=via, profile=profile, scenarios=scenarios)
        for first, *via, last in over_ground
    ]
    cells = []
    for source in sources or []:
        cell = stored.snap(read_place(source, None), profile=profile, scenarios=scenarios)
        if cell is None:
            raise InputError(f"No cell that {profile} can use is near {source}.", "Move it.")
        cells.append(cell)
    origins = read_where([places], None).given if places else None
    bands: list[Band] = []
    if costs and origins is not None:
        bands = stored.isochrones(origins, costs, profile=profile, scenarios=scenarios)
    elif costs:
        bands = stored.reach_bands(cells, costs, profile=profile, scenarios=scenarios)
    plot(
        stored,
        out,
        view=view,  # type: ignore[arg-type]
        center=middle,  # type: ignore[arg-type]
        region=region,
        layer=layer,
        as_of=as_of,
        colormap=colormap,
        limits=limits,
        routes=found[0] if len(found) == 1 else found,
        bands=bands,
        places=origins,
        marks=marks,
        roads=roads,
        scenarios=scenarios,
        title=title,
        width_px=width_px,
    )
    say(f"Drew {out}")


def _waypoints(ways: list[str] | None) -> list[list["Point"]]:
    stops = [[read_place(place, None) for place in way.split(":")] for way in ways or []]
    if any(len(places) < 2 for places in stops):
        raise InputError("A route needs two places.", "Write them as 3.9,52.05:103.9,1.2.")
    return stops
