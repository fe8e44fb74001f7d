#include <stdlib.h>

#include "rings.h"
#include "tables.h"

static int
compare_ids(const void *a, const void *b)
{
    return (*(const int64_t *) a > *(const int64_t *) b)
           - (*(const int64_t *) a < *(const int64_t *) b);
}

void
sort_ids(int64_t *ids, int count)
{
    qsort(ids, count, sizeof(*ids), compare_ids);
}

static bool
holds(CellRing ring, int64_t cell)
{
    return ring.count > 0 && bsearch(&cell, ring.cells, ring.count, sizeof(cell), compare_ids);
}

int
last_plain_radius(const Grid *grid, int64_t center)
{
    Position at = decode_part(grid, center);
    int x = at.x / 6;
    int y = at.y / 6;

    if (!grid->solid)
        return PLANE_REACH - GREATEST(abs(x), abs(y));

    int to_vertex = LEAST(GREATEST(x, y), grid->frequency - GREATEST(LEAST(x, y), abs(x - y)));

    return GREATEST(to_vertex - 1, 0);
}

void
plain_ring(const Grid *grid, int64_t center, int radius, CellRing *ring)
{
    Position at = decode_part(grid, center);

    ring->count = 0;
    if (radius == 0)
        ring->cells[ring->count++] = center;
    at.y -= 6 * radius;
    for (int side = 0; side < 6; side++)
        for (int k = 0; k < radius; k++)
        {
            ring->cells[ring->count++] = encode_position(grid, at);
            at.x += 6 * SHORTEST_STEPS[(2 * side + 2) % 12][0];
            at.y += 6 * SHORTEST_STEPS[(2 * side + 2) % 12][1];
        }
    sort_ids(ring->cells, ring->count);
}

void
next_ring(const Grid *grid, CellRing before_last, CellRing last, CellRing *ring)
{
    int found = 0;

    for (int k = 0; k < last.count; k++)
    {
        int64_t around[MAX_SIDES];

        for (int side = related_parts(grid, last.cells[k], KIND_CELL, around) - 1; side >= 0;
             side--)
            if (!holds(last, around[side]) && !holds(before_last, around[side]))
                ring->cells[found++] = around[side];
    }
    sort_ids(ring->cells, found);
    ring->count = 0;
    for (int k = 0; k < found; k++)
        if (k == 0 || ring->cells[k] != ring->cells[ring->count - 1])
            ring->cells[ring->count++] = ring->cells[k];
}
