/* Writes the extensions of docs/pv3d-extensions.md. They read the trace themselves. */
#ifndef RKS_FORMATS_PV3D_EXT_WRITE_H
#define RKS_FORMATS_PV3D_EXT_WRITE_H

#include "base/output.h"
#include "formats/pv3d/ext/census.h"

/* A source that is no ordinary trace defines this property as "darshan" or "pmon". */
#define RKS_EXT_KIND_PROPERTY "RANKSCOPE::KIND"

/* Writes the extensions at offset `*size` of `output` and adds their length to `*size`. A team
 * step: every process passes the same `*size`. It uses the whole memory budget, so release yours
 * first. `census` has seen every event. */
rks_status rks_ext_append(rks_context *ctx, rks_trace *trace, rks_ext_census *census,
                          rks_output *output, uint64_t *size, rks_error *err);

/* Writes a file for the viewer alone: "PV3DEXT1" stands in place of the version 3 part. */
rks_status rks_ext_save(rks_context *ctx, rks_trace *trace, const char *path, rks_error *err);

/* The same in two steps, so that whoever reads and matches the trace anyway saves it a reading and
 * the matching. Between the two, `*listener` must be given to such a one. Close `*out` also after a
 * failure. */
typedef struct rks_ext_writer rks_ext_writer;
rks_status rks_ext_writer_open(rks_context *ctx, rks_trace *trace, const char *path,
                               rks_ext_writer **out, rks_listener *listener, rks_error *err);
rks_status rks_ext_writer_finish(rks_ext_writer *writer, rks_error *err);
void rks_ext_writer_close(rks_ext_writer *writer);

#endif
