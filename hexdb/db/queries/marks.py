"""Adding, listing and removing marks: walls, doors, blocked cells, and kinds of your own."""

from typing import Any

from shapely.geometry.base import BaseGeometry

from hexdb.db.queries.arguments import Ids, Names, Shape, as_ids
from hexdb.db.queries.base import MapBase
from hexdb.db.queries.selection import Selection
from hexdb.db.queries.shapes import Source, is_geometric, read_shape
from hexdb.db.results import MarkRow


class MarkQueries(MapBase):
    """A new mark holds for one `profile` or all, in one `scenario` or always.

    The methods that add marks return their IDs. `crs` is that of a shape or a source that
    declares none; by default, the map's.
    """

    def add_wall(
        self,
        geom: Shape | Source,
        *,
        profile: str | None = None,
        scenario: str | None = None,
        label: str | None = None,
        crs: str | int | None = None,
    ) -> list[int]:
        """Close the way across a line or a polygon's outline, or those of a file or a frame."""
        shape = read_shape(self, geom, crs)
        return self._column("add_wall", shape, profile=profile, scenario=scenario, label=label)

    def add_door(
        self,
        geom: Shape | Source,
        *,
        profile: str | None = None,
        scenario: str | None = None,
        label: str | None = None,
        crs: str | int | None = None,
    ) -> list[int]:
        """Open a way along a line, whatever the terrain: a canal, a bridge, a tunnel."""
        shape = read_shape(self, geom, crs)
        return self._column("add_door", shape, profile=profile, scenario=scenario, label=label)

    def block(
        self,
        cells: Ids | BaseGeometry | Source,
        *,
        profile: str | None = None,
        scenario: str | None = None,
        label: str | None = None,
        crs: str | int | None = None,
    ) -> list[int]:
        """Close cells: those with these IDs, or those that a shape, a file or a frame touches."""
        given: Any = cells
        scope = {"profile": profile, "scenario": scenario, "label": label}
        if is_geometric(given):
            return self._column("block_area", read_shape(self, given, crs), **scope)
        return self._column("block", as_ids(given), **scope)

    def block_border(
        self, *, profile: str | None = None, scenario: str | None = None, label: str | None = None
    ) -> list[int]:
        """Close the cells on the rim of a board or a region."""
        return self._column("block_border", profile=profile, scenario=scenario, label=label)

    def add_marks(
        self,
        parts: Ids,
        kind: str,
        *,
        value: float | None = None,
        profile: str | None = None,
        scenario: str | None = None,
        label: str | None = None,
    ) -> list[int]:
        """Mark parts by their IDs, with a kind that routing reads or with one of your own."""
        scope = {"profile": profile, "scenario": scenario, "label": label}
        return self._column("add_marks", as_ids(parts), kind, value=value, **scope)

    def marks(
        self,
        *,
        ids: Ids | None = None,
        parts: Ids | None = None,
        kind: Names = None,
        profile: Names = None,
        scenario: Names = None,
        label: Names = None,
    ) -> list[MarkRow]:
        """The marks that match every filter given, oldest first."""
        named = {"kind": kind, "profile": profile, "scenario": scenario, "label": label}
        return Selection(self, "marks", {"id": ids, "part": parts}, named).rows(MarkRow)

    def remove_marks(
        self,
        ids: Ids | None = None,
        *,
        parts: Ids | None = None,
        kind: Names = None,
        profile: Names = None,
        scenario: Names = None,
        label: Names = None,
        everything: bool = False,
    ) -> int:
        """Delete the marks that match every filter given, and return how many they were."""
        named = {"kind": kind, "profile": profile, "scenario": scenario, "label": label}
        return Selection(self, "marks", {"id": ids, "part": parts}, named).delete(everything)
