"""One way: cli → api → ingest → view, load → db → storage → terrain → sources → grid."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import hexdb

PACKAGE = Path(hexdb.__file__).parent
LEVELS = [
    {"compiled", "errors", "progress"},
    {"grid"},
    {"sources", "sql_calls"},
    {"terrain", "sixfold", "func"},
    {"orm"},
    {"storage"},
    {"db"},
    {"view", "load"},
    {"ingest"},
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


def test_only_storage_knows_how_a_map_is_stored():
    stored = re.compile(
        r"hexdb\.(cells|edges|corners|layer_values|\w+_blocks|stale_profiles)\b"
        r"|hexdb\.\{[\w.]*(kind|parts)|hexdb_maps\.|hexdb\._partition"
    )
    knowing = {
        path.relative_to(PACKAGE).as_posix()
        for path in PACKAGE.rglob("*.py")
        if path.parent.name != "storage" and stored.search(path.read_text(encoding="utf-8"))
    }
    assert knowing <= {"cli/demo.py"}  # the demo shows users' queries


def test_opening_a_database_loads_no_heavy_library():
    code = "import sys, hexdb; hexdb.Database, hexdb.Route, hexdb.Layer; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"alembic", "matplotlib", "pandas", "pyarrow", "rasterio", "scipy"} & set(loaded)


def imports_of(folder):
    return {name for path in (PACKAGE / folder).rglob("*.py") for name in imported(path)}


def test_sources_know_no_grid():
    of_grid = {name for name in imports_of("sources") if name.startswith("hexdb.grid")}
    constants = {"hexdb.grid.definition.LONLAT", "hexdb.grid.sphere.EARTH_RADIUS_M"}
    assert all(name.startswith("hexdb.grid.arrays.") for name in of_grid - constants)


def test_terrain_knows_no_file_format():
    readers = {"csv", "gzip", "json", "zipfile", "pathlib", "rasterio", "pyogrio", "pyarrow"}
    readers |= {"geopandas", "pandas", "xarray", "netCDF4", "python_calamine"}
    drawing = {"rasterio.Affine", "rasterio.features.rasterize"}
    names = imports_of("terrain") - drawing
    assert not {name for name in names if name.partition(".")[0] in readers}
