"""`hexdb ingest`, `hexdb derive` and `hexdb layers`."""

import json
from dataclasses import asdict
from datetime import datetime
from itertools import cycle
from typing import TYPE_CHECKING, Annotated, Any

import typer

from hexdb.cli.console import open_database, print_table, say
from hexdb.cli.options import AsJson, Crs, Database, Encoding, MapName, option
from hexdb.errors import InputError

if TYPE_CHECKING:
    from hexdb.db.queries.layers import Layer
    from hexdb.ingest.report import IngestReport

app = typer.Typer(help="List and drop a map's layers.", no_args_is_help=True)

_SHOWN = 10


Replace = Annotated[bool, typer.Option("--replace", help="Drop the layer's other slices too.")]
LayerName = Annotated[str, typer.Argument(metavar="LAYER", help="The layer's name.")]


def ingest(
    map_name: MapName,
    layer: Annotated[
        str,
        typer.Argument(
            metavar="LAYER",
            help="The layer's name. For several, each with its column or variable: u=u10,v=v10.",
        ),
    ],
    files: Annotated[
        list[str],
        typer.Argument(
            metavar="FILE...",
            help="Rasters, a cube, a vector file, a table, an SQL query, or another map's name.",
        ),
    ],
    stat: Annotated[
        str | None,
        option(
            "NAME",
            "mean, min, max, sum, count, mode, fraction or direction. "
            "By default the mean of numbers, "
            "the mode of text, and the count of features that have no value. "
            "For several layers, one for all or one for each: mean,max.",
        ),
    ] = None,
    field: Annotated[str | None, option("NAME", "The column that holds the values.")] = None,
    time: Annotated[
        str | None,
        typer.Option(
            "--time",
            metavar="TIME",
            help="Store a slice in time, such as 2024-03-01; in UTC by default. "
            "'all' stores each of a cube's times.",
        ),
    ] = None,
    time_field: Annotated[
        str | None,
        option("NAME", "The column of times: store a slice for each, or --time's rows."),
    ] = None,
    time_format: Annotated[str | None, option("FORMAT", "Their form, such as %d/%m/%Y.")] = None,
    every: Annotated[str | None, option("LENGTH", "Group the rows, such as by '1 day'.")] = None,
    keep: Annotated[str | None, option("LENGTH", "Drop slices older than, say, '30 days'.")] = None,
    value_unit: Annotated[
        str | None, option("UNIT", "The values' unit. Temperatures are converted to it.")
    ] = None,
    kind: Annotated[
        str | None,
        typer.Option("--kind", metavar="KIND", help="cell (the default), edge or corner."),
    ] = None,
    crs: Crs = None,
    variable: Annotated[
        str | None, option("NAME", "A raster's variable or band, or a table of a GeoPackage.")
    ] = None,
    select: Annotated[
        list[str] | None, option("AXIS=VALUE", "A place on another axis of a cube: depth=0.")
    ] = None,
    min_coverage: Annotated[
        float | None, option("SHARE", "Give no value where less of a cell's pixels have data.")
    ] = None,
    x_field: Annotated[str | None, option("NAME", "The column of longitudes, or x.")] = None,
    y_field: Annotated[str | None, option("NAME", "The column of latitudes, or y.")] = None,
    h3_field: Annotated[str | None, option("NAME", "The column of H3 cells.")] = None,
    lat_first: Annotated[
        bool, typer.Option("--lat-first", help="The file has its coordinates swapped.")
    ] = False,
    decimal: Annotated[str | None, option("MARK", "The decimal mark: '.' or ','.")] = None,
    encoding: Encoding = None,
    as_text: Annotated[
        bool, typer.Option("--as-text", help="Read the values as classes, even if they are digits.")
    ] = False,
    replace: Replace = False,
    strict: Annotated[bool, typer.Option("--strict", help="Fail if any row is bad.")] = False,
    allow_empty: Annotated[
        bool, typer.Option("--allow-empty", help="Store the slice even if it has no value.")
    ] = False,
    workers: Annotated[int | None, option("N", "Processes that sample rasters.")] = None,
    scheduler: Annotated[str | None, option("ADDRESS", "Sample rasters on Dask.")] = None,
    as_json: AsJson = False,
    database: Database = None,
) -> None:
    """Put a layer of values on a map. Run again, it replaces them."""
    options: dict[str, Any] = dict(locals())
    for name in ("map_name", "layer", "files", "as_json", "database"):
        del options[name]
    options |= {"select": dict(map(_axis_and_value, select or [])), "progress": True}
    is_one = "," not in layer and "=" not in layer
    with open_database(database, writing=True) as db:
        if is_one:
            reports = {layer: db.map(map_name).ingest(layer, files, **options)}
        else:
            layers = _several(layer, options.pop("field"), options.pop("stat"))
            reports = db.map(map_name).ingest_many(files, layers, **options)
    if as_json:
        by_name = {name: report.as_json() for name, report in reports.items()}
        typer.echo(json.dumps(by_name[layer] if is_one else by_name))
    else:
        typer.echo("\n".join(line for report in reports.values() for line in _summary(report)))


def derive(
    map_name: MapName,
    layer: LayerName,
    measure: Annotated[str, typer.Argument(metavar="slope|aspect", help="What to store.")],
    replace: Replace = False,
    as_json: AsJson = False,
    database: Database = None,
) -> None:
    """Make a layer of slope or aspect, in degrees, from a map's heights."""
    options: dict[str, Any] = {"measure": measure, "replace": replace, "progress": True}
    with open_database(database, writing=True) as db:
        report = db.map(map_name).derive(layer, **options)
    typer.echo(json.dumps(report.as_json()) if as_json else "\n".join(_summary(report)))


def _axis_and_value(text: str) -> tuple[str, str]:
    axis, equals, value = text.partition("=")
    if not equals:
        raise InputError(f"--select {text} names no value.", "Write it as in --select depth=0.")
    return axis.strip(), value.strip()


def _several(text: str, field: str | None, stat: str | None) -> dict[str, Any]:
    items = [[word.strip() for word in item.split("=", 1)] for item in text.split(",")]
    stats = stat.split(",") if stat else [""]
    if len(stats) not in (1, len(items)) or len({name for name, *_ in items}) < len(items):
        raise InputError(
            f"The layers {text} are not each named once, with one statistic.",
            "Give --stat one for all, or one for each between commas.",
        )
    return {
        name: {"field": own[0] if own else field, "stat": its_stat.strip() or None}
        for (name, *own), its_stat in zip(items, cycle(stats))
    }


def _summary(report: "IngestReport") -> list[str]:
    lines = [
        f"Read {report.source}" + (f": {report.read:,} {report.unit}(s)" if report.unit else "")
    ]
    if report.blank:
        lines.append(f"  with no value: {report.blank:,}")
    if report.outside:
        where = "outside the map" + ("" if report.kind == "cell" else f", or on no {report.kind}")
        lines.append(f"  {where}: {len(report.outside):,} ({report.unit} {_few(report.outside)})")
    if report.bad:
        lines.append(f"  bad, and left out: {len(report.bad):,}")
        lines += [f"    {report.unit} {row.number}: {row.reason}" for row in report.bad[:_SHOWN]]
    if len(report.bad) > _SHOWN:
        lines.append("    --json lists them all")
    what = f"{report.stat} of {report.field!r}" if report.field else report.stat
    when = f" at {_moment(report.time)}" if report.time else ""
    if len(report.times) > 1:
        when = f" at {len(report.times):,} times, {_moment(report.times[0])} to{when[3:]},"
    lines.append(
        f"Stored {report.layer}{when} on {report.map}: "
        f"the {what} in {report.stored:,} {report.kind}(s)"
    )
    if report.classes:
        codes = [f"{code} = {label!r}" for code, label in enumerate(report.classes, 1)]
        lines.append(f"  {len(codes):,} classes: {_few(codes)}")
    elif report.stored:
        total = f", {report.total:,.10g} in all" if report.stat in ("sum", "count") else ""
        unit = f" {report.value_unit}" if report.value_unit not in (None, "1") else ""
        lines.append(f"  from {report.minimum:,.8g} to {report.maximum:,.8g}{unit}{total}")
    if report.converted_from:
        own = report.converted_from
        lines.append(
            f"  converted from {own} to {report.value_unit}; --value-unit {own} keeps {own}"
        )
    if report.dropped:
        lines.append(
            f"Dropped {len(report.dropped):,} slice(s), up to {_moment(report.dropped[-1])}"
        )
    if report.refreshed:
        lines.append(f"Refreshed the profiles: {', '.join(report.refreshed)}")
    return lines


def _few(items: list[Any]) -> str:
    return ", ".join(map(str, items[:_SHOWN])) + (", ..." if len(items) > _SHOWN else "")


def _moment(time: datetime | None) -> str:
    return time.isoformat().removesuffix("T00:00:00+00:00") if time else "timeless"


@app.command("list")
def layers(
    map_name: MapName,
    layer: Annotated[
        str | None, typer.Argument(metavar="[LAYER]", help="Show this one's slices and classes.")
    ] = None,
    as_json: AsJson = False,
    database: Database = None,
) -> None:
    """List a map's layers."""
    with open_database(database) as db:
        stored = db.map(map_name)
        found = stored.layers() if layer is None else [stored.layer(layer)]
    if as_json:
        typer.echo(json.dumps([asdict(item) for item in found], default=datetime.isoformat))
    elif not found:
        say(f"The map {map_name} has no layers. Add one with 'hexdb ingest'.")
    else:
        print_table([("layer", "kind", "stat", "slices", "latest", "source"), *map(_row, found)])
        if layer is not None:
            typer.echo(f"\nSlices: {', '.join(map(_moment, found[0].times)) or 'none'}")
            if found[0].value_unit:
                typer.echo(f"Unit: {found[0].value_unit}")
            for code, label in enumerate(found[0].classes or [], 1):
                typer.echo(f"{code} = {label!r}")


def _row(layer: "Layer") -> tuple[str, ...]:
    source = layer.sources[-1]["files"][0]["source"] if layer.sources else ""
    latest = _moment(layer.times[-1]) if layer.times else ""
    stat = layer.options.get("stat", "")
    return layer.name, layer.kind, stat, str(len(layer.times)), latest, source


@app.command("drop")
def drop_layer(
    map_name: MapName,
    layer: LayerName,
    time: Annotated[
        str | None, typer.Option("--time", metavar="TIME", help="Drop only the slice at this time.")
    ] = None,
    as_json: AsJson = False,
    database: Database = None,
) -> None:
    """Remove a layer from a map."""
    with open_database(database, writing=True) as db:
        db.map(map_name).drop_layer(layer, time=time)
    dropped = f"Dropped {layer}{f' at {time}' if time else ''} from {map_name}"
    typer.echo(json.dumps({"map": map_name, "layer": layer, "time": time}) if as_json else dropped)
