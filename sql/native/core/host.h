/*
 * All that the core asks of the program that it is linked into: for PostgreSQL, ../pg/host.c
 * and blocks.c.
 *
 * Any of these may leave by longjmp. So the core holds nothing but the host's memory, all of
 * which the host frees when a call ends.
 */
#ifndef HEXDB_HOST_H
#define HEXDB_HOST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "arithmetic.h"

typedef struct Host Host;
struct GraphBlock;
struct Mask;

typedef enum Failure
{
    CELL_OFF_MAP,   /* the ID is the cell's */
    DAMAGED_BLOCK,  /* the ID is the block's */
    CLOSED_STEP,    /* the ID is that of the cell that a path cannot leave as it claims to */
    TOO_MANY_CELLS, /* there is no ID */
} Failure;

/* Like realloc, but never NULL. */
extern void *host_resize(Host *host, void *memory, size_t size);
extern void host_free(Host *host, void *memory);

/* Fill in the block with this `id`, or leave it empty if the map has none such. */
extern void host_read_block(Host *host, struct GraphBlock *block);

/* Fill in the costs that a block has in one of the search's slices of time. */
extern void host_read_slice(Host *host, struct GraphBlock *block, int slice);

/* A block's distances, BLOCK_CELLS for each of the landmarks that guide this search. */
extern void host_read_distances(Host *host, struct GraphBlock *block, int count, int32_t *to);

/* Fill in a cell's mask, or leave it empty if the cell is not coastal. */
extern void host_read_mask(Host *host, int64_t cell, struct Mask *mask);

/* Whether the short way between two points crosses a wall that stands near one of some cells. */
extern bool host_crosses_wall(Host *host, const int64_t *cells, int count, Vector from, Vector to);

/* Every loop whose length the input sets calls this, so that the user can cancel it. */
extern void host_check_cancel(void);

extern _Noreturn void host_fail(Host *host, Failure failure, int64_t id);

#define ALLOCATE(host, type, count) ((type *) host_resize(host, NULL, (count) * sizeof(type)))

/* Grow `items`, which has room for `capacity`, until it has room for `count`. */
#define RESERVE(host, items, capacity, count)                                                      \
    do                                                                                             \
    {                                                                                              \
        if ((size_t) (count) > (capacity))                                                         \
        {                                                                                          \
            (capacity) = 2 * (size_t) (count);                                                     \
            (items) = host_resize(host, items, (capacity) * sizeof(*(items)));                     \
        }                                                                                          \
    } while (0)

#endif
