/*
 * cell_at, by grid and by map.
 *
 * Only the common case is here. Whatever else comes (an error to report, a recursive projection,
 * a point to transform) goes to the PL/pgSQL kernel, so each rule and message exists once.
 */
#include "postgres.h"

#include <math.h>

#include "access/xact.h"
#include "executor/spi.h"
#include "fmgr.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/hsearch.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "../core/grid.h"
#include "../core/ids.h"
#include "values.h"

PG_FUNCTION_INFO_V1(hexdb_grid_cell_at);
PG_FUNCTION_INFO_V1(hexdb_map_cell_at);

/* A regional map's cells are read 64 at a time, and remembered up to about 10 MB. */
#define PATCH_SHIFT 9
#define MAX_PATCHES 250000

#ifdef WORDS_BIGENDIAN
#define EWKB_OWN_ORDER 0
#else
#define EWKB_OWN_ORDER 1
#endif
#define EWKB_POINT 1
#define EWKB_HAS_SRID 0x20000000
#define EWKB_FLAGS 0xE0000000

typedef struct Patch
{
    int64 number;
    uint64 stored; /* a bit for each cell */
} Patch;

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

/* What one call site knows of its latest grid or map. */
typedef struct Site
{
    MemoryContext context; /* holds `key` and `patches` */
    struct varlena *key;   /* the first argument, or NULL */
    View view;
    Grid grid;
    int32 srid;
    bool is_computable;
    bool is_whole;
    HTAB *patches;
    FmgrInfo general_kernel;
} Site;

static Site *
site_of(FunctionCallInfo fcinfo)
{
    FmgrInfo *function = fcinfo->flinfo;

    if (function->fn_extra == NULL)
    {
        Site *site = MemoryContextAllocZero(function->fn_mcxt, sizeof(Site));

        site->context =
            AllocSetContextCreate(function->fn_mcxt, "hexdb look-up", ALLOCSET_SMALL_SIZES);
        function->fn_extra = site;
    }
    return function->fn_extra;
}

static bool
knows(const Site *site, const struct varlena *key)
{
    return site->key != NULL && VARSIZE_ANY_EXHDR(site->key) == VARSIZE_ANY_EXHDR(key)
           && memcmp(VARDATA_ANY(site->key), VARDATA_ANY(key), VARSIZE_ANY_EXHDR(key)) == 0;
}

static void
forget(Site *site)
{
    site->key = NULL;
    site->patches = NULL;
    MemoryContextReset(site->context);
}

static void
remember(Site *site, const struct varlena *key)
{
    site->key = memcpy(MemoryContextAlloc(site->context, VARSIZE_ANY(key)), key, VARSIZE_ANY(key));
}

/* Pass the call on to the PL/pgSQL kernel with this signature. */
static Datum
pass_on(FunctionCallInfo fcinfo, Site *site, const char *signature)
{
    LOCAL_FCINFO(call, 3);
    Datum result;

    if (!OidIsValid(site->general_kernel.fn_oid))
    {
        Datum kernel = DirectFunctionCall1(regprocedurein, CStringGetDatum(signature));

        fmgr_info_cxt(DatumGetObjectId(kernel), &site->general_kernel, fcinfo->flinfo->fn_mcxt);
    }
    InitFunctionCallInfoData(*call, &site->general_kernel, PG_NARGS(), PG_GET_COLLATION(), NULL,
                             NULL);
    for (int k = 0; k < PG_NARGS(); k++)
        call->args[k] = fcinfo->args[k];
    result = FunctionCallInvoke(call);
    fcinfo->isnull = call->isnull;
    return result;
}

static bool
take(StringInfo bytes, void *value, int size)
{
    if (bytes->len - bytes->cursor < size)
        return false;
    memcpy(value, bytes->data + bytes->cursor, size);
    bytes->cursor += size;
    return true;
}

/* False unless the geometry is a point that needs no transforming. An empty one gives NaNs. */
static bool
read_point(bytea *ewkb, int32 grid_srid, double *x, double *y)
{
    StringInfoData bytes = {.data = VARDATA_ANY(ewkb), .len = VARSIZE_ANY_EXHDR(ewkb)};
    uint8 order;
    uint32 type;
    int32 srid = grid_srid;

    return take(&bytes, &order, sizeof(order)) && order == EWKB_OWN_ORDER
           && take(&bytes, &type, sizeof(type)) && (type & ~EWKB_FLAGS) == EWKB_POINT
           && (!(type & EWKB_HAS_SRID) || take(&bytes, &srid, sizeof(srid))) && srid == grid_srid
           && take(&bytes, x, sizeof(*x)) && take(&bytes, y, sizeof(*y));
}

/* The cell at the arguments that follow the first, or NO_CELL if this is not the common case. */
static int64
compute_cell(FunctionCallInfo fcinfo, const Site *site)
{
    double x;
    double y;

    if (!site->is_computable)
        return NO_CELL;
    if (PG_NARGS() == 3)
        return grid_cell_at(&site->grid, PG_GETARG_FLOAT8(1), PG_GETARG_FLOAT8(2));
    if (read_point(PG_GETARG_BYTEA_PP(1), site->srid, &x, &y))
        return grid_cell_at(&site->grid, x, y);
    return NO_CELL;
}

static double
number_in(Row *row, const char *name)
{
    return DatumGetFloat8(row_field(row, name, FLOAT8OID, Float8GetDatum(NAN)));
}

static const char *
text_in(Row *row, const char *name)
{
    Datum value = row_field(row, name, TEXTOID, 0);

    return value ? TextDatumGetCString(value) : "";
}

/* Take in a row with the columns of hexdb.grid. */
static void
read_grid(Site *site, Row row)
{
    const Datum none = Int32GetDatum(PG_INT32_MIN);
    Datum frequency = row_field(&row, "frequency", INT4OID, none);
    double meters_per_unit = number_in(&row, "meters_per_unit");

    site->srid = DatumGetInt32(row_field(&row, "srid", INT4OID, none));
    if (strcmp(text_in(&row, "shape"), "plane") == 0)
        site->is_computable =
            frequency == none && meters_per_unit > 0 && isfinite(meters_per_unit)
            && grid_on_plane(&site->grid, number_in(&row, "side"), number_in(&row, "origin_x"),
                             number_in(&row, "origin_y"));
    else
        site->is_computable =
            grid_on_solid(&site->grid, text_in(&row, "shape"), DatumGetInt32(frequency),
                          text_in(&row, "projection"), number_in(&row, "radius_m"));
}

/* By grid */

Datum
hexdb_grid_cell_at(PG_FUNCTION_ARGS)
{
    Site *site = site_of(fcinfo);
    HeapTupleHeader grid = PG_GETARG_HEAPTUPLEHEADER(0);
    int64 cell;

    if (!knows(site, (struct varlena *) grid))
    {
        forget(site);
        read_grid(site, row_of_type(grid, "grid"));
        remember(site, (struct varlena *) grid);
    }
    if ((cell = compute_cell(fcinfo, site)) != NO_CELL)
        PG_RETURN_INT64(cell);
    return pass_on(fcinfo, site,
                   PG_NARGS() == 3
                       ? "hexdb._cell_at(hexdb.grid, hexdb._coordinate, hexdb._coordinate)"
                       : "hexdb._cell_at(hexdb._any_grid, hexdb._ewkb)");
}

/* By map */

static View
current_view(void)
{
    Snapshot snapshot = ActiveSnapshotSet() ? GetActiveSnapshot() : NULL;

    if (snapshot == NULL)
        elog(ERROR, "cannot read a map without a snapshot");
    return (View){
        snapshot->xmax,   snapshot->xcnt + snapshot->subxcnt,
        snapshot->curcid, GetCurrentSubTransactionId(),
        GetUserId(),
    };
}

/* Run a query of a map's name and one number, keeping its plan. True if it found a row. */
static bool
fetch_row(SPIPlanPtr *plan, const char *query, text *map, int64 number)
{
    Oid types[] = {TEXTOID, INT8OID};
    Datum values[] = {PointerGetDatum(map), Int64GetDatum(number)};

    if (*plan == NULL)
    {
        SPIPlanPtr prepared = SPI_prepare_cursor(query, 2, types, CURSOR_OPT_GENERIC_PLAN);

        if (prepared == NULL || SPI_keepplan(prepared) != 0)
            elog(ERROR, "could not prepare \"%s\"", query);
        *plan = prepared;
    }
    if (SPI_execute_plan(*plan, values, NULL, true, 1) != SPI_OK_SELECT)
        elog(ERROR, "could not run \"%s\"", query);
    return SPI_processed == 1;
}

static void
read_map(Site *site, text *map, View view)
{
    static SPIPlanPtr plan;
    const char *query =
        "SELECT region IS NULL AS is_whole, shape, frequency, projection, radius_m, srid, side, "
        "origin_x, "
        "origin_y, meters_per_unit FROM hexdb.maps WHERE name OPERATOR(pg_catalog.=) $1";

    forget(site);
    site->is_computable = false;
    SPI_connect();
    if (fetch_row(&plan, query, map, 0))
    {
        Row row = row_from_spi();

        site->is_whole = DatumGetBool(row_value(&row, "is_whole", BOOLOID));
        read_grid(site, row);
    }
    SPI_finish();
    site->view = view;
    remember(site, map);
}

static uint64
read_patch(text *map, int64 number)
{
    static SPIPlanPtr plan;
    uint64 stored = 0;

    SPI_connect();
    if (fetch_row(&plan, "SELECT hexdb._stored_patch($1, $2) AS bits", map, number))
    {
        Row row = row_from_spi();

        stored = DatumGetInt64(row_field(&row, "bits", INT8OID, Int64GetDatum(0)));
    }
    SPI_finish();
    return stored;
}

static bool
is_stored(Site *site, text *map, int64 cell)
{
    int64 number = cell >> PATCH_SHIFT;
    Patch *patch;

    if (site->patches == NULL)
    {
        HASHCTL layout = {.keysize = sizeof(int64), .entrysize = sizeof(Patch)};

        layout.hcxt = site->context;
        site->patches =
            hash_create("hexdb patches", 16, &layout, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
    }
    if ((patch = hash_search(site->patches, &number, HASH_FIND, NULL)) == NULL)
    {
        uint64 stored = read_patch(map, number);

        if (hash_get_num_entries(site->patches) >= MAX_PATCHES)
            return stored >> (cell >> 3 & 63) & 1;
        patch = hash_search(site->patches, &number, HASH_ENTER, NULL);
        patch->stored = stored;
    }
    return patch->stored >> (cell >> 3 & 63) & 1;
}

Datum
hexdb_map_cell_at(PG_FUNCTION_ARGS)
{
    Site *site = site_of(fcinfo);
    text *map = PG_GETARG_TEXT_PP(0);
    View view = current_view();
    int64 cell;

    if (!knows(site, map) || memcmp(&site->view, &view, sizeof(View)) != 0)
        read_map(site, map, view);
    if ((cell = compute_cell(fcinfo, site)) == NO_CELL)
        return pass_on(fcinfo, site,
                       PG_NARGS() == 3
                           ? "hexdb._cell_at(pg_catalog.text, hexdb._coordinate, hexdb._coordinate)"
                           : "hexdb._cell_at(pg_catalog.text, hexdb._ewkb)");
    if (site->is_whole || is_stored(site, map, cell))
        PG_RETURN_INT64(cell);
    PG_RETURN_NULL();
}
