"""A short path among many marks: distant ones, and the same ones many times over."""

from benchmarks.harness import Bench, duration, header, row, verdict

PATH = (
    "SELECT max(agg_cost) FROM hexdb.shortest_path("
    "'earth', hexdb.cell_at('earth', -30, 40), hexdb.cell_at('earth', -27, 42), 'ship')"
)
DOORS = (
    "SELECT count(*) FROM hexdb.add_marks('earth', ARRAY("
    "SELECT id FROM hexdb.edges WHERE map = 'earth' AND ST_YMax(geom) < -20 LIMIT 70000), 'door')"
)
BESIDE = (
    "SELECT count(*) FROM generate_series(1, %s) n,"
    " hexdb.add_wall('earth', 'LINESTRING(-29 40, -29 42)', label => n::text),"
    " LATERAL (SELECT hexdb.add_marks("
    "'earth', ARRAY[hexdb.cell_at('earth', -28, 41)], 'factor', 1.0001, label => n::text)) factor"
)


def run(bench: Bench) -> None:
    def path() -> float:
        bench.sql("VACUUM ANALYZE hexdb.marks, hexdb.mark_effects")
        return bench.seconds(PATH, runs=301)

    stored = bench.earth
    header("a path of 340 km", "time", "target")
    row("with no marks", duration(alone := path()), "")
    adding = bench.seconds(DOORS)
    row(
        f"with 70,000 doors elsewhere, added in {duration(adding)}",
        duration(among := path()),
        verdict(f"{among / alone:.2f}×; 1.5×", among <= 1.5 * alone),
    )
    stored.remove_marks(everything=True)
    bench.sql(BESIDE, 1)
    row("round a wall, beside a factor", duration(once := path()), "")
    bench.sql(BESIDE, 299)
    repeated = path()
    row("with each added 300 times", duration(repeated), verdict("the same", repeated < 1.1 * once))
    stored.remove_marks(everything=True)
