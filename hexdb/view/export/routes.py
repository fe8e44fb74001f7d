"""Routes as GeoJSON and GPX."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import shapely

from hexdb.db.queries.base import MapBase
from hexdb.db.results import Route
from hexdb.errors import InputError
from hexdb.view.export.files import PathLike, choose_format, replacing

SUFFIXES = {"geojson": "geojson", "json": "geojson", "gpx": "gpx"}

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def export_route(
    stored: MapBase,
    routes: Route | Sequence[Route],
    path: PathLike,
    *,
    name: str | None = None,
    format: str | None = None,
) -> None:
    """Write a route of this map, or several, to GeoJSON or GPX, in degrees unless on a board."""
    format = choose_format(path, format, SUFFIXES)
    routes = [routes] if isinstance(routes, Route) else list(routes)
    for route in routes:
        if route.geom is None:
            raise InputError(
                f"A route that is {route.status} has no line to write.",
                "Export only the routes whose `ok` is true.",
            )
    if format == "gpx" and not stored.srid:
        raise InputError("GPX needs places on the Earth, and a board has none.", "Use GeoJSON.")
    if stored.srid not in (0, 4326):
        routes = [replace(route, geom=_in_degrees(route.geom, stored)) for route in routes]
    name = Path(path).stem if name is None else name
    names = [name] if len(routes) == 1 else [f"{name} {n}" for n in range(1, len(routes) + 1)]
    with replacing(path) as draft:
        draft.write_bytes((_gpx if format == "gpx" else _geojson)(routes, names))


def _in_degrees(line: Any, stored: MapBase) -> Any:
    from hexdb.sources.shapes import move_vertices

    return move_vertices(
        shapely.segmentize(line, stored.grid.spacing), stored.grid.crs, "EPSG:4326"
    )


def _geojson(routes: list[Route], names: list[str]) -> bytes:
    features = [route.__geo_interface__ for route in routes]
    for feature, name in zip(features, names, strict=True):
        feature["properties"] = {"name": name, **feature["properties"]}
    return json.dumps({"type": "FeatureCollection", "features": features}).encode() + b"\n"


def _gpx(routes: list[Route], names: list[str]) -> bytes:
    root = ElementTree.Element(
        "gpx", version="1.1", creator="hexdb", xmlns="http://www.topografix.com/GPX/1/1"
    )
    for route, name in zip(routes, names, strict=True):
        track = ElementTree.SubElement(root, "trk")
        ElementTree.SubElement(track, "name").text = _NOT_XML.sub("", name)
        ElementTree.SubElement(track, "desc").text = f"{route.length_m:.0f} m, cost {route.cost:g}"
        for line in shapely.get_parts(route.geom):
            segment = ElementTree.SubElement(track, "trkseg")
            points = shapely.get_coordinates(line).clip(max=180 - 1e-7)  # GPX has no 180° east
            for lon, lat in points.tolist():
                ElementTree.SubElement(segment, "trkpt", lat=f"{lat:.7f}", lon=f"{lon:.7f}")
    ElementTree.indent(root)
    return ElementTree.tostring(root, encoding="utf-8", xml_declaration=True) + b"\n"
