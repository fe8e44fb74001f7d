"""Write every generated file. `make reference` runs this, and a test fails while one is stale."""

from pathlib import Path

import hexdb
from scripts import catalog, make_func, make_reference, make_schema, make_tables, make_unfoldings
from tests.databases import scratch_database

ROOT = Path(__file__).parent.parent


def from_python() -> dict[Path, str]:
    unfoldings = ROOT / "sql/00_generated/unfoldings.sql"
    return make_tables.files() | {unfoldings: make_unfoldings.render()}


def from_database(url: str) -> dict[Path, str]:
    functions, relations = catalog.functions(url), catalog.relations(url)
    return {
        ROOT / "docs/reference.md": make_reference.render(functions, relations),
        ROOT / "docs/schema.sql": make_schema.render(url),
        ROOT / "hexdb/func.py": make_func.render(functions, relations),
    }


def write(files: dict[Path, str]) -> None:
    for path, text in files.items():
        path.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    write(from_python())  # first, since the database installs these
    with scratch_database() as url, hexdb.connect(url) as db:
        db.init()
        write(from_database(url))
