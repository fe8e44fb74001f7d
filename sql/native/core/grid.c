#include <string.h>

#include "arithmetic.h"
#include "grid.h"
#include "ids.h"

#define EARTH_RADIUS_M 6371007.181
#define MAX_FREQUENCY (1 << 23)
#define MAX_LONGITUDE 36000
#define PLANE_REACH 11000000

/* In degrees, as hexdb._max_longitude gives it. */
#define MAX_LONGITUDE 36000

static bool
is_positive(double value)
{
    return value > 0 && isfinite(value);
}

bool
grid_on_solid(Grid *grid, const char *shape, int frequency, const char *projection, double radius_m)
{
    *grid = (Grid){
        .solid = solid_named(shape),
        .frequency = frequency,
        .is_equal_area = strcmp(projection, "equal_area") == 0,
        .is_ellipsoid = radius_m == EARTH_RADIUS_M,
    };
    if (grid->solid == NULL || frequency < 1 || frequency > MAX_FREQUENCY)
        return false;
    while (1 << grid->bits < frequency)
        grid->bits++;
    return is_positive(radius_m) && (grid->is_equal_area || strcmp(projection, "gnomonic") == 0);
}

bool
grid_on_plane(Grid *grid, double side, double origin_x, double origin_y)
{
    *grid = (Grid){.side = side, .origin_x = origin_x, .origin_y = origin_y};
    return is_positive(side);
}

int64_t
grid_cell_at(const Grid *grid, double x, double y)
{
    Spot spot;

    if (grid->solid)
    {
        if (!(fabs(x) <= MAX_LONGITUDE && fabs(y) <= 90))
            return NO_CELL;
        spot = locate_on_solid(grid, x, y);
    }
    else
    {
        spot = locate_on_plane(grid, x, y);
        if (!(fabs(spot.x) < PLANE_REACH && fabs(spot.y) < PLANE_REACH))
            return NO_CELL;
    }
    return nearest_cell(grid, spot);
}
