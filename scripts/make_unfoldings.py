"""Write the table of unfoldings that sql/10_grid/ranges.sql reads."""

from textwrap import fill

from hexdb.grid.solids import SOLIDS, Solid
from hexdb.grid.unfolding import images_from

TEMPLATE = """\
-- Generated from hexdb/grid/unfolding.py by `make reference`. Do not edit.

-- [first face][image]: its face, its parent, and the turn and shift (x, y) into its frame.
CREATE OR REPLACE FUNCTION hexdb._unfoldings(shape text) RETURNS integer[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT CASE shape
{cases}
    END
$$;
"""


def case_for(solid: Solid) -> str:
    trees = [images_from(solid, face) for face in range(len(solid.faces))]
    bounds = f"[0:{len(trees) - 1}][0:{len(trees[0]) - 1}][0:4]"
    rows = (", ".join("{" + ",".join(map(str, image)) + "}" for image in tree) for tree in trees)
    body = ",\n".join(
        fill("{" + row + "}", 99, initial_indent=" " * 8, subsequent_indent=" " * 9) for row in rows
    )
    return f"    WHEN '{solid.name}' THEN '{bounds}={{\n{body}\n    }}'::integer[]"


def render() -> str:
    return TEMPLATE.format(cases="\n".join(map(case_for, SOLIDS.values())))
