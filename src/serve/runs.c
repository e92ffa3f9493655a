#include "serve/runs.h"

#include "base/array.h"
#include "jobs/options.h"

/* Options of the other runs' kinds are dropped, so that its jobs do not refuse them. */
static rks_status context_for(const rks_context *work, const rks_kind *own, rks_context **out,
                              rks_error *err)
{
    RKS_TRY(rks_context_copy(work, out, err));
    rks_progress_share(work, *out);
    for (const rks_kind *const *kind = rks_kinds; *kind; kind++)
        for (const rks_option *option = (*kind)->options; option && option->name; option++)
            if (!rks_kind_has_option(own, option->name)) rks_context_forget(*out, option->name);
    return RKS_OK;
}

static bool is_joined(const rks_runs *runs, size_t argument)
{
    const rks_input *all = &runs->all;
    return !runs->compares && all->kinds[argument]->open_joined &&
           !rks_input_is_unpacked(all, argument) && !rks_is_folder(all->paths[argument]);
}

/* Takes the argument `first`, and all that join it. */
static rks_status add_run(rks_runs *runs, size_t first, bool *is_taken, rks_error *err)
{
    const rks_input *all = &runs->all;
    if (runs->count == RKS_MOST_RUNS)
        return rks_fail(err, RKS_ERR_USAGE, "view takes 1 to %d runs", RKS_MOST_RUNS);
    rks_input *input = &runs->items[runs->count++].shown.input;
    *input = (rks_input){all->kinds[first], all->paths + first, 1, all->names + first,
                         all->kinds + first};
    if (!is_joined(runs, first)) return RKS_OK;
    const char **paths = rks_arena_alloc(&runs->names, all->count, sizeof *paths);
    if (!paths) return rks_fail_memory(err);
    *input = (rks_input){all->kinds[first], paths};
    for (size_t i = first; i < all->count; i++) {
        if (all->kinds[i] != input->kind || !is_joined(runs, i)) continue;
        is_taken[i] = true;
        paths[input->count++] = all->paths[i];
    }
    return RKS_OK;
}

static rks_status group_arguments(rks_runs *runs, rks_context *user, const char *const *names,
                                  size_t count, rks_error *err)
{
    const char **copies = rks_arena_alloc(&runs->names, count, sizeof *copies);
    bool *is_taken = rks_arena_alloc(&runs->names, count, sizeof *is_taken);
    if (!copies || !is_taken) return rks_fail_memory(err);
    for (size_t i = 0; i < count; i++)
        if (!(copies[i] = rks_arena_printf(&runs->names, "%s", names[i])))
            return rks_fail_memory(err);
    RKS_TRY((runs->compares ? rks_input_open : rks_input_open_mixed)(user, RKS_JOB_VIEW, copies,
                                                                     count, &runs->all, err));
    for (size_t i = 0; i < count; i++)
        if (!is_taken[i]) RKS_TRY(add_run(runs, i, is_taken, err));
    return RKS_OK;
}

rks_status rks_runs_open(rks_runs *runs, rks_context *work, rks_context *user,
                         const char *const *names, size_t count, rks_error *err)
{
    runs->compares = rks_setting(user, "compare") != NULL;
    if (count == 0) return rks_fail(err, RKS_ERR_USAGE, "view needs an input");
    if (runs->compares && count != 2)
        return rks_fail(err, RKS_ERR_USAGE,
                        "--compare takes two runs, BEFORE and AFTER; name a run of several files "
                        "by its folder");
    RKS_TRY(rks_cache_locate(user, &runs->cache, err));
    RKS_TRY(group_arguments(runs, user, names, count, err));
    for (size_t i = 0; i < runs->count; i++) {
        rks_served *run = &runs->items[i];
        rks_context *job;
        run->cache = &runs->cache;
        RKS_TRY(context_for(work, run->shown.input.kind, &job, err));
        RKS_TRY(rks_served_open(run, job, user, err));
    }
    return RKS_OK;
}

void rks_runs_release(rks_runs *runs)
{
    for (size_t i = 0; i < runs->count; i++)
        rks_served_release(&runs->items[i]);
    rks_input_release(&runs->all);
    rks_arena_release(&runs->names);
}

static rks_status check_inputs(rks_runs *runs, rks_error *err)
{
    for (size_t i = 0; i < runs->count; i++)
        RKS_TRY(rks_served_check_input(&runs->items[i], err));
    return RKS_OK;
}

rks_status rks_runs_diff(rks_runs *runs, rks_context *ctx, rks_report **report, rks_error *err)
{
    *report = NULL;
    RKS_TRY(check_inputs(runs, err));
    rks_status status = rks_diff(ctx, runs->all.paths, runs->all.count, report, err);
    RKS_TRY(check_inputs(runs, err));
    return status;
}
