"""A layer into a map: from sources, through terrain, into storage.

job               an ingest from end to end
options           what the user asked for, checked
rasters, rows     the two kinds of source, opened so that the job treats them alike
derived           the map's own heights as a third
maps              another map as a source of rows
target            one layer: its slices old and new
report            what was read and stored
"""
