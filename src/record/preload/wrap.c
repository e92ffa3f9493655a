#include "record/preload/wrap.h"
#include <dlfcn.h>
#include <errno.h>
#include <string.h>

/* The linker marks both ends of the section. */
extern rks_next first_next[] __asm__("__start_rks_next") __attribute__((visibility("hidden")));
extern rks_next last_next[] __asm__("__stop_rks_next") __attribute__((visibility("hidden")));

static long missing(void)
{
    errno = ENOSYS;
    return -1;
}

static rks_any_fn *look_up(void *library, const char *name)
{
    /* Functions kept only for old programs, such as __xstat, are found only by their version. */
    static const char *const versions[] = {"GLIBC_2.2.5", "GLIBC_2.4", "GLIBC_2.17"};
    void *found = dlsym(library, name);
    for (size_t i = 0; !found && i < sizeof versions / sizeof *versions; i++)
        found = dlvsym(library, name, versions[i]);
    if (!found) dlerror(); /* or the program would be told of our failure */
    rks_any_fn *function;
    memcpy((void *)&function, (const void *)&found, sizeof found);
    return function;
}

rks_any_fn *rks_resolve(rks_next *next)
{
    int saved = errno;
    rks_any_fn *function = look_up(RTLD_NEXT, next->name);
    /* The caller may have loaded it privately. Our handle keeps it loaded. */
    void *library = !function && next->library ? dlopen(next->library, RTLD_LAZY) : NULL;
    if (library) function = look_up(library, next->name);
    if (!function) function = next->fallback ? next->fallback : (rks_any_fn *)missing;
    next->function = function;
    errno = saved;
    return function;
}

void rks_resolve_all(void)
{
    size_t count = ((uintptr_t)last_next - (uintptr_t)first_next) / sizeof(rks_next);
    for (rks_next *next = first_next; next < first_next + count; next++) {
        if (next->library)
            next->function = look_up(RTLD_NEXT, next->name);
        else
            rks_next_function(next);
    }
}
