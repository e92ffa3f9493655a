/* Puts the clocks of all nodes on that of the first rank, by way of the wall clock. That is as good
 * as the site's time service; the analysis refines it from the messages. */
#ifndef RKS_RECORD_ARCHIVE_CLOCKS_H
#define RKS_RECORD_ARCHIVE_CLOCKS_H

#include "record/archive/part.h"

/* What to add at `time` to the clock that `own` was recorded with. */
int64_t rks_clock_offset(const rks_part_head *reference, const rks_part_head *own, uint64_t time);
/* A moment of the clock of `own`, as nanoseconds since 1970. */
uint64_t rks_clock_wall_time(const rks_part_head *own, uint64_t time);

#endif
