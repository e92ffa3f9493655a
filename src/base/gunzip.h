/* Reads a file in order, inflating it if it is gzip.
 *
 * Inflating is most of the work of a report. ISA-L does it as a stream, which libdeflate cannot,
 * several times as fast as zlib, and with the checksum checked, which libarchive's filter omits. */
#ifndef RKS_BASE_GUNZIP_H
#define RKS_BASE_GUNZIP_H

#include "base/context.h"

typedef struct rks_gunzip rks_gunzip;

/* `ctx`, which may be NULL, gets the progress and can cancel. `path` must outlive the reader. */
rks_status rks_gunzip_open(rks_context *ctx, const char *path, rks_gunzip **out, rks_error *err);
void rks_gunzip_close(rks_gunzip *file);

/* Gives fewer than `capacity` bytes only at the end of the data, or at damage. */
rks_status rks_gunzip_read(rks_gunzip *file, void *bytes, size_t capacity, size_t *size,
                           rks_error *err);

/* The bytes on disk, which the progress adds up to. */
uint64_t rks_gunzip_file_size(const rks_gunzip *file);

/* What is wrong with the data read so far, or NULL. */
const char *rks_gunzip_damage(const rks_gunzip *file);

#endif
