"""The Python face of the SQL functions. `Map` inherits one class from each topic.

base, batches                how Python calls an SQL function on a map: once, or for arrays
arguments, shapes            the forms that arguments may take, files and frames among them
selection                    listing and deleting rows of marks or roads
lookup, parts, relations     the topics: the map's own grid,
areas                        what a geometry covers of it,
layers, profiles             its values and its ways of traveling,
routing, travel              searches on the lattice and over the ground,
marks, roads                 and what users lay over it
"""
