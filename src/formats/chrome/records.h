/* What passes through the two shuffles of a run. */
#ifndef RKS_FORMATS_CHROME_RECORDS_H
#define RKS_FORMATS_CHROME_RECORDS_H

#include "formats/chrome/run.h"

/* The attributes that spans can have. They are defined in this order. */
typedef enum rks_chrome_detail {
    RKS_DETAIL_STEP,
    RKS_DETAIL_LAUNCH_DELAY,
    RKS_DETAIL_LAUNCH_THREAD, /* a row, until it is emitted */
    RKS_DETAIL_BYTES,
    RKS_DETAIL_RESULT,
    RKS_DETAIL_SHAPES,
    RKS_DETAIL_TYPES,
    RKS_DETAIL_GRID,
    RKS_DETAIL_BLOCK,
    RKS_DETAIL_OPERATOR,
    RKS_DETAIL_FILE,
    RKS_DETAILS,
    /* A counter keeps its values, and the end of a message its fields, in the same places. */
    RKS_DETAIL_VALUE = 0,
    RKS_DETAIL_SECOND_VALUE = 1,
    RKS_DETAIL_TAG = 0,
    RKS_DETAIL_PEER_ROW = 1,
} rks_chrome_detail;

/* Also a counter's sample or the end of a message, both without length. */
typedef struct rks_chrome_span {
    uint32_t row;
    uint32_t name;
    rks_chrome_class class;
    rks_chrome_mark mark;
    int64_t begin;
    int64_t end;
    uint32_t present; /* a bit for each detail */
    uint64_t details[RKS_DETAILS];
} rks_chrome_span;

static inline void rks_chrome_set(rks_chrome_span *span, rks_chrome_detail detail, uint64_t value)
{
    span->present |= 1U << detail;
    span->details[detail] = value;
}

/* The first word of a record among the pairs. The second is what its fellows share. */
typedef enum rks_chrome_pair {
    RKS_PAIR_MARK,   /* by row, then time */
    RKS_PAIR_LAUNCH, /* by correlation, then rks_chrome_launch_part */
    RKS_PAIR_NESTED, /* begins and ends, by row or id, then time */
    RKS_PAIR_FLOW,   /* by id, then start and finish */
} rks_chrome_pair;

typedef enum rks_chrome_launch_part {
    RKS_LAUNCH_CALL,
    RKS_LAUNCH_WORK,
    RKS_LAUNCH_MARK,
} rks_chrome_launch_part;

/* A file's rows are spread over this many buckets, so that one file keeps several threads busy. */
enum { RKS_CHROME_BUCKETS_PER_FILE = 8 };

/* Where one thread puts the records of one file. */
typedef struct rks_chrome_sink {
    rks_chrome_run *run;
    unsigned worker;
    uint32_t file;
    uint32_t serial;
} rks_chrome_sink;

/* Spans come back by row and start, the longest first. */
void rks_chrome_put_span(rks_chrome_sink *sink, const rks_chrome_span *span);
void rks_chrome_take_span(const rks_shuffled *record, rks_chrome_span *span);

void rks_chrome_put_pair(rks_chrome_sink *sink, rks_chrome_pair pair, uint64_t shared,
                         uint64_t order, const rks_chrome_span *span);
void rks_chrome_take_pair(const rks_shuffled *record, rks_chrome_span *span);

void rks_chrome_put_mark(rks_chrome_sink *sink, rks_chrome_pair pair, uint64_t shared,
                         uint64_t order, const rks_chrome_operation *mark);
void rks_chrome_take_mark(const rks_shuffled *record, rks_chrome_operation *mark);

/* A time as a word that sorts like it. */
static inline uint64_t rks_chrome_time_key(int64_t time)
{
    return (uint64_t)time ^ (uint64_t)1 << 63;
}

#endif
