#include "timetable.h"

/* A stretch that took this much longer than its even rate says was held up on the way. */
#define HELD_UP 1.001
/* How far ahead a node's point on the line may be, in lengths of the stretch to it. */
#define REACH 3

/* The rate of the step between two cells in a slice or, if they are one, of its cheapest step. */
static double
step_rate(Graph *graph, int64_t from, int64_t to, int slice)
{
    GraphBlock *block = graph_slice(graph, graph_block(graph, block_of(from)), slice);
    int row = block_row(block, from);
    double lowest = INFINITY;

    for (int step = CELL_SIDES * row; step < CELL_SIDES * (row + 1) && row != NO_ROW; step++)
    {
        int far = block_neighbor(block, step);

        if (far != NO_ROW && (to == from || to == block->ids[far]) && block->costs[step] < INFINITY)
            lowest = LEAST(lowest,
                           block->costs[step]
                               / graph_distance_m(graph, block->points[row], block->points[far]));
    }
    return lowest;
}

/* The costs as they were met */

/* When the front first reached a node in a cell. */
static double
time_at(const Front *front, int64_t cell)
{
    const Search *search = &front->search;
    const GraphBlock *block = graph_find(search->graph, block_of(cell));
    const Waypoints *waypoints = block->waypoints;
    NodeId center = block->first_node + index_in_block(cell);
    double time = INFINITY;

    if (block->first_node != NO_NODE && center < search->visit_count)
        time = search->visits[center].cost;
    if (!waypoints || waypoints->first_node >= search->visit_count)
        return time;
    for (int i = waypoints->first_in_cell[index_in_block(cell)]; i != NO_WAYPOINT;
         i = waypoints->next_in_cell[i])
        time = LEAST(time, search->visits[waypoints->first_node + i].cost);
    return time;
}

static void
meet_row(Front *front, GraphBlock *block, int row, const double *times)
{
    int64_t source = front->seeds[0].cell;
    double time = times[row];
    double pace;
    int first;

    for (int side = 0; side < CELL_SIDES && times[row] == INFINITY; side++)
        if (block_neighbor(block, CELL_SIDES * row + side) != NO_ROW)
            time = LEAST(time, times[block_neighbor(block, CELL_SIDES * row + side)]);
    first = time < INFINITY ? clock_slice(&front->clock, time) : 0;
    pace = step_rate(front->ground.graph, source, source, first);
    if (!(pace > 0 && pace < INFINITY))
        pace = 1;

    for (int step = CELL_SIDES * row; step < CELL_SIDES * (row + 1); step++)
    {
        int far = block_neighbor(block, step);
        double *cost = &block->costs[step];

        if (time == INFINITY || far == NO_ROW)
        {
            *cost = INFINITY;
            continue;
        }
        *cost = graph_slice(front->ground.graph, block, first)->costs[step] / pace;
        for (int slice = first + 1; *cost < INFINITY && times[far] < INFINITY
                                    && slice <= clock_slice(&front->clock, times[far]);
             slice++)
            if (graph_slice(front->ground.graph, block, slice)->costs[step] == INFINITY)
                *cost = INFINITY;
    }
}

static void
meet_block(void *context, GraphBlock *block)
{
    Front *front = context;
    double *times = ALLOCATE(front->ground.graph->host, double, block->row_count);

    for (int row = 0; row < block->row_count; row++)
        times[row] = time_at(front, block->ids[row]);
    for (int row = 0; row < block->size; row++)
        meet_row(front, block, row, times);
    host_free(front->ground.graph->host, times);
}

void
keep_costs_as_met(Front *front)
{
    Graph *graph = front->ground.graph;

    for (size_t spot = 0; spot < graph->table_size; spot++)
        if (graph->table[spot] && graph->table[spot]->is_read)
            graph_release(graph, graph->table[spot]);
    graph->after_read = meet_block;
    graph->context = front;
}

/* The time along the line */

void
timetable_add(Front *front, Timetable *table, NodeId node, Going going)
{
    Location at;

    if (front->clock.slice_count == 0)
        return;
    at = front_locate(front, node);
    RESERVE(front->ground.graph->host, table->items, table->capacity, table->count + 1);
    table->items[table->count++] =
        (Passage){at.point, at.block->ids[at.row], front->search.visits[node].cost, going};
}

static Vector
nearest_point(const Graph *graph, Vector point, Vector a, Vector b)
{
    Vector span = minus(b, a);
    double share = dot(span, span) > 0 ? dot(minus(point, a), span) / dot(span, span) : 0;

    return graph_point_between(graph, a, b, LEAST(GREATEST(share, 0), 1));
}

/* For each passage, the length of the line from the target to the point beside it. */
static double *
lengths_along(const Graph *graph, Timetable table, Stations bends)
{
    double *lengths_m = ALLOCATE(graph->host, double, table.count);
    double *bends_m = ALLOCATE(graph->host, double, bends.count);
    int piece = 0;

    bends_m[0] = lengths_m[0] = 0;
    for (int n = 1; n < bends.count; n++)
        bends_m[n] = bends_m[n - 1]
                     + graph_distance_m(graph, bends.items[n - 1].point, bends.items[n].point);
    for (int i = 1; i < table.count - 1; i++)
    {
        Vector point = table.items[i].point;
        double most_m =
            lengths_m[i - 1] + REACH * graph_distance_m(graph, table.items[i - 1].point, point);
        double nearest_m = INFINITY;

        lengths_m[i] = lengths_m[i - 1];
        for (int n = piece; n < bends.count - 1 && bends_m[n] <= most_m; n++)
        {
            Vector foot =
                nearest_point(graph, point, bends.items[n].point, bends.items[n + 1].point);
            double offset_m = graph_distance_m(graph, point, foot);

            if (offset_m >= nearest_m)
                continue;
            nearest_m = offset_m;
            piece = n;
            lengths_m[i] = bends_m[n] + graph_distance_m(graph, bends.items[n].point, foot);
        }
        lengths_m[i] = GREATEST(lengths_m[i], lengths_m[i - 1]);
    }
    lengths_m[table.count - 1] = bends_m[bends.count - 1];
    host_free(graph->host, bends_m);
    return lengths_m;
}

/* When a stretch ends that begins at `now`, and stands for so much of the line. */
static double
stretch_finish(Front *front, const Passage *from, const Passage *to, double length_m, double now)
{
    Graph *graph = front->ground.graph;
    Clock *clock = &front->clock;
    Schedule *rates = &clock->move;
    double unchanged = now + to->time - from->time;
    double span_m = graph_distance_m(graph, from->point, to->point);
    bool is_even = from->going == EVEN;
    double effort_m, finish;

    rates->first = clock_slice(clock, LEAST(now, from->time));
    rates->last = clock_slice(clock, GREATEST(from->time, to->time));
    if (!is_even && (from->going == ON_ROAD || now == from->time || rates->first == rates->last))
        return unchanged;
    for (int slice = rates->first; slice <= rates->last; slice++)
    {
        if (!((rates->costs[slice] = step_rate(graph, from->cell, to->cell, slice)) > 0))
            return unchanged;
        is_even &= rates->costs[slice] < INFINITY || slice < clock_slice(clock, from->time);
    }
    effort_m = clock_progress(clock, *rates, from->time, to->time);
    finish = clock_finish(clock, *rates, now,
                          is_even && effort_m <= HELD_UP * span_m ? length_m : effort_m);
    return (is_even || effort_m > 0) && finish < INFINITY ? finish : unchanged;
}

double
timetable_cost(Front *front, Timetable table, Stations bends)
{
    const Graph *graph = front->ground.graph;
    double *lengths_m;
    double now = 0;

    if (bends.count < 2)
        return now;
    lengths_m = lengths_along(graph, table, bends);
    for (int i = table.count - 1; i > 0; i--)
    {
        host_check_cancel();
        now = stretch_finish(front, &table.items[i], &table.items[i - 1],
                             lengths_m[i] - lengths_m[i - 1], now);
    }
    host_free(graph->host, lengths_m);
    return now;
}
