#include "jobs/input.h"

#include "base/array.h"
#include "base/team.h"
#include "base/unpack.h"
#include "jobs/options.h"
#include <stdlib.h>
#include <string.h>

enum { DEEPEST_IN_ARCHIVE = 32 };

typedef struct search {
    rks_arena *arena;
    unsigned depth;
    const char *found[2];
    size_t count;
} search;

static rks_status note_found(void *user, const char *path, rks_error *err)
{
    search *look = user;
    if (look->count < RKS_COUNT(look->found) &&
        !(look->found[look->count] = rks_arena_printf(look->arena, "%s", path)))
        return rks_fail_memory(err);
    look->count++;
    return RKS_OK;
}

static rks_file_fn look_within;

static rks_status look_within_folder(void *user, const char *path, rks_error *err)
{
    return rks_is_folder(path) ? look_within(user, path, err) : RKS_OK;
}

/* Finds the outermost inputs. A folder that stands for one file is taken as that file. */
static rks_status look_within(void *user, const char *path, rks_error *err)
{
    search *look = user;
    search files = {look->arena};
    const rks_kind *kind;
    if (look->count > 1 || strcmp(basename(path), "__MACOSX") == 0) return RKS_OK;
    rks_status status = rks_kind_of(path, &kind, NULL);
    if (status == RKS_OK && kind == &rks_other_json_kind) return RKS_OK;
    if (status == RKS_OK) status = rks_kind_each_file(kind, path, note_found, &files, NULL);
    if (status == RKS_ERR_MEMORY) return rks_fail_memory(err);
    bool is_input = status == RKS_OK;
    if (is_input) RKS_TRY(note_found(look, files.count == 1 ? files.found[0] : path, err));
    /* A log makes an input of the folder that it lies in, which may hold a trace further down. */
    if ((is_input && kind != &rks_darshan_kind) || look->depth == DEEPEST_IN_ARCHIVE) return RKS_OK;
    look->depth++;
    status = rks_folder_each_file(path, is_input ? look_within_folder : look_within, look, err);
    look->depth--;
    return status;
}

static rks_status make_folder(rks_input *input, rks_error *err)
{
    if (input->folder) return RKS_OK;
    RKS_TRY(rks_options_check_tmp(input->ctx, err));
    const char *tmp = rks_tmp_folder(input->ctx);
    char *folder = rks_arena_printf(&input->arena, "%s/rankscope-XXXXXX", tmp);
    if (!folder) return rks_fail_memory(err);
    if (!mkdtemp(folder)) return rks_fail_errno(err, "%s: cannot unpack there; see --tmp", tmp);
    input->folder = folder;
    return RKS_OK;
}

/* The folder is named after the archive, which gives a title to what lies in it loose. */
static rks_status unpack(rks_input *input, size_t index, const char **path, rks_error *err)
{
    const char *name = input->names[index];
    RKS_TRY(make_folder(input, err));
    const char *folder = rks_arena_printf(&input->arena, "%s/%zu/%.*s", input->folder, index,
                                          (int)rks_unpacked_length(basename(name)), basename(name));
    if (!folder) return rks_fail_memory(err);
    RKS_TRY(rks_alias(input->ctx, folder, name, err));
    RKS_TRY(rks_unpack(input->ctx, name, folder, err));
    search look = {&input->arena};
    RKS_TRY(look_within(&look, folder, err));
    if (look.count == 0)
        return rks_fail(err, RKS_ERR_FORMAT, "%s: holds no trace, log or PerfMon file", name);
    if (look.count > 1)
        return rks_fail(err, RKS_ERR_FORMAT,
                        "%s: holds several inputs, such as %s and %s; unpack it and name one", name,
                        look.found[0], look.found[1]);
    *path = look.found[0];
    return RKS_OK;
}

static rks_status take_snapshot(rks_input *input, size_t index, const char **path, rks_error *err)
{
    RKS_TRY(make_folder(input, err));
    const char *name = input->names[index];
    size_t length = strlen(name);
    while (length > 1 && name[length - 1] == '/')
        length--;
    const char *shown = rks_arena_text(&input->arena, name, length);
    const char *folder =
        shown ? rks_arena_printf(&input->arena, "%s/%zu.now/%s", input->folder, index,
                                 *basename(shown) == '.' ? "run" : basename(shown))
              : NULL;
    if (!folder) return rks_fail_memory(err);
    RKS_TRY(rks_alias(input->ctx, folder, shown, err));
    RKS_TRY(rks_folder_create(folder, 0700, err));
    const rks_kind *kind = input->kinds[index];
    rks_status status = kind->take_snapshot(input->ctx, *path, folder, err);
    /* The job may have ended meanwhile, and taken its raw files away. */
    if (!kind->is_unfinished(*path)) return RKS_OK;
    *path = folder;
    return status;
}

rks_status rks_input_open_mixed(rks_context *ctx, rks_job job, const char *const *names,
                                size_t count, rks_input *input, rks_error *err)
{
    *input = (rks_input){&rks_darshan_kind, .count = count, .names = names, .ctx = ctx};
    const char **paths = rks_arena_alloc(&input->arena, count + 1, sizeof *paths);
    const rks_kind **kinds = rks_arena_alloc(&input->arena, count + 1, sizeof(rks_kind *));
    if (!paths || !kinds) return rks_fail_memory(err);
    input->paths = paths;
    input->kinds = kinds;
    kinds[0] = input->kind;
    for (size_t i = 0; i < count; i++) {
        paths[i] = names[i];
        /* The kinds come first, because some read tarballs and gzip in place. */
        rks_status status = rks_kind_of(names[i], &kinds[i], err);
        if (status == RKS_ERR_FORMAT && rks_is_packed(names[i])) {
            RKS_TRY(unpack(input, i, &paths[i], err));
            status = rks_kind_of(paths[i], &kinds[i], err);
        }
        RKS_TRY(status);
        if (kinds[i]->is_unfinished && kinds[i]->is_unfinished(paths[i]))
            RKS_TRY(take_snapshot(input, i, &paths[i], err));
    }
    input->kind = kinds[0];
    return rks_options_check(ctx, job, kinds, RKS_MAX(count, 1), err);
}

rks_status rks_input_open(rks_context *ctx, rks_job job, const char *const *names, size_t count,
                          rks_input *input, rks_error *err)
{
    RKS_TRY(rks_input_open_mixed(ctx, job, names, count, input, err));
    for (size_t i = 1; i < count; i++)
        if (strcmp(input->kinds[i]->name, input->kind->name) != 0)
            return rks_fail(err, RKS_ERR_USAGE, "%s is %s, but %s is %s; give inputs of one kind",
                            names[0], input->kind->noun, names[i], input->kinds[i]->noun);
    return RKS_OK;
}

void rks_input_release(rks_input *input)
{
    if (input->folder) {
        rks_folder_remove(input->folder);
        rks_forget_aliases(input->ctx);
    }
    rks_arena_release(&input->arena);
    *input = (rks_input){0};
}

static rks_status each_file(const rks_input *input, bool takes_snapshots, rks_file_fn *visit,
                            void *user, rks_error *err)
{
    for (size_t i = 0; i < input->count; i++) {
        const rks_kind *kind = input->kinds ? input->kinds[i] : input->kind;
        const char *path = input->paths[i];
        bool is_copy = rks_input_is_unpacked(input, i);
        bool is_snapshot = is_copy && rks_is_folder(input->names[i]);
        if (is_snapshot && !takes_snapshots) path = input->names[i];
        RKS_TRY(is_copy && !is_snapshot ? visit(user, input->names[i], err)
                                        : rks_kind_each_file(kind, path, visit, user, err));
    }
    return RKS_OK;
}

rks_status rks_input_each_file(const rks_input *input, rks_file_fn *visit, void *user,
                               rks_error *err)
{
    return each_file(input, false, visit, user, err);
}

rks_status rks_input_each_settled_file(const rks_input *input, rks_file_fn *visit, void *user,
                                       rks_error *err)
{
    return each_file(input, true, visit, user, err);
}

rks_status rks_input_add_findings(rks_context *ctx, const rks_input *input, const rks_trace *trace,
                                  rks_report *report, rks_error *err)
{
    if (!input->kind->add_findings || rks_team_rank(ctx) != 0) return RKS_OK;
    return input->kind->add_findings(ctx, input->paths[0], trace, report, err);
}
