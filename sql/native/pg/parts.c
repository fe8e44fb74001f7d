/* Where a part lies, and what lies around it, by grid and by map. */
#include "postgres.h"

#include "funcapi.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/tuplestore.h"

#include "../core/rings.h"
#include "ewkb.h"
#include "site.h"
#include "values.h"

PG_FUNCTION_INFO_V1(hexdb_center);
PG_FUNCTION_INFO_V1(hexdb_centers);
PG_FUNCTION_INFO_V1(hexdb_boundary);
PG_FUNCTION_INFO_V1(hexdb_related);
PG_FUNCTION_INFO_V1(hexdb_neighbors);
PG_FUNCTION_INFO_V1(hexdb_rings_around);

/* A larger disk may be over the limit that PL/pgSQL states. */
#define MAX_RADIUS 4000

/* PL/pgSQL measures to each cell of a map that a disk dwarfs, at this many times the cost. */
#define MEASURING_COST 32

static inline bool
is_a(const Site *site, int64 id, Kind kind)
{
    return site->has_lattice && kind_of(id) == kind && is_part(&site->grid, id);
}

static Datum
give_stored_shape(FunctionCallInfo fcinfo, Site *site, int64 part)
{
    bytea *ewkb = stored_shape(site, part);

    fcinfo->isnull = ewkb == NULL;
    return PointerGetDatum(ewkb);
}

Datum
hexdb_center(PG_FUNCTION_ARGS)
{
    Site *site = site_of(fcinfo);
    const Grid *grid = &site->grid;
    int64 part = PG_GETARG_INT64(1);

    if (!site->has_points || !is_part(grid, part))
        return pass_on(fcinfo, "hexdb._center(%s, hexdb._id)");
    if (site->has_shapes && kind_of(part) == KIND_CORNER)
        return give_stored_shape(fcinfo, site, part);
    if (!site_stores(site, part))
        PG_RETURN_NULL();
    PG_RETURN_BYTEA_P(write_point(coordinates_of(grid, point_of_part(grid, part)), site->srid));
}

Datum
hexdb_centers(PG_FUNCTION_ARGS)
{
    Site *site = site_of(fcinfo);
    int count;
    const int64_t *cells = list_items(PG_GETARG_DATUM(1), INT8OID, &count);
    Vector *points = palloc(count * sizeof(Vector));

    if (!cells || !site->has_points || !centers_of_cells(&site->grid, count, cells, points))
        return pass_on(fcinfo, "hexdb._centers_kernel(pg_catalog.varchar, bigint[])");
    return list_of(points, 3 * count, FLOAT8OID);
}

Datum
hexdb_boundary(PG_FUNCTION_ARGS)
{
    Site *site = site_of(fcinfo);
    int64 part = PG_GETARG_INT64(1);
    bool is_valid = site->has_lattice && is_part(&site->grid, part);
    Shape shape;

    if (is_valid && site->has_shapes)
        return give_stored_shape(fcinfo, site, part);
    if (!is_valid || !site->has_points || !shape_of(&site->grid, part, &shape))
        return pass_on(fcinfo, "hexdb._boundary(%s, hexdb._id)");
    if (!site_stores(site, part))
        PG_RETURN_NULL();
    PG_RETURN_BYTEA_P(write_shape(&shape, kind_of(part), site->srid));
}

/* The kind with this name, or -1. */
static inline int
kind_named(const text *name)
{
    const char *letters = VARDATA_ANY(name);

    if (VARSIZE_ANY_EXHDR(name) == 4)
        return memcmp(letters, "cell", 4) == 0   ? KIND_CELL
               : memcmp(letters, "edge", 4) == 0 ? KIND_EDGE
                                                 : -1;
    return VARSIZE_ANY_EXHDR(name) == 6 && memcmp(letters, "corner", 6) == 0 ? KIND_CORNER : -1;
}

Datum
hexdb_related(PG_FUNCTION_ARGS)
{
    Site *site = site_of(fcinfo);
    int64 part = PG_GETARG_INT64(1);
    int given = kind_named(PG_GETARG_TEXT_PP(2));
    int wanted = kind_named(PG_GETARG_TEXT_PP(3));
    int64_t parts[MAX_SIDES];
    int stored = 0;

    if (given < 0 || wanted < 0 || !is_a(site, part, given))
        return pass_on(fcinfo, "hexdb._related(%s, hexdb._id, pg_catalog.text, pg_catalog.text)");
    for (int k = 0, count = related_parts(&site->grid, part, wanted, parts); k < count; k++)
        if (site_stores(site, parts[k]))
            parts[stored++] = parts[k];
    return list_of(parts, stored, INT8OID);
}

Datum
hexdb_neighbors(PG_FUNCTION_ARGS)
{
    static const char *const COMPASS[] = {"N", "NE", "E", "SE", "S", "SW", "W", "NW", "N"};
    ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;
    Site *site = site_of(fcinfo);
    const Grid *grid = &site->grid;
    int64 cell = PG_GETARG_INT64(1);
    int64_t cells[MAX_SIDES + 1]; /* and after them the cell itself */
    int64_t edges[MAX_SIDES];
    Vector points[MAX_SIDES + 1];

    if (!site->has_points || !is_a(site, cell, KIND_CELL))
        return pass_on(fcinfo, "hexdb._neighbors(%s, hexdb._id)");

    int count = related_parts(grid, cell, KIND_CELL, cells);

    related_parts(grid, cell, KIND_EDGE, edges);
    cells[count] = cell;
    points_of_parts(grid, count + 1, cells, points);
    InitMaterializedSRF(fcinfo, MAT_SRF_USE_EXPECTED_DESC);
    for (int k = 0; k < count; k++)
        if (site_stores(site, cells[k]))
        {
            double bearing = bearing_between(grid, points[count], points[k]);
            Datum row[] = {
                Int64GetDatum(cells[k]),
                Int64GetDatum(edges[k]),
                Float8GetDatum(bearing),
                CStringGetTextDatum(COMPASS[(int) (bearing / 45 + 0.5)]),
                Float8GetDatum(meters_between(grid, points[count], points[k])),
            };

            tuplestore_putvalues(result->setResult, result->setDesc, row, (bool[5]){false});
        }
    return (Datum) 0;
}

/* Whether C is the way to a ring, or to the disk that it bounds. */
static bool
suits_rings(const Site *site, int64 center, int radius, bool filled)
{
    int64 size = (filled ? 3 * (radius + INT64CONST(1)) : 6) * radius;

    /* Past a vertex of the solid, a ring here takes all those inside it. */
    return radius >= 0 && radius <= MAX_RADIUS
           && (site->is_whole || size / MEASURING_COST <= site->cell_count)
           && (radius <= last_plain_radius(&site->grid, center) || (filled && site->grid.solid));
}

Datum
hexdb_rings_around(PG_FUNCTION_ARGS)
{
    ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;
    Site *site = site_of(fcinfo);
    const Grid *grid = &site->grid;
    int64 center = PG_GETARG_INT64(1);
    int radius = PG_GETARG_INT32(2);
    bool filled = PG_GETARG_BOOL(3);
    CellRing before_last = {NULL, 0};
    CellRing last = {NULL, 0};

    if (site->has_lattice && grid->solid) /* no two cells of a solid are farther apart */
        radius = Min(radius, 3 * grid->frequency + 1);
    if (!is_a(site, center, KIND_CELL) || !suits_rings(site, center, radius, filled))
        return pass_on(fcinfo, "hexdb._rings_around(%s, hexdb._id, integer, boolean)");

    InitMaterializedSRF(fcinfo, MAT_SRF_USE_EXPECTED_DESC);
    for (int k = filled ? 0 : radius, plain = last_plain_radius(grid, center); k <= radius; k++)
    {
        CellRing ring = {palloc(MAX_SIDES * (Max(k, last.count) + 1) * sizeof(int64_t)), 0};

        CHECK_FOR_INTERRUPTS();
        if (k <= plain)
            plain_ring(grid, center, k, &ring);
        else
            next_ring(grid, before_last, last, &ring);
        for (int n = 0; n < ring.count; n++)
            if (site_stores(site, ring.cells[n]))
                tuplestore_putvalues(result->setResult, result->setDesc,
                                     (Datum[]){Int64GetDatum(ring.cells[n]), Int32GetDatum(k)},
                                     (bool[2]){false});
        if (before_last.cells != NULL)
            pfree(before_last.cells);
        before_last = last;
        last = ring;
    }
    return (Datum) 0;
}
