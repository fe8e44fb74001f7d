"""Write docs/reference.md from the SQL comments."""

import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import hexdb
from scripts import catalog
from tests.databases import scratch_database

ROOT = Path(__file__).parent.parent

INTRODUCTION = """\
# SQL reference

<!-- Generated from COMMENT ON by `make reference`. -->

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


def generate(url: str) -> dict[Path, str]:
    functions, relations = catalog.functions(url), catalog.relations(url)
    return {ROOT / "docs/reference.md": "\n".join(reference(functions, relations))}


def reference(
    functions: list[catalog.Function], relations: list[catalog.Relation]
) -> Iterator[str]:
    yield INTRODUCTION
    by_name = sorted(functions, key=lambda function: function.name)
    yield "## Functions\n"
    names = dict.fromkeys(function.name for function in by_name)
    yield " · ".join(f"[{name}](#{name})" for name in names) + "\n"
    for name, overloads in groupby(by_name, key=lambda function: function.name):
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


if __name__ == "__main__":
    with scratch_database() as url, hexdb.connect(url) as db:
        db.init()
        for path, text in generate(url).items():
            path.write_text(text, encoding="utf-8")
