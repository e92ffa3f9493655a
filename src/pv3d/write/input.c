#include "pv3d/write/input.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const char ANCHOR_ENDING[] = ".otf2";

static bool is_anchor(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot && strcmp(dot, ANCHOR_ENDING) == 0;
}

rks_status rks_v3_find_input(const char *name, rks_arena *arena, rks_v3_input *input,
                             rks_error *err)
{
    char path[PATH_MAX];
    /* A trace made in memory has a name that is no file. */
    if (!realpath(name, path)) snprintf(path, sizeof path, "%s", name);
    DIR *folder = opendir(path);
    if (folder) {
        char anchor[NAME_MAX + 1] = "";
        for (const struct dirent *entry; (entry = readdir(folder));)
            if (is_anchor(entry->d_name) && strcmp(anchor, "traces.otf2") != 0)
                snprintf(anchor, sizeof anchor, "%s", entry->d_name);
        closedir(folder);
        input->file = rks_arena_printf(arena, "%s/%s", path, anchor);
    } else {
        input->file = rks_arena_printf(arena, "%s", path);
    }
    if (!input->file) return rks_fail_memory(err);
    const char *slash = strrchr(input->file, '/');
    input->folder = rks_arena_text(arena, input->file, slash ? (size_t)(slash - input->file) : 0);
    input->is_archive = is_anchor(input->file);
    return input->folder ? RKS_OK : rks_fail_memory(err);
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
