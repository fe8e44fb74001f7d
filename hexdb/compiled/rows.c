/* Byte strings joined into rows. */
#include "kernels.h"

/* Copy strings that lie end to end, each to its place in `rows`, and move the places past them. */
KERNEL
append_strings(const uint8_t *strings, const int64_t *lengths, int64_t count, uint8_t *rows,
               int64_t *places)
{
    for (int64_t k = 0; k < count; strings += lengths[k++])
    {
        memcpy(&rows[places[k]], strings, lengths[k]);
        places[k] += lengths[k];
    }
    return 0;
}
