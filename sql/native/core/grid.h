/* From coordinates to a cell, on the plane and on the closed-form projections. */
#ifndef HEXDB_GRID_H
#define HEXDB_GRID_H

#include <stdbool.h>
#include <stdint.h>

typedef struct Grid
{
    /* A solid's; `solid` is NULL on a plane. */
    const struct Solid *solid;
    int frequency;
    int bits;
    bool is_equal_area;
    bool is_ellipsoid;

    /* A plane's. */
    double side;
    double origin_x;
    double origin_y;
} Grid;

/* Any point, in lattice steps within a diamond. */
typedef struct Spot
{
    int diamond;
    double x;
    double y;
} Spot;

/* These two are false unless the grid is sound, and can be computed here. */
extern bool grid_on_solid(Grid *grid, const char *shape, int frequency, const char *projection,
                          double radius_m);
extern bool grid_on_plane(Grid *grid, double side, double origin_x, double origin_y);

/* NO_CELL if the coordinates are no place on the grid. */
extern int64_t grid_cell_at(const Grid *grid, double x, double y);

/* In projection.c */
extern const struct Solid *solid_named(const char *shape);
extern Spot locate_on_solid(const Grid *grid, double lon, double lat);
extern Spot locate_on_plane(const Grid *grid, double x, double y);

/* In lattice.c */
extern int64_t nearest_cell(const Grid *grid, Spot spot);

#endif
