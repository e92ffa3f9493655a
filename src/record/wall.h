/* The time during which any thread of some processes was in an I/O call. */
#ifndef RKS_RECORD_WALL_H
#define RKS_RECORD_WALL_H

#include "formats/darshan/supplement.h"
#include "record/counters.h"

rks_supplement_wall rks_wall_of(const rks_counters *processes, size_t count);

#endif
