"""For the tests of time: layers that change, and a search that goes tick by tick."""

from datetime import UTC, datetime, timedelta
from itertools import pairwise

import numpy as np

import hexdb
from hexdb.grid import Grid
from tests.sql.ground import centers, opened

SEA = Grid(shape="plane", side=10_000 / np.sqrt(3))  # centers are 10 km apart
COST = "edge.distance_m / 1000 / to_cell.kmh"
MIDNIGHT = datetime(2030, 1, 1, tzinfo=UTC)


def at(hours):
    return MIDNIGHT + timedelta(hours=float(hours))


def hours_of(moment):
    return (moment - MIDNIGHT) / timedelta(hours=1)


def put(stored, layer, parts, slices, kind="cell"):
    """`slices` has values for the parts by the hour. NaN is none."""
    hours, values = np.array(list(slices), float), np.array(list(slices.values()), float)
    slice_no, part_no = np.nonzero(~np.isnan(values))
    table = {
        "id": np.asarray(parts)[part_no],
        "time": [at(hour) for hour in hours[slice_no]],
        "value": values[slice_no, part_no],
    }
    stored.ingest(layer, table, field="value", time_field="time", kind=kind, replace=True)


class Sea:
    """A board on which the profile `sail` goes at the speeds in a layer, and stops where 0."""

    def __init__(self, load, tx, rings=8, **options):
        self.map = opened(load, tx, SEA, region=hexdb.hexagon(rings), **options)
        self.cells = np.sort([row.cell for row in SEA.disk(SEA.cell_at(0, 0), rings)])
        self.km = centers(self.map, self.cells) / 1000
        self.x, self.y = self.km.T

    def forecast(self, slices, **options):
        self.slices = {hour: np.broadcast_to(kmh, self.x.shape) for hour, kmh in slices.items()}
        put(self.map, "kmh", self.cells, self.slices)
        options = {"cost": COST, "passable": "to_cell.kmh > 0", "unit": "h"} | options
        self.map.create_profile("sail", timed=True, replace=True, **options)

    def travel(self, start_km, end_km, hour, **options):
        ends = (tuple(1000.0 * np.array(end)) for end in (start_km, end_km))
        return self.map.travel(*ends, profile="sail", depart_at=at(hour), **options)

    def arrival(self, start_km, end_km, hour, **options):
        return hours_of(self.travel(start_km, end_km, hour, **options).arrive_at)

    def surface(self, place, hour, **options):
        """The hour of arrival at each cell."""
        found = self.map.cost_surface(place, profile="sail", depart_at=at(hour), **options)
        hours = np.full(len(self.cells), np.inf)
        hours[np.searchsorted(self.cells, found.cell)] = hour + found.cost
        return hours


def tick_by_tick(count, tails, heads, pace, source, ticks):
    """When each node is reached, if every move is begun from every node as soon as that is.

    `pace(time, moves, done)` is the share of those moves that is made in a unit of time.
    """
    reached, done = np.full(count, np.inf), np.zeros(len(tails))
    reached[source] = ticks[0]
    for now, then in pairwise(ticks):
        moves = np.flatnonzero((reached[tails] <= now) & (reached[heads] == np.inf))
        done[moves] += (then - now) * pace(now, moves, done[moves])
        reached[heads[moves[done[moves] >= 1 - 1e-9]]] = then
    return reached
