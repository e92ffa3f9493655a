/* Opens a trace for a program, which may keep it for long. */
#include "jobs/input.h"
#include "trace/source.h"
#include <stdlib.h>
#include <unistd.h>

/* What was unpacked lives as long as the trace. */
typedef struct held_input {
    rks_input input;
    rks_arena names;
    pid_t owner;
} held_input;

static void release(void *user)
{
    held_input *held = user;
    /* A forked child must not take the files away from its parent. */
    if (held->owner != getpid()) held->input.folder = NULL;
    rks_input_release(&held->input);
    rks_arena_release(&held->names);
    free(held);
}

static rks_status open_held(rks_context *ctx, const char *const *paths, size_t count,
                            held_input *held, rks_trace **out, rks_error *err)
{
    const char **names = rks_arena_alloc(&held->names, count + 1, sizeof *names);
    if (!names) return rks_fail_memory(err);
    for (size_t at = 0; at < count; at++)
        if (!(names[at] = rks_arena_printf(&held->names, "%s", paths[at])))
            return rks_fail_memory(err);
    RKS_TRY(rks_input_open(ctx, RKS_JOB_EXPORT, names, count, &held->input, err));
    return rks_input_open_joined(ctx, held->input.paths, count, out, err);
}

rks_status rks_trace_open_run(rks_context *ctx, const char *const *paths, size_t count,
                              rks_trace **out, rks_error *err)
{
    *out = NULL;
    held_input *held = calloc(1, sizeof *held);
    if (!held) return rks_fail_memory(err);
    held->owner = getpid();
    rks_status status = open_held(ctx, paths, count, held, out, err);
    if (status == RKS_OK) {
        rks_trace_after_close(*out, release, held);
        return RKS_OK;
    }
    if (err) rks_unalias(ctx, err->message, sizeof err->message);
    release(held);
    return status;
}

rks_status rks_trace_open(rks_context *ctx, const char *path, rks_trace **out, rks_error *err)
{
    return rks_trace_open_run(ctx, &path, 1, out, err);
}
