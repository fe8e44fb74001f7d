/*
 * Blocks come through SPI, so the caller's snapshot and rights apply to them. What marks mean is
 * written once, in SQL: the few blocks that a mark touches take their costs from there.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "catalog/pg_type.h"
#include "common/hashfn.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"
#include "utils/typcache.h"

#include "graph.h"

typedef struct BlockEntry
{
	int64		id;
	GraphBlock *block;
	char		status;
} BlockEntry;

#define SH_PREFIX blocks
#define SH_ELEMENT_TYPE BlockEntry
#define SH_KEY_TYPE int64
#define SH_KEY id
#define SH_HASH_KEY(table, key) murmurhash32((uint32) ((key) ^ ((key) >> 32)))
#define SH_EQUAL(table, a, b) ((a) == (b))
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

/* Every statement takes $1 the graph, $2 an ID, $3 the map, $4 its build and $5 the profile. */
typedef struct Statement
{
	const char *text;
	SPIPlanPtr	plan;
	Oid			record_type;	/* it changes if hexdb is dropped and installed again */
} Statement;

static Statement select_block = {
	.text = "SELECT size, ids, neighbors, edges, xyz, (SELECT costs FROM hexdb.cost_blocks"
	" WHERE build = $4 AND profile = $5 AND block = $2)"
	" FROM hexdb.graph_blocks WHERE build = $4 AND block = $2"
};
static Statement select_marks = {.text = "SELECT hexdb._marked_parts($1, $2) AS parts"};
static Statement select_marked_costs = {.text = "SELECT (hexdb._read_block($1, $2)).costs"};
static Statement refuse_cell = {.text = "SELECT hexdb._refuse_cell($3, $2)"};
static Statement refuse_block = {.text = "SELECT hexdb._refuse_block($3, $2)"};

/* Run a statement, and tell whether it gave a row. SPI must be connected. */
static bool
run(Graph *graph, Statement *statement, int64 id)
{
	Oid			types[] = {graph->record_type, INT8OID, TEXTOID, INT8OID, TEXTOID};
	Datum		values[] = {
		graph->record, Int64GetDatum(id), graph->map, graph->build, graph->profile
	};

	if (statement->record_type != graph->record_type)
	{
		SPIPlanPtr	plan = SPI_prepare_cursor(statement->text, lengthof(types), types,
											  CURSOR_OPT_GENERIC_PLAN);

		if (plan == NULL || SPI_keepplan(plan) != 0)
			elog(ERROR, "could not prepare \"%s\"", statement->text);
		statement->plan = plan;
		statement->record_type = graph->record_type;
	}
	if (SPI_execute_plan(statement->plan, values, graph->has_costs ? "     " : "    n",
						 true, 1) != SPI_OK_SELECT)
		elog(ERROR, "could not run \"%s\"", statement->text);
	return SPI_processed > 0;
}

void
graph_refuse_cell(Graph *graph, int64 cell)
{
	SPI_connect();
	run(graph, &refuse_cell, cell);
	elog(ERROR, "cell " INT64_FORMAT " is not on the map", cell);
}

void
graph_refuse_block(Graph *graph, int64 id)
{
	SPI_connect();
	run(graph, &refuse_block, id);
	elog(ERROR, "block " INT64_FORMAT " is damaged", id);
}

/* A field by its name. With `is_null` left out, the field must have a value. */
static Datum
field(HeapTuple tuple, TupleDesc fields, const char *name, Oid type, bool *is_null)
{
	int			number = SPI_fnumber(fields, name);
	bool		is_missing;
	Datum		value;

	if (number <= 0 || SPI_gettypeid(fields, number) != type)
		ereport(ERROR,
				errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("hexdb_native does not match the installed schema (field \"%s\").", name),
				errhint("Run 'hexdb init', and build the extension again."));
	value = SPI_getbinval(tuple, fields, number, &is_missing);
	if (is_null)
		*is_null = is_missing;
	else if (is_missing)
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED), errmsg("\"%s\" is NULL.", name));
	return value;
}

Graph *
graph_open(HeapTupleHeader record)
{
	Graph	   *graph = palloc0(sizeof(Graph));
	HeapTupleData tuple = {.t_len = HeapTupleHeaderGetDatumLength(record), .t_data = record};
	TupleDesc	fields;
	bool		no_profile;
	bool		no_network;

	graph->record_type = GetSysCacheOid2(TYPENAMENSP, Anum_pg_type_oid, CStringGetDatum("_graph"),
										 ObjectIdGetDatum(get_namespace_oid("hexdb", false)));
	if (HeapTupleHeaderGetTypeId(record) != graph->record_type)
		ereport(ERROR,
				errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("The graph must be of type hexdb._graph."));

	fields = lookup_rowtype_tupdesc(graph->record_type, -1);
	graph->map = field(&tuple, fields, "map", TEXTOID, NULL);
	graph->build = field(&tuple, fields, "build", INT8OID, NULL);
	graph->is_plane = DatumGetBool(field(&tuple, fields, "is_plane", BOOLOID, NULL));
	graph->scale_m = DatumGetFloat8(field(&tuple, fields, "scale_m", FLOAT8OID, NULL));
	graph->rate = DatumGetFloat8(field(&tuple, fields, "rate", FLOAT8OID, NULL));
	graph->has_marks = DatumGetBool(field(&tuple, fields, "has_marks", BOOLOID, NULL));
	graph->profile = field(&tuple, fields, "profile", TEXTOID, &no_profile);
	field(&tuple, fields, "network", TEXTOID, &no_network);
	ReleaseTupleDesc(fields);

	graph->has_costs = !no_profile && no_network;
	graph->record = PointerGetDatum(record);
	graph->memory = CurrentMemoryContext;
	graph->blocks = blocks_create(graph->memory, 64, NULL);
	return graph;
}

GraphBlock *
graph_find(Graph *graph, int64 id)
{
	bool		is_known;
	BlockEntry *entry = blocks_insert(graph->blocks, id, &is_known);

	if (!is_known)
	{
		entry->block = MemoryContextAllocZero(graph->memory, sizeof(GraphBlock));
		entry->block->id = id;
	}
	return entry->block;
}

GraphBlock *
graph_block(Graph *graph, int64 id)
{
	GraphBlock *block = graph_find(graph, id);

	if (!block->is_read)
		graph_read(graph, block);
	return block;
}

/* How many elements a plain list of this type has; -1 if the array is anything else. */
static int
list_length_of(ArrayType *array, Oid type)
{
	if (ARR_ELEMTYPE(array) != type || ARR_NDIM(array) > 1 || array_contains_nulls(array))
		return -1;
	if (ARR_NDIM(array) == 0)
		return 0;
	return ARR_LBOUND(array)[0] == 1 ? ARR_DIMS(array)[0] : -1;
}

const int64 *
graph_id_list(ArrayType *array, int *count)
{
	if ((*count = list_length_of(array, INT8OID)) < 0)
		ereport(ERROR,
				errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("IDs must come as a plain list, without NULLs."));
	return (const int64 *) ARR_DATA_PTR(array);
}

/* An array in the row that SPI has just returned, or NULL. */
static ArrayType *
array_column(const char *name, Oid array_type)
{
	bool		is_null;
	Datum		value = field(SPI_tuptable->vals[0], SPI_tuptable->tupdesc, name, array_type,
							  &is_null);

	return is_null ? NULL : DatumGetArrayTypeP(value);
}

static void
copy_list(Graph *graph, GraphBlock *block, void *to, ArrayType *array, Oid type,
		  int count, Size width)
{
	if (array == NULL || list_length_of(array, type) != count ||
		ARR_SIZE(array) < ARR_DATA_OFFSET(array) + count * width)
		graph_refuse_block(graph, block->id);
	memcpy(to, ARR_DATA_PTR(array), count * width);
}

static void
copy_costs(Graph *graph, GraphBlock *block)
{
	ArrayType  *costs = array_column("costs", FLOAT8ARRAYOID);
	int			steps = CELL_SIDES * block->size;

	if (costs)
		copy_list(graph, block, block->costs, costs, FLOAT8OID, steps, sizeof(double));
	else
		for (int step = 0; step < steps; step++)
			block->costs[step] = INFINITY;
}

/* Fill the block from SPI's row. Its arrays share one allocation, which starts at `ids`. */
static void
copy_block(Graph *graph, GraphBlock *block)
{
	ArrayType  *ids = array_column("ids", INT8ARRAYOID);
	int			count = ids ? list_length_of(ids, INT8OID) : -1;
	int			size = DatumGetInt32(field(SPI_tuptable->vals[0], SPI_tuptable->tupdesc,
										   "size", INT4OID, NULL));
	int			steps;

	if (size < 1 || size > BLOCK_CELLS || count < size || count > PG_INT16_MAX / 8)
		graph_refuse_block(graph, block->id);
	steps = CELL_SIDES * size;
	block->size = size;
	block->id_count = count;
	block->ids = MemoryContextAlloc(graph->memory,
									count * (sizeof(int64) + 3 * sizeof(double)) +
									steps * (sizeof(double) + 2 * sizeof(int16)));
	block->xyz = (double *) (block->ids + count);
	block->costs = block->xyz + 3 * count;
	block->neighbors = (int16 *) (block->costs + steps);
	block->edges = block->neighbors + steps;

	copy_list(graph, block, block->ids, ids, INT8OID, count, sizeof(int64));
	copy_list(graph, block, block->xyz, array_column("xyz", FLOAT8ARRAYOID),
			  FLOAT8OID, 3 * count, sizeof(double));
	copy_list(graph, block, block->neighbors, array_column("neighbors", INT2ARRAYOID),
			  INT2OID, steps, sizeof(int16));
	copy_list(graph, block, block->edges, array_column("edges", INT2ARRAYOID),
			  INT2OID, steps, sizeof(int16));
	copy_costs(graph, block);
}

static bool
is_sound(const GraphBlock *block)
{
	int			count = block->id_count;
	bool		is_wrong = false;

	for (int place = 0; place < count; place++)
		is_wrong |= block->ids[place] <= 0 || (block->ids[place] & 7) != 0;
	for (int place = 0; place < block->size; place++)
		is_wrong |= cell_block(block->ids[place]) != block->id ||
			(place > 0 && block->ids[place] <= block->ids[place - 1]);
	for (int i = 0; i < 3 * count; i++)
		is_wrong |= !isfinite(block->xyz[i]);
	for (int step = 0; step < CELL_SIDES * block->size; step++)
	{
		unsigned	neighbor = block->neighbors[step];
		unsigned	owner = (block->edges[step] >> 3) - 1;

		is_wrong |= (neighbor > (unsigned) count) | (block->costs[step] < 0) |
			((neighbor != 0) & (owner >= (unsigned) count));
	}
	return !is_wrong;
}

static void
read_marks(Graph *graph, GraphBlock *block)
{
	const int64 *parts;
	int			count;

	run(graph, &select_marks, block->id);
	parts = graph_id_list(array_column("parts", INT8ARRAYOID), &count);
	for (int i = 0; i < count; i++)
		block->marked[cell_code(parts[i]) / 64] |= UINT64CONST(1) << cell_code(parts[i]) % 64;
	block->marks_known = true;
}

/* Whether a mark may touch one of the block's steps. Those of its halo lie in other blocks. */
static bool
is_marked(Graph *graph, const GraphBlock *block)
{
	GraphBlock *home = NULL;

	for (int place = 0; place < block->id_count; place++)
	{
		int64		cell = block->ids[place];

		if (home == NULL || home->id != cell_block(cell))
			home = graph_find(graph, cell_block(cell));
		if (!home->marks_known)
			read_marks(graph, home);
		if (home->marked[cell_code(cell) / 64] >> cell_code(cell) % 64 & 1)
			return true;
	}
	return false;
}

void
graph_read(Graph *graph, GraphBlock *block)
{
	CHECK_FOR_INTERRUPTS();
	SPI_connect();
	if (run(graph, &select_block, block->id))
	{
		copy_block(graph, block);
		if (!is_sound(block))
			graph_refuse_block(graph, block->id);
		if (graph->has_marks && is_marked(graph, block) &&
			run(graph, &select_marked_costs, block->id))
			copy_costs(graph, block);
	}
	SPI_finish();
	block->is_read = true;
}

void
graph_release(GraphBlock *block)
{
	if (block->ids)
		pfree(block->ids);
	block->ids = NULL;
	block->size = block->id_count = 0;
	block->is_read = false;
}

int
block_place(const GraphBlock *block, int64 cell)
{
	int			low = 0;
	int			high = block->size;

	if (high == BLOCK_CELLS)
		return cell == cell_from_code(block->id, cell_code(cell)) ? cell_code(cell) : NO_PLACE;
	while (low < high)
	{
		int			middle = (low + high) / 2;

		if (block->ids[middle] < cell)
			low = middle + 1;
		else
			high = middle;
	}
	return low < block->size && block->ids[low] == cell ? low : NO_PLACE;
}
