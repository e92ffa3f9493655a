/* Heatmap arithmetic that the preloaded library and the log's builder share. */
#ifndef RKS_RECORD_SPREAD_H
#define RKS_RECORD_SPREAD_H

#include "record/mapped.h"

/* How often the bins must double in width to cover a time. */
static inline unsigned rks_heat_level(uint64_t end)
{
    unsigned level = 0;
    while (level < RKS_MAPPED_HEAT_LEVELS - 1 &&
           end / RKS_MAPPED_HEAT_NS >> level >= RKS_MAPPED_HEAT_BINS)
        level++;
    return level;
}

/* Shares out bytes among the bins in proportion to time, without losing one to rounding. */
static inline void rks_heat_spread(uint64_t *bins, uint64_t bin_count, unsigned level,
                                   uint64_t start, uint64_t end, uint64_t size)
{
    uint64_t width = (uint64_t)RKS_MAPPED_HEAT_NS << level;
    uint64_t last = end / width < bin_count ? end / width : bin_count - 1;
    uint64_t given = 0;
    for (uint64_t bin = start / width; bin < last; bin++) {
        double due =
            (double)size * (double)((bin + 1) * width - start) / (double)(end - start) + 0.5;
        uint64_t so_far = due < (double)size ? (uint64_t)due : size;
        __atomic_fetch_add(&bins[bin], so_far - given, __ATOMIC_RELAXED);
        given = so_far;
    }
    __atomic_fetch_add(&bins[last], size - given, __ATOMIC_RELAXED);
}

#endif
