/* A grid: which parts it has, how they meet, and where they lie. It mirrors hexdb/grid. */
#ifndef HEXDB_GRID_H
#define HEXDB_GRID_H

#include <stdbool.h>
#include <stdint.h>

#include "arithmetic.h"
#include "ids.h"

#define MAX_FREQUENCY (1 << 23)
#define MAX_SIDES 6
#define MAX_SPOTS 8

/* How many steps from its origin the plane's IDs go. */
#define PLANE_REACH 11000000

typedef struct Grid
{
    /* A solid's; `solid` is NULL on a plane. */
    const struct Solid *solid;
    int frequency;
    int bits;
    bool is_equal_area;
    bool is_ellipsoid;

    /* Of a recursive projection, only the lattice is known here: nothing may ask for a point. */
    bool is_recursive;

    /* A plane's. */
    double side;
    double origin_x;
    double origin_y;

    /* On a solid, the radius. */
    double meters_per_unit;
} Grid;

/* A part's place, in sixths of a lattice step within a diamond. */
typedef struct Position
{
    int diamond;
    int x;
    int y;
} Position;

/* Any point's, in the same way. */
typedef struct Spot
{
    int diamond;
    double x;
    double y;
} Spot;

/* Longitude and latitude, or x and y on a plane. */
typedef struct Coordinates
{
    double x;
    double y;
} Coordinates;

/* These two are false unless the grid is sound, and no size in it is so extreme as to overflow. */
extern bool grid_on_solid(Grid *grid, const char *shape, int frequency, const char *projection,
                          double radius_m);
extern bool grid_on_plane(Grid *grid, double side, double origin_x, double origin_y,
                          double meters_per_unit);

/* NO_CELL if the coordinates are no place on the grid. */
extern int64_t grid_cell_at(const Grid *grid, double x, double y);

extern void spots_of_parts(const Grid *grid, int count, const int64_t *parts, Spot *spots);

/* Where up to MAX_SPOTS parts of the grid lie, and where one does. */
extern void points_of_parts(const Grid *grid, int count, const int64_t *parts, Vector *points);
extern Vector point_of_part(const Grid *grid, int64_t part);

/* The centers of any number of cells. False if one is no part of a globe. */
extern bool centers_of_cells(const Grid *grid, int count, const int64_t *cells, Vector *points);

/* The cells that meet at a part, in no order: for a cell, itself. Returns how many there are. */
extern int cells_at_part(const Grid *grid, int64_t part, int64_t cells[MAX_SIDES]);

/* In projection.c */

extern const struct Solid *solid_named(const char *shape);
extern Spot locate_on_solid(const Grid *grid, double lon, double lat);
extern Spot locate_on_plane(const Grid *grid, double x, double y);

/* The points of up to MAX_SPOTS spots, which may lie just over a seam. Many take less time each. */
extern void points_at(const Grid *grid, int count, const Spot *spots, Vector *points);

/* Longitudes are above -180 and at most 180; that of a pole is 0. */
extern Coordinates coordinates_of(const Grid *grid, Vector point);

/* Both in one, and in less time for each spot. */
extern void places_at(const Grid *grid, int count, const Spot *spots, Coordinates *places);

/* Degrees clockwise from north, rounded so that due north is never 359.999… */
extern double bearing_between(const Grid *grid, Vector from, Vector to);
extern double meters_between(const Grid *grid, Vector from, Vector to);

/* In lattice.c */

/* Whether a number names a part. On a plane, it must also have room for all that it touches. */
extern bool is_part(const Grid *grid, int64_t id);

/* These take only what `is_part` accepts, and the parts that touch one. */
extern Position decode_part(const Grid *grid, int64_t part);

/* Fill in the parts of a kind that touch a part, in the order of the SQL relations; count them. */
extern int related_parts(const Grid *grid, int64_t part, Kind kind, int64_t parts[MAX_SIDES]);

/* The twelfth of a turn from an edge's first cell to its second, in the edge's own diamond. */
extern int heading_of(const Grid *grid, int64_t edge);

/* The part at a position in its diamond, or in a face that shares a side with it. */
extern int64_t encode_position(const Grid *grid, Position at);

/* Carry a spot that lies just over a seam into the diamond there. */
extern Spot fold_spot(const Grid *grid, Spot spot);

extern int64_t nearest_cell(const Grid *grid, Spot spot);

#endif
