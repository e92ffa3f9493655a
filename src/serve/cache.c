#include "serve/cache.h"

#include "base/array.h"
#include "base/file.h"
#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define DEFAULT_CAPACITY (UINT64_C(20) << 30)
#define PREFIX "rks1-"
enum { ABANDONED_AFTER_SECONDS = 24 * 3600 };

rks_status rks_cache_locate(const rks_context *ctx, rks_cache *cache, rks_error *err)
{
    static const char *const places[][2] = {
        {"RANKSCOPE_CACHE", ""}, {"XDG_CACHE_HOME", "/rankscope"}, {"HOME", "/.cache/rankscope"}};
    *cache = (rks_cache){.capacity = DEFAULT_CAPACITY};
    for (size_t i = 0; i < RKS_COUNT(places) && !*cache->folder; i++) {
        const char *base = getenv(places[i][0]);
        if (base && *base)
            snprintf(cache->folder, sizeof cache->folder, "%s%s", base, places[i][1]);
    }
    return rks_setting_size(ctx, "cache-size", &cache->capacity, err);
}

rks_status rks_cache_prepare(const rks_cache *cache, rks_error *err)
{
    rks_status status = *cache->folder ? rks_folder_create(cache->folder, 0700, err)
                                       : rks_fail(err, RKS_ERR_IO, "HOME is not set");
    if (status == RKS_OK && access(cache->folder, W_OK | X_OK) != 0)
        status = rks_fail_errno(err, "%s", cache->folder);
    if (status != RKS_OK) rks_error_prefix(err, "set RANKSCOPE_CACHE to a folder you may write to");
    return status;
}

rks_cache_path rks_cache_entry(const rks_cache *cache, const rks_identity *identity,
                               const char *ending)
{
    rks_cache_path path;
    snprintf(path.text, sizeof path.text, "%s/" PREFIX "%s.%.16s", cache->folder, identity->hex,
             ending);
    return path;
}

int rks_cache_open(const rks_cache *cache, const rks_identity *identity, const char *ending)
{
    int fd = -1;
    if (rks_file_open(rks_cache_entry(cache, identity, ending).text, &fd, NULL, NULL) == RKS_OK)
        futimens(fd, NULL);
    return fd;
}

typedef struct entry {
    char name[64];
    struct timespec used;
    uint64_t size;
} entry;

static int oldest_first(const void *left, const void *right)
{
    const struct timespec *a = &((const entry *)left)->used;
    const struct timespec *b = &((const entry *)right)->used;
    if (a->tv_sec != b->tv_sec) return a->tv_sec < b->tv_sec ? -1 : 1;
    return (a->tv_nsec > b->tv_nsec) - (a->tv_nsec < b->tv_nsec);
}

/* The folder may be one that the user keeps other things in, so only our own names are touched. */
void rks_cache_trim(const rks_cache *cache, const rks_identity *keep)
{
    DIR *folder = opendir(cache->folder);
    if (!folder) return;
    RKS_ARRAY(entry) entries = {0};
    uint64_t total = 0;
    for (const struct dirent *found; (found = readdir(folder));) {
        struct stat file;
        const char *name = found->d_name;
        if (fstatat(dirfd(folder), name, &file, AT_SYMLINK_NOFOLLOW) != 0) continue;
        if (fnmatch(".rankscope-*.part", name, 0) == 0 &&
            file.st_mtime + ABANDONED_AFTER_SECONDS < time(NULL))
            unlinkat(dirfd(folder), name, 0);
        entry item = {.used = file.st_mtim, .size = (uint64_t)file.st_size};
        if (fnmatch(PREFIX "*.*", name, 0) != 0 || strlen(name) >= sizeof item.name) continue;
        memcpy(item.name, name, strlen(name));
        total += item.size;
        if (!strstr(name, keep->hex) && !rks_array_push(&entries, item)) break;
    }
    if (entries.count > 0) qsort(entries.items, entries.count, sizeof(entry), oldest_first);
    for (size_t i = 0; i < entries.count && total > cache->capacity; i++)
        if (unlinkat(dirfd(folder), entries.items[i].name, 0) == 0) total -= entries.items[i].size;
    free(entries.items);
    closedir(folder);
}
