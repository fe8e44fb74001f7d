"""Rasters as one field of values, and that field's value in each cell.

aligned, fields            tiles that line up; any rasters, or a function, as one
statistics, border_fill    a value for each cell, down to those that barely touch a raster
layer                      one statistic of rasters as a layer
"""
