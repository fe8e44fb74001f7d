/* Any-angle lines: the twin of hexdb._smooth_kernel in sql/smoothing.sql, which explains them. */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include "sight.h"

#define LEEWAY 1.05
#define ROUNDING (1 + 1e-6)
#define PASSES 3

static void
refuse(const char *need)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("Smoothing needs %s.", need));
}

/* The step from one of a block's own cells to a neighbor. */
static int
open_step(const GraphBlock *block, int place, int64 neighbor)
{
	for (int step = CELL_SIDES * place; step < CELL_SIDES * (place + 1); step++)
	{
		int			far = block_neighbor(block, step);

		if (far != NO_PLACE && block->ids[far] == neighbor && block->costs[step] < INFINITY)
			return step;
	}
	refuse("a path of open steps");
	pg_unreachable();
}

/* Fill in a path's centers and its steps' ceilings, and choose how dearness is judged. */
static void
survey_path(Lookout *lookout, const int64 *cells, int count, Triple *centers, double *ceilings)
{
	Graph	   *graph = lookout->graph;
	double	   *costs = palloc(count * sizeof(double));
	double	   *rates = palloc(count * sizeof(double));
	double		dearest = 0;
	int			lead = 0;

	for (int n = 0; n < count; n++)
	{
		GraphBlock *block = graph_block(graph, cell_block(cells[n]));
		int			place = block_place(block, cells[n]);
		int			step;

		CHECK_FOR_INTERRUPTS();
		if (place == NO_PLACE)
			graph_refuse_cell(graph, cells[n]);
		centers[n] = triple_at(block_point(block, place));
		if (n == count - 1)
			break;
		step = open_step(block, place, cells[n + 1]);
		costs[n] = block->costs[step];
		rates[n] = costs[n] / graph_distance_m(graph, block_point(block, block_neighbor(block, step)),
											   block_point(block, place));
		if (n > 0)
			lead += (costs[n] == costs[n - 1]) -
				(rates[n] <= rates[n - 1] * ROUNDING && rates[n - 1] <= rates[n] * ROUNDING);
	}
	lookout->per_step = lead > 0;
	if (lookout->per_step)
		rates = costs;
	for (int n = 0; n < count - 1; n++)
		dearest = Max(dearest, rates[n]);
	for (int n = 0; n < count - 1; n++)
		ceilings[n] = Min(rates[n] * LEEWAY, dearest * ROUNDING);
}

/* `ends` is six numbers, or NULL to run from center to center. */
static Stations
path_stations(Lookout *lookout, const int64 *cells, int count, const double *ends)
{
	Graph	   *graph = lookout->graph;
	Triple	   *centers = palloc(count * sizeof(Triple));
	double	   *ceilings = palloc(count * sizeof(double));
	Stations	stations = {0};
	int			last = count - 1;

	survey_path(lookout, cells, count, centers, ceilings);
	for (int quarter = 0; ends && quarter < 4; quarter++)
		stations_add(&stations, station_between(graph, triple_at(ends), centers[0], quarter / 4.0,
												cells[0], ceilings[0]));
	stations_add(&stations, station_between(graph, centers[0], centers[0], 0, cells[0], ceilings[0]));
	for (int n = 1; n < count; n++)
		for (int half = 1; half >= 0; half--)
			stations_add(&stations, station_between(graph, centers[n], centers[n - 1], half / 2.0,
													cells[n], ceilings[n - 1]));
	for (int quarter = 3; ends && quarter >= 0; quarter--)
		stations_add(&stations, station_between(graph, triple_at(ends + 3), centers[last],
												quarter / 4.0, cells[last], ceilings[last - 1]));
	return stations;
}

/* One pull. Gives the tightened line's stations, and among them its bends. */
static void
pull(Lookout *lookout, const Stations *stations, Stations *pulled, Stations *bends)
{
	const Station *items = stations->items;
	Stations	sighted = {0};
	Stations	crossings = {0};

	pulled->count = bends->count = 0;
	stations_add(pulled, items[0]);
	stations_add(bends, items[0]);
	for (int here = 0, clear; here < stations->count - 1; here = clear)
	{
		int			hidden = stations->count;
		Station		bend = items[clear = here + 1];

		crossings.count = 0;
		for (int probe = hidden - 1; probe > clear; probe = (clear + hidden) / 2)
		{
			double		ceiling = items[probe].ceiling;

			CHECK_FOR_INTERRUPTS();
			for (int i = here + 1; i < probe; i++)
				ceiling = Min(ceiling, items[i].ceiling);
			if (sight_is_clear(lookout, &items[here], &items[probe], ceiling, &sighted))
			{
				Stations	spare = crossings;

				crossings = sighted;
				sighted = spare;
				bend = items[clear = probe];
				bend.ceiling = ceiling;
			}
			else
				hidden = probe;
		}
		for (int i = 0; i < crossings.count; i++)
			stations_add(pulled, crossings.items[i]);
		stations_add(pulled, bend);
		stations_add(bends, bend);
	}
}

static Stations
find_bends(Lookout *lookout, Stations stations)
{
	Stations	pulled = {0};
	Stations	bends = {0};

	for (int pass = 1;; pass++)
	{
		pull(lookout, &stations, &pulled, &bends);
		if (pass == PASSES || (pass == 1 && bends.count == 2))
			return bends;

		/* Turned around, each stretch ends at the station that began it. */
		stations.count = 0;
		for (int i = pulled.count - 1; i >= 0; i--)
		{
			Station		station = pulled.items[i];

			station.ceiling = pulled.items[Min(i + 1, pulled.count - 1)].ceiling;
			stations_add(&stations, station);
		}
	}
}

static const double *
read_ends(ArrayType *array)
{
	const double *ends = (const double *) ARR_DATA_PTR(array);

	if (ARR_ELEMTYPE(array) != FLOAT8OID || ARR_NDIM(array) != 1 || ARR_DIMS(array)[0] != 6 ||
		array_contains_nulls(array))
		refuse("six numbers for its ends");
	for (int i = 0; i < 6; i++)
		if (!isfinite(ends[i]))
			refuse("finite numbers for its ends");
	return ends;
}

PG_FUNCTION_INFO_V1(hexdb_smooth);

/* (map, graph, cells, ends, clearance, odd_cells, odd_sides), of which ends may be NULL */
Datum
hexdb_smooth(PG_FUNCTION_ARGS)
{
	MemoryContext memory;
	MemoryContext outer;
	Lookout		lookout = {0};
	const int64 *cells;
	const double *ends;
	int			count;
	Stations	bends;
	Datum	   *numbers;
	ArrayType  *result;

	for (int i = 0; i < PG_NARGS(); i++)
		if (i != 3 && PG_ARGISNULL(i))
			PG_RETURN_NULL();

	memory = AllocSetContextCreate(CurrentMemoryContext, "hexdb smoothing", ALLOCSET_DEFAULT_SIZES);
	outer = MemoryContextSwitchTo(memory);
	lookout.graph = graph_open(PG_GETARG_HEAPTUPLEHEADER(1));
	cells = graph_id_list(PG_GETARG_ARRAYTYPE_P(2), &count);
	ends = PG_ARGISNULL(3) ? NULL : read_ends(PG_GETARG_ARRAYTYPE_P(3));
	lookout.clearance = PG_GETARG_FLOAT8(4);
	lookout.odd_cells = graph_id_list(PG_GETARG_ARRAYTYPE_P(5), &lookout.odd_count);
	lookout.odd_sides = PG_GETARG_INT32(6);
	if (count < 2)
		refuse("a path of two or more cells");
	if (!(lookout.clearance >= 0 && lookout.clearance <= 1))
		refuse("a clearance from 0 to 1");
	if (lookout.odd_sides < 3 || lookout.odd_sides > CELL_SIDES)
		refuse("odd cells of 3 to 6 sides");

	bends = find_bends(&lookout, path_stations(&lookout, cells, count, ends));
	numbers = palloc(3 * sizeof(Datum) * bends.count);
	for (int i = 0; i < bends.count; i++)
	{
		numbers[3 * i] = Float8GetDatum(bends.items[i].point.x);
		numbers[3 * i + 1] = Float8GetDatum(bends.items[i].point.y);
		numbers[3 * i + 2] = Float8GetDatum(bends.items[i].point.z);
	}

	MemoryContextSwitchTo(outer);
	result = construct_array(numbers, 3 * bends.count, FLOAT8OID, sizeof(float8), FLOAT8PASSBYVAL,
							 TYPALIGN_DOUBLE);
	MemoryContextDelete(memory);
	PG_RETURN_ARRAYTYPE_P(result);
}
