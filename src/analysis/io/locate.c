/* Darshan files logs as ROOT/YEAR/MONTH/DAY/USER_PROGRAM_idJOB-PID_DATE-TIME-RANDOM_N.darshan. */
#include "analysis/io/locate.h"

#include "base/map.h"
#include "formats/darshan/log.h"
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A job's logs lie within so many days; older ones with its id are another job's. */
enum { JOB_DAYS = 31, DEEPEST = 6, ID_ROOM = 24 };

typedef struct search {
    rks_context *ctx;
    rks_io_found *found;
    char job[ID_ROOM]; /* "": look for the newest log instead */
    const char *user;  /* NULL: anyone's */
    struct timespec newest;
    unsigned days_after_match;
} search;

/* The last, since a program's name may hold "_id1_" too. */
static bool job_in_name(const char *name, char id[ID_ROOM])
{
    *id = '\0';
    for (const char *at = name; (at = strstr(at, "_id")); at++) {
        size_t digits = strspn(at + 3, "0123456789");
        if (digits && digits < ID_ROOM && at[3 + digits] && strchr("-_", at[3 + digits]))
            snprintf(id, ID_ROOM, "%.*s", (int)digits, at + 3);
    }
    return *id;
}

static bool is_newest_so_far(search *look, int folder, const char *name)
{
    size_t length = look->user ? strlen(look->user) : 0;
    if (length && (strncmp(name, look->user, length) != 0 || name[length] != '_')) return false;
    struct stat status;
    if (fstatat(folder, name, &status, 0) != 0 || !S_ISREG(status.st_mode)) return false;
    if (look->user && !length && status.st_uid != getuid()) return false;
    if (look->found->paths.count && (status.st_mtim.tv_sec != look->newest.tv_sec
                                         ? status.st_mtim.tv_sec < look->newest.tv_sec
                                         : status.st_mtim.tv_nsec < look->newest.tv_nsec))
        return false;
    look->newest = status.st_mtim;
    look->found->paths.count = 0;
    return true;
}

static int in_natural_order(const void *left, const void *right)
{
    return strverscmp(*(const char *const *)left, *(const char *const *)right);
}

static bool is_done(const search *look)
{
    return look->days_after_match > (*look->job ? JOB_DAYS : 0);
}

/* The latest dates come first, so that a recent job is found without reading years of folders. */
static rks_status walk(search *look, const char *path, unsigned depth, rks_error *err)
{
    RKS_TRY(rks_check_cancel(look->ctx, err));
    DIR *folder = opendir(path);
    if (!folder && depth > 0 && errno != ENOMEM) return RKS_OK;
    if (!folder) return rks_fail_errno(err, "%s: cannot list the logs", path);
    RKS_ARRAY(const char *) below = {0};
    bool sound = true;
    for (const struct dirent *entry; sound && (entry = readdir(folder));) {
        const char *name = entry->d_name;
        char id[ID_ROOM];
        bool wanted = rks_darshan_is_log_name(dirfd(folder), name) &&
                      (*look->job ? job_in_name(name, id) && !strcmp(id, look->job)
                                  : is_newest_so_far(look, dirfd(folder), name));
        bool dated = depth < DEEPEST && !name[strspn(name, "0123456789")];
        if (!wanted && !dated) continue;
        const char *inner = strcmp(path, ".") == 0
                                ? rks_arena_printf(&look->found->arena, "%s", name)
                                : rks_arena_printf(&look->found->arena, "%s/%s", path, name);
        sound = inner && (wanted ? rks_array_push(&look->found->paths, inner)
                                 : rks_array_push(&below, inner));
    }
    closedir(folder);
    if (below.count) qsort(below.items, below.count, sizeof *below.items, in_natural_order);
    if (!below.count && look->found->paths.count) look->days_after_match++;
    rks_status status = sound ? RKS_OK : rks_fail_memory(err);
    for (size_t i = below.count; i > 0 && status == RKS_OK && !is_done(look); i--)
        status = walk(look, below.items[i - 1], depth + 1, err);
    free(below.items);
    return status;
}

static rks_status find_job(rks_context *ctx, const char *root, const char *id, rks_io_found *found,
                           rks_error *err)
{
    search look = {ctx, found};
    /* PBS prints its ids as 1234.server. */
    const char *number = id + strspn(id, " ");
    size_t digits = strspn(number, "0123456789");
    if (!digits || digits >= ID_ROOM || !strchr(". ", number[digits]))
        return rks_fail(err, RKS_ERR_USAGE,
                        "--job takes the number of one job, not '%s'; for a task of a job array, "
                        "give its own number (JobIDRaw in sacct)",
                        id);
    memcpy(look.job, number, digits);
    RKS_TRY(walk(&look, root, 0, err));
    if (!found->paths.count)
        return rks_fail(err, RKS_ERR_IO,
                        "%s: has no log of job %s. A log appears when its program ends normally; "
                        "--log-root names another folder",
                        root, look.job);
    qsort(found->paths.items, found->paths.count, sizeof(char *), in_natural_order);
    return RKS_OK;
}

static rks_status find_last(rks_context *ctx, const char *root, rks_io_found *found, rks_error *err)
{
    char room[4096];
    struct passwd entry;
    struct passwd *me = NULL;
    getpwuid_r(getuid(), &entry, room, sizeof room, &me);
    /* The name spares a stat() of everyone's logs; the owner decides if no name fits. */
    if (me) RKS_TRY(walk(&(search){ctx, found, .user = me->pw_name}, root, 0, err));
    if (!found->paths.count) RKS_TRY(walk(&(search){ctx, found, .user = ""}, root, 0, err));
    if (!found->paths.count)
        return rks_fail(err, RKS_ERR_IO, "%s: has no log of yours; --log-root names another folder",
                        root);
    char id[ID_ROOM];
    const char *slash = strrchr(found->paths.items[0], '/');
    if (!job_in_name(slash ? slash : found->paths.items[0], id) || strcmp(id, "0") == 0)
        return RKS_OK;
    found->paths.count = 0;
    return find_job(ctx, root, id, found, err);
}

/* NULL after the last. Hidden names, such as the "._" files of macOS, are no logs. */
static const char *next_log(DIR *folder)
{
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (*entry->d_name != '.' && rks_darshan_is_log_name(dirfd(folder), entry->d_name))
            return entry->d_name;
    return NULL;
}

bool rks_io_holds_logs(const char *folder)
{
    DIR *listing = opendir(folder);
    bool holds = listing && next_log(listing);
    if (listing) closedir(listing);
    return holds;
}

static rks_status add_input(const char *path, rks_io_found *found, rks_error *err)
{
    DIR *folder = opendir(path);
    if (!folder) return rks_array_push(&found->paths, path) ? RKS_OK : rks_fail_memory(err);
    size_t first = found->paths.count;
    const char *slash = path[strlen(path) - 1] == '/' ? "" : "/";
    bool sound = true;
    for (const char *name; sound && (name = next_log(folder));) {
        const char *log = rks_arena_printf(&found->arena, "%s%s%s", path, slash, name);
        sound = log && rks_array_push(&found->paths, log);
    }
    closedir(folder);
    if (!sound) return rks_fail_memory(err);
    if (found->paths.count == first)
        return rks_fail(err, RKS_ERR_IO, "%s: has no Darshan log", path);
    qsort(found->paths.items + first, found->paths.count - first, sizeof(char *), in_natural_order);
    return RKS_OK;
}

rks_status rks_io_each_log(const char *folder, rks_file_fn *visit, void *user, rks_error *err)
{
    rks_io_found found = {0};
    rks_status status = add_input(folder, &found, err);
    for (size_t i = 0; i < found.paths.count && status == RKS_OK; i++)
        status = visit(user, found.paths.items[i], err);
    rks_io_found_release(&found);
    return status;
}

static rks_status keep_distinct(rks_context *ctx, rks_io_found *found, rks_error *err)
{
    const char **paths = found->paths.items;
    size_t count = found->paths.count;
    rks_names seen = {0};
    bool sound = true;
    found->paths.count = 0;
    for (size_t i = 0; i < count && sound; i++) {
        struct stat status;
        char identity[48];
        size_t before = seen.texts.count;
        if (count > 1 && stat(paths[i], &status) == 0) {
            int length = snprintf(identity, sizeof identity, "%jx:%jx", (uintmax_t)status.st_dev,
                                  (uintmax_t)status.st_ino);
            sound = rks_names_add(&seen, identity, (size_t)length) != RKS_NONE;
            if (sound && seen.texts.count == before) {
                rks_warn(ctx, "%s: is given twice, and counted once", paths[i]);
                continue;
            }
        }
        found->paths.items[found->paths.count++] = paths[i];
    }
    rks_names_release(&seen);
    return sound ? RKS_OK : rks_fail_memory(err);
}

rks_status rks_io_locate(rks_context *ctx, const char *const *paths, size_t count,
                         rks_io_found *found, rks_error *err)
{
    const char *id = rks_setting(ctx, "job");
    const char *root = rks_setting(ctx, "log-root");
    bool last = rks_setting(ctx, "last");
    if ((id != NULL) + last + (count > 0) > 1)
        return rks_fail(err, RKS_ERR_USAGE, "give logs, --job or --last, but only one of them");
    if (root && !id && !last)
        return rks_fail(err, RKS_ERR_USAGE, "--log-root needs --job ID or --last");
    for (size_t i = 0; i < count; i++)
        RKS_TRY(add_input(paths[i], found, err));
    if (count) return keep_distinct(ctx, found, err);
    if (!id && !last) {
        RKS_TRY(walk(&(search){ctx, found}, ".", DEEPEST, err));
        if (found->paths.count) return RKS_OK;
        return rks_fail(err, RKS_ERR_USAGE,
                        "this folder has no Darshan log; name an input, use --job ID or --last, or "
                        "make one with 'rankscope record -- COMMAND'");
    }
    if (!root) root = getenv("DARSHAN_LOGPATH");
    if (!root || !*root)
        return rks_fail(err, RKS_ERR_USAGE,
                        "--%s needs --log-root FOLDER or DARSHAN_LOGPATH; 'darshan-config "
                        "--log-path' prints your site's",
                        id ? "job" : "last");
    return id ? find_job(ctx, root, id, found, err) : find_last(ctx, root, found, err);
}

void rks_io_found_release(rks_io_found *found)
{
    free(found->paths.items);
    rks_arena_release(&found->arena);
}
