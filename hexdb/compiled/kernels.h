/* What the loader's kernels share. */
#ifndef HEXDB_KERNELS_H
#define HEXDB_KERNELS_H

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "arithmetic.h"

/* A function that Python calls. library.py reads its parameters' types from the source. */
#define KERNEL __attribute__((visibility("default"))) int64_t
#define OUT_OF_MEMORY (-1)

#endif
