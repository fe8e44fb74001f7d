/*
 * Sorting and finding IDs. Those of a block and its halo lie in few pages of the IDs' range, so a
 * bit for each does it with no comparisons.
 */
#include "kernels.h"

#define PAGE_BITS 12
#define PAGE_WORDS (1 << PAGE_BITS >> 6)
#define MOST_PAGES 256
#define SLOTS (4 * MOST_PAGES)

typedef struct Page
{
    int64_t number;
    uint64_t words[PAGE_WORDS];
    int32_t before[PAGE_WORDS]; /* how many of the set's IDs come before each word */
} Page;

typedef struct Set
{
    int count;
    Page *slots[SLOTS];
    Page pages[MOST_PAGES];
} Set;

static inline Page **
slot_of(Set *set, int64_t id)
{
    uint64_t slot = (uint64_t) (id >> PAGE_BITS) * UINT64_C(0x9E3779B97F4A7C15) >> 54;

    while (set->slots[slot % SLOTS] && set->slots[slot % SLOTS]->number != id >> PAGE_BITS)
        slot++;
    return &set->slots[slot % SLOTS];
}

/* NULL if the IDs are too scattered, or there is no memory. */
static Set *
make_set(const int64_t *ids, int64_t count)
{
    Set *set = malloc(sizeof(Set));

    if (!set)
        return NULL;
    set->count = 0;
    memset(set->slots, 0, sizeof set->slots);
    for (const int64_t *id = ids; id < ids + count; id++)
    {
        Page **page = slot_of(set, *id);

        if (!*page)
        {
            if (set->count == MOST_PAGES)
                return free(set), NULL;
            *page = &set->pages[set->count++];
            **page = (Page){*id >> PAGE_BITS};
        }
        (*page)->words[*id >> 6 & (PAGE_WORDS - 1)] |= UINT64_C(1) << (*id & 63);
    }
    return set;
}

static int
compare_pages(const void *a, const void *b)
{
    int64_t first = (*(Page **) a)->number, second = (*(Page **) b)->number;

    return (first > second) - (first < second);
}

/* Write the IDs in order, without zeros. Returns one more than their count, or 0 if it gave up. */
KERNEL
sort_distinct(const int64_t *ids, int64_t count, int64_t *ordered)
{
    Set *set = make_set(ids, count);
    Page *pages[MOST_PAGES];
    int64_t found = 0;

    if (!set)
        return 0;
    for (int k = 0; k < set->count; k++)
        pages[k] = &set->pages[k];
    qsort(pages, set->count, sizeof(Page *), compare_pages);
    for (int k = 0; k < set->count; k++)
        for (int word = 0; word < PAGE_WORDS; word++)
            for (uint64_t bits = pages[k]->words[word]; bits; bits &= bits - 1)
            {
                ordered[found] =
                    pages[k]->number * (1 << PAGE_BITS) + 64 * word + __builtin_ctzll(bits);
                found += ordered[found] != 0;
            }
    free(set);
    return found + 1;
}

static inline int
count_bits(uint64_t bits)
{
    bits -= bits >> 1 & UINT64_C(0x5555555555555555);
    bits = (bits & UINT64_C(0x3333333333333333)) + (bits >> 2 & UINT64_C(0x3333333333333333));
    return ((bits + (bits >> 4)) & UINT64_C(0x0F0F0F0F0F0F0F0F)) * UINT64_C(0x0101010101010101)
           >> 56;
}

/* Where each ID stands among sorted, distinct ones, or -1. Returns 0 if it gave up. */
KERNEL
find_positions(const int64_t *ordered, int64_t size, const int64_t *ids, int64_t count,
               int64_t *positions)
{
    Set *set = make_set(ordered, size);
    int before = 0;

    if (!set)
        return 0;
    for (Page *page = set->pages; page < set->pages + set->count; page++)
        for (int word = 0; word < PAGE_WORDS; word++)
            page->before[word] = before, before += count_bits(page->words[word]);
    for (int64_t k = 0; k < count; k++)
    {
        const Page *page = *slot_of(set, ids[k]);
        int word = ids[k] >> 6 & (PAGE_WORDS - 1);
        uint64_t up_to_it = page ? page->words[word] << (63 - (ids[k] & 63)) : 0;

        positions[k] = up_to_it >> 63 ? page->before[word] + count_bits(up_to_it) - 1 : -1;
    }
    free(set);
    return before == size;
}
