/*
 * What one call site of a kernel knows of its first argument, which is a grid or a map's name.
 *
 * Only the common case is in C. Whatever else comes (an error to report, a recursive projection, a
 * point to transform) goes to the kernel's twin in PL/pgSQL, so each rule and message exists once.
 */
#ifndef HEXDB_SITE_H
#define HEXDB_SITE_H

#include "access/htup.h"
#include "fmgr.h"
#include "utils/hsearch.h"

#include "../core/nesting.h"

/*
 * All that decides which rows a query sees. PL/pgSQL keeps a call site for a whole transaction,
 * during which a map may be replaced. With xmax fixed, the set of running transactions can only
 * shrink, so its size stands for the set.
 */
typedef struct View
{
    TransactionId xmax;
    uint32 running;
    CommandId command;
    SubTransactionId subtransaction;
    Oid user;
} View;

typedef struct Site
{
    bool is_constant;
    bool is_settled; /* it is a constant grid, and has been read */
    bool has_lattice;
    bool has_points;
    Grid grid;
    int32 srid;
    Nesting nesting; /* by the latest factor; that is 0 if there was none */

    /* Of a map. A grid counts as a whole one. */
    bool is_map;
    bool is_whole;
    bool has_shapes; /* in its tables */
    int64 cell_count;
    struct varlena *grid_row; /* NULL if there is no such map */
    View view;
    HTAB *patches;

    MemoryContext context; /* holds `key`, `grid_row` and `patches` */
    struct varlena *key;   /* the argument, or NULL */
    FmgrInfo twin;
} Site;

/* Fill in the fields that come from a hexdb.grid. */
extern void read_grid(Site *site, HeapTupleHeader grid);

extern Site *check_site(FunctionCallInfo fcinfo);

static inline Site *
site_of(FunctionCallInfo fcinfo)
{
    Site *site = fcinfo->flinfo->fn_extra;

    return site != NULL && site->is_settled ? site : check_site(fcinfo);
}

extern bool region_stores(Site *site, int64 part);

/* Whether the map stores a part of its grid. */
static inline bool
site_stores(Site *site, int64 part)
{
    return site->is_whole || region_stores(site, part);
}

/* The EWKB that such a map's tables have for a part, or NULL. */
extern bytea *stored_shape(Site *site, int64 part);

/* Pass the call on to the twin with this signature, in which %s is the type of the grid or map. */
extern Datum pass_on(FunctionCallInfo fcinfo, const char *signature);

#endif
