"""Features, rows or arrays as one value per part."""

from typing import Any

import numpy as np
import shapely

from hexdb.errors import InputError
from hexdb.grid import Grid
from hexdb.grid.arrays import Bools, Floats, Ints
from hexdb.grid.ids import SLOT_KINDS, SLOTS, Kind, slot_of
from hexdb.sources.coordinates import parse_crs
from hexdb.sources.shapes import simple_parts
from hexdb.sources.tables.numerals import to_numbers
from hexdb.sources.tables.places import Places, locate
from hexdb.sources.tables.table import Sieve, Table
from hexdb.sources.tables.values import decimal_mark, holds_classes, to_classes
from hexdb.terrain.groups import best, divide, totals
from hexdb.terrain.vectors.overlay import Meetings, Pins, Shapes

STATS = ("mean", "min", "max", "sum", "count", "mode", "fraction")
FIELDLESS_STATS = ("count", "fraction")


class VectorLayer:
    """One statistic of a table's rows.

    Text becomes classes, numbered after those known; with `as_text`, so do numbers.
    """

    def __init__(
        self,
        table: Table,
        grid: Grid,
        *,
        stat: str | None = None,
        kind: Kind | None = None,
        crs: Any = None,
        lat_first: bool = False,
        decimal: str | None = None,
        known_classes: list[str] | None = None,
        as_text: bool = False,
    ) -> None:
        if stat not in (None, *STATS):
            raise InputError(
                f"There is no statistic {stat!r}.",
                f"Give --stat (stat= in Python) one of {', '.join(STATS)}.",
            )
        if decimal not in (None, ".", ","):
            raise InputError(
                f"{decimal!r} is not a decimal mark.",
                "Give --decimal (decimal= in Python) '.' or ','.",
            )
        self.table, self._grid = table, grid
        self.sieve = Sieve(table)
        self.classes: list[str] | None = None
        self._is_met = np.zeros(len(table.numbers), dtype=bool)
        self._shapes: Shapes | None = None

        places = None
        if "part" not in table.columns:
            places = locate(
                table, self.sieve, parse_crs(crs), grid.crs, lat_first=lat_first, decimal=decimal
            )
        self._values = self._read_values(stat, decimal, known_classes or [], as_text)
        has_values = "value" in table.columns
        self.stat = stat or ("mode" if self.classes else "mean" if has_values else "count")
        self._is_blank = self.sieve.is_good & np.isnan(self._values)
        if places is None:
            self.kind = self._pin_ids(kind)
        else:
            self.kind = kind or "cell"
            self._place(places)

    @property
    def blank_count(self) -> int:
        """The rows that have a place but no value."""
        return int((self._is_blank & self.sieve.is_good).sum())

    @property
    def outside(self) -> Ints:
        """The numbers of the rows that have met no part so far."""
        return self.table.numbers[self._used() & ~self._is_met]

    @property
    def known_parts(self) -> Ints | None:
        """The only parts that can get a value, if that is known without trying them all."""
        return None if self._shapes else self._pins.parts

    def sample(self, parts: Ints) -> Floats:
        """The values of a compact patch of parts, given in order; NaN where nothing meets one."""
        met = Meetings.join(
            [self._pins.meet(parts), *(self._shapes.meet(parts) if self._shapes else [])]
        )
        self._is_met[met.feature] = True
        return _reduce(met, self._values[met.feature], self.stat, len(parts))

    def _used(self) -> Bools:
        return self.sieve.is_good & ~self._is_blank

    def _read_values(
        self, stat: str | None, decimal: str | None, known: list[str], as_text: bool
    ) -> Floats:
        table = self.table
        if not len(table.numbers):  # an empty slice fits any layer
            self.classes = known or None
            return np.empty(0)
        if "value" not in table.columns:
            if stat not in (None, *FIELDLESS_STATS):
                raise InputError(
                    f"{table.name} has no values to take the {stat} of.", "Give them with values=."
                )
            return np.ones(len(table.numbers))
        column, heading = table.columns["value"], table.headings["value"]
        mark = decimal_mark(table, decimal)
        names_expected = stat in ("mode", *FIELDLESS_STATS)
        if not (as_text or holds_classes(table, mark, is_likely=names_expected)):
            values, unreadable = to_numbers(column, mark)
            self.sieve.reject(unreadable, f"its {heading}, {{}}, is not a finite number", column)
            return values
        if stat is not None and not names_expected:
            holder = "The layer" if as_text else f"The column {heading!r} of {table.name}"
            raise InputError(
                f"{holder} holds classes of text, which have no {stat}.",
                "Give --stat mode (stat= in Python) for each part's most common class"
                + (
                    ", or --replace to start the layer anew."
                    if as_text
                    else ", or another --field."
                ),
            )
        values, classes = to_classes(table, self.sieve.is_good, known)
        self.classes = None if stat in FIELDLESS_STATS else classes
        return values

    def _pin_ids(self, kind: Kind | None) -> Kind:
        column = self.table.columns["part"]
        numbers, _ = to_numbers(column, ".")
        is_whole = (numbers > 0) & (numbers < 2**53) & (numbers == np.floor(numbers))
        ids = np.where(is_whole, numbers, 0).astype(np.int64)
        self.sieve.reject(~is_whole | (slot_of(ids) >= len(SLOT_KINDS)), "{} is not an ID", column)
        kinds = [name for name in SLOTS if np.isin(slot_of(ids[self._used()]), SLOTS[name]).any()]
        if kind is None and len(kinds) > 1:
            raise InputError(
                f"{self.table.name} mixes the IDs of {'s and '.join(kinds)}s.",
                "A layer is for one kind of part: make one for each. If these are not hexdb's IDs, "
                "give the rows coordinates.",
            )
        kind = kind or next(iter(kinds), "cell")
        self.sieve.reject(~np.isin(slot_of(ids), SLOTS[kind]), f"{{}} is no {kind}'s ID", ids)
        self._check_fraction(kind, only_polygons=False)
        self._pins = Pins(ids[self._used()], np.flatnonzero(self._used()))
        return kind

    def _place(self, places: Places) -> None:
        rows = np.flatnonzero(self._used())
        if places.geometries is None:
            self._check_fraction(self.kind, only_polygons=not len(rows))
            self._pins = Pins.at(self._grid, self.kind, places.bounds[rows, :2], places.crs, rows)
            return
        geometries = places.geometries[rows]
        dimensions = shapely.get_dimensions(geometries)
        self._check_fraction(self.kind, only_polygons=bool((dimensions == 2).all()))
        # A line that stays in one place, such as a moored ship's track, is a point.
        is_point = shapely.length(geometries) == 0
        points, owners = simple_parts(shapely.extract_unique_points(geometries[is_point]))
        xy = shapely.get_coordinates(points)
        self._pins = Pins.at(self._grid, self.kind, xy, places.crs, rows[is_point][owners])
        if not is_point.all():
            self._shapes = Shapes(
                self._grid,
                self.kind,
                geometries[~is_point],
                places.crs,
                rows[~is_point],
                unite=self.stat == "fraction",
            )

    def _check_fraction(self, kind: Kind, *, only_polygons: bool) -> None:
        if self.stat == "fraction" and not (only_polygons and kind == "cell"):
            raise InputError(
                "A fraction is the share of a cell that polygons cover.",
                "Give only polygons, for a layer of cells; or choose another --stat.",
            )


def _reduce(met: Meetings, values: Floats, stat: str, count: int) -> Floats:
    lowest, highest = np.full((2, count), np.nan)
    np.fmin.at(lowest, met.place, values)
    np.fmax.at(highest, met.place, values)
    # Points, meters and square meters do not add up: in each part the highest dimension counts.
    top = np.zeros(count, dtype=np.int64)
    np.maximum.at(top, met.place, met.dimension)
    weights = met.weight * (met.dimension == top[met.place])

    match stat:
        case "min" | "max":
            return lowest if stat == "min" else highest
        case "mean":
            mean = divide(
                totals(met.place, values * weights, count), totals(met.place, weights, count)
            )
            return mean.clip(lowest, highest)
        case "sum":
            result = totals(met.place, values * met.share, count)
        case "fraction":
            result = totals(met.place, weights, count).round(9).clip(max=1)
        case "count":
            features = met.feature.max(initial=0) + 1
            place = np.unique(met.place * features + met.feature) // features
            result = totals(place, np.ones(len(place)), count)
        case _:
            classes, code = np.unique(values, return_inverse=True)
            pairs, pair = np.unique(met.place * len(classes) + code, return_inverse=True)
            place, code = np.divmod(pairs, max(len(classes), 1))
            winners = best(place, totals(pair, weights, len(pairs)), count)
            result = np.append(classes[code], np.nan)[winners]
    return np.where(np.isnan(lowest), np.nan, result)
