/* Reads the stream in one pass: pairs starts with stops and places each span in the call graph. */
#ifndef RKS_FORMATS_PMON_STREAM_H
#define RKS_FORMATS_PMON_STREAM_H

#include "formats/pmon/labels.h"
#include "formats/pmon/source.h"

typedef struct rks_pmon_span {
    const rks_pmon_label *label;
    struct rks_pmon_span *parent; /* NULL for a root, and outside the graph */
    uint64_t number;              /* in order of start */
    uint64_t event;               /* from 0; meaningful in RKS_PMON_EVENT */
    uint64_t line;
    uint64_t tag; /* for the visitor */
    rks_pmon_phase phase;
    unsigned roles;
    bool is_recursive; /* lies within a span of the same label */
    double start[RKS_PMON_FIELDS];

    /* Known when it is left. An unfinished span has no stop, and costs what its children do. */
    bool finished;
    double stop[RKS_PMON_FIELDS];
    double cost[RKS_PMON_FIELDS];
    double nested[RKS_PMON_FIELDS]; /* the children's share of the cost */
} rks_pmon_span;

typedef struct rks_pmon_visitor {
    unsigned roles; /* it sees spans that have any of these */
    rks_status (*enter)(void *user, rks_pmon_span *span, rks_error *err);
    rks_status (*leave)(void *user, const rks_pmon_span *span, rks_error *err);
    /* Optional. */
    rks_status (*io)(void *user, const rks_pmon_label *label, const double *values, rks_error *err);
} rks_pmon_visitor;

/* Visits the source's current part. The caller keeps `labels`, which start empty. */
rks_status rks_pmon_visit(rks_context *ctx, rks_pmon_source *source, rks_pmon_labels *labels,
                          const rks_pmon_visitor *visitor, void *user, rks_error *err);

/* Visits the stream of a file. If it has none, that is reported as damage when `found` is given,
 * and is a failure otherwise. */
rks_status rks_pmon_visit_file(rks_context *ctx, const char *path, rks_pmon_labels *labels,
                               const rks_pmon_visitor *visitor, void *user, bool *found,
                               rks_error *err);

void rks_pmon_warn_no_stream(rks_context *ctx, const char *path);

static inline double rks_pmon_cpu(const double *values)
{
    return values[RKS_PMON_USER] + values[RKS_PMON_SYSTEM];
}

/* Whether a span is the root of initialisation, an event or finalisation. */
static inline bool rks_pmon_is_phase(const rks_pmon_span *span)
{
    return (span->roles & RKS_PMON_NODE) && !span->parent && span->phase != RKS_PMON_OUTSIDE;
}

#endif
