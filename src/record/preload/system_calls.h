/* The numbers of system calls that the headers of an old C library lack. */
#ifndef RKS_RECORD_PRELOAD_SYSTEM_CALLS_H
#define RKS_RECORD_PRELOAD_SYSTEM_CALLS_H

#include <sys/syscall.h>

enum {
#ifdef __x86_64__
    RKS_SYS_RENAMEAT2 = 316,
    RKS_SYS_SECCOMP = 317,
    RKS_SYS_MEMFD_CREATE = 319,
    RKS_SYS_COPY_FILE_RANGE = 326,
    RKS_SYS_PREADV2 = 327,
    RKS_SYS_PWRITEV2 = 328,
    RKS_SYS_STATX = 332,
    RKS_SYS_IO_PGETEVENTS = 333,
#else
    RKS_SYS_RENAMEAT2 = SYS_renameat2,
    RKS_SYS_SECCOMP = SYS_seccomp,
    RKS_SYS_MEMFD_CREATE = SYS_memfd_create,
    RKS_SYS_COPY_FILE_RANGE = SYS_copy_file_range,
    RKS_SYS_PREADV2 = SYS_preadv2,
    RKS_SYS_PWRITEV2 = SYS_pwritev2,
    RKS_SYS_STATX = SYS_statx,
    RKS_SYS_IO_PGETEVENTS = SYS_io_pgetevents,
#endif
    /* The same on every machine. */
    RKS_SYS_IO_URING_SETUP = 425,
    RKS_SYS_CLOSE_RANGE = 436,
};

/* Makes and counts the call for a program that asks for it by number, as Node does. */
__attribute__((visibility("hidden"))) long rks_statx_by_number(int at, const char *path, int flags,
                                                               unsigned mask, void *out);

#endif
