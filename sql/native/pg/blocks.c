/*
 * Reading the graph. Blocks come through SPI, so the caller's snapshot and rights apply to them.
 * What marks mean is written once, in SQL: the few blocks that a mark touches take their costs
 * from there.
 */
#include "postgres.h"

#include "executor/spi.h"
#include "utils/lsyscache.h"

#include "../core/mask.h"
#include "../core/waypoints.h"
#include "host.h"
#include "site.h"

/* What is kept of a block's row in coast_blocks, beyond its shores and waypoints. */
typedef struct Coast
{
    int size;
    int narrow_count;
    int16 *narrows;
    double *built_in_costs;
} Coast;

static Statement select_block = {
    "SELECT b.size, b.ids, links.neighbors, links.edges, b.xyz, b.flags, b.elevation_m,"
    " (SELECT costs FROM hexdb.cost_blocks"
    "  WHERE build = $4 AND profile = $5 AND slice = $8 AND block = $2)"
    " FROM hexdb.graph_blocks b"
    " LEFT JOIN LATERAL hexdb._links($4, coalesce(b.links_of, $2)) links ON true"
    " WHERE b.build = $4 AND b.block = $2"};
static Statement select_grid = {"SELECT hexdb.grid_of($3) AS grid"};
static Statement select_marks = {"SELECT hexdb._marked_parts($1, $6) AS parts"};
static Statement select_marked_costs = {"SELECT costs, shores FROM hexdb._read_block($1, $2)"};
static Statement select_coast = {
    "SELECT *, exits AS entries, array_fill(-1::bigint, ARRAY[cardinality(tails)]) AS roads,"
    " array_fill('NaN'::float8, ARRAY[cardinality(tails)]) AS rates"
    " FROM hexdb.coast_blocks WHERE build = $4 AND medium = ($1).coast AND block = $2"};
static Statement select_mask = {"SELECT * FROM hexdb.coast_cells WHERE build = $4 AND cell = $2"};
static Statement select_slice = {
    "SELECT (SELECT costs FROM hexdb.cost_blocks"
    " WHERE build = $4 AND profile = $5 AND slice = $8 AND block = $2)"};
static Statement select_marked_slice = {
    "SELECT (hexdb._read_block(hexdb._in_slice($1, array_position(($1).slices, $8)), $2)).costs"};
static Statement select_heights = {"SELECT hexdb._block_heights($1, $2) AS heights"};
static Statement select_roads = {"SELECT WHERE hexdb._has_roads_in($1, $2)"};
static Statement select_waypoints = {"SELECT * FROM hexdb._block_waypoints($1, $2, false)"};
static Statement select_marked_waypoints = {"SELECT * FROM hexdb._block_waypoints($1, $2)"};
static Statement select_distances = {
    "SELECT distances FROM hexdb.landmark_blocks"
    " WHERE index = ($1).guide.index AND block = $2 AND landmark = ANY ($6) ORDER BY landmark"};

/* A list in the row that SPI has just returned. */
static const void *
block_list(Host *host, GraphBlock *block, const char *name, Oid type, int count)
{
    Row row = row_from_spi();
    int found;
    const void *items = list_items(row_field(&row, name, get_array_type(type), 0), type, &found);

    if (items == NULL || found != count)
        host_fail(host, DAMAGED_BLOCK, block->id);
    return items;
}

static void
copy_list(Host *host, GraphBlock *block, void *to, const char *name, Oid type, int count)
{
    memcpy(to, block_list(host, block, name, type, count), (Size) count * get_typlen(type));
}

void
host_read_distances(Host *host, GraphBlock *block, int count, int32_t *to)
{
    SPI_connect();
    host_run_with(host, &select_distances, block->id, host->landmarks, 0);
    if (SPI_processed != count)
        host_fail(host, DAMAGED_BLOCK, block->id);
    for (int n = 0; n < count; n++)
    {
        Row row = {*SPI_tuptable->vals[n], SPI_tuptable->tupdesc};
        int found;
        const void *items = list_items(row_value(&row, "distances", INT4ARRAYOID), INT4OID, &found);

        if (found != BLOCK_CELLS)
            host_fail(host, DAMAGED_BLOCK, block->id);
        memcpy(to + n * BLOCK_CELLS, items, BLOCK_CELLS * sizeof(int32));
    }
    SPI_finish();
}

static void
open_narrows(Host *host, GraphBlock *block, const double *costs)
{
    for (int n = 0; n < block->coast->narrow_count; n++)
    {
        uint32 step = block->coast->narrows[n] - 1;

        if (step >= (uint32) (CELL_SIDES * block->size))
            host_fail(host, DAMAGED_BLOCK, block->id);
        block->costs[step] = costs[n];
    }
}

/* Those of the narrows may follow those of the steps. */
static void
copy_costs(Host *host, GraphBlock *block)
{
    Row row = row_from_spi();
    Datum list = row_field(&row, "costs", FLOAT8ARRAYOID, 0);
    int steps = CELL_SIDES * block->size;
    int count;
    const double *costs = list_items(list, FLOAT8OID, &count);

    if (!list)
    {
        for (int step = 0; step < steps; step++)
            block->costs[step] = INFINITY;
        return;
    }
    if (count < steps)
        host_fail(host, DAMAGED_BLOCK, block->id);
    memcpy(block->costs, costs, steps * sizeof(double));
    if (block->coast && count == steps + block->coast->narrow_count)
        open_narrows(host, block, costs + steps);
}

/* A packed map's block comes with its terrain. */
static void
use_terrain(Host *host, GraphBlock *block)
{
    const float *heights = block_list(host, block, "elevation_m", FLOAT4OID, block->row_count);

    if (host->built_in != NOT_BUILT_IN)
        derive_costs(&host->graph, block, host->built_in,
                     block_list(host, block, "flags", INT2OID, block->size), heights);
    else
        copy_costs(host, block);
    if (host->needs_heights && !block->heights)
    {
        block->heights = ALLOCATE(host, double, block->size);
        for (int row = 0; row < block->size; row++)
            block->heights[row] = heights[row];
    }
}

/* A packed map's block has no centers. */
static void
compute_points(Host *host, GraphBlock *block)
{
    if (host->site == NULL)
    {
        Row row;

        SPI_connect(); /* anew, so that the block's row stays the latest */
        host_run(host, &select_grid, 0);
        row = row_from_spi();
        host->site = MemoryContextAllocZero(host->memory, sizeof(Site));
        read_grid(host->site, DatumGetHeapTupleHeader(row_value(&row, "grid", type_named("grid"))));
        SPI_finish();
    }
    if (!host->site->has_points
        || !centers_of_cells(&host->site->grid, block->row_count, block->ids, block->points))
        host_fail(host, DAMAGED_BLOCK, block->id);
}

static void
copy_block(Host *host, GraphBlock *block)
{
    Row row = row_from_spi();
    int count;
    const int64 *ids = list_items(row_field(&row, "ids", INT8ARRAYOID, 0), INT8OID, &count);

    block_allocate(host, block, DatumGetInt32(row_value(&row, "size", INT4OID)), count);
    memcpy(block->ids, ids, count * sizeof(int64));
    if (row_field(&row, "xyz", FLOAT8ARRAYOID, 0))
        copy_list(host, block, block->points, "xyz", FLOAT8OID, 3 * count);
    else
        compute_points(host, block);
    copy_list(host, block, block->neighbors, "neighbors", INT2OID, CELL_SIDES * block->size);
    copy_list(host, block, block->edges, "edges", INT2OID, CELL_SIDES * block->size);
    if (row_field(&row, "flags", INT2ARRAYOID, 0))
        use_terrain(host, block);
    else
        copy_costs(host, block);
}

/*
 * Give each block that a block's rows lie in its `host_state`: for each cell, whether a part that
 * shares its ID's upper bits is marked. One query serves them all.
 */
static void
read_marks(Host *host, const GraphBlock *block)
{
    int64 *unknown = palloc(block->row_count * sizeof(int64));
    const int64 *parts;
    int count = 0;
    Row row;

    for (int i = 0; i < block->row_count; i = Max(i + 1, block->size))
    {
        GraphBlock *near = graph_find(&host->graph, i == 0 ? block->id : block_of(block->ids[i]));

        if (near->host_state != NULL)
            continue;
        near->host_state = MemoryContextAllocZero(host->memory, BLOCK_CELLS * sizeof(bool));
        unknown[count++] = near->id;
    }
    if (count == 0)
        return;
    host_run_with(host, &select_marks, 0, list_of(unknown, count, INT8OID), 0);
    row = row_from_spi();
    parts = list_argument(row_value(&row, "parts", INT8ARRAYOID), INT8OID, &count);
    for (int i = 0; i < count; i++)
    {
        bool *is_marked = graph_find(&host->graph, block_of(parts[i]))->host_state;

        if (is_marked)
            is_marked[index_in_block(parts[i])] = true;
    }
}

/* Whether a mark may touch one of the block's steps. Those of its halo lie in other blocks. */
static bool
is_marked(Host *host, const GraphBlock *block)
{
    read_marks(host, block);
    for (int row = 0; row < block->row_count; row++)
    {
        const GraphBlock *home =
            row < block->size ? block : graph_find(&host->graph, block_of(block->ids[row]));

        if (((bool *) home->host_state)[index_in_block(block->ids[row])])
            return true;
    }
    return false;
}

static int
length_of_list(const char *name, Oid type)
{
    Row row = row_from_spi();
    int count;

    list_items(row_field(&row, name, get_array_type(type), 0), type, &count);
    return count;
}

static void *
kept_list(Host *host, GraphBlock *block, const char *name, Oid type, int count)
{
    void *items = host_resize(host, NULL, (Size) count * get_typlen(type));

    if (count > 0)
        copy_list(host, block, items, name, type, count);
    return items;
}

static void
copy_waypoints(Host *host, GraphBlock *block)
{
    int count = length_of_list("keys", INT8OID);
    int link_count = length_of_list("tails", INT4OID);

    if (count == 0)
        return;
    block->waypoints = ALLOCATE(host, Waypoints, 1);
    *block->waypoints = (Waypoints){
        .count = count,
        .keys = kept_list(host, block, "keys", INT8OID, count),
        .cells = kept_list(host, block, "cells", INT8OID, count),
        .points = kept_list(host, block, "xyz", FLOAT8OID, 3 * count),
        .exits = kept_list(host, block, "exits", INT4OID, count),
        .entries = kept_list(host, block, "entries", INT4OID, count),
        .link_count = link_count,
        .tails = kept_list(host, block, "tails", INT4OID, link_count),
        .heads = kept_list(host, block, "heads", INT8OID, link_count),
        .head_cells = kept_list(host, block, "head_cells", INT8OID, link_count),
        .roads = kept_list(host, block, "roads", INT8OID, link_count),
        .rates = kept_list(host, block, "rates", FLOAT8OID, link_count),
    };
}

static void
copy_coast(Host *host, GraphBlock *block)
{
    Coast *coast = block->coast = ALLOCATE(host, Coast, 1);

    coast->size = length_of_list("shores", INT4OID);
    coast->narrow_count = length_of_list("narrows", INT2OID);
    coast->narrows = kept_list(host, block, "narrows", INT2OID, coast->narrow_count);
    coast->built_in_costs = kept_list(host, block, "narrow_costs", FLOAT8OID, coast->narrow_count);
    block->shores = kept_list(host, block, "shores", INT4OID, coast->size);
    if (host->graph.is_ground)
        copy_waypoints(host, block);
}

void
host_read_mask(Host *host, int64_t cell, Mask *mask)
{
    GraphBlock *block = graph_find(&host->graph, block_of(cell));

    SPI_connect();
    if (host_run(host, &select_mask, cell))
    {
        copy_list(host, block, &mask->frame, "frame", FLOAT8OID, sizeof(Frame) / sizeof(double));
        mask->count = length_of_list("rows", INT2OID);
        mask->rows = kept_list(host, block, "rows", INT2OID, mask->count);
        mask->starts = kept_list(host, block, "starts", INT2OID, mask->count);
        mask->ends = kept_list(host, block, "ends", INT2OID, mask->count);
        mask->patches = kept_list(host, block, "patches", INT2OID, mask->count);
    }
    SPI_finish();
}

static void
read_ground(Host *host, GraphBlock *block)
{
    if (host->needs_heights && !block->heights && host_run(host, &select_heights, block->id))
        block->heights = kept_list(host, block, "heights", FLOAT8OID, block->size);
    if ((block->has_marks
         || find_sorted(host->piece_blocks, host->piece_block_count, block->id) >= 0
         || (host->has_roads && host_run(host, &select_roads, block->id)))
        && host_run(host, block->has_marks ? &select_marked_waypoints : &select_waypoints,
                    block->id))
        copy_waypoints(host, block);
}

void
host_read_block(Host *host, GraphBlock *block)
{
    SPI_connect();
    if (host->graph.medium && !block->was_read && host_run(host, &select_coast, block->id))
        copy_coast(host, block);
    if (host_run(host, &select_block, block->id))
    {
        copy_block(host, block);
        if (block->coast && block->coast->size != block->size)
            host_fail(host, DAMAGED_BLOCK, block->id);
        if (block->coast && host->built_in != NOT_BUILT_IN)
            open_narrows(host, block, block->coast->built_in_costs);
        block->has_marks = host->has_marks && is_marked(host, block);
        if (block->has_marks && host_run(host, &select_marked_costs, block->id))
        {
            copy_costs(host, block);
            if (block->coast)
                copy_list(host, block, block->shores, "shores", INT4OID, block->size);
        }
        if (host->graph.is_ground && !block->was_read)
            read_ground(host, block);
    }
    SPI_finish();
}

void
host_read_slice(Host *host, GraphBlock *block, int slice)
{
    Datum own = host->slice;

    SPI_connect();
    host->slice = Int64GetDatum(host->slices[slice]);
    host_run(host, block->has_marks ? &select_marked_slice : &select_slice, block->id);
    host->slice = own;
    copy_costs(host, block);
    SPI_finish();
}
