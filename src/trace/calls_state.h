/* What calls.c, which repairs nesting, shares with contexts.c, which unfolds calling contexts. */
#ifndef RKS_TRACE_CALLS_STATE_H
#define RKS_TRACE_CALLS_STATE_H

#include "trace/calls.h"
#include "trace/source.h"

typedef RKS_ARRAY(uint32_t) region_stack;

/* What the thread runs: its own code, or an explicit task whose calls start at `base`. */
typedef struct running {
    bool in_task;
    uint64_t task;
    size_t base;
} running;

typedef struct frame_note {
    uint32_t context; /* the latest one that this frame stood for, or RKS_NONE */
    uint32_t floor;   /* how many frames there are up to the innermost recorded call */
} frame_note;

struct rks_calls {
    rks_trace *trace;
    const rks_defs *defs;
    rks_reader *reader;
    uint32_t location;
    bool ended;
    bool keeps_input;
    uint64_t dropped;
    uint64_t now;
    region_stack open;
    size_t most_depth;

    running current;
    RKS_ARRAY(running) outer_teams;
    rks_map suspended_by_task;
    RKS_ARRAY(region_stack) suspended;
    RKS_ARRAY(uint32_t) free_slots;

    /* A batch that needs repair is rewritten here, piece by piece. */
    rks_batch input;
    size_t input_at;
    size_t input_attribute;
    rks_events output;
    RKS_ARRAY(uint8_t) repairs;
    size_t output_at;
    size_t output_attribute;
    bool out_of_memory;

    struct rks_unfolding *unfolding; /* NULL unless the trace has calling contexts */
    RKS_ARRAY(frame_note) notes;     /* with it, one for each open call */
};

void rks_calls_enter(rks_calls *calls, uint32_t region, rks_repair repair);
/* Frames that only a calling context showed are left as RKS_REPAIR_SAMPLED. */
void rks_calls_leave_down_to(rks_calls *calls, size_t depth, rks_repair repair);

/* The depth of the innermost open call that the trace recorded. */
static inline size_t rks_calls_floor(const rks_calls *calls)
{
    if (!calls->unfolding) return calls->open.count;
    return calls->open.count ? calls->notes.items[calls->open.count - 1].floor : 0;
}

/* False if memory is short. */
bool rks_unfolding_open(rks_calls *calls);
void rks_unfolding_start(rks_calls *calls);
void rks_unfolding_close(rks_calls *calls);
/* Replaces the input, which is used up, with the next events. */
rks_status rks_unfolding_read(rks_calls *calls, rks_error *err);
/* Call these around each event of the input. The second may move the input and its position. */
void rks_unfold_before(rks_calls *calls, size_t at);
rks_status rks_unfold_after(rks_calls *calls, size_t at, rks_error *err);

#endif
