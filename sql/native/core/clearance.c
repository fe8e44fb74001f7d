#include "clearance.h"
#include "mask.h"

/* A line, and unit vectors: to its left, and along it at either end. */
typedef struct Ray
{
    Vector origin;
    Vector end;
    Vector span;
    Vector across;
    Vector leaving;
    Vector arriving;
    double ceiling;
} Ray;

void
stations_add(Host *host, Stations *stations, Station station)
{
    RESERVE(host, stations->items, stations->capacity, stations->count + 1);
    stations->items[stations->count++] = station;
}

Station
station_between(const Graph *graph, Vector a, Vector b, double share, int64_t cell, double ceiling)
{
    return (Station){graph_point_between(graph, a, b, share), cell, ceiling};
}

/* The number of the last line that queued a cell. */
static uint64_t *
last_seen(Survey *survey, int64_t cell)
{
    Graph *graph = survey->graph;
    NodeId node = graph_node(graph, graph_find(graph, block_of(cell)), cell);

    RESERVE(graph->host, survey->seen, survey->seen_capacity, graph->node_count);
    for (; survey->seen_count < graph->node_count; survey->seen_count++)
        survey->seen[survey->seen_count] = 0;
    return &survey->seen[node];
}

static void
enqueue(Survey *survey, int64_t cell)
{
    uint64_t *seen = last_seen(survey, cell);

    if (*seen == survey->line_number)
        return;
    *seen = survey->line_number;
    RESERVE(survey->graph->host, survey->queue, survey->queue_capacity, survey->queued + 1);
    survey->queue[survey->queued++] = cell;
}

/*
 * The centers around a cell, and how many they are. One beyond the map's rim is placed by the two
 * before it. Returns 0 if that cannot be done.
 */
static int
read_ring(const Survey *survey, const GraphBlock *block, int row, Vector ring[CELL_SIDES])
{
    Vector center = block->points[row];
    bool is_known[CELL_SIDES];
    int sides = CELL_SIDES;
    int unknown = 0;

    for (int i = 0; i < survey->odd_count; i++)
        if (survey->odd_cells[i] == block->ids[row])
            sides = survey->odd_sides;
    for (int side = 0; side < sides; side++)
    {
        int far = block_neighbor(block, CELL_SIDES * row + side);

        is_known[side] = far != NO_ROW;
        if (is_known[side])
            ring[side] = block->points[far];
        else
            unknown++;
    }
    for (int n = 0; n < 2 * CELL_SIDES && unknown > 0 && sides == CELL_SIDES; n++)
    {
        int side = n % CELL_SIDES;
        int before = (n + 5) % CELL_SIDES;
        int earlier = (n + 4) % CELL_SIDES;

        if (is_known[side] || !is_known[before] || !is_known[earlier])
            continue;
        ring[side] = plus(plus(center, ring[before], 1), ring[earlier], -1);
        is_known[side] = true;
        unknown--;
    }
    return unknown > 0 ? 0 : sides;
}

static bool
is_near(const Ray *ray, Vector from, Vector to, double room)
{
    return !(LEAST(dot(ray->across, from), dot(ray->across, to)) > room
             || GREATEST(dot(ray->across, from), dot(ray->across, to)) < -room
             || GREATEST(dot(ray->leaving, from), dot(ray->leaving, to)) < -room
             || LEAST(dot(ray->arriving, from), dot(ray->arriving, to))
                    > dot(ray->arriving, ray->span) + room);
}

/* Whether the line enters a triangle, whose corners are offsets from its origin. */
static bool
enters(const Ray *ray, Vector a, Vector b, Vector c)
{
    double hair = -1e-6 * sqrt(dot(minus(a, b), minus(a, b)));
    double lefts[] = {dot(ray->across, a), dot(ray->across, b), dot(ray->across, c)};

    return LEAST(LEAST(lefts[0], lefts[1]), lefts[2]) < hair
           && GREATEST(GREATEST(lefts[0], lefts[1]), lefts[2]) > -hair
           && GREATEST(GREATEST(dot(ray->leaving, a), dot(ray->leaving, b)), dot(ray->leaving, c))
                  > -hair
           && LEAST(LEAST(dot(ray->arriving, a), dot(ray->arriving, b)), dot(ray->arriving, c))
                  < dot(ray->arriving, ray->span) + hair;
}

/* If the line leaves a cell between these corners, note where. They are offsets from its origin. */
static void
note_crossing(const Graph *graph, const Ray *ray, Vector from, Vector to, double room, int64_t cell,
              Stations *crossings)
{
    double from_left = dot(ray->across, from);
    double to_left = dot(ray->across, to);
    Station crossing;
    Vector offset;
    int i;

    if (from_left > 0 || to_left <= 0)
        return;
    crossing = station_between(graph, plus(ray->origin, from, 1), plus(ray->origin, to, 1),
                               from_left / (from_left - to_left), cell, ray->ceiling);
    offset = minus(crossing.point, ray->origin);
    if (!(dot(ray->leaving, offset) > room
          && dot(ray->arriving, offset) < dot(ray->arriving, ray->span) - room))
        return;

    /* Crossings are met almost in their order along the line. */
    stations_add(graph->host, crossings, crossing);
    for (i = crossings->count - 1; i > 0; i--)
    {
        if (dot(ray->span, minus(crossings->items[i - 1].point, ray->origin))
            <= dot(ray->span, offset))
            break;
        crossings->items[i] = crossings->items[i - 1];
    }
    crossings->items[i] = crossing;
}

/* Whether all of a cell's sides near the line may be crossed. Queues the cells beyond them. */
static bool
check_cell(Survey *survey, const Ray *ray, int64_t cell, Stations *crossings)
{
    Graph *graph = survey->graph;
    GraphBlock *block = graph_block(graph, block_of(cell));
    int row = block_row(block, cell);
    Vector ring[CELL_SIDES];
    Vector corners[CELL_SIDES];
    bool is_entered[CELL_SIDES]; /* the triangle round each corner */
    bool is_walled = false;
    Vector center;
    int sides;

    if (row == NO_ROW)
        host_fail(graph->host, DAMAGED_BLOCK, block->id);
    if ((sides = read_ring(survey, block, row, ring)) == 0)
        return false;
    if (is_coastal(block, row))
    {
        if (!is_in_sight(graph, graph_mask(graph, cell), ray->origin, ray->end))
            return false;
        is_walled = block->has_marks;
    }
    center = block->points[row];
    for (int side = 0; side < sides; side++)
    {
        Vector sum = plus(plus(center, ring[side], 1), ring[(side + 1) % sides], 1);

        corners[side] = plus((Vector){sum.x / 3, sum.y / 3, sum.z / 3}, ray->origin, -1);
        is_entered[side] =
            survey->is_strict
            && enters(ray, minus(center, ray->origin), minus(ring[side], ray->origin),
                      minus(ring[(side + 1) % sides], ray->origin));
    }

    for (int side = 0; side < sides; side++)
    {
        int step = CELL_SIDES * row + side;
        int far = block_neighbor(block, step);
        int before = (side + sides - 1) % sides;
        Vector from = corners[before];
        Vector stride = minus(ring[side], center);
        double room = survey->clearance * sqrt(dot(stride, stride));
        double measure;

        if (!is_entered[before] && !is_entered[side] && !is_near(ray, from, corners[side], room))
            continue;
        if (far != NO_ROW && block->costs[step] == INFINITY && is_sealed(block, row, side))
            continue;
        if (far == NO_ROW || block->costs[step] == INFINITY)
            return false;
        is_walled |= isnan(block->costs[step]);
        measure =
            survey->per_step ? 1 : graph_distance_m(graph, block->points[far], block->points[row]);
        if (block->costs[step] > ray->ceiling * measure)
            return false;
        enqueue(survey, block->ids[far]);
        note_crossing(graph, ray, from, corners[side], room, cell, crossings);
    }
    if (is_walled)
    {
        RESERVE(graph->host, survey->walled, survey->walled_capacity, survey->walled_count + 1);
        survey->walled[survey->walled_count++] = cell;
    }
    return true;
}

bool
line_is_clear(Survey *survey, const Station *a, const Station *b, double ceiling,
              Stations *crossings)
{
    bool is_plane = survey->graph->is_plane;
    Ray ray = {
        .origin = a->point, .end = b->point, .span = minus(b->point, a->point), .ceiling = ceiling};
    Vector across = is_plane ? (Vector){-ray.span.y, ray.span.x, 0} : cross(a->point, ray.span);

    crossings->count = 0;
    if (!(dot(across, across) > 1e-12 * dot(ray.span, ray.span))) /* one point, or antipodes */
        return dot(ray.span, ray.span) == 0 && a->cell == b->cell;
    ray.across = unit(across);
    ray.leaving = is_plane ? (Vector){ray.across.y, -ray.across.x, 0} : cross(ray.across, a->point);
    ray.arriving = is_plane ? ray.leaving : cross(ray.across, b->point);

    survey->line_number++;
    survey->queued = survey->walled_count = 0;
    enqueue(survey, a->cell);
    for (int head = 0; head < survey->queued; head++)
    {
        host_check_cancel();
        if (!check_cell(survey, &ray, survey->queue[head], crossings))
            return false;
    }
    return *last_seen(survey, b->cell) == survey->line_number
           && (survey->walled_count == 0
               || !host_crosses_wall(survey->graph->host, survey->walled, survey->walled_count,
                                     a->point, b->point));
}
