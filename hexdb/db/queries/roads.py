"""Adding, listing and removing roads."""

from typing import Any, Literal

import numpy as np

from hexdb.db.connection import Link
from hexdb.db.queries.arguments import Ids, Names, Shape, as_geometry, as_geometry_array
from hexdb.db.queries.base import MapBase
from hexdb.db.queries.selection import Selection
from hexdb.db.queries.shapes import Source, read_rows
from hexdb.db.results import RoadRow

Access = Literal["anywhere", "ends"]

_BATCH = 20_000


class RoadQueries(MapBase):
    """A road serves one `profile`, in one `scenario` or always, in searches over the ground."""

    def add_road(
        self,
        geom: Shape,
        profile: str,
        *,
        speed_kmh: float | None = None,
        cost_per_m: float | None = None,
        one_way: bool = False,
        access: Access = "anywhere",
        scenario: str | None = None,
        label: str | None = None,
    ) -> list[int]:
        """Lay a road along each line of a shape, at a speed or a rate, and return their IDs.

        With access="ends" one gets on and off only there, as with a ferry or a tunnel.
        """
        rates = speed_kmh, cost_per_m
        return self._change(
            "add_road", as_geometry(geom), profile, *rates, bool(one_way), access, scenario, label
        )

    def add_roads(
        self,
        source: Source | Shape,
        profile: str,
        *,
        speed_kmh: float | str | None = None,
        cost_per_m: float | str | None = None,
        default_speed_kmh: float | None = None,
        one_way: bool | str = False,
        access: Access = "anywhere",
        scenario: str | None = None,
        label: str | None = None,
        crs: str | int | None = None,
        variable: str | None = None,
        encoding: str | None = None,
    ) -> list[int]:
        """Add the lines of a file, a frame or a query as roads, all or none. Returns their IDs.

        `speed_kmh`, `cost_per_m` and `one_way` are one value for all, or the name of a column.
        `label` is a column if there is one of that name. `default_speed_kmh` stands in where the
        speed is blank or 0. `crs`, `variable` and `encoding` are as for `ingest`.
        """
        from hexdb.sources.roads import as_roads

        self._rows("_profile", profile)  # a misspelled one should not wait for a large file
        fields = [name for name in (speed_kmh, cost_per_m, one_way) if isinstance(name, str)]
        options = {"optional_fields": [label] if label else [], "table": variable}
        features = read_rows(self, source, crs, fields=fields, encoding=encoding, **options)
        roads = as_roads(features, speed_kmh, cost_per_m, default_speed_kmh, one_way, label)
        lines = roads.lines_in(self.grid.crs, self.grid.spacing_m)

        with self.link.long_transaction() as connection:
            stored, ids = MapBase(Link(connection), self.name), []
            for start in range(0, len(lines), _BATCH):
                rows = slice(start, start + _BATCH)
                ids += stored._column(
                    "_insert_roads",
                    as_geometry_array(lines[rows], self.srid),
                    profile,
                    *(_or_null(rates[rows]) for rates in (roads.speeds_kmh, roads.costs_per_m)),
                    roads.directions[rows],
                    access,
                    scenario,
                    roads.labels[rows],
                )
            return stored._column("_keep_roads_on", ids)

    def add_seaways(
        self,
        profile: str = "merchant",
        *,
        speed_kmh: float | None = None,
        cost_per_m: float | None = None,
    ) -> list[int]:
        """Give a profile the world's canals, straits and deep rivers, and close ice and shallows.

        A profile that does not exist is made like "ship". One whose unit is a time needs the speed
        in them. It returns the roads' IDs, which a rerun keeps.
        """
        return self._change("add_seaways", profile, speed_kmh, cost_per_m)

    def roads(
        self,
        *,
        ids: Ids | None = None,
        profile: Names = None,
        scenario: Names = None,
        label: Names = None,
    ) -> list[RoadRow]:
        """The roads that match every filter given, oldest first."""
        named = {"profile": profile, "scenario": scenario, "label": label}
        return Selection(self, "roads", {"id": ids}, named).rows(RoadRow)

    def remove_roads(
        self,
        ids: Ids | None = None,
        *,
        profile: Names = None,
        scenario: Names = None,
        label: Names = None,
        everything: bool = False,
    ) -> int:
        """Delete the roads that match every filter given, and return how many they were."""
        named = {"profile": profile, "scenario": scenario, "label": label}
        return Selection(self, "roads", {"id": ids}, named).delete(everything)


def _or_null(numbers: Any) -> Any:
    return np.where(np.isnan(numbers), np.array(None), numbers)
