/* A call would have gone to the first HDF5 among the global libraries, or else to the one that the
 * caller itself depends on. HDF5 is not safe in a signal handler, so this may use the heap. */
#include "record/preload/hdf5_library.h"

#include "record/preload/process.h"
#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdlib.h>

/* We do not wrap it, so its address tells the libraries apart. */
#define MARK "H5open"

enum { CALLERS = 256, PAGE_BITS = 12 };

/* Never changed or freed once it is published. */
typedef struct known_caller {
    uintptr_t page;
    const rks_hdf5 *library;
    struct known_caller *next;
} known_caller;

static known_caller *callers[CALLERS];
static rks_hdf5 *libraries;

static struct link_map *object_at(const void *address)
{
    Dl_info info;
    void *object = NULL;
    return address && dladdr1(address, &info, &object, RTLD_DL_LINKMAP) ? object : NULL;
}

/* The mark among an object and its dependencies. */
static void *mark_for(const struct link_map *object)
{
    void *handle =
        object && *object->l_name ? dlopen(object->l_name, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    void *mark = handle ? dlsym(handle, MARK) : NULL;
    if (handle) dlclose(handle);
    return mark;
}

/* Debian gives the symbols of its serial and parallel builds different versions, so that each
 * caller gets its own even if the other is global. */
static bool has_versions(const void *mark)
{
    const struct link_map *object = object_at(mark);
    for (const ElfW(Dyn) *entry = object ? object->l_ld : NULL; entry && entry->d_tag; entry++)
        if (entry->d_tag == DT_VERDEF) return true;
    return false;
}

/* After a tail call, the caller that we see may have nothing to do with HDF5. */
static void *any_mark(void)
{
    void *mark = NULL;
    for (const struct link_map *object = object_at(callers); object && !mark;
         object = object->l_next)
        mark = mark_for(object);
    return mark;
}

static bool find(void *handle, const char *name, void *place)
{
    void *symbol = dlsym(handle, name);
    memcpy(place, (const void *)&symbol, sizeof symbol);
    return symbol != NULL;
}

static const rks_hdf5 *load(const void *mark, bool global)
{
    for (const rks_hdf5 *known = RKS_LOAD(&libraries); known; known = known->next)
        if (known->identity == mark) return known;
    const struct link_map *object = object_at(mark);
    /* This handle stays open, since the pointers do. */
    void *handle =
        object && *object->l_name ? dlopen(object->l_name, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    rks_hdf5 *library = handle ? calloc(1, sizeof *library) : NULL;
    if (!library) return NULL;
    bool complete = true;
    /* Another tool may be preloaded behind us. */
#define FIND_NEXT(type, name, parameters)                                                          \
    find(global ? RTLD_NEXT : handle, #name, (void *)&library->name);
#define FIND_NEEDED(type, name, parameters) complete &= find(handle, #name, (void *)&library->name);
#define FIND(type, name, parameters) find(handle, #name, (void *)&library->name);
    RKS_HDF5_WRAPPED(FIND_NEXT)
    RKS_HDF5_NEEDED(FIND_NEEDED)
    RKS_HDF5_PARALLEL(FIND)
    /* A program may hold the copy of the variable that everyone uses. */
    find(global ? RTLD_DEFAULT : handle, "H5FD_MPIO_id_g", (void *)&library->mpio_driver);
    /* HDF5 1.8, whose ids have 32 bits, lacks the calls about regular hyperslabs. */
    library->recordable = complete;
    library->identity = mark;
    library->next = RKS_LOAD(&libraries);
    while (!RKS_SWAP(&libraries, &library->next, library))
        continue;
    return library;
}

static const rks_hdf5 *search(const void *caller)
{
    void *global = dlsym(RTLD_NEXT, MARK);
    void *own = mark_for(object_at(caller));
    void *mark = global && !(own && has_versions(own) && has_versions(global)) ? global : own;
    if (!mark) mark = any_mark();
    const rks_hdf5 *library = mark ? load(mark, mark == global) : NULL;
    dlerror(); /* or the program would be told of our failures */
    return library;
}

const rks_hdf5 *rks_hdf5_for(const void *caller)
{
    static const rks_hdf5 none;
    uintptr_t page = (uintptr_t)caller >> PAGE_BITS;
    known_caller **list = &callers[page % CALLERS];
    for (const known_caller *known = RKS_LOAD(list); known; known = known->next)
        if (known->page == page) return known->library;

    int saved = errno;
    const rks_hdf5 *library = search(caller);
    known_caller *fresh = library ? malloc(sizeof *fresh) : NULL;
    if (fresh) {
        *fresh = (known_caller){page, library, RKS_LOAD(list)};
        while (!RKS_SWAP(list, &fresh->next, fresh))
            continue;
    }
    errno = saved;
    return library ? library : &none;
}
