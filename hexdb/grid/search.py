"""A* over a grid in memory. Costs are asked for a block at a time, as the search reaches it."""

import heapq
import math
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from hexdb.errors import InputError
from hexdb.grid.arrays import Bools, Floats, Ints
from hexdb.grid.ids import GRAPH_BLOCK_SHIFT
from hexdb.grid.lattice import Lattice
from hexdb.grid.rows import PathStep
from hexdb.grid.surfaces import Surface

Cost: TypeAlias = Callable[[Ints, Ints, Ints], ArrayLike]
"""The costs of steps, given their edges, the cells left and the cells entered."""

_ROUNDING = 1e-9


class _Move(NamedTuple):
    cell: int
    edge: int
    cost: float
    remaining: float
    """A lower bound on the cost from `cell` to the goal."""


class Search:
    """The way to one goal, through the cells that `allows` lets in."""

    def __init__(
        self,
        surface: Surface[Lattice],
        goal: int,
        cost: Cost | None,
        min_rate: float,
        allows: Callable[[Ints], Bools],
    ) -> None:
        self._surface = surface
        self._goal = goal
        self._cost = cost
        self._min_rate = min_rate * (1 - _ROUNDING)
        self._allows = allows
        self._moves: dict[int, list[_Move]] = {}

    def path_from(self, start: int, max_cells: int) -> list[PathStep]:
        best = {start: 0.0}
        came_by: dict[int, tuple[int, _Move]] = {}
        heap = [(0.0, 0.0, start)]
        while heap:
            _, spent, cell = heapq.heappop(heap)
            if cell == self._goal:
                return self._steps(came_by, best)
            if spent > best[cell]:
                continue
            if len(best) > max_cells:
                raise InputError(
                    f"No way was found among the nearest {max_cells:,} cells.",
                    "Bound the search with region=, guide it with min_rate=, or raise max_cells.",
                )
            if cell not in self._moves:
                self._unpack(cell >> GRAPH_BLOCK_SHIFT)
            for move in self._moves[cell]:
                if (total := spent + move.cost) < best.get(move.cell, math.inf):
                    best[move.cell], came_by[move.cell] = total, (cell, move)
                    heapq.heappush(heap, (total + move.remaining, total, move.cell))
        return []

    def _steps(
        self, came_by: dict[int, tuple[int, _Move]], best: dict[int, float]
    ) -> list[PathStep]:
        trail = [(self._goal, -1, 0.0)]
        while trail[-1][0] in came_by:
            cell, move = came_by[trail[-1][0]]
            trail.append((cell, move.edge, move.cost))
        return [PathStep(seq, *step, best[step[0]]) for seq, step in enumerate(trail[::-1], 1)]

    def _unpack(self, block: int) -> None:
        surface, lattice = self._surface, self._surface.lattice
        cells = lattice.cells_of_block(block, GRAPH_BLOCK_SHIFT)
        neighbors = lattice.cell_cells(cells)
        is_step = self._allows(neighbors) & self._allows(cells)[:, None]
        left, entered = cells[np.nonzero(is_step)[0]], neighbors[is_step]
        edges = lattice.cell_edges(cells)[is_step]

        centers = surface.centers(entered)
        distances = surface.distance_m(surface.centers(left), centers)
        costs = distances if self._cost is None else self._costs(edges, left, entered, distances)
        to_goal = surface.distance_m(centers, surface.centers(np.array([self._goal])))

        self._moves.update((cell, []) for cell in cells.tolist())
        columns = (left, entered, edges, costs, self._min_rate * to_goal)
        is_open = np.isfinite(costs)
        for cell, *move in zip(*(column[is_open].tolist() for column in columns), strict=True):
            self._moves[cell].append(_Move(*move))

    def _costs(self, edges: Ints, left: Ints, entered: Ints, distances: Floats) -> Floats:
        assert self._cost is not None
        costs = np.broadcast_to(np.asarray(self._cost(edges, left, entered), float), edges.shape)
        # A cost below the bound would make A* return a wrong path without a word.
        if (too_low := np.flatnonzero(costs < self._min_rate * distances)).size:
            cost, step = costs[too_low[0]], too_low[0]
            raise InputError(
                f"Crossing edge {edges[step]} costs {cost:g} for {distances[step]:g} m.",
                "Costs cannot be negative; NaN or infinity closes a step."
                if cost < 0
                else f"Lower min_rate to {cost / distances[step]:g} or less.",
            )
        return costs
