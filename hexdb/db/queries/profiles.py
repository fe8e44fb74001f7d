"""Ways of traveling: what a step costs, and where it cannot go."""

from hexdb.db.queries.base import MapBase
from hexdb.db.results import Profile, ProfileRow


class ProfileQueries(MapBase):
    def profiles(self) -> list[ProfileRow]:
        """The built-in profiles, then your own."""
        return list(map(ProfileRow._make, self._rows("_list_profiles")))

    def profile(self, name: str) -> Profile:
        """One profile, with its unit, its base and its slices of time."""
        (row,) = self._rows("_describe_profile", name)
        return Profile(**row._asdict())

    def create_profile(
        self,
        name: str,
        cost: str | float,
        *,
        passable: str = "true",
        replace: bool = False,
        unit: str | None = None,
        base: str | None = None,
        timed: bool = False,
    ) -> None:
        """Define a profile by SQL expressions over `edge`, `from_cell`, `to_cell`, `step.bearing`.

        Layers are columns of these, as in `to_cell.landcover`. A NULL closes the step.
        With a `base`, `cost` is a factor on that profile's, whose `unit` is the default.
        A `timed` profile keeps costs for every slice of its layers, for searches with `depart_at`.
        """
        self._change("create_profile", name, str(cost), str(passable), replace, unit, base, timed)

    def refresh_profile(self, name: str | None = None) -> list[str]:
        """Compute a profile's costs again, or those of all that are stale. Returns their names."""
        return self._change("refresh_profile", name)

    def drop_profile(self, name: str) -> None:
        """Remove a profile of your own. It is refused while marks name it, or it is a base."""
        self._change("drop_profile", name)
