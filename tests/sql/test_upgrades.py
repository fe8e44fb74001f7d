"""What users build on hexdb outlives an upgrade, and a dump and restore."""

import json
import lzma
import re
import subprocess
from pathlib import Path

import pytest
from sqlalchemy import make_url

import hexdb
from hexdb.db import install
from scripts.keep_format import facts
from tests.databases import engine_for, other_role, program, query, scratch_database
from tests.sql import sample

FORMATS = Path(__file__).with_name("formats")

DEFINITIONS = """
SELECT oid::regprocedure::text FROM pg_proc WHERE pronamespace = 'hexdb'::regnamespace
UNION SELECT concat_ws(' ', regexp_replace(relname, '[0-9]+', 'N', 'g'),  -- maps' own indexes
                       attname, format_type(atttypid, atttypmod), attnotnull)
FROM pg_attribute JOIN pg_class c ON c.oid = attrelid
WHERE relnamespace = 'hexdb'::regnamespace AND NOT relispartition
  AND attnum > 0 AND NOT attisdropped
ORDER BY 1
"""

UNUSED_FUNCTIONS = """
SELECT oid::regprocedure::text FROM pg_proc
WHERE pronamespace = 'hexdb'::regnamespace AND proname !~ '^_' AND provolatile <> 'v'
  AND oid NOT IN (SELECT refobjid FROM pg_depend WHERE classid = 'pg_rewrite'::regclass)
"""

USERS_OBJECTS = """
CREATE TABLE public.cities (
    lon float8, lat float8, map text, cell bigint,
    fine bigint GENERATED ALWAYS AS (hexdb.cell_at(hexdb.make_grid(1000), lon, lat)) STORED,
    FOREIGN KEY (map, cell) REFERENCES hexdb.cells (map, id)
);
CREATE INDEX ON public.cities (hexdb.cell_at(hexdb.make_grid(50), lon, lat));
CREATE INDEX ON public.cities USING gist (hexdb.boundary(hexdb.make_grid(1000), fine));
INSERT INTO public.cities SELECT x, x / 2, 'world', hexdb.cell_at('world', x, x / 2)
FROM generate_series(-170, 170, 20) x;
CREATE VIEW public.around AS
    SELECT n.* FROM public.cities, hexdb.neighbors(map, cell) n;
CREATE VIEW public.tolls AS SELECT id, toll FROM hexdb_maps.world_cells;
CREATE MATERIALIZED VIEW public.trips AS
    SELECT r.* FROM public.cities,
    hexdb.route(map, hexdb.center(map, cell), 'SRID=4326;POINT(0 0)', 'truck') r;
"""


def contents(url):
    tables = ["public.cities", "public.around", "public.tolls", "public.trips", "hexdb.marks"]
    found = {name: query(url, f"SELECT t::text FROM {name} t ORDER BY 1") for name in tables}
    found["indexes"] = sorted(
        query(url, "SELECT indexname FROM pg_indexes WHERE tablename = 'cities'")
    )
    found["keys"] = query(
        url, "SELECT count(*) FROM pg_constraint WHERE conrelid = 'public.cities'::regclass"
    )
    with engine_for(url).connect() as connection:
        return found | sample.answers(connection)


@pytest.fixture(scope="module")
def used_url():
    with scratch_database() as url:
        sample.fill(url)
        query(url, USERS_OBJECTS)
        yield url


@pytest.fixture(scope="module")
def before(used_url):
    found = contents(used_url)
    assert all(found.values())
    return found


def test_an_upgrade_keeps_views_indexes_and_foreign_keys(used_url, before, monkeypatch):
    later = install.this_release()._replace(version="99.0.0")
    with monkeypatch.context() as patch, hexdb.connect(used_url) as db:
        patch.setattr(install, "this_release", lambda: later)
        db.init()
        assert install.installed_release(db.link) == later
        assert contents(used_url) == before
        assert db.map("world").check() == []
    query(used_url, install._release_script())


def test_a_dump_restores_unedited(used_url, before, tmp_path):
    dump = tmp_path / "dump"
    subprocess.run([program("pg_dump"), "-Fc", "-f", dump, used_url], check=True)
    with scratch_database(managed=False) as url:
        command = [program("pg_restore"), "--exit-on-error", "--no-owner", "-d", url, dump]
        subprocess.run(command, check=True)
        for upkeep in "REINDEX TABLE public.cities", "ANALYZE", "REFRESH MATERIALIZED VIEW trips":
            query(url, upkeep)
        assert contents(url) == before
        with hexdb.connect(url) as db:
            assert db.map("world").check() == []
            db.load("next", hexdb.Grid(frequency=1), progress=False)
            assert db.map("next").add_wall([(0, -50), (0, 50)])


def restore(dump, url):
    command = [program("pg_restore"), "--exit-on-error", "--no-owner", "-d", url]
    subprocess.run(command, input=lzma.decompress(dump.read_bytes()), check=True)


@pytest.mark.parametrize("dump", sorted(FORMATS.glob("*.xz")), ids=lambda path: path.stem)
def test_every_released_format_opens_whole(dump, sample_url):
    expected = json.loads(dump.with_suffix(".json").read_text(encoding="utf-8"))
    with scratch_database(managed=True) as url, hexdb.connect(url) as db:
        restore(dump, url)
        db.init()
        assert facts(url, expected) == expected
        assert query(url, DEFINITIONS) == query(sample_url, DEFINITIONS)
        assert [db.map(name).check() for name in db.maps()] == [[]] * len(expected["maps"])
        units = [db.map("world").profile(name).unit for name in ("ship", "walk", "truck")]
        assert units == ["m", "s", None]
        db.map("world").refresh_profile("truck")
        assert facts(url, expected) == expected


def views_of(url):
    """Rows as text. Past twelve digits, a distance depends on the order of its arithmetic."""
    names = query(url, "SELECT viewname FROM pg_views WHERE schemaname = 'mine'")
    return {
        name: [
            re.sub(r"\d+\.\d+", lambda number: f"{float(number[0]):.12g}", row)
            for (row,) in query(url, f"SELECT t::text FROM mine.{name} t ORDER BY 1")
        ]
        for (name,) in names
    }


@pytest.mark.parametrize("dump", sorted(FORMATS.glob("*.xz")), ids=lambda path: path.stem)
def test_a_readers_views_answer_as_the_release_itself_did(dump):
    """The dump holds the release's own functions, which give the answers before the upgrade."""
    with scratch_database(managed=True) as url, hexdb.connect(url) as db:
        restore(dump, url)
        for views in sorted(FORMATS.glob("*.sql")):
            if views.stem <= dump.stem:
                query(url, views.read_text(encoding="utf-8"))
        reader_url = other_role(url)
        for what in "USAGE ON", "SELECT ON ALL TABLES IN":
            role = make_url(reader_url).username
            query(url, f"GRANT {what} SCHEMA hexdb, hexdb_maps, mine TO {role}")
        assert query(url, UNUSED_FUNCTIONS) == []
        released = views_of(reader_url)
        assert all(released.values())
        db.init()
        assert views_of(reader_url) == released
        with engine_for(reader_url).connect() as connection:
            assert all(sample.answers(connection).values())  # new tables are readable too
