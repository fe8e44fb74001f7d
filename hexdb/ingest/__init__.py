"""A layer into a map: from sources, through terrain, into storage.

job         an ingest from end to end
opening     rasters and rows, opened alike
"""
