"""Which pixels lie in which cells.

blocks      the cells at hand, and the pixels that they may cover
scan        those pixels a chunk at a time, each with its cell
patches     the largest patch of land and of water in each cell, and which touch
"""
