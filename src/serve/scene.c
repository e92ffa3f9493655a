/* The worker does one job at a time, which keeps to the memory budget. It makes the previews, then
 * the timelines, and then takes the questions that need work in the order they came. When there are
 * none it makes the reports that nobody has asked for yet. */
#include "serve/scene.h"

#include "serve/manifest.h"
#include "serve/runs.h"
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>

enum { PATIENCE_NS = 100000000, NS_PER_SECOND = 1000000000, PROGRESS_STEPS = 1000 };

/* Whichever of the asker and the worker is the last to need it frees it. */
typedef struct order {
    struct order *next;
    rks_question question;
    rks_context *ctx;
    bool is_done, is_abandoned;
    char *json;
    rks_error outcome;
} order;

struct rks_scene {
    rks_context *user;
    rks_context *work;
    rks_runs runs;
    char *diff; /* the worker's */
    pthread_t worker;
    bool has_worker;
    bool is_large; /* so that the worker, not the caller, makes the timelines */

    pthread_mutex_t lock; /* for the rest */
    pthread_cond_t changed;
    rks_shown early[RKS_MOST_RUNS]; /* as the runs were once they had previews */
    bool is_previewed, is_converted, is_stopping;
    rks_error conversion;
    order *orders;
    char stage[64];
    double fraction;
};

static void note_progress(void *user, const char *stage, double fraction)
{
    rks_scene *scene = user;
    pthread_mutex_lock(&scene->lock);
    unsigned before = (unsigned)(scene->fraction * PROGRESS_STEPS);
    unsigned now = (unsigned)(fraction * PROGRESS_STEPS);
    snprintf(scene->stage, sizeof scene->stage, "%s", stage);
    scene->fraction = fraction;
    if (fraction == 0)
        rks_progress_begin(scene->user, stage, PROGRESS_STEPS);
    else if (now > before)
        rks_progress_add(scene->user, now - before);
    pthread_mutex_unlock(&scene->lock);
}

static void announce(rks_scene *scene, bool *step)
{
    pthread_mutex_lock(&scene->lock);
    *step = true;
    pthread_cond_broadcast(&scene->changed);
    pthread_mutex_unlock(&scene->lock);
}

static bool needs_preview(const rks_served *run)
{
    return run->trace && run->files[RKS_PART_TIMELINE] < 0 &&
           rks_preview_is_needed(run->job, run->trace);
}

/* The rest takes long, and a browser on this machine needs the cores to draw the preview. On Linux
 * this holds for the calling thread and those that it starts. */
static void give_way(void)
{
    enum { NICER_BY = 5 };
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + NICER_BY);
}

static rks_status make_timelines(rks_scene *scene, rks_error *err)
{
    rks_runs *runs = &scene->runs;
    for (size_t i = 0; i < runs->count; i++) {
        rks_served *run = &runs->items[i];
        RKS_TRY((needs_preview(run) ? rks_served_preview : rks_served_convert)(run, err));
        scene->early[i] = run->shown;
    }
    announce(scene, &scene->is_previewed);
    if (scene->is_large) give_way();
    for (size_t i = 0; i < runs->count; i++)
        RKS_TRY(rks_served_convert(&runs->items[i], err));
    return RKS_OK;
}

static rks_status select_part(rks_scene *scene, order *job, rks_report **report, rks_error *err)
{
    const rks_selection *selection = &job->question.selection;
    if (*selection->begin) RKS_TRY(rks_context_store(job->ctx, "begin", selection->begin, err));
    if (*selection->end) RKS_TRY(rks_context_store(job->ctx, "end", selection->end, err));
    if (*selection->ranks) RKS_TRY(rks_context_store(job->ctx, "ranks", selection->ranks, err));
    return rks_served_select(&scene->runs.items[job->question.run], job->ctx, report, err);
}

static rks_status make_diff(rks_scene *scene, rks_error *err)
{
    if (scene->diff) return RKS_OK;
    rks_context *ctx;
    rks_report *report;
    RKS_TRY(rks_context_copy(scene->runs.items[0].job, &ctx, err));
    rks_status status = rks_runs_diff(&scene->runs, ctx, &report, err);
    if (status == RKS_OK) status = rks_report_json(report, &scene->diff, err);
    rks_report_close(report);
    rks_context_close(ctx);
    return status;
}

static rks_status fulfil(rks_scene *scene, order *job, rks_error *err)
{
    RKS_TRY(rks_check_cancel(job->ctx, err));
    if (job->question.subject == RKS_ASK_PART)
        return rks_served_analyse(&scene->runs.items[job->question.run], err);
    if (job->question.subject == RKS_ASK_DIFF) {
        RKS_TRY(make_diff(scene, err));
        return (job->json = strdup(scene->diff)) ? RKS_OK : rks_fail_memory(err);
    }
    rks_report *report = NULL;
    rks_status status = select_part(scene, job, &report, err);
    if (status == RKS_OK) status = rks_report_json(report, &job->json, err);
    rks_report_close(report);
    return status;
}

static void free_order(order *job)
{
    rks_context_close(job->ctx);
    free(job->json);
    free(job);
}

/* A failure here is met again, and told, when somebody asks. Returns whether there was work. */
static bool work_ahead(rks_scene *scene, size_t step)
{
    rks_runs *runs = &scene->runs;
    if (step > runs->count) return false;
    if (step > 0)
        rks_served_analyse(&runs->items[step - 1], NULL);
    else if (runs->compares)
        make_diff(scene, NULL);
    return true;
}

static void take_orders(rks_scene *scene)
{
    bool has_work_ahead = scene->conversion.status == RKS_OK;
    pthread_mutex_lock(&scene->lock);
    for (size_t step = 0; scene->orders || !scene->is_stopping;) {
        order *job = scene->orders;
        if (!job && !has_work_ahead) {
            pthread_cond_wait(&scene->changed, &scene->lock);
            continue;
        }
        if (job) scene->orders = job->next;
        pthread_mutex_unlock(&scene->lock);
        if (job)
            job->outcome.status = fulfil(scene, job, &job->outcome);
        else
            has_work_ahead = work_ahead(scene, step++);
        pthread_mutex_lock(&scene->lock);
        if (job) job->is_done = true;
        if (job && job->is_abandoned) free_order(job);
        pthread_cond_broadcast(&scene->changed);
    }
    pthread_mutex_unlock(&scene->lock);
}

static void convert(rks_scene *scene)
{
    rks_error *outcome = &scene->conversion;
    outcome->status = make_timelines(scene, outcome);
    if (outcome->status != RKS_OK)
        rks_unalias(scene->user, outcome->message, sizeof outcome->message);
    announce(scene, &scene->is_converted);
    announce(scene, &scene->is_previewed);
}

static void *work(void *argument)
{
    rks_scene *scene = argument;
    if (!scene->is_converted) {
        convert(scene);
        rks_status status = scene->conversion.status;
        if (status != RKS_OK && status != RKS_ERR_CANCELLED)
            rks_warn(scene->user, "%s", scene->conversion.message);
    }
    take_orders(scene);
    return NULL;
}

static rks_status start(rks_scene *scene, const char *const *inputs, size_t count, rks_error *err)
{
    RKS_TRY(rks_context_copy(scene->user, &scene->work, err));
    rks_context_on_progress(scene->work, note_progress, scene);
    RKS_TRY(rks_runs_open(&scene->runs, scene->work, scene->user, inputs, count, err));
    for (size_t i = 0; i < scene->runs.count && !scene->is_large; i++)
        scene->is_large = needs_preview(&scene->runs.items[i]);
    if (!scene->is_large) convert(scene);
    RKS_TRY(rks_error_pass(&scene->conversion, err));
    scene->has_worker = pthread_create(&scene->worker, NULL, work, scene) == 0;
    if (scene->has_worker) return RKS_OK;
    return rks_fail(err, RKS_ERR_MEMORY, "no thread can be started; see 'ulimit -u'");
}

rks_status rks_scene_open(rks_context *ctx, const char *const *inputs, size_t count,
                          rks_scene **out, rks_error *err)
{
    rks_scene *scene = *out = calloc(1, sizeof *scene);
    if (!scene) return rks_fail_memory(err);
    scene->user = ctx;
    pthread_mutex_init(&scene->lock, NULL);
    pthread_cond_init(&scene->changed, NULL);
    rks_status status = start(scene, inputs, count, err);
    if (status != RKS_OK) {
        if (err) rks_unalias(ctx, err->message, sizeof err->message);
        rks_scene_close(scene);
        *out = NULL;
    }
    return status;
}

void rks_scene_stop(rks_scene *scene)
{
    if (scene->work) rks_context_cancel(scene->work);
    announce(scene, &scene->is_stopping);
}

void rks_scene_close(rks_scene *scene)
{
    if (!scene) return;
    rks_scene_stop(scene);
    if (scene->has_worker) pthread_join(scene->worker, NULL);
    rks_runs_release(&scene->runs);
    rks_context_close(scene->work);
    pthread_cond_destroy(&scene->changed);
    pthread_mutex_destroy(&scene->lock);
    free(scene->diff);
    free(scene);
}

/* With the lock held. `question` is NULL for a wait that cannot be abandoned. */
static rks_status wait_for(rks_scene *scene, const bool *step, const rks_question *question,
                           rks_error *err)
{
    while (!*step) {
        if (question && question->is_abandoned(question->asker))
            return rks_fail(err, RKS_ERR_CANCELLED, "interrupted");
        struct timespec until;
        clock_gettime(CLOCK_REALTIME, &until);
        until.tv_sec += (until.tv_nsec + PATIENCE_NS) / NS_PER_SECOND;
        until.tv_nsec = (until.tv_nsec + PATIENCE_NS) % NS_PER_SECOND;
        pthread_cond_timedwait(&scene->changed, &scene->lock, &until);
    }
    return RKS_OK;
}

rks_status rks_scene_wait(rks_scene *scene, rks_error *err)
{
    pthread_mutex_lock(&scene->lock);
    wait_for(scene, &scene->is_converted, NULL, NULL);
    pthread_mutex_unlock(&scene->lock);
    return rks_error_pass(&scene->conversion, err);
}

bool rks_scene_has(const rks_scene *scene, const rks_question *question)
{
    if (question->subject == RKS_ASK_DIFF) return scene->runs.compares;
    if (question->run >= scene->runs.count) return false;
    if (question->subject != RKS_ASK_PART || question->part == RKS_PART_REPORT) return true;
    const rks_served *run = &scene->runs.items[question->run];
    if (question->part == RKS_PART_PREVIEW) return run->files[RKS_PART_PREVIEW] >= 0;
    return question->part == RKS_PART_OVERLAY ? rks_shown_has_overlay(&run->shown)
                                              : run->shown.has_timeline;
}

static rks_status write_manifest(const rks_scene *scene, char **json, rks_error *err)
{
    const rks_runs *runs = &scene->runs;
    const rks_shown *shown[RKS_MOST_RUNS];
    for (size_t i = 0; i < runs->count; i++)
        shown[i] = scene->is_converted ? &runs->items[i].shown : &scene->early[i];
    const rks_manifest manifest = {shown,
                                   runs->count,
                                   true,
                                   runs->compares,
                                   scene->is_converted ? NULL : scene->stage,
                                   scene->fraction};
    return rks_manifest_json(&manifest, json, err);
}

static rks_status place_order(rks_scene *scene, const rks_question *question, char **json,
                              rks_error *err)
{
    if (scene->is_stopping) return rks_fail(err, RKS_ERR_CANCELLED, "interrupted");
    order *job = calloc(1, sizeof *job);
    if (!job) return rks_fail_memory(err);
    job->question = *question;
    rks_status status = rks_context_copy(scene->runs.items[question->run].job, &job->ctx, err);
    if (status != RKS_OK) {
        free(job);
        return status;
    }
    order **last = &scene->orders;
    while (*last)
        last = &(*last)->next;
    *last = job;
    pthread_cond_broadcast(&scene->changed);
    if ((status = wait_for(scene, &job->is_done, question, err)) != RKS_OK) {
        job->is_abandoned = true;
        rks_context_cancel(job->ctx);
        return status;
    }
    status = rks_error_pass(&job->outcome, err);
    *json = job->json;
    job->json = NULL;
    free_order(job);
    return status;
}

static rks_status find_answer(rks_scene *scene, const rks_question *question, rks_answer *answer,
                              rks_error *err)
{
    rks_subject subject = question->subject;
    rks_served *run = &scene->runs.items[question->run];
    if (subject != RKS_ASK_PART || run->files[question->part] < 0) {
        bool *needed =
            subject == RKS_ASK_EARLY_MANIFEST ? &scene->is_previewed : &scene->is_converted;
        RKS_TRY(wait_for(scene, needed, question, err));
        if (scene->is_converted) RKS_TRY(rks_error_pass(&scene->conversion, err));
    }
    if (subject == RKS_ASK_MANIFEST || subject == RKS_ASK_EARLY_MANIFEST)
        return write_manifest(scene, &answer->json, err);
    if (subject != RKS_ASK_PART) return place_order(scene, question, &answer->json, err);
    if (run->files[question->part] < 0) RKS_TRY(place_order(scene, question, &answer->json, err));
    answer->fd = run->files[question->part];
    return question->part == RKS_PART_TIMELINE ? rks_served_check_timeline(run, err) : RKS_OK;
}

rks_status rks_scene_ask(rks_scene *scene, const rks_question *question, rks_answer *answer,
                         rks_error *err)
{
    *answer = (rks_answer){.fd = -1};
    pthread_mutex_lock(&scene->lock);
    rks_status status = find_answer(scene, question, answer, err);
    pthread_mutex_unlock(&scene->lock);
    for (size_t i = 0; status == RKS_ERR_IO && i < scene->runs.count; i++)
        answer->input_changed |= scene->runs.items[i].has_changed;
    if (status != RKS_OK && err) rks_unalias(scene->user, err->message, sizeof err->message);
    return status;
}
