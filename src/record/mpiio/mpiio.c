/* Wrappers of MPI-IO, built once for each family of MPI.
 *
 * The launcher cannot know which MPI a command will load, so it preloads every family's library.
 * Each passes calls on untouched unless the MPI is of its own family. That is why handles are
 * declared as whole words here: Open MPI's are pointers and MPICH's are ints.
 *
 * Both MPI_ and PMPI_ names are wrapped, because the Fortran bindings call either. */
#include "record/mpiio_hooks.h"
#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <string.h>

typedef uintptr_t word;
typedef void any_fn(void);

enum { SUCCESS = 0, ERROR_OTHER = 15, OPEN_FILES = 1 << 16, PROBES = 64, FREED = 1 };

#define HOOKS rks_mpiio_hooks_1

/* Set during a recorded call, so that what MPI or a tool calls in turn is not counted again. */
static __thread bool inside __attribute__((tls_model("initial-exec")));

static struct open_file {
    word handle;
    rks_mapped_file *file;
} open_files[OPEN_FILES + PROBES];

static int note_mpi_library(struct dl_phdr_info *library, size_t size, void *found)
{
    (void)size;
    const char *slash = strrchr(library->dlpi_name, '/');
    if (!slash || strncmp(slash, "/libmpi", strlen("/libmpi")) != 0) return 0;
    *(const char **)found = library->dlpi_name;
    return 1;
}

/* Python loads MPI privately, where RTLD_NEXT does not look. */
static void *find_symbol(const char *name)
{
    int saved = errno;
    void *symbol = dlsym(RTLD_NEXT, name);
    const char *path = NULL;
    if (!symbol && dl_iterate_phdr(note_mpi_library, (void *)&path)) {
        void *library = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
        symbol = library ? dlsym(library, name) : NULL;
        if (library) dlclose(library);
    }
    if (!symbol) dlerror();
    errno = saved;
    return symbol;
}

static int missing(void)
{
    return ERROR_OTHER;
}

static any_fn *find_function(any_fn **known, const char *name)
{
    any_fn *function = __atomic_load_n(known, __ATOMIC_RELAXED);
    if (function) return function;
    void *symbol = find_symbol(name);
    if (!symbol) return (any_fn *)missing;
    memcpy((void *)&function, (const void *)&symbol, sizeof function);
    __atomic_store_n(known, function, __ATOMIC_RELAXED);
    return function;
}

/* Calls the function of this name that comes after ours. */
#define CALL(name, parameters, arguments)                                                          \
    __extension__({                                                                                \
        static any_fn *known;                                                                      \
        ((int(*) parameters)find_function(&known, #name)) arguments;                               \
    })

#ifdef RKS_FAMILY_OPENMPI
static bool is_our_family(void)
{
    return find_symbol("ompi_mpi_info_null") != NULL;
}

/* A program may hold the copy of the object that everyone uses. */
static bool is_null_info(word info)
{
    void *null = dlsym(RTLD_DEFAULT, "ompi_mpi_info_null");
    if (!null) dlerror();
    return info == (word)(null ? null : find_symbol("ompi_mpi_info_null"));
}
#else
/* MPICH's ABI, which MVAPICH, Intel MPI and Cray MPICH share. */
static bool is_our_family(void)
{
    return find_symbol("MPIR_Dup_fn") != NULL;
}

static bool is_null_info(word info)
{
    return (uint32_t)info == 0x1c000000;
}
#endif

__attribute__((constructor)) static void announce(void)
{
    if (&HOOKS) HOOKS.note(RKS_MPIIO_LOADED);
}

static struct open_file *first_place(word handle)
{
    return &open_files[(handle * 0x9E3779B97F4A7C15U >> 32) % OPEN_FILES];
}

static struct open_file *place_of(word handle)
{
    if (inside || handle <= FREED) return NULL;
    struct open_file *place = first_place(handle);
    for (int i = 0; i < PROBES; i++, place++) {
        word held = __atomic_load_n(&place->handle, __ATOMIC_ACQUIRE);
        if (held == handle) return place;
        if (!held) break;
    }
    return NULL;
}

static void remember(word handle, rks_mapped_file *file)
{
    struct open_file *place = first_place(handle);
    for (int i = 0; i < PROBES; i++, place++) {
        word held = __atomic_load_n(&place->handle, __ATOMIC_ACQUIRE);
        if (held <= FREED && __atomic_compare_exchange_n(&place->handle, &held, handle, false,
                                                         __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)) {
            place->file = file;
            return;
        }
    }
    HOOKS.lost(file);
}

/* 0 if this open is not ours to record. */
static uint64_t begin_open(void)
{
    if (!&HOOKS || inside) return 0;
    if (is_our_family()) return HOOKS.now();
    HOOKS.note(RKS_MPIIO_FOREIGN);
    return 0;
}

static void opened(word group, const char *path, int mode, word info, word handle, uint64_t start)
{
    int size = 1;
    CALL(PMPI_Comm_size, (word, int *), (group, &size));
    rks_mapped_file *file = HOOKS.opened(path, mode, size > 1, !is_null_info(info), start);
    if (file) remember(handle, file);
}

/* Where in the file a transfer starts, given in units of the view or by a file pointer. */
enum { AT_OWN_POINTER = -1, AT_SHARED_POINTER = -2 };

static int64_t byte_offset(word handle, int64_t offset)
{
    /* Asking for the shared pointer takes a lock on a file, and its answer is stale at once. */
    if (!HOOKS.tracing() || offset == AT_SHARED_POINTER) return -1;
    int64_t bytes = -1;
    if (offset == AT_OWN_POINTER)
        CALL(PMPI_File_get_position, (word, int64_t *), (handle, &offset));
    if (offset >= 0)
        CALL(PMPI_File_get_byte_offset, (word, int64_t, int64_t *), (handle, offset, &bytes));
    return bytes;
}

static uint64_t byte_count(int64_t count, word type)
{
    int64_t size = 0;
    if (count > 0) CALL(PMPI_Type_size_x, (word, int64_t *), (type, &size));
    return size > 0 ? (uint64_t)count * (uint64_t)size : 0;
}

#define EXPORT(name, parameters)                                                                   \
    __attribute__((visibility("default"))) int name parameters;                                    \
    int name parameters

/* `before` may declare what `after` needs. */
#define ON_OPEN_FILE(name, parameters, arguments, handle, before, after)                           \
    EXPORT(name, parameters)                                                                       \
    {                                                                                              \
        struct open_file *place = place_of(handle);                                                \
        rks_mapped_file *file = place ? place->file : NULL;                                        \
        if (!file) return CALL(name, parameters, arguments);                                       \
        inside = true;                                                                             \
        before;                                                                                    \
        uint64_t start = HOOKS.now();                                                              \
        int result = CALL(name, parameters, arguments);                                            \
        if (result == SUCCESS && start) after;                                                     \
        inside = false;                                                                            \
        return result;                                                                             \
    }

#define TRANSFERS(name, way, kind, parameters, arguments, from)                                    \
    ON_OPEN_FILE(name, parameters, arguments, handle, int64_t offset = byte_offset(handle, from),  \
                 HOOKS.moved(file, way, kind, offset, byte_count(count, type), start))

/* The last argument is a status or a request. The _begin calls have none, and ignore it. */
#define AT_POINTER(name, way, kind, size, pointer)                                                 \
    TRANSFERS(name, way, kind, (word handle, void *items, size count, word type, void *last),      \
              (handle, items, count, type, last), pointer)
#define AT_OFFSET(name, way, kind, size)                                                           \
    TRANSFERS(name, way, kind,                                                                     \
              (word handle, int64_t at, void *items, size count, word type, void *last),           \
              (handle, at, items, count, type, last), at)

#define TRANSFER_FAMILY(api, verb, way, large, size)                                               \
    AT_POINTER(api##verb##large, way, RKS_RARE_NONE, size, AT_OWN_POINTER)                         \
    AT_POINTER(api##verb##_shared##large, way, RKS_RARE_NONE, size, AT_SHARED_POINTER)             \
    AT_OFFSET(api##verb##_at##large, way, RKS_RARE_NONE, size)                                     \
    AT_POINTER(api##verb##_all##large, way, RKS_RARE_COLLECTIVE, size, AT_OWN_POINTER)             \
    AT_POINTER(api##verb##_ordered##large, way, RKS_RARE_COLLECTIVE, size, AT_SHARED_POINTER)      \
    AT_OFFSET(api##verb##_at_all##large, way, RKS_RARE_COLLECTIVE, size)                           \
    AT_POINTER(api##verb##_all_begin##large, way, RKS_RARE_SPLIT, size, AT_OWN_POINTER)            \
    AT_POINTER(api##verb##_ordered_begin##large, way, RKS_RARE_SPLIT, size, AT_SHARED_POINTER)     \
    AT_OFFSET(api##verb##_at_all_begin##large, way, RKS_RARE_SPLIT, size)                          \
    AT_POINTER(api##i##verb##large, way, RKS_RARE_NONBLOCKING, size, AT_OWN_POINTER)               \
    AT_POINTER(api##i##verb##_all##large, way, RKS_RARE_NONBLOCKING, size, AT_OWN_POINTER)         \
    AT_POINTER(api##i##verb##_shared##large, way, RKS_RARE_NONBLOCKING, size, AT_SHARED_POINTER)   \
    AT_OFFSET(api##i##verb##_at##large, way, RKS_RARE_NONBLOCKING, size)                           \
    AT_OFFSET(api##i##verb##_at_all##large, way, RKS_RARE_NONBLOCKING, size)

#define OPENS(name, parameters, arguments)                                                         \
    EXPORT(name, parameters)                                                                       \
    {                                                                                              \
        uint64_t start = begin_open();                                                             \
        if (!start) return CALL(name, parameters, arguments);                                      \
        inside = true;                                                                             \
        int result = CALL(name, parameters, arguments);                                            \
        inside = false;                                                                            \
        if (result == SUCCESS) opened(group, path, mode, info, *handle, start);                    \
        return result;                                                                             \
    }

#define INTERFACE(api)                                                                             \
    OPENS(api##open, (word group, const char *path, int mode, word info, word *handle),            \
          (group, path, mode, info, handle))                                                       \
    ON_OPEN_FILE(api##close, (word * handle), (handle), handle ? *handle : 0,                      \
                 __atomic_store_n(&place->handle, FREED, __ATOMIC_RELEASE),                        \
                 HOOKS.closed(file, start))                                                        \
    ON_OPEN_FILE(api##sync, (word handle), (handle), handle, , HOOKS.synced(file, start))          \
    ON_OPEN_FILE(api##set_view,                                                                    \
                 (word handle, int64_t at, word unit, word pattern, const char *form, word info),  \
                 (handle, at, unit, pattern, form, info), handle, ,                                \
                 HOOKS.viewed(file, !is_null_info(info), start))                                   \
    TRANSFER_FAMILY(api, read, RKS_WAY_READ, , int)                                                \
    TRANSFER_FAMILY(api, write, RKS_WAY_WRITE, , int)                                              \
    TRANSFER_FAMILY(api, read, RKS_WAY_READ, _c, int64_t)                                          \
    TRANSFER_FAMILY(api, write, RKS_WAY_WRITE, _c, int64_t)

INTERFACE(MPI_File_)
INTERFACE(PMPI_File_)
