"""What an ingest read and stored."""

import dataclasses
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from hexdb.errors import InputError
from hexdb.grid.ids import Kind
from hexdb.sources.tables.table import BadRow


@dataclass
class IngestReport:
    """What an ingest read and stored. Rows go by their line, feature or row number."""

    map: str
    layer: str
    kind: Kind
    time: datetime | None
    """The slice; of several, the latest."""
    source: str
    stat: str
    field: str | None = None
    stored: int = 0
    """The parts that got a value, counted in each slice."""
    minimum: float | None = None
    maximum: float | None = None
    total: float = 0.0
    classes: list[str] | None = None
    unit: str | None = None
    """What `read` counts: line, feature or row; None for rasters."""
    read: int | None = None
    blank: int = 0
    """The rows that had a place but no value."""
    outside: list[int] = dataclasses.field(default_factory=list)
    bad: list[BadRow] = dataclasses.field(default_factory=list)
    refreshed: list[str] = dataclasses.field(default_factory=list)
    """The profiles whose costs were computed anew."""
    times: list[datetime] = dataclasses.field(default_factory=list)
    """The slices in time that were stored."""
    dropped: list[datetime] = dataclasses.field(default_factory=list)
    """The slices that were too old to `keep`."""
    value_unit: str | None = None
    converted_from: str | None = None
    """The source's own unit, if the values were converted."""

    def as_json(self) -> dict[str, Any]:
        return vars(self) | {
            "time": self.time and self.time.isoformat(),
            "outside": list(self.outside),
            "bad": [row._asdict() for row in self.bad],
            "times": [time.isoformat() for time in self.times],
            "dropped": [time.isoformat() for time in self.dropped],
        }


def first_bad(report: IngestReport) -> str:
    return f"{report.unit} {report.bad[0].number}: {report.bad[0].reason}"


def nothing_stored(report: IngestReport) -> InputError:
    hint = "If an empty slice is meant, give --allow-empty (allow_empty=True in Python)."
    if report.read is None:
        cause = "has no data over the map"
    elif report.outside:
        cause = f"has {len(report.outside):,} {report.unit}(s) that all lie outside the map"
        hint = f"Check their coordinates (--crs, --lat-first) or IDs. {hint}"
    elif report.bad:
        cause = f"has no usable {report.unit}; {first_bad(report)}"
        hint = "Mend it, and try again."
    elif report.blank:
        cause = f"has no value in the column {report.field!r}"
    else:
        cause = "has no rows"
    return InputError(f"{report.source} {cause}. Nothing was changed.", hint)
