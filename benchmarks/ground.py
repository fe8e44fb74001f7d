"""Cost surfaces beside two raster tools, against exact answers; and journeys beside routes."""

import statistics

import numpy as np
import shapely
import skfmm
from skimage.graph import MCP_Geometric

import hexdb
from benchmarks.harness import Bench, duration, header, in_turn, row, verdict
from benchmarks.routing import ROUTE, sea_pairs, times

SIDE = 1000
"""A raster's pixels each way. They are 1 m across, and the hexagons have the same area."""
RUNS = 7
NEAR = 30
"""Errors are measured farther than this from the source, and as far as the middle of a side."""
GRADIENT = 0.001
"""The speed on sloping ground is 1 + GRADIENT * y."""

SURFACE = "SELECT count(*), max(cost) FROM hexdb.cost_surface('square', ST_Point(0, 0), %s)"
TRAVEL = "SELECT cost FROM hexdb.travel(%s, ST_Point(%s, %s, 4326), ST_Point(%s, %s, 4326), 'ship')"


def exact(gradient: float, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The least time from the origin. Where speed grows evenly, the best ways are arcs."""
    if gradient == 0:
        return np.hypot(x, y)
    return np.arccosh(1 + gradient**2 * (x * x + y * y) / (2 + 2 * gradient * y)) / gradient


def error(costs: np.ndarray, gradient: float, x: np.ndarray, y: np.ndarray) -> float:
    is_judged = (np.hypot(x, y) > NEAR) & (np.hypot(x, y) < SIDE / 2)
    return float(np.abs(costs[is_judged] / exact(gradient, x, y)[is_judged] - 1).mean())


def surfaces(bench: Bench) -> None:
    grid = hexdb.Grid(shape="plane", side=(2 / 27**0.5) ** 0.5)
    square = bench.db.load("square", grid, region=shapely.box(*np.repeat([-SIDE / 2, SIDE / 2], 2)))
    speed = f"(1 + {GRADIENT} * ST_Y(to_cell.center))"
    square.create_profile("varying", f"edge.distance_m / {speed}")
    bench.sql("VACUUM ANALYZE")
    y, x = np.indices((SIDE, SIDE)) - SIDE // 2
    source = SIDE // 2, SIDE // 2

    header("a cost surface of a million", "by", "mean error", "time", "target")
    for ground, profile, gradient in ("even", "distance", 0), ("varying", "varying", GRADIENT):
        speeds = 1 + gradient * y

        def mcp(speeds: np.ndarray = speeds) -> np.ndarray:
            return MCP_Geometric(1 / speeds).find_costs([source])[0]

        def fmm(speeds: np.ndarray = speeds) -> np.ndarray:
            return skfmm.travel_time(np.hypot(x, y), speeds)

        def in_sql(profile: str = profile) -> object:
            return bench.sql(SURFACE, profile)

        def in_python(profile: str = profile) -> hexdb.CostSurface:
            return square.cost_surface((0, 0), profile=profile)

        surface = in_python()
        ours = error(surface.cost, gradient, *grid.center(surface.cell))
        theirs, marched = (error(peer(), gradient, x, y) for peer in (mcp, fmm))
        seconds = in_turn(in_sql, in_python, mcp, fmm, runs=RUNS)
        ratio = seconds[0] / seconds[2]
        is_met = ours < theirs / 5 and ratio <= 1.4
        target = verdict(f"{ratio:.2f}× the time of MCP_Geometric; 1.4×", is_met)
        row(f"{ground} ground", "hexdb, in SQL", f"{ours:.3%}", duration(seconds[0]), target)
        row("", "hexdb, as arrays in Python", "", duration(seconds[1]), "")
        row("", "MCP_Geometric", f"{theirs:.3%}", duration(seconds[2]), "")
        row("", "scikit-fmm", f"{marched:.3%}", duration(seconds[3]), "")


def journeys(bench: Bench) -> None:
    header("between places at sea, median", "`route`", "`travel`", "target")
    for work, pairs in zip(
        ("at random", "500 km apart"), sea_pairs(bench, bench.earth), strict=True
    ):
        ends = np.stack(bench.earth.grid.center(pairs.ravel()), 1).reshape(-1, 4).tolist()
        route = statistics.median(times(bench, ROUTE, [("earth", *pair, False) for pair in ends]))
        travel = statistics.median(times(bench, TRAVEL, [("earth", *pair) for pair in ends]))
        target = verdict(f"{travel / route:.1f}×; 3×", travel <= 3 * route)
        row(work, duration(route), duration(travel), target)


def run(bench: Bench) -> None:
    surfaces(bench)
    print()
    journeys(bench)
