/* The tracer: what `record --trace` adds to the preloaded recorder, whose rules it follows (see
 * preload/process.h). It only appends to a mapped file. The program gains no thread, no message and
 * no lock that it could wait for. */
#ifndef RKS_RECORD_TRACER_TRACER_H
#define RKS_RECORD_TRACER_TRACER_H

#include "record/live_trace.h"
#include "record/preload/clock.h"
#include "record/totals.h"

#pragma GCC visibility push(hidden)

#define RKS_INLINE static inline __attribute__((always_inline))
#define RKS_TLS __thread __attribute__((tls_model("initial-exec")))

enum {
    RKS_MOST_AWAITED = 64,
    RKS_CALL_ROOM = RKS_MOST_AWAITED + 2,
    /* The rest of a chunk is for the open call during a gap. */
    RKS_CHUNK_FILL = RKS_CHUNK_EVENTS - RKS_CALL_ROOM,
    RKS_POLLING_SITES = 4,
    RKS_CACHED_PATHS = 1 << 10,
    RKS_CACHED_WORDS = 1 << 14,
};

/* Where a wrapper was called from. */
typedef struct rks_caller {
    void *const *frame; /* the caller's frame pointer, then the return address */
    void *sp;
} rks_caller;

#define RKS_CALLER ((rks_caller){__builtin_frame_address(0), __builtin_dwarf_cfa()})

typedef struct rks_cached_path {
    uint64_t pc;
    uint64_t sp;
    uint32_t team_path;
    uint32_t path;
    uint32_t first_word;
    uint32_t word_count;
} rks_cached_path;

/* Failed polls that are being folded: the thread's open events, one for each site. */
typedef struct rks_polling {
    uint32_t site_count;
    uint32_t stride; /* one poll in this many is timed */
    struct rks_polling_site {
        uint64_t pc;
        void *sp;
        uint32_t untimed; /* how many more go without */
        uint64_t timed;
        uint64_t timed_ns;
    } sites[RKS_POLLING_SITES];
} rks_polling;

/* A traced thread. Only it, and its signal handlers, use this. */
typedef struct rks_traced {
    rks_live_thread *shared;
    const void *call_return; /* the return address in the frame of the recorded call */
    rks_live_chunk *chunk;
    uint32_t final;   /* events of the chunk */
    uint32_t written; /* those, and the open ones */
    rks_polling polling;

    rks_live_chunk *gap; /* NULL unless events are being summed */
    rks_totals totals;

    uint32_t missed_periods;
    void *scratch;
    size_t scratch_size;

    uint32_t unloads; /* when the cache of paths was emptied */
    uint32_t word_count;
    rks_cached_path paths[RKS_CACHED_PATHS];
    rks_stack_word words[RKS_CACHED_WORDS];
    rks_walk walk;
} rks_traced;

/* NULL if this process is not traced. */
extern rks_live_header *rks_header;
extern rks_space *rks_own_space;
/* The kernel clears this page in the child of any fork, even one that libc does not know of. */
extern struct rks_trace_switch {
    _Alignas(4096) bool is_on;
} rks_trace_switch;
/* NULL if this thread is not traced. */
extern RKS_TLS rks_traced *rks_traced_self;

/* file.c */
bool rks_live_create(const char *program);
/* In the child of a fork. With `in_use`, the addresses stay writable. */
void rks_live_abandon(bool in_use);
/* The number of the first of `count` new items, or 0. */
uint32_t rks_live_take(rks_region_name name, uint32_t count);
void *rks_live_item(rks_region_name name, uint32_t number);
void rks_live_note(uint32_t notes);
/* The number of a new definition, or 0. `head` needs no size. */
uint32_t rks_live_define(rks_live_definition head, const rks_raw_ranks *runs, const char *file,
                         const char *name);
/* Zeroed private memory, or NULL. */
void *rks_map_memory(size_t size);

/* threads.c */
/* Begins to trace this thread if it did not come from pthread_create(), as those of C11 do not. */
void rks_adopt_thread(void);
/* Memory that lasts until the next call of this, or NULL. */
void *rks_thread_scratch(rks_traced *thread, size_t size);

/* paths.c */
bool rks_paths_start(void);
void rks_paths_abandon(void);
uint32_t rks_path_of_caller(rks_traced *thread, rks_caller caller);
uint32_t rks_path_from(rks_traced *thread, rks_registers registers);
void rks_note_python_thread(rks_traced *thread);
uint32_t rks_path_of_address(rks_traced *thread, uint64_t address);

/* sampler.c */
void rks_sampler_start(void);
void rks_sampler_start_thread(rks_traced *thread);
void rks_sampler_stop_thread(rks_traced *thread);
/* Whether the program believes that this thread blocks the sampler's signal. */
extern RKS_TLS bool rks_signal_seems_blocked;

#pragma GCC visibility pop

#endif
