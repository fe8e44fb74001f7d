import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from geoalchemy2.shape import to_shape
from sqlalchemy import BigInteger, Column, ForeignKeyConstraint, MetaData, Table, Text, select
from sqlalchemy.orm import Session, joinedload, lazyload, selectinload

import hexdb
from hexdb import orm
from hexdb.orm import Cell, Corner, Edge, LayerValue, Map, Mark
from scripts import catalog

GRID = hexdb.Grid(frequency=3)


@pytest.fixture
def globe(load):
    load(hexdb.Grid(frequency=4))  # another map, with many of the same IDs
    return load(GRID)


@pytest.fixture
def session(tx):
    with Session(tx) as session:
        yield session


def test_the_models_equal_the_tables(url, tx):
    assert {table.name for table in orm.Base.metadata.tables.values()} == {
        relation.name for relation in catalog.relations(url) if relation.is_table
    }
    for table in orm.Base.metadata.tables.values():
        stored = Table(table.name, MetaData(), schema="hexdb", autoload_with=tx)
        assert describe(table, tx) == describe(stored, tx)
        if stored.primary_key:
            assert table.primary_key.columns.keys() == stored.primary_key.columns.keys()


def describe(table, connection):
    return [
        (column.name, column.type.compile(connection.dialect).upper(), column.nullable)
        for column in table.columns
    ]


@pytest.mark.parametrize("loading", [lazyload, selectinload, joinedload])
@pytest.mark.parametrize(
    ("relationship", "relation"),
    [
        (Cell.neighbors, GRID.cell_cells),
        (Cell.edges, GRID.cell_edges),
        (Cell.corners, GRID.cell_corners),
        (Edge.cells, GRID.edge_cells),
        (Edge.edges, GRID.edge_edges),
        (Edge.corners, GRID.edge_corners),
        (Corner.cells, GRID.corner_cells),
        (Corner.edges, GRID.corner_edges),
        (Corner.corners, GRID.corner_corners),
    ],
    ids=lambda value: getattr(value, "key", ""),
)
@pytest.mark.tables
def test_relationships_equal_the_grids(globe, session, relationship, relation, loading):
    model = relationship.class_
    chosen = select(model).where(model.map == globe.name).options(loading(relationship))
    parts = session.scalars(chosen.order_by(model.id).limit(8)).unique().all()
    assert len(parts) == 8
    for part in parts:
        related = [(each.map, each.id) for each in getattr(part, relationship.key)]
        assert related == [(globe.name, id_) for id_ in sorted(relation(part.id))]


@pytest.mark.tables
def test_relationships_filter_and_join(globe, session):
    beside_pentagons = select(Cell).where(Cell.map == globe.name, Cell.neighbors.any(sides=5))
    assert len(session.scalars(beside_pentagons).all()) == 12 * 5
    sides = select(Edge.id).join(Cell.edges).where(Cell.map == globe.name, Cell.sides == 5)
    assert len(session.scalars(sides).all()) == 12 * 5


@pytest.mark.tables
def test_a_border_cell_has_only_stored_neighbors(load, session):
    board = load(hexdb.Grid(shape="plane", side=1), region=hexdb.hexagon(1))
    cells = session.scalars(select(Cell).where(Cell.map == board.name)).all()
    assert sorted(len(cell.neighbors) for cell in cells) == [3] * 6 + [6]
    assert {len(cell.edges) for cell in cells} == {6}


@pytest.mark.tables
def test_geometry_comes_with_its_srid(globe, session):
    cell = session.get(Cell, (globe.name, GRID.cell_at(8.54, 47.37)))
    assert cell.geom.srid == 4326
    assert to_shape(cell.geom).contains(to_shape(cell.center))
    assert repr(cell) == f"<Cell {globe.name} {cell.id}>"


@pytest.mark.tables
def test_queries_see_a_sessions_pending_marks(globe, session):
    edge = session.get(Edge, (globe.name, GRID.edge_at(8.54, 47.37)))
    in_session = hexdb.connect(session).map(globe.name)
    session.add(wall := Mark(map=globe.name, part=edge.id, kind="wall"))
    assert len(in_session.shortest_path(edge.cell_a, edge.cell_b)) == 3
    assert len(globe.shortest_path(edge.cell_a, edge.cell_b)) == 2
    assert edge.marks == session.get(Map, globe.name).marks == [wall]


@pytest.mark.tables
def test_timeless_layer_values_load(globe, session):
    cell = GRID.cell_at(0, 0)
    session.execute(select(hexdb.func.create_layer(globe.name, "gold")))
    session.add(LayerValue(map=globe.name, layer="gold", part=cell, value=2.5))
    session.flush()
    session.expunge_all()
    (found,) = session.scalars(select(LayerValue).filter_by(map=globe.name, layer="gold"))
    assert (found.part, found.time, found.value) == (cell, None, 2.5)


@pytest.mark.parametrize("include_schemas", [False, True])
def test_a_users_autogenerate_proposes_nothing_about_hexdb(globe, tx, include_schemas):
    metadata = MetaData()
    Table(
        "cities",
        metadata,
        Column("map", Text),
        Column("cell", BigInteger),
        ForeignKeyConstraint(["map", "cell"], [Cell.map, Cell.id]),
    ).create(tx)
    Table("new", metadata, Column("name", Text))
    options = {"include_name": orm.include_name, "include_object": orm.include_object}
    tx.dialect.default_schema_name = "public"
    context = MigrationContext.configure(tx, opts=options | {"include_schemas": include_schemas})
    proposals = compare_metadata(context, metadata)
    assert [(action, table.name) for action, table in proposals] == [("add_table", "new")]
