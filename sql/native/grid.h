/* From coordinates to a cell, on the plane and on the closed-form projections. */
#ifndef HEXDB_GRID_H
#define HEXDB_GRID_H

#include "access/htup.h"
#include "access/tupdesc.h"

#define NO_CELL 0

typedef struct Grid
{
    int32 srid;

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

/* Read a row with the columns of hexdb.grid. False unless it is sound and can be computed here. */
extern bool grid_from_row(HeapTuple row, TupleDesc columns, Grid *grid);

/* NO_CELL if the coordinates are no place on the grid. */
extern int64 grid_cell_at(const Grid *grid, double x, double y);

#endif
