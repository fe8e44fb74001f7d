"""Blocks of a grid, with their terrain, into the database: here, or on Dask."""

from hexdb.load.drop import drop_map
from hexdb.load.job import LoadReport, load_map

__all__ = ["LoadReport", "drop_map", "load_map"]
