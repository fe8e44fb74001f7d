/* PostgreSQL as the core's host, for the length of one call. */
#ifndef HEXDB_PG_HOST_H
#define HEXDB_PG_HOST_H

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

/* Every kernel takes (map, graph, …). Until host_end, palloc gives memory that host_end frees. */
extern Host *host_begin(FunctionCallInfo fcinfo);
extern void host_end(Host *host);

/* From here on, read each block's waypoints too, and its heights if they are needed. */
extern void host_read_ground(Host *host, bool needs_heights);

/* When each slice of a search with a departure begins. There are none without one. */
extern const double *host_read_slices(Host *host, int *count);

/* What steers a search by the graph's index, or NULL. */
extern Guide *host_read_guide(Host *host);

/* Whether an argument is NULL, other than the one that may be. */
extern bool lacks_argument(FunctionCallInfo fcinfo, int optional);

#endif
