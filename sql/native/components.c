/* hexdb._components_kernel of sql/search.sql: union-find, with a set's lowest node as its root. */
#include "postgres.h"

#include "funcapi.h"
#include "miscadmin.h"
#include "utils/memutils.h"
#include "utils/tuplestore.h"

#include "graph.h"

#define ALONE (-1)

static int32
root_of(int32 *parents, int32 node)
{
	if (parents[node] == ALONE)
		return node;
	while (parents[node] != node)
	{
		parents[node] = parents[parents[node]];
		node = parents[node];
	}
	return node;
}

/* A listed block's state is its stretch of `parents`. */
static int32
node_of(Graph *graph, const int32 *parents, const GraphBlock *block, int64 cell)
{
	if (block->state == NULL)
		graph_refuse_block(graph, block->id);
	return (int32) ((int32 *) block->state - parents) + cell_code(cell);
}

static void
join_steps(Graph *graph, int32 *parents, const GraphBlock *block)
{
	for (int step = 0; step < CELL_SIDES * block->size; step++)
	{
		int			far_place = block_neighbor(block, step);
		int64		far_cell;
		const GraphBlock *far_block;
		int32		near,
					far;

		if (far_place == NO_PLACE || !(block->costs[step] < INFINITY))
			continue;
		far_cell = block->ids[far_place];
		far_block = far_place < block->size ? block : graph_find(graph, cell_block(far_cell));
		near = root_of(parents, node_of(graph, parents, block, block->ids[step / CELL_SIDES]));
		far = root_of(parents, node_of(graph, parents, far_block, far_cell));
		parents[near] = parents[far] = Min(near, far);
	}
}

PG_FUNCTION_INFO_V1(hexdb_components);

/* (map, graph, block_ids) */
Datum
hexdb_components(PG_FUNCTION_ARGS)
{
	ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;
	MemoryContext memory;
	MemoryContext outer;
	Graph	   *graph;
	const int64 *ids;
	int			count;
	int32	   *parents;

	InitMaterializedSRF(fcinfo, 0);
	memory = AllocSetContextCreate(CurrentMemoryContext, "hexdb components",
								   ALLOCSET_DEFAULT_SIZES);
	outer = MemoryContextSwitchTo(memory);
	graph = graph_open(PG_GETARG_HEAPTUPLEHEADER(1));
	ids = graph_id_list(PG_GETARG_ARRAYTYPE_P(2), &count);
	if (count > PG_INT32_MAX / BLOCK_CELLS)
		ereport(ERROR,
				errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("The map has too many cells for components."),
				errhint("Use a coarser map."));

	parents = palloc_extended((Size) count * BLOCK_CELLS * sizeof(int32), MCXT_ALLOC_HUGE);
	for (int32 node = 0; node < count * BLOCK_CELLS; node++)
		parents[node] = ALONE;
	for (int slot = 0; slot < count; slot++)
		graph_find(graph, ids[slot])->state = parents + slot * BLOCK_CELLS;
	for (int slot = 0; slot < count; slot++)
	{
		GraphBlock *block = graph_block(graph, ids[slot]);

		join_steps(graph, parents, block);
		graph_release(block);
	}

	for (int32 node = 0; node < count * BLOCK_CELLS; node++)
	{
		int32		root = root_of(parents, node);
		bool		is_null[2] = {false, false};
		Datum		row[2] = {
			Int64GetDatum(cell_from_code(ids[node / BLOCK_CELLS], node % BLOCK_CELLS)),
			Int64GetDatum(cell_from_code(ids[root / BLOCK_CELLS], root % BLOCK_CELLS))
		};

		CHECK_FOR_INTERRUPTS();
		if (parents[node] != ALONE)
			tuplestore_putvalues(result->setResult, result->setDesc, row, is_null);
	}

	MemoryContextSwitchTo(outer);
	MemoryContextDelete(memory);
	return (Datum) 0;
}
