/* Wrappers of the POSIX calls that open, copy, position, sync and close descriptors. */
#include "record/preload/clock.h"
#include "record/preload/count.h"
#include "record/preload/descriptors.h"
#include "record/preload/names.h"
#include "record/preload/system_calls.h"
#include "record/preload/wrap.h"
#include <fcntl.h>
#include <stdarg.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    TMPFILE_FLAG = 020000000,  /* O_TMPFILE without O_DIRECTORY, which old headers lack */
    RANGE_ONLY_MARKS = 1 << 2, /* CLOSE_RANGE_CLOEXEC */
};

static int opened(int fd, int folder, const char *path, int flags, mode_t mode, uint64_t start)
{
    if (!start) return fd;
    rks_call call = {start, rks_now()};
    if (fd < 0)
        rks_count_failure(RKS_CALL_FAILED_OPEN, folder, path, call);
    else if (flags & TMPFILE_FLAG)
        rks_descriptor_opened(fd, RKS_LAYER_POSIX, folder, NULL, flags & ~O_DIRECTORY, mode, call);
    else
        rks_descriptor_opened(fd, RKS_LAYER_POSIX, folder, path, flags, mode, call);
    return fd;
}

#define OPENS(name, parameters, arguments, folder, flags, mode)                                    \
    RKS_WRAP(int, name, parameters)                                                                \
    {                                                                                              \
        uint64_t start = rks_begin();                                                              \
        return opened(RKS_NEXT(name) arguments, folder, path, flags, mode, start);                 \
    }

#define OPENS_WITH_MODE(name, parameters, arguments, folder)                                       \
    RKS_WRAP(int, name, parameters)                                                                \
    {                                                                                              \
        va_list rest;                                                                              \
        va_start(rest, flags);                                                                     \
        mode_t mode = flags & (O_CREAT | TMPFILE_FLAG) ? va_arg(rest, mode_t) : 0;                 \
        va_end(rest);                                                                              \
        uint64_t start = rks_begin();                                                              \
        return opened(RKS_NEXT(name) arguments, folder, path, flags, mode, start);                 \
    }

#define OPEN_FAMILY(bits)                                                                          \
    OPENS_WITH_MODE(open##bits, (const char *path, int flags, ...), (path, flags, mode), AT_FDCWD) \
    OPENS_WITH_MODE(openat##bits, (int at, const char *path, int flags, ...),                      \
                    (at, path, flags, mode), at)                                                   \
    OPENS(__open##bits##_2, (const char *path, int flags), (path, flags), AT_FDCWD, flags, 0)      \
    OPENS(__openat##bits##_2, (int at, const char *path, int flags), (at, path, flags), at, flags, \
          0)                                                                                       \
    OPENS(creat##bits, (const char *path, mode_t mode), (path, mode), AT_FDCWD, O_TRUNC, mode)     \
    OPENS(mkstemp##bits, (char *path), (path), AT_FDCWD, 0, 0)                                     \
    OPENS(mkostemp##bits, (char *path, int flags), (path, flags), AT_FDCWD, 0, 0)                  \
    OPENS(mkstemps##bits, (char *path, int suffix), (path, suffix), AT_FDCWD, 0, 0)                \
    OPENS(mkostemps##bits, (char *path, int suffix, int flags), (path, suffix, flags), AT_FDCWD,   \
          0, 0)

OPEN_FAMILY()
OPEN_FAMILY(64)

RKS_WRAP(int, close, (int fd))
{
    rks_mapped_file *file = rks_descriptor_closing(fd, RKS_LAYER_POSIX);
    if (!file) return RKS_NEXT(close)(fd);
    uint64_t start = rks_now();
    int result = RKS_NEXT(close)(fd);
    if (result == 0) rks_count_close(file, (rks_call){start, rks_now()});
    return result;
}

static int close_range_by_kernel(unsigned first, unsigned last, int flags)
{
    return (int)rks_syscall(RKS_SYS_CLOSE_RANGE, first, last, flags);
}

RKS_WRAP_OR(int, close_range, (unsigned first, unsigned last, int flags), close_range_by_kernel)
{
    if (rks_recording() && !(flags & RANGE_ONLY_MARKS)) rks_descriptors_forget(first, last);
    return RKS_NEXT(close_range)(first, last, flags);
}

static void close_one_by_one(int first)
{
    struct rlimit limit;
    if (first < 0) first = 0;
    if (close_range_by_kernel((unsigned)first, UINT32_MAX, 0) == 0 ||
        getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return;
    for (int fd = first; (rlim_t)fd < limit.rlim_max && fd < RKS_DESCRIPTOR_LIMIT; fd++)
        rks_syscall(SYS_close, fd);
}

RKS_WRAP_OR(void, closefrom, (int first), close_one_by_one)
{
    if (rks_recording()) rks_descriptors_forget(first < 0 ? 0 : (unsigned)first, UINT32_MAX);
    RKS_NEXT(closefrom)(first);
}

static int duplicated(int copy, int fd, uint64_t start)
{
    if (copy < 0 || copy == fd || !start) return copy;
    rks_call call = {start, rks_now()};
    rks_mapped_file *file = rks_descriptor_file(fd, RKS_LAYER_POSIX);
    /* A standard stream keeps its name, but may now lead to storage or away from it. */
    const rks_mapped_file *stream = rks_descriptor_peek(copy, RKS_LAYER_STDIO);
    if (!stream || rks_name_of(stream)[0] != '/') rks_descriptor_forget(copy);
    rks_descriptor_set(copy, RKS_LAYER_POSIX, file);
    if (file) rks_count_alias(file, RKS_RARE_DUPS, call);
    return copy;
}

#define DUPLICATES(name, parameters, arguments)                                                    \
    RKS_WRAP(int, name, parameters)                                                                \
    {                                                                                              \
        uint64_t start = rks_begin();                                                              \
        return duplicated(RKS_NEXT(name) arguments, fd, start);                                    \
    }

DUPLICATES(dup, (int fd), (fd))
DUPLICATES(dup2, (int fd, int copy), (fd, copy))
DUPLICATES(dup3, (int fd, int copy, int flags), (fd, copy, flags))

/* The third argument is passed on as a whole register, whatever its type, as libc itself does. */
#define CONTROLS(name, fallback)                                                                   \
    RKS_WRAP_OR(int, name, (int fd, int command, ...), fallback)                                   \
    {                                                                                              \
        va_list rest;                                                                              \
        va_start(rest, command);                                                                   \
        void *argument = va_arg(rest, void *);                                                     \
        va_end(rest);                                                                              \
        uint64_t start = command == F_DUPFD || command == F_DUPFD_CLOEXEC ? rks_begin() : 0;       \
        return duplicated(RKS_NEXT(name)(fd, command, argument), fd, start);                       \
    }

static int control_as_before(int fd, int command, void *argument);

CONTROLS(fcntl, NULL)
CONTROLS(fcntl64, control_as_before)

static int control_as_before(int fd, int command, void *argument)
{
    return RKS_NEXT(fcntl)(fd, command, argument);
}

#define SEEKS(name)                                                                                \
    RKS_WRAP(off_t, name, (int fd, off_t offset, int whence))                                      \
    {                                                                                              \
        rks_mapped_file *file = rks_descriptor_file(fd, RKS_LAYER_POSIX);                          \
        uint64_t start = file ? rks_now() : 0;                                                     \
        off_t position = RKS_NEXT(name)(fd, offset, whence);                                       \
        if (file && position >= 0) rks_count_seek(file, position, (rks_call){start, rks_now()});   \
        return position;                                                                           \
    }

SEEKS(lseek)
SEEKS(lseek64)

#define SYNCS(name, kind)                                                                          \
    RKS_WRAP(int, name, (int fd))                                                                  \
    {                                                                                              \
        rks_mapped_file *file = rks_descriptor_file(fd, RKS_LAYER_POSIX);                          \
        uint64_t start = file ? rks_now() : 0;                                                     \
        int result = RKS_NEXT(name)(fd);                                                           \
        if (file && result == 0) rks_count_sync(file, kind, (rks_call){start, rks_now()});         \
        return result;                                                                             \
    }

SYNCS(fsync, RKS_RARE_SYNCS)
SYNCS(fdatasync, RKS_RARE_DATA_SYNCS)
SYNCS(syncfs, RKS_RARE_SYNCS)

RKS_WRAP(int, sync_file_range, (int fd, off_t at, off_t size, unsigned flags))
{
    rks_mapped_file *file = rks_descriptor_file(fd, RKS_LAYER_POSIX);
    uint64_t start = file ? rks_now() : 0;
    int result = RKS_NEXT(sync_file_range)(fd, at, size, flags);
    if (!file || result != 0) return result;
    /* Without this flag it only starts the writing. */
    if (flags & SYNC_FILE_RANGE_WAIT_AFTER) rks_count_only(file, RKS_RARE_DATA_SYNCS);
    rks_count_wait(file, RKS_WAY_WRITE, (rks_call){start, rks_now()});
    return result;
}

RKS_WRAP(ssize_t, readahead, (int fd, off_t at, size_t size))
{
    rks_mapped_file *file = rks_descriptor_file(fd, RKS_LAYER_POSIX);
    uint64_t start = file ? rks_now() : 0;
    ssize_t result = RKS_NEXT(readahead)(fd, at, size);
    if (file && result == 0) rks_count_wait(file, RKS_WAY_READ, (rks_call){start, rks_now()});
    return result;
}

/* It is about every file, and counts as a sync of the root. */
RKS_WRAP(void, sync, (void))
{
    uint64_t start = rks_begin();
    RKS_NEXT(sync)();
    if (!start) return;
    rks_call call = {start, rks_now()};
    rks_count_sync(rks_file_named(RKS_LAYER_POSIX, "/", 1), RKS_RARE_SYNCS, call);
}
