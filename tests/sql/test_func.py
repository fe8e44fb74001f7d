import asyncio

import pytest
from geoalchemy2 import WKTElement
from geoalchemy2.shape import to_shape
from shapely import Point
from sqlalchemy import create_engine, select
from sqlalchemy.ext.asyncio import create_async_engine

import hexdb
from hexdb import func
from hexdb.orm import Cell
from scripts import catalog
from tests.databases import changed
from tests.sql import sample


def test_the_sample_calls_every_function_that_only_reads(url, sample_answers):
    reading = {each.name for each in catalog.functions(url) if each.volatility != "volatile"}
    assert set(sample_answers) == reading
    assert [name for name, rows in sample_answers.items() if not rows or not all(rows)] == []


def with_asyncio(url, driver, work):
    async def run():
        engine = create_async_engine(changed(url, drivername=f"postgresql+{driver}"))
        try:
            async with engine.connect() as connection:
                return await work(connection)
        finally:
            await engine.dispose()

    return asyncio.run(run())


@pytest.mark.parametrize("driver", ["psycopg", "asyncpg"])
def test_every_call_works_with_asyncio(sample_url, sample_answers, driver):
    look_up = select(func.cell_at("world", 8.5, 47.4))
    assert with_asyncio(sample_url, driver, lambda c: c.scalar(look_up)) == sample.CELL
    assert with_asyncio(sample_url, driver, lambda c: c.run_sync(sample.answers)) == sample_answers


def test_a_map_works_with_asyncio_through_psycopg(sample_url):
    def look_up(connection):
        return hexdb.connect(connection).map("world").cell_at(8.5, 47.4)

    assert with_asyncio(sample_url, "psycopg", lambda c: c.run_sync(look_up)) == sample.CELL
    with pytest.raises(hexdb.InputError, match="cannot work through asyncpg"):
        with_asyncio(sample_url, "asyncpg", lambda c: c.run_sync(look_up))


def test_psycopg2_works_too(sample_url, sample_answers):
    engine = create_engine(changed(sample_url, drivername="postgresql+psycopg2"))
    with engine.connect() as connection:
        assert sample.answers(connection) == sample_answers
        world = hexdb.connect(connection).map("world")
        assert world.route(sample.HERE, sample.THERE).geom.length > 0
        with pytest.raises(hexdb.NotFoundError, match="no map named"):
            hexdb.connect(connection).map("mars")
    engine.dispose()


@pytest.mark.tables
def test_a_call_can_follow_each_row(load, tx):
    globe = load(sample.GRID)
    around = func.neighbors(Cell.map, Cell.id)
    pairs = tx.execute(select(Cell.id, around.c.cell).where(Cell.map == globe.name)).all()
    assert len(set(pairs)) == 2 * sample.GRID.edge_count


def test_geometry_goes_in_and_comes_out(load, tx):
    globe = load(sample.GRID)
    route = func.route(globe.name, WKTElement("POINT(8.5 47.4)", srid=4326), Point(-70, -20))
    row = tx.execute(select(route)).one()
    assert (row.status, row.cells[0], row.cells[-1]) == ("ok", sample.CELL, sample.FAR_CELL)
    assert to_shape(row.geom) == globe.route(sample.HERE, sample.THERE).geom
    boundary = tx.scalar(select(func.boundary(globe.name, sample.CELL)))
    assert to_shape(boundary).contains(sample.HERE)
    mercator = tx.scalar(select(WKTElement("POINT(8.5 47.4)", srid=4326).ST_Transform(3857)))
    assert tx.scalar(select(func.cell_at(globe.name, mercator))) == sample.CELL
