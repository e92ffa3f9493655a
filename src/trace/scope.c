#include "trace/scope.h"
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static rks_status read_time(const rks_context *ctx, const rks_defs *defs, const char *name,
                            uint64_t *time, rks_error *err)
{
    if (!rks_setting(ctx, name)) return RKS_OK;
    double seconds = 0;
    RKS_TRY(rks_setting_seconds(ctx, name, &seconds, err));
    if (!(seconds >= 0)) return rks_fail(err, RKS_ERR_USAGE, "--%s cannot be negative", name);
    double ticks = seconds * (double)defs->ticks_per_second + 0.5;
    if (ticks >= 0x1p64 || __builtin_add_overflow(defs->origin, (uint64_t)ticks, time))
        *time = UINT64_MAX;
    return RKS_OK;
}

static bool take_number(const char **text, uint64_t *number)
{
    *text += strspn(*text, " \t");
    if (!isdigit((unsigned char)**text)) return false;
    char *end;
    *number = strtoull(*text, &end, 10);
    *text = end + strspn(end, " \t\r\n");
    return true;
}

static bool take_mark(const char **text, char mark)
{
    bool found = **text == mark;
    *text += found;
    return found;
}

static rks_status read_ranks(const char *list, uint32_t count, bool *chosen, rks_error *err)
{
    const char *text = list;
    do {
        uint64_t first = 0;
        uint64_t step = 1;
        bool valid = take_number(&text, &first);
        uint64_t last = first;
        if (valid && take_mark(&text, '-'))
            valid =
                take_number(&text, &last) && (!take_mark(&text, ':') || take_number(&text, &step));
        if (!valid || last < first || step == 0 || (*text && *text != ','))
            return rks_fail(err, RKS_ERR_USAGE,
                            "--ranks: '%s' is not a list of ranks such as 0-15,32,64-127:2", list);
        if (first >= count)
            return rks_fail(err, RKS_ERR_USAGE, "--ranks: the trace has only ranks 0 to %u",
                            count - (count > 0));
        for (uint64_t rank = first; rank <= last && rank < count; rank += RKS_MIN(step, count))
            chosen[rank] = true;
    } while (take_mark(&text, ',') && *text);
    return RKS_OK;
}

rks_status rks_scope_read(const rks_context *ctx, const rks_defs *defs, rks_scope *scope,
                          rks_error *err)
{
    const char *list = rks_setting(ctx, "ranks");
    *scope = (rks_scope){.end = UINT64_MAX,
                         .has_window = rks_setting(ctx, "begin") || rks_setting(ctx, "end"),
                         .has_ranks = list != NULL};
    RKS_TRY(read_time(ctx, defs, "begin", &scope->begin, err));
    RKS_TRY(read_time(ctx, defs, "end", &scope->end, err));
    if (scope->end <= scope->begin)
        return rks_fail(err, RKS_ERR_USAGE, "--end must be later than --begin");

    scope->ranks = calloc(defs->rank_count + (size_t)1, sizeof *scope->ranks);
    scope->locations = calloc(defs->location_count + (size_t)1, sizeof *scope->locations);
    if (!scope->ranks || !scope->locations) return rks_fail_memory(err);
    if (list) RKS_TRY(read_ranks(list, defs->rank_count, scope->ranks, err));
    for (uint32_t rank = 0; rank < defs->rank_count; rank++) {
        scope->ranks[rank] = (scope->ranks[rank] || !list) && !defs->ranks[rank].is_absent;
        scope->rank_count += scope->ranks[rank];
    }
    for (uint32_t at = 0; at < defs->location_count; at++)
        if (rks_scope_has(scope, defs, at)) scope->locations[scope->location_count++] = at;
    return RKS_OK;
}

void rks_scope_release(rks_scope *scope)
{
    free(scope->ranks);
    free(scope->locations);
    *scope = (rks_scope){0};
}
