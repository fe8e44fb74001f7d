"""Rasters and cubes, read a window at a time.

opening, bands       the reader for each, and which of its bands are meant
gdal, gdal_axes      what GDAL reads
cubes                what xarray reads: netCDF, Zarr and its own objects, by these three
cube_files, cube_axes, cube_pixels
chunks               what was decoded, kept for the next window
resampling           curvilinear and uneven grids as even ones
attributes, damage   flags that are no data, and missing pixels that libraries pass over
tiles                one band of one raster
placing, pixel_grid  its coordinate system, and where its pixels lie
heights, units       its values in meters, or in a layer's unit
"""
