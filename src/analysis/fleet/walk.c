#include "analysis/fleet/walk.h"

#include "base/text.h"
#include "formats/darshan/log.h"
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct entry {
    const char *name;
    unsigned char type;
} entry;

typedef struct rks_fleet_folder {
    RKS_ARRAY(entry) entries;
    rks_arena names;
    size_t next;
    size_t path_length;
    dev_t device;
    ino_t inode;
} folder;

rks_status rks_fleet_walk_begin(rks_fleet_walk *walk, rks_context *ctx, const char *const *roots,
                                size_t count, const char *list, rks_error *err)
{
    *walk = (rks_fleet_walk){ctx, roots, count, list};
    struct stat file;
    for (size_t i = 0; i < count; i++)
        if (stat(roots[i], &file) != 0 && errno != EACCES)
            return rks_fail_errno(err, "%s: cannot open", roots[i]);
    if (list && !(walk->list = strcmp(list, "-") == 0 ? stdin : fopen(list, "re")))
        return rks_fail_errno(err, "%s: cannot open", list);
    return RKS_OK;
}

static void leave(rks_fleet_walk *walk)
{
    folder *last = &walk->folders.items[--walk->folders.count];
    free(last->entries.items);
    rks_arena_release(&last->names);
}

void rks_fleet_walk_release(rks_fleet_walk *walk)
{
    while (walk->folders.count)
        leave(walk);
    free(walk->folders.items);
    if (walk->list && walk->list != stdin) fclose(walk->list);
}

static rks_status pass_over(rks_fleet_walk *walk, rks_error *err)
{
    if (errno == ENOMEM) return rks_fail_memory(err);
    rks_error why;
    rks_error_set_errno(&why, "%s: is left out", walk->path);
    rks_warn_damage(walk->ctx, "%s", why.message);
    return RKS_OK;
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const entry *)a)->name, ((const entry *)b)->name);
}

static rks_status read_names(rks_fleet_walk *walk, DIR *stream, folder *into, rks_error *err)
{
    for (const struct dirent *found; (errno = 0, found = readdir(stream));) {
        /* Hidden folders are often snapshots of the whole tree. */
        if (*found->d_name == '.') continue;
        const char *name = rks_arena_text(&into->names, found->d_name, strlen(found->d_name));
        if (!name || !rks_array_push(&into->entries, (entry){name, found->d_type}))
            return rks_fail_memory(err);
    }
    if (errno) RKS_TRY(pass_over(walk, err));
    if (into->entries.count)
        qsort(into->entries.items, into->entries.count, sizeof(entry), by_name);
    return RKS_OK;
}

static rks_status enter(rks_fleet_walk *walk, const struct stat *file, rks_error *err)
{
    for (size_t i = 0; i < walk->folders.count; i++) {
        const folder *above = &walk->folders.items[i];
        if (above->device == file->st_dev && above->inode == file->st_ino) return RKS_OK;
    }
    DIR *stream = opendir(walk->path);
    if (!stream && errno != EACCES) return pass_over(walk, err);
    walk->closed_folders += !stream;
    if (!stream) return RKS_OK;
    folder inside = {.path_length = strcmp(walk->path, "/") ? strlen(walk->path) : 0,
                     .device = file->st_dev,
                     .inode = file->st_ino};
    rks_status status =
        rks_array_push(&walk->folders, inside)
            ? read_names(walk, stream, &walk->folders.items[walk->folders.count - 1], err)
            : rks_fail_memory(err);
    closedir(stream);
    return status;
}

static rks_status take_entry(rks_fleet_walk *walk, folder *in, bool *is_log, rks_error *err)
{
    const entry *next = &in->entries.items[in->next++];
    size_t room = sizeof walk->path - in->path_length;
    if ((size_t)snprintf(walk->path + in->path_length, room, "/%s", next->name) >= room) {
        errno = ENAMETOOLONG;
        return pass_over(walk, err);
    }
    /* A plain file needs no stat() here, which leaves that slow call to the parallel readers. */
    struct stat file;
    if (next->type != DT_REG && stat(walk->path, &file) == 0 && S_ISDIR(file.st_mode))
        return enter(walk, &file, err);
    *is_log = rks_darshan_is_log_name(AT_FDCWD, walk->path);
    if (!*is_log) ++*(next->type == DT_DIR ? &walk->closed_folders : &walk->other_files);
    return RKS_OK;
}

static rks_status take_root(rks_fleet_walk *walk, const char *root, bool *is_log, rks_error *err)
{
    if (!realpath(root, walk->path)) {
        if (errno == ENOMEM) return rks_fail_memory(err);
        snprintf(walk->path, sizeof walk->path, "%s", root);
    }
    struct stat file;
    *is_log = stat(walk->path, &file) != 0 || !S_ISDIR(file.st_mode);
    return *is_log ? RKS_OK : enter(walk, &file, err);
}

static rks_status take_line(rks_fleet_walk *walk, bool *is_log, rks_error *err)
{
    char line[PATH_MAX];
    size_t length = 0;
    for (int c; (c = getc(walk->list)) != EOF && c != '\n' && c != '\r';) {
        if (c == '\0' || length + 1 == sizeof line)
            return rks_fail(err, RKS_ERR_FORMAT, "%s: is not UTF-8 text with one path on each line",
                            walk->list_name);
        line[length++] = (char)c;
    }
    if (ferror(walk->list)) return rks_fail_errno(err, "%s: cannot read", walk->list_name);
    line[length] = '\0';
    char *rest = line;
    size_t number = 0;
    const char *root = rks_text_line(&rest, &number);
    return root ? take_root(walk, root, is_log, err) : RKS_OK;
}

rks_status rks_fleet_walk_next(rks_fleet_walk *walk, const char **path, rks_error *err)
{
    *path = NULL;
    for (bool is_log = false; !is_log;) {
        RKS_TRY(rks_check_cancel(walk->ctx, err));
        folder *in = walk->folders.count ? &walk->folders.items[walk->folders.count - 1] : NULL;
        if (in && in->next == in->entries.count) {
            leave(walk);
        } else if (in) {
            RKS_TRY(take_entry(walk, in, &is_log, err));
        } else if (walk->roots_left) {
            walk->roots_left--;
            RKS_TRY(take_root(walk, *walk->roots++, &is_log, err));
        } else if (walk->list && !feof(walk->list)) {
            RKS_TRY(take_line(walk, &is_log, err));
        } else {
            return RKS_OK;
        }
    }
    *path = walk->path;
    return RKS_OK;
}
