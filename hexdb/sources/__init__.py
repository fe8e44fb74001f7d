"""Users' files and objects in; rasters, features and tables out. Knows no grid.

files, notices          the files that a user names, and warnings about them
rasters/                pixels, read a window at a time
tables/                 rows from files and frames, with their places and values
features                geometry held whole, for regions, water and marks
coordinates, shapes     points and geometry carried between coordinate systems
"""
