/* Unpacks an archive whose bytes are not trusted: zip, tar, or either a tarball or a single file
 * that is compressed with gzip, xz, bzip2 or zstd. */
#ifndef RKS_BASE_UNPACK_H
#define RKS_BASE_UNPACK_H

#include "base/context.h"

/* By the file's first bytes. */
bool rks_is_packed(const char *path);

/* The length of a name without endings such as ".tar.gz". */
size_t rks_unpacked_length(const char *name);

/* Creates `target` as a folder, or as a file if only one was compressed. Nothing is written outside
 * it. Damage ends the unpacking early, with a warning. */
rks_status rks_unpack(rks_context *ctx, const char *path, const char *target, rks_error *err);

/* Inflates one gzip file into a temporary file without a name, for a reader that needs to seek. The
 * caller closes `*fd`. `*damage` says why the data ended early, or is NULL. */
rks_status rks_unpack_gzip(rks_context *ctx, const char *path, int *fd, uint64_t *size,
                           const char **damage, rks_error *err);

#endif
