/* Reads the extensions of a file whose bytes are not trusted. */
#ifndef RKS_FORMATS_PV3D_EXT_READ_H
#define RKS_FORMATS_PV3D_EXT_READ_H

#include "formats/pv3d/ext/decode.h"
#include "trace/trace.h"

typedef struct rks_ext_link {
    rks_ext_box box;
    uint64_t offset;
    uint64_t size;
} rks_ext_link;

typedef RKS_ARRAY(rks_ext_link) rks_ext_links;

/* One level of a layer. */
typedef struct rks_ext_root {
    char name[32];
    unsigned time_shift;
    unsigned row_shift;
    uint64_t offset;
    uint64_t size;
} rks_ext_root;

typedef struct rks_ext_file {
    char *path;
    int fd;
    uint64_t size;
    uint64_t start;         /* the size of the version 3 part */
    rks_ext_tile directory; /* rks_ext_scalar() gives "events", "messages" and the other facts */
    RKS_ARRAY(rks_ext_root) roots;
} rks_ext_file;

/* `*out` is NULL, with RKS_OK, for a file that does not end with extensions. */
rks_status rks_ext_open(const char *path, rks_ext_file **out, rks_error *err);
/* The same for a file that is open, and stays the caller's. `path` is for messages. */
rks_status rks_ext_open_descriptor(int fd, const char *path, rks_ext_file **out, rks_error *err);
void rks_ext_close(rks_ext_file *file);

/* The first level of that name, or NULL. */
const rks_ext_root *rks_ext_root_of(const rks_ext_file *file, const char *name);
/* Appends the tiles of a level, which may be NULL. The caller frees `links->items`. */
rks_status rks_ext_list(const rks_ext_file *file, const rks_ext_root *root, rks_ext_links *links,
                        rks_error *err);
rks_status rks_ext_load(const rks_ext_file *file, const rks_ext_link *link, rks_ext_tile *tile,
                        rks_error *err);

/* Verifies every byte from `start` on, and every index. */
rks_status rks_ext_check(rks_context *ctx, const rks_ext_file *file, rks_error *err);

/* The trace that the file was made from. It takes over `file`, also on failure. */
rks_status rks_ext_open_trace(rks_context *ctx, rks_ext_file *file, rks_trace **out,
                              rks_error *err);

#define rks_ext_fail(file, err, fault)                                                             \
    rks_fail(err, RKS_ERR_FORMAT, "%s is damaged: %s; convert the input again", (file)->path, fault)

#endif
