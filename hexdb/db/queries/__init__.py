"""The Python face of the SQL functions. `Map` inherits one class from each topic.

base                         how Python calls an SQL function on a map
arguments, shapes            the forms that arguments may take, files and frames among them
selection                    listing and deleting rows of marks or roads
grid, layers, profiles       the topics: the map itself,
areas                        what a geometry covers of it,
routing, travel              searches on the lattice and over the ground,
marks, roads                 and what users lay over it
"""
