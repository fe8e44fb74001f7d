"""The arrays that coasts.c takes and fills. terrain/coasts says what they mean."""

import numpy as np
from numpy.typing import NDArray

from hexdb.compiled.library import Floats, Ints, call


def stack_runs(starts: Floats, ends: Floats, kinds: Ints, width: float, hair: float) -> Ints:
    """Two rows: runs, and runs of their kinds that they touch in the row below."""
    pairs = np.empty((4 * len(kinds), 2), np.int64)
    return pairs[: call("stack_runs", starts, ends, kinds, len(kinds), width, hair, pairs)].T


def clear_lines(
    starts: Floats, ends_before: Floats, lines: Floats, span: float
) -> NDArray[np.bool_]:
    """Whether each line misses every obstacle."""
    is_clear = np.empty(lines.shape[1], np.uint8)
    call("clear_lines", starts, ends_before, len(starts), lines, len(is_clear), span, is_clear)
    return is_clear.view(bool)
