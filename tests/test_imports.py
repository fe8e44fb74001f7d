"""Imports run one way: cli → api → view, load, ingest → db → storage → terrain → grid."""

import ast
from pathlib import Path

import hexdb

PACKAGE = Path(hexdb.__file__).parent
LEVELS = [
    {"errors", "progress", "sql_calls"},
    {"grid", "orm", "func", "sources"},
    {"terrain", "sixfold"},
    {"storage"},
    {"db"},
    {"view", "load", "ingest"},
    {"api"},
    {"cli"},
    {"__main__"},
]
LEVEL = {name: level for level, names in enumerate(LEVELS) for name in names}


def imported(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_imports_run_one_way():
    wrong = []
    for path in set(PACKAGE.rglob("*.py")) - {PACKAGE / "__init__.py"}:
        own = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for name in imported(path):
            package, part, *_ = *name.split("."), None
            if package == "hexdb" and part != own and LEVEL.get(part, 0) >= LEVEL[own]:
                wrong.append(f"{path.relative_to(PACKAGE)} imports {name}")
    assert not wrong
