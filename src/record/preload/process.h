/* The recorder's state in a process, and the rules that all of the preloaded library follows.
 *
 * After start-up it runs inside the program's calls, signal handlers included. So it never
 * allocates from the heap, leaves errno as it found it, holds no descriptor between calls, keeps
 * no path on the stack, which may be a small one, and makes its own system calls through
 * rks_syscall(), which is neither wrapped nor a point of cancellation. */
#ifndef RKS_RECORD_PRELOAD_PROCESS_H
#define RKS_RECORD_PRELOAD_PROCESS_H

#include "record/config.h"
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
    bool bystander;      /* it only starts ranks: its bytes are accounted for, but not recorded */
    uint32_t generation; /* differs from that of every ancestor */
    int32_t pid;
    int32_t owner; /* the process that must finish the session */
    int32_t rank;
    int32_t ranks;
    uint32_t mpiio;
    uint32_t max_files;
    uint64_t trace_limit;
    int64_t origin_ns;
    uint64_t started;
    char program[64];
    char folder[RKS_SESSION_PATH];
    rks_config config;
} rks_process;

typedef struct rks_thread {
    uint64_t anchor_ticks;
    uint64_t anchor_ns;
    uint64_t latest_ns;
    rks_mapped_thread *block; /* valid in this generation */
    uint32_t generation;
    uint32_t id;
    bool called_vfork;
    bool in_libaio;
} rks_thread;

extern rks_process rks_self;
extern __thread rks_thread rks_this_thread __attribute__((tls_model("initial-exec")));

/* Like syscall(). */
long rks_syscall(long number, ...);

/* For an address that a system call takes or gives as a number. */
static inline void *rks_pointer(long address)
{
    void *pointer;
    __builtin_memcpy((void *)&pointer, &address, sizeof pointer);
    return pointer;
}

/* Zeroed memory that is made on first use and then kept in `*place`. NULL if there is none. */
void *rks_table(void **place, size_t size);

enum { RKS_SCRATCH_SIZE = RKS_MAPPED_NAME_LIMIT };
/* A buffer for the length of one call, or NULL. */
char *rks_scratch_take(void);
void rks_scratch_return(char *scratch);

/* The library's constructor. Calling it again does nothing. */
void rks_process_start(char **command);
/* Forgets what belongs to the parent. */
void rks_after_fork(void);
bool rks_in_vfork_child(void);

/* A child of vfork() shares our memory but not our descriptors, so it must not be followed. */
static inline bool rks_recording(void)
{
    return rks_self.recording &&
           (RKS_LIKELY(!rks_this_thread.called_vfork) || !rks_in_vfork_child());
}

/* Tells the session that its log will lack this process. `gap` is one RKS_GAP_ flag. False if the
 * session is not on this node. */
bool rks_report_gap(uint32_t gap);

/* Starts a session for a program that has no launcher, or whose launcher is on another node. */
bool rks_site_start(char *const *command, bool remote);
/* Has the log written, if this process owns its session. */
void rks_site_finish(void);
/* Finds the program that writes logs. */
bool rks_site_prepare(void);

#pragma GCC visibility pop

#endif
