/* hexdb._smooth_kernel. */
#include "postgres.h"

#include "../core/smoothing.h"
#include "host.h"

PG_FUNCTION_INFO_V1(hexdb_smooth);

static void
require(bool holds, const char *need)
{
    if (!holds)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("Smoothing needs %s.", need));
}

static const Vector *
read_ends(Datum array)
{
    int count;
    const double *ends = list_items(array, FLOAT8OID, &count);

    require(count == 6, "six numbers for its ends");
    for (int i = 0; i < count; i++)
        require(isfinite(ends[i]), "finite numbers for its ends");
    return (const Vector *) ends;
}

/* (map, graph, cells, ends, clearance, odd_cells, odd_sides), of which ends may be NULL */
Datum
hexdb_smooth(PG_FUNCTION_ARGS)
{
    Survey survey = {0};
    const int64_t *cells;
    const Vector *ends;
    int count;
    Host *host;
    Stations bends;
    Vector *points;
    Datum result;

    if (lacks_argument(fcinfo, 3))
        PG_RETURN_NULL();
    host = host_begin(fcinfo);
    cells = list_argument(PG_GETARG_DATUM(2), INT8OID, &count);
    ends = PG_ARGISNULL(3) ? NULL : read_ends(PG_GETARG_DATUM(3));
    survey.graph = &host->graph;
    survey.clearance = PG_GETARG_FLOAT8(4);
    survey.odd_cells = list_argument(PG_GETARG_DATUM(5), INT8OID, &survey.odd_count);
    survey.odd_sides = PG_GETARG_INT32(6);
    require(count >= 2, "a path of two or more cells");
    require(survey.clearance >= 0 && survey.clearance <= 1, "a clearance from 0 to 1");
    require(survey.odd_sides >= 3 && survey.odd_sides <= CELL_SIDES, "odd cells of 3 to 6 sides");

    bends = find_bends(&survey, path_stations(&survey, cells, count, ends));
    points = ALLOCATE(host, Vector, bends.count);
    for (int i = 0; i < bends.count; i++)
        points[i] = bends.items[i].point;
    MemoryContextSwitchTo(host->outer);
    result = list_of(points, 3 * bends.count, FLOAT8OID);
    host_end(host);
    return result;
}
