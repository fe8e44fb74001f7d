/* A chunk's runs, their values, and the pieces that they join into. See terrain/scanning. */
#include "kernels.h"

#define WATER 1

/*
 * Split the stretches that have an owner where the kind changes, and at every column that is
 * `phase` modulo `longest`. Each run is five numbers: row, column, length, cell and kind.
 */
KERNEL
split_runs(const int64_t *cuts, const int64_t *owners, int64_t count, const int8_t *kinds,
           int64_t width, int64_t height, int64_t longest, int64_t phase, int64_t *runs)
{
    int64_t *run = runs, row = 0;

    for (int64_t k = 0; k < count; k++)
    {
        int64_t end = k + 1 < count ? cuts[k + 1] : width * height;

        row += cuts[k] >= (row + 1) * width;
        for (int64_t start = cuts[k], stop; owners[k] >= 0 && start < end; start = stop)
        {
            int64_t column = start - row * width;
            int64_t limit = longest ? start + longest - (column + phase) % longest : end;

            limit = LEAST(limit, end);
            for (stop = start + 1; stop + 8 <= limit && !memcmp(&kinds[stop - 1], &kinds[stop], 8);)
                stop += 8;
            while (stop < limit && kinds[stop] == kinds[start])
                stop++;
            *run++ = row, *run++ = column, *run++ = stop - start;
            *run++ = owners[k], *run++ = kinds[start];
        }
    }
    return (run - runs) / 5;
}

/* Add runs to their cells' area, integral and extremes. A run is all NaN, or has none. */
KERNEL
summarize_runs(const double *values, const int64_t *starts, const int64_t *lengths,
               const int64_t *cells, const double *sample_areas, int64_t count, double *area,
               double *integral, double *lowest, double *highest)
{
    for (int64_t k = 0; k < count; k++)
    {
        const double *run = &values[starts[k]];
        double sum = run[0], low = run[0], high = run[0];
        int64_t cell = cells[k];

        if (isnan(sum))
            continue;
        for (int64_t n = 1; n < lengths[k]; n++)
            sum += run[n], low = LEAST(low, run[n]), high = GREATEST(high, run[n]);
        area[cell] += sample_areas[k] * lengths[k];
        integral[cell] += sum * sample_areas[k];
        lowest[cell] = LEAST(lowest[cell], low); /* which gives `low` in place of a NaN */
        highest[cell] = GREATEST(highest[cell], high);
    }
    return 0;
}

static inline int64_t
root_of(int64_t *parents, int64_t run)
{
    while (parents[run] != run)
        run = parents[run] = parents[parents[run]];
    return run;
}

/*
 * Join the runs of one slot that touch into pieces, numbered by their first runs. Also list the
 * pairs of pieces of one kind that touch, perhaps more than once, and return how many.
 */
KERNEL
join_runs(const int64_t *rows, const int64_t *columns, const int64_t *lengths, const int64_t *slots,
          int64_t count, int64_t *pieces, int64_t *contacts)
{
    int64_t *contact = contacts, *kept = contacts, above = 0, numbered = 0;

    for (int64_t run = 0; run < count; run++)
    {
        int64_t kind = slots[run] & 1, corner = kind == WATER;
        int64_t start = columns[run], end = start + lengths[run];

        pieces[run] = run;
        while (rows[above] < rows[run] - 1
               || (rows[above] < rows[run] && columns[above] + lengths[above] < start))
            above++;
        for (int64_t other = above; other < run; other++)
        {
            bool touches;

            if (rows[other] == rows[run] || columns[other] > end)
                other = run - 1; /* the last that can: the one to its left */
            if (rows[other] == rows[run])
                touches = columns[other] + lengths[other] == start;
            else
                touches = columns[other] < end + corner
                          && columns[other] + lengths[other] > start - corner;
            if (!touches || (slots[other] & 1) != kind)
                continue;
            if (slots[other] == slots[run])
            {
                int64_t ours = root_of(pieces, run), theirs = root_of(pieces, other);

                pieces[GREATEST(ours, theirs)] = LEAST(ours, theirs);
            }
            else
                *contact++ = other, *contact++ = run;
        }
    }
    for (int64_t run = 0; run < count; run++) /* a parent comes first, and so has its number */
        pieces[run] = pieces[run] == run ? numbered++ : pieces[pieces[run]];
    for (int64_t *pair = contacts; pair < contact; pair += 2)
    {
        int64_t first = pieces[pair[0]], second = pieces[pair[1]];

        *kept++ = LEAST(first, second), *kept++ = GREATEST(first, second);
    }
    return (kept - contacts) / 2;
}
