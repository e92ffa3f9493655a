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
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

typedef uintptr_t word;
typedef void any_fn(void);

enum { SUCCESS = 0, ERROR_OTHER = 15, OPEN_FILES = 1 << 16, PROBES = 64, FREED = 1 };

#define HOOKS rks_mpiio_hooks_1

/* Set during a recorded call, so that what MPI or a tool calls in turn is not counted again. */
static __thread bool inside __attribute__((tls_model("initial-exec")));

struct open_file {
    word handle;
    rks_mapped_file *file;
};

/* Made at the first open, since most programs that we are loaded into use no MPI. */
static struct open_file *open_files;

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
typedef word datatype;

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
typedef uint32_t datatype;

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
    struct open_file *places = __atomic_load_n(&open_files, __ATOMIC_ACQUIRE);
    return places ? &places[(handle * 0x9E3779B97F4A7C15U >> 32) % OPEN_FILES] : NULL;
}

static struct open_file *place_of(word handle)
{
    if (inside || handle <= FREED) return NULL;
    struct open_file *place = first_place(handle);
    for (int i = 0; place && i < PROBES; i++, place++) {
        word held = __atomic_load_n(&place->handle, __ATOMIC_ACQUIRE);
        if (held == handle) return place;
        if (!held) break;
    }
    return NULL;
}

static void remember(word handle, rks_mapped_file *file)
{
    struct open_file *none = NULL;
    struct open_file *fresh =
        first_place(handle) ? NULL : calloc(OPEN_FILES + PROBES, sizeof *fresh);
    if (fresh && !__atomic_compare_exchange_n(&open_files, &none, fresh, false, __ATOMIC_ACQ_REL,
                                              __ATOMIC_ACQUIRE))
        free(fresh);
    struct open_file *place = first_place(handle);
    for (int i = 0; place && i < PROBES; i++, place++) {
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

/* Whether the MPI itself lacks a function. The other family's library of ours does not count. */
static bool mpi_lacks(signed char *known, const char *name)
{
    if (*known) return *known > 0;
    Dl_info mpi;
    void *mark = find_symbol("PMPI_File_get_size");
    int saved = errno;
    void *library =
        mark && dladdr(mark, &mpi) ? dlopen(mpi.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (library) {
        *known = dlsym(library, name) ? -1 : 1;
        dlclose(library);
    }
    dlerror();
    errno = saved;
    return *known > 0;
}

/* One datatype for more items than an int can count: so many large blocks, and the rest. */
static int make_large_type(int64_t count, word type, datatype *large)
{
    enum { BLOCK = 1 << 30 };
    intptr_t lower = 0;
    intptr_t extent = 0;
    datatype types[2] = {0, (datatype)type};
    int result =
        CALL(PMPI_Type_get_extent, (word, intptr_t *, intptr_t *), (type, &lower, &extent));
    if (result == SUCCESS)
        result = CALL(PMPI_Type_contiguous, (int, word, datatype *), (BLOCK, type, &types[0]));
    if (result != SUCCESS) return result;
    int lengths[2] = {(int)(count / BLOCK), (int)(count % BLOCK)};
    intptr_t starts[2] = {0, (count - lengths[1]) * extent};
    result = CALL(PMPI_Type_create_struct, (int, int *, intptr_t *, datatype *, datatype *),
                  (2, lengths, starts, types, large));
    CALL(PMPI_Type_free, (datatype *), (&types[0]));
    return result == SUCCESS ? CALL(PMPI_Type_commit, (datatype *), (large)) : result;
}

#define EXPORT(name, parameters)                                                                   \
    __attribute__((visibility("default"))) int name parameters;                                    \
    int name parameters

/* `before` may declare what `after` needs. */
#define ON_OPEN_FILE(name, parameters, arguments, handle, before, after)                           \
    EXPORT(name, parameters)                                                                       \
    COUNTS(name, parameters, arguments, handle, before, after)
#define COUNTS(name, parameters, arguments, handle, before, after)                                 \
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

#define COUNTS_TRANSFER(name, way, kind, parameters, arguments, from)                              \
    COUNTS(name, parameters, arguments, handle, int64_t offset = byte_offset(handle, from),        \
           HOOKS.moved(file, way, kind, offset, byte_count(count, type), start))

/* The last argument is a status or a request. The _begin calls have none, and ignore it. */
#define POINTER_PARAMETERS(size) (word handle, void *items, size count, word type, void *last)
#define POINTER_ARGUMENTS(count, type) (handle, items, count, type, last)
#define OFFSET_PARAMETERS(size)                                                                    \
    (word handle, int64_t at, void *items, size count, word type, void *last)
#define OFFSET_ARGUMENTS(count, type) (handle, at, items, count, type, last)

/* A program that probes for MPI 4's large-count call finds ours even on an older MPI, as mpi4py
 * does. Then the older call does its work. */
#define TRANSFERS(name, way, kind, form, from)                                                     \
    EXPORT(name, form##_PARAMETERS(int))                                                           \
    COUNTS_TRANSFER(name, way, kind, form##_PARAMETERS(int), form##_ARGUMENTS(count, type), from)  \
    EXPORT(name##_c, form##_PARAMETERS(int64_t))                                                   \
    {                                                                                              \
        static signed char lacking;                                                                \
        if (mpi_lacks(&lacking, #name "_c")) {                                                     \
            if (count <= INT_MAX) return name form##_ARGUMENTS(count < 0 ? -1 : (int)count, type); \
            if (is_our_family()) {                                                                 \
                datatype large = 0;                                                                \
                int outcome = make_large_type(count, type, &large);                                \
                if (outcome != SUCCESS) return outcome;                                            \
                outcome = name form##_ARGUMENTS(1, large);                                         \
                CALL(PMPI_Type_free, (datatype *), (&large));                                      \
                return outcome;                                                                    \
            }                                                                                      \
        }                                                                                          \
        COUNTS_TRANSFER(name##_c, way, kind, form##_PARAMETERS(int64_t),                           \
                        form##_ARGUMENTS(count, type), from)                                       \
    }

#define TRANSFER_FAMILY(api, verb, way)                                                            \
    TRANSFERS(api##verb, way, RKS_RARE_NONE, POINTER, AT_OWN_POINTER)                              \
    TRANSFERS(api##verb##_shared, way, RKS_RARE_NONE, POINTER, AT_SHARED_POINTER)                  \
    TRANSFERS(api##verb##_at, way, RKS_RARE_NONE, OFFSET, at)                                      \
    TRANSFERS(api##verb##_all, way, RKS_RARE_COLLECTIVE, POINTER, AT_OWN_POINTER)                  \
    TRANSFERS(api##verb##_ordered, way, RKS_RARE_COLLECTIVE, POINTER, AT_SHARED_POINTER)           \
    TRANSFERS(api##verb##_at_all, way, RKS_RARE_COLLECTIVE, OFFSET, at)                            \
    TRANSFERS(api##verb##_all_begin, way, RKS_RARE_SPLIT, POINTER, AT_OWN_POINTER)                 \
    TRANSFERS(api##verb##_ordered_begin, way, RKS_RARE_SPLIT, POINTER, AT_SHARED_POINTER)          \
    TRANSFERS(api##verb##_at_all_begin, way, RKS_RARE_SPLIT, OFFSET, at)                           \
    TRANSFERS(api##i##verb, way, RKS_RARE_NONBLOCKING, POINTER, AT_OWN_POINTER)                    \
    TRANSFERS(api##i##verb##_all, way, RKS_RARE_NONBLOCKING, POINTER, AT_OWN_POINTER)              \
    TRANSFERS(api##i##verb##_shared, way, RKS_RARE_NONBLOCKING, POINTER, AT_SHARED_POINTER)        \
    TRANSFERS(api##i##verb##_at, way, RKS_RARE_NONBLOCKING, OFFSET, at)                            \
    TRANSFERS(api##i##verb##_at_all, way, RKS_RARE_NONBLOCKING, OFFSET, at)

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
    TRANSFER_FAMILY(api, read, RKS_WAY_READ)                                                       \
    TRANSFER_FAMILY(api, write, RKS_WAY_WRITE)

INTERFACE(MPI_File_)
INTERFACE(PMPI_File_)
