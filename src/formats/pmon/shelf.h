/* The job's metadata: an SQLite table of pickles. */
#ifndef RKS_FORMATS_PMON_SHELF_H
#define RKS_FORMATS_PMON_SHELF_H

#include "formats/pmon/pickle.h"
#include "formats/pmon/source.h"

/* Valid during the call that receives it. */
typedef struct rks_pmon_entry {
    const char *key;
    const void *pickle;
    size_t size;
    const rks_pickle *value;
} rks_pmon_entry;

typedef rks_status rks_pmon_shelf_fn(void *user, const rks_pmon_entry *entry, rks_error *err);

/* Reads the source's current part. What cannot be read is skipped with a warning. */
rks_status rks_pmon_read_shelf(rks_context *ctx, rks_pmon_source *source, rks_pmon_shelf_fn *take,
                               void *user, rks_error *err);
/* The same for a file's metadata, if it has any. */
rks_status rks_pmon_read_shelf_of(rks_context *ctx, const char *path, rks_pmon_shelf_fn *take,
                                  void *user, rks_error *err);

void rks_pmon_warn_no_metadata(rks_context *ctx, const char *path);

#endif
