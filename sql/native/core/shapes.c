#include <string.h>

#include "angles.h"
#include "shapes.h"
#include "tables.h"

/* How far a segment may stray from the true side, in spacings. */
#define TOLERANCE 0.0009

/* An estimate leaves no doubt within this share of the tolerance's square, on grids this fine. */
#define SURE_SHARE 0.6
#define LEAST_SURE_FREQUENCY 32

/* The flat map's frame, counterclockwise. */
#define FRAME_LENGTH 1080
static const Coordinates FRAME[4] = {{-180, -90}, {180, -90}, {180, 90}, {-180, 90}};

typedef struct Segment
{
    Coordinates from;
    Coordinates to;
} Segment;

/* Segments, none of which crosses 180°, while they are traced. */
typedef struct Path
{
    const Grid *grid;
    double tolerance_squared; /* in degrees of arc */
    Position middle;          /* of the side at hand */
    const int *toward_end;
    int count;
    Segment segments[MAX_SEGMENTS];
} Path;

static inline double
wrapped(double degrees)
{
    return degrees > 180 ? degrees - 360 : degrees < -180 ? degrees + 360 : degrees;
}

static inline bool
is_same(Coordinates a, Coordinates b)
{
    return a.x == b.x && a.y == b.y;
}

static inline bool
is_on_seam(const Grid *grid, Position at)
{
    return grid->solid && (LEAST(at.x, at.y) == 0 || GREATEST(at.x, at.y) == 6 * grid->frequency);
}

/* Tracing sides */

static inline bool
strays(const Path *path, Segment segment, Coordinates point)
{
    double shrink = angle_of(point.y).cos;
    double run = wrapped(segment.to.x - segment.from.x) * shrink;
    double rise = segment.to.y - segment.from.y;
    double east = wrapped(point.x - segment.from.x) * shrink;
    double north = point.y - segment.from.y;
    double share = (east * run + north * rise) / (run * run + rise * rise + 1e-100);

    share = LEAST(GREATEST(share, 0), 1);
    east -= share * run;
    north -= share * rise;
    return east * east + north * north > path->tolerance_squared;
}

/* Add a segment, as one or two that keep to their side of 180°. */
static bool
add_segment(Path *path, Coordinates a, Coordinates b)
{
    if (a.x == 180 && b.x < 0)
        a.x = -180;
    else if (b.x == 180 && a.x < 0)
        b.x = -180;
    else if (fabs(b.x - a.x) > 180)
    {
        Coordinates cut = {180, a.y + (b.y - a.y) * wrapped(180 - a.x) / wrapped(b.x - a.x)};

        return add_segment(path, a, cut) && add_segment(path, cut, b);
    }
    if (path->count == MAX_SEGMENTS)
        return false;
    path->segments[path->count++] = (Segment){a, b};
    return true;
}

/* Halve a stretch of the side, which runs from -1 to 1, until it follows the true line. */
static bool
refine(Path *path, double start, double length, Segment segment, Coordinates middle)
{
    Spot spots[2];
    Coordinates quarters[2];

    /* A pole has no longitude: come to it along a meridian. */
    if (fabs(segment.from.y) == 90)
        segment.from.x = segment.to.x;
    else if (fabs(segment.to.y) == 90)
        segment.to.x = segment.from.x;

    for (int k = 0; k < 2; k++)
    {
        double along = start + length * (2 * k + 1) / 4;

        spots[k] = (Spot){path->middle.diamond, path->middle.x + along * path->toward_end[0],
                          path->middle.y + along * path->toward_end[1]};
    }
    places_at(path->grid, 2, spots, quarters);
    if (length < 1e-9
        || !(strays(path, segment, middle) || strays(path, segment, quarters[0])
             || strays(path, segment, quarters[1])))
        return add_segment(path, segment.from, segment.to);
    return refine(path, start, length / 2, (Segment){segment.from, middle}, quarters[0])
           && refine(path, start + length / 2, length / 2, (Segment){middle, segment.to},
                     quarters[1]);
}

/* Add an edge's side, from its first corner to its second. */
static bool
add_side(Path *path, int64_t edge, Segment corners, Coordinates middle)
{
    path->middle = decode_part(path->grid, edge);
    path->toward_end = SHORTEST_STEPS[(heading_of(path->grid, edge) + 3) % 12];
    return refine(path, -1, 2, corners, middle);
}

/*
 * Whether a cell's sides are all so straight that none need be traced, as most are on a fine grid.
 * A side bends a quarter as far as the diagonal that runs beside it, being half as long.
 */
static bool
has_straight_sides(const Path *path, Position at, const Coordinates corners[MAX_SIDES],
                   Coordinates center)
{
    const Grid *grid = path->grid;

    if (grid->frequency < LEAST_SURE_FREQUENCY)
        return false;
    if (is_on_seam(grid, at) || at.x == at.y)
        return false; /* a side has a kink where it passes from one face to the next */

    double shrink = angle_of(center.y).cos;
    bool is_straight = true;

    for (int k = 0; k < 3; k++)
    {
        double east = ((corners[k].x + corners[k + 3].x) / 2 - center.x) * shrink / 4;
        double north = ((corners[k].y + corners[k + 3].y) / 2 - center.y) / 4;

        is_straight &= fabs(corners[k].x - corners[k + 3].x) < 90
                       && east * east + north * north < SURE_SHARE * path->tolerance_squared;
    }
    return is_straight;
}

static void
reverse_from(Path *path, int first)
{
    for (int low = first, high = path->count - 1; low <= high; low++, high--)
    {
        Segment a = path->segments[low];
        Segment b = path->segments[high];

        path->segments[low] = (Segment){b.to, b.from};
        path->segments[high] = (Segment){a.to, a.from};
    }
}

/* Each side is traced in its own direction, so that the two cells that share it leave no gap. */
static bool
add_ring(Path *path, int64_t cell, const Coordinates corners[MAX_SIDES])
{
    int64_t edges[MAX_SIDES];
    int64_t neighbors[MAX_SIDES];
    int sides = related_parts(path->grid, cell, KIND_EDGE, edges);
    Spot spots[MAX_SIDES];
    Coordinates middles[MAX_SIDES];

    spots_of_parts(path->grid, sides, edges, spots);
    places_at(path->grid, sides, spots, middles);
    related_parts(path->grid, cell, KIND_CELL, neighbors);
    for (int k = 0; k < sides; k++)
    {
        Coordinates ends[2] = {corners[(k == 0 ? sides : k) - 1], corners[k]};
        bool is_backward = neighbors[k] < cell;
        int first = path->count;

        if (!add_side(path, edges[k], (Segment){ends[is_backward], ends[!is_backward]}, middles[k]))
            return false;
        if (is_backward)
            reverse_from(path, first);
    }

    /* The cell is on the left, so a side that runs south along 180° bounds it on the west. */
    for (Segment *s = path->segments; s < path->segments + path->count; s++)
        if (s->from.x == 180 && s->to.x == 180 && s->to.y < s->from.y)
            s->from.x = s->to.x = -180;
    return true;
}

/* From segments to shapes */

/* A stretch of a path that does not leave the flat map. In a ring, it may pass the last segment. */
typedef struct Run
{
    int first;
    int count;
} Run;

/* Count the runs, or give 0 if there are too many. */
static int
find_runs(const Path *path, bool is_ring, Run runs[MAX_PIECES])
{
    const Segment *segments = path->segments;
    int count = 1;

    runs[0] = (Run){0, 1};
    for (int k = 1; k < path->count; k++)
        if (is_same(segments[k - 1].to, segments[k].from))
            runs[count - 1].count++;
        else if (count < MAX_PIECES)
            runs[count++] = (Run){k, 1};
        else
            return 0;
    if (is_ring && count > 1 && is_same(segments[path->count - 1].to, segments[0].from))
    {
        count--;
        runs[0] = (Run){runs[count].first, runs[count].count + runs[0].count};
    }
    return count;
}

static Coordinates *
put_run(const Path *path, Run run, Coordinates *next)
{
    *next++ = path->segments[run.first].from;
    for (int k = run.first; k < run.first + run.count; k++)
        *next++ = path->segments[k < path->count ? k : k - path->count].to;
    return next;
}

/* How far a point of the frame is from its southwest corner, counterclockwise. */
static double
along_frame(Coordinates at)
{
    return at.y == -90   ? at.x + 180
           : at.x == 180 ? 450 + at.y
           : at.y == 90  ? 720 - at.x
                         : 990 - at.y;
}

static double
ahead_on_frame(Coordinates from, Coordinates to)
{
    double ahead = along_frame(to) - along_frame(from);

    return ahead < 0 ? ahead + FRAME_LENGTH : ahead;
}

/* The run that starts soonest after a point of the frame. */
static int
run_ahead(const Path *ring, const Run *runs, int count, Coordinates from)
{
    int nearest = 0;

    for (int k = 1; k < count; k++)
        if (ahead_on_frame(from, ring->segments[runs[k].first].from)
            < ahead_on_frame(from, ring->segments[runs[nearest].first].from))
            nearest = k;
    return nearest;
}

/* Put the corners of the frame that lie between two of its points. */
static Coordinates *
put_frame(Coordinates from, Coordinates to, Coordinates *next)
{
    int first = 0;

    while (first < 4 && along_frame(FRAME[first]) <= along_frame(from))
        first++;
    for (int k = first; k < first + 4; k++)
    {
        double ahead = ahead_on_frame(from, FRAME[k % 4]);

        if (ahead > 0 && ahead < ahead_on_frame(from, to))
            *next++ = FRAME[k % 4];
    }
    return next;
}

/* From the end of each run, a ring follows the frame counterclockwise to the start of the next. */
static bool
join_runs(const Path *path, bool is_ring, Shape *shape)
{
    Run runs[MAX_PIECES];
    bool is_used[MAX_PIECES] = {false};
    int count = find_runs(path, is_ring, runs);
    Coordinates *next = shape->points;

    shape->piece_count = 0;
    for (int first = 0; first < count; first++)
    {
        Coordinates *start = next;

        for (int run = first; !is_used[run];)
        {
            is_used[run] = true;
            next = put_run(path, runs[run], next);
            if (!is_ring || is_same(*start, next[-1]))
                break;
            run = run_ahead(path, runs, count, next[-1]);
            next = put_frame(next[-1], path->segments[runs[run].first].from, next);
            if (is_used[run])
                *next++ = *start;
        }
        if (next > start)
            shape->sizes[shape->piece_count++] = next - start;
    }
    return count > 0;
}

/* Each in the diamond that owns it, so that parts that share a corner agree on it to the last bit.
 */
static int
find_corners(const Grid *grid, int64_t part, Position at, Spot spots[MAX_SIDES])
{
    int64_t corners[MAX_SIDES];

    if (kind_of(part) == KIND_CELL && !is_on_seam(grid, at))
    {
        for (int k = 0; k < MAX_SIDES; k++)
            spots[k] = (Spot){at.diamond, at.x + 2 * SHORTEST_STEPS[2 * k + 1][0],
                              at.y + 2 * SHORTEST_STEPS[2 * k + 1][1]};
        return MAX_SIDES;
    }

    int count = kind_of(part) == KIND_CORNER ? 0 : related_parts(grid, part, KIND_CORNER, corners);

    spots_of_parts(grid, count, corners, spots);
    return count;
}

bool
shape_of(const Grid *grid, int64_t part, Shape *shape)
{
    Kind kind = kind_of(part);
    Position at = decode_part(grid, part);
    Spot spots[MAX_SIDES + 1];
    int count = find_corners(grid, part, at, spots);
    Coordinates corners[MAX_SIDES + 1]; /* and after them the part's own center */
    Path path;

    spots[count] = (Spot){at.diamond, at.x, at.y};
    places_at(grid, count + 1, spots, corners);
    if (grid->solid && kind != KIND_CORNER)
    {
        double tolerance = TOLERANCE / RADIANS_PER_DEGREE / grid->frequency;
        double coarsest_spacing_squared = 8 * PI / (sqrt(3) * grid->solid->diamond_count);

        path.grid = grid;
        path.tolerance_squared = tolerance * tolerance * coarsest_spacing_squared;
        path.count = 0;
        if (kind == KIND_EDGE)
            return add_side(&path, part, (Segment){corners[0], corners[1]}, corners[2])
                   && join_runs(&path, false, shape);
        if (!has_straight_sides(&path, at, corners, corners[count]))
            return add_ring(&path, part, corners) && join_runs(&path, true, shape);
    }

    /* A cell's first side comes from its last corner. */
    count = GREATEST(count, 1);
    shape->piece_count = 1;
    shape->sizes[0] = count + (kind == KIND_CELL);
    shape->points[0] = corners[count - 1];
    memcpy(shape->points + (kind == KIND_CELL), corners, count * sizeof(Coordinates));
    return true;
}
