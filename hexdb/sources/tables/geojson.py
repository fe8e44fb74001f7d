"""GeoJSON, with the slips of files that were typed or pasted: comments and stray commas."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import shapely
from shapely.geometry import shape

from hexdb.errors import InputError
from hexdb.sources.coordinates import parse_crs
from hexdb.sources.files import Source
from hexdb.sources.tables.headings import Request, fold
from hexdb.sources.tables.table import BadRow, Table
from hexdb.sources.tables.text import open_text

_STRING = r'("(?:[^"\\\n]|\\.)*")'
_REMARKS = re.compile(rf"{_STRING}|//[^\n]*|/\*.*?\*/|^```[^\n]*", re.DOTALL | re.MULTILINE)
_LAST_COMMAS = re.compile(rf"{_STRING}|,(?=\s*[\]}}])")
_GAP = re.compile(r"[\s\x1e]*")  # between the texts of a sequence


class _Broken(str):
    """Stands in for a geometry that could not be made, and says why."""


def read_geojson(source: Source, request: Request) -> Table | None:
    """The features of a file, or None if it is JSON of some other kind."""
    with open_text(source, request.encoding) as file:
        documents = _parse(re.sub(r"\r\n?", "\n", file.read()), source)
    if not documents:
        raise InputError(f"{source.name} is empty.", "Export or download it again.")
    table = _tabulate(documents, source.name, source.describe(), request)
    guessed = None if request.encoding else file.encoding
    return table and replace(table, is_file=True, guessed_encoding=guessed)


def from_mapping(mapping: Any, request: Request) -> Table | None:
    """The features of GeoJSON that is already in memory."""
    document = json.loads(
        json.dumps(mapping, default=lambda item: getattr(item, "__geo_interface__", str(item))),
        object_hook=_to_geometry,
    )
    return _tabulate([document], "The GeoJSON", {"source": "GeoJSON"}, request)


def _parse(text: str, source: Source) -> list[Any]:
    try:
        return list(_documents(text))
    except json.JSONDecodeError:
        text = _REMARKS.sub(lambda found: found[1] or "\n" * found[0].count("\n"), text)
    try:
        return list(_documents(_LAST_COMMAS.sub(lambda found: found[1] or " ", text)))
    except json.JSONDecodeError as error:
        raise InputError(
            f"{source.name} is not valid JSON at line {error.lineno}, column {error.colno}: "
            f"{error.msg.removesuffix(' at').removesuffix(' starting')}.",
            "Mend it there; if that is its end, the file was cut short.",
        ) from error


def _documents(text: str) -> Iterator[Any]:
    # Each geometry is made as soon as it is parsed: as lists, it would take ten times the memory.
    decoder = json.JSONDecoder(object_hook=_to_geometry, strict=False)
    at = 0
    while (gap := _GAP.match(text, at)) and gap.end() < len(text):
        document, at = decoder.raw_decode(text, gap.end())
        yield document


def _to_geometry(item: dict[str, Any]) -> Any:
    if "type" not in item or not ("coordinates" in item or "geometries" in item):
        return item
    kind = fold(str(item["type"]))
    try:
        if kind == "geometrycollection":
            return shapely.GeometryCollection(item["geometries"])
        if kind.removeprefix("multi") not in ("point", "linestring", "polygon"):
            return item
        with np.errstate(invalid="ignore"):
            return shape({"type": kind, "coordinates": item["coordinates"]})
    except (ValueError, TypeError, LookupError, shapely.errors.ShapelyError) as error:
        return _Broken(f"its {item['type']} is malformed ({str(error).strip()})")


def _features(item: Any) -> Iterator[dict[str, Any]]:
    if isinstance(item, shapely.Geometry | _Broken):
        yield {"geometry": item}
    elif isinstance(item, list):
        for member in item:
            yield from _features(member)
    elif isinstance(item, dict) and isinstance(item.get("features"), list):
        yield from (member if isinstance(member, dict) else {} for member in item["features"])
    elif isinstance(item, dict) and "geometry" in item:
        yield item


def _tabulate(
    documents: list[Any], name: str, record: dict[str, Any], request: Request
) -> Table | None:
    features = list(_features(documents))
    top = documents[0] if isinstance(documents[0], dict) else {}
    is_esri = "geometryType" in top or "spatialReference" in top
    if is_esri or (not features and "features" not in top):
        return None

    found = [feature.get("geometry") for feature in features]
    bad = [
        BadRow(number, item if isinstance(item, _Broken) else "its geometry is of no known type")
        for number, item in enumerate(found, 1)
        if not (item is None or isinstance(item, shapely.Geometry))
    ]
    numbers = np.setdiff1d(np.arange(1, len(found) + 1), [row.number for row in bad]).astype(int)
    properties = [features[number - 1].get("properties") for number in numbers]
    rows = [row if isinstance(row, dict) else {} for row in properties]
    headings = list(dict.fromkeys(heading for row in rows for heading in row))
    picked = request.pick(headings, name, located=True) if rows else {}
    return Table(
        name=name,
        record=record,
        unit="feature",
        numbers=numbers,
        headings={role: headings[place] for role, place in picked.items()},
        columns={
            role: np.fromiter((row.get(headings[place]) for row in rows), dtype=object)
            for role, place in picked.items()
        },
        geometries=np.fromiter((found[number - 1] for number in numbers), dtype=object),
        crs=_declared_crs(top),
        bad=bad,
        is_geojson=True,
    )


def _declared_crs(collection: dict[str, Any]) -> str | None:
    """The member of GeoJSON's first version, which GDAL and QGIS still write."""
    match collection.get("crs"):
        case {"properties": {"name": name} | {"code": name}} | (str() as name):
            return parse_crs(name)
    return None
