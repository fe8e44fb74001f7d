"""For the tests of searches: small maps, random edits, and a graph built without hexdb's help."""

from collections import defaultdict

import numpy as np
import shapely
from scipy.sparse import csgraph, csr_array

import hexdb
from hexdb.grid import Grid, hexagon


def hills(x, y):
    """About half land, in several continents and lakes."""
    x, y = np.radians(x), np.radians(y)
    return 3000 * np.sin(3 * x + 1) * np.cos(y) + 2000 * np.sin(5 * y) + 300


def ripples(x, y):
    return 0.4 * np.sin(x / 5) + 0.4 * np.cos(y / 4)


MAPS = {
    "icosahedron": (Grid(frequency=9), {"elevation": hills}),
    "dodecahedron": (Grid(frequency=1), {"elevation": hills}),
    "octahedron": (
        Grid(frequency=8, shape="octahedron", projection="kinked"),
        {"elevation": hills},
    ),
    "tetrahedron": (
        Grid(frequency=19, shape="tetrahedron", projection="gnomonic"),
        {"elevation": hills},
    ),
    "tetrahedron region": (
        Grid(frequency=33, shape="tetrahedron"),
        {"elevation": hills, "region": shapely.box(-170, -50, 60, 80)},
    ),
    "board": (Grid(shape="plane", side=1), {"elevation": ripples, "region": hexagon(14)}),
    "plane in feet": (
        Grid(shape="plane", side=100, crs="EPSG:2263", origin=(990_000, 200_000)),
        {"region": hexagon(6)},
    ),
}


class Session:
    """A map within a transaction. A statement that fails raises a HexdbError and undoes itself."""

    def __init__(self, connection, name):
        self.name = name
        self.link = hexdb.connect(connection).link

    def rows(self, statement, *parameters):
        with self.link.transaction() as connection:
            result = connection.exec_driver_sql(statement, parameters)
            return result.all() if result.returns_rows else []

    def call(self, function, *args, **named):
        slots = ["%s"] * (len(args) + 1) + [f'"{name}" => %s' for name in named]
        statement = f"SELECT * FROM hexdb.{function}({', '.join(slots)})"
        return self.rows(statement, self.name, *args, *named.values())

    def cost(self, start, end, **named):
        path = self.call("shortest_path", start, end, **named)
        return path[-1].agg_cost if path else None

    def mark(self, part, kind, value=None, profile=None, scenario=None):
        self.rows(
            "INSERT INTO hexdb.marks (map, part, kind, value, profile, scenario)"
            " VALUES (%s, %s, %s, %s, %s, %s)",
            *(self.name, part, kind, value, profile, scenario),
        )

    def add_layer(self, layer, kind, parts, values):
        stored = hexdb.Map(self.link, self.name)
        if len(parts):
            stored.ingest(layer, dict(zip(map(int, parts), map(float, values), strict=True)))
        else:
            stored.create_layer(layer, kind=kind)


class Tables:
    """A map's rows as arrays, with two steps for each edge whose cells are both stored."""

    def __init__(self, session):
        self.session = session
        query = f"SELECT id, elevation_m::float8 FROM hexdb_maps.{session.name}_cells ORDER BY id"
        cells, heights = zip(*session.rows(query), strict=True)
        self.cells, self.heights = np.array(cells), np.array(heights, float)

        query = "SELECT id, cell_a, cell_b, distance_m, by_land, by_water"
        rows = session.rows(f"{query} FROM hexdb_maps.{session.name}_edges ORDER BY id")
        edges, a, b, *values = map(np.array, zip(*rows, strict=True))
        is_inner = np.isin(a, self.cells) & np.isin(b, self.cells)
        self.edges, self.inner_edges = edges, edges[is_inner]
        a, b = self.index(a[is_inner]), self.index(b[is_inner])
        self.tail, self.head = np.append(a, b), np.append(b, a)
        self.edge, self.distance_m, self.by_land, self.by_water = (
            np.tile(column[is_inner], 2) for column in (edges, *values)
        )
        self.slope = (self.heights[self.head] - self.heights[self.tail]) / self.distance_m

    def index(self, cells):
        return np.searchsorted(self.cells, cells)

    def built_in(self, profile):
        """Each step's cost, and whether it is passable."""
        everywhere = np.ones(len(self.edge), bool)
        speed_m_s = 6 * np.exp(-3.5 * np.abs(self.slope + 0.05)) / 3.6
        return {
            "distance": (self.distance_m, everywhere),
            "steps": (np.ones(len(self.edge)), everywhere),
            "ship": (self.distance_m, self.by_water),
            "walk": (self.distance_m / speed_m_s, self.by_land),
        }[profile]

    def random_profile(self, rng, name):
        """Create a profile over two new layers. Returns what `built_in` does; NaN is NULL."""
        mud, toll = rng.uniform(0.5, 4, len(self.cells)), rng.uniform(0, 2, len(self.edges))
        mud[rng.random(len(mud)) < 0.05] = np.nan
        has_mud = ~np.isnan(mud)
        self.session.add_layer("mud", "cell", self.cells[has_mud], mud[has_mud])
        self.session.add_layer("toll", "edge", self.edges, toll)
        toll = toll[np.searchsorted(self.edges, self.edge)]

        weight, limit = rng.uniform(0.1, 3), rng.uniform(1.4, 1.9)
        cost, costs = [
            ("edge.distance_m * to_cell.mud", self.distance_m * mud[self.head]),
            (f"edge.toll + {weight} * from_cell.mud", toll + weight * mud[self.tail]),
            ("floor(to_cell.mud)", np.floor(mud[self.head])),  # with ties, and free steps
        ][rng.integers(3)]
        passable, is_passable = [
            (f"edge.toll < {limit}", toll < limit),
            ("edge.by_land OR edge.toll < 1", self.by_land | (toll < 1)),
            ("to_cell.mud - from_cell.mud < 1.5", mud[self.head] - mud[self.tail] < 1.5),
        ][rng.integers(3)]
        self.session.call("create_profile", name, cost, passable)
        return costs, is_passable

    def add_random_marks(self, rng, profile):
        """Marks of every kind, crowded on a few parts so that they meet."""
        edges = rng.choice(self.edges, len(self.edges) // 6 + 1)
        cells = rng.choice(self.cells, len(self.cells) // 10 + 1)
        kinds = ["wall", "door", "one_way", "pipe", "blocked", "factor"]
        rows = []
        for kind in rng.choice(kinds, 2 * len(edges), p=[0.2, 0.3, 0.15, 0.15, 0.04, 0.16]):
            part = rng.choice(cells if kind in ("blocked", "factor") else edges)
            value = rng.uniform(0.1, 2) if kind == "factor" else rng.choice([-1.0, 1.0])
            owner = rng.choice([None, None, profile, "steps"])
            scenario = rng.choice([None, None, "winter", "war"])
            rows.append((int(part), str(kind), float(value), owner, scenario))
        self.session.rows(
            "INSERT INTO hexdb.marks (map, part, kind, value, profile, scenario) SELECT %s, *"
            " FROM unnest(%s::bigint[], %s::text[], %s::float8[], %s::text[], %s::text[])",
            self.session.name,
            *map(list, zip(*rows, strict=True)),
        )

    def marks(self, profile, scenarios):
        """The marks that count, by part, oldest first."""
        found = defaultdict(list)
        query = "SELECT * FROM hexdb.marks WHERE map = %s ORDER BY id"
        for mark in self.session.rows(query, self.session.name):
            if mark.profile in (None, profile) and mark.scenario in (None, *scenarios):
                found[mark.part].append(mark)
        return found

    def with_marks(self, costs, is_passable, marks):
        """Each step's cost by the documented rules, infinite where it is closed."""
        is_open = is_passable & ~np.isnan(costs)
        lowest_rate = min((costs / self.distance_m)[is_open], default=1)
        result = np.where(is_open, costs, np.inf)
        for step, edge in enumerate(self.edge):
            tail, head = self.cells[self.tail[step]], self.cells[self.head[step]]
            last = [mark.kind for mark in marks[edge] if mark.kind in ("wall", "door")][-1:]
            if last == ["door"]:
                result[step] = np.nan_to_num(costs[step], nan=lowest_rate * self.distance_m[step])
            result[step] *= np.prod([mark.value for mark in marks[head] if mark.kind == "factor"])
            wrong_way = -1 if tail < head else 1
            if (
                last == ["wall"]
                or any(mark.kind == "blocked" for mark in marks[tail] + marks[head])
                or any((mark.kind, mark.value) == ("one_way", wrong_way) for mark in marks[edge])
            ):
                result[step] = np.inf
        return result

    def matrix(self, costs):
        is_open, count = np.isfinite(costs), len(self.cells)
        ends = self.tail[is_open].astype(np.int32), self.head[is_open].astype(np.int32)
        return csr_array((costs[is_open], ends), shape=(count, count))

    def components(self, costs):
        """{cell: the lowest cell joined to it}, for the cells that are joined to any."""
        _, labels = csgraph.connected_components(self.matrix(costs), directed=False)
        _, first, sizes = np.unique(labels, return_index=True, return_counts=True)
        is_joined = sizes[labels] > 1
        return dict(zip(self.cells[is_joined], self.cells[first[labels]][is_joined], strict=True))


def open_map(load, tx, name):
    grid, options = MAPS[name]
    return Session(tx, load(grid, **options).name)
