"""Describe all that is public, a line for each thing, and record it when a version is released.

    python -m scripts.signatures

That appends the new lines to tests/signatures.txt, and removes none. Until then, a new name may
still change. tests/test_signatures.py checks that every recorded line still holds.
"""

import asyncio
import hashlib
import inspect
import json
import os
import pkgutil
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import chdir
from dataclasses import fields, is_dataclass
from functools import cache, cached_property
from importlib import import_module
from inspect import Parameter
from pathlib import Path
from types import ModuleType
from typing import Any

import httpx
import sqlalchemy
from typer.main import get_command
from typer.testing import CliRunner

import hexdb
from hexdb.cli import app
from hexdb.view.web import create_app
from scripts import catalog
from tests.databases import scratch_database

RECORD = Path(__file__).parent.parent / "tests/signatures.txt"

# Run in this order, in a folder that holds points.csv. Their exit codes and keys are public.
COMMANDS = """
load world --frequency 2 --elevation etopo5 --json
ingest world toll points.csv --json
layers list world --json
marks wall world 0,-50 0,50
marks list world --json
profiles list world --json
info --json
info world --json
info --frequency 4 --json
check world --json
route world 8,47 100,40 --json
route world 90,45 -30,0 --profile ship --max-snap-m 1 --json
reach world 8,47 --limit 5000000 --json
export world world.csv --json
layers drop world toll --json
route world
"""
FAILING_COMMANDS = "info nowhere", "server status"
REQUESTS = (
    "/api/maps",
    "/api/maps/world",
    "/api/maps/world/legend",
    "/api/maps/world/tiles/0/1/0/0",
    "/api/maps/world/part?at=8,47",
    "/api/maps/world/marks?at=0,0&radius_m=5000000",
    "/api/maps/world/route?start=8,47&end=100,40",
    "/api/maps/world/reach?start=8,47",
    "/api/maps/nowhere",
)
# Users' layers become columns beside these tables' own, so a new column could take a used name.
CLOSED_TABLES = "cells", "edges", "corners"


def describe(url: str) -> set[str]:
    """Today's lines. The database must be empty, and gets a map."""
    return {*_runs(url), *_routes(url), *_sql(url), *_python(), *_commands()}


def seal(text: str) -> str:
    """A checksum of the record so far. Each release ends with one, so that an edit shows."""
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _sql(url: str) -> Iterator[str]:
    for function in catalog.functions(url):
        yield f"sql {function.signature}, {function.volatility}"
    for relation in catalog.relations(url):
        for column in relation.public_columns:
            yield f"sql {relation.name}.{column.name} {column.type}"
        if not relation.is_table or relation.name in CLOSED_TABLES:
            yield f"row {relation.name}: {', '.join(each.name for each in relation.columns)}"


def _python() -> Iterator[str]:
    for package in _modules():
        if hasattr(package, "__path__"):
            for name in getattr(package, "__all__", ()):
                yield from _object(f"{package.__name__}.{name}", getattr(package, name))
    yield from _object("hexdb.errors", hexdb.errors)


@cache
def _modules() -> list[ModuleType]:
    names = [found.name for found in pkgutil.walk_packages(hexdb.__path__, "hexdb.")]
    return [hexdb, *(import_module(name) for name in names if name != "hexdb.__main__")]


def _object(path: str, thing: Any) -> Iterator[str]:
    if isinstance(thing, property | cached_property):
        yield f"python {path}"
        yield from _results(path, thing.fget if isinstance(thing, property) else thing.func)
    elif inspect.isfunction(thing := getattr(thing, "__func__", thing)):
        # Without annotations, which each version of Python and NumPy prints in its own way.
        parameters = inspect.signature(thing).parameters.values()
        yield f"python {path}{_signature([p.replace(annotation=p.empty) for p in parameters])}"
        yield from _results(path, thing)
    else:
        yield f"python {path}"
        if inspect.ismodule(thing) or inspect.isclass(thing):
            for name, member in _members(thing).items():
                if name[0] != "_" or name == "__init__":
                    yield from _object(f"{path}.{name}", member)
            if hasattr(thing, "_fields"):
                yield f"row {path}: {', '.join(thing._fields)}"


def _members(thing: Any) -> dict[str, object]:
    if hasattr(thing, "__all__"):
        return {name: getattr(thing, name) for name in thing.__all__}
    if inspect.ismodule(thing):
        return {
            name: member
            for name, member in vars(thing).items()
            if getattr(member, "__module__", None) == thing.__name__
            or type(member).__module__.startswith("hexdb")
        }
    if issubclass(thing, hexdb.orm.Base):
        mapper = sqlalchemy.inspect(thing, raiseerr=False)
        return dict.fromkeys(mapper.all_orm_descriptors.keys() if mapper else ())
    members: dict[str, object] = {}
    for owner in reversed(thing.__mro__):
        if owner.__module__.startswith("hexdb"):
            members |= dict.fromkeys([*inspect.get_annotations(owner), *_assigned(owner)])
            members |= {name: getattr(owner, name, None) for name in vars(owner)}
    return members


def _assigned(owner: type) -> list[str]:
    """The attributes that a class's `__init__` sets."""
    if is_dataclass(owner) or "__init__" not in vars(owner):
        return []
    source = inspect.getsource(owner.__init__)
    return re.findall(r"self\.(\w+)(?=(?:, self\.\w+)*(?::[^=\n]+)? = )", source)


def _results(path: str, function: Any) -> Iterator[str]:
    yield from _fields(f"{path}()", function.__annotations__.get("return"), function.__globals__)


def _fields(path: str, annotation: object, scope: dict[str, Any]) -> Iterator[str]:
    """Records are known by what returns them, so their classes may move or be renamed."""
    for name in re.findall(r"\b[A-Z]\w+", str(annotation)):
        homes = scope, *map(vars, _modules())
        record = next((home[name] for home in homes if name in home), None)
        if not getattr(record, "__module__", "").startswith("hexdb"):
            continue
        if hasattr(record, "_fields"):
            yield f"row {path}: {', '.join(record._fields)}"
        elif inspect.isclass(record) and issubclass(record, list):
            yield from _fields(path, record.__orig_bases__, scope)
        elif is_dataclass(record):
            for field in fields(record):
                if field.name[0] != "_":
                    yield f"python {path}.{field.name}"
                    home = vars(sys.modules[record.__module__])
                    yield from _fields(f"{path}.{field.name}", field.type, home)


def _commands(path: str = "hexdb", command: Any = None) -> Iterator[str]:
    command = command or get_command(app)
    parameters = []
    for parameter in command.params:
        for spelling in parameter.opts + parameter.secondary_opts:
            yield f"command {path} {spelling}"
        is_option = parameter.param_type_name == "option"
        name = max(parameter.opts, key=len).strip("-").replace("-", "_") + "_" * is_option
        kind = Parameter.KEYWORD_ONLY if is_option else Parameter.POSITIONAL_OR_KEYWORD
        default = parameter.default
        default = default if isinstance(default, int | float | None) else str(default)
        parameters.append(
            Parameter(name, kind, default=Parameter.empty if parameter.required else default)
        )
    yield f"command {path}{_signature(sorted(parameters, key=lambda each: each.kind))}"
    for name, subcommand in getattr(command, "commands", {}).items():
        yield f"command {path} {name}"
        yield from _commands(f"{path} {name}", subcommand)


def _signature(parameters: list[Parameter]) -> str:
    return str(inspect.Signature(parameters))


def _runs(url: str) -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        Path("points.csv").write_text("lon,lat,value\n8,47,1\n9,99,2\n", encoding="utf-8")
        for line in COMMANDS.strip().splitlines():
            result = CliRunner().invoke(app, shlex.split(line), env={"HEXDB_URL": url})
            yield f"exit hexdb {line}: {result.exit_code}"
            if line.endswith("--json") and result.stdout:
                yield from _keys(f"json hexdb {line}: ", json.loads(result.stdout))
        for line in FAILING_COMMANDS:
            environment = os.environ | {"HEXDB_URL": url, "HEXDB_HOME": folder}
            command = [sys.executable, "-m", "hexdb", *line.split()]
            result = subprocess.run(command, env=environment, capture_output=True)
            yield f"exit hexdb {line}: {result.returncode}"


def _routes(url: str) -> Iterator[str]:
    with hexdb.connect(url) as db:
        page = create_app(db.link)
        for path, methods in page.openapi()["paths"].items():
            for method, operation in methods.items():
                parameters = [
                    Parameter(
                        each["name"],
                        Parameter.KEYWORD_ONLY,
                        default=Parameter.empty
                        if each["required"]
                        else each["schema"].get("default"),
                    )
                    for each in operation.get("parameters", ())
                ]
                yield f"route {method.upper()} {path}{_signature(parameters)}"
        client = httpx.AsyncClient(transport=httpx.ASGITransport(page), base_url="http://localhost")
        for request in REQUESTS:
            response = asyncio.run(client.get(request))
            yield f"status GET {request}: {response.status_code}"
            yield from _keys(f"json GET {request}: ", response.json())


def _keys(path: str, value: object) -> Iterator[str]:
    if isinstance(value, list):
        for item in value:
            yield from _keys(f"{path}[]", item)
    elif isinstance(value, dict):
        for key, item in value.items():
            yield f"{path}.{key}"
            yield from _keys(f"{path}.{key}", item)


if __name__ == "__main__":
    text = RECORD.read_text(encoding="utf-8")
    with scratch_database() as url:
        new = "".join(f"{line}\n" for line in sorted(describe(url) - set(text.splitlines())))
    with RECORD.open("a", encoding="utf-8") as record:
        record.write(f"{new}released {hexdb.__version__} {seal(text + new)}\n")
