#include "journey.h"
#include "smoothing.h"
#include "timetable.h"

#define ROUNDING (1 + 1e-6)
#define LEEWAY 0.02 /* on uneven ground, how far a journey's cost may be from its line's */
#define SLACK 1.1   /* how much dearer than its own the steps beside a straightened line may be */
#define MOST_SKIPPED 3 /* stations in a row, so that a line stays near the way that was priced */
#define CONTRAST 1.3   /* beside ground this much dearer, a line keeps to the cells of its nodes */

/* What the ground is like round a node. */
typedef struct Evenness
{
    Location at;
    Ring ring;
    double even_rate; /* that of all the open steps out of its cell, or FIXED if they differ */
    double highest;   /* of those rates */
    double room;      /* how far from a center the line may pass; 0 by a coast or anything closed */
} Evenness;

static Evenness
evenness_of(Front *front, NodeId node)
{
    Evenness evenness = {.at = front_locate(front, node), .room = INFINITY};
    double lowest = INFINITY;
    double highest = 0;
    const Ring *ring = &evenness.ring;

    ring_read(&front->ground, evenness.at.block, evenness.at.row, &evenness.ring);
    for (int i = 0; i < ring->count; i++)
    {
        const Side *side = &ring->sides[i];
        const Side *next = &ring->sides[(i + 1) % ring->count];
        double rate = ring->block->costs[CELL_SIDES * ring->row + side->number] / side->length_m;
        Vector base = minus(side_center(next), side_center(side));
        Vector area = cross(minus(side_center(side), ring_center(ring)), base);
        double base_m;

        if (rate < INFINITY)
        {
            lowest = LEAST(lowest, rate);
            highest = GREATEST(highest, rate);
        }
        if (triangle_rate(&front->ground, side, next, &base_m) < INFINITY)
            evenness.room = LEAST(evenness.room, 0.7 * sqrt(dot(area, area) / dot(base, base)));
        else
            evenness.room = 0;
    }
    evenness.highest = highest;
    evenness.even_rate = lowest < INFINITY && highest <= lowest * ROUNDING ? highest : FIXED;
    if (highest > CONTRAST * lowest)
        evenness.room /= 2;
    if (ring->count < 3 || is_by_coast(ring->block, ring->row))
        evenness.room = 0;
    return evenness;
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

/* Go back one node from a center that the line passes `drift` away. It is then the new node's. */
static NodeId
step_back(Front *front, NodeId node, const Location *at, Vector *drift)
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
    aim = plus(foot, *drift, arrival.radius_m > length_m ? 1 - length_m / arrival.radius_m : 0);
    if (has_two && visits[arrival.other].cost < visits[node].cost
        && dot(minus(aim, other), minus(aim, other)) < dot(minus(aim, point), minus(aim, point)))
    {
        back = arrival.other;
        point = other;
    }
    *drift = minus(aim, point);
    return back;
}

/* How far from a node the line may pass, given that it goes on to the node's parent. */
static double
room_at(Front *front, NodeId node, const Evenness *evenness)
{
    NodeId parent = front->search.visits[node].parent;

    if (evenness->at.waypoint != NO_WAYPOINT || parent == NO_NODE)
        return 0;
    if (front_locate(front, parent).waypoint != NO_WAYPOINT && evenness_of(front, parent).room == 0)
        return 0;
    return evenness->room;
}

static void
note_road(Host *host, Journey *journey, int64_t road)
{
    if (journey->road_count > 0 && journey->roads[journey->road_count - 1] == road)
        return;
    RESERVE(host, journey->roads, journey->road_capacity, journey->road_count + 1);
    journey->roads[journey->road_count++] = road;
}

Journey
journey_to(Front *front, Survey *survey, NodeId target)
{
    const Ground *ground = &front->ground;
    Graph *graph = ground->graph;
    const Visit *visits = front->search.visits;
    Journey journey = {0};
    Evenness here = evenness_of(front, target);
    Station last = {here.at.point, here.at.block->ids[here.at.row], FIXED};
    Stations stations = {0};
    Timetable table = {0};
    Vector drift = {0};
    double leeway = 0;
    Stations crossings = {0};
    int skipped = MOST_SKIPPED; /* since the last but one station */

    stations_add(graph->host, &stations, last);
    timetable_add(front, &table, target, EVEN);
    for (NodeId node = target, back; visits[node].parent != NO_NODE; node = back)
    {
        int64_t way = way_into(front, node, &here.at);
        Evenness there = evenness_of(front, back = step_back(front, node, &here.at, &drift));
        double room = room_at(front, back, &there);
        bool is_slack = false; /* whether the line may be straightened at no change in cost */
        Station station;

        host_check_cancel();
        if (dot(drift, drift) > room * room)
            drift = plus((Vector){0}, drift, room / sqrt(dot(drift, drift)));
        station = station_between(graph, there.at.point, plus(there.at.point, drift, 1), 1,
                                  there.at.block->ids[there.at.row], FIXED);

        if (way != OVER_TERRAIN)
        {
            journey.cost += visits[node].cost - visits[back].cost;
            if (way != SNAP && graph_distance_m(graph, here.at.point, there.at.point) > 0)
                note_road(graph->host, &journey, way);
        }
        else if (there.even_rate != FIXED
                 && fabs(there.even_rate - here.even_rate) <= 1e-6 * there.even_rate)
            station.ceiling = there.even_rate * ROUNDING;
        else
        {
            is_slack = !has_own_rate(ground, &there.ring) || !has_own_rate(ground, &here.ring);
            journey.cost += is_slack ? visits[node].cost - visits[back].cost
                                     : link_cost(ground, &there.ring, station.point, &here.ring,
                                                 last.point, true);
            leeway = LEEWAY;
        }
        if (is_slack && skipped < MOST_SKIPPED && is_by_coast(here.at.block, here.at.row)
            && line_is_clear(survey, &stations.items[stations.count - 2], &station,
                             SLACK * GREATEST(here.highest, there.highest), &crossings))
        {
            stations.count--;
            skipped++;
        }
        else
            skipped = is_slack ? 0 : MOST_SKIPPED;
        stations_add(graph->host, &stations, last = station);
        timetable_add(front, &table, back,
                      way != OVER_TERRAIN        ? ON_ROAD
                      : station.ceiling == FIXED ? UNEVEN
                                                 : EVEN);
        here = there;
    }

    journey.bends = find_bends(survey, stations);
    for (const Station *bend = journey.bends.items + 1;
         bend < journey.bends.items + journey.bends.count; bend++)
    {
        double length_m = graph_distance_m(graph, bend[-1].point, bend->point);

        journey.length_m += length_m;
        if (bend->ceiling != FIXED)
            journey.cost += length_m * bend->ceiling / ROUNDING;
    }
    journey.cost = LEAST(GREATEST(visits[target].cost, journey.cost * (1 - leeway)),
                         journey.cost * (1 + leeway));
    if (table.count > 0)
        journey.cost = timetable_cost(front, table, journey.bends);
    host_free(graph->host, table.items);
    host_free(graph->host, crossings.items);
    return journey;
}

void
journey_free(Host *host, Journey journey)
{
    host_free(host, journey.bends.items);
    host_free(host, journey.roads);
}
