"""Blocks of a grid, with their terrain, into the database: here, or on Dask."""
