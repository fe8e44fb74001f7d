"""Routes as GeoJSON and GPX; bands and roads as GeoJSON."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import shapely

from hexdb.db.queries.base import MapBase
from hexdb.db.results import Band, Bands, RoadRow, Route
from hexdb.errors import InputError
from hexdb.grid.definition import LONLAT
from hexdb.view.export.files import PathLike, choose_format, replacing

SUFFIXES = {"geojson": "geojson", "json": "geojson", "gpx": "gpx"}

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def export_route(
    stored: MapBase,
    routes: Route | Sequence[Route] | Sequence[Band] | Sequence[RoadRow],
    path: PathLike,
    *,
    name: str | None = None,
    format: str | None = None,
) -> None:
    """Write routes or journeys to GeoJSON or GPX, in degrees unless on a board.

    GeoJSON also takes isochrones, the bands of a reach, and roads.
    """
    format = choose_format(path, format, SUFFIXES)
    found: list[Any] = [routes] if isinstance(routes, Route | Band | RoadRow) else list(routes)
    for one in found:
        _check(one, format)
    if format == "gpx" and not stored.srid:
        raise InputError("GPX needs places on the Earth, and a board has none.", "Use GeoJSON.")
    shapes = [_in_degrees(one.geom, stored) for one in found]
    name = Path(path).stem if name is None else name
    names = [name] if len(found) == 1 else [f"{name} {n}" for n in range(1, len(found) + 1)]
    shared = {"unit": routes.unit} if isinstance(routes, Bands) else {}
    with replacing(path) as draft:
        draft.write_bytes(
            _gpx(found, shapes, names)
            if format == "gpx"
            else _geojson(found, shapes, names, shared)
        )


def _check(found: object, format: str) -> None:
    if isinstance(found, Route):
        if found.geom is None:
            raise InputError(
                f"A route that is {found.status} has no line to write.",
                "Export only the routes whose `ok` is true.",
            )
    elif not isinstance(found, Band | RoadRow):
        raise InputError(
            f"A {type(found).__name__} is no route, band or road.",
            "Write a cost surface with export(path, rows=…), and other rows by to_geodataframe.",
        )
    elif format == "gpx":
        raise InputError("GPX holds only routes.", "Use GeoJSON.")


def _in_degrees(shape: Any, stored: MapBase) -> Any:
    if stored.srid in (0, 4326):
        return shape
    from hexdb.sources.shapes import move_vertices, reproject

    # Cutting may reorder a line that meets itself, so only what crosses 180° is cut.
    moved = move_vertices(shapely.segmentize(shape, stored.grid.spacing), stored.grid.crs, LONLAT)
    west, _, east, _ = moved.bounds
    return shapely.orient_polygons(
        reproject(shape, stored.grid.crs, LONLAT) if east - west > 180 else moved
    )


def _geojson(
    found: list[Any], shapes: list[Any], names: list[str], shared: dict[str, Any]
) -> bytes:
    features = [one.__geo_interface__ for one in found]
    for feature, shape, name in zip(features, shapes, names, strict=True):
        feature["geometry"] = shape.__geo_interface__
        feature["properties"] = {"name": name, **feature["properties"], **shared}
    return json.dumps({"type": "FeatureCollection", "features": features}).encode() + b"\n"


def _gpx(routes: list[Route], shapes: list[Any], names: list[str]) -> bytes:
    root = ElementTree.Element(
        "gpx", version="1.1", creator="hexdb", xmlns="http://www.topografix.com/GPX/1/1"
    )
    for route, shape, name in zip(routes, shapes, names, strict=True):
        track = ElementTree.SubElement(root, "trk")
        ElementTree.SubElement(track, "name").text = _NOT_XML.sub("", name)
        ElementTree.SubElement(track, "desc").text = f"{route.length_m:.0f} m, cost {route.cost:g}"
        for line in shapely.get_parts(shape):
            segment = ElementTree.SubElement(track, "trkseg")
            points = shapely.get_coordinates(line).clip(max=180 - 1e-7)  # GPX has no 180° east
            for lon, lat in points.tolist():
                ElementTree.SubElement(segment, "trkpt", lat=f"{lat:.7f}", lon=f"{lon:.7f}")
    ElementTree.indent(root)
    return ElementTree.tostring(root, encoding="utf-8", xml_declaration=True) + b"\n"
