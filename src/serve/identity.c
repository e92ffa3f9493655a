#include "serve/identity.h"

#include "base/array.h"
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
static rks_status add_file(void *sum, const char *path, rks_error *err)
{
    (void)err;
    struct stat file;
    if (stat(path, &file) != 0) return RKS_OK;
    uint64_t facts[] = {file.st_ino,          file.st_size,        file.st_mtim.tv_sec,
                        file.st_mtim.tv_nsec, file.st_ctim.tv_sec, file.st_ctim.tv_nsec};
    add(sum, basename(path), facts, sizeof facts);
    return RKS_OK;
}

/* A value may name a file of settings, so such a file counts too. */
static void add_option(XXH128_hash_t *sum, const rks_context *ctx, const char *name)
{
    const char *value;
    for (size_t i = 0; (value = rks_setting_at(ctx, name, i)); i++) {
        XXH64_hash_t placed = XXH3_64bits_withSeed(value, strlen(value), i);
        add(sum, name, &placed, sizeof placed);
        add_file(sum, value, NULL);
    }
}

rks_status rks_identity_of(const rks_context *ctx, const rks_input *input, rks_identity *identity,
                           rks_error *err)
{
    XXH128_hash_t sum = {0};
    RKS_TRY(rks_input_each_settled_file(input, add_file, &sum, err));
    if (!sum.low64 && !sum.high64)
        return rks_fail(err, RKS_ERR_IO, "%s: cannot be read, or was just removed",
                        input->paths[0]);

    add(&sum, "version", rks_version(), strlen(rks_version()));
    static const char *const options[] = {"align-clocks", "raw-clocks", "begin", "end", "ranks"};
    for (size_t i = 0; i < RKS_COUNT(options); i++)
        add_option(&sum, ctx, options[i]);
    for (const rks_option *option = input->kind->options; option && option->name; option++)
        add_option(&sum, ctx, option->name);
    snprintf(identity->hex, sizeof identity->hex, "%016" PRIx64 "%016" PRIx64, sum.high64,
             sum.low64);
    return RKS_OK;
}
