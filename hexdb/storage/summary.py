"""How much a map holds, and how much room it takes."""

from hexdb.storage.session import Session, value

BYTES_PER_CELL = 1_290
"""On disk, with its edges, corners, indexes and routing data. From benchmarks/scaling.py."""

MAX_CELLS = 200_000_000
"""The default limit of a load, so that a mistyped spacing does not fill the disk."""

DISK_BYTES = """
(SELECT coalesce(sum(pg_total_relation_size(hexdb._partition(parts, partition))), 0)
 FROM unnest('{cells, edges, corners}'::text[]) parts)::bigint
+ ((pg_total_relation_size('hexdb.graph_blocks') + pg_total_relation_size('hexdb.cost_blocks'))
   * (cell_count / sum(cell_count) OVER ()))::bigint
"""
"""Over all rows of `hexdb.maps`. Routing data lies in shared tables, and is split by cells."""

CONTENTS = """
SELECT * FROM (
    SELECT count(*) FILTER (WHERE sides < 6) AS odd_cells,
        count(*) FILTER (WHERE is_border) AS border_cells,
        count(*) FILTER (WHERE elevation_m IS NULL) AS cells_without_elevation,
        sum(area_m2) AS map_area_m2,
        min(elevation_min_m) AS elevation_min_m,
        sum(elevation_m * area_m2) / sum(area_m2) FILTER (WHERE elevation_m IS NOT NULL)
            AS elevation_mean_m,
        max(elevation_max_m) AS elevation_max_m,
        sum(land_fraction * area_m2) / sum(area_m2) FILTER (WHERE land_fraction IS NOT NULL)
            AS land_fraction
    FROM hexdb.cells WHERE map = :name) cells,
    (SELECT count(*) AS edge_count FROM hexdb.edges WHERE map = :name) edges,
    (SELECT count(*) AS corner_count FROM hexdb.corners WHERE map = :name) corners
"""


def has_heights(session: Session, name: str) -> bool:
    query = "SELECT EXISTS (SELECT FROM hexdb.cells WHERE map = %s AND elevation_m IS NOT NULL)"
    return value(session, query, name)
