/* cell_at, by grid and by map; and a map's grid. */
#include "postgres.h"

#include "ewkb.h"
#include "site.h"
#include "values.h"

PG_FUNCTION_INFO_V1(hexdb_cell_at);
PG_FUNCTION_INFO_V1(hexdb_grid_of);

/* The cell at the arguments that follow the first, or NO_CELL if this is not the common case. */
static int64
compute_cell(FunctionCallInfo fcinfo, const Site *site)
{
    double x;
    double y;

    if (!site->has_points)
        return NO_CELL;
    if (PG_NARGS() == 3)
        return grid_cell_at(&site->grid, PG_GETARG_FLOAT8(1), PG_GETARG_FLOAT8(2));
    if (read_point(PG_GETARG_BYTEA_PP(1), site->srid, &x, &y))
        return grid_cell_at(&site->grid, x, y);
    return NO_CELL;
}

Datum
hexdb_cell_at(PG_FUNCTION_ARGS)
{
    Site *site = site_of(fcinfo);
    int64 cell = compute_cell(fcinfo, site);

    if (cell == NO_CELL)
        return pass_on(fcinfo, PG_NARGS() == 3
                                   ? "hexdb._cell_at(%s, hexdb._coordinate, hexdb._coordinate)"
                                   : "hexdb._cell_at(%s, hexdb._ewkb)");
    if (site_stores(site, cell))
        PG_RETURN_INT64(cell);
    PG_RETURN_NULL();
}

Datum
hexdb_grid_of(PG_FUNCTION_ARGS)
{
    Site *site;
    Size size;

    if (fcinfo->flinfo->fn_extra == NULL)
        require(get_fn_expr_rettype(fcinfo->flinfo) == type_named("grid"), "a hexdb.grid");
    site = site_of(fcinfo);
    if (site->grid_row == NULL)
        return pass_on(fcinfo, "hexdb._grid_of(varchar, hexdb._any_grid)");
    if (site->is_constant) /* it is read anew only in a later statement, so it outlasts its use */
        PG_RETURN_POINTER(site->grid_row);
    size = VARSIZE_ANY(site->grid_row);
    PG_RETURN_POINTER(memcpy(palloc(size), site->grid_row, size));
}
