#include "serve/cache.h"

#include "base/array.h"
#include "base/file.h"
#include "base/output.h"
#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <xxhash.h>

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

static rks_cache_path entry_path(const rks_cache *cache, const rks_identity *identity,
                                 const char *ending, const char *more)
{
    rks_cache_path path;
    snprintf(path.text, sizeof path.text, "%s/" PREFIX "%s.%.12s%.5s", cache->folder, identity->hex,
             ending, more);
    return path;
}

/* A hash of the size, the time of writing and the bytes. Of a large file, which must open at once,
 * it takes pieces that are evenly spread; the viewer checks each tile that it reads. */
static rks_status compute_seal(int fd, const char *name, uint64_t *seal, rks_error *err)
{
    enum { PIECE = 16 << 10, MOST_PIECES = 1024 };
    struct stat file;
    if (fstat(fd, &file) != 0) return rks_fail_errno(err, "%s: cannot read", name);
    uint64_t size = (uint64_t)file.st_size;
    uint64_t facts[] = {size, (uint64_t)file.st_mtim.tv_sec, (uint64_t)file.st_mtim.tv_nsec};
    *seal = XXH3_64bits(facts, sizeof facts);
    uint64_t step = RKS_MAX(size / MOST_PIECES, PIECE);
    for (uint64_t end = size; end > 0; end -= RKS_MIN(step, end)) {
        char piece[PIECE];
        size_t length = RKS_MIN(end, PIECE);
        RKS_TRY(rks_file_read_at(fd, name, end - length, piece, length, err));
        *seal = XXH3_64bits_withSeed(piece, length, *seal);
    }
    return RKS_OK;
}

static int open_used(const char *path)
{
    int fd = -1;
    if (rks_file_open(path, &fd, NULL, NULL) == RKS_OK)
        futimens(fd, (struct timespec[]){{.tv_nsec = UTIME_NOW}, {.tv_nsec = UTIME_OMIT}});
    return fd;
}

int rks_cache_open(const rks_cache *cache, const rks_identity *identity, const char *ending)
{
    int fd = open_used(entry_path(cache, identity, ending, "").text);
    int seal_fd = open_used(entry_path(cache, identity, ending, "-seal").text);
    uint64_t stored;
    uint64_t seal;
    bool is_sound = fd >= 0 && seal_fd >= 0 &&
                    rks_file_read_at(seal_fd, "", 0, &stored, sizeof stored, NULL) == RKS_OK &&
                    compute_seal(fd, "", &seal, NULL) == RKS_OK && seal == stored;
    if (seal_fd >= 0) close(seal_fd);
    if (fd >= 0 && !is_sound) close(fd);
    return is_sound ? fd : -1;
}

rks_cache_path rks_cache_draft(const rks_cache *cache)
{
    static atomic_uint drafts;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    rks_cache_path path;
    snprintf(path.text, sizeof path.text, "%s/.rankscope-%x-%x-%x.part", cache->folder,
             (unsigned)getpid(), (unsigned)now.tv_nsec, drafts++);
    return path;
}

static rks_status save_seal(int fd, const char *path, rks_error *err)
{
    uint64_t seal;
    rks_output *output;
    RKS_TRY(compute_seal(fd, path, &seal, err));
    RKS_TRY(rks_output_begin(path, &output, err));
    rks_status status = rks_output_write_at(output, 0, &seal, sizeof seal, err);
    if (status == RKS_OK) status = rks_output_commit(output, err);
    rks_output_close(output);
    return status;
}

rks_status rks_cache_add(const rks_cache *cache, const rks_identity *identity, const char *ending,
                         const rks_cache_path *draft, int *fd, rks_error *err)
{
    rks_cache_path path = entry_path(cache, identity, ending, "");
    rks_status status = rks_file_open(draft->text, fd, NULL, err);
    if (status == RKS_OK)
        status = save_seal(*fd, entry_path(cache, identity, ending, "-seal").text, err);
    if (status == RKS_OK && rename(draft->text, path.text) != 0)
        status = rks_fail_errno(err, "%s: cannot create", path.text);
    if (status == RKS_OK) return RKS_OK;
    if (*fd >= 0) close(*fd);
    *fd = -1;
    unlink(draft->text);
    return status;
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
        entry item = {.used = file.st_atim, .size = (uint64_t)file.st_size};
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
