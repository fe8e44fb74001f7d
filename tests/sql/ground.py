"""For the tests of searches over the ground: maps in meters, and answers worked out by hand."""

import heapq

import numpy as np
import shapely
from pyproj import Geod
from scipy.interpolate import LinearNDInterpolator
from scipy.sparse import csgraph, csr_array
from scipy.spatial import ConvexHull, KDTree

import hexdb
from hexdb.grid import Grid

GEOD = Geod(ellps="WGS84")
PLAIN = Grid(spacing_m=100), {"region": shapely.box(-105.52, 40.09, -105.38, 40.2)}
FIELD = Grid(shape="plane", side=100 / np.sqrt(3))  # centers are 100 m apart
LEVEL_PACE = 0.6 * np.exp(3.5 * 0.05)


def opened(load, tx, grid, **options):
    """A shared map, which a test may change because its transaction is rolled back."""
    return hexdb.connect(tx).map(load(grid, **options).name)


def plain(load, tx):
    return opened(load, tx, PLAIN[0], **PLAIN[1])


def field(load, tx, rings=42, **options):
    return opened(load, tx, FIELD, region=hexdb.hexagon(rings), **options)


def centers(stored, cells):
    return np.column_stack(stored.grid.center(np.asarray(cells)))


def apart_m(a, b):
    a, b = np.broadcast_arrays(np.asarray(a, float), np.asarray(b, float))
    return GEOD.inv(a[..., 0], a[..., 1], b[..., 0], b[..., 1])[2]


def toward(start, bearing, distance_m):
    return GEOD.fwd(*start, bearing, distance_m)[:2]


def polar(degrees, radius):
    return radius * np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])


def tobler_pace(slope):
    return 0.6 * np.exp(3.5 * np.abs(slope + 0.05))


def time_on_slope(slope, ways):
    """The least time for each (x, y) on ground that rises along x, with any zigzags."""
    angles = np.radians(np.arange(0, 360, 0.1))
    velocities = np.column_stack([np.cos(angles), np.sin(angles)])
    velocities /= tobler_pace(slope * velocities[:, :1])
    facets = ConvexHull(velocities).equations
    return (ways @ (facets[:, :2] / -facets[:, 2:]).T).max(axis=1)


def walk_in_many_directions(points, heights, spacing_m, start, reach=5):
    """Dijkstra on a plane's centers, each joined to all within `reach` steps in a new direction."""
    a, b = KDTree(points).query_pairs(reach * spacing_m * 1.01, output_type="ndarray").T
    a, b = np.append(a, b), np.append(b, a)
    shares = np.linspace(0, 1, 2 * reach + 1)[:, None, None]
    profile = LinearNDInterpolator(points, heights)(points[a] + shares * (points[b] - points[a]))
    run = np.hypot(*(points[b] - points[a]).T) / (2 * reach)
    times = (run * tobler_pace(np.diff(profile, axis=0) / run)).sum(axis=0)
    is_known = np.isfinite(times)
    ends = a[is_known].astype(np.int32), b[is_known].astype(np.int32)
    return csgraph.dijkstra(csr_array((times[is_known], ends), (len(points),) * 2), indices=start)


def cheapest(ways, start, end):
    """Dijkstra over {node: [(next node, cost)]}."""
    queue, settled = [(0.0, start)], set()
    while queue:
        cost, node = heapq.heappop(queue)
        if node == end:
            return cost
        if node not in settled:
            settled.add(node)
            for far, step in ways[node]:
                heapq.heappush(queue, (cost + step, far))
    return None


def summed_along(stored, line, rate_of, stride):
    """The rate of the cell underfoot, summed along a line on a plane."""
    points = shapely.get_coordinates(shapely.segmentize(line, stride))
    middles = (points[1:] + points[:-1]) / 2
    return np.hypot(*np.diff(points, axis=0).T) @ rate_of(stored.grid.cell_at(*middles.T))


class Scene:
    """Roads, then marks of every kind, at random within `radius` of a point on a map."""

    def __init__(self, stored, seed, center, radius):
        self.stored, self.center, self.radius = stored, np.array(center), radius
        self.rng = rng = np.random.default_rng(seed)
        for _ in range(3):
            access = str(rng.choice(["anywhere", "anywhere", "ends"]))
            options = {"one_way": bool(rng.random() < 0.3), "access": access}
            stored.add_road(self.line(4), profile="distance", cost_per_m=0.3, **options)
        walls = shapely.MultiLineString([self.line(3) for _ in range(3)])
        stored.add_wall(walls)
        spots = shapely.line_interpolate_point(walls, rng.random(2), normalized=True)
        self.doors = shapely.multipoints(spots)
        stored.add_door(self.doors)
        self.walls = walls
        self.blocked = np.unique(self.cells(25))
        stored.block(self.blocked)
        for factor in 0.5, 3:
            stored.add_marks(self.cells(30), "factor", value=factor)
        edges = stored.grid.cell_edges(self.cells(30))[:, 0]
        stored.add_marks(edges, "one_way", value=1)
        self.avoided = shapely.Point(self.points(1)[0]).buffer(radius / 7, quad_segs=2)

    def points(self, count):
        return self.center + self.rng.uniform(-0.7, 0.7, (count, 2)) * self.radius

    def cells(self, count):
        return self.stored.grid.cell_at(*self.points(count).T)

    def line(self, count):
        return shapely.LineString(self.points(count))

    def assert_rules(self, distance_m, journeys=6):
        stored, spacing = self.stored, self.radius / 10
        walls = self.walls.difference(self.doors.buffer(2 * spacing))
        blocked = shapely.union_all(
            shapely.buffer(stored.grid.boundary(self.blocked), -spacing / 50)
        )
        start, *ends = (
            p
            for p in map(tuple, self.points(4 * journeys))
            if not blocked.buffer(spacing / 10).contains(shapely.Point(p))
        )
        reached = 0
        for end in ends[:journeys]:
            journey = stored.travel(start, end, avoid=self.avoided)
            if journey.status == "ok":
                reached += 1
                assert not journey.geom.intersects(walls)
                assert not journey.geom.intersects(blocked)
                assert not journey.geom.intersects(self.avoided)
                assert journey.cost >= 0.3 * 0.999 * distance_m(start, end)
                assert journey.length_m >= 0.999 * distance_m(start, end)
            start = end
        assert reached
