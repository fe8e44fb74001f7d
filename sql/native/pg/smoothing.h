/* What the kernels that draw lines share. */
#ifndef HEXDB_PG_SMOOTHING_H
#define HEXDB_PG_SMOOTHING_H

#include "fmgr.h"

#include "../core/clearance.h"

/* From the arguments (clearance, odd_cells, odd_sides), which begin at `first`. */
extern Survey survey_from_arguments(FunctionCallInfo fcinfo, int first, Graph *graph);

/* A float8[] with three numbers for each station. */
extern Datum list_of_points(Stations stations);

#endif
