"""Searches over the ground: at any angle, between the very places given, on roads and off them."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hexdb.db.queries.arguments import (
    Names,
    Place,
    Shape,
    as_geometry_array,
    as_limits,
    as_names,
    as_point,
)
from hexdb.db.queries.routing import RoutingQueries
from hexdb.db.queries.shapes import Places, Source, read_places, read_shape
from hexdb.db.results import Band, Bands, Corridor, CostSurface, Journey, TravelEntry
from hexdb.sources.times import Time, parse_time

_PACKED = {"cell": "int8", "cost": "float8", "source_index": "int8"}


class TravelQueries(RoutingQueries):
    """A place may be moved by up to `max_snap_m` (three spacings) to where the profile can go.

    `avoid` is a shape, a file or a frame that this one query may not touch: a line is a wall, and
    a polygon is closed. Many places may also come as a file or a frame, in `crs` if it has none.

    With `depart_at`, which is in UTC if it names no zone, a timed profile travels through its
    slices. `reverse` and `corridor` refuse it.
    """

    def travel(
        self,
        start: Place,
        end: Place,
        *,
        via: Iterable[Place] = (),
        profile: str = "distance",
        scenarios: Names = None,
        max_snap_m: float | None = None,
        avoid: Shape | Source | None = None,
        depart_at: Time | None = None,
    ) -> Journey:
        """The cheapest way between two places, through those in `via` in their order."""
        waypoints = self._waypoints([start, *via, end])
        options = self._options(max_snap_m, avoid, depart_at)
        (row,) = self._search(
            "travel_via", profile, scenarios, waypoints, is_ground=True, **options
        )
        return Journey(**row._asdict() | {"cells": row.cells or [], "roads": row.roads or []})

    def travel_matrix(
        self,
        sources: Places,
        targets: Places,
        *,
        profile: str = "distance",
        scenarios: Names = None,
        max_snap_m: float | None = None,
        avoid: Shape | Source | None = None,
        depart_at: Time | None = None,
        crs: str | int | None = None,
    ) -> list[TravelEntry]:
        """The cost and the length from every source to every target, by one search a source."""
        starts, ends = read_places(self, sources, crs), read_places(self, targets, crs)
        arrays = (as_geometry_array(p.geometries, p.srid or self.srid) for p in (starts, ends))
        options = self._options(max_snap_m, avoid, depart_at)
        rows = self._search("travel_matrix", profile, scenarios, *arrays, is_ground=True, **options)
        first, last = starts.numbers.tolist(), ends.numbers.tolist()
        return [TravelEntry(first[i - 1], last[j - 1], *rest) for i, j, *rest in rows]

    def cost_surface(
        self,
        places: Places,
        *,
        profile: str = "distance",
        max_cost: float | None = None,
        reverse: bool = False,
        scenarios: Names = None,
        max_snap_m: float | None = None,
        avoid: Shape | Source | None = None,
        depart_at: Time | None = None,
        crs: str | int | None = None,
    ) -> CostSurface:
        """The cost to each center from the nearest place; with `reverse`, of getting to it.

        Lines and polygons among the places cost 0 throughout.
        """
        members = read_places(self, places, crs)
        options = self._options(max_snap_m, avoid, depart_at) | {
            "max_cost": max_cost,
            "reverse": bool(reverse),
        }
        cell, cost, index = self._arrays(
            "cost_surface", 3, profile, scenarios, members.collected(), **options
        )
        return CostSurface(self._unit(profile), cell, cost, members.numbers[index - 1])

    def isochrones(
        self,
        places: Places,
        limits: float | Iterable[float],
        *,
        profile: str = "distance",
        reverse: bool = False,
        scenarios: Names = None,
        max_snap_m: float | None = None,
        avoid: Shape | Source | None = None,
        depart_at: Time | None = None,
        crs: str | int | None = None,
    ) -> Bands:
        """The ground reached between each cost limit and the one below it, as contours."""
        arguments = read_places(self, places, crs).collected(), as_limits(limits)
        options = self._options(max_snap_m, avoid, depart_at) | {"reverse": bool(reverse)}
        rows = self._search("isochrones", profile, scenarios, *arguments, is_ground=True, **options)
        return Bands(map(Band._make, rows), self._unit(profile))

    def corridor(
        self,
        start: Place,
        end: Place,
        *,
        profile: str = "distance",
        tolerance: float = 0.05,
        scenarios: Names = None,
        max_snap_m: float | None = None,
        avoid: Shape | Source | None = None,
        depart_at: Time | None = None,
    ) -> Corridor:
        """The cells on some way that costs at most the share `tolerance` more than the best."""
        options = self._options(max_snap_m, avoid, depart_at) | {"tolerance": tolerance}
        ends = as_point(start), as_point(end)
        cell, cost = self._arrays("corridor", 2, profile, scenarios, *ends, **options)
        return Corridor(self._unit(profile), cell, cost)

    def _options(
        self, max_snap_m: float | None, avoid: Shape | Source | None, depart_at: Time | None
    ) -> dict[str, Any]:
        return {
            "max_snap_m": max_snap_m,
            "avoid": None if avoid is None else read_shape(self, avoid),
            "depart_at": None if depart_at is None else parse_time(depart_at),
        }

    def _arrays(
        self,
        function: str,
        count: int,
        profile: str,
        scenarios: Names,
        /,
        *args: object,
        **named: object,
    ) -> list[NDArray[Any]]:
        """A search's first `count` columns, in the order of cells. They come packed in bytes."""
        columns, names = list(_PACKED.items())[:count], as_names(scenarios)
        call, values = self._invocation(
            function, args, named | {"profile": profile, "scenarios": names}
        )
        packed = " || ".join(f"{type}send({name})" for name, type in columns)
        query = (
            f"SELECT string_agg({packed}, '') FROM {call} WITH ORDINALITY GROUP BY ordinality >> 20"
        )
        data = b"".join(chunk for (chunk,) in self._fetch(query, values)[1])
        self._warn_of_empty(names, profile)
        rows = np.frombuffer(data, [(name, f">{type[0]}8") for name, type in columns])
        order = np.argsort(rows["cell"].astype(np.int64))
        return [rows[name][order].astype(f"{type[0]}8") for name, type in columns]
