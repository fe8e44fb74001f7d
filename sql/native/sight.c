#include "postgres.h"

#include "miscadmin.h"

#include "sight.h"

/* A line, and unit vectors: to its left, and along it at either end. */
typedef struct Ray
{
	Triple		origin;
	Triple		span;
	Triple		across;
	Triple		leaving;
	Triple		arriving;
	double		ceiling;
} Ray;

static inline double
dot(Triple a, Triple b)
{
	return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline Triple
plus(Triple a, Triple b, double times)
{
	return (Triple) {a.x + times * b.x, a.y + times * b.y, a.z + times * b.z};
}

static inline Triple
cross(Triple a, Triple b)
{
	return (Triple) {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

static inline Triple
unit(Triple a)
{
	double		length = sqrt(dot(a, a));

	return (Triple) {a.x / length, a.y / length, a.z / length};
}

/* Make room for one more item. palloc refuses a list long before its count could overflow. */
static void *
with_room(void *items, int count, int *capacity, Size width)
{
	if (count < *capacity)
		return items;
	*capacity = Max(2 * count, 64);
	return items ? repalloc(items, *capacity * width) : palloc(*capacity * width);
}

void
stations_add(Stations *stations, Station station)
{
	stations->items = with_room(stations->items, stations->count, &stations->capacity,
								sizeof(Station));
	stations->items[stations->count++] = station;
}

Station
station_between(const Graph *graph, Triple a, Triple b, double share, int64 cell, double ceiling)
{
	Triple		point = plus(a, plus(b, a, -1), share);

	return (Station) {graph->is_plane ? point : unit(point), cell, ceiling};
}

/* The number of the last line of sight that queued a cell. */
static uint64 *
last_seen(Lookout *lookout, int64 cell)
{
	GraphBlock *block = graph_find(lookout->graph, cell_block(cell));

	if (block->state == NULL)
		block->state = palloc0(BLOCK_CELLS * sizeof(uint64));
	return (uint64 *) block->state + cell_code(cell);
}

static void
enqueue(Lookout *lookout, int64 cell)
{
	uint64	   *seen = last_seen(lookout, cell);

	if (*seen == lookout->sight_number)
		return;
	*seen = lookout->sight_number;
	lookout->queue = with_room(lookout->queue, lookout->queued, &lookout->queue_capacity,
							   sizeof(int64));
	lookout->queue[lookout->queued++] = cell;
}

/*
 * The centers around a cell, and how many they are. One beyond the map's rim is placed by the two
 * before it. Returns 0 if that cannot be done.
 */
static int
read_ring(const Lookout *lookout, const GraphBlock *block, int place, Triple ring[CELL_SIDES])
{
	Triple		center = triple_at(block_point(block, place));
	bool		is_known[CELL_SIDES];
	int			sides = CELL_SIDES;
	int			unknown = 0;

	for (int i = 0; i < lookout->odd_count; i++)
		if (lookout->odd_cells[i] == block->ids[place])
			sides = lookout->odd_sides;
	for (int side = 0; side < sides; side++)
	{
		int			far = block_neighbor(block, CELL_SIDES * place + side);

		is_known[side] = far != NO_PLACE;
		if (is_known[side])
			ring[side] = triple_at(block_point(block, far));
		else
			unknown++;
	}
	for (int n = 0; n < 2 * CELL_SIDES && unknown > 0 && sides == CELL_SIDES; n++)
	{
		int			side = n % CELL_SIDES;
		int			before = (n + 5) % CELL_SIDES;
		int			earlier = (n + 4) % CELL_SIDES;

		if (is_known[side] || !is_known[before] || !is_known[earlier])
			continue;
		ring[side] = plus(plus(center, ring[before], 1), ring[earlier], -1);
		is_known[side] = true;
		unknown--;
	}
	return unknown > 0 ? 0 : sides;
}

static bool
is_near(const Ray *ray, Triple from, Triple to, double room)
{
	return !(Min(dot(ray->across, from), dot(ray->across, to)) > room ||
			 Max(dot(ray->across, from), dot(ray->across, to)) < -room ||
			 Max(dot(ray->leaving, from), dot(ray->leaving, to)) < -room ||
			 Min(dot(ray->arriving, from), dot(ray->arriving, to)) >
			 dot(ray->arriving, ray->span) + room);
}

/* If the line leaves a cell between these corners, note where. They are offsets from its origin. */
static void
note_crossing(const Graph *graph, const Ray *ray, Triple from, Triple to, double room, int64 cell,
			  Stations *crossings)
{
	double		from_left = dot(ray->across, from);
	double		to_left = dot(ray->across, to);
	Station		crossing;
	Triple		offset;
	int			i;

	if (from_left > 0 || to_left <= 0)
		return;
	crossing = station_between(graph, plus(ray->origin, from, 1), plus(ray->origin, to, 1),
							   from_left / (from_left - to_left), cell, ray->ceiling);
	offset = plus(crossing.point, ray->origin, -1);
	if (!(dot(ray->leaving, offset) > room &&
		  dot(ray->arriving, offset) < dot(ray->arriving, ray->span) - room))
		return;

	/* Crossings are met almost in their order along the line. */
	stations_add(crossings, crossing);
	for (i = crossings->count - 1; i > 0; i--)
	{
		if (dot(ray->span, plus(crossings->items[i - 1].point, ray->origin, -1)) <=
			dot(ray->span, offset))
			break;
		crossings->items[i] = crossings->items[i - 1];
	}
	crossings->items[i] = crossing;
}

/* Whether all of a cell's sides near the line may be crossed. Queues the cells beyond them. */
static bool
look_through(Lookout *lookout, const Ray *ray, int64 cell, Stations *crossings)
{
	Graph	   *graph = lookout->graph;
	GraphBlock *block = graph_block(graph, cell_block(cell));
	int			place = block_place(block, cell);
	Triple		ring[CELL_SIDES];
	Triple		corners[CELL_SIDES];
	Triple		center;
	int			sides;

	if (place == NO_PLACE)
		graph_refuse_block(graph, block->id);
	if ((sides = read_ring(lookout, block, place, ring)) == 0)
		return false;
	center = triple_at(block_point(block, place));
	for (int side = 0; side < sides; side++)
	{
		Triple		sum = plus(plus(center, ring[side], 1), ring[(side + 1) % sides], 1);

		corners[side] = plus((Triple) {sum.x / 3, sum.y / 3, sum.z / 3}, ray->origin, -1);
	}

	for (int side = 0; side < sides; side++)
	{
		int			step = CELL_SIDES * place + side;
		int			far = block_neighbor(block, step);
		Triple		from = corners[(side + sides - 1) % sides];
		Triple		stride = plus(ring[side], center, -1);
		double		room = lookout->clearance * sqrt(dot(stride, stride));
		double		measure;

		if (!is_near(ray, from, corners[side], room))
			continue;
		if (far == NO_PLACE || !(block->costs[step] < INFINITY))
			return false;
		measure = lookout->per_step ? 1
			: graph_distance_m(graph, block_point(block, far), block_point(block, place));
		if (block->costs[step] > ray->ceiling * measure)
			return false;
		enqueue(lookout, block->ids[far]);
		note_crossing(graph, ray, from, corners[side], room, cell, crossings);
	}
	return true;
}

bool
sight_is_clear(Lookout *lookout, const Station *a, const Station *b, double ceiling,
			   Stations *crossings)
{
	bool		is_plane = lookout->graph->is_plane;
	Ray			ray = {.origin = a->point, .span = plus(b->point, a->point, -1), .ceiling = ceiling};
	Triple		across = is_plane ? (Triple) {-ray.span.y, ray.span.x, 0} : cross(a->point, ray.span);

	crossings->count = 0;
	if (!(dot(across, across) > 1e-12 * dot(ray.span, ray.span)))	/* one point, or antipodes */
		return dot(ray.span, ray.span) == 0 && a->cell == b->cell;
	ray.across = unit(across);
	ray.leaving = is_plane ? (Triple) {ray.across.y, -ray.across.x, 0} : cross(ray.across, a->point);
	ray.arriving = is_plane ? ray.leaving : cross(ray.across, b->point);

	lookout->sight_number++;
	lookout->queued = 0;
	enqueue(lookout, a->cell);
	for (int head = 0; head < lookout->queued; head++)
	{
		CHECK_FOR_INTERRUPTS();
		if (!look_through(lookout, &ray, lookout->queue[head], crossings))
			return false;
	}
	return *last_seen(lookout, b->cell) == lookout->sight_number;
}
