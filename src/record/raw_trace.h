/* The raw trace: what `record --trace` stores while a job runs, and the archive is made from.
 *
 *     FOLDER/recording        text: "rankscope trace VERSION", "key HEX", "ranks N", "command ..."
 *     FOLDER/raw/NAME.defs    one process: what it is, and all that its events refer to
 *     FOLDER/raw/NAME.0       its first events
 *     FOLDER/raw/NAME.1 ...   later ones; past the size limit the oldest of these are deleted
 *
 * NAME is RANK-HOST-PID-NUMBER, with the launcher's rank or "x". The files only grow, by whole
 * blocks with checksums, so they can be read at any moment and from any node. drain/blocks.h has
 * the bytes, and drain/reader.h turns them into the structs below.
 *
 * Times are nanoseconds of the node's CLOCK_MONOTONIC, stored to 16 ns. Numbers of paths, modules
 * and objects count from 1 within a process, and 0 means none. This header needs only libc. */
#ifndef RKS_RECORD_RAW_TRACE_H
#define RKS_RECORD_RAW_TRACE_H

#include "record/raw_functions.h"
#include <stdbool.h>
#include <stdint.h>

#define RKS_RAW_MARKER "recording"
#define RKS_RAW_FOLDER "raw"

enum { RKS_RAW_VERSION = 1 };

/* Values of `peer` and `tag`, whatever the MPI calls them. */
enum { RKS_RAW_ANY = -1, RKS_RAW_NOBODY = -2, RKS_RAW_THIS_ROOT = -3 };

/* What an event is, and which fields it uses besides `function`. All have `start`, `end` and
 * `path`, except details. Peers are ranks within `object`, or within the remote group of an
 * intercommunicator. A call to or from MPI_PROC_NULL, or one that failed, is a plain CALL. */
typedef enum rks_raw_kind {
    /* `object` and `peer` if it has them, else 0 and NOBODY. MPI_Win_lock has tag 1 if it is
     * exclusive. MPI_Win_post and MPI_Win_start have a CALL as detail, whose object is the GROUP.
     */
    RKS_RAW_CALL,
    RKS_RAW_SEND,  /* object, peer, tag, bytes */
    RKS_RAW_RECV,  /* the same, as received; while the call is open, as asked for */
    RKS_RAW_PROBE, /* like RECV, but the message stays */
    RKS_RAW_ISEND, /* object, peer, tag, bytes, request */
    RKS_RAW_IRECV, /* the same, as asked for */
    /* object; peer: the root or NOBODY; tag: how many collectives this process began on the object
     * before; bytes sent; received. Making and freeing objects, fences, MPI_Init and MPI_Finalize
     * count too. Making is a collective on the parent. MPI_Comm_create_group and MPI_Comm_free are
     * CALLs. */
    RKS_RAW_COLLECTIVE,
    RKS_RAW_ICOLLECTIVE, /* the same and request */

    /* Details of a wait or test. Each repeats the fields and the function of the event that began
     * the request, with a receive's true peer, tag and bytes. See AWAITED and CANCELLED. */
    RKS_RAW_ISEND_DONE,
    RKS_RAW_IRECV_DONE,
    RKS_RAW_ICOLLECTIVE_DONE,

    /* `count` failed tests or probes from one path between start and end, which took about `ns` in
     * all. The rest of the span is the program's own time. Other paths that polled in the same span
     * follow as details, which have a path. Object, peer, tag and request are those of the first
     * probe, or of the first request tested. */
    RKS_RAW_POLLS,
    RKS_RAW_ONE_SIDED, /* object: the window; peer; bytes put; received: bytes fetched */
    /* object: a FILE or MPI_FILE; bytes; see WRITES. tag: as for COLLECTIVE, or ANY if it is not
     * collective. What MPI does beneath an MPI call is not recorded. */
    RKS_RAW_IO,
    RKS_RAW_SLEEP, /* time off the CPU that is known exactly; it belongs to `path` */

    /* OpenMP. These are moments: end equals start. `object` numbers the parallel region's run. */
    RKS_RAW_FORK,       /* object; peer: threads asked for, or 0; body */
    RKS_RAW_TEAM_BEGIN, /* object; peer: thread number; tag: team size; body; path: the fork's */
    RKS_RAW_BODY_END,   /* object; the thread is in the closing barrier from here to the JOIN */
    RKS_RAW_JOIN,       /* object; on the thread that forked */
    RKS_RAW_ENTER,      /* a barrier, task wait or task (with body); other events nest inside */
    RKS_RAW_LEAVE,      /* no path */

    RKS_RAW_LOCK,   /* the wait for the lock at `address`; for pthread, only if it was taken */
    RKS_RAW_UNLOCK, /* a moment; address; no path; not for pthread */

    /* In the stream of samples: `ns` of the time before start (equal to end) went to `path`. On the
     * CPU that is CPU time. None is taken inside MPI, SLEEP, LOCK or a barrier, but one may fall
     * inside an IO event or a LOCK of libomp, and then does not count. */
    RKS_RAW_SAMPLE,

    /* The events from start to end were dropped: by the size limit, or because they came faster
     * than they could be stored. Details with the flag TOTAL follow. ENTER, LEAVE and the like may
     * have lost their partners. */
    RKS_RAW_GAP,
    RKS_RAW_KINDS
} rks_raw_kind;

enum {
    /* Belongs to the last event without this flag, which may be in the batch before. It has no
     * times. MPI_Sendrecv is a SEND with a RECV; MPI_Start a CALL with an ISEND, IRECV or
     * ICOLLECTIVE for each request; MPI_Wait a CALL with a _DONE for each. */
    RKS_RAW_DETAIL = 1,
    RKS_RAW_AWAITED = 2,   /* a _DONE that has not happened: an open wait lists up to 64 */
    RKS_RAW_CANCELLED = 4, /* a _DONE without a message */
    RKS_RAW_FREED = 8,     /* a _DONE by MPI_Request_free: the operation goes on unseen */
    RKS_RAW_WRITES = 16,   /* IO */
    RKS_RAW_OFF_CPU = 32,  /* SAMPLE; its path is 0 where the system would not show the stack */
    /* The sum of a gap's events of one kind, function, path, object, peer and tag: `total_count`
     * events or polls, `total_ns` and bytes. Collectives have tag ANY, and so have messages once
     * there are too many tags to keep apart. */
    RKS_RAW_TOTAL = 64,
    RKS_RAW_AWAITS_THREAD = 128, /* an OFF_CPU sample on a futex, while another thread works */
};

/* A thread has two streams, calls and samples, each in order of `start`. Calls never overlap. */
typedef struct rks_raw_event {
    union {
        uint64_t start;
        uint64_t total_count;
    };
    union {
        uint64_t end; /* 0: the call is open. Only a stream's last call can be */
        uint64_t total_ns;
    };
    union {
        uint64_t bytes;
        uint64_t ns;
    };
    union {
        uint64_t received;
        uint64_t count;
        uint64_t address;
        uint64_t body; /* a path of one frame: the outlined function, or else where it is begun */
    };
    uint32_t path; /* of the caller: the function itself is not a frame */
    uint32_t object;
    int32_t peer;
    int32_t tag;
    uint32_t request;  /* counts up within the process, from 1, and wraps */
    uint16_t function; /* rks_raw_function */
    uint8_t kind;
    uint8_t flags;
} rks_raw_event;

/* Whether its `object` numbers a parallel region's run, and is no definition. */
static inline bool rks_raw_is_of_team(const rks_raw_event *event)
{
    return event->kind >= RKS_RAW_FORK && event->kind <= RKS_RAW_JOIN;
}

static inline bool rks_raw_has_body(const rks_raw_event *event)
{
    return event->kind >= RKS_RAW_FORK && event->kind <= RKS_RAW_LEAVE;
}

typedef enum rks_raw_stream { RKS_RAW_CALLS, RKS_RAW_SAMPLES, RKS_RAW_STREAMS } rks_raw_stream;

/* A call path is a frame and the path of its caller, which has a lower number. The tracer's frames
 * are left out, but not those of libc, of MPI's language bindings or of the OpenMP runtime. The
 * path of a thread in a team continues that of the fork. */
typedef struct rks_raw_path {
    uint32_t parent;
    uint32_t module; /* 0: unknown code, or with address 0 the root of a stack that was cut short */
    /* ELF: an address as in the file, inside the instruction (1 is already taken from a return
     * address). PYTHON: the line. */
    uint64_t address;
} rks_raw_path;

typedef enum rks_raw_module_kind { RKS_RAW_ELF, RKS_RAW_PYTHON } rks_raw_module_kind;

typedef struct rks_raw_module {
    rks_raw_module_kind kind;
    const char *file; /* ELF: absolute, or "[vdso]" */
    const char *name; /* ELF: the build id in hexadecimal, or "". PYTHON: the function */
} rks_raw_module;

typedef enum rks_raw_object_kind {
    RKS_RAW_WORLD,
    RKS_RAW_SELF,
    RKS_RAW_COMMUNICATOR,
    RKS_RAW_WINDOW,
    RKS_RAW_MPI_FILE,
    RKS_RAW_GROUP,
    RKS_RAW_FILE, /* has only a name */
} rks_raw_object_kind;

/* The ranks first, first + step, ... of MPI_COMM_WORLD. A process of another world is NOBODY. */
typedef struct rks_raw_ranks {
    int32_t first;
    int32_t step;
    int32_t count;
} rks_raw_ranks;

typedef struct rks_raw_object {
    rks_raw_object_kind kind;
    uint32_t parent;
    uint64_t key; /* the same in all its members, and in no other object of the job */
    const char *name;
    uint32_t local_runs;
    uint32_t remote_runs;      /* not 0 for an intercommunicator */
    const rks_raw_ranks *runs; /* the local ones, then the remote ones */
} rks_raw_object;

typedef struct rks_raw_thread {
    int32_t tid;
    uint32_t unused;
    uint64_t start;
    uint64_t end; /* 0 if it was not seen to end */
} rks_raw_thread;

/* Both clocks at one moment, about once a second. */
typedef struct rks_raw_anchor {
    uint64_t monotonic_ns;
    int64_t unix_ns;
} rks_raw_anchor;

typedef enum rks_raw_fate {
    RKS_RAW_RUNNING,   /* or killed together with `record`: the last anchor's age tells */
    RKS_RAW_EXITED,    /* by exit(); replaced by exec; or a worker that its parent outlived */
    RKS_RAW_KILLED,    /* it ended in another way, while `record` watched */
    RKS_RAW_DISK_FULL, /* the recording ended here, and the process went on */
} rks_raw_fate;

enum {
    RKS_RAW_FOREIGN_MPI = 1, /* its MPI is of no family that we know, and ran untouched */
    RKS_RAW_NO_STACKS = 2,   /* the system would not show the stacks of threads off the CPU */
    RKS_RAW_TABLES_FULL = 4, /* some paths were cut, or objects or threads left out */
    RKS_RAW_NO_TIMER = 8,    /* some thread could not be sampled */
    RKS_RAW_HAS_STATUS = 16,
};

typedef struct rks_raw_process {
    int32_t pid;
    int32_t parent_pid;
    int32_t launch_rank; /* as the launcher says, or -1; a rank's helpers and scripts have it too */
    int32_t launch_ranks;
    int32_t rank; /* in MPI_COMM_WORLD; -1 unless MPI_Init has returned in this very process */
    int32_t ranks;
    uint32_t fate;
    uint32_t notes; /* the flags above */
    uint64_t start;
    uint64_t end; /* the latest moment that the recording covers: open calls lasted until then */
    uint64_t sample_period_ns;
    char clock[48]; /* processes with the same text share a clock */
    char host[64];
    char program[240];   /* argv[0] */
    uint64_t queued_ns;  /* in which its threads were ready but had no core, since MPI_Init */
    uint32_t cores;      /* that its threads may run on; 0 if that is not known */
    int32_t wait_status; /* as from waitpid(), with the note HAS_STATUS */
} rks_raw_process;

#endif
