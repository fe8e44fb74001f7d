"""Files that GDAL opens, read a window at a time.

opening              which band is meant, and where it lies
axes, damage         what GDAL passes over: netCDF's own axes, and missing pixels
tiles, heights       one band of one file, and its values in meters
pixel_grid           where pixels lie
"""
