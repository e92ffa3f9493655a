/* Wrappers of the POSIX calls that ask about a name or change a file's attributes. */
#include "record/preload/clock.h"
#include "record/preload/descriptors.h"
#include "record/preload/names.h"
#include "record/preload/system_calls.h"
#include "record/preload/wrap.h"
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/types.h>

void rks_count_failure(rks_supplement_call kind, int folder, const char *path, rks_call call)
{
    /* After these the path may not be readable, or the call never reached the storage. */
    if (errno == EFAULT || errno == EINVAL || errno == ENAMETOOLONG || errno == EBADF ||
        errno == EINTR || errno == ENOSYS || errno == EPERM || errno == ENXIO || errno == ERANGE ||
        !path || !*path)
        return;
    rks_count_call(rks_folder_above(folder, path), kind, 1, call);
}

/* Without a path the call was about `fd` itself. Darshan counts only regular files. */
static void examined(int result, int fd, const char *path, mode_t mode, uint64_t start)
{
    rks_call call = {start, rks_now()};
    if (result != 0) {
        rks_count_failure(RKS_CALL_FAILED_STAT, fd, path, call);
        return;
    }
    bool named = path && *path;
    if (S_ISREG(mode)) {
        rks_mapped_file *file = named ? rks_file_at(RKS_LAYER_POSIX, fd, path)
                                      : rks_descriptor_file(fd, RKS_LAYER_POSIX);
        if (file) rks_count_stat(file, call);
    } else if (named && (S_ISDIR(mode) || S_ISLNK(mode))) {
        rks_count_call(rks_folder_above(fd, path), RKS_CALL_LOOKUP, 1, call);
    } else if (S_ISDIR(mode) && rks_descriptor_peek(fd, RKS_LAYER_POSIX)) {
        rks_mark_file(rks_descriptor_peek(fd, RKS_LAYER_POSIX), RKS_FILE_FOLDER);
    }
}

/* Before glibc 2.33 the plain names are not in libc.so, and on new machines the others never were.
 */
#define EXAMINES(name, parameters, arguments, fd, path, flags)                                     \
    static int name##_by_kernel parameters                                                         \
    {                                                                                              \
        return (int)rks_syscall(SYS_newfstatat, fd, path, status, flags);                          \
    }                                                                                              \
    RKS_WRAP_OR(int, name, parameters, name##_by_kernel)                                           \
    {                                                                                              \
        uint64_t start = rks_begin();                                                              \
        int result = RKS_NEXT(name) arguments;                                                     \
        if (start) examined(result, fd, path, result == 0 ? status->st_mode : 0, start);           \
        return result;                                                                             \
    }

#define UNUSED __attribute__((unused))
#define STAT_FAMILY(bits)                                                                          \
    EXAMINES(stat##bits, (const char *path, struct stat *status), (path, status), AT_FDCWD, path,  \
             0)                                                                                    \
    EXAMINES(lstat##bits, (const char *path, struct stat *status), (path, status), AT_FDCWD, path, \
             AT_SYMLINK_NOFOLLOW)                                                                  \
    EXAMINES(fstat##bits, (int fd, struct stat *status), (fd, status), fd, "", AT_EMPTY_PATH)      \
    EXAMINES(fstatat##bits, (int at, const char *path, struct stat *status, int flags),            \
             (at, path, status, flags), at, path, flags)                                           \
    EXAMINES(__xstat##bits, (int abi UNUSED, const char *path, struct stat *status),               \
             (abi, path, status), AT_FDCWD, path, 0)                                               \
    EXAMINES(__lxstat##bits, (int abi UNUSED, const char *path, struct stat *status),              \
             (abi, path, status), AT_FDCWD, path, AT_SYMLINK_NOFOLLOW)                             \
    EXAMINES(__fxstat##bits, (int abi UNUSED, int fd, struct stat *status), (abi, fd, status), fd, \
             "", AT_EMPTY_PATH)                                                                    \
    EXAMINES(__fxstatat##bits,                                                                     \
             (int abi UNUSED, int at, const char *path, struct stat *status, int flags),           \
             (abi, at, path, status, flags), at, path, flags)

STAT_FAMILY()
STAT_FAMILY(64)

/* The kernel's struct statx, which old headers lack. */
typedef struct extended_status {
    uint32_t mask, block_size;
    uint64_t attributes;
    uint32_t links, user, group;
    uint16_t mode;
    uint64_t inode, size, blocks, attributes_mask;
    struct extended_time {
        int64_t seconds;
        uint32_t ns;
    } accessed, born, changed, modified;
    uint32_t special_major, special_minor, device_major, device_minor;
    uint64_t spare[14];
} extended_status;

static struct extended_time extended_time_of(struct timespec time)
{
    return (struct extended_time){time.tv_sec, (uint32_t)time.tv_nsec};
}

static int statx_by_kernel(int at, const char *path, int flags, unsigned mask, extended_status *out)
{
    enum { BASIC_FIELDS = 0x7FF, SYNC_FLAGS = 0x6000 };
    struct stat old;
    int result = (int)rks_syscall(RKS_SYS_STATX, at, path, flags, mask, out);
    if (result == 0 || errno != ENOSYS) return result;
    if (rks_syscall(SYS_newfstatat, at, path, &old, flags & ~SYNC_FLAGS) != 0) return -1;
    *out = (extended_status){
        .mask = BASIC_FIELDS,
        .block_size = (uint32_t)old.st_blksize,
        .links = (uint32_t)old.st_nlink,
        .user = old.st_uid,
        .group = old.st_gid,
        .mode = (uint16_t)old.st_mode,
        .inode = old.st_ino,
        .size = (uint64_t)old.st_size,
        .blocks = (uint64_t)old.st_blocks,
        .accessed = extended_time_of(old.st_atim),
        .changed = extended_time_of(old.st_ctim),
        .modified = extended_time_of(old.st_mtim),
        .special_major = major(old.st_rdev),
        .special_minor = minor(old.st_rdev),
        .device_major = major(old.st_dev),
        .device_minor = minor(old.st_dev),
    };
    return 0;
}

RKS_WRAP_OR(int, statx,
            (int at, const char *path, int flags, unsigned mask, extended_status *status),
            statx_by_kernel)
{
    uint64_t start = rks_begin();
    int result = RKS_NEXT(statx)(at, path, flags, mask, status);
    if (start) examined(result, at, path, result == 0 ? status->mode : 0, start);
    return result;
}

long rks_statx_by_number(int at, const char *path, int flags, unsigned mask, void *out)
{
    extended_status *status = out;
    uint64_t start = rks_now();
    long result = rks_syscall(RKS_SYS_STATX, at, path, flags, mask, status);
    examined((int)result, at, path, result == 0 ? status->mode : 0, start);
    return result;
}

static void looked_up(bool found, int folder, const char *path, uint64_t start)
{
    rks_call call = {start, rks_now()};
    if (!found)
        rks_count_failure(RKS_CALL_FAILED_STAT, folder, path, call);
    else if (*path)
        rks_count_call(rks_folder_above(folder, path), RKS_CALL_LOOKUP, 1, call);
}

#define LOOKS_UP(type, name, parameters, arguments, folder)                                        \
    RKS_WRAP(type, name, parameters)                                                               \
    {                                                                                              \
        uint64_t start = rks_begin();                                                              \
        type result = RKS_NEXT(name) arguments;                                                    \
        if (start && path) looked_up(result >= 0, folder, path, start);                            \
        return result;                                                                             \
    }

LOOKS_UP(int, access, (const char *path, int mode), (path, mode), AT_FDCWD)
LOOKS_UP(int, eaccess, (const char *path, int mode), (path, mode), AT_FDCWD)
LOOKS_UP(int, euidaccess, (const char *path, int mode), (path, mode), AT_FDCWD)
LOOKS_UP(int, faccessat, (int at, const char *path, int mode, int flags), (at, path, mode, flags),
         at)
LOOKS_UP(ssize_t, readlink, (const char *path, char *out, size_t room), (path, out, room), AT_FDCWD)
LOOKS_UP(ssize_t, readlinkat, (int at, const char *path, char *out, size_t room),
         (at, path, out, room), at)

LOOKS_UP(int, statfs, (const char *path, void *out), (path, out), AT_FDCWD)
LOOKS_UP(int, statfs64, (const char *path, void *out), (path, out), AT_FDCWD)
LOOKS_UP(int, statvfs, (const char *path, void *out), (path, out), AT_FDCWD)
LOOKS_UP(int, statvfs64, (const char *path, void *out), (path, out), AT_FDCWD)
LOOKS_UP(ssize_t, getxattr, (const char *path, const char *key, void *out, size_t room),
         (path, key, out, room), AT_FDCWD)
LOOKS_UP(ssize_t, lgetxattr, (const char *path, const char *key, void *out, size_t room),
         (path, key, out, room), AT_FDCWD)

#define RESOLVES(name, parameters, arguments)                                                      \
    RKS_WRAP(char *, name, parameters)                                                             \
    {                                                                                              \
        uint64_t start = rks_begin();                                                              \
        char *result = RKS_NEXT(name) arguments;                                                   \
        if (start && path) looked_up(result != NULL, AT_FDCWD, path, start);                       \
        return result;                                                                             \
    }

RESOLVES(realpath, (const char *path, char *out), (path, out))
RESOLVES(__realpath_chk, (const char *path, char *out, size_t room), (path, out, room))

/* A change by name counts against the folder, so that each name does not get a record. */
static void changed(int fd, const char *path, uint64_t start)
{
    rks_call call = {start, rks_now()};
    rks_mapped_file *file =
        path && *path ? rks_folder_above(fd, path) : rks_descriptor_file(fd, RKS_LAYER_POSIX);
    if (file) rks_count_call(file, RKS_CALL_CHANGE, 1, call);
}

#define CHANGES(name, parameters, arguments, fd, path)                                             \
    RKS_WRAP(int, name, parameters)                                                                \
    {                                                                                              \
        uint64_t start = rks_begin();                                                              \
        int result = RKS_NEXT(name) arguments;                                                     \
        if (start && result == 0) changed(fd, path, start);                                        \
        return result;                                                                             \
    }

CHANGES(chmod, (const char *path, mode_t mode), (path, mode), AT_FDCWD, path)
CHANGES(fchmod, (int fd, mode_t mode), (fd, mode), fd, NULL)
CHANGES(fchmodat, (int at, const char *path, mode_t mode, int flags), (at, path, mode, flags), at,
        path)
CHANGES(chown, (const char *path, uid_t user, gid_t group), (path, user, group), AT_FDCWD, path)
CHANGES(lchown, (const char *path, uid_t user, gid_t group), (path, user, group), AT_FDCWD, path)
CHANGES(fchown, (int fd, uid_t user, gid_t group), (fd, user, group), fd, NULL)
CHANGES(fchownat, (int at, const char *path, uid_t user, gid_t group, int flags),
        (at, path, user, group, flags), at, path)
CHANGES(utime, (const char *path, const void *times), (path, times), AT_FDCWD, path)
CHANGES(utimes, (const char *path, const void *times), (path, times), AT_FDCWD, path)
CHANGES(futimens, (int fd, const void *times), (fd, times), fd, NULL)
CHANGES(utimensat, (int at, const char *path, const void *times, int flags),
        (at, path, times, flags), at, path)

#define RESIZE_FAMILY(bits)                                                                        \
    CHANGES(truncate##bits, (const char *path, off_t size), (path, size), AT_FDCWD, path)          \
    CHANGES(ftruncate##bits, (int fd, off_t size), (fd, size), fd, NULL)                           \
    CHANGES(fallocate##bits, (int fd, int mode, off_t at, off_t size), (fd, mode, at, size), fd,   \
            NULL)                                                                                  \
    CHANGES(posix_fallocate##bits, (int fd, off_t at, off_t size), (fd, at, size), fd, NULL)

RESIZE_FAMILY()
RESIZE_FAMILY(64)

int rks_allocate_unrecorded(int fd, int64_t offset, int64_t size)
{
    return RKS_NEXT(posix_fallocate)(fd, offset, size);
}
