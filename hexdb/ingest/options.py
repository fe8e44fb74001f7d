"""What the user asked of an ingest, checked."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from datetime import timedelta
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, Self, TypeAlias, TypedDict

from hexdb.db.names import check_name
from hexdb.errors import InputError
from hexdb.sources.times import Interval, Period, Time

if TYPE_CHECKING:
    from shapely import Geometry
    from sqlalchemy import Executable

    from hexdb.db.queries.shapes import Frame

Source: TypeAlias = "str | os.PathLike[str] | Geometry | Executable | Frame | Iterable[Any]"
"""See docs/layers.md. Arrays, mappings and xarray's objects are among the iterables."""


class LayerOptions(TypedDict, total=False):
    """What one layer of `ingest_many` may have of its own."""

    field: str | int
    variable: str | int
    """The same as `field`."""
    stat: str
    kind: str
    select: Mapping[str, object]
    value_unit: str
    as_text: bool
    min_coverage: float


Layers: TypeAlias = Mapping[str, str | int | LayerOptions | None] | Sequence[str]


@dataclass(frozen=True)
class Options:
    """The keywords of `ingest`, for one layer."""

    name: str
    values: Any = None
    stat: str | None = None
    field: str | int | None = None
    kind: str | None = None
    value_unit: str | None = None
    time: Time | None = None
    keep: str | timedelta | None = None
    crs: Any = None
    variable: str | int | None = None
    select: Mapping[str, object] | None = None
    min_coverage: float | None = None
    workers: int | None = None
    scheduler: Any = None
    time_field: str | None = None
    time_format: str | None = None
    every: str | timedelta | None = None
    x_field: str | None = None
    y_field: str | None = None
    h3_field: str | None = None
    lat_first: bool = False
    decimal: str | None = None
    encoding: str | None = None
    as_text: bool = False
    replace: bool = False
    strict: bool = False
    allow_empty: bool = False
    classes: list[str] | None = None
    """No keyword: the classes of a source that knows its own, so that they keep their codes."""

    @classmethod
    def of(cls, name: str, arguments: Mapping[str, Any]) -> Self:
        own = {each.name for each in fields(cls)} - {"name"}
        return cls(name, **{key: value for key, value in arguments.items() if key in own})

    def for_each(self, layers: Layers) -> list[Self]:
        """A layer's field is named like it, unless it has another or needs none."""
        if isinstance(layers, str) or not layers:
            raise InputError(
                f"{layers!r} does not name layers.",
                "Give each layer's name with its column or variable: {'u': 'u10', 'v': 'v10'}.",
            )
        found = []
        for name in dict.fromkeys(layers):
            given = layers[name] if isinstance(layers, Mapping) else None
            own: dict[str, Any] = dict(given) if isinstance(given, Mapping) else {"field": given}
            if unknown := own.keys() - LayerOptions.__annotations__:
                raise InputError(
                    f"The layer {name!r} cannot have a {min(unknown)!r} of its own.",
                    f"It can have: {', '.join(LayerOptions.__annotations__)}.",
                )
            own["field"] = own.pop("variable", own.get("field"))
            found.append(replace(self, name=name, **own))
        return found

    def check(self) -> None:
        check_name("layer", self.name)
        if self.retention and self.period is None and not self.is_series:
            raise InputError(
                f"{spelled('keep')} is for a layer with slices in time.",
                "Give --time or --time-field too.",
            )
        if self.time_column is None and (self.every or self.time_format):
            raise InputError(
                f"{spelled('every' if self.every else 'time_format')} is for a column of times.",
                f"Name the column with {spelled('time_field')}.",
            )

    @cached_property
    def period(self) -> Period | Literal["all"] | None:
        if isinstance(self.time, str) and self.time.strip().lower() == "all":
            return "all"
        return None if self.time is None else Period.parse(self.time)

    @property
    def time_column(self) -> str | None:
        return None if self.time_field == "none" else self.time_field

    @property
    def is_series(self) -> bool:
        """Whether the source's own times name the slices."""
        return self.period == "all" or (self.period is None and self.time_column is not None)

    @cached_property
    def retention(self) -> Interval | None:
        return None if self.keep is None else Interval.parse(self.keep, "keep")

    def refuse(self, names: Iterable[str], meant_for: str) -> None:
        for name in names:
            if getattr(self, name):
                raise InputError(f"{spelled(name)} is for {meant_for}.", "Leave it out.")

    def recorded(self, **settled: object) -> dict[str, Any]:
        """Those that decide the values, for the layer's catalog."""
        names = "crs variable min_coverage time_field time_format x_field y_field lat_first decimal"
        names += " h3_field encoding as_text"
        given = {name: getattr(self, name) for name in names.split()}
        given["every"] = self.every and str(self.every)
        given["select"] = {axis: str(at) for axis, at in (self.select or {}).items()} or None
        return {
            key: value for key, value in (given | settled).items() if value not in (None, False)
        }


def spelled(option: str) -> str:
    return f"--{option.replace('_', '-')} ({option}= in Python)"
