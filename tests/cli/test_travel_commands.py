import json
from datetime import UTC, datetime

import numpy as np
import pytest
import shapely

import hexdb


@pytest.fixture
def board(load, tx):
    stored = load(hexdb.Grid(shape="plane", side=1), region=hexdb.hexagon(14))
    return hexdb.connect(tx).map(stored.name)


def test_travel(run, board, tmp_path):
    board.add_road([(-15, 0), (15, 0)], "walk", speed_kmh=0.9 * 36, label="High Street")
    done = run("travel", board.name, "-9,0", "9,0", "--profile", "walk", "--out", "trip.geojson")
    assert "length   18.0 m\ncost     2 s\n" in done.stdout
    assert "roads    High Street" in done.stdout
    assert shapely.from_geojson((tmp_path / "trip.geojson").read_text()).length == pytest.approx(18)
    done = run("travel", board.name, "-9,0", "9,0", "--avoid", "0.5,-99:0.5,99", "--json")
    assert (done.exit_code, json.loads(done.stdout)["status"]) == (3, "unreachable")


def test_a_departure(run, board):
    cells = board.cover(shapely.box(-30, -30, 30, 30))
    for time, speed in ("2030-01-01T00:00", 2), ("2030-01-01T12:00", 1):
        board.ingest("speed", cells, values=[speed] * len(cells), time=time)
    cost = "--cost", "edge.distance_m / to_cell.speed"
    run("profiles", "create", board.name, "ant", *cost, "--unit", "min", "--timed")
    assert "timed:    2 slices, from 2030-01-01T" in run("profiles", "list", board.name).stdout
    options = "--profile", "ant", "--depart-at", "2030-01-01T12:56+01:00"
    done = run("travel", board.name, "-9,0", "9,0", *options)
    assert "cost     14 min\n" in done.stdout
    assert "arrives  2030-01-01 12:10:00 UTC\n" in done.stdout
    arrival = json.loads(run("travel", board.name, "-9,0", "9,0", *options, "--json").stdout)
    assert datetime.fromisoformat(arrival["arrive_at"]) == datetime(2030, 1, 1, 12, 10, tzinfo=UTC)
    done = run("isochrones", board.name, "0,0", "--limit", 8, *options, "--json")
    assert shapely.from_geojson(done.stdout).area == pytest.approx(np.pi * 12**2, rel=0.02)


def test_isochrones_and_a_matrix_from_a_file(run, board, tmp_path):
    (tmp_path / "wells.csv").write_text("x,y\n-9,0\n9,0\n")
    done = run("isochrones", board.name, "wells.csv", "--limit", 8, "--json")
    assert shapely.from_geojson(done.stdout).area == pytest.approx(2 * np.pi * 64, rel=0.02)
    heading, *rows = run("travel-matrix", board.name, "-9,0:9,12", "wells.csv").stdout.split()
    assert heading == "source_index,target_index,status,cost,length_m"
    costs = [float(row.split(",")[3]) for row in rows]
    assert costs == pytest.approx([0, 18, np.hypot(18, 12), 12], rel=0.01)


def test_surfaces_are_kept_as_layers_files_and_pictures(run, board, tmp_path):
    options = "--max-cost", 5, "--layer", "near", "--out", "near.csv", "--json"
    facts = json.loads(run("cost-surface", board.name, "-9,0", "9,0", *options).stdout)
    rows = (tmp_path / "near.csv").read_text().splitlines()[1:]
    assert facts["cell_count"] == len(rows) == len(board.layer_values("near").parts) > 0
    done = run("corridor", board.name, "-9,0", "9,0", "--out", "corridor.png")
    assert "at costs of 18 m to " in done.stdout
    shown = "--isochrones", "0,0", "--limit", 5, "--travel", "-9,0:9,9"
    run("plot", board.name, "all.png", "--width-px", 200, *shown)
    assert {path.name for path in tmp_path.glob("*.png")} == {"corridor.png", "all.png"}
