"""The Python face of the SQL functions. `Map` inherits one class from each topic.

base, arguments                          how Python calls an SQL function on a map
grid, layers, routing, marks, profiles   the topics
"""
