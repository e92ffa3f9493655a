/* Arithmetic on I/O time whose place is only known to lie within a window. */
#ifndef RKS_ANALYSIS_IO_SPANS_H
#define RKS_ANALYSIS_IO_SPANS_H

#include "analysis/io/job.h"

/* So many seconds of I/O, somewhere between `begin` and `end`. */
typedef struct rks_io_span {
    double begin, end, seconds;
    int64_t rank;
    uint32_t group; /* spans are sorted by this first */
    uint32_t item;  /* for the caller */
} rks_io_span;

typedef RKS_ARRAY(rks_io_span) rks_io_spans;

/* By group, then by begin. */
void rks_io_sort_spans(rks_io_span *spans, size_t count);

/* How many sorted spans, from the first on, are of one group. */
size_t rks_io_group_length(const rks_io_span *spans, size_t count);

/* The following take sorted spans of one group. */

double rks_io_span_seconds(const rks_io_span *spans, size_t count);

/* The length of the union of the windows. */
double rks_io_covered_seconds(const rks_io_span *spans, size_t count);

/* Shrinks the seconds to the most that one thread could have spent within the windows. Spans that
 * fit are left as they are. False if memory is short. */
bool rks_io_fit_spans(rks_io_span *spans, size_t count);

/* The time that the spans take if each is spread evenly and they overlap as far as they can.
 * NaN if memory is short. */
double rks_io_overlapped_seconds(const rks_io_span *spans, size_t count);

#endif
