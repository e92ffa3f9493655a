#include "serve/identity.h"

#include "base/array.h"
#include "formats/otf2/archive.h"
#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <xxhash.h>

/* A sum, so that the order of a folder's entries does not matter. */
static void add(XXH128_hash_t *sum, const char *name, const void *bytes, size_t size)
{
    XXH128_hash_t hash = XXH3_128bits_withSeed(bytes, size, XXH3_64bits(name, strlen(name)));
    sum->low64 += hash.low64;
    sum->high64 += hash.high64;
}

/* The device is left out, because it differs between the login nodes of one cluster. */
static void add_file(XXH128_hash_t *sum, int folder, const char *path)
{
    struct stat file;
    if (fstatat(folder, path, &file, 0) != 0) return;
    uint64_t facts[] = {file.st_ino,          file.st_size,        file.st_mtim.tv_sec,
                        file.st_mtim.tv_nsec, file.st_ctim.tv_sec, file.st_ctim.tv_nsec};
    add(sum, basename(path), facts, sizeof facts);
}

/* NAME.otf2, NAME.def and all that is in NAME/. */
static rks_status add_trace(XXH128_hash_t *sum, const char *input, rks_error *err)
{
    char *anchor;
    RKS_TRY(rks_otf2_find_anchor(input, &anchor, err));
    add_file(sum, AT_FDCWD, anchor);
    char *suffix = strrchr(anchor, '.');
    memcpy(suffix, ".def", sizeof ".def");
    add_file(sum, AT_FDCWD, anchor);
    *suffix = '\0';
    DIR *folder = opendir(anchor);
    free(anchor);
    if (!folder) return RKS_OK;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (entry->d_name[0] != '.') add_file(sum, dirfd(folder), entry->d_name);
    closedir(folder);
    return RKS_OK;
}

/* A value may name a file of settings, so such a file counts too. */
static void add_option(XXH128_hash_t *sum, const rks_context *ctx, const char *name)
{
    const char *value;
    for (size_t i = 0; (value = rks_setting_at(ctx, name, i)); i++) {
        XXH64_hash_t placed = XXH3_64bits_withSeed(value, strlen(value), i);
        add(sum, name, &placed, sizeof placed);
        add_file(sum, AT_FDCWD, value);
    }
}

rks_status rks_identity_of(const rks_context *ctx, const rks_kind *kind, const char *input,
                           rks_identity *identity, rks_error *err)
{
    XXH128_hash_t sum = {0};
    if (kind == &rks_otf2_kind)
        RKS_TRY(add_trace(&sum, input, err));
    else
        add_file(&sum, AT_FDCWD, input);
    if (!sum.low64 && !sum.high64)
        return rks_fail(err, RKS_ERR_IO, "%s: cannot be read, or was just removed", input);

    add(&sum, "version", rks_version(), strlen(rks_version()));
    static const char *const options[] = {"align-clocks", "begin", "end", "ranks"};
    for (size_t i = 0; i < RKS_COUNT(options); i++)
        add_option(&sum, ctx, options[i]);
    for (const rks_option *option = kind->options; option && option->name; option++)
        add_option(&sum, ctx, option->name);
    snprintf(identity->hex, sizeof identity->hex, "%016" PRIx64 "%016" PRIx64, sum.high64,
             sum.low64);
    return RKS_OK;
}
