"""One layer of an ingest: the slices that it had, those that it gets, and those that it keeps."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import numpy as np
from sqlalchemy import Connection

from hexdb.db.queries.layers import parse_kind
from hexdb.errors import InputError
from hexdb.ingest.options import Options
from hexdb.ingest.report import IngestReport, first_bad, nothing_stored
from hexdb.sources.notices import warn
from hexdb.sources.times import Period
from hexdb.storage.layers import LayerWriter
from hexdb.terrain.parts import Piece

Files = dict[datetime | None, list[dict[str, Any]]]
"""Each slice that a source offers, with the records of its files."""


@dataclass
class _Summary:
    count: int = 0
    total: float = 0.0
    lowest: float = np.inf
    highest: float = -np.inf


class Target:
    """A source's reader fills in `report`, `files` and `recorded`; the job does the rest."""

    def __init__(self, connection: Connection, map: str, options: Options) -> None:
        self.options, self.writer = options, LayerWriter(connection, map, options.name)
        self.existing = existing = self.writer.existing
        self.time = options.period.start if isinstance(options.period, Period) else None
        self.given_kind = None if options.kind is None else parse_kind(options.kind)
        self.report = IngestReport(
            map, options.name, self.given_kind or existing.kind, self.time, source="", stat=""
        )
        self.files: Files = {}
        self.recorded: dict[str, Any] = {}
        self._summaries: dict[datetime | None, _Summary] = {}

    @property
    def keeps_others(self) -> bool:
        """Whether some slices may stay beside the new ones, which must then be like them."""
        others = [t for t in self.existing.times if self.options.is_series or t != self.time]
        return bool(others) and not self.options.replace

    @property
    def value_unit(self) -> str | None:
        """The unit that the values are to have, if that is not the source's to say."""
        return self.options.value_unit or (self.existing.value_unit if self.keeps_others else None)

    def prepare(self) -> None:
        report = self.report
        self.writer.prepare(
            report.kind, report.classes, report.value_unit, keeps_others=self.keeps_others
        )
        if self.options.strict and report.bad:
            raise InputError(
                f"{report.source} has bad rows ({len(report.bad):,}); {first_bad(report)}.",
                "Mend them, or leave out --strict (strict= in Python) to go on without them.",
            )

    def write(self, piece: Piece) -> None:
        if np.isinf(piece.values).any():
            raise InputError(
                f"The {self.report.stat} of {self.report.source} is infinite somewhere.",
                "Mark stand-ins for missing data as blank, or as nodata.",
            )
        known, time = ~np.isnan(piece.values), piece.time or self.time
        if known.any():
            values, summary = piece.values[known], self._summaries.setdefault(time, _Summary())
            summary.count += len(values)
            summary.total += float(values.sum())
            summary.lowest = min(summary.lowest, float(values.min()))
            summary.highest = max(summary.highest, float(values.max()))
            self.writer.write(time, piece.parts[known], values)

    def finish(self) -> None:
        """An empty step replaces a slice only if the user allows that."""
        report, options = self.report, self.options
        if not (self._summaries or options.allow_empty):
            raise nothing_stored(report)
        new = [time for time in self.files if options.allow_empty or time in self._summaries]
        replaced = {*self.existing.times} - {*new} if options.replace else set()
        remaining = {*self.existing.times, *new} - replaced
        report.dropped = self._too_old(remaining)
        remaining -= {*report.dropped}
        kept = {time: self._summaries.get(time, _Summary()) for time in new if time in remaining}
        slices = {t: {"files": self.files[t], "values": own.count} for t, own in kept.items()}
        self.writer.finish(slices, [*replaced, *report.dropped], self.recorded)

        report.times = sorted(filter(None, kept))
        report.time = max(report.times, default=self.time)
        report.stored = sum(own.count for own in kept.values())
        if report.stored:
            report.total = sum(own.total for own in kept.values())
            report.minimum = min(own.lowest for own in kept.values())
            report.maximum = max(own.highest for own in kept.values())
        self._warn_of_losses(new, is_hidden=None in new and any(remaining))

    def _too_old(self, times: set[datetime | None]) -> list[datetime]:
        """Counted from the slice in force now, so that a forecast does not push out the present."""
        if not (self.options.retention and (dated := sorted(filter(None, times)))):
            return []
        now = datetime.now(UTC)
        oldest = self.options.retention.before(max((t for t in dated if t <= now), default=now))
        return [time for time in dated if time < oldest]

    def _warn_of_losses(self, new: list[datetime | None], *, is_hidden: bool) -> None:
        report = self.report
        if report.bad:
            warn(
                f"{report.source}: left out {len(report.bad):,} bad {report.unit}(s); "
                f"the first is {first_bad(report)}."
            )
        if empty := sorted(filter(None, self.files.keys() - {*new})):
            warn(
                f"{report.source} gives {report.layer!r} no value at {len(empty):,} of its times, "
                f"such as {empty[0].isoformat()}. To store those as empty slices, "
                "give --allow-empty (allow_empty=True in Python)."
            )
        if report.dropped and not report.times:
            warn(f"{report.source} is too old for {report.layer!r} to keep, and is not stored.")
        if is_hidden:
            warn(
                f"The layer {report.layer!r} has slices in time, and views and profiles go on "
                "reading the latest. To drop those, give --replace (replace=True in Python)."
            )
