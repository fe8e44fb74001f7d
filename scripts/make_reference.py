"""Write docs/reference.md from the SQL comments."""

import re
from collections.abc import Iterator
from itertools import groupby

from scripts import catalog

INTRODUCTION = """\
# SQL reference

<!-- Generated from COMMENT ON by `make reference`. Do not edit. -->

Everything is in the schema `hexdb`; `\\df+ hexdb.*` in psql shows the same text. An argument with
`=` is optional, and is best given by name: `profile => 'ship'`. Functions only read, unless marked.
Names that begin with `_`, and tables not listed here, are internal and may change.

| Error code | Meaning | In Python |
| --- | --- | --- |
| `22023` `invalid_parameter_value` | An argument cannot be used. | `InputError` |
| `42704` `undefined_object` | There is no such map, layer or profile. | `NotFoundError` |
| `55000`, `42710`, `2BP01` | Costs are stale, a name is taken, or a view depends on it. \
| `ConflictError` |
"""
MARKS = {"immutable": "Immutable.", "stable": "", "volatile": "Writes."}


def render(functions: list[catalog.Function], relations: list[catalog.Relation]) -> str:
    return "\n".join(_paragraphs(functions, relations))


def _paragraphs(
    functions: list[catalog.Function], relations: list[catalog.Relation]
) -> Iterator[str]:
    yield INTRODUCTION
    yield "## Functions\n"
    names = dict.fromkeys(function.name for function in functions)
    yield " · ".join(f"[{name}](#{name})" for name in names) + "\n"
    for name, overloads in groupby(functions, key=lambda function: function.name):
        yield f"### {name}\n"
        for function in overloads:
            yield f"`{function.signature}`\n"
            yield f"{_prose(function.comment)} {MARKS[function.volatility]}".strip() + "\n"
    for title, is_table in ("Tables", True), ("Row types", False):
        yield f"## {title}\n"
        for relation in relations:
            if relation.is_table == is_table:
                yield from _relation(relation)


def _relation(relation: catalog.Relation) -> Iterator[str]:
    yield f"### {relation.name}\n\n{_prose(relation.comment)}\n"
    yield "| Column | Type | |\n| --- | --- | --- |"
    for column in relation.public_columns:
        yield f"| `{column.name}` | {column.type} | {_prose(column.comment)} |"
    yield ""


def _prose(comment: str | None) -> str:
    return re.sub(r"([*|<])", r"\\\1", comment or "")
