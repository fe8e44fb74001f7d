"""Sixfold coordinates on the plane: see docs/plane.md."""

from hexdb.grid.sixfold import (
    anchor,
    from_part,
    hexant,
    kind,
    orient,
    orientation,
    rotate,
    rotate_part,
    to_part,
)

__all__ = [
    "anchor",
    "from_part",
    "hexant",
    "kind",
    "orient",
    "orientation",
    "rotate",
    "rotate_part",
    "to_part",
]
