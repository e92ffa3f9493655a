/* One worker's state while it reads a location. scan.c follows the calls, and hands what bears on
 * waiting to scan_mpi.c, scan_windows.c and scan_threads.c. */
#ifndef RKS_ANALYSIS_TRACE_SCANNER_H
#define RKS_ANALYSIS_TRACE_SCANNER_H

#include "analysis/trace/collectives.h"
#include "analysis/trace/gpu_steps.h"
#include "analysis/trace/signals.h"

/* The labels of the calls that messages lie in. */
typedef enum rks_call_label {
    RKS_WAITS_TO_RECEIVE = 1 << 0,
    RKS_WAITS_TO_SEND = 1 << 1,
    RKS_WAITS_FOR_ALL = 1 << 2,
    RKS_WAITS_BY_POLLS = 1 << 3, /* it is taken to begin with the probes or polls before it */
    RKS_RECEIVES_TOO = 1 << 4,
    RKS_FOLLOWS_SEND = 1 << 5, /* its location has sent since it last received */
} rks_call_label;

/* A message event that waits for the end of its call. */
typedef struct rks_held_event {
    uint8_t kind;
    uint64_t time;
    uint64_t fields[RKS_WORDS_OF(struct rks_MpiIsend)];
} rks_held_event;

/* Probes and failed tests in a row, with nothing useful between them. */
typedef struct rks_polls {
    uint64_t count; /* 0 if the last call was none */
    uint64_t begin;
    uint64_t end;
    uint64_t inside; /* the ticks in the calls themselves */
    bool blocking;   /* the last was MPI_Probe or MPI_Mprobe */
    bool worked;     /* since `end` */
    bool slept;
    bool paused;     /* since `end`, in a function that seems to sleep */
    bool has_pauses; /* the same, before `end` */
    bool ends_in_probe;
} rks_polls;

/* A call path that has run between polls. */
typedef struct rks_filler {
    uint64_t calls; /* the profiler's count when it last did */
    uint64_t first_run;
    uint64_t last_run;
    bool ran_apart; /* from polls, at any time since */
    bool went_on;   /* more than once after the last run of polls */
} rks_filler;

/* The outermost call of MPI or SHMEM. */
typedef struct rks_mpi_call {
    uint32_t depth; /* 0 outside */
    const rks_region *region;
    uint8_t traits;
    uint64_t enter;
    bool has_records;      /* of messages or collectives */
    uint32_t communicator; /* of a collective file operation, or RKS_NONE */
    bool awaits_write;     /* as shmem_wait_until does */
} rks_mpi_call;

/* A call in which a thread may wait for others of its rank. */
typedef struct rks_thread_call {
    uint32_t depth;
    uint8_t role;
    bool is_through; /* a lock has been taken */
    bool has_records;
    uint64_t free_since; /* its beginning, or the end of the last task that ran inside it */
} rks_thread_call;

typedef struct rks_held_lock {
    uint64_t channel;
    uint64_t requested;
    bool is_shared; /* this and the rest only of a window's */
    uint32_t window;
    uint32_t target;
} rks_held_lock;

typedef struct rks_scanner {
    rks_work *work;
    unsigned worker;
    rks_tally *tally;
    rks_profiler *profiler;
    bool has_samples;             /* the trace's functions are sampled */
    uint32_t withdrawn_attribute; /* or RKS_NONE */

    uint32_t location;
    uint32_t rank;
    rks_location_sums sums;
    rks_map collective_counts;

    rks_mpi_call mpi;
    RKS_ARRAY(rks_held_event) held;
    rks_polls polls;
    uint64_t poll_runs;      /* that another call has ended */
    rks_map fillers_by_path; /* an index into `fillers` */
    RKS_ARRAY(rks_filler) fillers;
    bool has_sent; /* since it last received */
    bool ends_requests_unrecorded;
    uint64_t bare_collectives;    /* non-blocking ones that may still be open */
    RKS_ARRAY(rks_part) untested; /* those of them that no test or wait has followed yet */
    bool in_collective;
    uint64_t collective_begin;
    rks_map started; /* non-blocking collectives by request: an index into `starts` */
    RKS_ARRAY(uint64_t) starts;

    bool in_access_epoch;
    const rks_def *exposed_to; /* the group of the open exposure epoch, or NULL */
    uint64_t left_mpi;         /* the end of the latest call in that epoch */
    rks_held_lock window_lock; /* the latest; its channel is 0 if there is none */
    RKS_ARRAY(rks_held_lock) locks;

    RKS_ARRAY(uint32_t) teams; /* their communicators */
    RKS_ARRAY(rks_thread_call) thread_calls;
    bool forked;
    uint64_t fork_time;

    struct rks_open_io {
        uint32_t depth; /* of operations inside each other */
        uint32_t file;
        uint8_t mode;
        uint64_t requested; /* bytes */
        uint64_t begin;
    } io;

    rks_gpu_scanner gpu;
    rks_timeline_writer timeline;
} rks_scanner;

static inline bool rks_scanner_in_window(const rks_scanner *s, uint64_t time)
{
    return time >= s->profiler->window.begin && time <= s->profiler->window.end;
}

static inline rks_status rks_scanner_add_part(rks_scanner *s, rks_part part, rks_error *err)
{
    part.location = s->location;
    return rks_add_part(s->work, s->worker, &s->collective_counts, &part, err);
}

static inline void rks_scanner_block(rks_scanner *s, uint64_t channel, rks_wait_kind kind,
                                     uint64_t begin, uint64_t end, unsigned flags,
                                     rks_unsignalled otherwise)
{
    rks_add_blocked(s->work, s->worker, channel,
                    &(rks_found_wait){s->location, kind, begin, end, .flags = flags}, otherwise);
}

/* scan_mpi.c */
rks_status rks_scan_mpi_leave(rks_scanner *s, uint64_t time, rks_error *err);
/* A call outside MPI ended while there are polls. */
rks_status rks_scan_between_polls(rks_scanner *s, const rks_region *region, const rks_frame *call,
                                  uint64_t leave, rks_error *err);
void rks_scan_give_up_polls(rks_scanner *s);
rks_status rks_scan_pass_untested(rks_scanner *s, uint64_t time, rks_error *err);
void rks_scan_release_held(rks_scanner *s, uint64_t begin, uint64_t leave, uint32_t label);
rks_status rks_scan_collective(rks_scanner *s, uint8_t kind, uint64_t time, const uint64_t *fields,
                               rks_error *err);
/* The wait that a collective of this role can have. */
rks_wait_kind rks_wait_in_collective(rks_role role);

/* scan_windows.c */
rks_status rks_scan_window_event(rks_scanner *s, uint8_t kind, uint64_t time,
                                 const uint64_t *fields, rks_error *err);
void rks_scan_window_call(rks_scanner *s, uint64_t begin, uint64_t leave);

/* scan_threads.c. The first two are for calls that have RKS_TRAIT_THREADS or lie in one. */
rks_status rks_scan_thread_enter(rks_scanner *s, const rks_region *region, uint64_t time,
                                 rks_error *err);
rks_status rks_scan_thread_leave(rks_scanner *s, const rks_region *region, uint64_t time,
                                 rks_error *err);
rks_status rks_scan_thread_event(rks_scanner *s, uint8_t kind, uint64_t time,
                                 const uint64_t *fields, rks_error *err);
/* Both keep the locks that the location holds. The second gives {0} for one that it does not. */
rks_status rks_scan_take_lock(rks_scanner *s, rks_held_lock lock, rks_error *err);
rks_held_lock rks_scan_drop_lock(rks_scanner *s, uint64_t channel);

#endif
