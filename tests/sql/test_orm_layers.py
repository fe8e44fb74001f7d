"""A layer as a column of Cell, Edge and Corner."""

from datetime import UTC, date, datetime

import pytest
from sqlalchemy import DateTime, column, func, select, values
from sqlalchemy.exc import DBAPIError
from sqlalchemy.orm import Session, aliased

import hexdb
from hexdb.orm import Cell, Corner, Edge

pytestmark = pytest.mark.tables

GRID = hexdb.Grid(frequency=3)
A, B, C = GRID.cells()[[5, 20, 40]].tolist()


@pytest.fixture
def session(tx):
    with Session(tx) as session:
        yield session


@pytest.fixture
def globe(load, session):
    load(hexdb.Grid(frequency=4))  # another map, with many of the same IDs
    globe = hexdb.connect(session).map(load(GRID).name)
    globe.ingest("people", [A, B, C], values=[500, 50, 5000])
    return globe


def test_filtering_ordering_and_aggregates(globe, session):
    people = Cell.layer("people")
    crowded = session.scalars(select(Cell).where(people > 100).order_by(people.desc())).all()
    assert [(cell.map, cell.id) for cell in crowded] == [(globe.name, C), (globe.name, A)]
    assert session.execute(select(func.sum(people), func.count(people))).one() == (5550, 3)
    row = session.execute(select(Cell.id, people).where(Cell.map == globe.name, Cell.id == B)).one()
    assert row.people == 50
    assert (crowded[0].layer("people"), crowded[0].neighbors[0].layer("people")) == (5000, None)


def test_aliases_relationships_and_other_kinds(globe, session):
    edge, corner = GRID.cell_edges(A)[0], GRID.cell_corners(A)[0]
    globe.ingest("toll", [edge], values=[3], kind="edge")
    globe.ingest("mast", [corner], values=[7], kind="corner")
    assert session.scalars(select(Edge.id).where(Edge.layer("toll") == 3)).all() == [edge]
    assert session.scalars(select(Corner.id).where(Corner.layer("mast") > 0)).all() == [corner]

    near = aliased(Cell)
    pairs = (
        select(near.id, Cell.layer("people"), near.layer("people"))
        .join_from(Cell, Cell.neighbors.of_type(near))
        .where(Cell.map == globe.name, Cell.id == A)
    )
    assert sorted(session.execute(pairs)) == [(n, 500, None) for n in sorted(GRID.cell_cells(A))]
    tolled = select(Cell.id).where(Cell.map == globe.name, Cell.edges.any(Edge.layer("toll") > 0))
    assert sorted(session.scalars(tolled)) == sorted(GRID.edge_cells(edge))


def test_slices(globe, load, session):
    other = hexdb.connect(session).map(load(hexdb.Grid(frequency=4)).name)
    other.ingest("people", other.grid.cells()[:1], values=[0.5], time="2021")
    globe.ingest("people", [A, B], values=[1, 2], time="2020")
    globe.ingest("people", [A], values=[10], time="2024")
    session.connection().exec_driver_sql("SET LOCAL TimeZone = 'Asia/Tokyo'")

    def total(as_of):
        return session.scalar(select(func.sum(Cell.layer("people", as_of=as_of))))

    assert total(None) == total("2024") == total(date(2030, 1, 1)) == 10.5
    assert total(datetime(2023, 12, 31, 23, tzinfo=UTC)) == 3.5
    assert total("2019") == 5550

    when = values(column("time", DateTime(timezone=True)), name="visits").data(
        [(datetime(year, 6, 1, tzinfo=UTC),) for year in (2019, 2022, 2025)]
    )
    visits = select(Cell.layer("people", as_of=when.c.time)).join_from(Cell, when, Cell.id == A)
    visits = visits.where(Cell.map == globe.name).order_by(when.c.time)
    assert session.scalars(visits).all() == [500, 1, 10]


def test_classes_and_groups(globe, session):
    globe.ingest("cover", [A, B, C], values=["town's %s", "forest", "town's %s"])
    by_cover = (
        select(Cell.layer("cover", as_text=True), func.sum(Cell.layer("people")))
        .where(Cell.map == globe.name, Cell.layer("cover").is_not(None))
        .group_by(Cell.layer("cover", as_text=True))
    )
    assert sorted(session.execute(by_cover)) == [("forest", 50), ("town's %s", 5500)]
    wooded = select(Cell.id).where(Cell.layer("cover", as_text=True) == "forest")
    assert session.scalars(wooded).all() == [B]


def test_a_mistake_is_an_error_and_not_a_column_of_nulls(globe, load, session):
    packed = hexdb.connect(session).map(load(GRID, storage="packed").name)
    packed.ingest("snow", [A], values=[1])
    globe.ingest("rain", [A], values=[1], time="2024")
    for expression, message in [
        (Cell.layer("peeple"), r"(?s)No map has a layer 'peeple' of cells.*people \(cells\)"),
        (Cell.layer("it's %s \\"), "No map has a layer"),
        (Edge.layer("people"), "of edges"),
        (Cell.layer("snow"), "on a packed map"),
        (Cell.layer("people", as_text=True), "holds numbers"),
        (Cell.layer("rain", as_of="2001"), "no slice as early"),
    ]:
        with pytest.raises(DBAPIError, match=message), session.begin_nested():
            session.execute(select(expression))
