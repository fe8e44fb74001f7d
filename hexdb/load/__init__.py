"""Blocks of a grid, with their terrain, into the database: here, or on Dask.

job, plan                            a load from end to end, and what it is to store
workers, blocks, graph, copy         where blocks are written, and what each writes
staging, publish, srids              tables out of sight, and the transaction that shows them
session, litter, drop, progress      locks, cleaning up, and telling the user
layers, layer_sources, layer_store   an ingest
"""

from hexdb.load.drop import drop_map
from hexdb.load.job import LoadReport, load_map

__all__ = ["LoadReport", "drop_map", "load_map"]
