/* Wrappers of the POSIX calls that move no data. */
#include "record/preload/clock.h"
#include "record/preload/count.h"
#include "record/preload/descriptors.h"
#include "record/preload/names.h"
#include "record/preload/wrap.h"
#include <dirent.h>
#include <fcntl.h>
#include <stdarg.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    TMPFILE_FLAG = 020000000,  /* O_TMPFILE without O_DIRECTORY, which old headers lack */
    RANGE_ONLY_MARKS = 1 << 2, /* CLOSE_RANGE_CLOEXEC */
    STATX_MODE_AT = 14,        /* of struct statx, in 16-bit words */
};

/* 0 when nothing is being recorded. */
static inline uint64_t begin(void)
{
    return rks_recording() ? rks_now() : 0;
}

static int opened(int fd, int folder, const char *path, int flags, mode_t mode, uint64_t start)
{
    if (fd < 0 || !start) return fd;
    rks_call call = {start, rks_now()};
    rks_mapped_file *file = flags & TMPFILE_FLAG ? rks_file_behind(RKS_LAYER_POSIX, fd)
                                                 : rks_file_at(RKS_LAYER_POSIX, folder, path);
    rks_descriptor_set(fd, RKS_LAYER_POSIX, file);
    if (file) {
        rks_count_open(file, mode, call);
        rks_learn_placement(file, fd);
    }
    return fd;
}

#define OPENS(name, parameters, arguments, folder, flags, mode)                                    \
    RKS_WRAP(int, name, parameters)                                                                \
    {                                                                                              \
        uint64_t start = begin();                                                                  \
        return opened(RKS_NEXT(name) arguments, folder, path, flags, mode, start);                 \
    }

#define OPENS_WITH_MODE(name, parameters, arguments, folder)                                       \
    RKS_WRAP(int, name, parameters)                                                                \
    {                                                                                              \
        va_list rest;                                                                              \
        va_start(rest, flags);                                                                     \
        mode_t mode = flags & (O_CREAT | TMPFILE_FLAG) ? va_arg(rest, mode_t) : 0;                 \
        va_end(rest);                                                                              \
        uint64_t start = begin();                                                                  \
        return opened(RKS_NEXT(name) arguments, folder, path, flags, mode, start);                 \
    }

#define OPEN_FAMILY(bits)                                                                          \
    OPENS_WITH_MODE(open##bits, (const char *path, int flags, ...), (path, flags, mode), AT_FDCWD) \
    OPENS_WITH_MODE(openat##bits, (int at, const char *path, int flags, ...),                      \
                    (at, path, flags, mode), at)                                                   \
    OPENS(__open##bits##_2, (const char *path, int flags), (path, flags), AT_FDCWD, flags, 0)      \
    OPENS(__openat##bits##_2, (int at, const char *path, int flags), (at, path, flags), at, flags, \
          0)                                                                                       \
    OPENS(creat##bits, (const char *path, mode_t mode), (path, mode), AT_FDCWD, 0, mode)           \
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

RKS_WRAP(int, closedir, (DIR * folder))
{
    rks_mapped_file *file = folder ? rks_descriptor_closing(dirfd(folder), RKS_LAYER_POSIX) : NULL;
    if (!file) return RKS_NEXT(closedir)(folder);
    uint64_t start = rks_now();
    int result = RKS_NEXT(closedir)(folder);
    if (result == 0 && file->opens) rks_count_close(file, (rks_call){start, rks_now()});
    return result;
}

RKS_WRAP(int, close_range, (unsigned first, unsigned last, int flags))
{
    if (rks_recording() && !(flags & RANGE_ONLY_MARKS)) rks_descriptors_forget(first, last);
    return RKS_NEXT(close_range)(first, last, flags);
}

RKS_WRAP(void, closefrom, (int first))
{
    if (rks_recording()) rks_descriptors_forget(first < 0 ? 0 : (unsigned)first, UINT32_MAX);
    RKS_NEXT(closefrom)(first);
}

static int duplicated(int copy, int fd, uint64_t start)
{
    if (copy < 0 || copy == fd || !start) return copy;
    rks_call call = {start, rks_now()};
    rks_mapped_file *file = rks_descriptor_file(fd, RKS_LAYER_POSIX);
    rks_descriptor_set(copy, RKS_LAYER_POSIX, file);
    if (file) rks_count_alias(file, RKS_RARE_DUPS, call);
    return copy;
}

#define DUPLICATES(name, parameters, arguments)                                                    \
    RKS_WRAP(int, name, parameters)                                                                \
    {                                                                                              \
        uint64_t start = begin();                                                                  \
        return duplicated(RKS_NEXT(name) arguments, fd, start);                                    \
    }

DUPLICATES(dup, (int fd), (fd))
DUPLICATES(dup2, (int fd, int copy), (fd, copy))
DUPLICATES(dup3, (int fd, int copy, int flags), (fd, copy, flags))

/* The third argument is passed on as a whole register, whatever its type, as libc itself does. */
#define CONTROLS(name)                                                                             \
    RKS_WRAP(int, name, (int fd, int command, ...))                                                \
    {                                                                                              \
        va_list rest;                                                                              \
        va_start(rest, command);                                                                   \
        void *argument = va_arg(rest, void *);                                                     \
        va_end(rest);                                                                              \
        uint64_t start = command == F_DUPFD || command == F_DUPFD_CLOEXEC ? begin() : 0;           \
        return duplicated(RKS_NEXT(name)(fd, command, argument), fd, start);                       \
    }

CONTROLS(fcntl)
CONTROLS(fcntl64)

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

/* Without a path the call was about `fd` itself. */
static void examined(int fd, const char *path, mode_t mode, uint64_t start)
{
    if (!start || !S_ISREG(mode)) return;
    rks_call call = {start, rks_now()};
    rks_mapped_file *file = path && *path ? rks_file_at(RKS_LAYER_POSIX, fd, path)
                                          : rks_descriptor_file(fd, RKS_LAYER_POSIX);
    if (file) rks_count_stat(file, call);
}

/* Before glibc 2.33 these are not in libc.so, but a program that looks them up will find ours. */
#define EXAMINES(name, parameters, arguments, fd, path, flags)                                     \
    RKS_WRAP(int, name, parameters)                                                                \
    {                                                                                              \
        uint64_t start = begin();                                                                  \
        int result = rks_next_function(&next_##name) != (rks_any_fn *)rks_missing                  \
                         ? RKS_NEXT(name) arguments                                                \
                         : (int)syscall(SYS_newfstatat, fd, path, status, flags);                  \
        if (result == 0) examined(fd, path, status->st_mode, start);                               \
        return result;                                                                             \
    }

#define STAT_FAMILY(bits)                                                                          \
    EXAMINES(stat##bits, (const char *path, struct stat *status), (path, status), AT_FDCWD, path,  \
             0)                                                                                    \
    EXAMINES(lstat##bits, (const char *path, struct stat *status), (path, status), AT_FDCWD, path, \
             AT_SYMLINK_NOFOLLOW)                                                                  \
    EXAMINES(fstat##bits, (int fd, struct stat *status), (fd, status), fd, "", AT_EMPTY_PATH)      \
    EXAMINES(fstatat##bits, (int at, const char *path, struct stat *status, int flags),            \
             (at, path, status, flags), at, path, flags)                                           \
    EXAMINES(__xstat##bits, (int abi, const char *path, struct stat *status), (abi, path, status), \
             AT_FDCWD, path, 0)                                                                    \
    EXAMINES(__lxstat##bits, (int abi, const char *path, struct stat *status),                     \
             (abi, path, status), AT_FDCWD, path, AT_SYMLINK_NOFOLLOW)                             \
    EXAMINES(__fxstat##bits, (int abi, int fd, struct stat *status), (abi, fd, status), fd, "",    \
             AT_EMPTY_PATH)                                                                        \
    EXAMINES(__fxstatat##bits,                                                                     \
             (int abi, int at, const char *path, struct stat *status, int flags),                  \
             (abi, at, path, status, flags), at, path, flags)

STAT_FAMILY()
STAT_FAMILY(64)

RKS_WRAP(int, statx, (int at, const char *path, int flags, unsigned mask, uint16_t *status))
{
    uint64_t start = begin();
    int result = RKS_NEXT(statx)(at, path, flags, mask, status);
    if (result == 0) examined(at, path, status[STATX_MODE_AT], start);
    return result;
}

static int renamed(int result, int from_at, const char *from, int to_at, const char *to,
                   uint64_t start)
{
    if (result != 0 || !start) return result;
    rks_call call = {start, rks_now()};
    rks_mapped_file *source = rks_file_at(RKS_LAYER_POSIX, from_at, from);
    if (!source) return result;
    rks_count_meta(source, RKS_RARE_RENAME_SOURCES, call);
    rks_mapped_file *target = rks_file_at(RKS_LAYER_POSIX, to_at, to);
    rks_mapped_rare *rare = target ? rks_rare_of(target) : NULL;
    if (!rare) return result;
    rks_count_only(target, RKS_RARE_RENAME_TARGETS);
    if (!rare->renamed_from) rare->renamed_from = source->self;
    return result;
}

#define RENAMES(name, parameters, arguments, from_at, to_at)                                       \
    RKS_WRAP(int, name, parameters)                                                                \
    {                                                                                              \
        uint64_t start = begin();                                                                  \
        return renamed(RKS_NEXT(name) arguments, from_at, from, to_at, to, start);                 \
    }

RENAMES(rename, (const char *from, const char *to), (from, to), AT_FDCWD, AT_FDCWD)
RENAMES(renameat, (int from_at, const char *from, int to_at, const char *to),
        (from_at, from, to_at, to), from_at, to_at)
RENAMES(renameat2, (int from_at, const char *from, int to_at, const char *to, unsigned flags),
        (from_at, from, to_at, to, flags), from_at, to_at)
