"""Rows from files, frames and queries, as people save them, a batch at a time.

reading                           the choice of a reader
delimited, workbooks, header      CSV and spreadsheets, and finding their header
geojson, parquet, vector_files    the other formats
frames, queries                   rows in memory, and in the database
headings                          what a user asked for, and which columns that means
table, columns                    what every reader gives
rows                              those tables read and checked, by the three below
places, slicing, values           where each row lies, when, and what it says
text, numerals, dates             encodings, and the ways of writing a number or a time
"""
