"""The one place that knows how parts, layers and the graph are stored.

It works on the connections that it is given, and opens none.

maps, session, locks               a map's row, running SQL, and how loads and drops wait for others
columns, copy, arrays              the parts' columns, binary COPY, and binary arrays
staging, blocks, publish           a load's tables, their rows, and the transaction that shows them
graph, built_in_profiles           the graph's blocks, and the costs that a load writes
packed_tile, packed_parts          writing and reading the terrain of a packed map
growth                             what a larger region keeps, and what it leaves to the user
stored_terrain, stored_coasts      a stored map as the source of a copy
cleanup                            removing what dropped maps and killed loads leave
layers, layer_values, layer_blocks a layer's catalog, and its values as rows or as arrays
parts, reading, scan               which parts a map has; their values, by ID or all in order
summary, check, check_*            describing and verifying a map
"""
