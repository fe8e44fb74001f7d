"""The demo, as a newcomer runs it."""

import re

import numpy as np
import pytest
from matplotlib.colors import to_rgb
from matplotlib.image import imread

from hexdb.view.plot.overlays import ROUTE_COLORS
from tests.databases import query


def test_the_demo_tells_its_story_and_leaves_the_map_as_it_was(cli, fresh_url, tmp_path):
    first = cli("demo", cwd=tmp_path, HEXDB_URL=fresh_url)
    assert first.returncode == 0, first.stderr
    lengths = [int(m.replace(",", "")) for m in re.findall(r"ok +([\d,]+)", first.stdout)]
    arctic, cape_horn, panama, walk = np.array(lengths) / 1000
    # Smooth lines, so a little shorter than the cell paths of 14,400 and 26,800 km.
    assert 12_500 < arctic < 14_400
    assert 23_500 < cape_horn < 26_800
    assert panama == pytest.approx(9_700, rel=0.03)  # real ships sail about that far
    assert 16_800 <= round(walk, -2) < 17_500

    pixels = imread(tmp_path / "hexdb-demo.png")[..., :3]
    for color in ROUTE_COLORS[:4]:
        assert (np.abs(pixels - to_rgb(color)).max(axis=2) < 0.02).sum() > 500

    state = "SELECT build, (SELECT count(*) FROM hexdb.marks) FROM hexdb.maps"
    before = query(fresh_url, state)
    assert before[0][1] == 0
    assert cli("demo", cwd=tmp_path, HEXDB_URL=fresh_url).stdout == first.stdout
    assert query(fresh_url, state) == before


def test_the_demo_never_replaces_a_map_of_the_users(cli, earth, tmp_path):
    done = cli("demo", cwd=tmp_path)
    assert done.returncode == 1
    assert "--map" in done.stderr
    assert earth.grid.frequency == 64
