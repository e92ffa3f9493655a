#include "formats/pv3d/write/input.h"

#include <dirent.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char ANCHOR_ENDING[] = ".otf2";

static bool is_anchor(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot && strcmp(dot, ANCHOR_ENDING) == 0;
}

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

rks_status rks_v3_find_input(const char *file, rks_arena *arena, rks_v3_input *input,
                             rks_error *err)
{
    /* Not every trace is named after a file. */
    *input = (rks_v3_input){file, "", false};
    if (access(file, F_OK) != 0) return RKS_OK;
    char *folder = rks_arena_printf(arena, "%s", file);
    char *name = rks_arena_printf(arena, "%s", file);
    input->folder = folder && name ? absolute(arena, dirname(folder)) : NULL;
    if (!input->folder) return rks_fail_memory(err);
    input->file = rks_arena_printf(arena, "%s/%s", input->folder, basename(name));
    input->is_archive = is_anchor(file);
    return input->file ? RKS_OK : rks_fail_memory(err);
}

static uint64_t file_size(int folder, const char *name)
{
    struct stat status;
    bool is_file = fstatat(folder, name, &status, 0) == 0 && S_ISREG(status.st_mode);
    return is_file ? (uint64_t)status.st_size : 0;
}

uint64_t rks_v3_input_size(const rks_v3_input *input)
{
    uint64_t size = file_size(AT_FDCWD, input->file);
    if (!input->is_archive) return size;
    char path[PATH_MAX + 8];
    int stem = (int)(strlen(input->file) - strlen(ANCHOR_ENDING));
    snprintf(path, sizeof path, "%.*s.def", stem, input->file);
    size += file_size(AT_FDCWD, path);
    snprintf(path, sizeof path, "%.*s", stem, input->file);
    DIR *folder = opendir(path);
    if (!folder) return size;
    for (const struct dirent *entry; (entry = readdir(folder));)
        size += file_size(dirfd(folder), entry->d_name);
    closedir(folder);
    return size;
}
