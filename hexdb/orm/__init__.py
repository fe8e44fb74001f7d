"""SQLAlchemy models of hexdb's tables. `hexdb init` makes the tables: never `create_all` these.

base           what all models share
maps           a map, and its layers, profiles, marks and roads
parts          cells, edges and corners
autogenerate   keeping hexdb's tables out of a user's own Alembic revisions
"""

from hexdb.orm.autogenerate import include_name, include_object
from hexdb.orm.base import Base
from hexdb.orm.maps import Layer, LayerValue, Map, Mark, Profile, ProfileIndex, Road
from hexdb.orm.parts import Cell, Corner, Edge

__all__ = [
    "Base",
    "Cell",
    "Corner",
    "Edge",
    "Layer",
    "LayerValue",
    "Map",
    "Mark",
    "Profile",
    "ProfileIndex",
    "Road",
    "include_name",
    "include_object",
]
