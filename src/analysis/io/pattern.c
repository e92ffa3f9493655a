#include "analysis/io/pattern.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum { PATTERN_ROOM = 4096, DISGUISE_LETTERS = 6 };

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* The mount's own digits stay, and so do those of an extension such as .h5. */
static size_t fold_numbers(const char *name, size_t kept, char pattern[PATTERN_ROOM])
{
    const char *dot = strrchr(name, '.');
    bool has_extension =
        dot && isalpha((unsigned char)dot[1]) && strlen(dot) <= 5 && !strchr(dot, '/');
    size_t length = 0;
    for (const char *c = name; *c && length < PATTERN_ROOM - 1; c++) {
        if (!isdigit((unsigned char)*c) || c < name + kept || (has_extension && c > dot))
            pattern[length++] = *c;
        else if (!isdigit((unsigned char)c[1]))
            pattern[length++] = '#';
    }
    pattern[length] = '\0';
    return length;
}

/* Letters that are the same in every run for the same text. */
static char *disguise(char *at, const char *text)
{
    uint64_t hash = rks_darshan_id_of(text);
    for (int i = 0; i < DISGUISE_LETTERS; i++, hash /= 26)
        *at++ = (char)('a' + hash % 26);
    *at = '\0';
    return at;
}

static const char *intern(rks_io_job *job, const char *text)
{
    uint32_t index = rks_names_add(&job->mounts, text, strlen(text));
    return index == RKS_NONE ? NULL : job->mounts.texts.items[index];
}

bool rks_io_name_file(rks_io_job *job, const rks_darshan *log, const char *name, bool hide,
                      rks_io_file *file)
{
    const rks_darshan_mount *mount = rks_darshan_mount_of(log, name);
    bool is_console = starts_with(name, "<STD");
    file->is_stream = is_console || starts_with(name, "/proc/") || starts_with(name, "/sys/") ||
                      (starts_with(name, "/dev/") && !starts_with(name, "/dev/shm/"));
    char pattern[PATTERN_ROOM];
    size_t length = fold_numbers(name, mount ? strlen(mount->path) : 0, pattern);
    char place[PATTERN_ROOM] = "";
    /* Without a mount table, the first part of the path is the best guess. */
    if (mount || *name == '/')
        snprintf(place, sizeof place, "%.*s",
                 (int)(mount ? strlen(mount->path) : 1 + strcspn(name + 1, "/")),
                 mount ? mount->path : name);
    if (hide && !is_console) {
        char hidden[2 * DISGUISE_LETTERS + 2];
        const char *slash = strrchr(pattern, '/');
        char *at = disguise(hidden, pattern);
        *at++ = '/';
        disguise(at, slash ? slash + 1 : pattern);
        file->name = rks_arena_printf(&job->arena, "%s.%zu", hidden, job->files.count);
        length = (size_t)snprintf(pattern, sizeof pattern, "%s.#", hidden);
        if (*place) disguise(place, place);
    } else {
        file->name = rks_arena_text(&job->arena, name, strlen(name));
    }
    file->mount = intern(job, place);
    file->mount_type = intern(job, mount ? mount->type : "");
    file->pattern = rks_names_add(&job->patterns, pattern, length);
    return file->name && file->mount && file->mount_type && file->pattern != RKS_NONE;
}
