/* What the OTF2 tests share. */
#ifndef RKS_TESTS_OTF2_TRACES_H
#define RKS_TESTS_OTF2_TRACES_H

#include "formats/otf2/archive.h"
#include "support/paper.h"
#include "support/support.h"

/* Two ranks with every kind of definition, and `rounds` times every kind of event, with seeded
 * fields and attributes of every type. */
paper *every_kind(unsigned rounds);

rks_trace *open_trace(rks_context *ctx, const char *path);
/* All events of a location. The caller releases them. */
rks_events read_location(rks_trace *trace, uint32_t location, bool small);
/* The first `count` events of both are equal, field by field. */
void assert_same_start(const rks_events *a, const rks_events *b, size_t count);
/* Returns how many events each has. */
uint64_t assert_same_events(rks_trace *a, rks_trace *b);

#endif
