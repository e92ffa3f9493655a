/* Output that appears whole or not at all: written under a temporary name, then renamed. */
#ifndef RKS_BASE_OUTPUT_H
#define RKS_BASE_OUTPUT_H

#include "base/context.h"
#include <stdio.h>

typedef struct rks_output rks_output;

/* Whether `path` is written directly and in order only: a device, a pipe, "-" for standard output,
 * or a name for an open descriptor such as /dev/stdout, wherever that leads. */
bool rks_output_is_stream(const char *path);

rks_status rks_output_begin(const char *path, rks_output **out, rks_error *err);
/* One file that every process of the team writes parts of. Its commit is a team step too. */
rks_status rks_output_begin_shared(rks_context *ctx, const char *path, rks_output **out,
                                   rks_error *err);
/* A folder, to be filled under rks_output_staging(). `path` must not exist, or be empty. */
rks_status rks_output_begin_folder(const char *path, rks_output **out, rks_error *err);
const char *rks_output_staging(const rks_output *output);

/* A buffered stream for writing in order. The commit checks it for errors. */
FILE *rks_output_stream(rks_output *output);
/* Unbuffered, and safe from several threads at once. */
rks_status rks_output_write_at(rks_output *output, uint64_t offset, const void *bytes, size_t size,
                               rks_error *err);
/* For reading back what was written that way. */
int rks_output_fd(const rks_output *output);
const char *rks_output_name(const rks_output *output);
/* A team step, after which each process can read back what all have written. */
rks_status rks_output_share_writes(rks_output *output, rks_error *err);

rks_status rks_output_commit(rks_output *output, rks_error *err);
/* Removes whatever was not committed. */
void rks_output_close(rks_output *output);

/* Only the job knows what an output must not replace, and sometimes only the writer knows the
 * output's full name. So a job sets its guard on the context while it runs (NULL removes it), and
 * such a writer asks through rks_output_check(). */
typedef rks_status rks_output_guard_fn(const void *user, const char *path, rks_error *err);
void rks_output_set_guard(rks_context *ctx, rks_output_guard_fn *guard, const void *user);
rks_status rks_output_check(const rks_context *ctx, const char *path, rks_error *err);

#endif
