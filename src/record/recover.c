/* Finds what killed recordings left behind, and writes their logs. */
#include "record/finish.h"

#include "base/file.h"
#include "base/text.h"
#include "record/job.h"
#include "record/listing.h"
#include "record/parts.h"
#include "record/tracing.h"
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* One log to write. */
typedef struct leftover {
    const char *parts;
    const char *folder; /* of a whole session, or NULL */
} leftover;

typedef struct recovery {
    rks_finishing how;
    rks_listing found;
    RKS_ARRAY(leftover) leftovers;
    size_t running;
} recovery;

/* A description says where to write and what to remove, so only our own are followed. */
static bool is_ours(const char *folder)
{
    struct stat status;
    return lstat(folder, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid();
}

static bool owner_is_running(const rks_session *session)
{
    char host[sizeof session->host] = {0};
    char line[512];
    if (gethostname(host, sizeof host - 1) != 0 || strcmp(host, session->host) != 0) return false;
    (void)snprintf(line, sizeof line, "/proc/%d/stat", session->pid);
    FILE *status = fopen(line, "re");
    if (!status) return false;
    const char *name_end = fgets(line, sizeof line, status) ? strrchr(line, ')') : NULL;
    (void)fclose(status);
    return name_end && name_end[1] && !strchr("ZX", name_end[2]);
}

/* Whether the session's log belongs in `folder`, or `folder` holds its parts. */
static bool belongs_in(const rks_session *session, const char *folder)
{
    char beside[RKS_SESSION_PATH];
    char resolved[RKS_SESSION_PATH];
    memcpy(beside, session->parts, sizeof beside);
    if (realpath(beside, resolved) && strcmp(resolved, folder) == 0) return true;
    char *slash = strrchr(beside, '/');
    if (slash) slash[1] = '\0';
    return realpath(beside, resolved) && strcmp(resolved, folder) == 0;
}

static rks_status add_leftover(recovery *state, const char *parts, const char *folder,
                               rks_error *err)
{
    char resolved[RKS_SESSION_PATH];
    if (realpath(parts, resolved)) parts = resolved;
    for (size_t i = 0; i < state->leftovers.count; i++) {
        leftover *known = &state->leftovers.items[i];
        if (strcmp(known->parts, parts) != 0) continue;
        if (folder) known->folder = folder;
        return RKS_OK;
    }
    parts = rks_arena_printf(&state->found.arena, "%s", parts);
    return parts && rks_array_push(&state->leftovers, (leftover){parts, folder})
               ? RKS_OK
               : rks_fail_memory(err);
}

/* With `only_for`, takes the session only if its log belongs in that folder. */
static rks_status take_session(recovery *state, const char *folder, const char *only_for,
                               rks_error *err)
{
    rks_session session;
    rks_error fault;
    if (!is_ours(folder)) return RKS_OK;
    rks_status st = rks_session_load(folder, &session, &fault);
    if (st == RKS_ERR_MEMORY) return rks_fail_memory(err);
    if (st != RKS_OK && !only_for) rks_warn_damage(state->how.ctx, "%s", fault.message);
    if (st != RKS_OK || (only_for && !belongs_in(&session, only_for))) return RKS_OK;
    if (owner_is_running(&session)) {
        state->running++;
        return RKS_OK;
    }
    bool whole = rks_writes_own_log(&session);
    if (!whole) RKS_TRY(rks_parts_hand_in(state->how.ctx, folder, &session, err));
    return add_leftover(state, session.parts, whole ? folder : NULL, err);
}

static rks_status take_sessions_in(recovery *state, const char *folder, const char *only_for,
                                   rks_error *err)
{
    size_t first = state->found.paths.count;
    RKS_TRY(rks_listing_add(&state->found, folder, RKS_SESSION_PREFIX "??????", err));
    for (size_t i = first; i < state->found.paths.count; i++)
        RKS_TRY(take_session(state, state->found.paths.items[i], only_for, err));
    return RKS_OK;
}

static rks_status search(recovery *state, const char *folder, rks_error *err)
{
    const char *name = strrchr(folder, '/') + 1;
    if (strncmp(name, RKS_SESSION_PREFIX, strlen(RKS_SESSION_PREFIX)) == 0 &&
        strlen(name) == strlen(RKS_SESSION_PREFIX "XXXXXX"))
        return take_session(state, folder, NULL, err);
    rks_config config = {0};
    rks_config_load(&config, "", -1, NULL, NULL);
    rks_config_release(&config);
    const char *tmp = rks_session_tmp(rks_setting(state->how.ctx, "tmp"), &config);
    RKS_TRY(take_sessions_in(state, folder, NULL, err));
    RKS_TRY(take_sessions_in(state, tmp, folder, err));

    size_t first = state->found.paths.count;
    RKS_TRY(rks_listing_add(&state->found, folder, "*.parts", err));
    const char *suffix = strrchr(name, '.');
    if (suffix && strcmp(suffix, ".parts") == 0 && !rks_array_push(&state->found.paths, folder))
        return rks_fail_memory(err);
    for (size_t i = first, end = state->found.paths.count; i < end; i++) {
        const char *parts = state->found.paths.items[i];
        size_t before = state->found.paths.count;
        if (is_ours(parts)) RKS_TRY(rks_listing_add(&state->found, parts, RKS_PART_PATTERN, err));
        if (state->found.paths.count > before) RKS_TRY(add_leftover(state, parts, NULL, err));
    }
    return RKS_OK;
}

static rks_status write_logs(const recovery *state, const char *folder, rks_error *err)
{
    const char *output = state->how.output;
    size_t count = state->leftovers.count;
    if (count == 0 && state->running)
        return rks_fail(err, RKS_ERR_IO,
                        "%s: the recording is still running, and will write its own log", folder);
    if (count == 0)
        return rks_fail(err, RKS_ERR_IO,
                        "%s: holds no killed recording of yours; on the node that ran it, give the "
                        "log's folder or the one given to --tmp",
                        folder);
    if (count > 1 && output && !rks_is_folder(output))
        return rks_fail(err, RKS_ERR_USAGE, "%s holds %zu recordings, so -o must be a folder",
                        folder, count);
    for (size_t i = 0; i < count; i++)
        RKS_TRY(rks_finish_log(&state->how, state->leftovers.items[i].folder, NULL,
                               state->leftovers.items[i].parts, err));
    return RKS_OK;
}

rks_status rks_record_recover(rks_context *ctx, const char *folder, const char *output,
                              rks_record_log_fn *on_log, void *user, rks_error *err)
{
    char resolved[RKS_SESSION_PATH];
    if (!realpath(folder, resolved)) return rks_fail_errno(err, "%s: cannot open", folder);
    recovery state = {{ctx, output, on_log, user}};
    rks_status st = search(&state, resolved, err);
    if (st == RKS_OK && rks_tracing_is_unfinished(folder)) {
        state.how.is_traced = true;
        st = rks_tracing_recover(&state.how, folder, err);
        state.how.on_log = NULL;
        if (st == RKS_OK && state.leftovers.count) st = write_logs(&state, folder, err);
    } else if (st == RKS_OK) {
        st = write_logs(&state, folder, err);
    }
    free(state.leftovers.items);
    rks_listing_release(&state.found);
    return st;
}
