/* Collectives and messages of NCCL, RCCL and gloo.
 *
 * One operation leaves several spans, called marks here: the operator that enqueues it, spans that
 * describe it, and the kernel or gloo span that carries it out. They are merged into the last. */
#ifndef RKS_FORMATS_CHROME_OPERATIONS_H
#define RKS_FORMATS_CHROME_OPERATIONS_H

#include "base/map.h"
#include "formats/chrome/event.h"
#include "formats/chrome/names.h"

/* For a function that qsort() calls: returns if the two differ. */
#define RKS_RETURN_ORDER(a, b)                                                                     \
    do {                                                                                           \
        if ((a) != (b)) return (a) < (b) ? -1 : 1;                                                 \
    } while (0)

typedef enum rks_chrome_mark {
    RKS_MARK_NONE,
    RKS_MARK_STEP,
    RKS_MARK_ENQUEUE,    /* c10d::allreduce_ */
    RKS_MARK_PARAMETERS, /* record_param_comms */
    RKS_MARK_NCCL_CALL,  /* nccl:all_reduce */
    RKS_MARK_NCCL_KERNEL,
    RKS_MARK_GLOO, /* gloo:all_reduce */
} rks_chrome_mark;

/* Beside the values of OTF2_CollectiveOp. */
enum { RKS_CHROME_SEND = 253, RKS_CHROME_RECEIVE, RKS_CHROME_UNKNOWN_OP };

/* Numbers that are not known are RKS_NONE, but for `elements`. Times are as in the file. */
typedef struct rks_chrome_operation {
    int64_t begin;
    int64_t end;
    int64_t issued;      /* when the host enqueued or launched it */
    int64_t all_arrived; /* once matched: when the last that it needs was there */
    int64_t step;        /* a step's number; for an operation, 2n in step n and 2n + 1 after it */
    uint64_t elements;   /* 0 if unknown */
    uint32_t row;
    uint32_t issuing_row;
    uint32_t file;
    uint32_t name; /* for gloo, that of the wait for it */
    uint32_t group_name;
    uint32_t group_ranks;
    uint32_t group_size;
    uint32_t sequence;
    uint32_t peer; /* or root. A message's becomes global when it is matched. */
    uint32_t tag;
    uint32_t group;
    uint8_t mark;
    uint8_t op;
    uint8_t element_bytes;
    bool is_matched;
} rks_chrome_operation;

typedef struct rks_chrome_group {
    const char *name;
    const uint32_t *members; /* global ranks, with RKS_NONE for those without a file */
    uint32_t size;
    uint32_t present;
    bool is_assumed;
} rks_chrome_group;

typedef struct rks_chrome_matching {
    uint64_t operations;
    uint64_t unmatched;
    uint64_t in_assumed_groups;
    uint32_t shifted_ranks;
    uint64_t largest_shift;
} rks_chrome_matching;

static inline bool rks_chrome_is_message(const rks_chrome_operation *operation)
{
    return operation->op == RKS_CHROME_SEND || operation->op == RKS_CHROME_RECEIVE;
}

/* When and where the trace's records of an operation begin. */
static inline int64_t rks_chrome_arrival(const rks_chrome_operation *operation)
{
    return operation->mark == RKS_MARK_GLOO ? operation->issued : operation->begin;
}

static inline uint32_t rks_chrome_recording_row(const rks_chrome_operation *operation)
{
    return operation->mark == RKS_MARK_GLOO ? operation->issuing_row : operation->row;
}

rks_chrome_mark rks_chrome_mark_of(rks_chrome_class class, const char *name);
/* From any spelling: "c10d::allreduce_", "nccl:all_reduce", "ncclDevKernel_AllReduce_Sum". */
uint8_t rks_chrome_op_of(const char *name, size_t length);
/* Reads the numbers of a mark, whose `mark` is set, from its event. */
void rks_chrome_read_mark(const rks_chrome_event *event, rks_chrome_operation *mark);

typedef RKS_ARRAY(rks_chrome_operation) rks_chrome_marks;

/* Leaves the operations of one file's marks, ordered by the row and time of their records. */
void rks_chrome_merge_marks(rks_chrome_marks *marks);

#endif
