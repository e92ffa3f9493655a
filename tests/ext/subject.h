/* A trace beside its extensions, with its calls worked out the plain way. */
#ifndef RKS_TESTS_EXT_SUBJECT_H
#define RKS_TESTS_EXT_SUBJECT_H

#include "ext/mixed.h"

/* Times count from the file's origin. */
typedef struct span {
    uint64_t begin;
    uint64_t end;
    uint32_t region;
} span;

typedef RKS_ARRAY(span) spans;

typedef struct subject_row {
    rks_events events;
    spans calls;     /* by their start */
    spans innermost; /* the stretches of exclusive time */
    spans mpi;       /* the outermost MPI calls */
} subject_row;

typedef struct subject {
    rks_trace *trace;
    const rks_defs *defs;
    rks_ext_file *file;
    uint64_t origin;
    subject_row *rows;
} subject;

subject subject_open(uint32_t ranks, uint32_t rounds);
void subject_close(subject *known);

static inline uint64_t overlap(const span *with, uint64_t begin, uint64_t end)
{
    begin = RKS_MAX(begin, with->begin);
    end = RKS_MIN(end, with->end);
    return end > begin ? end - begin : 0;
}

#endif
