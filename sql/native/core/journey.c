#include "journey.h"
#include "smoothing.h"

#define ROUNDING (1 + 1e-6)

/* What the ground is like round a node. */
typedef struct Footing
{
    Location at;
    double even_rate; /* that of all the open steps out of its cell, or FIXED if they differ */
    double room;      /* how far from a center the line may pass; 0 beside anything closed */
} Footing;

static Footing
footing_of(Front *front, NodeId node)
{
    Footing footing = {.at = front_locate(front, node), .room = INFINITY};
    double lowest = INFINITY;
    double highest = 0;
    Ring ring;

    ring_read(&front->ground, footing.at.block, footing.at.row, &ring);
    for (int i = 0; i < ring.count; i++)
    {
        const Side *side = &ring.sides[i];
        const Side *next = &ring.sides[(i + 1) % ring.count];
        double rate = ring.block->costs[CELL_SIDES * ring.row + side->number] / side->length_m;
        Vector base = minus(side_center(next), side_center(side));
        Vector area = cross(minus(side_center(side), ring_center(&ring)), base);
        double base_m;

        if (rate < INFINITY)
        {
            lowest = LEAST(lowest, rate);
            highest = GREATEST(highest, rate);
        }
        if (triangle_rate(&front->ground, side, next, &base_m) < INFINITY)
            footing.room = LEAST(footing.room, 0.7 * sqrt(dot(area, area) / dot(base, base)));
        else
            footing.room = 0;
    }
    footing.even_rate = lowest < INFINITY && highest <= lowest * ROUNDING ? highest : FIXED;
    if (ring.count < 3)
        footing.room = 0;
    return footing;
}

/* The road, SNAP or OVER_TERRAIN by which a node was reached from its parent. */
static int64_t
way_into(Front *front, NodeId node, const Location *at)
{
    int link = at->waypoint == NO_WAYPOINT ? NO_LINK : front->arrivals[node].link;

    if (link == NO_LINK)
        return OVER_TERRAIN;
    return front_locate(front, front->search.visits[node].parent).block->waypoints->roads[link];
}

/* Go back one node from a center that the line passes at `offset`, which becomes the new node's. */
static NodeId
step_back(Front *front, NodeId node, const Location *at, Vector *offset)
{
    const Visit *visits = front->search.visits;
    Arrival arrival = front->arrivals[node];
    NodeId back = visits[node].parent;
    Vector point = front_locate(front, back).point;
    bool has_two = at->waypoint == NO_WAYPOINT && arrival.other != NO_NODE;
    Vector other = has_two ? front_locate(front, arrival.other).point : point;
    Vector foot = plus(point, minus(other, point), has_two ? arrival.share : 0);
    double length_m = graph_distance_m(front->ground.graph, foot, at->point);
    Vector aim;

    /* Rays draw together toward the point that they spread from. */
    aim = plus(foot, *offset, arrival.radius_m > length_m ? 1 - length_m / arrival.radius_m : 0);
    if (has_two && visits[arrival.other].cost < visits[node].cost
        && dot(minus(aim, other), minus(aim, other)) < dot(minus(aim, point), minus(aim, point)))
    {
        back = arrival.other;
        point = other;
    }
    *offset = minus(aim, point);
    return back;
}

/* How far from a node the line may pass, given that it goes on to the node's parent. */
static double
room_at(Front *front, NodeId node, const Footing *footing)
{
    NodeId parent = front->search.visits[node].parent;

    if (footing->at.waypoint != NO_WAYPOINT || parent == NO_NODE)
        return 0;
    if (front_locate(front, parent).waypoint != NO_WAYPOINT && footing_of(front, parent).room == 0)
        return 0;
    return footing->room;
}

Journey
journey_to(Front *front, Survey *survey, NodeId node)
{
    Graph *graph = front->ground.graph;
    Journey journey = {.cost = front->search.visits[node].cost};
    Footing here = footing_of(front, node);
    Station station = {here.at.point, here.at.block->ids[here.at.row], FIXED};
    Stations stations = {0};
    Vector offset = {0};
    double even_rate = NAN; /* of all the terrain so far, or FIXED */
    double laid_cost = 0;   /* of the roads and snaps */
    double laid_m = 0;

    stations_add(graph->host, &stations, station);
    while (front->search.visits[node].parent != NO_NODE)
    {
        int64_t way = way_into(front, node, &here.at);
        NodeId back = step_back(front, node, &here.at, &offset);
        Footing there = footing_of(front, back);
        double room = room_at(front, back, &there);
        double distance = sqrt(dot(offset, offset));

        host_check_cancel();
        if (distance > room)
            offset = plus((Vector){0}, offset, room / distance);
        station = station_between(graph, there.at.point, plus(there.at.point, offset, 1), 1,
                                  there.at.block->ids[there.at.row], FIXED);
        if (way == OVER_TERRAIN)
        {
            bool is_even = there.even_rate != FIXED
                           && fabs(there.even_rate - here.even_rate) <= 1e-6 * there.even_rate;

            if (is_even)
                station.ceiling = there.even_rate * ROUNDING;
            if (!is_even || fabs(even_rate - there.even_rate) > 1e-6 * there.even_rate)
                even_rate = FIXED;
            else if (isnan(even_rate))
                even_rate = there.even_rate;
        }
        else
        {
            double length_m = graph_distance_m(graph, here.at.point, there.at.point);
            int count = journey.road_count;

            laid_m += length_m;
            laid_cost += front->search.visits[node].cost - front->search.visits[back].cost;
            if (way != SNAP && length_m > 0 && (count == 0 || journey.roads[count - 1] != way))
            {
                RESERVE(graph->host, journey.roads, journey.road_capacity, count + 1);
                journey.roads[journey.road_count++] = way;
            }
        }
        stations_add(graph->host, &stations, station);
        node = back;
        here = there;
    }

    journey.bends = find_bends(survey, stations);
    for (int i = 1; i < journey.bends.count; i++)
        journey.length_m +=
            graph_distance_m(graph, journey.bends.items[i - 1].point, journey.bends.items[i].point);
    if (even_rate >= 0)
        journey.cost = laid_cost + even_rate * GREATEST(journey.length_m - laid_m, 0);
    return journey;
}

void
journey_free(Host *host, Journey journey)
{
    host_free(host, journey.bends.items);
    host_free(host, journey.roads);
}
