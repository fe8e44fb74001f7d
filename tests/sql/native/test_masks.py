"""Along a coast, the C kernels give PL/pgSQL's ways."""

import numpy as np
import pytest
import shapely

from hexdb.grid import Grid
from tests.sql.ground import FIELD, opened
from tests.sql.shores import Chart, archipelago
from tests.terrain.helpers import north_up

pytestmark = pytest.mark.filterwarnings("ignore:This cuts")

SETTINGS = {
    "board": (FIELD, north_up(-300, 300, 5), None),
    "globe": (Grid(frequency=64), north_up(177, 62, 0.05), "EPSG:4326"),
}


def answers(stored, places, avoid):
    options = {"profile": "ship", "avoid": avoid}
    journeys = [stored.travel(places[0], end, **options) for end in places[1:]]
    drifting = stored.travel(*places[:2], profile="drifting")
    surface = stored.cost_surface(places[:1], reverse=True, **options)
    return [*(each.cost for each in journeys), drifting.cost, drifting.length_m, *surface.cost]


@pytest.mark.parametrize("name", SETTINGS)
def test_both_kernels_give_the_same_costs(load, tx, tmp_path, name):
    grid, transform, crs = SETTINGS[name]
    chart = Chart(tmp_path / "mask.tif", archipelago(3, (120, 120), water=0.7), transform, crs, crs)
    stored = opened(load, tx, grid, water=chart.path, region=chart.path, crs=crs or "none")
    stored.create_profile("drifting", "1 + sind(step.bearing) / 9", base="ship")
    rng = np.random.default_rng(2)
    places = list(map(chart.place, rng.choice(chart.main_pixels(1, 10), 10)))
    stored.add_road(shapely.LineString(places[4:7]), profile="ship", cost_per_m=0.9)
    ashore = chart.place(rng.choice(chart.main_pixels(0, 30)))
    asked = [*places[:3], ashore], shapely.LineString(places[8:])

    native = answers(stored, *asked)
    assert np.isfinite(native).all()
    tx.exec_driver_sql("DROP EXTENSION hexdb_native; DISCARD PLANS")
    assert answers(stored, *asked) == pytest.approx(native, rel=1e-3)
