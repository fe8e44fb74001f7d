"""Files that GDAL opens, read a window at a time as one field of values.

opening              which band is meant, and where it lies
axes, damage         what GDAL passes over: netCDF's own axes, and missing pixels
tiles, heights       one band of one file, and its values in meters
sheets, fields       tiles that line up; any rasters, or a function, as one
statistics, rims     a value for each cell, down to those that barely touch a raster
layer                one statistic of rasters as a layer
"""
