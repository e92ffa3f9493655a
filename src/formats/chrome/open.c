/* Runs the steps of reading, and says what they repaired, assumed or could not do. */
#include "formats/chrome/run.h"

#include "base/team.h"
#include "base/text.h"
#include "trace/define.h"
#include "trace/gpu.h"
#include <stdarg.h>
#include <stdlib.h>
#include <sys/stat.h>

typedef struct listing {
    rks_arena *arena;
    RKS_ARRAY(const char *) paths;
    uint64_t bytes;
} listing;

static rks_status list_file(void *user, const char *path, rks_error *err)
{
    listing *list = user;
    struct stat status;
    if (stat(path, &status) == 0) list->bytes += (uint64_t)status.st_size;
    const char *copy = rks_arena_text(list->arena, path, strlen(path));
    return copy && rks_array_push(&list->paths, copy) ? RKS_OK : rks_fail_memory(err);
}

static int by_path(const void *left, const void *right)
{
    return strverscmp(*(const char *const *)left, *(const char *const *)right);
}

static rks_status list_files(rks_chrome_run *run, const char *const *paths, size_t count,
                             listing *list, rks_error *err)
{
    for (size_t at = 0; at < count; at++) {
        size_t first = list->paths.count;
        RKS_TRY(rks_chrome_each_file(paths[at], list_file, list, err));
        if (list->paths.count == first)
            return rks_fail(err, RKS_ERR_FORMAT, "%s: holds no file of trace events", paths[at]);
        qsort((void *)(list->paths.items + first), list->paths.count - first,
              sizeof *list->paths.items, by_path);
    }
    if (list->paths.count > RKS_CHROME_MOST_RANKS)
        return rks_fail(err, RKS_ERR_LIMIT, "%s: a job can have at most %d files", run->name,
                        RKS_CHROME_MOST_RANKS);
    run->files = calloc(list->paths.count + 1, sizeof *run->files);
    if (!run->files) return rks_fail_memory(err);
    for (; run->file_count < list->paths.count; run->file_count++)
        run->files[run->file_count].path = list->paths.items[run->file_count];
    rks_progress_begin(run->ctx, "Reading", list->bytes);
    return RKS_OK;
}

static void warn_of_damage(const rks_chrome_run *run, const rks_chrome_file *file)
{
    if (file->outcome.damage)
        rks_warn_damage(run->ctx, "%s: %s; using the %s events before that", file->path,
                        file->outcome.damage, rks_count((double)file->counts.events).text);
    if (file->counts.skipped)
        rks_warn_damage(run->ctx, "%s: skipped text that is no trace event, in %s places",
                        file->path, rks_count((double)file->counts.skipped).text);
}

static RKS_PRINTF(2, 3) void note(rks_chrome_run *run, const char *format, ...)
{
    char text[512];
    va_list values;
    va_start(values, format);
    vsnprintf(text, sizeof text, format, values);
    va_end(values);
    run->notes = rks_arena_printf(&run->arena, "%s%s\n", run->notes ? run->notes : "", text);
    run->defs->out_of_memory |= !run->notes;
}

static void note_ranks(rks_chrome_run *run)
{
    const rks_chrome_matching *matching = &run->matching;
    uint32_t world = RKS_MAX(run->world_size, run->rank_count);
    if (run->present_ranks < world) {
        char text[96];
        snprintf(text, sizeof text, "%u", world);
        rks_define_property(run->defs, RKS_PROPERTY_JOB_RANKS, text);
        snprintf(text, sizeof text, "These files hold %u of %s%u ranks.", run->present_ranks,
                 run->world_size ? "" : "at least ", world);
        rks_define_property(run->defs, "RANKSCOPE::MISSING", text);
    }
    if (run->rank_source)
        note(run,
             "Not every file states its rank, so ranks come from the "
             "files' %s.",
             run->rank_source);
    if (matching->unmatched && run->present_ranks > 1)
        note(run,
             "%s of %s NCCL and gloo operations are not matched across ranks: they lack a launch "
             "or a peer, or the ranks disagree on their number, kind, size or order. Their "
             "waiting is unknown.",
             rks_count((double)matching->unmatched).text,
             rks_count((double)matching->operations).text);
    if (matching->in_assumed_groups)
        note(run,
             "The files name no process groups. Collectives whose sequence agrees on every rank "
             "are assumed to be those of all ranks.");
    if (matching->shifted_ranks)
        note(run,
             "The clocks of %u ranks were moved by up to %s, so that their collectives end "
             "together. --raw-clocks keeps them as recorded.",
             matching->shifted_ranks, rks_seconds((double)matching->largest_shift * 1e-9).text);
}

static void note_events(rks_chrome_run *run, const rks_chrome_counts *counts)
{
    /* The last few launches of a recording often lack their kernels. */
    enum { LOST_SHARE = 20, LEAST_LOST = 64 };
    if (counts->repaired)
        note(run, "%s events were not valid JSON, and were repaired.",
             rks_count((double)counts->repaired).text);
    if (counts->dropped)
        note(run, "%s events without a usable time or a begin are left out.",
             rks_count((double)counts->dropped).text);
    if (counts->clipped)
        note(run, "%s spans crossed another or never ended, and were clipped.",
             rks_count((double)counts->clipped).text);
    if (counts->python_frames)
        note(run,
             "Python stacks were recorded (with_stack), which slows the host and can leave a GPU "
             "idle. Record without them before you trust the host's share of the time.");
    if (counts->launches_without_kernel >= LEAST_LOST &&
        counts->launches_without_kernel > counts->kernel_launches / LOST_SHARE) {
        note(run,
             "%s of %s launches have no kernel, as when the profiler's buffers are full. What the "
             "GPU did then is unknown; record fewer steps.",
             rks_count((double)counts->launches_without_kernel).text,
             rks_count((double)counts->kernel_launches).text);
    }
}

static void sum_up(rks_chrome_run *run, rks_chrome_summary *summary)
{
    *summary = (rks_chrome_summary){run->file_count};
    for (const rks_chrome_file *file = run->files; file < run->files + run->file_count; file++) {
        for (size_t word = 0; word < sizeof file->counts / sizeof(uint64_t); word++)
            ((uint64_t *)&summary->counts)[word] += ((const uint64_t *)&file->counts)[word];
        if (rks_team_rank(run->ctx) == 0) warn_of_damage(run, file);
    }
    rks_define_property(run->defs, "RANKSCOPE::KIND", "chrome");
    note_ranks(run);
    note_events(run, &summary->counts);
    if (run->notes) rks_define_property(run->defs, RKS_PROPERTY_NOTES, run->notes);
}

static void release(rks_chrome_run *run)
{
    for (rks_chrome_file *file = run->files; file && file < run->files + run->file_count; file++) {
        for (size_t at = 0; at < file->rows.count; at++) {
            rks_chrome_row *row = &file->rows.items[at];
            while (row->lanes.count)
                rks_spool_release(&row->lanes.items[--row->lanes.count]);
            free(row->lanes.items);
        }
        free(file->rows.items);
        free(file->labels.items);
        free(file->groups.items);
        free(file->operations.items);
        rks_map_release(&file->label_of_key);
        rks_arena_release(&file->arena);
        rks_reservation_release(&file->reservation);
    }
    free(run->files);
    free(run->is_present);
    free((void *)run->rows.items);
    free(run->groups.items);
    rks_map_release(&run->group_of_key);
    rks_shuffle_close(run->pairs);
    rks_shuffle_close(run->spans);
    rks_chrome_names_release(&run->names);
    rks_spools_release(&run->spools);
    rks_defs_close(run->defs);
    rks_arena_release(&run->arena);
    rks_context_close(run->alone);
}

static rks_status read_run(rks_chrome_run *run, rks_chrome_summary *summary, rks_trace **out,
                           rks_error *err)
{
    static rks_status (*const steps[])(rks_chrome_run *, rks_error *) = {
        rks_chrome_collect,      rks_chrome_join,        rks_chrome_number_ranks,
        rks_chrome_order_rows,   rks_chrome_find_groups, rks_chrome_match,
        rks_chrome_define_names, rks_chrome_emit,        rks_chrome_define_rows,
    };
    RKS_TRY(rks_context_copy(run->ctx, &run->alone, err));
    for (size_t step = 0; step < RKS_COUNT(steps); step++)
        RKS_TRY(steps[step](run, err));
    sum_up(run, summary);
    RKS_TRY(rks_defs_finish(run->defs, err));
    rks_defs *defs = run->defs;
    run->defs = NULL;
    return rks_spools_into_trace(run->ctx, run->name, defs, &run->spools, out, err);
}

rks_status rks_chrome_open(rks_context *ctx, const char *const *paths, size_t count,
                           rks_chrome_summary *summary, rks_trace **out, rks_error *err)
{
    *out = NULL;
    rks_chrome_run run = {.ctx = ctx, .name = paths[0]};
    rks_chrome_names_start(&run.names, ctx, run.name);
    listing list = {&run.arena};
    rks_status status = list_files(&run, paths, count, &list, err);
    free((void *)list.paths.items);
    rks_chrome_summary unwanted;
    if (status == RKS_OK) status = read_run(&run, summary ? summary : &unwanted, out, err);
    if (status == RKS_OK) rks_trace_set_extent(*out, 0, run.length);
    release(&run);
    return status;
}
