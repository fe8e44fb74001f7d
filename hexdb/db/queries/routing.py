"""Paths, routes, and searches from many cells at once."""

from collections import defaultdict
from collections.abc import Iterable
from difflib import get_close_matches
from functools import cached_property
from typing import Any

from hexdb.db.queries.arguments import (
    Ids,
    Names,
    Place,
    as_geometry_array,
    as_ids,
    as_limits,
    as_names,
    as_point,
)
from hexdb.db.queries.base import MapBase
from hexdb.db.results import Band, Bands, Member, PgrEdge, Route, Trip
from hexdb.errors import InputError, warn_user
from hexdb.grid.rows import PathStep, Reached


class RoutingQueries(MapBase):
    """Each query travels by a `profile`, under the permanent marks and those of `scenarios`."""

    def snap(
        self,
        place: Place,
        *,
        profile: str = "distance",
        max_snap_m: float | None = None,
        scenarios: Names = None,
    ) -> int | None:
        """The nearest cell that the profile can use, within `max_snap_m` (three spacings)."""
        rows = self._search("snap", profile, scenarios, as_point(place), max_snap_m=max_snap_m)
        return rows[0][0]

    def route(
        self,
        start: Place,
        end: Place,
        *,
        via: Iterable[Place] = (),
        profile: str = "distance",
        smooth: bool = False,
        max_snap_m: float | None = None,
        scenarios: Names = None,
    ) -> Route:
        """The cheapest way between two places, through those in `via` in their order.

        With `smooth`, the line and its length run at any angle, not from center to center.
        """
        waypoints = self._waypoints([start, *via, end])
        (row,) = self._search(
            "route_via", profile, scenarios, waypoints, smooth=smooth, max_snap_m=max_snap_m
        )
        return _route(row)

    def route_legs(
        self,
        waypoints: Iterable[Place],
        *,
        profile: str = "distance",
        smooth: bool = False,
        max_snap_m: float | None = None,
        scenarios: Names = None,
    ) -> list[Route]:
        """A route from each place to the next."""
        points = self._waypoints(waypoints)
        rows = self._search(
            "route_legs", profile, scenarios, points, smooth=smooth, max_snap_m=max_snap_m
        )
        return [_route(row) for row in rows]

    def shortest_path(
        self, from_cell: int, to_cell: int, *, profile: str = "distance", scenarios: Names = None
    ) -> list[PathStep]:
        """The cells of the cheapest path, as pgRouting gives them. Empty if there is no way."""
        ends = as_ids([from_cell, to_cell])
        if len(ends) != 2:
            raise InputError("A path joins two cells.", "For many at once, use cost_matrix.")
        return list(map(PathStep._make, self._search("shortest_path", profile, scenarios, *ends)))

    def reach(
        self,
        sources: Ids,
        *,
        profile: str = "distance",
        max_cost: float | None = None,
        reverse: bool = False,
        scenarios: Names = None,
    ) -> list[Reached]:
        """Each cell within `max_cost` of a source. With `reverse`, the cost of getting there."""
        rows = self._search(
            "reach", profile, scenarios, as_ids(sources), max_cost=max_cost, reverse=reverse
        )
        return list(map(Reached._make, rows))

    def reach_bands(
        self,
        sources: Ids,
        limits: float | Iterable[float],
        *,
        profile: str = "distance",
        reverse: bool = False,
        scenarios: Names = None,
    ) -> Bands:
        """The cells reached between each cost limit and the one below it, as areas."""
        rows = self._search(
            "reach_bands", profile, scenarios, as_ids(sources), as_limits(limits), reverse=reverse
        )
        return Bands(map(Band._make, rows), self._unit(profile))

    def cost_matrix(
        self,
        sources: Ids,
        targets: Ids,
        *,
        profile: str = "distance",
        smooth: bool = False,
        scenarios: Names = None,
    ) -> list[Trip]:
        """The cost and the length from every source to every target."""
        rows = self._search(
            "cost_matrix", profile, scenarios, as_ids(sources), as_ids(targets), smooth=smooth
        )
        return list(map(Trip._make, rows))

    def components(
        self, *, profile: str = "distance", scenarios: Names = None, kind: str | None = None
    ) -> list[Member]:
        """Which cells hang together: by the profile, or by the edges marked with `kind`."""
        return list(map(Member._make, self._search("components", profile, scenarios, kind=kind)))

    def pgr_edges(self, *, profile: str = "distance", scenarios: Names = None) -> list[PgrEdge]:
        """The whole graph, for pgRouting or any other library."""
        return list(map(PgrEdge._make, self._search("pgr_edges", profile, scenarios)))

    def _search(
        self,
        function: str,
        profile: str,
        scenarios: Names,
        /,
        *args: object,
        is_ground: bool = False,
        **named: object,
    ) -> list[Any]:
        names = as_names(scenarios)
        rows = self._rows(function, *args, profile=profile, scenarios=names, **named)
        self._warn_of_empty(names, profile if is_ground else None)
        return rows

    def _unit(self, profile: str) -> str | None:
        return self._rows("_profile", profile)[0].unit

    @cached_property
    def _seen_scenarios(self) -> defaultdict[str | None, set[str]]:
        """By profile."""
        return defaultdict(set)

    def _warn_of_empty(self, names: list[str] | None, profile: str | None = None) -> None:
        """A scenario may have no marks yet, but a misspelled one gives a plausible wrong answer.

        So does one of another profile than that given, such as `no_suez` for `ship`.
        """
        if not (scenarios := set(names or ()) - self._seen_scenarios[profile]):
            return
        self._seen_scenarios[profile].update(scenarios)
        query = " UNION ".join(
            f"SELECT pg_catalog.regexp_replace(scenario, '^unless:', '') FROM hexdb.{table}"
            " WHERE map = %(map)s AND scenario IS NOT NULL"
            " AND (profile = %(profile)s) IS NOT FALSE"
            for table in ("marks", "roads")
        )
        with self.link.transaction() as connection:
            asked = {"map": self.name, "profile": profile}
            known = sorted(connection.exec_driver_sql(query, asked).scalars())
        for name in scenarios.difference(known):
            close = get_close_matches(str(name), known, n=1)
            hint = f" Did you mean {close[0]!r}?" if close else ""
            where = f"{self.name} for {profile}" if profile else self.name
            warn_user(
                f"The scenario {name!r} has no marks on {where}, so it changes nothing.{hint}"
            )

    def _waypoints(self, places: Iterable[Place]) -> str:
        return as_geometry_array([as_point(place) for place in places], self.srid)


def _route(row: Any) -> Route:
    return Route(row.status, row.cost, row.length_m, row.snap_m, row.cells or [], row.geom)
