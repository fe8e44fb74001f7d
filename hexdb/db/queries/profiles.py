"""Ways of traveling: what a step costs, and where it cannot go."""

from hexdb.db.queries.base import MapBase
from hexdb.db.results import ProfileRow


class ProfileQueries(MapBase):
    def profiles(self) -> list[ProfileRow]:
        """The built-in profiles, then your own."""
        return list(map(ProfileRow._make, self._rows("_list_profiles")))

    def create_profile(
        self, name: str, cost: str | float, *, passable: str = "true", replace: bool = False
    ) -> None:
        """Define a profile by SQL expressions over `edge`, `from_cell` and `to_cell`.

        Layers are columns of these, as in `to_cell.landcover`. A NULL closes the step.
        """
        self._change("create_profile", name, str(cost), str(passable), replace=replace)

    def refresh_profile(self, name: str | None = None) -> list[str]:
        """Compute a profile's costs again, or those of all that are stale. Returns their names."""
        return self._change("refresh_profile", name)

    def drop_profile(self, name: str) -> None:
        """Remove a profile of your own. It is refused while marks name that profile."""
        self._change("drop_profile", name)
