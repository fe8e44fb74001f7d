"""The loader's hot loops in C. Each has a twin in NumPy, which serves where there is no compiler.

library     building the C once for each machine, and calling it
parts       the relations and places of parts, by the core of the server's kernels
sets        sorting and finding IDs
scanning    the cells of a raster's samples, their runs, and the patches of those
coasts      the runs of a coast that touch, and the lines that pass between them
rows        byte strings joined into rows
"""

from hexdb.compiled.coasts import clear_lines, stack_runs
from hexdb.compiled.library import build, is_ready
from hexdb.compiled.parts import GridSpec, grid_of, places, related
from hexdb.compiled.rows import join_rows
from hexdb.compiled.scanning import cut_rows, join_runs, split_runs, summarize_runs

__all__ = [
    "GridSpec",
    "build",
    "clear_lines",
    "cut_rows",
    "grid_of",
    "is_ready",
    "join_rows",
    "join_runs",
    "places",
    "related",
    "split_runs",
    "stack_runs",
    "summarize_runs",
]
