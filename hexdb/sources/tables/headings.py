"""Which columns of a table to keep: those that a user names, and those known by their headings."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from hexdb.errors import InputError
from hexdb.sources.notices import warn
from hexdb.sources.times import Interval, Period

Role = Literal["x", "y", "wkt", "h3", "part", "time"] | int
"""What a column is for. A number is the position of a field in the request."""

_LONGITUDES = ("lon", "longitude", "long", "lng", "decimallongitude", "longitud", "längengrad")
_LATITUDES = ("lat", "latitude", "decimallatitude", "latitud", "breitengrad")
_PLAIN_AXES = (("x", "y"), ("easting", "northing"), ("centerx", "centery"), ("pointx", "pointy"))
_SHAPES = ("wkt", "geometry", "geom", "thegeom")
_PARTS = ("part", "cell", "edge", "corner", "partid", "cellid", "edgeid", "cornerid", "id")
_LABELS = ("id", "fid", "objectid", "name", "label", "index")
_IDENTIFIERS = {"id", "gid", "uid", "uuid", "guid", "unnamed", "timestamp"}
_IDENTIFIERS |= {"mmsi", "ssvid", "imo", "icao", "icao24", "callsign"}
_TIMES = {"time", "date", "datetime", "timestamp", "day", "datum", "fecha"}
_PERHAPS_TIMES = re.compile(
    r"t|ts|dt|at|when|utc|data|period|observed|recorded|measured|sampled|.*(date|time|datum|zeit)"
)


@dataclass(frozen=True)
class Field:
    """A column of values, and how to read it."""

    name: str | None = None
    likely: tuple[str, ...] = ()
    """With no name, values are under one of these headings, or in the only other column."""
    wanted: Literal["numbers", "classes", "presence"] | None = None
    """What the values are needed as. With None, the column decides, and there need be none."""
    is_optional: bool = False
    as_text: bool = False
    known_classes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Request:
    """What a user said of a table."""

    fields: tuple[Field, ...] = ()
    all_fields: bool = False
    """Whether to keep the other columns too, as further fields."""
    x: str | None = None
    y: str | None = None
    h3: str | None = None
    time: str | None = None
    """The column of times."""
    period: Period | None = None
    """Only the rows of this time are wanted."""
    every: Interval | None = None
    allow_empty: bool = False
    seeks_dates: bool = False
    """Whether to keep a column that seems to hold times, if none is named."""
    table: str | int | None = None
    encoding: str | None = None
    decimal: str | None = None
    time_format: str | None = None
    lat_first: bool = False
    crs: str | None = None
    """Serves if the source declares none."""

    def locate(self, headings: Sequence[str]) -> dict[Role, int]:
        """Which columns say where a row lies; empty if none do."""
        if self.h3:
            found = _find(headings, self.h3)
            return {"h3": found[0]} if len(found) == 1 else {}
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
        located = located and not ((self.x and self.y) or self.h3)
        picked = {} if located else self.locate(headings)
        if not located and not picked:
            raise self.no_location(source, headings)
        others = [place for place, text in enumerate(headings) if text.strip()]
        others = [place for place in others if place not in picked.values()]
        if self.time is not None:
            picked["time"] = _only(_find(headings, self.time), self.time, source, headings, others)
            others = [place for place in others if place != picked["time"]]
        for index, field in enumerate(self.fields):
            if (place := _pick_field(field, headings, others, source)) is not None:
                picked[index] = place
        if self.all_fields:
            rest = [place for place in others if place not in picked.values()]
            picked.update(enumerate(rest, len(self.fields)))
        if self.seeks_dates:
            others = [place for place in others if place not in picked.values()]
            if (place := _pick_dates(headings, others, source)) is not None:
                picked["time"] = place
        return picked

    def no_location(self, source: str, headings: Sequence[str]) -> InputError:
        if self.h3:
            return InputError(
                f"{source} has no single column {self.h3!r}.",
                f"Give --h3-field (h3_field= in Python) one of: {_listed(headings)}.",
            )
        return InputError(
            f"Cannot tell which columns of {source} hold the coordinates; it has: "
            f"{_listed(headings)}.",
            "Head them lon and lat, or name them with --x-field and --y-field (x_field= and "
            "y_field= in Python). A column of WKT headed wkt, or of IDs headed part, also serves; "
            "name one of H3 cells with --h3-field.",
        )


def _pick_dates(headings: Sequence[str], others: list[int], source: str) -> int | None:
    """The column that is likeliest to hold dates. Its values will tell whether it does."""
    folded = {fold(headings[place]) for place in others}
    if {"year", "month"} <= folded and not folded & {"date", "datetime", "timestamp"}:
        warn(
            f"Taking all rows of {source}, whatever their year and month. To pick by date, join "
            "those into one column; to mean all, give --time-field (time_field= in Python) 'none'."
        )
        return None
    dated = [place for place in others if _likeness_to_dates(headings[place])]
    return max(dated, key=lambda place: _likeness_to_dates(headings[place]), default=None)


def _pick_field(
    field: Field, headings: Sequence[str], others: list[int], source: str
) -> int | None:
    if field.name is not None:
        if field.is_optional and not _find(headings, field.name):
            return None
        return _only(_find(headings, field.name), field.name, source, headings, others, "field")
    if field.wanted == "presence":
        return None
    found = _likely(field, headings, others)
    if found or field.wanted:
        return _only(found, None, source, headings, others, "field")
    if others:
        warn(
            f"Counting the rows of {source}, as no --field (field= in Python) names their "
            "values. To mean that, give --stat count."
        )
    return None


def _likely(field: Field, headings: Sequence[str], others: list[int]) -> list[int]:
    for name in field.likely:
        if found := [place for place in _find(headings, name) if place in others]:
            return found
    unknown = [place for place in others if fold(headings[place]) not in _LABELS]
    # The mean of ships' numbers is never meant, but the mode of a zone_id may be.
    if len(unknown) != 1 or (not field.wanted and _words(headings[unknown[0]]) & _IDENTIFIERS):
        return []
    return unknown


def _only(
    found: list[int],
    name: str | None,
    source: str,
    headings: Sequence[str],
    others: list[int],
    option: str = "time_field",
) -> int:
    if len(found) == 1:
        return found[0]
    choices = _listed([headings[place] for place in others])
    raise InputError(
        f"Which column of {source} holds the values?"
        if name is None
        else f"{source} has {'more than one' if found else 'no'} column {name!r}.",
        f"Give --{option.replace('_', '-')} ({option}= in Python) one of: {choices}."
        if others
        else "It has only locations: use --stat count (stat= in Python) with no field.",
    )


def is_plainly_time(heading: str) -> bool:
    """Such as date, and unlike date_founded."""
    return fold(heading) in (*_TIMES, "year", "month", "validtime")


def _likeness_to_dates(heading: str) -> float:
    """Under time or day there may be a duration, an hour or a weekday."""
    words = _words(heading) & _TIMES
    if not (words or is_plainly_time(heading)):  # such as obstime, observed or seen_at
        return 0.5 * any(map(_PERHAPS_TIMES.fullmatch, _words(heading)))
    return 2 * bool(words - {"time", "day"}) + is_plainly_time(heading) + bool(words)


def is_longitude(heading: str) -> bool:
    return bool(_words(heading) & set(_LONGITUDES))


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


def choose_tables(
    names: list[str], likely: list[str], wanted: str | int | None, source: str
) -> list[str]:
    """The tables of a file that are wanted, between commas; with none, the only likely one."""
    if wanted is None and len(likely) == 1:
        return likely
    chosen = [str(wanted)] if str(wanted) in names else str(wanted).split(",")
    if set(chosen) <= set(names):
        return list(dict.fromkeys(chosen))
    raise InputError(
        f"{source} holds " + ("several tables." if wanted is None else f"no table {wanted!r}."),
        "Give --variable (variable= in Python) one of these, or several between commas: "
        f"{', '.join(likely if wanted is None else names)}.",
    )
