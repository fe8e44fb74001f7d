"""The demo, as a newcomer runs it."""

import re

import numpy as np
import pytest
from matplotlib.colors import to_rgb
from matplotlib.image import imread

import hexdb
from hexdb.cli import demo
from hexdb.view.plot.overlays import ROUTE_COLORS
from tests.databases import query, scratch_database

OUTDATE = """
CREATE OR REPLACE FUNCTION hexdb._release(OUT version text, OUT revision text, OUT checksum text)
LANGUAGE sql AS $$ SELECT '0.0.1', version_num, '' FROM hexdb.schema_revision $$
"""


@pytest.fixture(scope="module")
def first_run(cli, tmp_path_factory):
    """Its database, its output and its picture."""
    folder = tmp_path_factory.mktemp("demo")
    with scratch_database() as url:
        done = cli("demo", cwd=folder, HEXDB_URL=url)
        assert done.returncode == 0, done.stderr
        yield url, done.stdout, folder / "hexdb-demo.png"


def test_the_demo_tells_its_story(first_run):
    _, story, picture = first_run
    lengths = [int(m.replace(",", "")) for m in re.findall(r"ok +([\d,]+)", story)]
    suez, cape, inland, walk = np.array(lengths) / 1000
    assert (suez, cape) == pytest.approx((15_300, 21_700), rel=0.01)
    assert 9_700 < inland < 10_300
    assert 16_500 < walk < 17_500

    pixels = imread(picture)[..., :3]
    for color in ROUTE_COLORS[:4]:
        assert (np.abs(pixels - to_rgb(color)).max(axis=2) < 0.02).sum() > 500


def test_a_second_run_changes_nothing(cli, first_run, tmp_path):
    url, story, _ = first_run
    state = (
        "SELECT build, (SELECT sum(id) FROM hexdb.marks), (SELECT sum(id) FROM hexdb.roads)"
        " FROM hexdb.maps"
    )
    before = query(url, state)
    assert cli("demo", cwd=tmp_path, HEXDB_URL=url).stdout == story
    assert query(url, state) == before


def test_an_earlier_demos_map_gets_the_new_water_and_keeps_its_marks(
    fresh_url, monkeypatch, tmp_path
):
    for name, small in {"FREQUENCY": 2, "WATER": "none", "SCENES": []}.items():
        monkeypatch.setattr(demo, name, small)
    with hexdb.connect(fresh_url) as db:
        earth = db.load("earth", hexdb.Grid(2), elevation="etopo5")
        walls = earth.add_wall([(0, -50), (0, 50)])
        query(fresh_url, OUTDATE)
        demo.demo(tmp_path / "demo.png", database=fresh_url)
        assert [mark.id for mark in earth.marks()] == walls
    assert query(fresh_url, "SELECT terrain ->> 'water' FROM hexdb.maps") == [("none",)]


def test_the_demo_never_upgrades_a_server_with_other_maps(cli, fresh_url, tmp_path):
    with hexdb.connect(fresh_url) as db:
        db.load("mine", hexdb.Grid(1))
    query(fresh_url, OUTDATE)
    assert "hexdb init" in cli("demo", cwd=tmp_path, HEXDB_URL=fresh_url).stderr


def test_the_demo_never_replaces_a_map_of_the_users(cli, earth, tmp_path):
    done = cli("demo", cwd=tmp_path)
    assert done.returncode == 1
    assert "--map" in done.stderr
    assert earth.grid.frequency == 64
