#include "record/preload/names.h"
#include "record/preload/descriptors.h"
#include "record/preload/wrap.h"
#include "record/system_paths.h"
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { NAME_ROOM = RKS_MAPPED_NAME_LIMIT };

/* Lists of patterns with ':' between them. */
static const char *included;
static const char *excluded;
static const char *mpi_scratch;

/* The working folder is remembered from one change to the next. */
static struct {
    uint64_t changes;
    uint64_t known_after; /* the changes plus 1 at which `path` held, or FILLING */
    bool unpredictable;
    size_t length;
    char path[NAME_ROOM];
} working;
#define FILLING UINT64_MAX

/* A copy, because programs overwrite their environment to set their title. */
static const char *keep_variable(const char *name)
{
    const char *text = rks_environment_text(name);
    if (!text) return NULL;
    size_t size = strlen(text) + 1;
    void *copy = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return copy == MAP_FAILED ? NULL : memcpy(copy, text, size);
}

void rks_names_start(void)
{
    included = keep_variable(RKS_ENV_INCLUDE);
    excluded = keep_variable(RKS_ENV_EXCLUDE);
    if (rks_self.rank >= 0) mpi_scratch = keep_variable("OMPI_MCA_orte_top_session_dir");
}

/* Whether a pattern with * and ? matches a path or a folder above it. fnmatch() may allocate. */
static bool matches(const char *pattern, const char *end, const char *path)
{
    const char *after_star = NULL;
    const char *retry = NULL;
    while (end > pattern && end[-1] == '/')
        end--;
    for (;;) {
        if (pattern == end && (!*path || *path == '/')) return true;
        if (pattern < end && *pattern == '*') {
            after_star = ++pattern;
            retry = path;
        } else if (pattern < end && *path && (*pattern == '?' || *pattern == *path)) {
            pattern++;
            path++;
        } else if (after_star && *retry) {
            pattern = after_star;
            path = ++retry;
        } else {
            return false;
        }
    }
}

static bool listed(const char *list, const char *path)
{
    while (list && *list) {
        const char *end = strchrnul(list, ':');
        if (end > list && matches(list, end, path)) return true;
        list = *end ? end + 1 : end;
    }
    return false;
}

static rks_mapped_file *file_named(rks_layer layer, const char *name, size_t length)
{
    bool unwanted = rks_is_system_path(name) || listed(excluded, name) || listed(mpi_scratch, name);
    return unwanted && !listed(included, name) ? NULL : rks_store_file(layer, name, length);
}

/* These three return the length of the name, or 0 if there is none. */
static size_t name_of_working_folder(char name[NAME_ROOM])
{
    uint64_t wanted = RKS_LOAD(&working.changes) + 1;
    uint64_t known = RKS_LOAD(&working.known_after);
    if (known == wanted && !working.unpredictable) {
        size_t length = working.length;
        memcpy(name, working.path, length);
        __atomic_thread_fence(__ATOMIC_ACQUIRE);
        if (RKS_LOAD(&working.known_after) == known) return length;
    }
    int saved = errno;
    long size = syscall(SYS_getcwd, name, NAME_ROOM);
    errno = saved;
    if (size < 2 || name[0] != '/') return 0;
    size_t length = (size_t)size - 1;
    if (known < wanted && RKS_SWAP(&working.known_after, &known, FILLING)) {
        memcpy(working.path, name, length);
        working.length = length;
        RKS_PUBLISH(&working.known_after, wanted);
    }
    return length;
}

static size_t name_from_system(char name[NAME_ROOM], int fd)
{
    static const char prefix[] = "/proc/self/fd/";
    static const char deleted[] = " (deleted)";
    char link[32] = {0};
    char *start = link + sizeof link - 1;
    do
        *--start = (char)('0' + fd % 10);
    while ((fd /= 10) > 0);
    start -= sizeof prefix - 1;
    memcpy(start, prefix, sizeof prefix - 1);

    int saved = errno;
    long got = syscall(SYS_readlinkat, AT_FDCWD, start, name, NAME_ROOM);
    errno = saved;
    if (got <= 0 || got >= NAME_ROOM || name[0] != '/') return 0;
    size_t length = (size_t)got;
    size_t tail = sizeof deleted - 1;
    if (length > tail && memcmp(name + length - tail, deleted, tail) == 0) length -= tail;
    name[length] = '\0';
    return length;
}

static size_t name_of_folder(char name[NAME_ROOM], int folder)
{
    if (folder == AT_FDCWD) return name_of_working_folder(name);
    const rks_mapped_file *known = rks_descriptor_peek(folder, RKS_LAYER_POSIX);
    if (!known) return name_from_system(name, folder);
    memcpy(name, rks_name_of(known), known->name_length);
    return known->name_length;
}

rks_mapped_file *rks_file_at(rks_layer layer, int folder, const char *path)
{
    char name[NAME_ROOM];
    size_t length = 0;
    if (path[0] != '/') {
        length = name_of_folder(name, folder);
        if (!length) return NULL;
        if (length == 1) length = 0;
    }
    while (*path) {
        size_t part = (size_t)(strchrnul(path, '/') - path);
        if (part > 1 || (part == 1 && *path != '.')) {
            if (length + 1 + part >= NAME_ROOM) return NULL;
            name[length++] = '/';
            memcpy(name + length, path, part);
            length += part;
        }
        path += part + (path[part] == '/');
    }
    if (!length) name[length++] = '/';
    name[length] = '\0';
    return file_named(layer, name, length);
}

rks_mapped_file *rks_file_behind(rks_layer layer, int fd)
{
    static const char anonymous[] = "/memfd:";
    char name[NAME_ROOM];
    size_t length = name_from_system(name, fd);
    if (!length || strncmp(name, anonymous, sizeof anonymous - 1) == 0) return NULL;
    return file_named(layer, name, length);
}

#define CHANGES_FOLDER(name, parameters, arguments)                                                \
    RKS_WRAP(int, name, parameters)                                                                \
    {                                                                                              \
        int result = RKS_NEXT(name) arguments;                                                     \
        RKS_ADD(&working.changes, 1);                                                              \
        return result;                                                                             \
    }

CHANGES_FOLDER(chdir, (const char *path), (path))
CHANGES_FOLDER(fchdir, (int fd), (fd))
CHANGES_FOLDER(chroot, (const char *path), (path))
CHANGES_FOLDER(daemon, (int keep_folder, int keep_streams), (keep_folder, keep_streams))

/* libc's tree walkers change folder behind our back. */
#define WALKS_FOLDERS(type, name, parameters, arguments)                                           \
    RKS_WRAP(type, name, parameters)                                                               \
    {                                                                                              \
        working.unpredictable = true;                                                              \
        return RKS_NEXT(name) arguments;                                                           \
    }

WALKS_FOLDERS(int, nftw, (const char *path, rks_any_fn *visit, int depth, int flags),
              (path, visit, depth, flags))
WALKS_FOLDERS(int, nftw64, (const char *path, rks_any_fn *visit, int depth, int flags),
              (path, visit, depth, flags))
WALKS_FOLDERS(void *, fts_open, (char *const *paths, int flags, rks_any_fn *order),
              (paths, flags, order))
WALKS_FOLDERS(void *, fts64_open, (char *const *paths, int flags, rks_any_fn *order),
              (paths, flags, order))
