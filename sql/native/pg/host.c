/* One call of a kernel: its arguments, its memory, its statements and its errors. */
#include "postgres.h"

#include "access/htup_details.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/memutils.h"

#include "host.h"

static Statement select_crossing = {"SELECT WHERE hexdb._crosses_wall($1, $6, $7)"};
static Statement refuse_cell = {"SELECT hexdb._refuse_cell($3, $2)"};
static Statement refuse_block = {"SELECT hexdb._refuse_block($3, $2)"};

bool
host_run_with(Host *host, Statement *statement, int64 id, Datum ids, Datum numbers)
{
    Oid types[] = {host->record.fields->tdtypeid,
                   INT8OID,
                   TEXTOID,
                   INT8OID,
                   TEXTOID,
                   INT8ARRAYOID,
                   FLOAT8ARRAYOID,
                   TIMESTAMPTZOID};
    Datum values[] = {PointerGetDatum(host->record.tuple.t_data),
                      Int64GetDatum(id),
                      host->map,
                      host->build,
                      host->profile,
                      ids,
                      numbers,
                      host->slice};
    char nulls[] = {
        ' ', ' ', ' ', ' ', host->profile ? ' ' : 'n', ids ? ' ' : 'n', numbers ? ' ' : 'n', ' '};

    if (statement->record_type != types[0])
    {
        SPIPlanPtr plan =
            SPI_prepare_cursor(statement->text, lengthof(types), types, CURSOR_OPT_GENERIC_PLAN);

        if (plan == NULL || SPI_keepplan(plan) != 0)
            elog(ERROR, "could not prepare \"%s\"", statement->text);
        statement->plan = plan;
        statement->record_type = types[0];
    }
    if (SPI_execute_plan(statement->plan, values, nulls, true, 0) != SPI_OK_SELECT)
        elog(ERROR, "could not run \"%s\"", statement->text);
    return SPI_processed > 0;
}

bool
host_run(Host *host, Statement *statement, int64 id)
{
    return host_run_with(host, statement, id, 0, 0);
}

/* One call */

bool
lacks_argument(FunctionCallInfo fcinfo, int optional)
{
    for (int i = 0; i < PG_NARGS(); i++)
        if (i != optional && PG_ARGISNULL(i))
            return true;
    return false;
}

Host *
host_begin(FunctionCallInfo fcinfo)
{
    MemoryContext memory =
        AllocSetContextCreate(CurrentMemoryContext, "hexdb kernel", ALLOCSET_DEFAULT_SIZES);
    Host *host = MemoryContextAllocZero(memory, sizeof(Host));
    Row *record = &host->record;
    Datum coast;

    host->memory = memory;
    host->outer = MemoryContextSwitchTo(memory);
    *record = row_of_type(PG_GETARG_HEAPTUPLEHEADER(1), "_graph");
    host->map = row_value(record, "map", TEXTOID);
    host->build = row_value(record, "build", INT8OID);
    host->slice = row_value(record, "slice", TIMESTAMPTZOID);
    host->has_marks = DatumGetBool(row_value(record, "has_marks", BOOLOID));
    if (!row_field(record, "network", TEXTOID, 0))
        host->profile = row_field(record, "profile", TEXTOID, 0);
    if (host->profile)
        host->built_in = built_in_named(TextDatumGetCString(host->profile));
    host->graph = (Graph){
        .host = host,
        .is_plane = DatumGetBool(row_value(record, "is_plane", BOOLOID)),
        .scale_m = DatumGetFloat8(row_value(record, "scale_m", FLOAT8OID)),
        .rate = DatumGetFloat8(row_value(record, "rate", FLOAT8OID)),
    };
    if ((coast = row_field(record, "coast", TEXTOID, 0)))
        host->graph.medium = strcmp(TextDatumGetCString(coast), "water") ? -1 : 1;
    return host;
}

void
host_read_ground(Host *host, bool needs_heights)
{
    host->graph.is_ground = true;
    host->needs_heights = needs_heights;
    host->has_roads = DatumGetBool(row_value(&host->record, "has_roads", BOOLOID));
    host->piece_blocks = list_argument(row_value(&host->record, "piece_blocks", INT8ARRAYOID),
                                       INT8OID, &host->piece_block_count);
}

const double *
host_read_slices(Host *host, int *count)
{
    Row *record = &host->record;
    int found;
    const double *starts =
        list_items(row_field(record, "slice_starts", FLOAT8ARRAYOID, 0), FLOAT8OID, count);

    host->slices =
        list_items(row_field(record, "slices", TIMESTAMPTZARRAYOID, 0), TIMESTAMPTZOID, &found);
    require(found == *count, "a start for each slice");
    return starts;
}

Guide *
host_read_guide(Host *host)
{
    Oid type = SPI_gettypeid(host->record.fields, SPI_fnumber(host->record.fields, "guide"));
    Datum value = row_field(&host->record, "guide", type, 0);
    Guide *guide;
    int count;
    Row row;

    if (!value)
        return NULL;
    row = row_of_type(DatumGetHeapTupleHeader(value), "_guide");
    host->landmarks = row_value(&row, "landmarks", INT8ARRAYOID);
    guide = palloc0(sizeof(Guide));
    guide->quantum = DatumGetFloat8(row_value(&row, "quantum", FLOAT8OID));
    guide->signs = list_argument(row_value(&row, "signs", INT4ARRAYOID), INT4OID, &count);
    guide->goals = list_argument(row_value(&row, "goals", INT4ARRAYOID), INT4OID, &guide->count);
    require(count == guide->count && count <= MAX_GUIDING_LANDMARKS, "a guide of few landmarks");
    return guide;
}

void
host_end(Host *host)
{
    MemoryContextSwitchTo(host->outer);
    MemoryContextDelete(host->memory);
}

/* What the core asks */

void *
host_resize(Host *host, void *memory, size_t size)
{
    return memory ? repalloc_huge(memory, size) : MemoryContextAllocHuge(host->memory, size);
}

void
host_free(Host *host, void *memory)
{
    if (memory)
        pfree(memory);
}

void
host_check_cancel(void)
{
    CHECK_FOR_INTERRUPTS();
}

void
host_fail(Host *host, Failure failure, int64_t id)
{
    if (failure == TOO_MANY_CELLS)
        ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                errmsg("The search has met too many cells."),
                errhint("Use a coarser map, or a lower max_cost."));
    if (failure == CLOSED_STEP)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("This needs a path of open steps."));
    SPI_connect();
    host_run(host, failure == CELL_OFF_MAP ? &refuse_cell : &refuse_block, id);
    elog(ERROR, "cannot use " INT64_FORMAT, (int64) id);
}

bool
host_crosses_wall(Host *host, const int64_t *cells, int count, Vector from, Vector to)
{
    bool crosses;

    SPI_connect();
    crosses = host_run_with(host, &select_crossing, 0, list_of(cells, count, INT8OID),
                            list_of((Vector[]){from, to}, 6, FLOAT8OID));
    SPI_finish();
    return crosses;
}
