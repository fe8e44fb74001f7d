"""Ways of traveling: what a step costs, and where it cannot go."""

from dataclasses import fields

from hexdb.db.queries.base import MapBase
from hexdb.db.results import Profile, ProfileRow


class ProfileQueries(MapBase):
    def profiles(self) -> list[ProfileRow]:
        """The built-in profiles, then your own."""
        return list(map(ProfileRow._make, self._rows("_list_profiles")))

    def profile(self, name: str) -> Profile:
        """One profile, with its unit and its base."""
        (row,) = self._rows("_profile", name)
        return Profile(**{field.name: getattr(row, field.name) for field in fields(Profile)})

    def create_profile(
        self,
        name: str,
        cost: str | float,
        *,
        passable: str = "true",
        replace: bool = False,
        unit: str | None = None,
        base: str | None = None,
    ) -> None:
        """Define a profile by SQL expressions over `edge`, `from_cell`, `to_cell`, `step.bearing`.

        Layers are columns of these, as in `to_cell.landcover`. A NULL closes the step.
        With a `base`, `cost` is a factor on that profile's, whose `unit` is the default.
        """
        self._change("create_profile", name, str(cost), str(passable), replace, unit, base)

    def refresh_profile(self, name: str | None = None) -> list[str]:
        """Compute a profile's costs again, or those of all that are stale. Returns their names."""
        return self._change("refresh_profile", name)

    def drop_profile(self, name: str) -> None:
        """Remove a profile of your own. It is refused while marks name it, or it is a base."""
        self._change("drop_profile", name)
