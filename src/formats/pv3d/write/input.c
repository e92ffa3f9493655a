#include "formats/pv3d/write/input.h"

#include "trace/source.h"
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* An absolute path that keeps its last name, even if that is a link: outputs go beside what the
 * user named. NULL if memory is short. */
static const char *absolute(rks_arena *arena, const char *path)
{
    char *parent = rks_arena_printf(arena, "%s", path);
    char *last = rks_arena_printf(arena, "%s", path);
    if (!parent || !last) return NULL;
    const char *name = basename(last);
    bool has_name = strcmp(name, ".") != 0 && strcmp(name, "..") != 0 && strcmp(name, "/") != 0;
    char real[PATH_MAX];
    if (!realpath(has_name ? dirname(parent) : path, real)) return path;
    if (!has_name) return rks_arena_printf(arena, "%s", real);
    return rks_arena_printf(arena, "%s/%s", real[1] ? real : "", name);
}

rks_status rks_v3_find_input(const rks_trace *trace, rks_arena *arena, rks_v3_input *input,
                             rks_error *err)
{
    const char *file = rks_trace_file(trace);
    /* Not every trace is named after a file. */
    *input = (rks_v3_input){file, "", false};
    if (access(file, F_OK) != 0) return RKS_OK;
    char *folder = rks_arena_printf(arena, "%s", file);
    char *name = rks_arena_printf(arena, "%s", file);
    input->folder = folder && name ? absolute(arena, dirname(folder)) : NULL;
    if (!input->folder) return rks_fail_memory(err);
    input->file = rks_arena_printf(arena, "%s/%s", input->folder, basename(name));
    input->is_archive = rks_trace_fills_folder(trace);
    return input->file ? RKS_OK : rks_fail_memory(err);
}

static rks_status add_size(void *size, const char *path, rks_error *err)
{
    (void)err;
    struct stat file;
    if (stat(path, &file) == 0 && S_ISREG(file.st_mode))
        *(uint64_t *)size += (uint64_t)file.st_size;
    return RKS_OK;
}

rks_status rks_v3_input_size(const rks_trace *trace, uint64_t *size, rks_error *err)
{
    *size = 0;
    return rks_trace_each_file(trace, add_size, size, err);
}
