"""Write hexdb/func.py: each public SQL function, with the type of its result."""

import subprocess
import sys
from itertools import groupby

from scripts import catalog

HEAD = '''\
# Generated from sql/ by `make reference`. Do not edit.
"""Every SQL function, for SQLAlchemy's `select()`. docs/reference.md gives their arguments.

    select(func.cell_at("earth", 8.54, 47.37))
    select(func.route("earth", Point(3.9, 52.05), Point(103.9, 1.2), profile="ship").c.length_m)

Arguments may be columns, numbers, text, lists, NumPy values, Shapely geometry or a `Grid`.
"""

from datetime import datetime
from typing import Any

from geoalchemy2 import Geometry, WKBElement
from sqlalchemy import REAL, BigInteger, Boolean, DateTime, Double, Integer, LargeBinary
from sqlalchemy import SmallInteger, Text
from sqlalchemy.dialects.postgresql import ARRAY, INT8MULTIRANGE, JSONB
from sqlalchemy.types import NullType

from hexdb.sql_calls import Rows, Scalar

_GEOMETRY = Geometry(spatial_index=False)
'''

# For each SQL type, the Python type of its values and its SQLAlchemy type.
TYPES = {
    "bigint": ("int", "BigInteger"),
    "boolean": ("bool", "Boolean"),
    "bytea": ("bytes", "LargeBinary"),
    "float8": ("float", "Double"),
    "geometry": ("WKBElement", "_GEOMETRY"),
    "geometry(Point)": ("WKBElement", "_GEOMETRY"),
    "grid": ("Any", "NullType"),  # only passed on to other functions
    "int8multirange": ("Any", "INT8MULTIRANGE"),
    "integer": ("int", "Integer"),
    "jsonb": ("Any", "JSONB"),
    "real": ("float", "REAL"),
    "smallint": ("int", "SmallInteger"),
    "text": ("str", "Text"),
    "timestamptz": ("datetime", "DateTime(timezone=True)"),
    "void": ("None", "NullType"),
}


def render(functions: list[catalog.Function], relations: list[catalog.Relation]) -> str:
    row_types = {each.name: each.columns for each in relations if each.name not in TYPES}
    lines = [HEAD]
    for name, overloads in groupby(functions, key=lambda function: function.name):
        results = {function.result.removeprefix("SETOF ") for function in overloads}
        assert len(results) == 1, f"The overloads of {name} must give the same result."
        result = results.pop()
        if result in row_types:
            columns = (f"{each.name}={_types(each.type)[1]}" for each in row_types[result])
            lines.append(f'{name} = Rows("{name}", {", ".join(columns)})')
        else:
            python_type, sql_type = _types(result)
            lines.append(f'{name} = Scalar[{python_type}]("{name}", {sql_type})')
    return _ruff("format", text=_ruff("check", "--fix-only", text="\n".join(lines)))


def _types(name: str) -> tuple[str, str]:
    if name.endswith("[]"):
        python_type, sql_type = _types(name.removesuffix("[]"))
        return f"list[{python_type}]", f"ARRAY({sql_type})"
    assert name in TYPES, f"Return a row type with comments on its columns, or add {name} here."
    return TYPES[name]


def _ruff(*arguments: str, text: str) -> str:
    command = [sys.executable, "-m", "ruff", *arguments, "--quiet", "--stdin-filename=func.py"]
    return subprocess.check_output(command, input=text, encoding="utf-8")
