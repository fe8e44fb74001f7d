/* The flat geometry of cells and edges. hexdb/grid/sides.py and polygons.py explain each step. */
#ifndef HEXDB_SHAPES_H
#define HEXDB_SHAPES_H

#include "grid.h"

#define MAX_SEGMENTS 1024
#define MAX_PIECES 8

/* A point, a line or a closed ring; or several lines or rings, where the flat map's frame cuts it.
 */
typedef struct Shape
{
    int piece_count;
    int sizes[MAX_PIECES];
    Coordinates points[MAX_SEGMENTS + 6 * MAX_PIECES]; /* a piece adds its ends, and four corners */
} Shape;

/* False if it should have more segments or pieces than there is room for. */
extern bool shape_of(const Grid *grid, int64_t part, Shape *shape);

#endif
