#include "serve/scene.h"

#include "base/arena.h"
#include "base/array.h"
#include "base/file.h"
#include "jobs/options.h"
#include "report/tree.h"
#include "serve/manifest.h"
#include "serve/timeline.h"
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_INPUTS = 64 };

struct rks_scene {
    rks_context *ctx;
    rks_cache cache;
    rks_arena names;
    size_t count;
    rks_shown shown[MOST_INPUTS];
    rks_identity identities[MOST_INPUTS];
    atomic_int files[MOST_INPUTS][RKS_SCENE_PARTS];
    char *manifest;
    pthread_mutex_t job_lock; /* one job at a time keeps to the memory budget */
    pthread_mutex_t selection_lock;
    rks_context *newest_selection;
};

/* Options of the other inputs' kinds are dropped, so that its job does not refuse them. */
static rks_status context_for(const rks_scene *scene, size_t input, rks_context **out,
                              rks_error *err)
{
    RKS_TRY(rks_context_copy(scene->ctx, out, err));
    for (const rks_kind *const *kind = rks_kinds; *kind; kind++) {
        if (*kind == scene->shown[input].kind) continue;
        for (const rks_option *option = (*kind)->options; option && option->name; option++)
            rks_context_forget(*out, option->name);
    }
    return RKS_OK;
}

static rks_status open_timeline(rks_scene *scene, size_t input, rks_error *err)
{
    rks_shown *shown = &scene->shown[input];
    int fd = -1;
    RKS_TRY(rks_identity_of(scene->ctx, shown->kind, shown->input, &scene->identities[input], err));
    if (rks_shown_is_ready(scene->ctx, shown)) {
        RKS_TRY(rks_shown_convert(scene->ctx, shown, NULL, NULL, err));
        RKS_TRY(rks_file_open(shown->input, &fd, NULL, err));
    } else {
        RKS_TRY(rks_timeline_from_cache(scene->ctx, &scene->cache, &scene->identities[input], shown,
                                        &fd, err));
    }
    scene->files[input][RKS_SCENE_TIMELINE] = fd;
    struct stat file;
    if (fd >= 0 && fstat(fd, &file) == 0) shown->timeline_size = (uint64_t)file.st_size;
    return RKS_OK;
}

static rks_status fill(rks_scene *scene, const char *const *inputs, rks_error *err)
{
    const rks_kind *kinds[MOST_INPUTS];
    for (size_t i = 0; i < scene->count; i++) {
        RKS_TRY(rks_kind_of(inputs[i], &kinds[i], err));
        scene->shown[i].kind = kinds[i];
        scene->shown[i].input = rks_arena_printf(&scene->names, "%s", inputs[i]);
        if (!scene->shown[i].input) return rks_fail_memory(err);
    }
    RKS_TRY(rks_options_check(scene->ctx, kinds, scene->count, err));
    RKS_TRY(rks_cache_locate(scene->ctx, &scene->cache, err));
    for (size_t i = 0; i < scene->count; i++)
        RKS_TRY(open_timeline(scene, i, err));
    return rks_manifest(scene->shown, scene->count, true, &scene->manifest, err);
}

rks_status rks_scene_open(rks_context *ctx, const char *const *inputs, size_t count,
                          rks_scene **out, rks_error *err)
{
    *out = NULL;
    if (count == 0 || count > MOST_INPUTS)
        return rks_fail(err, RKS_ERR_USAGE, "view takes 1 to %d inputs", MOST_INPUTS);
    rks_scene *scene = calloc(1, sizeof *scene);
    if (!scene) return rks_fail_memory(err);
    scene->ctx = ctx;
    scene->count = count;
    pthread_mutex_init(&scene->job_lock, NULL);
    pthread_mutex_init(&scene->selection_lock, NULL);
    for (size_t i = 0; i < count; i++)
        for (int part = 0; part < RKS_SCENE_PARTS; part++)
            scene->files[i][part] = -1;
    rks_status status = fill(scene, inputs, err);
    if (status == RKS_OK)
        *out = scene;
    else
        rks_scene_close(scene);
    return status;
}

void rks_scene_close(rks_scene *scene)
{
    if (!scene) return;
    for (size_t i = 0; i < scene->count; i++)
        for (int part = 0; part < RKS_SCENE_PARTS; part++)
            if (scene->files[i][part] >= 0) close(scene->files[i][part]);
    pthread_mutex_destroy(&scene->job_lock);
    pthread_mutex_destroy(&scene->selection_lock);
    rks_arena_release(&scene->names);
    free(scene->manifest);
    free(scene);
}

const char *rks_scene_manifest(const rks_scene *scene)
{
    return scene->manifest;
}

bool rks_scene_has(const rks_scene *scene, size_t input, rks_scene_part part)
{
    if (input >= scene->count) return false;
    if (part == RKS_SCENE_OVERLAY) return rks_shown_has_overlay(&scene->shown[input]);
    return part == RKS_SCENE_REPORT || scene->shown[input].has_timeline;
}

static rks_status make_file(rks_scene *scene, size_t input, rks_scene_part part, int *fd,
                            rks_error *err)
{
    const char *ending = part == RKS_SCENE_REPORT ? "report" : "overlay";
    const rks_identity *identity = &scene->identities[input];
    *fd = rks_cache_open(&scene->cache, identity, ending);
    if (*fd >= 0) return RKS_OK;

    rks_context *job;
    rks_cache_path path = rks_cache_entry(&scene->cache, identity, ending);
    RKS_TRY(rks_cache_prepare(&scene->cache, err));
    RKS_TRY(context_for(scene, input, &job, err));
    rks_status status = rks_shown_save_analysis(
        job, &scene->shown[input], rks_cache_entry(&scene->cache, identity, "report").text,
        rks_cache_entry(&scene->cache, identity, "overlay").text, err);
    rks_context_close(job);
    if (status == RKS_OK) status = rks_file_open(path.text, fd, NULL, err);
    rks_cache_trim(&scene->cache, identity);
    return status;
}

rks_status rks_scene_file(rks_scene *scene, size_t input, rks_scene_part part, int *fd,
                          rks_error *err)
{
    *fd = scene->files[input][part];
    if (*fd >= 0) return RKS_OK;
    pthread_mutex_lock(&scene->job_lock);
    *fd = scene->files[input][part];
    rks_status status = *fd >= 0 ? RKS_OK : make_file(scene, input, part, fd, err);
    scene->files[input][part] = *fd;
    pthread_mutex_unlock(&scene->job_lock);
    return status;
}

static rks_status explain_selection(rks_context *job, const char *input,
                                    const rks_selection *selection, char **json, rks_error *err)
{
    if (*selection->begin) RKS_TRY(rks_context_store(job, "begin", selection->begin, err));
    if (*selection->end) RKS_TRY(rks_context_store(job, "end", selection->end, err));
    if (*selection->ranks) RKS_TRY(rks_context_store(job, "ranks", selection->ranks, err));
    rks_report *report;
    RKS_TRY(rks_check_cancel(job, err));
    RKS_TRY(rks_explain(job, &input, 1, &report, err));
    rks_status status = rks_report_json(report, json, err);
    rks_report_close(report);
    return status;
}

rks_status rks_scene_select(rks_scene *scene, size_t input, const rks_selection *selection,
                            char **json, rks_error *err)
{
    rks_context *job;
    *json = NULL;
    RKS_TRY(context_for(scene, input, &job, err));
    pthread_mutex_lock(&scene->selection_lock);
    if (scene->newest_selection) rks_context_cancel(scene->newest_selection);
    scene->newest_selection = job;
    pthread_mutex_unlock(&scene->selection_lock);

    pthread_mutex_lock(&scene->job_lock);
    rks_status status = explain_selection(job, scene->shown[input].input, selection, json, err);
    pthread_mutex_unlock(&scene->job_lock);

    pthread_mutex_lock(&scene->selection_lock);
    if (scene->newest_selection == job) scene->newest_selection = NULL;
    pthread_mutex_unlock(&scene->selection_lock);
    rks_context_close(job);
    return status;
}
