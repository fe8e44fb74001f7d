"""What every reader of rows gives back, and how it learns which columns to keep."""

import hashlib
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray

from hexdb.errors import InputError
from hexdb.grid.arrays import Bools, Ints
from hexdb.sources.notices import warn

Column = NDArray[Any]
Role = Literal["x", "y", "wkt", "part", "value"]

_LONGITUDES = ("lon", "longitude", "long", "lng", "decimallongitude", "longitud", "längengrad")
_LATITUDES = ("lat", "latitude", "decimallatitude", "latitud", "breitengrad")
_PLAIN_AXES = (("x", "y"), ("easting", "northing"), ("centerx", "centery"), ("pointx", "pointy"))
_SHAPES = ("wkt", "geometry", "geom", "thegeom")
_PARTS = ("part", "cell", "edge", "corner", "partid", "cellid", "edgeid", "cornerid", "id")
_LABELS = ("id", "fid", "objectid", "name", "label", "index")


def blanked(column: Column, where: Any) -> Column:
    """A copy with None in some places."""
    return np.where(where, np.array(None), column)


class BadRow(NamedTuple):
    """A row that was left out: its line, feature or row number, counted from 1, and why."""

    number: int
    reason: str


@dataclass
class Table:
    """The columns of use in one source, as its format holds them: text is not yet parsed."""

    name: str
    record: dict[str, Any]
    """What the layer's catalog keeps about the source."""
    unit: str
    """What `numbers` count: lines, features or rows."""
    numbers: Ints
    headings: dict[Role, str]
    columns: dict[Role, Column]
    geometries: Column | None = None
    crs: str | None = None
    """The system that the source declares."""
    bad: list[BadRow] = field(default_factory=list)
    is_geojson: bool = False
    guessed_encoding: str | None = None

    def digest(self) -> str:
        """Tells this content from another, where no file's size and time would."""
        digest = hashlib.sha256(repr(self.crs).encode())
        for column in (self.geometries, *self.columns.values()):
            for item in [] if column is None else column.tolist():
                is_shape = isinstance(item, shapely.Geometry)
                digest.update(
                    shapely.to_wkb(item, include_srid=True) if is_shape else repr(item).encode()
                )
        return digest.hexdigest()[:16]

    @property
    def has_named_axes(self) -> bool:
        """Whether the headings say which coordinate is the longitude."""
        return "x" in self.headings and bool(_words(self.headings["x"]) & set(_LONGITUDES))


class Sieve:
    """Which rows of a table are still good, and why the others are not."""

    def __init__(self, table: Table) -> None:
        self._numbers = table.numbers
        self._bad = list(table.bad)
        self.is_good = np.ones(len(table.numbers), dtype=bool)

    @property
    def bad(self) -> list[BadRow]:
        return sorted(self._bad)

    def reject(self, rows: Bools, reason: str, shown: Column | None = None) -> None:
        """Leave rows out, once each; {} in the reason stands for the row's item in `shown`."""
        rows = rows & self.is_good
        items = [None] * rows.sum() if shown is None else shown[rows].tolist()
        self._bad += [
            BadRow(number, reason.replace("{}", repr(item)[:60]))
            for number, item in zip(self._numbers[rows].tolist(), items, strict=True)
        ]
        self.is_good &= ~rows


@dataclass(frozen=True)
class Request:
    """The columns that a user named. Others are known by their headings."""

    field: str | None = None
    x: str | None = None
    y: str | None = None
    likely_fields: tuple[str, ...] = ()
    """With no field named, values are under one of these headings, or in the only other column."""
    needs_field: bool = False

    def locate(self, headings: Sequence[str]) -> dict[Role, int]:
        """Which columns say where a row lies; empty if none do."""
        if self.x and self.y:
            x, y = _find(headings, self.x), _find(headings, self.y)
            return {"x": x[0], "y": y[0]} if len(x) == len(y) == 1 else {}
        # Beside a shape, label_lon and label_lat are only one point of it.
        loosely = not any(_find(headings, name) for name in _SHAPES)
        x, y = (_axis(headings, names, loosely=loosely) for names in (_LONGITUDES, _LATITUDES))
        for across, up in _PLAIN_AXES:
            if not (x and y):
                x, y = _find(headings, across), _find(headings, up)
        if len(x) == len(y) == 1 and x != y:
            return {"x": x[0], "y": y[0]}
        if x and y:  # such as start_lon and end_lon: only the user knows which
            return {}
        roles: list[tuple[Role, tuple[str, ...]]] = [("wkt", _SHAPES), ("part", _PARTS)]
        for role, names in roles:
            for name in names:
                if found := _find(headings, name):
                    return {role: found[0]}
        return {}

    def pick(self, headings: Sequence[str], source: str, *, located: bool) -> dict[Role, int]:
        """The columns to keep. A `located` source has geometry beside its columns."""
        located = located and not (self.x and self.y)
        picked = {} if located else self.locate(headings)
        if not located and not picked:
            raise no_location(source, headings)
        others = [place for place, text in enumerate(headings) if text.strip()]
        others = [place for place in others if place not in picked.values()]
        found = self._values(headings, others)
        if len(found) == 1:
            return {**picked, "value": found[0]}
        if self.field is None and not self.needs_field and not found:
            if self.likely_fields and others:
                warn(
                    f"Counting the rows of {source}, as no --field (field= in Python) names their "
                    "values. To mean that, give --stat count."
                )
            return picked
        choices = _listed([headings[place] for place in others])
        if self.field is None:
            cause = f"Which column of {source} holds the values?"
        else:
            cause = f"{source} has {'more than one' if found else 'no'} column {self.field!r}."
        raise InputError(
            cause,
            f"Give --field (field= in Python) one of: {choices}."
            if others
            else "It has only locations: use --stat count (stat= in Python) with no field.",
        )

    def _values(self, headings: Sequence[str], others: list[int]) -> list[int]:
        if self.field is not None:
            return _find(headings, self.field)
        for name in self.likely_fields:
            if found := [place for place in _find(headings, name) if place in others]:
                return found
        unknown = [place for place in others if fold(headings[place]) not in _LABELS]
        return unknown if self.likely_fields and len(unknown) == 1 else []


def no_location(source: str, headings: Sequence[str]) -> InputError:
    return InputError(
        f"Cannot tell which columns of {source} hold the coordinates; it has: {_listed(headings)}.",
        "Head them lon and lat, or name them with --x-field and --y-field (x_field= and y_field= "
        "in Python). A column of WKT headed wkt, or of IDs headed part, also serves.",
    )


def _listed(headings: Sequence[str], limit: int = 40) -> str:
    more = f" and {len(headings) - limit} more" if len(headings) > limit else ""
    return ", ".join(repr(text.strip()[:60]) for text in headings[:limit]) + more


def fold(text: str) -> str:
    """Text without what people vary: case, spacing, punctuation and the width of letters."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", text).casefold())


def _words(heading: str) -> set[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", heading))
    return {fold(heading), *re.split(r"[\W_]+", spaced.casefold())}


def _find(headings: Sequence[str], name: str) -> list[int]:
    """The columns that match a name best: exactly, folded, or with a unit in brackets after."""
    wanted = fold(name) or name
    for found in (
        [text == name for text in headings],
        [fold(text) == wanted for text in headings],
        [fold(re.sub(r"[(\[].*", "", text)) == wanted for text in headings],
    ):
        if any(found):
            return [place for place, matches in enumerate(found) if matches]
    return []


def _axis(headings: Sequence[str], names: tuple[str, ...], *, loosely: bool) -> list[int]:
    """The columns of one of these names; failing that, `loosely`, those with it as a word."""
    whole = {place for name in names for place in _find(headings, name)}
    within = [place for place, text in enumerate(headings) if _words(text) & set(names)]
    return sorted(whole) or (within if loosely else [])
