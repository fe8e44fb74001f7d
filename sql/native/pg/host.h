/* PostgreSQL as the core's host, for the length of one call. */
#ifndef HEXDB_PG_HOST_H
#define HEXDB_PG_HOST_H

#include "executor/spi.h"
#include "fmgr.h"

#include "../core/built_in_costs.h"
#include "../core/landmarks.h"
#include "values.h"

struct Host
{
    Graph graph;
    MemoryContext memory;
    MemoryContext outer;

    /* The hexdb._graph, whole and by field */
    Row record;
    Datum map;
    Datum build;
    Datum profile; /* 0 if no costs are stored for this graph */
    Datum slice;
    BuiltIn built_in;
    bool has_marks;

    struct Site *site; /* for its grid, once a packed map's block has been read */

    /* Set by host_read_guide */
    Datum landmarks;

    /* Set by host_read_slices */
    const int64 *slices;

    /* Set by host_read_ground */
    bool needs_heights;
    bool has_roads;
    const int64 *piece_blocks;
    int piece_block_count;
};

/*
 * Every statement takes $1 the graph, $2 an ID, $3 the map, $4 its build, $5 the profile, lists of
 * IDs, $6, and of numbers, $7, and $8 the slice.
 */
typedef struct Statement
{
    const char *text;
    SPIPlanPtr plan;
    Oid record_type; /* it changes if hexdb is dropped and installed again */
} Statement;

/* Every kernel takes (map, graph, …). Until host_end, palloc gives memory that host_end frees. */
extern Host *host_begin(FunctionCallInfo fcinfo);
extern void host_end(Host *host);

/* Run a statement, and tell whether it gave a row. SPI must be connected. A list may be 0. */
extern bool host_run(Host *host, Statement *statement, int64 id);
extern bool host_run_with(Host *host, Statement *statement, int64 id, Datum ids, Datum numbers);

/* From here on, read each block's waypoints too, and its heights if they are needed. */
extern void host_read_ground(Host *host, bool needs_heights);

/* When each slice of a search with a departure begins. There are none without one. */
extern const double *host_read_slices(Host *host, int *count);

/* What steers a search by the graph's index, or NULL. */
extern Guide *host_read_guide(Host *host);

/* Whether an argument is NULL, other than the one that may be. */
extern bool lacks_argument(FunctionCallInfo fcinfo, int optional);

#endif
