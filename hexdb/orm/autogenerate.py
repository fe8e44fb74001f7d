"""Filters for the Alembic of an application that shares its database with hexdb."""

from typing import Any

from hexdb.orm.base import Base

SCHEMAS = "hexdb", "hexdb_maps"


def include_name(name: str | None, type_: str, parent_names: object) -> bool:
    """For Alembic's `context.configure`: look at neither hexdb's schemas nor PostGIS's table."""
    if type_ == "schema":
        return name not in SCHEMAS
    return (type_, name) != ("table", "spatial_ref_sys")


def include_object(item: Any, name: object, type_: str, reflected: bool, compare_to: Any) -> bool:
    """For Alembic's `context.configure`: propose nothing about hexdb's tables.

    That includes the copies of a user's foreign key that PostgreSQL makes for each partition.
    """
    if type_ == "table":
        return item.schema not in SCHEMAS
    if type_ == "foreign_key_constraint" and reflected:
        target = item.referred_table
        return target.schema != "hexdb" or target.key in Base.metadata.tables
    return True
