"""Which pixels lie in which cells. Reads no file.

canvas      a lattice of pixels laid on the world
blocks      the cells at hand, and the pixels that they may cover
scan        those pixels a chunk at a time, each with its cell
patches     the largest patch of land and of water in each cell, and which touch
"""
