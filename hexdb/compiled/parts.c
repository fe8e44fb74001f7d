/* The core's relations and places, for arrays of parts. Each returns 0 if an ID names no part. */
#include "grid.h"
#include "kernels.h"

_Static_assert(sizeof(Grid) <= 128, "parts.py leaves that much room for a grid");

KERNEL
define_grid(uint8_t *grid, const uint8_t *shape, int64_t frequency, const uint8_t *projection,
            double radius_m, double side, double origin_x, double origin_y)
{
    if (frequency == 0)
        return grid_on_plane((Grid *) grid, side, origin_x, origin_y, 1);
    return grid_on_solid((Grid *) grid, (const char *) shape, frequency, (const char *) projection,
                         radius_m)
           && !((Grid *) grid)->is_recursive;
}

/* The projection fills a table of sines as it goes. Do that before there can be threads. */
static __attribute__((constructor)) void
fill_sines(void)
{
    Grid grid;

    grid_on_solid(&grid, "octahedron", 1, "gnomonic", 1);
    for (int degrees = -360; degrees <= 360; degrees++)
        grid_cell_at(&grid, degrees, 0);
}

/* A row of `width` for each ID, padded with zeros. */
KERNEL
relate_parts(const uint8_t *grid, const int64_t *ids, int64_t count, int64_t kind, int64_t width,
             int64_t *rows)
{
    for (int64_t k = 0; k < count; k++)
    {
        int64_t parts[MAX_SIDES] = {0};

        if (!is_part((const Grid *) grid, ids[k]))
            return 0;
        related_parts((const Grid *) grid, ids[k], kind, parts);
        for (int n = 0; n < width; n++)
            *rows++ = parts[n];
    }
    return 1;
}

/* A row of each coordinate. */
KERNEL
place_parts(const uint8_t *grid, const int64_t *ids, int64_t count, double *rows)
{
    const Grid *defined = (const Grid *) grid;

    for (int64_t k = 0; k < count; k++)
    {
        if (!is_part(defined, ids[k]))
            return 0;

        Coordinates place = coordinates_of(defined, point_of_part(defined, ids[k]));

        rows[k] = place.x;
        rows[count + k] = place.y;
    }
    return 1;
}
