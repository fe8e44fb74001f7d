#include <string.h>

#include "grid.h"

#define EARTH_RADIUS_M 6371007.181

/* In degrees, as hexdb._max_longitude gives it. */
#define MAX_LONGITUDE 36000

#define MAX_SIZE 1e50

static bool
is_size(double value)
{
    return value > 1 / MAX_SIZE && value < MAX_SIZE;
}

bool
grid_on_solid(Grid *grid, const char *shape, int frequency, const char *projection, double radius_m)
{
    *grid = (Grid){
        .solid = solid_named(shape),
        .frequency = frequency,
        .is_equal_area = strcmp(projection, "equal_area") == 0,
        .is_ellipsoid = radius_m == EARTH_RADIUS_M,
        .is_recursive = strcmp(projection, "midpoint") == 0 || strcmp(projection, "kinked") == 0,
        .meters_per_unit = radius_m,
    };
    if (grid->solid == NULL || frequency < 1 || frequency > MAX_FREQUENCY || !is_size(radius_m))
        return false;
    grid->bits = bits_for(frequency);
    if (grid->is_recursive)
        return frequency == 1 << grid->bits;
    return grid->is_equal_area || strcmp(projection, "gnomonic") == 0;
}

bool
grid_on_plane(Grid *grid, double side, double origin_x, double origin_y, double meters_per_unit)
{
    *grid = (Grid){
        .side = side,
        .origin_x = origin_x,
        .origin_y = origin_y,
        .meters_per_unit = meters_per_unit,
    };
    return is_size(side) && is_size(meters_per_unit) && fabs(origin_x) + fabs(origin_y) < MAX_SIZE;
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
        if (!(fabs(spot.x) < 6 * PLANE_REACH && fabs(spot.y) < 6 * PLANE_REACH))
            return NO_CELL;
    }
    return nearest_cell(grid, spot);
}

void
spots_of_parts(const Grid *grid, int count, const int64_t *parts, Spot *spots)
{
    for (int k = 0; k < count; k++)
    {
        Position at = decode_part(grid, parts[k]);

        spots[k] = (Spot){at.diamond, at.x, at.y};
    }
}

void
points_of_parts(const Grid *grid, int count, const int64_t *parts, Vector *points)
{
    Spot spots[MAX_SPOTS];

    spots_of_parts(grid, count, parts, spots);
    points_at(grid, count, spots, points);
}

bool
centers_of_cells(const Grid *grid, int count, const int64_t *cells, Vector *points)
{
    for (int k = 0; grid->solid && k < count; k++)
        if (!is_part(grid, cells[k]))
            return false;
    for (int k = 0; k < count; k += MAX_SPOTS)
        points_of_parts(grid, LEAST(count - k, MAX_SPOTS), cells + k, points + k);
    return true;
}

Vector
point_of_part(const Grid *grid, int64_t part)
{
    Vector point;

    points_of_parts(grid, 1, &part, &point);
    return point;
}

int
cells_at_part(const Grid *grid, int64_t part, int64_t cells[MAX_SIDES])
{
    cells[0] = part;
    return kind_of(part) == KIND_CELL ? 1 : related_parts(grid, part, KIND_CELL, cells);
}
