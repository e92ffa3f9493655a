#include "record/preload/wrap.h"
#include <dlfcn.h>
#include <errno.h>
#include <string.h>

/* The linker marks both ends of the section. */
extern rks_next first_next[] __asm__("__start_rks_next") __attribute__((visibility("hidden")));
extern rks_next last_next[] __asm__("__stop_rks_next") __attribute__((visibility("hidden")));

long rks_missing(void)
{
    errno = ENOSYS;
    return -1;
}

rks_any_fn *rks_resolve(rks_next *next)
{
    /* Functions kept only for old programs, such as __xstat, are found only by their version. */
    static const char *const versions[] = {"GLIBC_2.2.5", "GLIBC_2.4", "GLIBC_2.17"};
    int saved = errno;
    void *found = dlsym(RTLD_NEXT, next->name);
    for (size_t i = 0; !found && i < sizeof versions / sizeof *versions; i++)
        found = dlvsym(RTLD_NEXT, next->name, versions[i]);
    if (found) {
        memcpy((void *)&next->function, (const void *)&found, sizeof found);
    } else {
        dlerror(); /* or the program would be told of our failure */
        next->function = (rks_any_fn *)rks_missing;
    }
    errno = saved;
    return next->function;
}

void rks_resolve_all(void)
{
    size_t count = ((uintptr_t)last_next - (uintptr_t)first_next) / sizeof(rks_next);
    for (size_t i = 0; i < count; i++)
        rks_next_function(&first_next[i]);
}
