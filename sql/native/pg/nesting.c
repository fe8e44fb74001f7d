/* A cell's parent, and all the coarse cells that it lies in. */
#include "postgres.h"

#include "../core/rings.h"
#include "site.h"
#include "values.h"

PG_FUNCTION_INFO_V1(hexdb_parent);
PG_FUNCTION_INFO_V1(hexdb_parents);

/* NULL unless the grid and the factor are sound. */
static inline const Nesting *
nesting_of(FunctionCallInfo fcinfo)
{
    Site *site = site_of(fcinfo);
    int factor = PG_GETARG_INT32(2);

    if (factor > 0 && factor == site->nesting.factor)
        return &site->nesting;
    return site->has_lattice && nest(&site->nesting, &site->grid, factor) ? &site->nesting : NULL;
}

Datum
hexdb_parent(PG_FUNCTION_ARGS)
{
    const Nesting *nesting = nesting_of(fcinfo);
    int64 parent = nesting ? parent_of(nesting, PG_GETARG_INT64(1)) : NO_CELL;

    if (parent == NO_CELL)
        return pass_on(fcinfo, "hexdb._parent(%s, hexdb._id, integer)");
    PG_RETURN_INT64(parent);
}

Datum
hexdb_parents(PG_FUNCTION_ARGS)
{
    const Nesting *nesting = nesting_of(fcinfo);
    int64 cell = PG_GETARG_INT64(1);

    if (nesting == NULL || kind_of(cell) != KIND_CELL || !is_part(&nesting->fine, cell))
        return pass_on(fcinfo, "hexdb._parents(%s, hexdb._id, integer)");

    int64_t cells[MAX_SIDES];
    int count = cells_at_part(&nesting->coarse, coarse_part(nesting, cell), cells);

    sort_ids(cells, count);
    return list_of(cells, count, INT8OID);
}
