"""Which pixels lie in which cells.

blocks      the cells at hand, and the pixels that they may cover
scan        those pixels a chunk at a time, in runs of one cell
locating    where one cell ends and the next begins, along a row of them
uniform     the cells that are all land or all water, and need no scan
patches     the largest patch of land and of water in each cell, and which touch
"""
