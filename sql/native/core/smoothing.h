/* Pulling a line tight. */
#ifndef HEXDB_SMOOTHING_H
#define HEXDB_SMOOTHING_H

#include "clearance.h"

/* The stations of a path of two or more cells. With no `ends`, it runs from center to center. */
extern Stations path_stations(Survey *survey, const int64_t *cells, int count, const Vector *ends);

/* The stations at which the tightened line bends, both ends among them. Frees the others. */
extern Stations find_bends(Survey *survey, Stations stations);

#endif
