"""Each coastal cell's mask: its runs, its patches, and in each patch a tree of ways to its hub."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components, dijkstra

from hexdb.grid.arrays import Bools, Floats, Ints
from hexdb.terrain.coasts.frames import Frames
from hexdb.terrain.coasts.runs import CoastRuns
from hexdb.terrain.groups import best, ranges, totals
from hexdb.terrain.scanning.patches import LAND, WATER

MOST_RUNS = 32_000
"""In a cell, and the samples across it: they are stored as small integers."""
_SPAN = 1 << 16
_HAIR = 1e-6  # of a sample, so that no line slips between two that touch at a corner


class Masks:
    """Runs are sorted by cell, row and start, and measured in samples from their cell's origin.

    A cell that is not coastal is one patch of each kind that it has, whose hub is its center.
    """

    def __init__(self, runs: CoastRuns) -> None:
        self.ids = runs.block.cells
        count = len(self.ids)
        left, right = _unwrapped(runs)
        across = _extreme(np.maximum, runs.cell, runs.across, count, 1)
        start, end = (np.rint(x * across[runs.cell]).astype(np.int64) for x in (left, right))
        (column, width), (row, _) = (
            _middle_and_extent(runs.cell, first, last, count)
            for first, last in ((start, end), (runs.row, runs.row + 1))
        )
        self.frames = Frames.fit(runs, column / across, row.astype(float), 1 / across)
        run_counts = np.bincount(runs.cell, minlength=count)
        self.is_coastal = runs.is_mixed & (np.maximum(run_counts, width) <= MOST_RUNS)

        start, end, row = (
            start - column[runs.cell],
            end - column[runs.cell],
            runs.row - row[runs.cell],
        )
        keys = _key(runs.cell, row, start)
        order = np.argsort(keys, kind="stable")
        self._keys, self.cell, self.kind = keys[order], runs.cell[order], runs.kind[order]
        self.row, self.start, self.end = row[order], start[order], end[order]
        self.first_run = np.cumsum(run_counts) - run_counts
        # For each kind, how many of the runs before each are of another.
        self._others = np.cumsum(self.kind != np.array([[LAND], [WATER]]), axis=1)
        self._others = np.pad(self._others, ((0, 0), (1, 0)))

        place = np.empty_like(order)
        place[order] = np.arange(len(order))
        pairs = runs.touching()
        self._left, self._right = runs.left[order], runs.right[order]
        a, b = pairs = place[pairs]
        is_inner = self.cell[a] == self.cell[b]
        # In a cell that holds a pole, rows are cut where they close, and that is a contact too.
        self.contacts = pairs[
            :, ~is_inner | (self.row[a] == self.row[b]) & (self.end[a] != self.start[b])
        ]
        is_inner &= self.is_coastal[self.cell[a]] & (self.row[a] != self.row[b])
        self._find_patches(pairs[:, is_inner])

    def _find_patches(self, pairs: Ints) -> None:
        size, (a, b) = len(self.cell), pairs
        _, labels = connected_components(coo_array((np.ones(len(a)), pairs), (size, size)), False)
        patch = np.where(self.is_coastal[self.cell], labels, size + 3 * self.cell + self.kind)
        _, self.patch = np.unique(patch, return_inverse=True)
        count = self.patch.max() + 1

        # A patch's hub is the cell's center if it holds that, or else the middle of a wide run.
        length, middle = self.end - self.start, (self.start + self.end) / 2
        self.area = totals(self.patch, length.astype(float), count)
        mean_x, mean_y = (
            (totals(self.patch, length * along, count) / self.area)[self.patch]
            for along in (middle, self.row)
        )
        aspect = self.frames.aspect[self.cell]
        score = aspect * length / 4 - np.hypot(aspect * (middle - mean_x), self.row - mean_y)
        center_x, center_y = self.frames.to_samples(np.arange(len(self.ids)), self.frames.center)
        self.center_run = self._runs_at(np.flatnonzero(self.is_coastal), center_x, center_y)
        score[self.center_run[self.center_run >= 0]] = np.inf
        self.root = best(self.patch, score, count)
        cell = self.cell[self.root]
        self.is_central = ~self.is_coastal[cell] | (self.center_run[cell] == self.root)
        self.hub_x = np.where(self.is_central, center_x[cell], middle[self.root])
        self.hub_y = np.where(self.is_central, center_y[cell], self.row[self.root] + 0.5)

        # A way's length is taken as if it kept as near to the hub's column as it could.
        hub_x = self.hub_x[self.patch]
        nearest = hub_x.clip(self.start, self.end)
        gate = hub_x[a].clip(*self.overlap(a, b))
        lengths = 1 + aspect[a] * (np.abs(nearest[a] - gate) + np.abs(nearest[b] - gate))
        _, self.parent, _ = dijkstra(
            coo_array((lengths, pairs), (size, size)).tocsr(),
            directed=False,
            indices=self.root,
            return_predecessors=True,
            min_only=True,
        )

    def _runs_at(self, cells: Ints, x: Floats, y: Floats) -> Ints:
        """For each cell, the run that holds a point of it; -1 for the others, or if none does."""
        column, row = (np.floor(along[cells]).astype(np.int64) for along in (x, y))
        run = np.searchsorted(self._keys, _key(cells, row, column), side="right") - 1
        found = np.full(len(self.ids), -1)
        holds = (self.cell[run] == cells) & (self.row[run] == row) & (column < self.end[run])
        found[cells[holds]] = run[holds]
        return found

    def overlap(self, a: Ints, b: Ints) -> tuple[Ints, Ints]:
        """The columns that touching runs of one cell share."""
        return np.maximum(self.start[a], self.start[b]), np.minimum(self.end[a], self.end[b])

    def meeting(self, run: Ints, other: Ints) -> tuple[Floats, Floats]:
        """The middle of the sample at which a run meets any other, and how long they touch."""
        left, right = self._left[run], self._right[run]
        first, last = np.maximum(left, self._left[other]), np.minimum(right, self._right[other])
        share = ((first + last) / 2 - left) / (right - left)
        share = np.where(first > last, left > 0, share)  # they meet where the rows close
        length = self.end[run] - self.start[run]
        x = self.start[run] + np.floor(share * length).clip(0, length - 1) + 0.5
        return x, np.maximum((last - first) / (right - left) * length, 1)

    def sees(self, cell: Ints, kind: Ints, start: Floats, finish: Floats) -> Bools:
        """Whether straight lines keep off all but one kind. The ends are rows of x and of y."""
        (x0, y0), (x1, y1) = np.where(start[1] <= finish[1], [start, finish], [finish, start])
        first, last = self.first_run[cell], np.append(self.first_run, len(self.cell))[cell + 1] - 1
        top = np.maximum(np.floor(y0 - _HAIR).astype(np.int64), self.row[first])
        bottom = np.minimum(np.floor(y1 + _HAIR).astype(np.int64), self.row[last])
        line, row = ranges(top, bottom + 1)
        rise = np.maximum(y1 - y0, _HAIR**2)[line]
        x0, run, y0 = x0[line], (x1 - x0)[line], y0[line]
        ends = [x0 + run * ((row + edge - y0) / rise).clip(0, 1) for edge in (-_HAIR, 1 + _HAIR)]
        left, right = np.floor([np.minimum(*ends) - _HAIR, np.maximum(*ends) + _HAIR]).astype(int)
        cell, kind = cell[line], kind[line]
        after = np.searchsorted(self._keys, _key(cell, row, right), side="right")
        before = np.searchsorted(
            self._keys + (self.end - self.start), _key(cell, row, left), "right"
        )
        is_hit = self._others[kind, after] > self._others[kind, before]
        return np.bincount(line[is_hit], minlength=len(top)) == 0


def _key(cell: Ints, row: Ints, column: Ints) -> Ints:
    return (cell * _SPAN + row) * _SPAN * _SPAN + column


def _unwrapped(runs: CoastRuns) -> tuple[Floats, Floats]:
    """The ends of the runs, moved a whole turn where their cell lies across the first column."""
    period, count = runs.pixel_grid.period, len(runs.block)
    if not period:
        return runs.left, runs.right

    def reach(column: float) -> Bools:
        holds = (runs.left <= column) & (column <= runs.right)
        return np.bincount(runs.cell[holds], minlength=count) > 0

    is_cut = reach(0) & ~reach(period / 2)
    turn = period * (is_cut[runs.cell] & (runs.left > period / 2))
    return runs.left - turn, runs.right - turn


def _extreme(pick: np.ufunc, cell: Ints, values: Ints, count: int, default: int) -> Ints:
    found = np.full(count, default)
    found[cell] = values
    pick.at(found, cell, values)
    return found


def _middle_and_extent(cell: Ints, first: Ints, last: Ints, count: int) -> tuple[Ints, Ints]:
    low = _extreme(np.minimum, cell, first, count, first[0])
    high = _extreme(np.maximum, cell, last, count, last[0])
    return (low + high) // 2, high - low
