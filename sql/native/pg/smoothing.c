/* hexdb._smooth_kernel. */
#include "postgres.h"

#include "../core/smoothing.h"
#include "host.h"
#include "smoothing.h"

PG_FUNCTION_INFO_V1(hexdb_smooth);

Survey
survey_from_arguments(FunctionCallInfo fcinfo, int first, Graph *graph)
{
    Survey survey = {
        .graph = graph,
        .clearance = PG_GETARG_FLOAT8(first),
        .odd_sides = PG_GETARG_INT32(first + 2),
    };

    survey.odd_cells = list_argument(PG_GETARG_DATUM(first + 1), INT8OID, &survey.odd_count);
    require(survey.clearance >= 0 && survey.clearance <= 1, "a clearance from 0 to 1");
    require(survey.odd_sides >= 3 && survey.odd_sides <= CELL_SIDES, "odd cells of 3 to 6 sides");
    return survey;
}

Datum
list_of_points(Stations stations)
{
    Vector *points = palloc(stations.count * sizeof(Vector));
    Datum list;

    for (int i = 0; i < stations.count; i++)
        points[i] = stations.items[i].point;
    list = list_of(points, 3 * stations.count, FLOAT8OID);
    pfree(points);
    return list;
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
    Survey survey;
    const int64_t *cells;
    const Vector *ends;
    int count;
    Host *host;
    Stations bends;
    Datum result;

    if (lacks_argument(fcinfo, 3))
        PG_RETURN_NULL();
    host = host_begin(fcinfo);
    cells = list_argument(PG_GETARG_DATUM(2), INT8OID, &count);
    ends = PG_ARGISNULL(3) ? NULL : read_ends(PG_GETARG_DATUM(3));
    survey = survey_from_arguments(fcinfo, 4, &host->graph);
    require(count >= 2, "a path of two or more cells");

    bends = find_bends(&survey, path_stations(&survey, cells, count, ends));
    MemoryContextSwitchTo(host->outer);
    result = list_of_points(bends);
    host_end(host);
    return result;
}
