#include "inject.h"

#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>

static _Atomic fault armed;
static long failing_call;
static atomic_long calls;

void inject(fault kind, long call)
{
    failing_call = call;
    calls = 0;
    armed = kind;
}

long inject_stop(void)
{
    armed = FAULT_NONE;
    return calls;
}

static bool allocation_fails(void)
{
    if (armed != FAULT_ALLOCATION && armed != FAULT_ALLOCATIONS_ON) return false;
    long call = ++calls;
    if (call != failing_call && !(call > failing_call && armed == FAULT_ALLOCATIONS_ON))
        return false;
    errno = ENOMEM;
    return true;
}

static bool write_fails(void)
{
    if ((armed != FAULT_WRITE && armed != FAULT_KILL) || ++calls != failing_call) return false;
    if (armed == FAULT_KILL) raise(SIGKILL);
    errno = ENOSPC;
    return true;
}

#define WRAP(fails, failure, type, name, parameters, arguments)                                    \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters                                                                  \
    {                                                                                              \
        return fails() ? (failure) : __real_##name arguments;                                      \
    }

WRAP(allocation_fails, NULL, void *, malloc, (size_t size), (size))
WRAP(allocation_fails, NULL, void *, calloc, (size_t count, size_t size), (count, size))
WRAP(allocation_fails, NULL, void *, realloc, (void *old, size_t size), (old, size))
WRAP(allocation_fails, NULL, void *, aligned_alloc, (size_t unit, size_t size), (unit, size))
WRAP(allocation_fails, NULL, char *, strdup, (const char *text), (text))
WRAP(allocation_fails, NULL, char *, strndup, (const char *text, size_t size), (text, size))
WRAP(allocation_fails, -1, int, vasprintf, (char **text, const char *format, va_list values),
     (text, format, values))
WRAP(allocation_fails, MAP_FAILED, void *, mmap,
     (void *at, size_t size, int access, int flags, int fd, off_t offset),
     (at, size, access, flags, fd, offset))
WRAP(write_fails, -1, ssize_t, pwrite, (int fd, const void *bytes, size_t size, off_t offset),
     (fd, bytes, size, offset))
WRAP(write_fails, EOF, int, fflush, (FILE * stream), (stream))
WRAP(write_fails, -1, int, rename, (const char *from, const char *to), (from, to))
WRAP(write_fails, -1, int, linkat, (int a, const char *from, int b, const char *to, int flags),
     (a, from, b, to, flags))
