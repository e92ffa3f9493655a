#include "record/preload/names.h"
#include "record/preload/descriptors.h"
#include "record/preload/usage.h"
#include "record/preload/wrap.h"
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/syscall.h>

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
    void *copy = NULL;
    return rks_table(&copy, size) ? memcpy(copy, text, size) : NULL;
}

/* Where the launcher shares memory with its ranks. PMIx may also be given all of /tmp. */
static const char *find_mpi_scratch(void)
{
    const char *folder = keep_variable("OMPI_MCA_orte_top_session_dir");
    if (folder || !(folder = keep_variable("PMIX_SERVER_TMPDIR"))) return folder;
    return strstr(folder, "/ompi.") || strstr(folder, "/prte") || strstr(folder, "/pmix.") ? folder
                                                                                           : NULL;
}

void rks_names_start(void)
{
    included = keep_variable(RKS_ENV_INCLUDE);
    excluded = keep_variable(RKS_ENV_EXCLUDE);
    if (rks_self.rank >= 0) mpi_scratch = find_mpi_scratch();
}

void rks_names_distrust_working_folder(void)
{
    working.unpredictable = true;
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

static rks_outside_kind classify(rks_layer layer, const char *name)
{
    const rks_config *config = &rks_self.config;
    if (rks_self.bystander) return RKS_OUTSIDE_NO_STORAGE;
    bool is_path = name[0] == '/';
    rks_outside_kind kind = is_path ? rks_system_path_kind(name) : RKS_NOT_OUTSIDE;
    if (is_path && listed(mpi_scratch, name)) kind = RKS_OUTSIDE_NO_STORAGE;
    if (!rks_config_enables(config, layer))
        return kind == RKS_NOT_OUTSIDE ? RKS_OUTSIDE_BY_USER : kind;
    if (kind == RKS_NOT_OUTSIDE &&
        ((is_path && listed(excluded, name)) || rks_rules_match(config->excluded, layer, name)))
        kind = RKS_OUTSIDE_BY_USER;
    if (kind != RKS_NOT_OUTSIDE &&
        (listed(included, name) || rks_rules_match(config->included, layer, name)))
        kind = RKS_NOT_OUTSIDE;
    return kind;
}

/* The calls beneath an excluded file of a higher layer are tallied already. */
static rks_mapped_file *stand_in(rks_layer layer, rks_outside_kind kind)
{
    bool lowest = layer == RKS_LAYER_POSIX || layer == RKS_LAYER_STDIO;
    return &rks_outside[lowest ? kind : RKS_OUTSIDE_NO_STORAGE];
}

/* A `length` of 0 stands for a name that could not be had. */
rks_mapped_file *rks_file_named(rks_layer layer, const char *name, size_t length)
{
    rks_outside_kind kind = length ? classify(layer, name) : RKS_OUTSIDE_BY_USER;
    return kind == RKS_NOT_OUTSIDE ? rks_store_file(layer, name, length) : stand_in(layer, kind);
}

/* These return the length of the name, or 0 if there is none. */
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
    long size = rks_syscall(SYS_getcwd, name, NAME_ROOM);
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
    long got = rks_syscall(SYS_readlinkat, AT_FDCWD, start, name, NAME_ROOM);
    errno = saved;
    if (got <= 0 || got >= NAME_ROOM) return 0;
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
    if (!known) return folder < 0 ? 0 : name_from_system(name, folder);
    memcpy(name, rks_name_of(known), known->name_length);
    return known->name_length;
}

static size_t absolute_name(char name[NAME_ROOM], int folder, const char *path)
{
    size_t length = 0;
    if (!name) return 0;
    if (path[0] != '/') {
        length = name_of_folder(name, folder);
        if (!length || name[0] != '/') return 0;
        if (length == 1) length = 0;
    }
    while (*path) {
        size_t part = (size_t)(strchrnul(path, '/') - path);
        if (part > 1 || (part == 1 && *path != '.')) {
            if (length + 1 + part >= NAME_ROOM) return 0;
            name[length++] = '/';
            memcpy(name + length, path, part);
            length += part;
        }
        path += part + (path[part] == '/');
    }
    if (!length) name[length++] = '/';
    name[length] = '\0';
    return length;
}

rks_mapped_file *rks_file_at(rks_layer layer, int folder, const char *path)
{
    char *name = rks_scratch_take();
    rks_mapped_file *file = rks_file_named(layer, name, absolute_name(name, folder, path));
    rks_scratch_return(name);
    return file;
}

rks_mapped_file *rks_folder_above(int folder, const char *path)
{
    char *name = rks_scratch_take();
    size_t length = absolute_name(name, folder, path);
    rks_outside_kind kind = length ? classify(RKS_LAYER_POSIX, name) : RKS_OUTSIDE_BY_USER;
    rks_mapped_file *file = kind == RKS_NOT_OUTSIDE ? NULL : &rks_outside[kind];
    if (!file) {
        length = (size_t)((char *)memrchr(name, '/', length) - name);
        name[length ? length : ++length] = '\0';
        file = rks_file_named(RKS_LAYER_POSIX, name, length);
        rks_mark_file(file, RKS_FILE_FOLDER);
    }
    rks_scratch_return(name);
    return file;
}

rks_mapped_file *rks_file_behind(rks_layer layer, int fd)
{
    static const char in_memory[] = "/memfd:";
    char *name = rks_scratch_take();
    size_t length = name ? name_from_system(name, fd) : 0;
    bool is_file = length && name[0] == '/' && strncmp(name, in_memory, sizeof in_memory - 1) != 0;
    rks_mapped_file *file =
        is_file ? rks_file_named(layer, name, length) : &rks_outside[RKS_OUTSIDE_NO_STORAGE];
    rks_scratch_return(name);
    return file;
}

void rks_note_if_ring(int fd)
{
    char *name = rks_scratch_take();
    if (name && name_from_system(name, fd) && strcmp(name, "anon_inode:[io_uring]") == 0)
        rks_usage_note_ring();
    rks_scratch_return(name);
}

rks_mapped_file *rks_dataset_in(const char *path, const char *dataset, uint32_t *file_name_length)
{
    char *name = rks_scratch_take();
    size_t length = absolute_name(name, AT_FDCWD, path);
    *file_name_length = (uint32_t)length;
    rks_mapped_file *file = &rks_outside[RKS_OUTSIDE_NO_STORAGE];
    if (length && length + 2 < NAME_ROOM && classify(RKS_LAYER_H5D, name) == RKS_NOT_OUTSIDE) {
        name[length++] = ':';
        size_t rest = strnlen(dataset, NAME_ROOM - 1 - length);
        *(char *)mempcpy(name + length, dataset, rest) = '\0';
        if (!rks_config_excludes(&rks_self.config, RKS_LAYER_H5D, name))
            file = rks_store_file(RKS_LAYER_H5D, name, length + rest);
    }
    rks_scratch_return(name);
    return file;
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

RKS_WRAP_OR(void *, fts64_open, (char *const *paths, int flags, rks_any_fn *order), wrap_fts_open)
{
    working.unpredictable = true;
    return RKS_NEXT(fts64_open)(paths, flags, order);
}
