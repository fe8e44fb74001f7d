/*
 * Which runs of a coast touch, and which lines pass between them: twins of terrain/coasts/runs.py
 * and sight.py. Both lay all rows end to end on one axis.
 */
#include "kernels.h"

#define WATER 1

/*
 * List each run with those of its kind in the row below that it touches, and return how many such
 * pairs there are: at most four a run. Water reaches a `hair` past its ends, and land stops short.
 */
KERNEL
stack_runs(const double *starts, const double *ends, const int64_t *kinds, int64_t count,
           double width, double hair, int64_t *pairs)
{
    int64_t *pair = pairs, first = 0;

    for (int64_t run = 0; run < count; run++)
    {
        double reach = kinds[run] == WATER ? hair : -hair;
        double left = starts[run] + (width - reach), right = ends[run] + (width + reach);

        while (first < count && ends[first] < starts[run] + (width - hair))
            first++;
        for (int64_t below = first; below < count && starts[below] < right; below++)
            if (kinds[below] == kinds[run] && ends[below] >= left)
                *pair++ = run, *pair++ = below;
    }
    return (pair - pairs) / 2;
}

static int64_t
count_below(const double *sorted, int64_t count, double value)
{
    const double *found = sorted;

    for (; count > 1; count -= count / 2)
        found += found[count / 2] < value ? count / 2 : 0;
    return found - sorted + (count && *found < value);
}

/* Whether each line misses every obstacle. `lines` has the fields of Lines as its rows. */
KERNEL
clear_lines(const double *starts, const double *ends_before, int64_t obstacle_count,
            const double *lines, int64_t count, double span, uint8_t *is_clear)
{
    const double *row = lines, *row_count = row + count, *middle = row_count + count;
    const double *slope = middle + count, *reach = slope + count;
    const double *left = reach + count, *right = left + count;

    for (int64_t k = 0; k < count; k++)
    {
        int64_t passed = 0;

        is_clear[k] = true;
        for (int64_t down = 0; down < row_count[k] && is_clear[k]; down++)
        {
            double axis = (row[k] + down) * span, x = middle[k] + slope[k] * down;
            double last = axis + LEAST(x + reach[k], right[k]);

            if (down == 0)
                passed = count_below(starts, obstacle_count, last);
            while (passed < obstacle_count && starts[passed] < last)
                passed++;
            is_clear[k] = ends_before[passed] <= axis + GREATEST(x - reach[k], left[k]);
        }
    }
    return 0;
}
