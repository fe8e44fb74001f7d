/* Any-angle lines: the twin of hexdb._smooth_kernel in smoothing.sql, which explains them. */
#include "smoothing.h"
#include "mask.h"

#define LEEWAY 1.05
#define ROUNDING (1 + 1e-6)
#define PASSES 3
#define PASSES_BY_COASTS 7
#define STATIONS_A_RADIUS 8

/* Fill in a path's centers and its steps' ceilings, and choose how dearness is judged. */
static void
measure_path(Survey *survey, const int64_t *cells, int count, Vector *centers, double *ceilings)
{
    Graph *graph = survey->graph;
    double *costs = ALLOCATE(graph->host, double, count);
    double *rates = ALLOCATE(graph->host, double, count);
    double dearest = 0;
    int lead = 0;

    for (int n = 0; n < count; n++)
    {
        GraphBlock *block = graph_block(graph, block_of(cells[n]));
        int row = block_row(block, cells[n]);
        int step;

        host_check_cancel();
        if (row == NO_ROW)
            host_fail(graph->host, CELL_OFF_MAP, cells[n]);
        centers[n] = block->points[row];
        if (n == count - 1)
            break;
        step = block_step(block, row, cells[n + 1]);
        if (step == NO_STEP || !(block->costs[step] < INFINITY))
            host_fail(graph->host, CLOSED_STEP, cells[n]);
        costs[n] = block->costs[step];
        rates[n] = costs[n]
                   / graph_distance_m(graph, block->points[block_neighbor(block, step)],
                                      block->points[row]);
        if (n > 0)
            lead += (costs[n] == costs[n - 1])
                    - (rates[n] <= rates[n - 1] * ROUNDING && rates[n - 1] <= rates[n] * ROUNDING);
    }
    survey->per_step = lead > 0;
    if (survey->per_step)
        rates = costs;
    for (int n = 0; n < count - 1; n++)
        dearest = GREATEST(dearest, rates[n]);
    for (int n = 0; n < count - 1; n++)
        ceilings[n] = LEAST(rates[n] * LEEWAY, dearest * ROUNDING);
}

Stations
path_stations(Survey *survey, const int64_t *cells, int count, const Vector *ends)
{
    Graph *graph = survey->graph;
    Vector *centers = ALLOCATE(graph->host, Vector, count);
    double *ceilings = ALLOCATE(graph->host, double, count);
    Stations stations = {0};
    int last = count - 1;

    measure_path(survey, cells, count, centers, ceilings);
    for (int quarter = 0; ends && quarter < 4; quarter++)
        stations_add(
            graph->host, &stations,
            station_between(graph, ends[0], centers[0], quarter / 4.0, cells[0], ceilings[0]));
    stations_add(graph->host, &stations,
                 station_between(graph, centers[0], centers[0], 0, cells[0], ceilings[0]));
    for (int n = 1; n < count; n++)
        for (int half = 1; half >= 0; half--)
            stations_add(graph->host, &stations,
                         station_between(graph, centers[n], centers[n - 1], half / 2.0, cells[n],
                                         ceilings[n - 1]));
    for (int quarter = 3; ends && quarter >= 0; quarter--)
        stations_add(graph->host, &stations,
                     station_between(graph, ends[1], centers[last], quarter / 4.0, cells[last],
                                     ceilings[last - 1]));
    return stations;
}

/* Add a station, and in a coastal cell more on the way to it, since a cape may stand anywhere. */
static void
add_by_shore(Graph *graph, Stations *stations, Station next)
{
    GraphBlock *block = graph_block(graph, block_of(next.cell));
    int row = block_row(block, next.cell);

    if (row != NO_ROW && is_coastal(block, row))
    {
        Vector last = stations->items[stations->count - 1].point;
        Vector way = minus(next.point, last);
        double radii = sqrt(dot(way, way)) / graph_mask(graph, next.cell)->frame.radius;
        int count = STATIONS_A_RADIUS * LEAST(radii, 2);

        for (int n = 1; n < count; n++)
            stations_add(graph->host, stations,
                         station_between(graph, last, next.point, (double) n / count, next.cell,
                                         next.ceiling));
    }
    stations_add(graph->host, stations, next);
}

/* One pull. Gives the tightened line's stations, and among them its bends. */
static void
pull(Survey *survey, const Stations *stations, Stations *pulled, Stations *bends)
{
    Host *host = survey->graph->host;
    const Station *items = stations->items;
    Stations sighted = {0};
    Stations crossings = {0};

    pulled->count = bends->count = 0;
    stations_add(host, pulled, items[0]);
    stations_add(host, bends, items[0]);
    for (int here = 0, clear; here < stations->count - 1; here = clear)
    {
        int hidden = here + 1;
        Station bend = items[clear = here + 1];
        bool is_seen;

        while (hidden < stations->count && items[hidden].ceiling != FIXED)
            hidden++;
        crossings.count = 0;
        for (int probe = hidden - 1; probe > clear; probe = (clear + hidden) / 2)
        {
            double ceiling = items[probe].ceiling;

            host_check_cancel();
            for (int i = here + 1; i < probe; i++)
                ceiling = LEAST(ceiling, items[i].ceiling);
            if (line_is_clear(survey, &items[here], &items[probe], ceiling, &sighted))
            {
                Stations spare = crossings;

                crossings = sighted;
                sighted = spare;
                bend = items[clear = probe];
                bend.ceiling = ceiling;
            }
            else
                hidden = probe;
        }
        is_seen = clear > here + 1;
        if (!is_seen && survey->graph->medium && bend.ceiling != FIXED
            && !(is_seen = line_is_clear(survey, &items[here], &bend, bend.ceiling, &crossings)))
            crossings.count = 0;
        for (int i = 0; i < crossings.count; i++)
            add_by_shore(survey->graph, pulled, crossings.items[i]);
        if (is_seen || (bend.ceiling != FIXED && bend.cell == items[here].cell))
            add_by_shore(survey->graph, pulled, bend);
        else
            stations_add(host, pulled, bend);
        stations_add(host, bends, bend);
    }
    host_free(host, sighted.items);
    host_free(host, crossings.items);
}

Stations
find_bends(Survey *survey, Stations stations)
{
    Host *host = survey->graph->host;
    Stations pulled = {0};
    Stations bends = {0};

    for (int pass = 1;; pass++)
    {
        pull(survey, &stations, &pulled, &bends);
        if (pass == (survey->graph->medium ? PASSES_BY_COASTS : PASSES)
            || (pass == 1 && bends.count == 2))
            break;

        /* Turned around, each stretch ends at the station that began it. */
        stations.count = 0;
        for (int i = pulled.count - 1; i >= 0; i--)
        {
            Station station = pulled.items[i];

            station.ceiling = pulled.items[LEAST(i + 1, pulled.count - 1)].ceiling;
            stations_add(host, &stations, station);
        }
    }
    host_free(host, stations.items);
    host_free(host, pulled.items);
    return bends;
}
