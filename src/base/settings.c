#include "base/context_state.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_WORKERS = 1024, LEAST_MEMORY = 16 << 20 };

typedef struct unit {
    const char *suffixes; /* each between spaces */
    double factor;
} unit;

static const unit size_units[] = {
    {"  b ", 1},
    {" k kb kib ", 0x1p10},
    {" m mb mib ", 0x1p20},
    {" g gb gib ", 0x1p30},
    {" t tb tib ", 0x1p40},
    {0},
};
static const unit time_units[] = {
    {"  s sec ", 1},
    {" ms ", 1e-3},
    {" us µs μs ", 1e-6},
    {" ns ", 1e-9},
    {" m min ", 60},
    {" h ", 3600},
    {0},
};

static bool parse_quantity(const char *text, const unit *units, double *value)
{
    char *end;
    double number = strtod(text, &end);
    char word[8] = "";
    char more;
    if (end == text || sscanf(end, "%7s %c", word, &more) == 2) return false;
    char spaced[sizeof word + 2];
    snprintf(spaced, sizeof spaced, " %s ", word);
    for (; units->suffixes; units++) {
        if (!strcasestr(units->suffixes, spaced)) continue;
        /* Dividing keeps "3ms" the same number as "0.003". */
        *value = units->factor < 1 ? number / round(1 / units->factor) : number * units->factor;
        return isfinite(*value);
    }
    return false;
}

const char *rks_setting(const rks_context *ctx, const char *name)
{
    for (size_t i = ctx->settings.count; i-- > 0;)
        if (strcmp(ctx->settings.items[i].name, name) == 0) return ctx->settings.items[i].value;
    return NULL;
}

const char *rks_setting_at(const rks_context *ctx, const char *name, size_t index)
{
    for (size_t i = 0; i < ctx->settings.count; i++)
        if (strcmp(ctx->settings.items[i].name, name) == 0 && index-- == 0)
            return ctx->settings.items[i].value;
    return NULL;
}

rks_status rks_setting_integer(const rks_context *ctx, const char *name, int64_t least,
                               int64_t most, int64_t *value, rks_error *err)
{
    const char *text = rks_setting(ctx, name);
    if (!text) return RKS_OK;
    char *end;
    errno = 0;
    int64_t number = strtoll(text, &end, 10);
    if (end == text || end[strspn(end, " \t\r\n")] || errno || number < least || number > most)
        return rks_fail(err, RKS_ERR_USAGE,
                        "--%s %s: give a whole number from %" PRId64 " to %" PRId64, name, text,
                        least, most);
    *value = number;
    return RKS_OK;
}

rks_status rks_setting_size(const rks_context *ctx, const char *name, uint64_t *bytes,
                            rks_error *err)
{
    const char *text = rks_setting(ctx, name);
    if (!text) return RKS_OK;
    double size;
    if (!parse_quantity(text, size_units, &size) || size < 0 || size > 0x1p62)
        return rks_fail(err, RKS_ERR_USAGE, "--%s %s: give a size, such as 512M or 2G", name, text);
    *bytes = (uint64_t)size;
    return RKS_OK;
}

rks_status rks_setting_seconds(const rks_context *ctx, const char *name, double *seconds,
                               rks_error *err)
{
    const char *text = rks_setting(ctx, name);
    if (text && !parse_quantity(text, time_units, seconds))
        return rks_fail(err, RKS_ERR_USAGE, "--%s %s: give a time, such as 3ms, 2.5s or 1min", name,
                        text);
    return RKS_OK;
}

rks_status rks_setting_choice(const rks_context *ctx, const char *name, const char *const *choices,
                              int *position, rks_error *err)
{
    const char *text = rks_setting(ctx, name);
    if (!text) return RKS_OK;
    char list[512] = "";
    for (int i = 0; choices[i]; i++) {
        if (strcasecmp(text, choices[i]) == 0) {
            *position = i;
            return RKS_OK;
        }
        size_t used = strlen(list);
        snprintf(list + used, sizeof list - used, "%s%s", i ? ", " : "", choices[i]);
    }
    return rks_fail(err, RKS_ERR_USAGE, "--%s %s: give one of %s", name, text, list);
}

static rks_status apply_limit(rks_context *ctx, const rks_stored_setting *setting, rks_error *err)
{
    if (strcmp(setting->name, "workers") == 0) {
        int64_t workers = 0;
        RKS_TRY(rks_setting_integer(ctx, "workers", 0, MOST_WORKERS, &workers, err));
        if (workers > 0) ctx->workers = (unsigned)workers;
    } else if (strcmp(setting->name, "memory") == 0) {
        uint64_t memory = 0;
        RKS_TRY(rks_setting_size(ctx, "memory", &memory, err));
        if (memory < LEAST_MEMORY)
            return rks_fail(err, RKS_ERR_USAGE, "--memory %s: give at least 16M", setting->value);
        ctx->memory = memory;
    } else if (strcmp(setting->name, "tmp") == 0) {
        ctx->tmp_folder = setting->value;
    }
    return RKS_OK;
}

rks_status rks_context_store(rks_context *ctx, const char *name, const char *value, rks_error *err)
{
    rks_stored_setting setting = {rks_arena_printf(&ctx->texts, "%s", name),
                                  rks_arena_printf(&ctx->texts, "%s", value ? value : "")};
    if (!setting.name || !setting.value || !rks_array_push(&ctx->settings, setting))
        return rks_fail_memory(err);
    rks_status status = apply_limit(ctx, &setting, err);
    if (status != RKS_OK) ctx->settings.count--;
    return status;
}

void rks_context_forget(rks_context *ctx, const char *name)
{
    size_t kept = 0;
    for (size_t i = 0; i < ctx->settings.count; i++)
        if (strcmp(ctx->settings.items[i].name, name) != 0)
            ctx->settings.items[kept++] = ctx->settings.items[i];
    ctx->settings.count = kept;
}
