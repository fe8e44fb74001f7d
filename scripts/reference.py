"""Write docs/reference.md from the SQL comments, and the list of public signatures."""

import inspect
import re
from collections.abc import Iterator
from functools import cached_property
from itertools import groupby
from pathlib import Path

from typer.main import get_command

import hexdb
from hexdb.cli import app
from hexdb.load import load_map
from hexdb.load.layers import ingest
from hexdb.view.export import export, export_route, to_geodataframe
from hexdb.view.plot import plot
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
    signatures = [*sql_signatures(functions, relations), *python_signatures(), *commands()]
    return {
        ROOT / "docs/reference.md": "\n".join(reference(functions, relations)),
        ROOT / "tests/signatures.txt": "\n".join(sorted(signatures)) + "\n",
    }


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
    for column in _public_columns(relation):
        yield f"| `{column.name}` | {column.type} | {_prose(column.comment)} |"
    yield ""


def _public_columns(relation: catalog.Relation) -> list[catalog.Column]:
    return [column for column in relation.columns if not catalog.is_internal(column.comment)]


def _prose(comment: str | None) -> str:
    return re.sub(r"([*|<])", r"\\\1", comment or "")


def sql_signatures(
    functions: list[catalog.Function], relations: list[catalog.Relation]
) -> Iterator[str]:
    for function in functions:
        yield f"sql {function.signature}, {function.volatility}"
    for relation in relations:
        for column in _public_columns(relation):
            yield f"sql {relation.name}.{column.name} {column.type}"


def python_signatures() -> Iterator[str]:
    for name in hexdb.__all__:
        yield from _signatures(f"hexdb.{name}", getattr(hexdb, name))
    for taker in load_map, ingest, export, export_route, to_geodataframe, plot:
        yield f"python **options of {taker.__name__}{_parameters(taker)}"


def _signatures(path: str, thing: object) -> Iterator[str]:
    if inspect.isfunction(thing):
        yield f"python {path}{_parameters(thing)}"
        return
    yield f"python {path}"
    if inspect.ismodule(thing):
        for name, member in vars(thing).items():
            if name[0] != "_" and getattr(member, "__module__", None) == thing.__name__:
                yield from _signatures(f"{path}.{name}", member)
    elif inspect.isclass(thing) and not issubclass(thing, hexdb.orm.Base):
        for owner in (base for base in thing.__mro__ if base.__module__.startswith("hexdb")):
            for name, member in vars(owner).items():
                is_public = name[0] != "_" or (name == "__init__" and owner is thing)
                if is_public and isinstance(member, property | cached_property):
                    yield f"python {path}.{name}"
                elif is_public and inspect.isfunction(member):
                    yield f"python {path}.{name}{_parameters(member)}"


def _parameters(function: object) -> str:
    """Without annotations, which each version of Python and NumPy prints in its own way."""
    parameters = inspect.signature(function).parameters.values()
    return str(inspect.Signature([each.replace(annotation=each.empty) for each in parameters]))


def commands(path: str = "hexdb", command: object = None) -> Iterator[str]:
    command = command or get_command(app)
    for parameter in command.params:
        yield f"command {path} {'/'.join(parameter.opts)}"
    for name, subcommand in getattr(command, "commands", {}).items():
        yield f"command {path} {name}"
        yield from commands(f"{path} {name}", subcommand)


if __name__ == "__main__":
    with scratch_database() as url, hexdb.connect(url) as db:
        db.init()
        for path, text in generate(url).items():
            path.write_text(text, encoding="utf-8")
