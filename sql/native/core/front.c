#include "front.h"

/* A node that is settled is taken up again only for a gain of this share of the last step. */
#define WORTHWHILE 1e-3
#define HALVINGS 5
/* Equal costs are ordered by their cells' rows, and not by rounding, so that both kernels agree. */
#define TIE_BREAK 1e-11

static inline void
make_room(Front *front)
{
    Search *search = &front->search;

    if (search->visit_count < search->graph->node_count)
    {
        search_grow(search);
        RESERVE(search->graph->host, front->arrivals, front->arrival_capacity, search->visit_count);
    }
}

static inline bool
is_timed(const Front *front)
{
    return front->clock.slice_count > 0;
}

static inline NodeId
center_node(Front *front, GraphBlock *block, int row)
{
    NodeId node;

    if (block->size == BLOCK_CELLS && block->first_node != NO_NODE)
        return block->first_node + row;
    node = graph_node(front->search.graph, block, block->ids[row]);
    make_room(front);
    return node;
}

NodeId
front_node(Front *front, int64_t cell, int64_t key)
{
    GraphBlock *block = graph_block(front->search.graph, block_of(cell));
    int index = key < 0 ? waypoints_find(block->waypoints, key) : block_row(block, cell);

    make_room(front);
    if (index < 0)
        return NO_NODE;
    return key < 0 ? block->waypoints->first_node + index : center_node(front, block, index);
}

Location
front_locate(Front *front, NodeId node)
{
    Graph *graph = front->search.graph;
    GraphBlock *block = graph_hold(graph, node_home(graph, node));
    const Waypoints *waypoints = block->waypoints;
    Location at = {.block = block, .waypoint = NO_WAYPOINT};

    if (waypoints && (uint32_t) (node - waypoints->first_node) < (uint32_t) waypoints->count)
    {
        at.waypoint = node - waypoints->first_node;
        at.row = block_row(block, waypoints->cells[at.waypoint]);
        at.key = waypoints->keys[at.waypoint];
        at.point = waypoints->points[at.waypoint];
    }
    else
    {
        at.row = block_row(block, at.key = node_cell(graph, node));
        at.point = block->points[at.row];
    }
    return at;
}

/* Entering a cell from between two neighbors */

/* A triangle's other two corners, as seen from the cell. */
typedef struct Gate
{
    const Side *a;
    const Side *b;
    double base_m;
    double rate;
    double fixed[2]; /* the cost by way of each, less what `rate` accounts for */
    double radii_m[2];
    double roundness; /* 1 on a plane; on a sphere, 0 for a front that is a great circle */
} Gate;

static inline double
gate_length_m(const Gate *gate, double share)
{
    double a = gate->a->length_m;
    double b = gate->b->length_m;

    return sqrt(a * a + share * (b * b - a * a)
                - share * (1 - share) * gate->base_m * gate->base_m);
}

/* How far the front stands beyond a point on the base. */
static inline double
gate_bulge_m(const Gate *gate, double share)
{
    double gap = gate->radii_m[1] - gate->radii_m[0];
    double radius = gate->radii_m[0] + share * gap;
    double across = share * (1 - share) * (gate->base_m * gate->base_m - gap * gap);

    return across > 0 ? gate->roundness * (radius - sqrt(GREATEST(radius * radius - across, 0)))
                      : 0;
}

static inline double
gate_cost(const Ground *ground, const Gate *gate, double share)
{
    double length_m = gate_length_m(gate, share);
    double rise_m = -(gate->a->rise_m + share * (gate->b->rise_m - gate->a->rise_m));
    double pace = ground->is_walk ? effort(ground, length_m, rise_m) / length_m : 1;

    return gate->fixed[0] + share * (gate->fixed[1] - gate->fixed[0])
           + gate->rate * pace * (length_m - gate_bulge_m(gate, share));
}

/* The front's radius once it has passed. Where two arcs meet, it is that of the nearer. */
static inline double
gate_radius_m(const Gate *gate, double share)
{
    double gap = gate->radii_m[1] - gate->radii_m[0];

    return gate_length_m(gate, share)
           + (fabs(gap) > 1.5 * gate->base_m
                  ? gate->radii_m[share > 0.5]
                  : gate->radii_m[0] + share * gap - gate_bulge_m(gate, share));
}

/* Where it is cheapest to pass, from 0 at a to 1 at b. NaN, or beyond those, if at an end. */
static inline double
best_share(const Ground *ground, const Gate *gate, double radius_m)
{
    double a = gate->a->length_m;
    double b = gate->b->length_m;
    double base = gate->base_m;
    double foot, height, slant, share;

    if (ground->is_walk)
    {
        double cost = gate_cost(ground, gate, share = 0.5);

        for (int n = 0; n < HALVINGS; n++)
        {
            double stride = 0.25 / (1 << n);
            double lower = gate_cost(ground, gate, share - stride);
            double upper = gate_cost(ground, gate, share + stride);

            if (LEAST(lower, upper) < cost)
                share += lower < upper ? -stride : stride;
            cost = LEAST(cost, LEAST(lower, upper));
        }
        return share;
    }
    foot = (a * a - b * b + base * base) / (2 * base);
    height = a * a - foot * foot;
    slant = (gate->fixed[1] - gate->fixed[0]) / (gate->rate * base);
    if (!(fabs(slant) < 1))
        return NAN;
    share = (foot - slant * sqrt(height / (1 - slant * slant))) * (1 / base);

    /* That is for a straight front. A round one draws the way toward its middle. */
    return (share * radius_m + 0.5 * a) * (1 / (radius_m + a));
}

static inline int
nearer_seed(const Front *front, int a, int b, Vector point)
{
    Vector to_a = minus(front->seeds[a].source, point);
    Vector to_b = minus(front->seeds[b].source, point);

    return a == b || dot(to_a, to_a) <= dot(to_b, to_b) ? a : b;
}

/* Lower a settled center's cost by its triangles. Returns the gain. */
static double
refine(Front *front, NodeId node, const Ring *ring, const NodeId *neighbors, bool is_plain)
{
    const Ground *ground = &front->ground;
    const Graph *graph = ground->graph;
    Visit *visits = front->search.visits;
    Arrival *arrivals = front->arrivals;
    const Seed *seeds = front->seeds;
    double before = visits[node].cost;
    unsigned settled = 0;

    for (int i = 0; i < ring->count; i++)
        settled |= (unsigned) visits[neighbors[i]].is_settled << i;
    for (unsigned pairs = settled & (settled | settled << ring->count) >> 1; pairs;
         pairs &= pairs - 1)
    {
        int i = __builtin_ctz(pairs);
        int next = i + 1 < ring->count ? i + 1 : 0;
        NodeId a = neighbors[i];
        NodeId b = neighbors[next];
        double by[] = {visits[a].cost + ring->sides[i].in, visits[b].cost + ring->sides[next].in};
        Gate gate;
        double radius_m, turned, share, cost, floor;
        int origin;

        if (is_plain
            && fabs(by[0] - by[1]) > 0.7 * GREATEST(ring->sides[i].in, ring->sides[next].in))
            continue; /* the way does not pass between them */
        if (seeds[arrivals[a].origin].label != seeds[arrivals[b].origin].label
            || LEAST(visits[a].cost, visits[b].cost) >= visits[node].cost)
            continue;
        gate.a = &ring->sides[i];
        gate.b = &ring->sides[next];
        gate.rate = triangle_rate(ground, gate.a, gate.b, &gate.base_m);
        if (!(gate.rate > 0 && gate.rate < INFINITY))
            continue;
        if (is_timed(front))
        {
            if (!clock_enter(&front->clock, ring, (const Side *[]){gate.a, gate.b},
                             (double[]){visits[a].cost, visits[b].cost}, visits[node].cost, by))
                continue;
            gate.rate = 1;
        }
        gate.fixed[0] = by[0] - gate.rate * effort(ground, gate.a->length_m, -gate.a->rise_m);
        gate.fixed[1] = by[1] - gate.rate * effort(ground, gate.b->length_m, -gate.b->rise_m);

        gate.radii_m[0] = arrivals[a].radius_m;
        gate.radii_m[1] = arrivals[b].radius_m;
        radius_m = (gate.radii_m[0] + gate.radii_m[1]) / 2;
        turned = graph->is_plane ? 0 : radius_m / graph->scale_m;
        gate.roundness = GREATEST(1 - 0.4 * turned * turned, 0);
        share = best_share(ground, &gate, radius_m);
        if (!(share > 0 && share < 1))
            continue;
        cost = gate_cost(ground, &gate, share);
        if (is_timed(front))
            cost = clock_cross(&front->clock, cost);
        if (!(cost < visits[node].cost))
            continue;

        origin = nearer_seed(front, arrivals[a].origin, arrivals[b].origin, ring_center(ring));
        floor = graph->rate * graph_distance_m(graph, seeds[origin].source, ring_center(ring));
        cost = GREATEST(cost, floor);
        if (!(cost < visits[node].cost && cost > LEAST(visits[a].cost, visits[b].cost)))
            continue;
        visits[node].cost = cost;
        visits[node].parent = visits[a].cost <= visits[b].cost ? a : b;
        arrivals[node] = (Arrival){
            .radius_m = gate_radius_m(&gate, share),
            .share = visits[node].parent == a ? share : 1 - share,
            .other = visits[node].parent == a ? b : a,
            .origin = origin,
        };
    }
    return before - visits[node].cost;
}

/* Leaving a node */

static inline bool
would_gain(const Front *front, NodeId from, NodeId to, double cost)
{
    const Visit *visits = front->search.visits;

    return visits[from].cost + cost < visits[to].cost && cost >= 0
           && (!visits[to].is_settled
               || visits[from].cost + cost * (1 + WORTHWHILE) < visits[to].cost);
}

static inline void
arrive(Front *front, NodeId from, NodeId to, Vector point, int row, double cost, double radius_m,
       int link)
{
    Search *search = &front->search;
    double total = search->visits[from].cost + cost;

    search_improve(search, to, total, from,
                   front->is_on_lattice ? total + search->bound(search, point)
                                        : total * (1 + TIE_BREAK * row));
    front->arrivals[to] =
        (Arrival){.radius_m = radius_m, .link = link, .origin = front->arrivals[from].origin};
}

/* Offer the way from one node to another, of which one or both are waypoints. */
static void
follow_link(Front *front, NodeId from, const Location *start, const Ring *near, NodeId to, int link)
{
    const Graph *graph = front->ground.graph;
    Location end;
    double length_m, cost, radius_m;

    host_check_cancel();
    if (to == NO_NODE || !would_gain(front, from, to, 0))
        return;
    end = front_locate(front, to);
    length_m = graph_distance_m(graph, start->point, end.point);
    cost = link == NO_LINK ? NAN : length_m * start->block->waypoints->rates[link];
    if (isnan(cost))
    {
        Ring other;
        const Ring *far = near;

        if (!would_gain(front, from, to, graph->rate * length_m))
            return;
        if (end.block != near->block || end.row != near->row)
        {
            ring_read(&front->ground, end.block, end.row, &other);
            far = &other;
        }
        cost = link_cost(&front->ground, near, start->point, far, end.point,
                         is_place(start->key) || is_place(end.key));
        /* The way to a place on ground that never opens keeps its rate, as a road does. */
        if (is_timed(front) && length_m > 0
            && link_cost(&front->ground, near, start->point, far, end.point, false) < INFINITY)
            cost = clock_link(&front->clock, near, start->point, far, end.point,
                              front->search.visits[to].cost);
    }
    radius_m = start->key > 0 || is_on_road(start->key) ? front->arrivals[from].radius_m : 0;
    if (would_gain(front, from, to, cost))
        arrive(front, from, to, end.point, end.row, cost, radius_m + length_m, link);
}

/* From a center, to the waypoints in a cell that is its own or a neighbor. */
static void
enter_waypoints(Front *front, NodeId node, const Location *at, const Ring *ring,
                const GraphBlock *block, int row, int side)
{
    const Waypoints *waypoints = block->waypoints;

    for (int i = waypoints->first_in_cell[index_in_block(block->ids[row])]; i != NO_WAYPOINT;
         i = waypoints->next_in_cell[i])
        if (waypoints->entries[i] >> side & 1)
            follow_link(front, node, at, ring, waypoints->first_node + i, NO_LINK);
}

static void
leave_center(Front *front, NodeId node, const Location *at, const Ring *ring,
             const NodeId *neighbors)
{
    if (at->block->waypoints)
        enter_waypoints(front, node, at, ring, at->block, at->row, OWN_CENTER);
    for (int i = 0; i < ring->count; i++)
    {
        const Side *side = &ring->sides[i];
        double cost = side_is_hidden(side) ? INFINITY
                      : is_timed(front)    ? clock_step(&front->clock, ring, side,
                                                        front->search.visits[neighbors[i]].cost)
                                           : side->out;

        if (would_gain(front, node, neighbors[i], cost))
            arrive(front, node, neighbors[i], side_center(side), side->row, cost,
                   front->arrivals[node].radius_m + side->length_m, NO_NODE);
        if (side->block->waypoints)
            enter_waypoints(front, node, at, ring, side->block, side->row, side->back_number);
    }
}

static void
leave_waypoint(Front *front, NodeId node, const Location *at, const Ring *ring,
               const NodeId *neighbors)
{
    const Waypoints *waypoints = at->block->waypoints;
    int32_t exits = waypoints->exits[at->waypoint];

    if (exits >> OWN_CENTER & 1)
        follow_link(front, node, at, ring, center_node(front, at->block, at->row), NO_LINK);
    for (int i = 0; i < ring->count; i++)
        if (exits >> ring->sides[i].number & 1)
            follow_link(front, node, at, ring, neighbors[i], NO_LINK);
    for (int link = waypoints->first_links[at->waypoint]; link != NO_LINK;
         link = waypoints->next_links[link])
        follow_link(front, node, at, ring,
                    front_node(front, waypoints->head_cells[link], waypoints->heads[link]), link);
}

/* With a departure, a node is woken to be left again if its moves outlast the slices looked at. */
static void
leave(Front *front, NodeId node, const Location *at, const Ring *ring, const NodeId *neighbors,
      bool is_woken)
{
    Search *search = &front->search;
    Clock *clock = &front->clock;
    double bound = search->bound ? search->bound(search, at->point) : 0;

    if (search->visits[node].cost + bound > search->max_cost)
        return;
    if (is_timed(front))
    {
        RESERVE(search->graph->host, front->looked, front->looked_capacity, search->visit_count);
        front->looked[node] = clock_leave(clock, ring, search->visits[node].cost,
                                          is_woken ? front->looked[node] : -1, search->max_cost);
    }
    if (at->waypoint == NO_WAYPOINT)
        leave_center(front, node, at, ring, neighbors);
    else
        leave_waypoint(front, node, at, ring, neighbors);
    if (clock->is_unfinished)
        heap_push(search->graph->host, &front->reviews,
                  clock->horizon + (front->is_on_lattice ? bound : 0), ~node);
}

/* The search */

static void
plant_seeds(Front *front)
{
    for (int i = 0; i < front->seed_count; i++)
    {
        Seed *seed = &front->seeds[i];
        NodeId node = front_node(front, seed->cell, seed->key);
        double cost;
        Location at;

        host_check_cancel();
        if (node == NO_NODE)
            continue;
        at = front_locate(front, node);
        if (is_place(seed->key))
            seed->source = at.point;
        if ((cost = graph_distance_m(front->ground.graph, seed->source, at.point)) > 0)
        {
            Ring ring;

            ring_read(&front->ground, at.block, at.row, &ring);
            if (is_on_road(seed->key))
                cost *= front->ground.graph->rate;
            else if (is_timed(front) && level_rate(&front->ground, &ring) < INFINITY)
                cost = clock_seed(&front->clock, &ring, cost, front->search.max_cost);
            else
                cost *= level_rate(&front->ground, &ring);
        }
        if (!(cost < front->search.visits[node].cost))
            continue;
        search_improve(&front->search, node, cost, NO_NODE, cost);
        front->arrivals[node] =
            (Arrival){.radius_m = seed->radius_m, .other = NO_NODE, .origin = i};
    }
}

/* When a center should be looked at again: once the neighbors level with it have settled. */
static double
review_time(const Front *front, NodeId node, const Ring *ring)
{
    double cost = front->search.visits[node].cost;
    Ring sliced;

    if (!is_timed(front))
        return cost + 2 * shortest_step(ring);
    ring_in_slice(&front->ground, ring, clock_slice(&front->clock, cost), &sliced);
    return cost + 2 * shortest_step(&sliced);
}

/* As search.c does for the next node, ask early for what is known of its neighbors. */
static ALWAYS_INLINE void
prefetch_next_ring(const Front *front)
{
    const Search *search = &front->search;
    uint32_t node = search->heap.count > 0 ? search->heap.items[1].node : 0;
    const GraphBlock *block = node_home(search->graph, node);

    for (int side = 0; side < CELL_SIDES && block->size == BLOCK_CELLS; side++)
    {
        int row =
            block_neighbor(block, CELL_SIDES * (node % BLOCK_CELLS) + side) & (BLOCK_CELLS - 1);

        __builtin_prefetch(&block->costs[CELL_SIDES * row + (side + 3) % CELL_SIDES]);
        __builtin_prefetch(&block->neighbors[CELL_SIDES * row]);
        __builtin_prefetch(&block->points[row]);
        __builtin_prefetch(&search->visits[node - node % BLOCK_CELLS + row]);
        __builtin_prefetch(&front->arrivals[node - node % BLOCK_CELLS + row]);
    }
}

static void
visit(Front *front, NodeId node, bool is_review, bool is_woken)
{
    Search *search = &front->search;
    Location at = front_locate(front, node);
    NodeId neighbors[CELL_SIDES];
    Ring ring;

    ring_read(&front->ground, at.block, at.row, &ring);
    for (int i = 0; i < ring.count; i++)
        neighbors[i] = center_node(front, ring.sides[i].block, ring.sides[i].row);
    make_room(front);
    prefetch_next_ring(front);

    if (at.waypoint == NO_WAYPOINT && !front->is_on_lattice && !is_woken)
    {
        bool is_plain =
            !is_review && !front->ground.needs_review
            && (ring.count == 0 || front->arrivals[node].radius_m >= 4 * ring.sides[0].length_m);

        if (refine(front, node, &ring, neighbors, is_plain && !is_timed(front)) == 0 && is_review)
            return;
        if (!is_plain && !is_review)
            heap_push(search->graph->host, &front->reviews, review_time(front, node, &ring), node);
    }
    leave(front, node, &at, &ring, neighbors, is_woken);
}

static void
run(Front *front, const NodeId *targets, int target_count)
{
    Search *search = &front->search;
    int targets_left = 0;

    search_restart(search);
    front->reviews.count = 0;
    RESERVE(search->graph->host, front->arrivals, front->arrival_capacity, search->visit_count);
    plant_seeds(front);
    for (int i = 0; i < target_count; i++)
        if (targets[i] != NO_NODE && !search->visits[targets[i]].is_target)
        {
            search->visits[targets[i]].is_target = true;
            targets_left++;
        }
    if (target_count > 0 && targets_left == 0)
        return;

    while (search->heap.count > 0 || front->reviews.count > 0)
    {
        bool is_review = front->reviews.count > 0
                         && heap_first_key(&front->reviews) <= heap_first_key(&search->heap);
        NodeId node = is_review ? heap_pop(&front->reviews) : search_settle(search);
        bool is_woken = is_review && node < 0;

        if (is_woken)
            node = ~node;
        else if (node == NO_NODE)
            continue;
        else if (search->visits[node].is_target)
        {
            search->visits[node].is_target = false;
            if (front->is_on_lattice)
                return;
            if (--targets_left == 0)
                search->max_cost = LEAST(search->max_cost, search->visits[node].cost);
        }
        visit(front, node, is_review, is_woken);
    }
}

void
front_spread(Front *front, const NodeId *targets, int target_count)
{
    Search *search = &front->search;

    if (target_count == 1 && targets[0] != NO_NODE)
    {
        search->goal = front_locate(front, targets[0]).point;
        search->bound = bound_by_distance;
        front->is_on_lattice = true;
        run(front, targets, 1);
        front->is_on_lattice = false;
        if (search->visits[targets[0]].cost == INFINITY)
            return;
        search->max_cost = search->visits[targets[0]].cost * (1 + 1e-6);
    }
    run(front, targets, target_count);
}
