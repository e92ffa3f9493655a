#include "record/archive/ranges.h"

#include <stdlib.h>

static int by_begin(const void *left, const void *right)
{
    const rks_range *a = left;
    const rks_range *b = right;
    if (a->begin != b->begin) return a->begin < b->begin ? -1 : 1;
    return (a->value > b->value) - (a->value < b->value);
}

void rks_ranges_sort(rks_ranges *ranges)
{
    if (ranges->count > 0) qsort(ranges->items, ranges->count, sizeof *ranges->items, by_begin);
}

const rks_range *rks_ranges_find(const rks_ranges *ranges, uint64_t address)
{
    size_t low = 0;
    for (size_t high = ranges->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (ranges->items[middle].begin <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low > 0 && address < ranges->items[low - 1].end ? &ranges->items[low - 1] : NULL;
}
