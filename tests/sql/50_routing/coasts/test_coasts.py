"""Over the ground, a way keeps to the map's own mask, however coarse the cells."""

import numpy as np
import pytest
import shapely
from rasterio.transform import Affine

from hexdb.grid import Grid
from tests.sql.ground import FIELD, LEVEL_PACE, opened, summed_along
from tests.sql.shores import MEDIA, Chart, archipelago
from tests.terrain.helpers import north_up, pixel_centers

LONLAT = "EPSG:4326"
BOARD = north_up(-450, 450, 5)  # 20 pixels to a spacing
SETTINGS = {
    "board": (FIELD, BOARD, None),
    "degrees across 180": (
        Grid(frequency=128),
        north_up(177, 64, 1 / 30) @ Affine.scale(1, 0.5),
        LONLAT,
    ),
    "turned UTM": (Grid(spacing_m=600), north_up(4e5, 6e6, 30) @ Affine.rotation(20), "EPSG:32633"),
    "round the pole": (Grid(frequency=64), north_up(-5.1e5, 4.7e5, 6000), "EPSG:3995"),
    "degrees on a plane": (
        Grid(shape="plane", crs="EPSG:32631", spacing_m=2000),
        north_up(3, 50, 0.001),
        LONLAT,
    ),
}


@pytest.fixture(scope="module")
def charted(load, tmp_path_factory):
    """`charted(tx, name, mask)` gives a chart, and a map of all of it."""
    charts = {}

    def charted(tx, name, mask, setting="board"):
        grid, transform, crs = SETTINGS[setting]
        if name not in charts:
            path = tmp_path_factory.mktemp("charts") / "mask.tif"
            charts[name] = Chart(path, mask, transform, crs, grid.crs)
        chart = charts[name]
        options = {"water": chart.path, "region": chart.path, "crs": None if crs else "none"}
        return chart, opened(load, tx, grid, **options)

    return charted


def drawn(*shapes):
    """A mask for the board, with water inside some shapes."""
    x, y = pixel_centers(BOARD, (180, 180))
    return shapely.contains_xy(shapely.union_all(shapes), x, y).astype(np.uint8)


def framed(mask, kind, width=24):
    """So that no way leads round the outside, where a map's last cells pass the mask."""
    return np.pad(mask[width:-width, width:-width], width, constant_values=1 - kind)


@pytest.mark.parametrize("setting", SETTINGS)
@pytest.mark.parametrize("profile", MEDIA)
def test_a_journey_keeps_to_the_mask_and_is_as_short_as_it_allows(charted, tx, setting, profile):
    kind = MEDIA[profile]
    mask = framed(archipelago(len(setting), water=0.6 if kind else 0.4), kind)
    chart, stored = charted(tx, setting + profile, mask, setting)
    start, *ends = np.random.default_rng(1).choice(chart.main_pixels(kind, 2), 9)
    shortest = chart.lengths_from(start, kind)[ends]

    journeys = [stored.travel(chart.place(start), chart.place(e), profile=profile) for e in ends]
    assert {(journey.status, journey.snap_m) for journey in journeys} == {("ok", 0)}
    assert max(chart.pixels_astray(journey.geom, kind) for journey in journeys) <= 1.5
    lengths = np.array([journey.length_m for journey in journeys])
    assert (lengths / shortest).min() > 0.93
    assert (lengths / shortest).mean() < 1.05
    costs = [journey.cost for journey in journeys]
    assert costs == pytest.approx(lengths * (1 if kind else LEVEL_PACE))
    entries = stored.travel_matrix(
        [chart.place(start)], list(map(chart.place, ends)), profile=profile
    )
    assert [entry.cost for entry in entries] == pytest.approx(costs, rel=0.02)


@pytest.mark.parametrize("storage", ["tables", "packed"])  # they round the pole's center otherwise
def test_degrees_serve_in_the_cell_that_holds_a_pole(db, tmp_path, storage):
    mask = np.ones((180, 720), np.uint8)
    mask[:7, 40:700] = 0  # an island over the pole, with an inlet that runs along a parallel
    mask[3:5, 200:700] = 1
    chart = Chart(tmp_path / "pole.tif", mask, north_up(-180, 90, 0.5), LONLAT, LONLAT)
    stored = db.load("pole", Grid(frequency=8), water=chart.path, storage=storage)
    journey = stored.travel((-70, 88.2), (0, 70), profile="ship")
    assert (journey.status, journey.snap_m) == ("ok", 0)
    assert chart.pixels_astray(journey.geom, 1) <= 1.5
    assert journey.geom.intersects(shapely.box(165, 86, 180, 90))
    db.drop("pole")


SEA = shapely.box(-450, -450, 450, -200)
LAKE = shapely.box(-450, 200, 450, 450)
RIVER = shapely.LineString([(20, -210), (30, -60), (-40, -45), (35, -20), (-10, 60), (10, 210)])
BAYS = (
    shapely.box(55, -220, 110, 100),
    shapely.box(15, 60, 60, 140),
    shapely.box(-120, -90, -60, 220),
)


@pytest.fixture
def river(charted, tx):
    """A sea and a lake, joined by a winding river with larger bays in the same cells."""
    return charted(tx, "river", drawn(SEA, LAKE, RIVER.buffer(5), *BAYS))


def test_a_channel_is_open_beside_a_larger_bay_though_the_lattice_has_none(river):
    chart, stored = river
    journey = stored.travel((20, -300), (10, 300), profile="ship")
    assert journey.length_m == pytest.approx(RIVER.length + 180, rel=0.08)
    assert chart.pixels_astray(journey.geom, 1) <= 1
    assert stored.route((20, -300), (10, 300), profile="ship").status == "unreachable"
    assert stored.travel((-300, 0), (300, 0), profile="walk").status == "unreachable"


def test_a_profile_prices_and_closes_a_channel_as_any_other_water(river):
    _, stored = river
    ends = (20, -300), (10, 300)
    stored.create_profile(
        "dear", "3 * edge.distance_m", passable="edge.by_water AND to_cell.sides = 6"
    )
    stored.create_profile("based", "3", base="ship")
    by_ship = stored.travel(*ends, profile="ship").cost
    for profile in "dear", "based":
        assert stored.travel(*ends, profile=profile).cost == pytest.approx(3 * by_ship)
        assert stored.route(*ends, profile=profile).status == "unreachable"
    assert stored.check() == []

    ice = stored.grid.cell_at(0, 0)
    stored.create_profile(
        "iced", "edge.distance_m", passable=f"edge.by_water AND to_cell.id <> {ice}"
    )
    assert stored.travel(*ends, profile="iced").status == "unreachable"


@pytest.mark.parametrize("passable", ["true", "edge.by_water OR to_cell.sides = 6"])
def test_a_profile_that_may_leave_the_water_knows_no_coast(river, passable):
    _, stored = river
    stored.create_profile("hover", "edge.distance_m + 0 * edge.by_water::int", passable=passable)
    assert stored.travel((20, -300), (10, 300), profile="hover").length_m == pytest.approx(
        600, 1e-3
    )


@pytest.mark.parametrize("y", [-150, -100, -35, 0, 110, 150])
def test_a_line_from_bank_to_bank_closes_a_channel(river, y):
    _, stored = river
    middle = RIVER.intersection(shapely.LineString([(-60, y), (60, y)])).centroid
    boom = shapely.LineString([(middle.x - 40, y), (middle.x + 40, y)])
    ends = (20, -300), (10, 300)
    assert stored.travel(*ends, profile="ship", avoid=boom).status == "unreachable"
    stored.add_wall(shapely.LineString([(-70, y + 20), *boom.coords, (70, y - 20)]))
    assert stored.travel(*ends, profile="ship").status == "unreachable"
    assert stored.travel(ends[0], (20, -200), profile="ship").length_m == pytest.approx(100)


def test_a_wall_round_a_center_leaves_the_channel_beside_it_open(river):
    chart, stored = river
    ends = (20, -300), (10, 300)
    free = stored.travel(*ends, profile="ship")
    centers = shapely.points(*stored.grid.center(np.array(free.cells)))
    aside = centers[shapely.distance(centers, RIVER.union(SEA).union(LAKE)) > 15]
    assert len(aside)
    for center in aside:
        journey = stored.travel(*ends, profile="ship", avoid=center.buffer(3))
        assert journey.length_m == pytest.approx(free.length_m, rel=0.05)
        assert chart.pixels_astray(journey.geom, 1) <= 1


def test_a_blocked_cell_closes_a_channel_and_doors_lead_over_land(river):
    _, stored = river
    stored.block([stored.grid.cell_at(0, 0)])
    assert stored.travel((20, -300), (10, 300), profile="ship").status == "unreachable"
    stored.add_door(shapely.LineString([(260, -300), (260, 300)]))
    assert stored.travel((260, -300), (260, 300), profile="ship").length_m < 650


def test_a_surface_passes_a_channel_and_agrees_with_journeys(river):
    _, stored = river
    for reverse in False, True:
        surface = stored.cost_surface([(20, -300)], profile="ship", reverse=reverse)
        costs = dict(zip(surface.cell, surface.cost, strict=True))
        for cell in stored.grid.cell_at([-260, 0, 260], [350, 300, 350]):
            journey = stored.travel((20, -300), stored.grid.center(cell), profile="ship")
            assert costs[cell] == pytest.approx(journey.cost, rel=0.1)
    assert stored.grid.cell_at(87, 50) in costs  # in a bay
    band = stored.isochrones([(20, -300)], [1200], profile="ship")[0]
    assert band.geom.contains(shapely.Point(10, 300))


def test_a_journey_pays_each_cell_its_own_rate_along_the_shore(river):
    _, stored = river
    stored.create_profile(
        "upstream", "CASE WHEN ST_Y(to_cell.center) > 0 THEN 4 ELSE 1 END", base="ship"
    )
    journey = stored.travel((20, -300), (10, 300), profile="upstream")

    def rate_of(cells):
        return np.where(stored.grid.center(cells)[1] > 0, 4, 1)

    assert journey.cost == pytest.approx(summed_along(stored, journey.geom, rate_of, 1), rel=0.03)


def test_a_line_in_a_current_is_nearly_as_straight_along_the_shore(charted, tx):
    mask = framed(archipelago(len("board"), water=0.6), 1)
    chart, stored = charted(tx, "boardship", mask)
    stored.create_profile("drifting", "1 + sind(step.bearing) / 50", base="ship")
    start, *ends = map(chart.place, np.random.default_rng(1).choice(chart.main_pixels(1, 2), 9))
    drifting, still = (
        [stored.travel(start, end, profile=profile) for end in ends]
        for profile in ("drifting", "ship")
    )
    assert max(chart.pixels_astray(journey.geom, 1) for journey in drifting) <= 1.5
    assert sum(j.length_m for j in drifting) < 1.07 * sum(j.length_m for j in still)


LAGOON = shapely.box(-80, -180, 130, -130)


@pytest.fixture
def lagoon(charted, tx):
    return charted(tx, "lagoon", drawn(SEA, LAKE, LAGOON))[1]


def test_a_port_snaps_to_the_nearest_water_that_leads_somewhere(lagoon):
    for port, snap_m in ((12, -185), 15.5), ((12, -125), 75.5), ((12, -150), 50.5):
        journey = lagoon.travel(port, (12, -300), profile="ship")
        assert journey.snap_m == pytest.approx(snap_m, abs=0.1)
        assert journey.length_m == pytest.approx(300 + port[1], rel=1e-3)
    assert lagoon.travel((12, -60), (12, -300), profile="ship", max_snap_m=50).status == "off_map"


def test_places_on_one_lagoon_stay_on_it(lagoon):
    ends = (-70, -150), (120, -150)
    journey = lagoon.travel(*ends, profile="ship")
    assert (journey.length_m, journey.snap_m) == pytest.approx((190, 0))
    assert lagoon.travel_matrix(ends[:1], ends[1:], profile="ship")[0].cost == pytest.approx(190)


def test_a_road_joins_only_the_water_that_it_lies_in(lagoon):
    canal = shapely.LineString([(-60, -140), (-60, -60), (-200, -60), (-200, -185), (-200, -260)])
    lagoon.add_road(canal, profile="ship", cost_per_m=1)
    journey = lagoon.travel((120, -150), (120, -260), profile="ship")
    assert journey.snap_m == 0
    assert journey.length_m > 180 + 80 + 140 + 140 + 320


def test_a_ferry_is_boarded_at_its_ends_though_they_lie_ashore(lagoon):
    ferry = shapely.LineString([(-173, -170), (-173, 175)])
    lagoon.add_road(ferry, profile="ship", cost_per_m=1, access="ends")
    journey = lagoon.travel((-173, -300), (-173, 300), profile="ship")
    assert journey.length_m == pytest.approx(600, rel=0.01)


def test_a_map_with_no_coasts_is_searched_by_its_cells_until_it_is_loaded_again(river, tx):
    _, stored = river
    tx.exec_driver_sql("DELETE FROM hexdb.coast_blocks; DELETE FROM hexdb.coast_cells")
    assert stored.travel((20, -300), (10, 300), profile="ship").status == "unreachable"
    assert stored.travel((20, -300), (200, -300), profile="ship").cost == pytest.approx(180)
