/* A binary heap of nodes, least (key, node) first. */
#ifndef HEXDB_HEAP_H
#define HEXDB_HEAP_H

#ifdef __GNUC__
#define prefetch(address) __builtin_prefetch(address)
#else
#define prefetch(address) ((void) 0)
#endif

typedef struct Queued
{
	uint64		key;			/* a double's bits, which sort as it does if it is not negative */
	int32		node;
} Queued;

typedef struct Heap
{
	Queued	   *items;			/* from 1 */
	Size		count;
	Size		capacity;
} Heap;

static inline Heap
heap_make(void)
{
	return (Heap) {.items = palloc(256 * sizeof(Queued)), .capacity = 256};
}

/* Without a branch, which the processor could not predict. */
static inline bool
comes_before(Queued a, Queued b)
{
	return a.key < b.key + (a.node < b.node);
}

static inline void
heap_lift(Heap *heap, Size hole, Queued item)
{
	for (; hole > 1 && comes_before(item, heap->items[hole / 2]); hole /= 2)
		heap->items[hole] = heap->items[hole / 2];
	heap->items[hole] = item;
}

static inline void
heap_push(Heap *heap, double key, int32 node)
{
	Queued		item = {.node = node};

	memcpy(&item.key, &key, sizeof(key));
	if (++heap->count == heap->capacity)
	{
		heap->capacity *= 2;
		heap->items = repalloc_huge(heap->items, heap->capacity * sizeof(Queued));
	}
	heap_lift(heap, heap->count, item);
}

/* The last item nearly always belongs at the bottom, so sink the hole all the way, then lift. */
static inline int32
heap_pop(Heap *heap)
{
	Queued	   *items = heap->items;
	int32		node = items[1].node;
	Size		count = --heap->count;
	Size		hole = 1;

	while (2 * hole <= count)
	{
		Size		child = 2 * hole + comes_before(items[2 * hole + 1], items[2 * hole]);

		prefetch(&items[Min(8 * hole, count)]);
		prefetch(&items[Min(8 * hole + 4, count)]);
		if (child > count)
			break;
		items[hole] = items[child];
		hole = child;
	}
	heap_lift(heap, hole, items[count + 1]);
	return node;
}

#endif
