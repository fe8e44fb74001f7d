/* hexdb._surface_kernel and hexdb._journeys_kernel. */
#include "postgres.h"

#include "funcapi.h"
#include "utils/builtins.h"
#include "utils/tuplestore.h"

#include "../core/journey.h"
#include "../core/timetable.h"
#include "host.h"
#include "smoothing.h"

PG_FUNCTION_INFO_V1(hexdb_surface);
PG_FUNCTION_INFO_V1(hexdb_journeys);

static Front
begin_front(Host *host, Seed *seeds, int seed_count, double max_cost)
{
    Row *record = &host->record;
    Datum end = row_field(record, "priced_end", TEXTOID, 0);
    Ground ground = {
        .graph = &host->graph,
        .is_backward = DatumGetBool(row_value(record, "is_backward", BOOLOID)),
        .is_walk = DatumGetBool(row_value(record, "is_walk", BOOLOID)),
        .needs_review = DatumGetBool(row_value(record, "needs_review", BOOLOID)),
        .terrain_rate = DatumGetFloat8(row_value(record, "terrain_rate", FLOAT8OID)),
    };
    int slice_count;
    const double *starts = host_read_slices(host, &slice_count);

    if (end)
        ground.priced_end =
            strcmp(TextDatumGetCString(end), "to") ? PRICED_AT_START : PRICED_AT_END;
    host_read_ground(host, ground.is_walk);
    return (Front){.ground = ground,
                   .clock = clock_make(&ground, starts, slice_count),
                   .search = {.graph = &host->graph, .max_cost = max_cost},
                   .seeds = seeds,
                   .seed_count = seed_count};
}

/* An argument that must have an element for each seed, or each place. */
static const void *
matching_list(Datum array, Oid type, int count)
{
    int found;
    const void *items = list_argument(array, type, &found);

    require(found == count, "arrays of one length");
    return items;
}

/* A row for the nodes reached among BLOCK_CELLS, which are all centers or all waypoints. */
static void
add_nodes(ReturnSetInfo *result, Front *front, NodeId first, bool with_waypoints)
{
    const Graph *graph = front->search.graph;
    const GraphBlock *block = node_home(graph, first);
    const Waypoints *waypoints = first == block->first_node ? NULL : block->waypoints;
    int64_t cells[BLOCK_CELLS], keys[BLOCK_CELLS];
    double costs[BLOCK_CELLS];
    int32_t labels[BLOCK_CELLS];
    int count = 0;
    Datum row[4];

    for (NodeId node = first; node < first + BLOCK_CELLS && (with_waypoints || !waypoints); node++)
    {
        if (!front->search.visits[node].is_settled)
            continue;
        cells[count] =
            waypoints ? waypoints->cells[node - waypoints->first_node] : node_cell(graph, node);
        keys[count] = waypoints ? waypoints->keys[node - waypoints->first_node] : cells[count];
        costs[count] = front->search.visits[node].cost;
        labels[count++] = front->seeds[front->arrivals[node].origin].label;
    }
    if (count == 0)
        return;
    row[0] = list_of(cells, count, INT8OID);
    row[1] = list_of(costs, count, FLOAT8OID);
    row[2] = list_of(labels, count, INT4OID);
    row[3] = list_of(keys, with_waypoints ? count : 0, INT8OID);
    tuplestore_putvalues(result->setResult, result->setDesc, row, (bool[4]){false});
    for (int column = 0; column < lengthof(row); column++)
        pfree(DatumGetPointer(row[column]));
}

/* (map, graph, keys, cells, sources, radii_m, labels, max_cost, goal); goal may be NULL */
Datum
hexdb_surface(PG_FUNCTION_ARGS)
{
    bool has_goal = !PG_ARGISNULL(8);
    const int64_t *keys, *cells;
    const double *radii_m;
    const Vector *sources;
    const int32_t *labels;
    int count;
    Seed *seeds;
    Host *host;
    Front front;

    InitMaterializedSRF(fcinfo, 0);
    if (lacks_argument(fcinfo, 8))
        return (Datum) 0;
    host = host_begin(fcinfo);
    keys = list_argument(PG_GETARG_DATUM(2), INT8OID, &count);
    cells = matching_list(PG_GETARG_DATUM(3), INT8OID, count);
    sources = matching_list(PG_GETARG_DATUM(4), FLOAT8OID, 3 * count);
    radii_m = matching_list(PG_GETARG_DATUM(5), FLOAT8OID, count);
    labels = matching_list(PG_GETARG_DATUM(6), INT4OID, count);
    seeds = ALLOCATE(host, Seed, count);
    for (int i = 0; i < count; i++)
        seeds[i] = (Seed){keys[i], cells[i], sources[i], radii_m[i], labels[i]};

    front = begin_front(host, seeds, count, PG_GETARG_FLOAT8(7));
    if (has_goal)
    {
        front.search.goal = *(const Vector *) matching_list(PG_GETARG_DATUM(8), FLOAT8OID, 3);
        front.search.bound = bound_by_distance;
    }
    front_spread(&front, NULL, 0);
    for (NodeId first = 0; first < front.search.visit_count; first += BLOCK_CELLS)
    {
        host_check_cancel();
        add_nodes((ReturnSetInfo *) fcinfo->resultinfo, &front, first, has_goal);
    }
    host_end(host);
    return (Datum) 0;
}

/* (map, graph, keys, cells, clearance, odd_cells, odd_sides). The first place is the source. */
Datum
hexdb_journeys(PG_FUNCTION_ARGS)
{
    ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;
    const int64_t *keys, *cells;
    int count;
    NodeId *targets;
    Host *host;
    Survey survey;
    Seed source;
    Front front;

    InitMaterializedSRF(fcinfo, 0);
    host = host_begin(fcinfo);
    keys = list_argument(PG_GETARG_DATUM(2), INT8OID, &count);
    cells = matching_list(PG_GETARG_DATUM(3), INT8OID, count);
    require(count >= 2, "a source and a target");
    survey = survey_from_arguments(fcinfo, 4, &host->graph);
    survey.is_strict = true;
    source = (Seed){.key = keys[0], .cell = cells[0]};
    front = begin_front(host, &source, 1, INFINITY);

    targets = ALLOCATE(host, NodeId, count - 1);
    for (int i = 1; i < count; i++)
        targets[i - 1] = front_node(&front, cells[i], keys[i]);
    front_spread(&front, targets, count - 1);
    if (front.clock.slice_count > 0)
        keep_costs_as_met(&front);

    for (int i = 0; i < count - 1; i++)
    {
        Journey journey;
        Datum row[5];

        if (targets[i] == NO_NODE || !front.search.visits[targets[i]].is_settled)
            continue;
        journey = journey_to(&front, &survey, targets[i]);
        row[0] = Int32GetDatum(i + 1);
        row[1] = Float8GetDatum(journey.cost);
        row[2] = Float8GetDatum(journey.length_m);
        row[3] = list_of_points(journey.bends);
        row[4] = list_of(journey.roads, journey.road_count, INT8OID);
        tuplestore_putvalues(result->setResult, result->setDesc, row, (bool[5]){false});
        pfree(DatumGetPointer(row[3]));
        pfree(DatumGetPointer(row[4]));
        journey_free(host, journey);
    }
    host_end(host);
    return (Datum) 0;
}
