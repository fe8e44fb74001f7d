"""Files that GDAL opens, read a window at a time as one field of values.

opening, damage      which band is meant, where it lies, and whether the file is whole
tiles, heights       one band of one file, and its values in meters
sheets, fields       tiles that line up; any rasters, or a function, as one
statistics, rims     a value for each cell, down to those that barely touch a raster
layer                one statistic of rasters as a layer
"""
