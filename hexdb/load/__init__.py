"""Blocks of a grid, with their terrain, into the database: here, or on Dask.

job, plan, drop                      a load from end to end, what it is to store, and its undoing
copy                                 a load whose source is another map
workers, cluster, tasks              who does the work: processes here, or Dask
blocks                               the task of a load
session, srids                       the loader's connections, and the map's coordinate system
"""

from hexdb.load.drop import drop_map
from hexdb.load.job import LoadReport, load_map

__all__ = ["LoadReport", "drop_map", "load_map"]
