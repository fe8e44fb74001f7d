import json

import numpy as np
import pytest
from sqlalchemy import make_url
from typer.testing import CliRunner

from hexdb import Grid, InputError, NotFoundError
from hexdb.cli import app
from hexdb.cli.grids import read_length
from hexdb.db.info import format_bytes
from tests.databases import changed
from tests.load.helpers import hills, write_raster


@pytest.fixture
def run(url):
    def run(command, *more, database=url):
        arguments = [*command.split(), *map(str, more)]
        return CliRunner().invoke(
            app, arguments, env={"HEXDB_URL": database}, catch_exceptions=False
        )

    return run


@pytest.fixture
def tiles(tmp_path):
    return [
        write_raster(tmp_path / f"{west}.tif", np.full((10, 10), west), (west, 46, west + 1, 47))
        for west in (7, 8)
    ]


def test_a_job_from_load_to_drop(run, tiles, sql):
    loaded = run("load alps --spacing 20km --json --elevation", *tiles)
    summary = json.loads(loaded.stdout)
    assert summary["action"] == "created"
    assert summary["cells"] == len(sql("TABLE hexdb_maps.alps_cells"))
    assert loaded.stderr == f"Writing to {summary['database']}\n"  # and no progress bar
    assert "loaded already" in run("load alps --spacing 20km --elevation", *tiles).stdout
    assert (
        "Updated"
        in run("load alps --spacing 20km --z-scale 2 --replace --elevation", *tiles).stdout
    )

    facts = json.loads(run("info alps --json").stdout)
    assert (facts["elevation_min_m"], facts["elevation_max_m"]) == (14, 16)
    assert facts["edge_count"] == len(sql("TABLE hexdb_maps.alps_edges"))
    shown = run("info alps").stdout
    assert f"{tiles[0]} and 1 more" in shown
    assert "within 7,46,9,47" in shown
    assert (
        f"alps      icosahedron, equal_area, frequency 384; {summary['cells']} cells"
        in run("info").stdout
    )

    assert run("check alps").stdout == "'alps' is sound.\n"
    sql("DROP VIEW hexdb_maps.alps_corners")
    checked = run("check alps")
    assert checked.exit_code == 3
    assert checked.stdout.startswith("The view hexdb_maps.alps_corners is missing")

    assert run("drop alps").stdout == "Dropped 'alps'.\n"
    assert run("drop alps --if-exists").exit_code == 0
    for command in ("drop", "check", "info"):
        with pytest.raises(NotFoundError, match="alps"):
            run(f"{command} alps")


def test_planes(run, tiles, db):
    assert "12 cells" in run("load board --shape plane --region rectangle:4x3").stdout
    assert "a rectangle of size 4x3" in run("info board").stdout
    run("load utm --plane-crs EPSG:32632 --side 9000 --origin=-5,7 --elevation", tiles[0])
    assert db.map("utm").grid == Grid(shape="plane", side=9000, crs="EPSG:32632", origin=(-5, 7))


def test_info_on_a_globe_with_a_function(run, load):
    load("moon", Grid(2, shape="octahedron", radius_m=1_737_400), elevation=hills)
    shown = run("info moon").stdout
    for text in (
        "radius 1,737 km",
        "18 cells, 48 edges, 32 corners",
        "6 squares",
        "function hills",
    ):
        assert text in shown


def test_info_on_a_grid_needs_no_database(run):
    shown = run("info --frequency 512 --projection gnomonic", database="unusable").stdout
    for text in ("2,621,442 cells", "12 pentagons", "-25.7% to +9.8%", " GB"):
        assert text in shown
    facts = json.loads(run("info --shape plane --side 1 --region hexagon:3 --json").stdout)
    assert facts["cells_in_region"] == 37
    assert "a cell" in run("info --shape plane --side 1").stdout


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("load a --spacing 30", "with its unit"),
        ("load a --spacing 1,5km", "with its unit"),
        ("load a --frequency 3 --spacing 30km", "frequency"),
        ("load a b.tif", "--elevation"),
        ("load a --shape plane --region hexagon:3x3", "hexagon:10"),
        ("load a --shape plane --origin 3", "X,Y"),
        ("load a --frequency 8 --max-cells 100", "642 cells"),
        ("info a --frequency 8", "not both"),
    ],
)
def test_bad_options(run, command, message):
    with pytest.raises(InputError, match=message):
        run(command)


def test_the_password_shows_nowhere(run, url, caplog):
    password = make_url(url).password or "hunter2-not-needed"
    database = changed(url, password=password)
    with caplog.at_level("DEBUG"):
        results = [
            run(c, database=database) for c in ("load a --frequency 1 --json", "info", "drop a")
        ]
    assert all(result.exit_code == 0 for result in results)
    assert password not in caplog.text + "".join(result.output for result in results)


def test_units():
    assert [read_length("", text) for text in ("30km", "2.5 M", "1.1km", "100ft")] == [
        30_000,
        2.5,
        1100,
        30.48,
    ]
    assert [format_bytes(size) for size in (999, 999_600, 1.234e9)] == [
        "999 bytes",
        "1 MB",
        "1.23 GB",
    ]
