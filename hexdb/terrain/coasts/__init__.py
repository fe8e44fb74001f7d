"""The coast inside cells, for searches over the ground. sql/40_graph/coasts.sql explains it.

`runs` gathers a scan's runs of land and water, `frames` places them in space, `masks` finds each
cell's patches, and `links` the straight ways through those, which `sight` tests.
"""
