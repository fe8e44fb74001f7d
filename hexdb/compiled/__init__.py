"""The loader's hot loops in C. Each has a twin in NumPy, which serves where there is no compiler.

library     building the C once for each machine, and calling it
sets        sorting and finding IDs
scanning    the cells of a raster's samples, their runs, and the patches of those
rows        byte strings joined into rows
"""

from hexdb.compiled.library import build, is_ready
from hexdb.compiled.rows import join_rows
from hexdb.compiled.scanning import cut_rows, define_grid, join_runs, split_runs, summarize_runs

__all__ = [
    "build",
    "cut_rows",
    "define_grid",
    "is_ready",
    "join_rows",
    "join_runs",
    "split_runs",
    "summarize_runs",
]
