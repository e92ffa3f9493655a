/* Finds the functions that our wrappers hide. Python and plug-ins load MPI and OpenMP privately,
 * where RTLD_NEXT does not look. */
#include "record/tracer/symbols.h"
#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <string.h>

typedef struct search {
    uint64_t address; /* or 0, to go by the index */
    size_t index;
    rks_library found;
} search;

static int look_at(struct dl_phdr_info *info, size_t size, void *user)
{
    (void)size;
    search *run = user;
    rks_library *found = &run->found;
    *found = (rks_library){UINT64_MAX, 0, found->order + 1, info->dlpi_name};
    for (const Elf64_Phdr *at = info->dlpi_phdr; at < info->dlpi_phdr + info->dlpi_phnum; at++) {
        uint64_t start = info->dlpi_addr + at->p_vaddr;
        if (at->p_type != PT_LOAD) continue;
        if (start < found->start) found->start = start;
        if (start + at->p_memsz > found->end) found->end = start + at->p_memsz;
    }
    if (!run->address) return found->order == run->index;
    return run->address >= found->start && run->address < found->end;
}

bool rks_library_at(const void *address, rks_library *library)
{
    search run = {(uint64_t)address};
    bool found = address && dl_iterate_phdr(look_at, &run);
    *library = run.found;
    return found;
}

static void *symbol_in(void *scope, const char *name)
{
    int saved = errno;
    void *symbol = dlsym(scope, name);
    if (!symbol) dlerror(); /* or the program would be told of our failure */
    errno = saved;
    return symbol;
}

void *rks_global_symbol(const char *name)
{
    return symbol_in(RTLD_NEXT, name);
}

void *rks_symbol_for(const rks_library *library, const char *name)
{
    rks_library own;
    if (!*library->file || !rks_library_at((const void *)rks_symbol_for, &own)) return NULL;
    int saved = errno;
    void *handle = dlopen(library->file, RTLD_LAZY | RTLD_NOLOAD);
    void *symbol = handle ? symbol_in(handle, name) : NULL;
    if ((uint64_t)symbol >= own.start && (uint64_t)symbol < own.end) symbol = NULL;
    /* With a symbol the handle stays open, so that what we remember stays loaded. */
    if (handle && !symbol) dlclose(handle);
    if (!handle) dlerror();
    errno = saved;
    return symbol;
}

void *rks_hidden_symbol(const char *name)
{
    void *symbol = rks_global_symbol(name);
    for (size_t index = 1; !symbol; index++) {
        search run = {0, index};
        if (!dl_iterate_phdr(look_at, &run)) break;
        symbol = rks_symbol_for(&run.found, name);
    }
    return symbol;
}
