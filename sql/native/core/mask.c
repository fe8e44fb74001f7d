#include <string.h>

#include "mask.h"

#define HAIR 1e-4     /* of a sample, so that no line slips between two at a corner */
#define AT_POLE 1e-12 /* where a point takes the longitude of the frame's origin */

typedef struct Sample
{
    double x, y;
} Sample;

const Mask *
graph_mask(Graph *graph, int64_t cell)
{
    GraphBlock *block = graph_find(graph, block_of(cell));
    Mask **mask;

    if (block->masks == NULL)
        block->masks =
            memset(ALLOCATE(graph->host, Mask *, BLOCK_CELLS), 0, BLOCK_CELLS * sizeof(Mask *));
    if (*(mask = &block->masks[index_in_block(cell)]) == NULL)
    {
        *mask = memset(ALLOCATE(graph->host, Mask, 1), 0, sizeof(Mask));
        host_read_mask(graph->host, cell, *mask);
        if ((*mask)->count > 0 && !((*mask)->frame.radius < 1e6 * (*mask)->frame.stride))
            host_fail(graph->host, DAMAGED_BLOCK, block->id);
    }
    return *mask;
}

static Sample
to_samples(const Graph *graph, const Frame *frame, Vector p)
{
    Vector normal = cross(frame->along, frame->down);

    if (frame->is_angular)
    {
        double off_axis = sqrt(p.x * p.x + p.y * p.y);
        double turn = off_axis < AT_POLE ? 0 : remainder(atan2(p.y, p.x) - frame->origin.x, 2 * PI);

        return (Sample){turn / frame->along.x,
                        (atan2(p.z, off_axis) - frame->origin.y) / frame->down.y};
    }
    if (graph->is_plane)
        p.z = 1;
    p = minus(plus((Vector){0}, p, dot(frame->origin, normal) / dot(p, normal)), frame->origin);
    return (Sample){dot(cross(p, frame->down), normal) / dot(normal, normal),
                    dot(cross(frame->along, p), normal) / dot(normal, normal)};
}

/* The first run in a row that reaches below `y`. */
static int
first_run_below(const Mask *mask, double y)
{
    int low = 0;

    for (int high = mask->count; low < high;)
    {
        int middle = (low + high) / 2;

        if (mask->rows[middle] + 1 > y)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/* Whether a line that is straight among the samples meets any but the medium's. */
static bool
meets_shore(const Mask *mask, int medium, Sample a, Sample b)
{
    double rise;

    if (mask->frame.is_angular && fabs((b.x - a.x) * mask->frame.along.x) > PI)
        a = b; /* where rows close round a pole */
    else if (a.y > b.y)
        return meets_shore(mask, medium, b, a);
    rise = GREATEST(b.y - a.y, HAIR * HAIR);
    for (int run = first_run_below(mask, a.y - HAIR);
         run < mask->count && mask->rows[run] <= b.y + HAIR; run++)
    {
        double top, bottom;

        if (mask->patches[run] * medium > 0)
            continue;
        top = (mask->rows[run] - HAIR - a.y) / rise;
        bottom = (mask->rows[run] + 1 + HAIR - a.y) / rise;
        top = a.x + (b.x - a.x) * LEAST(GREATEST(top, 0), 1);
        bottom = a.x + (b.x - a.x) * LEAST(GREATEST(bottom, 0), 1);
        if (GREATEST(top, bottom) + HAIR >= mask->starts[run]
            && LEAST(top, bottom) - HAIR < mask->ends[run])
            return true;
    }
    return false;
}

bool
is_in_sight(const Graph *graph, const Mask *mask, Vector from, Vector to)
{
    const Frame *frame = &mask->frame;
    Vector across = cross(graph->is_plane ? (Vector){0, 0, 1} : from, minus(to, from));
    Vector foot, ahead; /* the line's nearest point to the center, and its direction there */
    double first, last; /* from the foot, as lengths or angles */
    Sample before = {0};
    int count;

    if (mask->count == 0 || dot(across, across) < 1e-40)
        return true;
    across = unit(across);
    foot = plus(frame->center, across, -dot(across, minus(frame->center, from)));
    if (graph->is_plane)
    {
        ahead = (Vector){across.y, -across.x, 0};
        first = dot(ahead, minus(from, foot));
        last = dot(ahead, minus(to, foot));
    }
    else
    {
        ahead = cross(across, foot = unit(foot));
        first = atan2(dot(ahead, from), dot(foot, from));
        last = atan2(dot(ahead, to), dot(foot, to));
        if (last < first - 1 && first < frame->radius) /* it passes the far side of the globe */
            last = PI;
        else if (last < first - 1)
            first = -PI;
    }
    first = GREATEST(first, -frame->radius);
    last = LEAST(last, frame->radius);
    if (!(first <= last))
        return true;

    count = (int) ((last - first) / frame->stride) + 1;
    for (int n = 0; n <= count; n++)
    {
        double at = first + (last - first) * n / count;
        Sample here = to_samples(graph, frame, plus(foot, ahead, graph->is_plane ? at : tan(at)));

        if (n > 0 && meets_shore(mask, graph->medium, before, here))
            return false;
        before = here;
    }
    return true;
}
