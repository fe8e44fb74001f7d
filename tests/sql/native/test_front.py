"""Over the ground, the C kernels give PL/pgSQL's costs."""

import numpy as np
import pytest

from hexdb.grid import Grid
from tests.sql.ground import Scene, field, opened
from tests.sql.weather import Sea, at

pytestmark = pytest.mark.filterwarnings("ignore:This cuts")


def hills(x, y):
    return 2000 + 130 * np.sin(x / 420 + np.cos(y / 700)) + 90 * np.sin(y / 310)


def answers(scene, places, profile):
    stored, options = scene.stored, {"profile": profile, "avoid": scene.avoided}
    journeys = [stored.travel(places[0], end, **options) for end in places[1:3]]
    entries = stored.travel_matrix(places[:1], places[1:], **options)
    surface = stored.cost_surface([*places[:2], scene.walls.geoms[0]], reverse=True, **options)
    return [
        *(np.nan if each.cost is None else each.cost for each in journeys + entries),
        *surface.cost,
    ]


@pytest.mark.parametrize(
    ("name", "profile"),
    [("plane", "distance"), ("plane", "walk"), ("plane", "windy"), ("tetrahedron", "distance")],
)
def test_both_kernels_give_the_same_costs(load, tx, name, profile):
    if name == "plane":
        scene = Scene(field(load, tx, 14, elevation=hills), len(profile), (0, 0), 1100)
        scene.stored.create_profile("windy", "edge.distance_m / (3 + sind(step.bearing))")
    else:
        scene = Scene(opened(load, tx, Grid(frequency=19, shape=name)), 1, (30, 10), 50)
    scene.stored.add_road(scene.line(3), profile=profile, cost_per_m=0.1)
    places = list(map(tuple, scene.points(6)))

    native = answers(scene, places, profile)
    tx.exec_driver_sql(
        "DROP EXTENSION hexdb_native; DISCARD PLANS; SET LOCAL track_functions = 'pl'"
    )
    assert answers(scene, places, profile) == pytest.approx(native, rel=1e-3, nan_ok=True)
    assert tx.exec_driver_sql(
        "SELECT calls FROM pg_stat_xact_user_functions WHERE funcname = '_spread_front'"
    ).scalar()


def test_both_kernels_give_the_same_times(load, tx):
    sea = Sea(load, tx)
    storm = {hour: np.hypot(sea.x + 40 - 8 * hour, sea.y - 10) for hour in (0, 1, 1.5, 4, 7)}
    sea.forecast(
        {hour: np.clip(km / 3, 4, 10 - hour / 2) * (km > 15) for hour, km in storm.items()},
        cost="edge.distance_m / 1000 / greatest(to_cell.kmh + sind(step.bearing), 1)",
    )
    scene = Scene(sea.map, 5, (0, 0), 65_000)
    sea.map.add_road(scene.line(3), profile="sail", speed_kmh=14)
    places = list(map(tuple, scene.points(5)))
    options = {"profile": "sail", "avoid": scene.avoided, "depart_at": at(0.5)}

    def times():
        journey = sea.map.travel(places[0], places[3], via=places[1:2], **options)
        entries = sea.map.travel_matrix(places[:1], places[1:], **options)
        surface = sea.map.cost_surface([places[0], scene.walls.geoms[0]], **options)
        return [*(each.cost or np.nan for each in [journey, *entries]), *surface.cost]

    native = times()
    assert native[0] > 5
    tx.exec_driver_sql("DROP EXTENSION hexdb_native; DISCARD PLANS")
    assert times() == pytest.approx(native, rel=1e-3, nan_ok=True)
