/* The recorder's state in a process, and the rules that all of the preloaded library follows.
 *
 * After start-up it runs inside the program's calls, signal handlers included. So it never
 * allocates from the heap, leaves errno as it found it, holds no descriptor between calls, and
 * makes its own system calls through syscall(), which is neither wrapped nor a point of
 * cancellation. */
#ifndef RKS_RECORD_PRELOAD_PROCESS_H
#define RKS_RECORD_PRELOAD_PROCESS_H

#include "record/mapped.h"
#include "record/session.h"

#pragma GCC visibility push(hidden)

#define RKS_LIKELY(test) __builtin_expect(!!(test), 1)
#define RKS_LOAD(place) __atomic_load_n(place, __ATOMIC_ACQUIRE)
#define RKS_PUBLISH(place, value) __atomic_store_n(place, value, __ATOMIC_RELEASE)
#define RKS_ADD(place, value) __atomic_fetch_add(place, value, __ATOMIC_RELAXED)
#define RKS_SWAP(place, expected, value)                                                           \
    __atomic_compare_exchange_n(place, expected, value, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)

typedef struct rks_process {
    bool recording;
    bool tracing;
    int32_t pid;
    int32_t owner; /* the process that must finish the session */
    int32_t rank;
    int32_t ranks;
    uint32_t mpiio;
    uint32_t max_files;
    uint64_t trace_limit;
    int64_t origin_ns;
    char folder[RKS_SESSION_PATH];
} rks_process;

typedef struct rks_thread {
    uint64_t anchor_ticks;
    uint64_t anchor_ns;
    uint64_t latest_ns;
    uint32_t id;
    bool called_vfork;
} rks_thread;

extern rks_process rks_self;
extern __thread rks_thread rks_this_thread __attribute__((tls_model("initial-exec")));

bool rks_in_vfork_child(void);

/* A child of vfork() shares our memory but not our descriptors, so it must not be followed. */
static inline bool rks_recording(void)
{
    return rks_self.recording &&
           (RKS_LIKELY(!rks_this_thread.called_vfork) || !rks_in_vfork_child());
}

/* Starts a session for a program that has no launcher, or whose launcher is on another node. */
bool rks_site_start(char *const *command, bool remote);
/* Has the log written, if this process owns its session. */
void rks_site_finish(void);
/* Finds the program that writes logs. */
bool rks_site_prepare(void);

#pragma GCC visibility pop

#endif
