"""What add_seaways adds, to which profiles and maps, and what a second run leaves alone."""

from functools import partial

import numpy as np
import pytest
import rasterio
import shapely

import hexdb
from hexdb import Grid, HexdbWarning, InputError
from hexdb.sources.files import Source
from tests.voyages import BOARD, GEOD, editable

CRETE, JEDDAH = (26, 34), (38.5, 21.4)
BY_SUEZ_KM = pytest.approx(1_990, rel=0.03)


@pytest.fixture
def levant(load, tx):
    return editable(tx, load(Grid(64), elevation="etopo5", region=(22, 19, 42, 37)))


@pytest.fixture(scope="module")
def lines(sql):
    def read(function):
        return {
            label: shapely.from_wkt(f"LINESTRING({points})")
            for label, _, points in sql(f"SELECT * FROM hexdb.{function}()")
        }

    return read("_seaways"), read("_sea_walls")


def voyage(stored, profile="merchant", **options):
    return stored.travel(CRETE, JEDDAH, profile=profile, **options)


@pytest.mark.parametrize(
    ("label", "km"),
    [("Suez Canal", 164), ("Panama Canal", 76), ("Kiel Canal", 98), ("Welland Canal", 46)],
)
def test_canals_are_as_long_as_the_real_ones(lines, label, km):
    assert GEOD.geometry_length(lines[0][label]) / 1000 == pytest.approx(km, rel=0.08)


def test_every_seaway_leads_to_the_sea_in_both_bundled_masks(lines):
    """Its lines meet at shared vertices, and some end of them is in open water."""
    with (
        rasterio.open(Source.find("shoreline").path) as shoreline,
        rasterio.open(Source.find("etopo5").path) as relief,
    ):

        def is_at_sea(lon, lat):
            return (
                next(shoreline.sample([(lon, lat)])) and next(relief.sample([(lon % 360, lat)])) < 0
            )

        inland = {label: set(line.coords) for label, line in lines[0].items()}
        reached = {
            end
            for line in lines[0].values()
            for end in (line.coords[0], line.coords[-1])
            if is_at_sea(*end)
        }
    while joined := [label for label, vertices in inland.items() if vertices & reached]:
        reached = reached.union(*map(inland.pop, joined))
    assert not inland


def test_a_wall_crosses_no_seaway_but_its_own(lines):
    seaways, walls = lines
    for label, wall in walls.items():
        own = {label, "Little Belt"} if label == "Great Belt" else {label} & set(seaways)
        assert {name for name, line in seaways.items() if line.intersects(wall)} == own


def test_every_standing_wall_is_known_to_searches(sql):
    stored = sql("SELECT DISTINCT scenario FROM hexdb._sea_walls() WHERE scenario LIKE 'unless:%'")
    assert sorted(stored) == sorted(sql("SELECT unnest(hexdb._unlifted(NULL))"))


def test_a_regional_map_gets_its_own_seaways(levant):
    ids = levant.add_seaways()
    labels = {road.label for road in levant.roads(ids=ids)}
    assert labels >= {"Suez Canal", "Gulf of Suez"}
    assert not labels & {"Kiel Canal", "Bab-el-Mandeb"}
    assert {mark.scenario for mark in levant.marks()} == {"no_suez"}
    assert voyage(levant).length_m / 1000 == BY_SUEZ_KM
    assert "Suez Canal" in voyage(levant).roads
    assert voyage(levant, scenarios="no_suez").status == "unreachable"
    assert voyage(levant, "ship").status == "unreachable"


def test_a_rerun_keeps_ids_and_undoes_no_wall(levant):
    ids = levant.add_seaways()
    with pytest.warns(hexdb.HexdbWarning, match="cuts 1 road"):
        levant.add_wall([(30, 30.5), (35, 30.5)], profile="merchant")
    marks = levant.marks()
    assert levant.add_seaways() == ids
    assert levant.marks() == marks
    assert voyage(levant).status == "unreachable"


def test_a_rerun_adds_what_is_missing_and_spares_the_users_own(levant):
    levant.add_seaways()
    levant.remove_roads(label=["Suez Canal", "Strait of Tiran"])
    levant.remove_marks(scenario="no_suez")
    levant.add_road([(34.4, 27), (34.5, 28)], "merchant", cost_per_m=7, label="Strait of Tiran")
    own = levant.roads(label="Strait of Tiran")
    levant.add_seaways(cost_per_m=2)
    assert levant.roads(label="Strait of Tiran") == own
    assert {road.cost_per_m for road in levant.roads() if road not in own} == {2}
    assert voyage(levant).status == "ok"
    assert voyage(levant, scenarios="no_suez").status == "unreachable"


def test_a_tanker_that_keeps_to_deep_water_has_suez(levant):
    deep = "edge.by_water AND to_cell.elevation_m < -25"
    levant.create_profile("tanker", cost="3 * edge.distance_m", passable=deep)
    levant.add_seaways("tanker")
    found = voyage(levant, "tanker")
    assert found.length_m / 1000 == BY_SUEZ_KM
    assert found.cost == pytest.approx(3 * found.length_m, rel=0.01)


def test_a_profile_is_warned_that_its_base_keeps_its_seaways(levant):
    levant.add_seaways()
    with pytest.warns(HexdbWarning, match="does not get the seaways"):
        levant.create_profile("slow", "2", base="merchant")
    levant.add_seaways("slow")
    levant.create_profile("slow", "2", base="merchant", replace=True)
    assert voyage(levant, "slow").cost / 2000 == BY_SUEZ_KM


def test_a_profile_that_counts_time_needs_a_speed(levant):
    levant.create_profile("liner", "edge.distance_m / 30000", passable="edge.by_water", unit="h")
    with pytest.raises(InputError, match="needs a speed"):
        levant.add_seaways("liner")


def test_a_new_unit_warns_of_the_old_rates(levant):
    levant.add_seaways()
    with pytest.warns(HexdbWarning, match="in the old one"):
        levant.create_profile(
            "merchant", "edge.distance_m / 30000", passable="edge.by_water", unit="h", replace=True
        )
    levant.add_seaways(speed_kmh=30)
    assert voyage(levant).cost * 30 == BY_SUEZ_KM


def test_no_kerch_holds_where_the_mask_floods_perekop(load, tx):
    azov = editable(tx, load(Grid(64), elevation="etopo5", region=(30, 43, 40, 48)))
    azov.add_seaways()
    sail = partial(azov.travel, (36.5, 44.5), (37, 46), profile="merchant")
    assert (sail().status, sail(scenarios="no_kerch").status) == ("ok", "unreachable")


def test_a_rerun_sets_a_new_speed(levant):
    levant.create_profile("liner", "edge.distance_m / 30000", passable="edge.by_water", unit="h")
    ids = levant.add_seaways("liner", speed_kmh=30)
    found = voyage(levant, "liner")
    assert found.cost == pytest.approx(found.length_m / 30_000, rel=0.01)
    assert levant.add_seaways("liner", speed_kmh=10) == ids
    assert {road.speed_kmh for road in levant.roads()} == {10}
    assert voyage(levant, "liner").cost > found.cost + 1


def test_on_a_projected_plane(load, tx):
    grid = Grid(shape="plane", crs="EPSG:32636", spacing_m=20_000)
    egypt = editable(tx, load(grid, elevation="etopo5", region=(31, 27, 35, 33)))
    egypt.add_seaways()
    ends = [shapely.set_srid(shapely.Point(end), 4326) for end in [(32.3, 32), (34.3, 27.3)]]
    assert "Suez Canal" in egypt.travel(*ends, profile="merchant").roads
    assert egypt.travel(*ends, profile="merchant", scenarios="no_suez").status == "unreachable"


@pytest.mark.parametrize(
    ("grid", "region"), [(BOARD, hexdb.hexagon(12)), (Grid(2, radius_m=1_737_400), None)]
)
def test_only_the_earth_has_seaways(load, tx, grid, region):
    with pytest.raises(InputError, match="does not lie on the Earth"):
        editable(tx, load(grid, region=region)).add_seaways()


def test_lifting_a_wall_opens_nothing_that_the_profile_closes(load, tx):
    india = editable(tx, load(Grid(128), region=(76, 4, 84, 13)))
    ends = (78.8, 8.3), (80.3, 10.8)
    india.create_profile("any", cost="edge.distance_m", unit="m")
    india.create_profile("none", cost="edge.distance_m", passable="false", unit="m")
    india.add_seaways("any")
    india.add_seaways("none")
    straight = GEOD.line_length(*np.transpose(ends))
    assert india.travel(*ends, profile="any").length_m > 1.2 * straight
    lifted = india.travel(*ends, profile="any", scenarios="shallows")
    assert lifted.length_m == pytest.approx(straight, rel=1e-3)
    wall = india.marks(profile="none")[0].part
    step = india.grid.edge_cells(wall)
    assert len(india.reach(step[0], profile="none", scenarios="shallows")) == 1
