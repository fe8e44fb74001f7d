"""Write the solids' tables as SQL and as C, so that all three languages share one source."""

import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from hexdb.grid.ids import SLOT_AT, SLOT_OFFSETS, deinterleave, interleave
from hexdb.grid.lattice import BETWEEN
from hexdb.grid.projections import EqualArea
from hexdb.grid.solids import DIRECTIONS, SOLIDS, TURNS, Solid

SQL_FOLDER = Path(__file__).parents[1] / "sql"
NOTICE = "Generated from hexdb/grid/solids.py by `make reference`. Do not edit."


@dataclass(frozen=True)
class Table:
    name: str
    meaning: str
    of: Callable[[Solid], ArrayLike]


def to_weights(solid: Solid) -> ArrayLike:
    return np.linalg.inv(solid.vertices[solid.faces]).transpose(0, 2, 1)


def faces_opposite(solid: Solid) -> ArrayLike:
    return [
        [solid.face_left_of(face[(k + 2) % 3], face[(k + 1) % 3])[0] for k in range(3)]
        for face in solid.faces
    ]


def face_guesses(solid: Solid) -> ArrayLike:
    # Off center by a little, so that no rounding error decides between two faces.
    boxes = np.moveaxis(np.indices((4, 4, 4)), 0, -1) - np.array([1.51, 1.52, 1.53])
    return np.argmax(boxes @ solid.vertices[solid.faces].sum(axis=1).T, axis=-1)


def equal_area(name: str) -> Table:
    return Table(
        name,
        "See EqualArea in hexdb/grid/projections.py.",
        lambda solid: getattr(EqualArea(solid), name),
    )


SOLID_TABLES = (
    Table("diamond_count", "How many pairs of faces there are.", lambda s: len(s.diamonds)),
    Table("odd_sides", "How many faces meet at a vertex.", lambda s: s.odd_sides),
    Table("max_stretch", "No projection lengthens a line by more.", lambda s: s.max_stretch),
    Table("max_kinked_frequency", "Beyond it, cells may fold.", lambda s: s.max_kinked_frequency),
    Table("diamonds", "[diamond][corner]: a vertex.", lambda s: s.diamonds),
    Table("acute", "[diamond]: 1 if it owns its corner (1, 0), not (0, 0).", lambda s: s.acute),
    Table("vertex_ranks", "[vertex]: the diamond in its ID.", lambda s: s.vertex_rank),
    Table("ranked_vertices", "[diamond in an ID]: a vertex.", lambda s: np.argsort(s.vertex_rank)),
    Table("seams", "[diamond][side]: the next diamond, a turn, then a shift.", lambda s: s.seams),
    Table("fans", "[vertex][wedge]: diamond, x, y and first direction.", lambda s: s.fans),
    Table("face_vertices", "[face][vertex]: x, y and z.", lambda s: s.vertices[s.faces]),
    Table("face_weights", "[face][vertex]: the dot product that gives its weight.", to_weights),
    Table("faces_opposite", "[face][vertex]: the face beyond the far side.", faces_opposite),
    Table("face_guesses", "[x][y][z], in quarters of -1 to 1: a face near there.", face_guesses),
    *map(equal_area, ["cos_edge", "sin_edge", "cos_half_edge", "cos_angle", "sin_angle"]),
    equal_area("triangle_area"),
)

STEPS = np.stack([DIRECTIONS, BETWEEN], axis=1).reshape(12, 2)
LATTICE_TABLES = (
    ("shortest_steps", "[twelfth of a turn]: the shortest whole step that way.", STEPS),
    ("turns", "[sixth of a turn]: its matrix.", TURNS),
    ("slot_offsets", "[slot]: where it lies in its rhombus.", SLOT_OFFSETS),
    ("slots", "[x][y] in a rhombus: the slot there, or -1.", SLOT_AT),
)

BYTES = np.arange(256)
BIT_TABLES = (
    ("spread_bytes", "[byte]: its bits, moved to the even places.", interleave(BYTES, 0 * BYTES)),
    ("squeezed_bytes", "[byte]: its even bits, moved together.", deinterleave(BYTES)[0]),
)


def braces(values: ArrayLike) -> str:
    """Nested braces, which SQL and C read alike."""
    array = np.asarray(values)
    if array.dtype.kind == "f":
        # Fifteen places hide the last bit, in which platforms' libraries differ.
        array = array.round(15) + 0.0
    return repr(array.tolist()).replace("[", "{").replace("]", "}")


def wrapped(text: str, indent: int) -> str:
    return textwrap.fill(text, 96, subsequent_indent=" " * indent, break_on_hyphens=False)


def sql_literal(values: ArrayLike, indent: int) -> str:
    bounds = "".join(f"[0:{size - 1}]" for size in np.shape(values))
    if not bounds:
        return braces(values)
    return f"'{bounds}=\n" + wrapped(f"{' ' * indent}{braces(values)}'", indent)


def sql_type(values: ArrayLike) -> str:
    element = "float8" if np.asarray(values).dtype.kind == "f" else "integer"
    return element + "[]" * bool(np.ndim(values))


def sql_function(signature: str, meaning: str, result: str, body: str) -> str:
    return (
        f"-- {meaning}\n"
        f"CREATE OR REPLACE FUNCTION hexdb._{signature} RETURNS {result}\n"
        f"LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$\n    SELECT {body}\n$$;\n"
    )


def sql_text() -> str:
    functions = [f"-- {NOTICE}\n-- Arrays start at 0, as in Python and C.\n"]
    for name, meaning, values in LATTICE_TABLES + BIT_TABLES:
        body = f"{sql_literal(values, 8)}::integer[]"
        functions.append(sql_function(f"{name}()", meaning, "integer[]", body))
    for table in SOLID_TABLES:
        result = sql_type(table.of(SOLIDS["icosahedron"]))
        cases = "".join(
            f"        WHEN '{name}' THEN {sql_literal(table.of(solid), 12)}::{result}\n"
            for name, solid in SOLIDS.items()
        )
        body = f"CASE shape\n{cases}    END"
        functions.append(sql_function(f"{table.name}(shape text)", table.meaning, result, body))
    return "\n".join(functions)


def c_declaration(name: str, values: ArrayLike) -> str:
    element = "double" if np.asarray(values).dtype.kind == "f" else "int"
    return f"{element} {name}" + "".join(f"[{size}]" for size in np.shape(values))


def c_text() -> str:
    lines = [f"/* {NOTICE} */", "#ifndef HEXDB_TABLES_H", "#define HEXDB_TABLES_H", ""]
    for name, meaning, values in LATTICE_TABLES:
        table_text = f"static const {c_declaration(name.upper(), values)} = {braces(values)};"
        lines += [f"/* {meaning} */", wrapped(table_text, 4), ""]
    lines += ["/* Arrays have room for the icosahedron. */", "typedef struct Solid", "{"]
    lines.append("    const char *name;")
    for table in SOLID_TABLES:
        member = c_declaration(table.name, table.of(SOLIDS["icosahedron"]))
        lines.append(f"    {member}; /* {table.meaning} */")
    lines += ["} Solid;", "", f"#define SOLID_COUNT {len(SOLIDS)}", ""]
    lines.append("static const Solid SOLIDS[SOLID_COUNT] = {")
    for name, solid in SOLIDS.items():
        members = [wrapped(f"        .{t.name} = {braces(t.of(solid))},", 12) for t in SOLID_TABLES]
        lines += ["    {", f'        .name = "{name}",', *members, "    },"]
    return "\n".join([*lines, "};", "", "#endif", ""])


def files() -> dict[Path, str]:
    return {
        SQL_FOLDER / "00_generated/solids.sql": sql_text(),
        SQL_FOLDER / "native/core/tables.h": c_text(),
    }
