"""The profiles that every map has.

Their expressions are stored, and run as SQL like any user's. But for one cast they are Python too,
so a load evaluates them on its arrays, and need not read back the rows that it has just written.
"""

from types import SimpleNamespace
from typing import NamedTuple

import numpy as np

from hexdb.grid.arrays import Floats

_SQL_IN_NUMPY = {
    "true": True,
    "exp": np.exp,
    "least": np.fmin,
    "coalesce": lambda values, fallback: np.where(np.isnan(values), fallback, values),
}


class BuiltIn(NamedTuple):
    name: str
    cost: str
    passable: str
    unit: str

    def costs(self, **parts: SimpleNamespace) -> Floats:
        """Given the columns of `edge`, `from_cell` and `to_cell`. NaN stands for NULL."""
        cost, passable = (
            eval(expression.replace("::float8", ""), _SQL_IN_NUMPY | parts)
            for expression in (self.cost, self.passable)
        )
        return np.where(passable, cost, np.nan)


# Tobler's 6 exp(-3.5 |slope + 0.05|) km/h. Unknown heights count as level; the cap averts overflow.
_SLOPE = "coalesce((to_cell.elevation_m::float8 - from_cell.elevation_m) / edge.distance_m, 0)"
_WALKING = f"0.6 * edge.distance_m * exp(3.5 * least(abs(0.05 + {_SLOPE}), 100))"

BUILT_IN = (
    BuiltIn("distance", "edge.distance_m", "true", "m"),
    BuiltIn("steps", "1", "true", "steps"),
    BuiltIn("ship", "edge.distance_m", "edge.by_water", "m"),
    BuiltIn("walk", _WALKING, "edge.by_land", "s"),
)
