"""Dijkstra and A* in memory. Costs are asked for a block at a time, as the search reaches it."""

import heapq
import math
from collections import deque
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from hexdb.errors import InputError
from hexdb.grid.arrays import Bools, Floats, Ints
from hexdb.grid.ids import GRAPH_BLOCK_SHIFT, SLOT_BITS
from hexdb.grid.lattice import Lattice
from hexdb.grid.rows import PathStep, Reached
from hexdb.grid.surfaces import Surface

Cost: TypeAlias = Callable[[Ints, Ints, Ints], ArrayLike]
"""The costs of steps, given their edges, the cells left and the cells entered."""

_ROUNDING = 1e-9
_BLOCK_CELLS = 1 << GRAPH_BLOCK_SHIFT - SLOT_BITS
_CELLS_PER_BACKWARD_STEP = 16


class _Block(NamedTuple):
    """Tables with a row for each cell of a block, and a column for each of its sides."""

    neighbors: Ints
    costs: Floats
    """Infinite or NaN where the step is closed."""
    remaining: Floats
    """A lower bound on the cost from the neighbor to the goal."""


class Search:
    """One search through the cells that `allows` lets in. With a goal, it aims at that."""

    def __init__(
        self,
        surface: Surface[Lattice],
        cost: Cost | None,
        allows: Callable[[Ints], Bools],
        max_cells: int,
        *,
        goal: int = 0,
        min_rate: float = 0,
        is_backward: bool = False,
    ) -> None:
        self._surface = surface
        self._cost = cost
        self._allows = allows
        self._max_cells = max_cells
        self._goal = goal
        self._min_rate = min_rate * (1 - _ROUNDING)
        self._is_backward = is_backward
        self._blocks: dict[int, _Block] = {}
        self._best: dict[int, float] = {}
        self._previous: dict[int, int] = {}

    def path_from(self, start: int) -> list[PathStep]:
        # On an endless plane, a goal that is walled in is found out only from its own side.
        leading_to_goal = self._leading_to_goal()
        is_reachable = False
        for turn, cell in enumerate(self._settle([start], math.inf), 1):
            if cell == self._goal:
                return self._path()
            if not is_reachable and turn % _CELLS_PER_BACKWARD_STEP == 0:
                if (behind := next(leading_to_goal, None)) is None:
                    break
                is_reachable = behind in self._best
        return []

    def reach(self, sources: list[int], max_cost: float) -> list[Reached]:
        rows: dict[int, Reached] = {}
        for cell in self._settle(sources, max_cost):
            previous = self._previous.get(cell)
            source = cell if previous is None else rows[previous].source
            rows[cell] = Reached(cell, self._best[cell], source, previous)
        return list(rows.values())

    def _settle(self, sources: list[int], max_cost: float) -> Iterator[int]:
        """Each cell as its cost becomes final. The sources are sorted."""
        best, previous = self._best, self._previous
        best.update(dict.fromkeys(sources, 0.0))
        heap = [(0.0, 0.0, source) for source in sources]
        while heap:
            _, spent, cell = heapq.heappop(heap)
            if spent > best[cell]:
                continue
            yield cell
            if len(best) > self._max_cells:
                raise self._too_many_cells()
            for neighbor, cost, remaining in self._steps_from(cell):
                if (total := spent + cost) < best.get(neighbor, math.inf) and total <= max_cost:
                    best[neighbor], previous[neighbor] = total, cell
                    heapq.heappush(heap, (total + remaining, total, neighbor))

    def _too_many_cells(self) -> InputError:
        if self._goal:
            return InputError(
                f"No way was found among the nearest {self._max_cells:,} cells.",
                "Bound the search with region=, guide it with min_rate=, or raise max_cells.",
            )
        return InputError(
            f"More than {self._max_cells:,} cells are within reach.",
            "Bound the search with max_cost= or region=, or raise max_cells.",
        )

    def _leading_to_goal(self) -> Iterator[int]:
        """The cells from which the goal can be reached, those with the fewest steps first."""
        seen, queue = {0, self._goal}, deque([self._goal])
        while queue:
            yield (cell := queue.popleft())
            for neighbor, _, _ in self._steps_from(cell):
                if neighbor not in seen and self._step_cost(neighbor, cell) < math.inf:
                    seen.add(neighbor)
                    queue.append(neighbor)

    def _path(self) -> list[PathStep]:
        best, previous, cells = self._best, self._previous, [self._goal]
        while cells[-1] in previous:
            cells.append(previous[cells[-1]])
        cells.reverse()
        lattice, ids = self._surface.lattice, np.array(cells)
        edges = lattice.cell_edges(ids[:-1])[lattice.cell_cells(ids[:-1]) == ids[1:, None]]
        costs = [self._step_cost(*step) for step in pairwise(cells)]
        steps = zip(cells, [*edges.tolist(), -1], [*costs, 0.0], strict=True)
        return [PathStep(seq, *step, best[step[0]]) for seq, step in enumerate(steps, 1)]

    def _step_cost(self, cell: int, neighbor: int) -> float:
        return next(cost for entered, cost, _ in self._steps_from(cell) if entered == neighbor)

    def _steps_from(self, cell: int) -> Iterator[tuple[int, float, float]]:
        if (number := cell >> GRAPH_BLOCK_SHIFT) not in self._blocks:
            self._blocks[number] = self._price(number)
        neighbors, costs, remaining = self._blocks[number]
        row = (cell >> SLOT_BITS) % _BLOCK_CELLS
        return zip(
            neighbors[row].tolist(), costs[row].tolist(), remaining[row].tolist(), strict=True
        )

    def _price(self, number: int) -> _Block:
        surface, lattice = self._surface, self._surface.lattice
        cells = lattice.cells_of_block(number, GRAPH_BLOCK_SHIFT)
        neighbors = lattice.cell_cells(cells)
        is_step = self._allows(neighbors) & self._allows(cells)[:, None]
        index, side = np.nonzero(is_step)
        left, entered = cells[index], neighbors[is_step]
        edges = lattice.cell_edges(cells)[is_step]

        centers = surface.centers(entered)
        distances = surface.distance_m(surface.centers(left), centers)
        ends = (entered, left) if self._is_backward else (left, entered)
        costs = distances if self._cost is None else self._costs(edges, *ends, distances)

        shape = _BLOCK_CELLS, neighbors.shape[1]
        block = _Block(np.zeros(shape, np.int64), np.full(shape, np.inf), np.zeros(shape))
        at = (left >> SLOT_BITS) % _BLOCK_CELLS, side
        block.neighbors[at], block.costs[at] = entered, costs
        if self._min_rate:
            goal = surface.centers(np.array([self._goal]))
            block.remaining[at] = self._min_rate * surface.distance_m(centers, goal)
        return block

    def _costs(self, edges: Ints, left: Ints, entered: Ints, distances: Floats) -> Floats:
        given = self._cost(edges, left, entered) if callable(self._cost) else None
        if given is None or np.shape(given) not in ((), (1,), edges.shape):
            raise InputError(
                "cost= does not give a number for each step.",
                "Give a function of the arrays of edges, cells left and cells entered, which "
                "returns an array of their length.",
            )
        costs: Floats = np.broadcast_to(np.ma.asarray(given, float).filled(np.nan), edges.shape)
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
