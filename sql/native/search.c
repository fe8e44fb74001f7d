/*
 * hexdb._search_kernel of sql/search.sql, step for step: the same nodes in the same order, and
 * so the same rows to the last bit.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "utils/memutils.h"
#include "utils/tuplestore.h"

#include "graph.h"
#include "heap.h"

#define NO_NODE (-1)
#define MIN_BLOCKS_HELD 128

typedef struct Visit
{
	double		cost;
	int32		parent;
	int16		step;			/* in the parent's block */
	bool		is_settled;
	bool		is_target;
} Visit;

/* What the search knows of one block's cells. A node is slot * BLOCK_CELLS + cell_code(). */
typedef struct Slot
{
	GraphBlock *block;
	int32		first_node;
	int			waiting;		/* how many of its cells are reached but not settled */
	int32	   *origins;		/* by code, once settled; NULL if there is one source */
	Visit		nodes[BLOCK_CELLS];
} Slot;

typedef struct Search
{
	Graph	   *graph;
	double		max_cost;
	bool		is_backward;
	int			source_count;
	int64		only_source;
	int			targets_left;
	double		rate;
	double		goal[3];

	Heap		heap;
	MemoryContext slot_memory;	/* palloc would round each up to twice its size */
	Slot	  **slots;
	int			slot_count;
	int			slot_capacity;
	int			blocks_held;
	int			max_blocks_held;
} Search;

enum
{
	CELL, COST, SOURCE, PREVIOUS, LENGTH_M, CELLS, EDGES, COSTS, AGG_COSTS, COLUMN_COUNT
};

static inline Slot *
slot_of(const Search *search, int32 node)
{
	return search->slots[(uint32) node / BLOCK_CELLS];
}

static inline Visit *
node_at(const Search *search, int32 node)
{
	return &slot_of(search, node)->nodes[(uint32) node % BLOCK_CELLS];
}

static inline int64
node_cell(const Search *search, int32 node)
{
	return cell_from_code(slot_of(search, node)->block->id, (uint32) node % BLOCK_CELLS);
}

static Slot *
slot_for(Search *search, int64 cell)
{
	GraphBlock *block = graph_find(search->graph, cell_block(cell));
	Slot	   *slot = block->state;

	if (slot)
		return slot;
	if (search->slot_count == search->slot_capacity)
	{
		if (search->slot_capacity > PG_INT32_MAX / BLOCK_CELLS / 2)
			ereport(ERROR,
					errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
					errmsg("The search has met too many cells."),
					errhint("Use a coarser map, or a lower max_cost."));
		search->slot_capacity *= 2;
		search->slots = repalloc(search->slots, search->slot_capacity * sizeof(Slot *));
	}
	block->state = slot = MemoryContextAlloc(search->slot_memory, sizeof(Slot));
	slot->block = block;
	slot->first_node = search->slot_count * BLOCK_CELLS;
	slot->waiting = 0;
	slot->origins = search->source_count > 1 ? palloc(BLOCK_CELLS * sizeof(int32)) : NULL;
	for (int code = 0; code < BLOCK_CELLS; code++)
		slot->nodes[code] = (Visit) {.cost = INFINITY, .parent = NO_NODE};
	search->slots[search->slot_count++] = slot;
	return slot;
}

static inline const GraphBlock *
read_block(Search *search, Slot *slot)
{
	if (!slot->block->is_read)
	{
		graph_read(search->graph, slot->block);
		search->blocks_held++;
	}
	return slot->block;
}

/* Let go of the blocks that the frontier has passed, so that only the nodes grow with the area. */
static void
release_passed_blocks(Search *search)
{
	for (int i = 0; i < search->slot_count; i++)
	{
		Slot	   *slot = search->slots[i];

		if (slot->block->is_read && slot->waiting == 0)
		{
			graph_release(slot->block);
			search->blocks_held--;
		}
	}
	search->max_blocks_held = search->blocks_held + Max(search->blocks_held / 2, MIN_BLOCKS_HELD);
}

/* The cost from one of a block's own cells to a neighbor; infinite if there is no such step. */
static double
step_cost(const GraphBlock *block, int64 cell, int64 neighbor)
{
	int			place = block_place(block, cell);

	for (int side = 0; side < CELL_SIDES && place != NO_PLACE; side++)
	{
		int			step = CELL_SIDES * place + side;
		int			far_place = block_neighbor(block, step);

		if (far_place != NO_PLACE && block->ids[far_place] == neighbor)
			return block->costs[step];
	}
	return INFINITY;
}

static void
relax_steps(Search *search, Slot *slot, int32 node, int place)
{
	const GraphBlock *block = slot->block;
	double		cost = node_at(search, node)->cost;

	for (int step = CELL_SIDES * place; step < CELL_SIDES * (place + 1); step++)
	{
		int			far_place = block_neighbor(block, step);
		int64		far_cell;
		Slot	   *far_slot;
		Visit	   *far;
		double		key;

		if (far_place == NO_PLACE || !(block->costs[step] < INFINITY || search->is_backward))
			continue;
		far_cell = block->ids[far_place];
		far_slot = far_place < block->size ? slot : slot_for(search, far_cell);
		far = &far_slot->nodes[cell_code(far_cell)];
		if (far->is_settled)
			continue;

		key = cost + (search->is_backward
					  ? step_cost(read_block(search, far_slot), far_cell, block->ids[place])
					  : block->costs[step]);
		if (!(key < far->cost) || key > search->max_cost)
			continue;
		far_slot->waiting += far->cost == INFINITY;
		far->cost = key;
		far->parent = node;
		far->step = step;

		if (search->rate > 0)
			key += search->rate *
				graph_distance_m(search->graph, block_point(block, far_place), search->goal);
		heap_push(&search->heap, key, far_slot->first_node + cell_code(far_cell));
	}
}

static Datum
list_of(Datum *values, int count, Oid type)
{
	return PointerGetDatum(construct_array(values, count, type, 8, FLOAT8PASSBYVAL,
										   TYPALIGN_DOUBLE));
}

/* Fill the row's last five columns with the path that led to a node. */
static void
trace_back(Search *search, int32 last, Datum *row)
{
	int			count = 0;
	int32	   *nodes;
	Datum	   *cells,
			   *edges,
			   *costs,
			   *agg_costs;
	double		length_m = 0;

	for (int32 node = last; node != NO_NODE; node = node_at(search, node)->parent)
		count++;
	nodes = palloc(count * sizeof(int32));
	cells = palloc(count * sizeof(Datum));
	edges = palloc(count * sizeof(Datum));
	costs = palloc(count * sizeof(Datum));
	agg_costs = palloc(count * sizeof(Datum));
	for (int32 node = last, n = count - 1; n >= 0; node = node_at(search, node)->parent, n--)
	{
		nodes[n] = node;
		cells[n] = Int64GetDatum(node_cell(search, node));
		agg_costs[n] = Float8GetDatum(node_at(search, node)->cost);
	}

	for (int n = 0; n < count - 1; n++)
	{
		const GraphBlock *block = read_block(search, slot_of(search, nodes[n]));
		int			step = node_at(search, nodes[n + 1])->step;
		int			place = step / CELL_SIDES;
		int			far_place = place < block->size ? block_neighbor(block, step) : NO_PLACE;

		if (far_place == NO_PLACE)
			graph_refuse_block(search->graph, block->id);
		length_m += graph_distance_m(search->graph, block_point(block, far_place),
									 block_point(block, place));
		edges[n] = Int64GetDatum(block_edge(block, step));
		costs[n] = Float8GetDatum(search->is_backward
								  ? step_cost(read_block(search, slot_of(search, nodes[n + 1])),
											  block->ids[far_place], block->ids[place])
								  : block->costs[step]);
	}
	row[LENGTH_M] = Float8GetDatum(length_m);
	row[CELLS] = list_of(cells, count, INT8OID);
	row[EDGES] = list_of(edges, count - 1, INT8OID);
	row[COSTS] = list_of(costs, count - 1, FLOAT8OID);
	row[AGG_COSTS] = list_of(agg_costs, count, FLOAT8OID);
}

static void
add_row(Search *search, ReturnSetInfo *result, int32 node, bool with_path)
{
	const Visit *found = node_at(search, node);
	const int32 *origins = slot_of(search, node)->origins;
	Datum		row[COLUMN_COUNT] = {0};
	bool		is_null[COLUMN_COUNT] = {0};

	row[CELL] = Int64GetDatum(node_cell(search, node));
	row[COST] = Float8GetDatum(found->cost);
	row[SOURCE] = Int64GetDatum(origins ? node_cell(search, origins[node % BLOCK_CELLS])
								: search->only_source);
	if (!(is_null[PREVIOUS] = found->parent == NO_NODE))
		row[PREVIOUS] = Int64GetDatum(node_cell(search, found->parent));
	if (with_path)
		trace_back(search, node, row);
	else
		memset(&is_null[LENGTH_M], true, COLUMN_COUNT - LENGTH_M);
	tuplestore_putvalues(result->setResult, result->setDesc, row, is_null);
}

static Slot *
slot_of_stored(Search *search, int64 cell)
{
	Slot	   *slot = slot_for(search, cell);

	CHECK_FOR_INTERRUPTS();
	if (block_place(read_block(search, slot), cell) == NO_PLACE)
		graph_refuse_cell(search->graph, cell);
	return slot;
}

static void
add_sources(Search *search, ArrayType *array)
{
	const int64 *sources = graph_id_list(array, &search->source_count);

	for (int i = 0; i < search->source_count; i++)
	{
		Slot	   *slot = slot_of_stored(search, sources[i]);
		Visit	   *node = &slot->nodes[cell_code(sources[i])];

		slot->waiting += node->cost == INFINITY;
		node->cost = 0;
		heap_push(&search->heap, 0, slot->first_node + cell_code(sources[i]));
		search->only_source = sources[i];
	}
}

static void
add_targets(Search *search, ArrayType *array)
{
	int			count;
	const int64 *targets = graph_id_list(array, &count);

	for (int i = 0; i < count; i++)
	{
		Slot	   *slot = slot_of_stored(search, targets[i]);
		Visit	   *node = &slot->nodes[cell_code(targets[i])];

		search->targets_left += !node->is_target;
		node->is_target = true;
		memcpy(search->goal, block_point(slot->block, block_place(slot->block, targets[i])),
			   sizeof(search->goal));
	}
	if (search->targets_left == 1)
		search->rate = search->graph->rate * (1 - 1e-9);
}

/*
 * A wide frontier outgrows the processor's cache, and then waiting for memory is most of the time.
 * So ask for what a node will need while the one before it is worked on.
 */
static pg_attribute_always_inline void
prefetch_node(const Search *search, int32 node)
{
	const Slot *slot = slot_of(search, node);
	const GraphBlock *block = slot->block;
	int			code = (uint32) node % BLOCK_CELLS;

	prefetch(&slot->nodes[code]);
	if (block->size < BLOCK_CELLS)
		return;
	prefetch(&block->ids[code]);
	prefetch(&block->neighbors[CELL_SIDES * code]);
	prefetch(&block->costs[CELL_SIDES * code]);
	prefetch(&block->costs[CELL_SIDES * (code + 1) - 1]);
	prefetch(block_point(block, code & ~3));
	prefetch(block_point(block, code | 3));
}

static void
settle_cells(Search *search, ReturnSetInfo *result, int32 max_cells, bool has_targets)
{
	MemoryContext row_memory = AllocSetContextCreate(CurrentMemoryContext, "hexdb search row",
													 ALLOCSET_DEFAULT_SIZES);

	for (int32 settled = 0; search->heap.count > 0 && settled < max_cells;)
	{
		int32		node = heap_pop(&search->heap);
		int			code = (uint32) node % BLOCK_CELLS;
		Slot	   *slot = slot_of(search, node);
		Visit	   *found = &slot->nodes[code];
		int			place;

		if (search->heap.count > 0)
			prefetch_node(search, search->heap.items[1].node);
		if (found->is_settled)
			continue;
		CHECK_FOR_INTERRUPTS();
		if (search->blocks_held > search->max_blocks_held)
			release_passed_blocks(search);
		found->is_settled = true;
		slot->waiting--;
		settled++;
		if (slot->origins)
			slot->origins[code] = found->parent == NO_NODE ? node
				: slot_of(search, found->parent)->origins[found->parent % BLOCK_CELLS];

		place = block_place(read_block(search, slot), cell_from_code(slot->block->id, code));
		if (place == NO_PLACE)
			graph_refuse_block(search->graph, slot->block->id);

		if (!has_targets || found->is_target)
		{
			MemoryContext outer = MemoryContextSwitchTo(row_memory);

			add_row(search, result, node, has_targets);
			MemoryContextSwitchTo(outer);
			MemoryContextReset(row_memory);
			if (has_targets && --search->targets_left == 0)
				break;
		}
		relax_steps(search, slot, node, place);
	}
}

PG_FUNCTION_INFO_V1(hexdb_search);

/* (map, graph, sources, targets, max_cost, max_cells, reverse), of which targets may be NULL */
Datum
hexdb_search(PG_FUNCTION_ARGS)
{
	ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;
	bool		has_targets = !PG_ARGISNULL(3);
	MemoryContext memory;
	MemoryContext outer;
	Search		search = {.slot_capacity = 64, .max_blocks_held = MIN_BLOCKS_HELD};

	InitMaterializedSRF(fcinfo, 0);
	for (int i = 0; i < PG_NARGS(); i++)
		if (i != 3 && PG_ARGISNULL(i))
			return (Datum) 0;

	memory = AllocSetContextCreate(CurrentMemoryContext, "hexdb search", ALLOCSET_DEFAULT_SIZES);
	outer = MemoryContextSwitchTo(memory);
	search.graph = graph_open(PG_GETARG_HEAPTUPLEHEADER(1));
	search.max_cost = PG_GETARG_FLOAT8(4);
	search.is_backward = PG_GETARG_BOOL(6);
	search.heap = heap_make();
	search.slot_memory = SlabContextCreate(memory, "hexdb slots", 64 * 1024, sizeof(Slot));
	search.slots = palloc(search.slot_capacity * sizeof(Slot *));

	add_sources(&search, PG_GETARG_ARRAYTYPE_P(2));
	if (has_targets)
		add_targets(&search, PG_GETARG_ARRAYTYPE_P(3));
	if (!has_targets || search.targets_left > 0)
		settle_cells(&search, result, PG_GETARG_INT32(5), has_targets);

	MemoryContextSwitchTo(outer);
	MemoryContextDelete(memory);
	return (Datum) 0;
}
