#include "base/context_state.h"

#include "base/alias.h"
#include "base/machine.h"
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

/* Modest, because login nodes are shared. */
enum { DEFAULT_MOST_WORKERS = 16, DEFAULT_MEMORY = 1 << 30, PROGRESS_STEPS = 1000 };

/* It takes over `budget`. */
static rks_status create(rks_budget *budget, rks_context **out, rks_error *err)
{
    *out = budget ? calloc(1, sizeof **out) : NULL;
    if (!*out) {
        rks_budget_drop(budget);
        return rks_fail_memory(err);
    }
    (*out)->budget = budget;
    pthread_mutex_init(&(*out)->listener_lock, NULL);
    return RKS_OK;
}

rks_status rks_context_open(rks_context **out, rks_error *err)
{
    RKS_TRY(create(rks_budget_open(), out, err));
    unsigned cores = rks_machine_cores("");
    uint64_t half = rks_machine_memory("") / 2;
    (*out)->workers = RKS_MIN(cores, DEFAULT_MOST_WORKERS);
    (*out)->memory = RKS_MIN(half, DEFAULT_MEMORY);
    return RKS_OK;
}

rks_status rks_context_copy(const rks_context *ctx, rks_context **out, rks_error *err)
{
    RKS_TRY(create(rks_budget_hold(ctx->budget), out, err));
    rks_context *copy = *out;
    copy->workers = ctx->workers;
    copy->memory = ctx->memory;
    copy->parent = ctx;
    for (size_t i = 0; i < ctx->settings.count; i++) {
        const rks_stored_setting *setting = &ctx->settings.items[i];
        rks_status status = rks_context_store(copy, setting->name, setting->value, err);
        if (status != RKS_OK) {
            rks_context_close(copy);
            *out = NULL;
            return status;
        }
    }
    return RKS_OK;
}

void rks_context_close(rks_context *ctx)
{
    if (!ctx) return;
    pthread_mutex_destroy(&ctx->listener_lock);
    rks_budget_drop(ctx->budget);
    free(ctx->settings.items);
    free(ctx->aliases.items);
    rks_arena_release(&ctx->texts);
    free(ctx);
}

unsigned rks_workers(const rks_context *ctx)
{
    const uint64_t memory_per_worker = 32 << 20;
    const uint64_t always_affordable = 4;
    return (unsigned)RKS_MIN(ctx->workers,
                             RKS_MAX(ctx->memory / memory_per_worker, always_affordable));
}

uint64_t rks_memory(const rks_context *ctx)
{
    return ctx->memory;
}

const char *rks_tmp_folder(const rks_context *ctx)
{
    return ctx->tmp_folder ? ctx->tmp_folder : rks_machine_spill_folder();
}

void rks_context_on_warning(rks_context *ctx, rks_warning_fn *listener, void *user)
{
    ctx->on_warning = listener;
    ctx->warning_user = user;
}

void rks_context_on_progress(rks_context *ctx, rks_progress_fn *listener, void *user)
{
    ctx->on_progress = listener;
    ctx->progress_user = user;
}

static void warn(rks_context *ctx, const char *format, va_list values)
{
    if (!ctx->on_warning) return;
    char message[2048];
    vsnprintf(message, sizeof message, format, values);
    rks_unalias(ctx, message, sizeof message);
    pthread_mutex_lock(&ctx->listener_lock);
    ctx->on_warning(ctx->warning_user, message);
    pthread_mutex_unlock(&ctx->listener_lock);
}

void rks_warn(rks_context *ctx, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    warn(ctx, format, values);
    va_end(values);
}

void rks_warn_damage(rks_context *ctx, const char *format, ...)
{
    ctx->damaged = true;
    va_list values;
    va_start(values, format);
    warn(ctx, format, values);
    va_end(values);
}

bool rks_context_damaged(const rks_context *ctx)
{
    return ctx->damaged;
}

void rks_progress_begin(rks_context *ctx, const char *stage, uint64_t total)
{
    ctx->stage = stage;
    ctx->stage_total = RKS_MAX(total, 1);
    ctx->stage_done = 0;
    if (ctx->on_progress) ctx->on_progress(ctx->progress_user, stage, 0);
}

void rks_progress_add(rks_context *ctx, uint64_t done)
{
    if (!ctx->on_progress || !ctx->stage) return;
    uint64_t before = atomic_fetch_add(&ctx->stage_done, done);
    uint64_t step = ctx->stage_total / PROGRESS_STEPS + 1;
    if (before / step == (before + done) / step && before + done < ctx->stage_total) return;
    pthread_mutex_lock(&ctx->listener_lock);
    double fraction = (double)ctx->stage_done / (double)ctx->stage_total;
    ctx->on_progress(ctx->progress_user, ctx->stage, RKS_MIN(fraction, 1));
    pthread_mutex_unlock(&ctx->listener_lock);
}

void rks_progress_share(const rks_context *ctx, rks_context *copy)
{
    rks_context_on_progress(copy, ctx->on_progress, ctx->progress_user);
}

void rks_context_cancel(rks_context *ctx)
{
    ctx->cancelled = true;
}

rks_status rks_check_cancel(const rks_context *ctx, rks_error *err)
{
    for (; ctx; ctx = ctx->parent)
        if (ctx->cancelled) return rks_fail(err, RKS_ERR_CANCELLED, "interrupted");
    return RKS_OK;
}
