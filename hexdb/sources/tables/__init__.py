"""Rows from files and data frames, as people save them. Knows no grid.

table                           what every reader gives back, and which columns it keeps
reading                         the choice of a reader
delimited, geojson, frames      the readers: CSV, GeoJSON, and what other libraries hold
text, numerals                  encodings, and the ways of writing a number
places, values                  where each row lies and what it says, checked
"""
