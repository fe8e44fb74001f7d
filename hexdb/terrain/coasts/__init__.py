"""The coast inside cells, for searches over the ground. sql/40_graph/coasts.sql explains it.

runs        a scan's runs of land and water, and which of them touch
frames      where a cell's samples lie in space
masks       each cell's patches, and their hubs
sight       whether a straight line keeps to land, or to water
ways        straight ways within a patch
links       the portals between patches, and the tables that are stored
"""
