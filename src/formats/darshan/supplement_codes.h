/* The flags and kinds that a supplement stores. The preloaded library uses them too. */
#ifndef RKS_FORMATS_DARSHAN_SUPPLEMENT_CODES_H
#define RKS_FORMATS_DARSHAN_SUPPLEMENT_CODES_H

/* How I/O escaped the recorder. */
enum {
    RKS_UNSEEN_RING = 1 << 0,   /* io_uring; the kernel does not count what its cache served */
    RKS_UNSEEN_MAPPED = 1 << 1, /* loads and stores on mapped files; likewise */
    RKS_UNSEEN_CALLS = 1 << 2,  /* direct system calls, or programs that were not preloaded */
};

/* Why the log is partial. */
enum {
    RKS_GAP_FILES = 1 << 0,     /* more files than --max-files */
    RKS_GAP_TRACE = 1 << 1,     /* more requests than --dxt-memory */
    RKS_GAP_SPACE = 1 << 2,     /* no room for a process's counters */
    RKS_GAP_RANKS = 1 << 3,     /* ranks left no counters */
    RKS_GAP_DAMAGE = 1 << 4,    /* a process's counters were damaged */
    RKS_GAP_UNREACHED = 1 << 5, /* a process could not reach the session */
};

enum {
    RKS_FILE_APPEND = 1 << 0, /* this and the next three: some open had the flag */
    RKS_FILE_SYNC = 1 << 1,
    RKS_FILE_DSYNC = 1 << 2,
    RKS_FILE_DIRECT = 1 << 3,
    RKS_FILE_FOLDER = 1 << 4,
    RKS_FILE_MAPPED = 1 << 5,
    RKS_FILE_ASYNC = 1 << 6,       /* POSIX AIO or libaio */
    RKS_FILE_NOT_STORAGE = 1 << 7, /* a standard stream on a pipe or terminal; it has no time */
};

/* Calls that Darshan does not count. A call that makes, removes or fails to find a name belongs to
 * the folder that holds the name. The time of each is also in the POSIX record: that of msync() in
 * F_WRITE_TIME, the others' in F_META_TIME. */
typedef enum rks_supplement_call {
    RKS_CALL_FAILED_OPEN,
    RKS_CALL_FAILED_STAT, /* access() and readlink() too */
    RKS_CALL_MKDIR,
    RKS_CALL_RMDIR,
    RKS_CALL_LIST, /* one for each opendir(), with the time of its readdir() and closedir() */
    RKS_CALL_UNLINK,
    RKS_CALL_LINK,   /* hard or symbolic */
    RKS_CALL_LOOKUP, /* access(), readlink() and the like; stat() of a folder or link */
    RKS_CALL_CHANGE, /* of mode, owner, times or size */
    RKS_CALL_MSYNC,
    RKS_SUPPLEMENT_CALLS
} rks_supplement_call;

#endif
