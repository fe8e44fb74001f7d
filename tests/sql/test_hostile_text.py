"""Users' text either works or is refused clearly. None of it becomes SQL."""

import pytest

import hexdb
from tests.sql import sample

HOSTILE = [
    "O'Brien",
    'say "hi"',
    "two words",
    "Capital",
    "Zürich 地球",
    "x" * 200,
    "'); DELETE FROM hexdb.marks; --",
    "%s %(a)s %I :name $1 $$ \\",
    "{a,b}",
    "new\nline",
]
WALL = [(-100, -40), (-100, 40)]


@pytest.fixture
def world(load, tx):
    return hexdb.connect(tx).map(load(sample.GRID).name)


@pytest.mark.parametrize("text", HOSTILE, ids=range(len(HOSTILE)))
def test_as_a_name_it_is_refused(db, world, text):
    for naming in (
        lambda: db.load(text, sample.GRID),
        lambda: world.create_layer(text),
        lambda: world.ingest(text, [sample.CELL], values=[1.0]),
        lambda: world.create_profile(text, "1"),
    ):
        with pytest.raises(hexdb.InputError, match="such as"):
            naming()
    for finding in (
        lambda: db.map(text),
        lambda: world.drop_layer(text),
        lambda: world.layer_values(text),
        lambda: world.drop_profile(text),
        lambda: world.refresh_profile(text),
        lambda: world.route(sample.HERE, sample.THERE, profile=text),
        lambda: world.add_wall(WALL, profile=text),
        lambda: db.drop(text),
    ):
        with pytest.raises(hexdb.NotFoundError):
            finding()


@pytest.mark.parametrize("text", HOSTILE, ids=range(len(HOSTILE)))
def test_as_a_label_or_scenario_it_is_kept(world, text):
    world.block([sample.CELL], scenario=text, label=text)
    assert [(mark.scenario, mark.label) for mark in world.marks()] == [(text, text)]
    assert world.shortest_path(sample.CELL, sample.FAR_CELL)
    assert not world.shortest_path(sample.CELL, sample.FAR_CELL, scenarios=[text])


def test_a_nul_byte_is_refused(world):
    with pytest.raises(hexdb.InputError, match="NUL"):
        world.add_wall(WALL, label="a\0b")


def test_sql_keywords_and_the_longest_names_work(db):
    for name in "select", "x" * 40:
        stored = db.load(name, hexdb.Grid(frequency=1), progress=False)
        cells = stored.grid.cells()
        stored.ingest(name, cells, values=[2.0] * len(cells))
        stored.create_profile(name, f'to_cell."{name}"')
        a, b = cells[0], stored.neighbors(cells[0])[0].cell
        assert stored.shortest_path(a, b, profile=name)[-1].agg_cost == 2
        db.drop(name)
