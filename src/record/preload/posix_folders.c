/* Wrappers of the POSIX calls that list folders, and that make, move and remove names in them. */
#include "record/preload/clock.h"
#include "record/preload/descriptors.h"
#include "record/preload/names.h"
#include "record/preload/system_calls.h"
#include "record/preload/wrap.h"
#include <dirent.h>
#include <fcntl.h>
#include <sys/types.h>

/* Making a folder that exists costs as much as making a new one, so failures count alike. */
static int named(int result, rks_supplement_call kind, int folder, const char *path, uint64_t start)
{
    if (!start) return result;
    rks_call call = {start, rks_now()};
    if (result == 0)
        rks_count_call(rks_folder_above(folder, path), kind, 1, call);
    else
        rks_count_failure(kind, folder, path, call);
    return result;
}

#define NAMES(name, kind, parameters, arguments, folder)                                           \
    RKS_WRAP(int, name, parameters)                                                                \
    {                                                                                              \
        uint64_t start = rks_begin();                                                              \
        return named(RKS_NEXT(name) arguments, kind, folder, path, start);                         \
    }

NAMES(mkdir, RKS_CALL_MKDIR, (const char *path, mode_t mode), (path, mode), AT_FDCWD)
NAMES(mkdirat, RKS_CALL_MKDIR, (int at, const char *path, mode_t mode), (at, path, mode), at)
NAMES(rmdir, RKS_CALL_RMDIR, (const char *path), (path), AT_FDCWD)
NAMES(unlink, RKS_CALL_UNLINK, (const char *path), (path), AT_FDCWD)
NAMES(remove, RKS_CALL_UNLINK, (const char *path), (path), AT_FDCWD)
NAMES(unlinkat, flags &AT_REMOVEDIR ? RKS_CALL_RMDIR : RKS_CALL_UNLINK,
      (int at, const char *path, int flags), (at, path, flags), at)
NAMES(link, RKS_CALL_LINK, (const char *from, const char *path), (from, path), AT_FDCWD)
NAMES(linkat, RKS_CALL_LINK, (int from_at, const char *from, int at, const char *path, int flags),
      (from_at, from, at, path, flags), at)
NAMES(symlink, RKS_CALL_LINK, (const char *from, const char *path), (from, path), AT_FDCWD)
NAMES(symlinkat, RKS_CALL_LINK, (const char *from, int at, const char *path), (from, at, path), at)

RKS_WRAP(char *, mkdtemp, (char *path))
{
    uint64_t start = rks_begin();
    char *made = RKS_NEXT(mkdtemp)(path);
    named(made ? 0 : -1, RKS_CALL_MKDIR, AT_FDCWD, path, start);
    return made;
}

/* A `count` of 0 goes on with a listing. */
static void listed(rks_mapped_file *folder, uint64_t count, rks_call call)
{
    if (!folder) return;
    rks_mark_file(folder, RKS_FILE_FOLDER);
    rks_count_call(folder, RKS_CALL_LIST, count, call);
}

RKS_WRAP(DIR *, opendir, (const char *path))
{
    uint64_t start = rks_begin();
    DIR *stream = RKS_NEXT(opendir)(path);
    if (!start) return stream;
    rks_call call = {start, rks_now()};
    if (!stream) {
        rks_count_failure(RKS_CALL_FAILED_OPEN, AT_FDCWD, path, call);
        return NULL;
    }
    rks_mapped_file *folder = rks_file_at(RKS_LAYER_POSIX, AT_FDCWD, path);
    rks_descriptor_forget(dirfd(stream));
    rks_descriptor_set(dirfd(stream), RKS_LAYER_POSIX, folder);
    listed(folder, 1, call);
    return stream;
}

#define LISTS(type, name, fallback, parameters, arguments, fd, count)                              \
    RKS_WRAP_OR(type, name, parameters, fallback)                                                  \
    {                                                                                              \
        rks_mapped_file *folder = rks_descriptor_file(fd, RKS_LAYER_POSIX);                        \
        uint64_t start = folder ? rks_now() : 0;                                                   \
        type result = RKS_NEXT(name) arguments;                                                    \
        if (folder) listed(folder, count, (rks_call){start, rks_now()});                           \
        return result;                                                                             \
    }

static ssize_t list_by_kernel(int fd, void *entries, size_t room)
{
    return rks_syscall(SYS_getdents64, fd, entries, room);
}

LISTS(DIR *, fdopendir, NULL, (int fd), (fd), fd, result != NULL)
LISTS(void *, readdir, NULL, (DIR * stream), (stream), dirfd(stream), 0)
LISTS(void *, readdir64, NULL, (DIR * stream), (stream), dirfd(stream), 0)
LISTS(int, readdir_r, NULL, (DIR * stream, void *entry, void *out), (stream, entry, out),
      dirfd(stream), 0)
LISTS(int, readdir64_r, NULL, (DIR * stream, void *entry, void *out), (stream, entry, out),
      dirfd(stream), 0)
LISTS(ssize_t, getdents64, list_by_kernel, (int fd, void *entries, size_t room),
      (fd, entries, room), fd, result == 0)

RKS_WRAP(int, closedir, (DIR * stream))
{
    rks_mapped_file *folder =
        stream ? rks_descriptor_closing(dirfd(stream), RKS_LAYER_POSIX) : NULL;
    if (!folder) return RKS_NEXT(closedir)(stream);
    uint64_t start = rks_now();
    int result = RKS_NEXT(closedir)(stream);
    rks_call call = {start, rks_now()};
    if (folder->opens)
        rks_count_close(folder, call);
    else
        listed(folder, 0, call);
    return result;
}

#define SCANS(name)                                                                                \
    RKS_WRAP(int, name, (const char *path, void *out, rks_any_fn *filter, rks_any_fn *order))      \
    {                                                                                              \
        uint64_t start = rks_begin();                                                              \
        int count = RKS_NEXT(name)(path, out, filter, order);                                      \
        rks_call call = {start, start ? rks_now() : 0};                                            \
        if (start && count >= 0) listed(rks_file_at(RKS_LAYER_POSIX, AT_FDCWD, path), 1, call);    \
        return count;                                                                              \
    }

SCANS(scandir)
SCANS(scandir64)

static int renamed(int result, int from_at, const char *from, int to_at, const char *to,
                   uint64_t start)
{
    if (result != 0 || !start) return result;
    rks_call call = {start, rks_now()};
    rks_mapped_file *source = rks_file_at(RKS_LAYER_POSIX, from_at, from);
    rks_count_meta(source, RKS_RARE_RENAME_SOURCES, call);
    if (!rks_is_own(source)) return result;
    rks_mapped_file *target = rks_file_at(RKS_LAYER_POSIX, to_at, to);
    rks_mapped_rare *rare = rks_rare_of(target);
    if (!rare) return result;
    rks_count_only(target, RKS_RARE_RENAME_TARGETS);
    if (!rare->renamed_from) rare->renamed_from = source->self;
    return result;
}

#define RENAMES(name, fallback, parameters, arguments, from_at, to_at)                             \
    RKS_WRAP_OR(int, name, parameters, fallback)                                                   \
    {                                                                                              \
        uint64_t start = rks_begin();                                                              \
        return renamed(RKS_NEXT(name) arguments, from_at, from, to_at, to, start);                 \
    }

RENAMES(rename, NULL, (const char *from, const char *to), (from, to), AT_FDCWD, AT_FDCWD)
RENAMES(renameat, NULL, (int from_at, const char *from, int to_at, const char *to),
        (from_at, from, to_at, to), from_at, to_at)

static int rename_as_before(int from_at, const char *from, int to_at, const char *to,
                            unsigned flags)
{
    if (!flags) return RKS_NEXT(renameat)(from_at, from, to_at, to);
    return (int)rks_syscall(RKS_SYS_RENAMEAT2, from_at, from, to_at, to, flags);
}

RENAMES(renameat2, rename_as_before,
        (int from_at, const char *from, int to_at, const char *to, unsigned flags),
        (from_at, from, to_at, to, flags), from_at, to_at)
