/* Ranges of addresses, each standing for a number. */
#ifndef RKS_RECORD_ARCHIVE_RANGES_H
#define RKS_RECORD_ARCHIVE_RANGES_H

#include "base/array.h"

typedef struct rks_range {
    uint64_t begin;
    uint64_t end;
    uint64_t value;
} rks_range;

/* Starts as {0}; the owner frees `items`. */
typedef RKS_ARRAY(rks_range) rks_ranges;

void rks_ranges_sort(rks_ranges *ranges);
/* Of the ranges that begin closest below the address, the one with the highest value, if it holds
 * the address. Otherwise NULL. */
const rks_range *rks_ranges_find(const rks_ranges *ranges, uint64_t address);

#endif
