"""The one place that knows how parts, layers and the graph are stored.

It works on the connections that it is given, and opens none.

columns, copy, session             the parts' columns, binary COPY, and running SQL
locks                              how loads and drops wait for others
staging, blocks, publish           a load's tables, their rows, and the transaction that shows them
graph, built_in_profiles           the packed graph, and the costs that a load writes
cleanup                            removing what dropped maps and killed loads leave
layers                             writing and reading the values of layers
reading, scan                      parts with their values: by ID, or all in order
summary, check, check_parts        describing and verifying a map
"""
