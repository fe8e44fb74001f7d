"""The one place that knows how parts, layers and the graph are stored.

It works on the connections that it is given, and opens none.

columns, copy, session      the parts' columns, binary COPY, and running SQL
staging, graph, publish     a load's tables and packed graph, and the transaction that shows them
layers                      the values of layers
cleanup                     removing what dropped maps and killed loads leave
check, check_parts          verifying a map
"""
