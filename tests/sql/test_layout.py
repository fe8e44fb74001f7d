"""Each numbered folder of sql/ uses only its own functions and those of the folders before it."""

import re
from pathlib import Path

SQL = Path(__file__).parents[2] / "sql"
DEFINITION = re.compile(r"CREATE OR REPLACE FUNCTION hexdb\.(\w+)")


def code_of(path):
    """Without comments, and without the descriptions, which may name any function."""
    return re.sub(r"--.*|COMMENT ON (?s:.*?)';\n", "", path.read_text(encoding="utf-8"))


def folder_of(path):
    return path.relative_to(SQL).parts[0]


def test_folders_use_only_those_before_them():
    files = sorted(SQL.glob("[0-9]*/**/*.sql"))
    homes = {name: path for path in files[::-1] for name in DEFINITION.findall(code_of(path))}
    wrong = {
        f"{path.relative_to(SQL)} calls {name} of {homes[name].relative_to(SQL)}"
        for path in files
        for name in re.findall(r"(\w+)\(", code_of(path))
        if folder_of(homes.get(name, path)) > folder_of(path)
    }
    assert len(homes) > 100
    assert not wrong


def test_no_file_is_left_out_of_the_installation():
    installed = {*SQL.glob("[0-9]*/**/*.sql"), *SQL.glob("native/**/*.sql")}
    assert set(SQL.rglob("*.sql")) == installed
