"""Ways of traveling: what a step costs, and where it cannot go."""

from hexdb.db.queries.base import MapBase
from hexdb.db.results import Profile, ProfileIndex, ProfileRow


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

    def index_profile(self, name: str, *, landmarks: int | None = None) -> None:
        """Speed up `shortest_path` and `route`, by storing the distances to some landmarks.

        No cost changes. By default there are as many as before, or else 32; on a large map, 16.
        """
        self._change("index_profile", name, landmarks)

    def profile_index(self, name: str) -> ProfileIndex | None:
        """A profile's index, or None if it has none."""
        rows = self._rows("_describe_index", name)
        return ProfileIndex(*rows[0]) if rows else None

    def drop_profile_index(self, name: str) -> None:
        """Remove a profile's index. The profile stays."""
        self._change("drop_profile_index", name)
