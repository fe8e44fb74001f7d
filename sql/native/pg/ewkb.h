/* Geometry as PostGIS's extended WKB, which a kernel can take and give without naming its type. */
#ifndef HEXDB_EWKB_H
#define HEXDB_EWKB_H

#include "../core/shapes.h"

/* False unless the geometry is a point that needs no transforming. An empty one gives NaNs. */
extern bool read_point(bytea *ewkb, int32 grid_srid, double *x, double *y);

extern bytea *write_point(Coordinates point, int32 srid);

/* A cell's shape as a polygon, an edge's as a line, and a corner's as a point. */
extern bytea *write_shape(const Shape *shape, Kind kind, int32 srid);

#endif
