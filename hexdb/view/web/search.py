"""What routes and reaches share. Each runs the very SQL that it shows."""

from dataclasses import dataclass
from datetime import datetime

from psycopg import sql

from hexdb.view.marks import Scope
from hexdb.view.web.maps import OpenMap, Place


@dataclass(frozen=True)
class Search:
    stored: OpenMap
    scope: Scope
    is_on_lattice: bool
    depart_at: datetime | None = None

    def select(self, function: str, *arguments: str, **options: str) -> str:
        """A call of one of hexdb's searches on the map. Arguments and options are SQL."""
        named = {"profile": _text(self.scope.profile)}
        if self.scope.scenarios:
            named["scenarios"] = f"ARRAY[{', '.join(map(_text, self.scope.scenarios))}]"
        if self.depart_at:
            named["depart_at"] = _text(self.depart_at.isoformat(" "))
        given = [_text(self.stored.name), *arguments]
        given += [f"{name} => {value}" for name, value in (named | options).items()]
        return f"SELECT * FROM hexdb.{function}(\n  " + ",\n  ".join(given) + "\n)"

    def point(self, place: Place) -> str:
        return f"ST_Point({number(place[0])}, {number(place[1])}, {self.stored.srid})"

    def snap_m(self, place: Place) -> float | None:
        """How far a place is moved to where the profile can go. None if that is too far."""
        function = "route" if self.is_on_lattice else "travel"
        [way] = self.stored.run(self.select(function, self.point(place), self.point(place)))
        return way.snap_m

    def stranded(self, place: Place, name: str) -> tuple[str, str]:
        """Why a place cannot be used, and what to do."""
        stored, profile = self.stored, self.scope.profile
        if stored.holds(stored.grid.cell_at([place[0]], [place[1]]))[0]:
            return (
                f"No cell that {profile} can use is near {name}.",
                f"Move it to where {profile} can go, or choose another profile.",
            )
        return f"{name.capitalize()} is off the map.", "Move it onto the map's cells."

    def first_cells(self, place: Place, most: int, *, reverse: bool = False) -> float:
        """The cost within which the lattice has so many cells round a place, or all that it has."""
        [[cost]] = self.stored.query(
            "SELECT max(cost) FROM hexdb._search("
            " hexdb._open_graph(%(map)s, %(profile)s, %(scenarios)s::text[]),"
            " ARRAY[hexdb.snap(%(map)s, ST_Point(%(x)s, %(y)s), %(profile)s,"
            " scenarios => %(scenarios)s::text[])], max_cells => %(most)s, reverse => %(reverse)s)",
            x=place[0],
            y=place[1],
            most=most,
            reverse=reverse,
            **self.scope._asdict(),
        )
        return cost or 0


def number(value: float) -> str:
    return repr(float(value)).removesuffix(".0")


def _text(value: str) -> str:
    return sql.quote(value).strip()
