"""Seaways and their scenarios on the coarsest Earth that they are meant for, with ETOPO5 alone."""

import pytest
import shapely

import hexdb
from tests.databases import scratch_database

ROTTERDAM, SINGAPORE, YOKOHAMA = (3.9, 52.05), (103.9, 1.2), (139.7, 35.3)
NEW_YORK, SAN_FRANCISCO, ODESA = (-73.8, 40.4), (-122.7, 37.7), (30.8, 46.45)

# Two places, and how many kilometers at least the closure adds. With None, no way is left.
CLOSURES = {
    "no_suez": (ROTTERDAM, SINGAPORE, 6_000),
    "no_panama": (NEW_YORK, SAN_FRANCISCO, 14_000),
    "no_kiel": ((8.2, 54), (12, 54.4), 400),
    "no_cape_cod": ((-70.6, 42.3), (-71.3, 41.3), 50),
    "no_chesapeake_delaware": ((-76.5, 39.2), (-75.14, 39.89), 400),
    "no_st_lawrence": ((-79.4, 43.6), NEW_YORK, None),
    "no_gibraltar": ((-4, 36.2), (-7, 36), 15_000),
    "no_dover": (ROTTERDAM, (-1, 50), 1_500),
    "no_oresund": ((12, 56.5), (13.3, 55.1), 100),
    "no_great_belt": ((11, 56.2), (10.8, 54.6), 100),
    "no_dardanelles": (ODESA, (25, 38.5), None),
    "no_bosporus": (ODESA, (28, 40.8), None),
    "no_kerch": ((37.5, 46.7), ODESA, None),
    "no_bab_el_mandeb": ((40, 18), (46, 12), 15_000),
    "no_hormuz": ((51, 27), (59, 24), None),
    "no_malacca": ((99, 5), SINGAPORE, 2_000),
    "no_sunda": ((104.5, -7), (107, -5), 1_000),
    "no_lombok": ((115.7, -9.5), (116, -7.7), 30),
    "no_torres": ((140, -10.5), (145, -10), 2_000),
    "no_magellan": ((-67.5, -52.5), (-70.8, -53.2), 500),
}
PORTS = {
    "Murmansk": (33.05, 68.97),
    "Narvik": (17.4, 68.43),
    "Longyearbyen": (15.6, 78.23),
    "Churchill": (-94.2, 58.78),
    "Tiksi": (128.9, 71.65),
    "McMurdo": (166.67, -77.85),
    "Odesa": ODESA,
    "Rostov": (39.7, 47.2),
    "St Petersburg": (30.2, 59.9),
    "Hamburg": (9.97, 53.54),
    "Montreal": (-73.52, 45.54),
    "Duluth": (-92.1, 46.77),
    "Baton Rouge": (-91.2, 30.45),
    "Portland": (-122.7, 45.55),
    "Maracaibo": (-71.6, 10.63),
    "Guayaquil": (-79.9, -2.28),
    "Manaus": (-60.02, -3.14),
    "Rosario": (-60.63, -32.94),
    "Pointe-Noire": (11.83, -4.78),
    "Matadi": (13.45, -5.82),
    "Kolkata": (88.31, 22.55),
    "Wuhan": (114.3, 30.58),
}


@pytest.fixture(scope="module")
def world():
    with scratch_database() as url, hexdb.connect(url) as db:
        world = db.load("world", hexdb.Grid(48), elevation="etopo5", storage="packed")
        world.add_seaways()
        yield world


def sail(world, start, end, scenarios=None):
    return world.travel(start, end, profile="merchant", scenarios=scenarios)


def test_every_closure_has_a_case(world):
    scenarios = {mark.scenario for mark in world.marks()}
    assert {name for name in scenarios if name.startswith("no_")} == set(CLOSURES)


@pytest.mark.parametrize("scenario", CLOSURES)
def test_a_scenario_closes_its_passage(world, scenario):
    start, end, detour_km = CLOSURES[scenario]
    usual, closed = sail(world, start, end), sail(world, start, end, scenario)
    assert usual.status == "ok"
    if detour_km is None:
        assert closed.status == "unreachable"
    else:
        assert closed.length_m > usual.length_m + 1000 * detour_km


@pytest.mark.parametrize(
    ("scenario", "start", "end", "saved_km"),
    [
        ("arctic", ROTTERDAM, YOKOHAMA, 7_000),
        ("arctic", (-52, 64), (-170, 60), 10_000),
        ("antarctic", (-67, -56.5), (147, -44), 200),
        ("corinth", (20, 38.5), (23.6, 37.8), 150),
    ],
)
def test_a_scenario_opens_its_passage(world, scenario, start, end, saved_km):
    usual, opened = sail(world, start, end), sail(world, start, end, scenario)
    assert opened.length_m < usual.length_m - 1000 * saved_km
    _, south, _, north = shapely.bounds(usual.geom)
    assert -62 < south < north < 66


def test_ports_in_ice_and_up_rivers_can_be_reached(world):
    entries = world.travel_matrix([SINGAPORE], list(PORTS.values()), profile="merchant")
    assert {name: e.status for name, e in zip(PORTS, entries, strict=True)} == dict.fromkeys(
        PORTS, "ok"
    )
