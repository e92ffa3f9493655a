/* What the files of the conversion share. Nothing here fails on the spot: the first failure is kept
 * in `failure`, or a lack of memory in the definitions, and the main loop ends on it. */
#ifndef RKS_RECORD_ARCHIVE_CONVERTER_H
#define RKS_RECORD_ARCHIVE_CONVERTER_H

#include "formats/otf2/encoder.h"
#include "record/archive/convert.h"
#include "record/archive/part.h"
#include "record/archive/paths.h"

/* One stream of a thread, with its next event in view. */
typedef struct stream {
    rks_raw_cursor *cursor; /* NULL after the end */
    const rks_raw_event *at;
    const rks_raw_event *end;
} stream;

/* An OpenMP construct that a thread is inside. */
typedef struct scope {
    uint32_t context;
    uint32_t begun_at; /* the context of the code that began it, outside any construct */
    uint32_t path;     /* that names it */
    uint16_t function;
    bool is_closing; /* the barrier at the end of a parallel region */
    uint32_t run;    /* of a parallel region */
    uint32_t team;   /* its communicator, or RKS_NONE */
    uint32_t lock;   /* of a critical section, or RKS_NONE */
    uint32_t order;
} scope;

/* Failed polls that will be written as one call. */
typedef struct poll_loop {
    uint64_t count; /* 0 if there is none */
    uint64_t start;
    uint64_t end;
    uint32_t context;
    uint32_t path;
} poll_loop;

typedef struct thread {
    uint32_t number;
    stream calls;
    stream samples;
    RKS_ARRAY(rks_raw_event) taken_samples; /* read ahead, and not yet written */
    rks_otf2_encoder out;
    uint64_t now;
    uint32_t context; /* of the latest event */
    RKS_ARRAY(scope) scopes;
    poll_loop polls;
    bool is_worker;
    bool is_queued;
    uint64_t since_sample_ns; /* its time between calls since its last sample */
    uint64_t unseen_ns;       /* between calls, less what the samples account for; it may wrap */
    uint64_t booked_until;    /* its time between calls is in that up to here */

    /* For the last state. */
    uint32_t last_path;
    uint64_t mpi_calls;
    uint64_t polled_until;
    rks_raw_event last_poll;
} thread;

typedef struct function_info {
    uint32_t region;
    uint8_t role;
    uint8_t operation; /* OTF2_CollectiveOp, or NO_OPERATION */
    bool is_known;
} function_info;

enum { NO_OPERATION = UINT8_MAX };

/* The context that a path had last. */
typedef struct site {
    uint32_t context;
    uint32_t scope;
    uint16_t function;
    bool is_known;
} site;

/* The definitions that a raw object has got, each plus 1. */
typedef struct object_info {
    uint32_t comm;
    uint32_t window;
    uint32_t handles[2];
    uint32_t epoch_groups[2];  /* of the access and the exposure epoch of a window */
    uint32_t epoch_objects[2]; /* the same as raw objects, while the epochs are open; no plus 1 */
} object_info;

typedef struct parallel_run {
    uint32_t run;
    uint32_t team;
    bool has_team;
    RKS_ARRAY(uint32_t) members;
} parallel_run;

typedef struct converter {
    rks_context *ctx;
    const rks_raw *raw;
    const char *folder; /* NULL in a survey */
    rks_error failure;
    rks_part part;

    rks_interned table;
    rks_paths *paths;
    function_info functions[RKS_RAW_FUNCTIONS];
    site *call_sites;
    site *sample_sites;
    object_info *objects;
    rks_map comms_by_key;

    thread **threads; /* NULL before its start and after its end */
    size_t opened;
    RKS_ARRAY(thread *) live;
    RKS_ARRAY(thread *) queue; /* a heap, by the time of the next call */

    RKS_ARRAY(parallel_run) runs;
    RKS_ARRAY(int32_t) positions; /* in the team being found */
    rks_map construct_regions;
    rks_map locks_by_address;
    RKS_ARRAY(uint32_t) acquisitions; /* per lock */
    uint32_t gaps;

    /* Only for a process that did not exit, or in a job with gaps. */
    bool counts;
    rks_channels channels;
    rks_map pending_by_request;
    RKS_ARRAY(rks_raw_event) pending;
    const rks_omissions *omissions;
    rks_omissions *survey;
    rks_map totals_by_context;
    uint32_t withdrawn_attribute; /* 0 until it is needed */
} converter;

static inline bool converter_check(converter *c, bool allocated)
{
    if (!allocated) c->table.defs->out_of_memory = true;
    return allocated;
}

/* convert.c */
void rks_stream_refill(converter *c, stream *in);
/* Opens the next thread in order of start. False if there is none. */
bool rks_converter_open_thread(converter *c);
/* Completes a thread that has no more calls, unless it waits in a team. */
void rks_converter_retire(converter *c, thread *t);

/* The next event, or NULL. It is valid until stream_advance(). */
static inline const rks_raw_event *stream_peek(const stream *in)
{
    return in->at == in->end ? NULL : in->at;
}

static inline void stream_advance(converter *c, stream *in)
{
    if (++in->at == in->end) rks_stream_refill(c, in);
}

/* False if the thread's current call has no more details. */
static inline bool take_detail(converter *c, thread *t, rks_raw_event *detail)
{
    const rks_raw_event *next = stream_peek(&t->calls);
    if (!next || !(next->flags & RKS_RAW_DETAIL)) return false;
    *detail = *next;
    /* The reader does not check what the events of teams have in place of an object. */
    if (detail->object >= c->raw->object_count) detail->object = 0;
    stream_advance(c, &t->calls);
    return true;
}

/* emit.c */
/* Times never go back. */
#define EMIT(t, KIND, time, ...)                                                                   \
    rks_otf2_encode(&(t)->out, RKS_EVENT_##KIND, advance(t, time), (const uint64_t[]){__VA_ARGS__})

static inline uint64_t advance(thread *t, uint64_t time)
{
    return t->now = RKS_MAX(t->now, time);
}

void rks_emit_enter(converter *c, thread *t, uint32_t context, uint64_t time);
void rks_emit_leave(converter *c, thread *t, uint32_t context, uint64_t time);
/* Call it before the thread enters or leaves anything. */
void rks_book_between_calls(converter *c, thread *t, uint64_t time);
/* Puts a context under the OpenMP constructs that the thread is inside. */
uint32_t rks_context_in_scope(converter *c, const thread *t, uint32_t context);
uint32_t rks_call_context(converter *c, const thread *t, uint32_t path, uint16_t function);
/* RKS_NONE for a sample that shows none of the user's code. */
uint32_t rks_sample_context(converter *c, const thread *t, uint32_t path);
void rks_emit_sample(converter *c, thread *t, const rks_raw_event *sample);
/* Writes the samples before `time`. Those before the latest event fell inside a call, and go. */
void rks_emit_samples(converter *c, thread *t, uint64_t time);

/* objects.c */
void rks_define_basics(converter *c);
const function_info *rks_function_info(converter *c, uint16_t function);
/* Each gives RKS_NONE if the object is of another kind. Windows and MPI files have communicators.
 */
uint32_t rks_object_comm(converter *c, uint32_t object);
uint32_t rks_object_window(converter *c, uint32_t object);
uint32_t rks_object_group(converter *c, uint32_t object);
uint32_t rks_object_handle(converter *c, uint32_t object, uint16_t function);
uint32_t rks_define_team(converter *c, const uint32_t *threads, size_t count);
/* A peer's rank in MPI_COMM_WORLD. RKS_RAW_ANY stays. */
int32_t rks_object_world_rank(const converter *c, uint32_t object, int32_t peer);

/* calls.c */
void rks_convert_call(converter *c, thread *t, const rks_raw_event *call);

/* polls.c */
void rks_convert_polls(converter *c, thread *t, const rks_raw_event *polls);
/* True if the sleep is a pause between polls, and so is dealt with. */
bool rks_polls_take_sleep(converter *c, thread *t, const rks_raw_event *sleep);
void rks_polls_flush(converter *c, thread *t);

/* openmp.c */
void rks_convert_openmp(converter *c, thread *t, const rks_raw_event *event);
void rks_close_scopes(converter *c, thread *t, size_t depth, uint64_t time);

/* counting.c */
/* Counts a message or collective. False if it must be left out, since its partner was dropped. */
bool rks_count_operation(converter *c, const rks_raw_event *event);
/* Whether the request that this ends was written and is still open. */
bool rks_take_pending(converter *c, uint32_t request);
void rks_add_pending(converter *c, const rks_raw_event *event);
/* Ends a receive that was posted, but whose message is left out. */
void rks_withdraw_receive(converter *c, thread *t, uint32_t request, uint64_t time);
void rks_convert_gap(converter *c, thread *t, const rks_raw_event *gap);
/* Takes one of the totals that follow a gap, and ignores other events. */
void rks_count_dropped(converter *c, thread *t, const rks_raw_event *total);
rks_channel_id rks_channel_of(const converter *c, const rks_raw_event *event);

/* windows.c: only where `counts` is set. */
/* Counts the locks and epochs that a call on a window has begun or ended. */
void rks_count_window_call(converter *c, const rks_raw_event *call);
/* Notes what such a call that never returned may be waiting for. */
void rks_note_window_wait(converter *c, const thread *t, const rks_raw_event *call);

/* last_state.c */
/* Notes that the thread got on from `start` to `end`. */
void rks_note_progress(converter *c, const thread *t, uint64_t start, uint64_t end);
void rks_note_open_call(converter *c, thread *t, const rks_raw_event *call, uint32_t context);
void rks_note_thread_end(converter *c, thread *t);
void rks_note_process_end(converter *c);

#endif
