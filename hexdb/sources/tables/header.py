"""Finding the header of a CSV file or a worksheet, below whatever titles stand above it."""

import re
from collections.abc import Iterable

from hexdb.errors import InputError
from hexdb.sources.tables.headings import Request

HEAD_ROWS = 300
"""How far down the header may stand."""
REMARK = re.compile(r"\s*(#|//|```|\x1a|$)")


def find_header(rows: Iterable[list[str]], request: Request) -> int | None:
    """The widest row that names the coordinates; of equals, the last one above the data."""
    found, width, has_data = None, 2, False
    for index, row in enumerate(rows):
        filled = sum(bool(text.strip()) for text in row)
        located = request.locate(row) if filled >= width + has_data else {}
        if located and (found is None or filled > width or "x" in located):
            found, width, has_data = index, filled, False
        elif found is not None and filled > 1 and any(map(str.isdigit, "".join(row))):
            has_data = True
    return found


def find_lone_header(rows: Iterable[list[str]], request: Request) -> int | None:
    """The heading of a table that is one column of shapes or IDs."""
    lone = (index for index, row in enumerate(rows) if len(row) == 1 and request.locate(row))
    return next(lone, None)


def trimmed(row: list[str]) -> list[str]:
    """Without the blanks around its texts, and the empty ones at its end."""
    texts = [text.strip() for text in row]
    while texts and not texts[-1]:
        texts.pop()
    return texts


def no_header(source: str, rows: Iterable[list[str]], request: Request) -> InputError:
    widest = max(map(trimmed, rows), key=len, default=[])
    if not widest:
        return InputError(f"{source} is empty.", "Export or download it again.")
    return request.no_location(source, widest)
