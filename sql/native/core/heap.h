/* A binary heap of nodes, least (key, node) first. */
#ifndef HEXDB_HEAP_H
#define HEXDB_HEAP_H

#include <string.h>

#include "arithmetic.h"
#include "host.h"

typedef struct Queued
{
    uint64_t key; /* a double's bits, which sort as it does if it is not negative */
    int32_t node;
} Queued;

/* All zeros is an empty heap. */
typedef struct Heap
{
    Queued *items; /* from 1 */
    size_t count;
    size_t capacity;
} Heap;

/* Without a branch, which the processor could not predict. */
static inline bool
comes_before(Queued a, Queued b)
{
    return a.key < b.key + (a.node < b.node);
}

static inline void
heap_lift(Heap *heap, size_t hole, Queued item)
{
    for (; hole > 1 && comes_before(item, heap->items[hole / 2]); hole /= 2)
        heap->items[hole] = heap->items[hole / 2];
    heap->items[hole] = item;
}

static inline void
heap_push(Host *host, Heap *heap, double key, int32_t node)
{
    Queued item = {.node = node};

    memcpy(&item.key, &key, sizeof(key));
    RESERVE(host, heap->items, heap->capacity, heap->count + 2);
    heap_lift(heap, ++heap->count, item);
}

/* Infinite if the heap is empty. */
static inline double
heap_first_key(const Heap *heap)
{
    double key = INFINITY;

    if (heap->count > 0)
        memcpy(&key, &heap->items[1].key, sizeof(key));
    return key;
}

/* The last item nearly always belongs at the bottom, so sink the hole all the way, then lift. */
static inline int32_t
heap_pop(Heap *heap)
{
    Queued *items = heap->items;
    int32_t node = items[1].node;
    size_t count = --heap->count;
    size_t hole = 1;

    while (2 * hole <= count)
    {
        size_t child = 2 * hole + comes_before(items[2 * hole + 1], items[2 * hole]);

        __builtin_prefetch(&items[LEAST(8 * hole, count)]);
        __builtin_prefetch(&items[LEAST(8 * hole + 4, count)]);
        if (child > count)
            break;
        items[hole] = items[child];
        hole = child;
    }
    heap_lift(heap, hole, items[count + 1]);
    return node;
}

#endif
