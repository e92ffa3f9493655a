/* What the tracer adds to the recorder. Only its library defines these: test each before a call. */
#ifndef RKS_RECORD_PRELOAD_TRACE_HOOKS_H
#define RKS_RECORD_PRELOAD_TRACE_HOOKS_H

#include "record/preload/thread.h"

#define RKS_TRACE_HOOK __attribute__((weak, visibility("hidden")))

typedef enum rks_trace_io_kind {
    RKS_TRACE_OPEN,
    RKS_TRACE_CLOSE,
    RKS_TRACE_READ,
    RKS_TRACE_WRITE,
    RKS_TRACE_SYNC, /* any wait for data that moves none itself */
    RKS_TRACE_SEEK,
    RKS_TRACE_STAT, /* any other call about names or attributes */
} rks_trace_io_kind;

RKS_TRACE_HOOK void rks_trace_start(const char *program);
RKS_TRACE_HOOK void rks_trace_forked(void);
RKS_TRACE_HOOK void rks_trace_exit(void);
/* Just before the program filters its system calls. */
RKS_TRACE_HOOK void rks_trace_stop(void);
/* For each POSIX and STDIO call on recorded storage. */
RKS_TRACE_HOOK void rks_trace_io(const rks_mapped_file *file, rks_trace_io_kind what,
                                 uint64_t bytes, rks_call call);

#endif
