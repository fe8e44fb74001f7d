#include "postgres.h"

#include "access/xact.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "site.h"
#include "values.h"

/* A regional map's cells are read 64 at a time, and remembered up to about 10 MB. */
#define PATCH_SHIFT 9
#define MAX_PATCHES 250000

/* The greatest that PostGIS takes as it is. */
#define MAX_SRID 998999

#define MAX_ARGUMENTS 4

typedef struct Patch
{
    int64 number;
    uint64 stored; /* a bit for each cell */
} Patch;

/* One for each kind of part. A plan for any map would lock the partitions of all. */
typedef struct ShapePlans
{
    char map[NAMEDATALEN];
    SPIPlanPtr of_kind[KIND_CORNER + 1];
} ShapePlans;

/* Grids */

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

void
read_grid(Site *site, HeapTupleHeader grid)
{
    const Datum none = Int32GetDatum(PG_INT32_MIN);
    Row row = row_of_type(grid, "grid");
    Datum frequency = row_field(&row, "frequency", INT4OID, none);
    const char *shape = text_in(&row, "shape");

    if (strcmp(shape, "plane") == 0)
        site->has_lattice =
            frequency == none
            && grid_on_plane(&site->grid, number_in(&row, "side"), number_in(&row, "origin_x"),
                             number_in(&row, "origin_y"), number_in(&row, "meters_per_unit"));
    else
        site->has_lattice = grid_on_solid(&site->grid, shape, DatumGetInt32(frequency),
                                          text_in(&row, "projection"), number_in(&row, "radius_m"));
    site->srid = DatumGetInt32(row_field(&row, "srid", INT4OID, none));
    site->has_points =
        site->has_lattice && !site->grid.is_recursive && site->srid >= 0 && site->srid <= MAX_SRID;
}

/* Maps */

static inline View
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

static inline bool
is_current(View view)
{
    View now = current_view();

    return view.xmax == now.xmax && view.running == now.running && view.command == now.command
           && view.subtransaction == now.subtransaction && view.user == now.user;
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

static struct varlena *
kept(Site *site, const struct varlena *value)
{
    return memcpy(MemoryContextAlloc(site->context, VARSIZE_ANY(value)), value, VARSIZE_ANY(value));
}

static void
read_map(Site *site, text *map)
{
    static SPIPlanPtr plan;
    const char *query = "SELECT hexdb._grid(m) AS grid, region IS NULL AS is_whole, cell_count, "
                        "storage OPERATOR(pg_catalog.=) 'tables' AS has_shapes "
                        "FROM hexdb.maps m WHERE name OPERATOR(pg_catalog.=) $1";

    SPI_connect();
    if (fetch_row(&plan, query, map, 0))
    {
        Row row = row_from_spi();
        Datum grid = row_value(&row, "grid", type_named("grid"));

        site->is_whole = DatumGetBool(row_value(&row, "is_whole", BOOLOID));
        site->has_shapes = DatumGetBool(row_value(&row, "has_shapes", BOOLOID));
        site->cell_count = DatumGetInt64(row_value(&row, "cell_count", INT8OID));
        site->grid_row = kept(site, PG_DETOAST_DATUM(grid));
        read_grid(site, (HeapTupleHeader) site->grid_row);
    }
    SPI_finish();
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

static uint64
stored_in_patch(Site *site, int64 number)
{
    Patch *patch;
    uint64 stored;

    if (site->patches == NULL)
    {
        HASHCTL layout = {.keysize = sizeof(int64), .entrysize = sizeof(Patch)};

        layout.hcxt = site->context;
        site->patches =
            hash_create("hexdb patches", 16, &layout, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
    }
    if ((patch = hash_search(site->patches, &number, HASH_FIND, NULL)) != NULL)
        return patch->stored;
    stored = read_patch(site->key, number);
    if (hash_get_num_entries(site->patches) < MAX_PATCHES)
    {
        patch = hash_search(site->patches, &number, HASH_ENTER, NULL);
        patch->stored = stored;
    }
    return stored;
}

/* A map stores its cells, and all their edges and corners. */
bool
region_stores(Site *site, int64 part)
{
    int64_t cells[MAX_SIDES];
    int count = cells_at_part(&site->grid, part, cells);

    for (int k = 0; k < count; k++)
        if (stored_in_patch(site, cells[k] >> PATCH_SHIFT) >> (cells[k] >> SLOT_BITS & 63) & 1)
            return true;
    return false;
}

static SPIPlanPtr *
shape_plan(text *map, Kind kind)
{
    static HTAB *maps;
    ShapePlans *plans;
    bool is_known;

    if (maps == NULL)
        maps = hash_create("hexdb plans", 8,
                           &(HASHCTL){.keysize = NAMEDATALEN, .entrysize = sizeof(ShapePlans)},
                           HASH_ELEM | HASH_STRINGS);
    plans = hash_search(maps, text_to_cstring(map), HASH_ENTER, &is_known);
    if (!is_known)
        memset(plans->of_kind, 0, sizeof(plans->of_kind));
    return &plans->of_kind[kind];
}

bytea *
stored_shape(Site *site, int64 part)
{
    static SPIPlanPtr writer;
    SPIPlanPtr *plan = shape_plan(site->key, kind_of(part));
    const char *query = "SELECT hexdb._stored_geometry_sql($1, $2)";
    bytea *ewkb = NULL;

    SPI_connect();
    if (*plan == NULL && fetch_row(&writer, query, site->key, part))
        query = SPI_getvalue(SPI_tuptable->vals[0], SPI_tuptable->tupdesc, 1);
    if (fetch_row(plan, query, site->key, part))
    {
        Row row = row_from_spi();

        ewkb = (bytea *) DatumGetPointer(
            SPI_datumTransfer(row_value(&row, "geom", BYTEAOID), false, -1));
    }
    SPI_finish();
    return ewkb;
}

/* Call sites */

/* Not get_fn_expr_arg_stable, since PL/pgSQL's variables pass that test too. */
static bool
starts_with_constant(const Node *call)
{
    return call != NULL && IsA(call, FuncExpr) && IsA(linitial(((FuncExpr *) call)->args), Const);
}

static Site *
new_site(FmgrInfo *function)
{
    Site *site = MemoryContextAllocZero(function->fn_mcxt, sizeof(Site));
    Oid *types;
    int count;

    get_func_signature(function->fn_oid, &types, &count);
    site->is_map = types[0] == TEXTOID;
    site->is_constant = starts_with_constant(function->fn_expr);
    site->context = AllocSetContextCreate(function->fn_mcxt, "hexdb site", ALLOCSET_SMALL_SIZES);
    return site;
}

static bool
is_key(const Site *site, const struct varlena *key)
{
    return VARSIZE_ANY_EXHDR(site->key) == VARSIZE_ANY_EXHDR(key)
           && memcmp(VARDATA_ANY(site->key), VARDATA_ANY(key), VARSIZE_ANY_EXHDR(key)) == 0;
}

static void
forget(Site *site)
{
    site->key = site->grid_row = NULL;
    site->patches = NULL;
    site->has_lattice = site->has_points = site->has_shapes = false;
    site->is_whole = true;
    site->nesting.factor = 0;
    MemoryContextReset(site->context);
}

static pg_noinline Site *
read_site(FunctionCallInfo fcinfo)
{
    FmgrInfo *function = fcinfo->flinfo;
    Site *site = function->fn_extra;

    if (site == NULL)
        site = function->fn_extra = new_site(function);
    forget(site);
    if (site->is_map)
    {
        site->view = current_view();
        read_map(site, PG_GETARG_TEXT_PP(0));
    }
    else
        read_grid(site, PG_GETARG_HEAPTUPLEHEADER(0));
    site->key = kept(site, PG_GETARG_VARLENA_PP(0));
    site->is_settled = site->is_constant && !site->is_map;
    return site;
}

Site *
check_site(FunctionCallInfo fcinfo)
{
    Site *site = fcinfo->flinfo->fn_extra;

    if (site == NULL || site->key == NULL
        || !(site->is_constant || is_key(site, PG_GETARG_VARLENA_PP(0))))
        return read_site(fcinfo);
    return !site->is_map || is_current(site->view) ? site : read_site(fcinfo);
}

Datum
pass_on(FunctionCallInfo fcinfo, const char *signature)
{
    LOCAL_FCINFO(call, MAX_ARGUMENTS);
    Site *site = fcinfo->flinfo->fn_extra;
    Datum result;

    if (!OidIsValid(site->twin.fn_oid))
    {
        char *text = psprintf(signature, site->is_map ? "pg_catalog.text" : "hexdb._any_grid");
        Datum twin = DirectFunctionCall1(regprocedurein, CStringGetDatum(text));

        fmgr_info_cxt(DatumGetObjectId(twin), &site->twin, fcinfo->flinfo->fn_mcxt);
    }
    InitFunctionCallInfoData(*call, &site->twin, PG_NARGS(), PG_GET_COLLATION(), NULL,
                             fcinfo->resultinfo);
    for (int k = 0; k < PG_NARGS(); k++)
        call->args[k] = fcinfo->args[k];
    result = FunctionCallInvoke(call);
    fcinfo->isnull = call->isnull;
    return result;
}
