/* Finds the preloaded libraries relative to the running program. */
#include "record/launch.h"

#include "base/array.h"
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CORE_LIBRARY "librankscope-record.so"
/* Holds all of the core library too. */
#define TRACER_LIBRARY "librankscope-trace.so"

static rks_status find_folder(char folder[PATH_MAX], rks_error *err)
{
    static const char *const places[] = {RKS_RECORD_TO_INSTALLED_LIBRARIES, "lib/rankscope"};
    char program[PATH_MAX];
    char path[2 * PATH_MAX];
    if (!realpath("/proc/self/exe", program))
        return rks_fail_errno(err, "cannot tell where rankscope is installed");
    *strrchr(program, '/') = '\0';
    for (size_t i = RKS_COUNT(places); i-- > 0;) {
        (void)snprintf(path, sizeof path, "%s/%s/" CORE_LIBRARY, program, places[i]);
        if (!realpath(path, folder)) continue;
        *strrchr(folder, '/') = '\0';
        return RKS_OK;
    }
    return rks_fail(err, RKS_ERR_IO,
                    "%s: is missing; install rankscope together with its lib folder", path);
}

rks_status rks_preload_list(const char *scratch, bool with_tracer, rks_arena *arena,
                            const char **list, rks_error *err)
{
    const char *const names[] = {with_tracer ? TRACER_LIBRARY : CORE_LIBRARY,
                                 "librankscope-record-openmpi.so", "librankscope-record-mpich.so"};
    static const char separators[] = " :"; /* LD_PRELOAD has no way to quote them */
    char real[PATH_MAX];
    RKS_TRY(find_folder(real, err));
    const char *folder = real;
    if (strpbrk(real, separators)) {
        folder = rks_arena_printf(arena, "%s/lib", scratch);
        if (!folder) return rks_fail_memory(err);
        if (strpbrk(folder, separators))
            return rks_fail(
                err, RKS_ERR_IO,
                "%s: cannot be preloaded; give --tmp a folder with no space or colon in its path",
                real);
        if (symlink(real, folder) != 0) return rks_fail_errno(err, "%s: cannot create", folder);
    }
    *list = "";
    for (size_t i = 0; i < RKS_COUNT(names); i++) {
        const char *path = rks_arena_printf(arena, "%s/%s", folder, names[i]);
        if (path && i == 0 && access(path, R_OK) != 0)
            return rks_fail_errno(err, "%s: cannot be preloaded", path);
        if (path && access(path, R_OK) == 0)
            *list = rks_arena_printf(arena, "%s%s%s", *list, **list ? ":" : "", path);
        if (!path || !*list) return rks_fail_memory(err);
    }
    return RKS_OK;
}
